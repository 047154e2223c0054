"""What a word is. Each rule reads « Peut-être 3,5 l'an, 東京 » in its own way:

    letters   peut|être|l|an|東|京             split_words: Delta and the other counts of words
    joined    peut-être|l|an|東|京             split_words, with compounds and contractions: don't is don^t
    stylo     peut-être|l|an|東|京             the same, but as in R stylo a curly apostrophe parts don’t
    tokens    Peut-être|3,5|l'|an|東|京        split_tokens: the style features, lexicons and the profile
    length    «|Peut-être|3,5|l'an,|東|京|»    word_count: the length of a text, a chunk or a passage

Where spaces already divide Chinese or Japanese into words, every rule keeps those words.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, get_args

import numpy as np
import pandas as pd
import regex

from stylescope.text import unspaced
from stylescope.text.lazy import each
from stylescope.text.normalising import has_dotless_i, normalise
from stylescope.text.unspaced import beyond_ascii, is_unspaced, with_spaces

WordRule = Literal["letters", "joined", "stylo"]
WORD_RULES = get_args(WordRule)

SLICE_CHARACTERS = 1 << 20

# Signs that belong to the spelling: joiners, Catalan l·l, Hebrew geresh and the Ukrainian apostrophe.
_INSIDE = (
    r"""[\u200c\u200d]++|·(?<=[lL].)(?=[lL])|['"](?<=\p{Hebrew}.)(?=\p{Hebrew})"""
    r"|'(?<=\p{Cyrillic}.)(?=[яюєїеёіЯЮЄЇЕЁІ])"
)
_LETTERS = regex.compile(rf"\p{{L}}[\p{{L}}\p{{M}}]*+(?:(?:{_INSIDE})[\p{{L}}\p{{M}}]++)*+")
_BEYOND_WESTERN = re.compile("[^\x80-\xffŒœ\u2010-\u203a]")
_LAST_LATIN = "\u024f"
_HEBREW_OR_CYRILLIC = re.compile("[\u0400-\u05ff]")

_STYLO_CONTRACTION = regex.compile(r"(\p{L})'([tsdm]|ll|ve|em|im|re)\b")
# stylo knows only the apostrophe and the hyphen of ASCII.
_STYLO_BREAK = re.compile("[’‘ʼ´\u00ad\u2010\u2011]")
_STYLO_DASH = regex.compile("-{2,5}")
_STYLO_WORD = regex.compile(rf"(?:[\p{{L}}\p{{M}}^-]++|{_INSIDE})++")

_RUN = rf"[\p{{L}}\p{{N}}](?:[\p{{L}}\p{{M}}\p{{N}}]++|{_INSIDE})*+"
_JOINT = r"-|(?<=\d)[.,٫٬](?=\d)"
_MARK = r"\.++|-++|\S"
# A token is a word, in the first group, or a mark, in the second.
_TOKEN = regex.compile(rf"({_RUN}(?:(?:'|{_JOINT}){_RUN})*+)|({_MARK})")
# Where an apostrophe marks elision it ends a word: "l'autobus" is two words, while "can't" is one.
_ELIDED_TOKEN = regex.compile(rf"({_RUN}(?:(?:{_JOINT}){_RUN})*+(?:'(?=\p{{L}}))?)|({_MARK})")
_TOKEN_OF = dict.fromkeys(["ca", "fr", "it"], _ELIDED_TOKEN)

# For its length, a word has the punctuation around it.
_SPACED_WORD = re.compile(r"\S+")
_OPENING = r"[\p{Ps}\p{Pi}]"
_UNSPACED_WORD = regex.compile(
    rf"(?V1)(?:{_OPENING}\n?){{0,4}}+{unspaced.WORD}(?:\n?[\p{{P}}--{_OPENING}])*+"
    rf"|[^\s\x1c-\x1f{unspaced.CHARACTER}]++"
)
# Ethiopic and Tibetan have signs of their own for a space, and Thai and its neighbours an invisible one.
_DIVIDER = re.compile("[፡་\u200b](?<=[\u0e00-\u139f\u1780-\u17ff].)")
_DIVIDED_WORD = regex.compile(r"[^\s\x1c-\x1f][^\s\x1c-\x1f፡་\u200b]*+[፡་\u200b།]*+")


def split_words(text: str, keep_case: bool = False, rule: WordRule = "letters") -> list[str]:
    """Return the words of a text in order, without its numbers and marks."""
    return words_in_piece(in_pieces(text, keep_case), keep_case, rule)


def in_pieces(text: str, keep_case: bool) -> str:
    """Return a text with all settled that depends on the whole of it.

    It can then be cut at any ASCII mark or space, and `words_in_piece` will find the same words.
    """
    if text.isascii() or not _BEYOND_WESTERN.search(beyond_ascii(text)):
        return text
    if not keep_case and has_dotless_i(text := unicodedata.normalize("NFC", text)):
        text = text.replace("I", "ı")
    if is_unspaced(text):
        text = with_spaces(normalise(text))
    if _HEBREW_OR_CYRILLIC.search(text):
        text = text.replace("'", "’").replace('"', "”")
    return text


def words_in_piece(piece: str, keep_case: bool, rule: WordRule) -> list[str]:
    """Return the words in any part of what `in_pieces` gave."""
    if not (piece.isascii() or _is_plain_latin(piece)):
        piece = normalise(_STYLO_BREAK.sub(" ", piece) if rule == "stylo" else piece)
    if not keep_case:
        piece = piece.replace("İ", "i")
    if rule == "letters":
        # Word by word, since a Greek sigma is final only at the end of one.
        return [word if keep_case else word.lower() for word in _LETTERS.findall(piece)]
    piece = _STYLO_CONTRACTION.sub(r"\1^\2", piece if keep_case else piece.lower())
    return [word for word in _STYLO_WORD.findall(_STYLO_DASH.sub(" ", piece)) if word.strip("-")]


def _is_plain_latin(piece: str) -> bool:
    """Return whether a piece is only letters that `normalise` would leave alone, as most are."""
    return piece.isalpha() and max(piece) <= _LAST_LATIN and unicodedata.is_normalized("NFKC", piece)


def split_tokens(text: str, language: str, unspaced: bool | None = None) -> tuple[list[str], list[str]]:
    """Return the words, in any script, and the marks between them. An ellipsis or a dash is one mark.

    For a part of a text, `unspaced` is what `is_unspaced` says of the whole.
    """
    words: list[str] = []
    marks: list[str] = []
    for piece in _spaced(text, unspaced).split(" "):
        found, between = _split_piece(piece, language)
        words += found
        marks += between
    return words, marks


@lru_cache(maxsize=1 << 17)
def _split_piece(piece: str, language: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """No token spans a space, and most pieces between spaces have been seen before."""
    tokens = _TOKEN_OF.get(language, _TOKEN).findall(piece)
    return tuple(word for word, _ in tokens if word), tuple(mark for _, mark in tokens if mark)


def tokens_in_order(text: str, language: str, unspaced: bool | None = None) -> list[str]:
    """Return the words and marks of `split_tokens` as one sequence."""
    tokens: list[str] = []
    for piece in _spaced(text, unspaced).split():
        tokens += _piece_in_order(piece, language)
    return tokens


@lru_cache(maxsize=1 << 17)
def _piece_in_order(piece: str, language: str) -> tuple[str, ...]:
    return tuple(word or mark for word, mark in _TOKEN_OF.get(language, _TOKEN).findall(piece))


def _spaced(text: str, unspaced: bool | None) -> str:
    if unspaced is None:
        unspaced = is_unspaced(text)
    return with_spaces(text) if unspaced else text


def is_spaced(text: str) -> bool:
    """Return whether the words that make up a text's length are just what stands between its spaces."""
    return _length_pattern(text) is _SPACED_WORD


def word_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each word that `word_count` counts."""
    return (word.span() for word in _length_pattern(text).finditer(text))


def _length_pattern(text: str) -> re.Pattern[str] | regex.Pattern[str]:
    if is_unspaced(text):
        return _UNSPACED_WORD
    is_divided = any(divider in text for divider in "፡་\u200b") and _DIVIDER.search(text)
    return _DIVIDED_WORD if is_divided else _SPACED_WORD


def word_count(text: str) -> int:
    """Return a text's length in words. It is counted in slices, so that a novel is never one list."""
    if not (text.isascii() or is_spaced(text)):
        return sum(1 for _ in word_spans(text))
    count = 0
    for start in range(0, len(text), SLICE_CHARACTERS):
        count += len(text[start : start + SLICE_CHARACTERS].split())
        if start and not text[start - 1].isspace() and not text[start].isspace():
            count -= 1  # Both slices have counted the word that spans them.
    return count


def word_totals(texts: pd.Series) -> pd.Series:
    """Return the `word_count` of each text. `Series.map` would hold them all as strings at once."""
    return pd.Series(np.fromiter(map(word_count, each(texts)), np.int64, len(texts)), texts.index)
