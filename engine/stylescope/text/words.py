"""What a word is. Each rule has a name and a purpose."""

from functools import lru_cache
from itertools import repeat

import numpy as np
import pandas as pd
import regex

from stylescope.text.lazy import each
from stylescope.text.normalising import normalise

# Chinese and Japanese are written without spaces, so each of their characters stands for a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_RUN = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]*+"
_WORD = regex.compile(rf"(?V1){_RUN}(?:(?:['\-]|(?<=\d)[.,](?=\d)){_RUN})*+|{_UNSPACED}")
# Where an apostrophe marks elision it ends a word: "l'autobus" is two words, while "can't" is one.
_ELIDED_WORD = regex.compile(rf"(?V1){_RUN}(?:(?:-|(?<=\d)[.,](?=\d)){_RUN})*+(?:'(?=\p{{L}}))?|{_UNSPACED}")
_LETTERS = regex.compile(rf"(?V1)[\p{{L}}--{_UNSPACED}][[\p{{L}}\p{{M}}]--{_UNSPACED}]*+|{_UNSPACED}")
_SLICE = 1 << 20
_ELIDING = {"ca", "fr", "it"}
_MARK = regex.compile(r"\.++|-++|\S")
_TOKEN = [regex.compile(f"{word.pattern}|{_MARK.pattern}") for word in (_WORD, _ELIDED_WORD)]


def split_tokens(text: str, language: str) -> tuple[list[str], list[str]]:
    """The words, in any script, and the marks between them. An ellipsis or a typed dash is one mark."""
    words: list[str] = []
    marks: list[str] = []
    for found, between in map(_split_piece, text.split(" "), repeat(language in _ELIDING)):
        words += found
        marks += between
    return words, marks


@lru_cache(maxsize=1 << 17)
def _split_piece(piece: str, eliding: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """No token spans a space, and most pieces between spaces have been seen before."""
    word = _ELIDED_WORD if eliding else _WORD
    return tuple(word.findall(piece)), tuple(_MARK.findall(word.sub(" ", piece)))


def tokens_in_order(text: str, language: str) -> list[str]:
    """The words and marks of `split_tokens` as one sequence."""
    return _TOKEN[language in _ELIDING].findall(text)


def split_words(text: str, keep_case: bool = False) -> list[str]:
    """The words that `count_words` counts, in order."""
    return [word if keep_case else word.lower() for word in _LETTERS.findall(normalise(text))]


def count_spaced_words(text: str) -> int:
    """Count runs of non-space characters, a slice at a time so that a novel is never one list."""
    count = 0
    for start in range(0, len(text), _SLICE):
        count += len(text[start : start + _SLICE].split())
        if start and not text[start - 1].isspace() and not text[start].isspace():
            count -= 1
    return count


def word_totals(texts: pd.Series) -> pd.Series:
    """`count_spaced_words` of each text. `Series.map` would hold them all as Python strings at once."""
    return pd.Series(np.fromiter(map(count_spaced_words, each(texts)), np.int64, len(texts)), texts.index)
