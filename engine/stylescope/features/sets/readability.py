"""Lengths of words and sentences, and the readability formulas that are made of them.

The formulas are computed here, since textstat downloads a dictionary on first use and gives a number for
any input.
"""

import math
from functools import cache, lru_cache

import numpy as np

from stylescope.features.sets.meanings import LENGTHS, READABILITY
from stylescope.features.sets.prose import Measures, Prose, Unfit, mean_and_deviation, too_few
from stylescope.features.sets.shipped import shipped_lines
from stylescope.features.sets.syllables import SYLLABIFIED, count_syllables

# The formulas were fitted to samples of 100 words, and SMOG to samples of 30 sentences.
_LEAST_WORDS = 100
_SMOG_SENTENCES = 30
_MOST_UNSPELLED = 0.1
# Flesch's formula as refitted to a language: its authors, then the constant and the two weights.
READING_EASE = {
    "en": ("Flesch", 206.835, 1.015, 84.6),
    "fr": ("Kandel and Moles", 207.0, 1.015, 73.6),
    "de": ("Amstad", 180.0, 1.0, 58.5),
}
SYLLABIC = [column for column in LENGTHS if "syllables" in column]
# Dale and Chall count these regular forms of a listed word as familiar. Each with what its stem may lack.
_ENDINGS = {
    "'s": [""], "s": [""], "es": [""], "ies": ["y"], "ied": ["y"], "ier": ["y"], "iest": ["y"], "ly": [""],
    "ed": ["", "e"], "ing": ["", "e"], "er": ["", "e"], "est": ["", "e"],
}  # fmt: skip


def measure_readability(prose: Prose, language: str) -> Measures:
    """Return those columns of LENGTHS and READABILITY that the language has."""
    one_word, one_sentence = too_few(2, "words"), too_few(2, "sentences")
    found = (
        mean_and_deviation("word_characters", prose.letters, one_word)
        | mean_and_deviation("sentence_characters", prose.by_sentence(prose.letters), one_sentence)
        | mean_and_deviation("sentence_words", prose.by_sentence(np.ones_like(prose.words)), one_sentence)
    )
    if language not in SYLLABIFIED:
        return found
    syllables = np.array([count_syllables(word, language) for word in prose.vocabulary], float)[prose.words]
    unknown = np.isnan(syllables)
    if unknown.mean() > _MOST_UNSPELLED:
        reason = Unfit(f"with over {_MOST_UNSPELLED:.0%} of words in figures or another alphabet")
        return found | dict.fromkeys([*SYLLABIC, *READABILITY], reason)
    known = syllables[~unknown]
    syllables[unknown] = known.mean()
    polysyllables = (known >= 3).mean()
    found |= mean_and_deviation("word_syllables", known, one_word)
    found |= mean_and_deviation("sentence_syllables", prose.by_sentence(syllables), one_sentence)
    found["polysyllables"] = polysyllables
    if len(prose.words) < _LEAST_WORDS:
        return found | dict.fromkeys(READABILITY, too_few(_LEAST_WORDS, "words"))
    return found | _formulas(prose, language, known.mean(), polysyllables)


def _formulas(prose: Prose, language: str, syllables: float, polysyllables: float) -> Measures:
    """`syllables`, `polysyllables` and `letters` are per word; `length` is words per sentence."""
    length, letters = len(prose.words) / len(prose.starts), prose.letters.mean()
    _, constant, per_word, per_syllable = READING_EASE[language]
    found: Measures = {"flesch_reading_ease": constant - per_word * length - per_syllable * syllables}
    if language != "en":
        return found
    hard = 100 * np.array([not is_familiar(word) for word in prose.vocabulary])[prose.words].mean()
    smog = 1.043 * math.sqrt(30 * polysyllables * length) + 3.1291
    points = length * (1 + 2 * polysyllables)
    return found | {
        "flesch_kincaid_grade": 0.39 * length + 11.8 * syllables - 15.59,
        "smog": smog if len(prose.starts) >= _SMOG_SENTENCES else too_few(_SMOG_SENTENCES, "sentences"),
        "automated_readability_index": 4.71 * letters + 0.5 * length - 21.43,
        "dale_chall": 0.1579 * hard + 0.0496 * length + (3.6365 if hard > 5 else 0),
        "linsear_write": points / 2 if points > 20 else points / 2 - 1,
        "gunning_fog": 0.4 * (length + 100 * polysyllables),
        "coleman_liau": 5.88 * letters - 29.6 / length - 15.8,
    }


@lru_cache(maxsize=1 << 17)
def is_familiar(word: str) -> bool:
    """Tell whether a lower-case word, or its stem, is on Dale and Chall's list."""
    stems = {word}
    for ending, lacking in _ENDINGS.items():
        stem = word.removesuffix(ending)
        if stem != word:
            # Shorter stems would make "ass" a form of "as", and "heed" one of "he".
            stems |= {stem + end for end in lacking if len(stem + end) > 2 or ending == "ing"}
            if "e" in lacking and len(stem) > 3 and stem[-1] == stem[-2]:
                stems.add(stem[:-1])
    return word.isdecimal() or not stems.isdisjoint(_familiar_words())


@cache
def _familiar_words() -> set[str]:
    return {word.removesuffix(".") for word in shipped_lines("textstat", "resources/en/easy_words.txt")}
