"""What a word is. There are four rules, and each reads « Peut-être 3,5 l'an, 東京 » in its own way:

    letters   peut|être|l|an|東|京             split_words: Delta and the other counts of words, as in stylo
    tokens    Peut-être|3,5|l'|an|東|京        split_tokens: the style features, lexicons and the profile
    spaces    «|Peut-être|3,5|l'an,|東京|»     count_spaced_words: the length of a text, a chunk or a reply
    passages  «|Peut-être|3,5|l'an,|東|京|»    PASSAGE_WORD: the length of what `detect` and classifiers read

The last two differ only in Chinese and Japanese. Chunks keep to spaces even there, because a chunk that
moved would keep its name, such as `book#12`, and so be given the stored vectors and features of other words.
"""

import re
from functools import lru_cache

import numpy as np
import pandas as pd
import regex

from stylescope.text.lazy import each
from stylescope.text.normalising import normalise

SLICE_CHARACTERS = 1 << 20

# Chinese and Japanese are written without spaces, so each of their characters stands for a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"

_LETTERS = regex.compile(rf"(?V1)[\p{{L}}--{_UNSPACED}][[\p{{L}}\p{{M}}]--{_UNSPACED}]*+|{_UNSPACED}")

_RUN = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]*+"
_JOINT = r"-|(?<=\d)[.,](?=\d)"
_MARK = r"\.++|-++|\S"
# A token is a word, in the first group, or a mark, in the second.
_TOKEN = regex.compile(rf"(?V1)({_RUN}(?:(?:'|{_JOINT}){_RUN})*+|{_UNSPACED})|({_MARK})")
# Where an apostrophe marks elision it ends a word: "l'autobus" is two words, while "can't" is one.
_ELIDED_TOKEN = regex.compile(
    rf"(?V1)({_RUN}(?:(?:{_JOINT}){_RUN})*+(?:'(?=\p{{L}}))?|{_UNSPACED})|({_MARK})"
)
_TOKEN_OF = dict.fromkeys(["ca", "fr", "it"], _ELIDED_TOKEN)

# For levelled text, which has no space but the plain one.
PASSAGE_WORD = regex.compile(rf"(?V1){_UNSPACED}\p{{P}}*+|[^ {_UNSPACED}]++")
# The same words in a text as it was written.
WRITTEN_WORD = regex.compile(rf"(?V1){_UNSPACED}\p{{P}}*+|[^\s\x1c-\x1f{_UNSPACED}]++")
# The blocks in which those scripts lie. Python's own engine scans for them far faster than for the scripts.
MAY_BE_UNSPACED = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff66-\uff9f\U00016fe2-\U0003ffff]")


def split_words(text: str, keep_case: bool = False) -> list[str]:
    """Return the runs of letters in a text, in order."""
    return [word if keep_case else word.lower() for word in _LETTERS.findall(normalise(text))]


def split_tokens(text: str, language: str) -> tuple[list[str], list[str]]:
    """Return the words, in any script, and the marks between them. An ellipsis or a dash is one mark."""
    words: list[str] = []
    marks: list[str] = []
    for piece in text.split(" "):
        found, between = _split_piece(piece, language)
        words += found
        marks += between
    return words, marks


@lru_cache(maxsize=1 << 17)
def _split_piece(piece: str, language: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """No token spans a space, and most pieces between spaces have been seen before."""
    tokens = _TOKEN_OF.get(language, _TOKEN).findall(piece)
    return tuple(word for word, _ in tokens if word), tuple(mark for _, mark in tokens if mark)


def tokens_in_order(text: str, language: str) -> list[str]:
    """Return the words and marks of `split_tokens` as one sequence."""
    return [word or mark for word, mark in _TOKEN_OF.get(language, _TOKEN).findall(text)]


def count_spaced_words(text: str) -> int:
    """Count what stands between spaces, a slice at a time so that a novel is never one list of words."""
    count = 0
    for start in range(0, len(text), SLICE_CHARACTERS):
        count += len(text[start : start + SLICE_CHARACTERS].split())
        if start and not text[start - 1].isspace() and not text[start].isspace():
            count -= 1  # Both slices have counted the word that spans them.
    return count


def word_totals(texts: pd.Series) -> pd.Series:
    """Return `count_spaced_words` of each text. `Series.map` would hold them all as strings at once."""
    return pd.Series(np.fromiter(map(count_spaced_words, each(texts)), np.int64, len(texts)), texts.index)
