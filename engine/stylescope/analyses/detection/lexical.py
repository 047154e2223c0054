"""The tokens that the evidence from word counts rests on."""

from collections.abc import Sequence

import numpy as np

from stylescope.text.counts import Counts, count_tokens
from stylescope.text.words import tokens_in_order

_NAME = "<name>"
_STOPS = {".", "...", "!", "?", ":", "。"}


def count_passages(passages: Sequence[str], language: str) -> tuple[Counts, Counts]:
    """Return the counts of the words, without names, and the counts of the bigrams of all tokens."""
    tokens, bigrams = count_tokens([_masked_tokens(passage, language) for passage in passages])
    words = np.flatnonzero([token[0].isalpha() for token in tokens.terms])
    return Counts(tokens.matrix[:, words], tokens.terms[words], tokens.totals), bigrams


def _masked_tokens(passage: str, language: str) -> list[str]:
    """Return the words and marks in lower case. Names are masked: they tell books apart, not authors."""
    masked, previous = [], "."
    for token in tokens_in_order(passage, language):
        is_name = token[0].isupper() and token[1:2].isalpha() and previous not in _STOPS
        masked.append(_NAME if is_name else token.lower())
        previous = token
    return masked


def unused_words(words: Counts, used: np.ndarray, rows: np.ndarray) -> list[str]:
    """Return the words of these rows that are not `used`, the most repeated and then the longest first."""
    totals = words.matrix[rows].sum(axis=0)
    unused = np.flatnonzero((totals > 0) & ~used)
    ranked = sorted(unused, key=lambda column: (-totals[column], -len(words.terms[column])))
    return words.terms[ranked].tolist()
