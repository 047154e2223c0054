"""Every feature column: its family, its meaning, and how it follows from a text's counts."""

import math
from collections.abc import Collection, Mapping
from string import ascii_lowercase

# A family's columns, itself first, with their meanings.
COLUMNS = {
    "Structural": {
        "Structural": "the mean of word length and sentence length",
        "word_length": "characters per word",
        "sentence_length": "tokens (words and punctuation marks) per sentence",
    },
    "TAG": {
        "TAG": "nouns, verbs and adjectives per word",
        "nouns": "common nouns per word",
        "verbs": "verbs other than auxiliaries per word",
        "adjectives": "adjectives per word",
    },
    "Entropy": {"Entropy": "variety of vocabulary: the Shannon entropy of the words, in bits"},
    "Letters": {
        "Letters": "the mean share of each letter and of capitals",
        **{
            f"letter_{letter}": f"the letter {letter}, in any case and with any accent, per character"
            for letter in ascii_lowercase
        },
        "letter_other": "letters beyond a to z, such as Greek or Cyrillic ones, per character",
        "capitals": "capital letters per character",
    },
    "NER": {
        "NER": "named persons, places and organisations per sentence",
        "persons": "named persons per sentence",
        "places": "named places per sentence",
        "organisations": "named organisations per sentence",
    },
}
FAMILIES = tuple(COLUMNS)
MEASURES = {"words": "the number of words"} | {
    column: meaning for family in COLUMNS.values() for column, meaning in family.items()
}

# What a family's counts are divided by. The tagger splits words in its own way, so it brings its own total.
_PER = {"TAG": "tagged_words", "Letters": "characters", "NER": "sentences"}
# Letters is a mean of 26 shares and the capitals. Other letters join the sum, so that none is dropped.
_TERMS = {"Structural": 2, "Letters": 27}


def families_of(names: Collection[str]) -> list[str]:
    """Return the families that have any of these columns."""
    return [family for family in FAMILIES if not COLUMNS[family].keys().isdisjoint(names)]


def measure(families: Collection[str], counts: Mapping[str, float]) -> dict[str, float]:
    """Return all the columns of these families, from the counts of a text that has words."""
    found: dict[str, float] = {}
    for family in families:
        if family == "Structural":
            parts = {
                "word_length": counts["word_characters"] / counts["words"],
                "sentence_length": counts["tokens"] / counts["sentences"],
            }
        elif family == "Entropy":
            parts = {"Entropy": counts["Entropy"]}
        else:
            total = counts[_PER[family]] or math.nan
            parts = {column: counts[column] / total for column in COLUMNS[family] if column != family}
        found |= parts | {family: sum(parts.values()) / _TERMS.get(family, 1)}
    return found
