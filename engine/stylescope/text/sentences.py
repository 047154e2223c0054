"""Sentences, found by rule, so that the result never depends on a trained pipeline.

The stops are Unicode's, for every script, and `abbreviations` knows which full stops end no sentence.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

import regex

from stylescope.text.abbreviations import goes_on
from stylescope.text.unspaced import CHARACTER, is_unspaced
from stylescope.text.words import split_tokens

_Match: TypeAlias = re.Match[str] | regex.Match[str]

_TERMINAL = r"[\p{Sentence_Terminal}…།༎]"
# Greek asks with a semicolon, and Armenian's full stop is often typed as a colon.
_FIRST = rf"""[{_TERMINAL};:](?<=[^;:]|\p{{Greek}}\p{{M}}*[»"')]?;|\p{{Armenian}}:)"""
_CLOSING = r"""["'_*\p{Pe}\p{Pf}\p{Pi}]|\s[»›](?!\w)"""  # quotes and brackets; French spaces them
_STOP = regex.compile(
    rf"""(?V1)
    (?P<stop>{_FIRST}(?:\ ?{_TERMINAL})*+)
    (?:
        (?:{_CLOSING})*+(?P<space>\s++)
      | (?:["'\p{{Pe}}\p{{Pf}}])*+   # Only some scripts need no space.
    )
    """,
    regex.VERBOSE,
)
# Python's own engine finds the stops of an ASCII text several times faster.
_ASCII_STOP = re.compile(r"""(?P<stop>[.!?](?: ?[.!?])*+)(?:["'_*)\]}]*+(?P<space>\s++))?""")
_NEEDS_SPACE = ".!?…;:"
_UNSPACED = regex.compile(CHARACTER)
_CARRIES_ON = regex.compile(r"[,;:，、]|[^\p{L}\p{N}]{0,8}+[\p{Ll}--\p{Georgian}]", regex.V1)
_QUOTATIVE = regex.compile(r"""(?<=["'\p{Pe}\p{Pf}]\s?)(?:と|って|(?:이?라고|하고|하며)\s)""")
_PAUSE = re.compile(r"""(?:;(?:\s?[»›]|[”’"')\]_]){0,4}\s+|\n[ \t]*\n\s*)""")
_REACH = 8  # characters from a stop to the sentence after it


def split_sentences(text: str, language: str = "") -> Iterator[str]:
    """Yield the sentences of a normalised text. Nothing but the spaces between them is left out.

    Without a language, fewer abbreviations and ordinals are known.
    """
    for paragraph in text.split("\n"):
        start = 0
        for stop in _stops(paragraph).finditer(paragraph):
            if stop.end() < len(paragraph) and _ends_sentence(paragraph, stop, language):
                yield paragraph[start : stop.end()].rstrip()
                start = stop.end()
        yield paragraph[start:]


def sentence_tokens(text: str, language: str) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the words and marks of each sentence. A row of asterisks between two scenes is no sentence."""
    unspaced = is_unspaced(text)
    for sentence in split_sentences(text, language):
        words, marks = split_tokens(sentence, language, unspaced)
        if words:
            yield words, marks


def sentence_starts(text: str, low: int, high: int) -> list[int]:
    """Return the places to cut a text as it was written, from `low` to `high`, which lies before its end.

    They follow a stop, a blank line or a semicolon, and no small letter. Users name chunks in the vectors
    and features that they store, so a change here must not move the cuts in texts that are read rightly.
    """
    window = max(low - _REACH, 0), high + 1
    starts = {pause.end() for pause in _PAUSE.finditer(text, *window)}
    for stop in _stops(text).finditer(text, *window):
        if stop.end() <= high and _is_stop(text, stop, "") and not _QUOTATIVE.match(text, stop.end()):
            starts.add(stop.end())
    return [
        start
        for start in sorted(starts)
        if low <= start <= high and not text[start].islower() and text[start] not in "»›!?，、"
    ]


def _stops(text: str) -> re.Pattern[str] | regex.Pattern[str]:
    return _ASCII_STOP if text.isascii() else _STOP


def _is_stop(text: str, stop: _Match, language: str) -> bool:
    """Return whether these marks are no part of a number, an address or an abbreviation."""
    if not stop["space"]:
        return stop["stop"][-1] not in _NEEDS_SPACE or _is_in_unspaced_script(text, stop)
    return not (_is_bare_full_stop(stop) and goes_on(text, stop.start(), language))


def _is_bare_full_stop(stop: _Match) -> bool:
    return stop["stop"] == "." and stop.start("space") == stop.end("stop")


def _ends_sentence(text: str, stop: _Match, language: str) -> bool:
    if not _is_stop(text, stop, language):
        return False
    if _is_bare_full_stop(stop):
        return True
    # « Viens ! » dit-il. is one sentence, and so is 「行くの？」と彼は言った。
    return not (_CARRIES_ON.match(text, stop.end()) or _QUOTATIVE.match(text, stop.end()))


def _is_in_unspaced_script(text: str, stop: _Match) -> bool:
    """Normalising turns the wide stops of Chinese and Japanese into ASCII ones, with no space after them."""
    after_one = bool(stop.start() and _UNSPACED.match(text, stop.start() - 1))
    before_one = bool(_UNSPACED.match(text, stop.end()))
    if stop["stop"][-1] in "!?":
        return after_one or before_one
    return stop["stop"] == "." and after_one and before_one
