"""Every feature column: its family, its meaning, and how it follows from a text's counts."""

from collections.abc import Collection
from string import ascii_lowercase

import pandas as pd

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


def families_of(names: Collection[str]) -> list[str]:
    """The families that have any of these columns."""
    return [family for family in FAMILIES if not COLUMNS[family].keys().isdisjoint(names)]


def measure_family(family: str, counts: pd.DataFrame) -> pd.DataFrame:
    """A family's columns, from a table with a row of counts for each text."""
    if family == "Entropy":
        return counts[["Entropy"]]
    if family == "Structural":
        parts = pd.DataFrame(
            {
                "word_length": counts["word_characters"] / counts["words"],
                "sentence_length": counts["tokens"] / counts["sentences"],
            }
        )
    else:
        parts = counts[list(COLUMNS[family])[1:]].div(counts[_PER[family]], axis="index")
    # Letters is a mean of 26 shares and the capitals. Other letters join the sum, so that none is dropped.
    terms = {"Structural": 2, "Letters": 27}.get(family, 1)
    parts.insert(0, family, parts.sum(axis="columns", skipna=False) / terms)
    return parts
