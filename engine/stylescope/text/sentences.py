"""Sentences, found by rule, so that the result never depends on a trained pipeline.

`split_sentences` reads normalised text, for the measures. `sentence_starts` finds places to cut a text as it
was written. It knows fewer abbreviations, and stays so because chunks must not move: see `words`.
"""

import re
from collections.abc import Iterator

import regex

from stylescope.text.words import split_tokens

_STOP = regex.compile(
    r"""
    (?P<stop>[.!?؟।۔։።](?:\ ?[.!?])*+)(*SKIP)   # or a long row of dots would be tried from each one
    (?:["'_*\p{Pe}\p{Pf}\p{Pi}]|\ [»›](?!\w))*+\   # closing quotes and brackets; French spaces them
    | 。++[\p{Pe}"']*+\ ?
    """,
    regex.VERBOSE,
)
_CARRIES_ON = regex.compile(r"[,;:]|[^\p{L}\p{N}]{0,8}+\p{Ll}")
# Titles and initials stand before a name, so their full stop never ends a sentence. "I" is no initial.
_TITLE = regex.compile(
    r"(?r)(?<![\w'])(?:Mrs?|Ms|Messrs|Drs?|Prof|Rev|Capt|Col|Gen|Lt|Sgt|Ste?|Mt|MM|Mmes?|Mlles?|Mgr|Sra?|Hr"
    r"|cf|vs|[^\P{Lu}I])"
)
_ABBREVIATION = regex.compile(r"(?r)\b(?:etc|viz|al|[Nn]o|pp?|vol|\p{L}\.\p{L})")
_SENTENCE_END = re.compile(r"""[.!?…;؟।](?:\s?[»›]|[”’"')\]_]){0,4}\s+|\n[ \t]*\n\s*""")
_TITLE_BEFORE = re.compile(r"\b(?:[A-HJ-Z]|Mrs?|Ms|Dr|St|MM|Mme|Mlle|Messrs|Prof|Capt|Rev)\.\s*$")


def split_sentences(text: str) -> Iterator[str]:
    """Yield the sentences of a normalised text. Nothing but the spaces between them is left out."""
    for paragraph in text.split("\n"):
        start = 0
        for stop in _STOP.finditer(paragraph):
            if stop.end() < len(paragraph) and _ends_sentence(paragraph, stop):
                yield paragraph[start : stop.end()].rstrip()
                start = stop.end()
        yield paragraph[start:]


def sentence_tokens(text: str, language: str) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the words and marks of each sentence. A row of asterisks between two scenes is no sentence."""
    for sentence in split_sentences(text):
        words, marks = split_tokens(sentence, language)
        if words:
            yield words, marks


def _ends_sentence(paragraph: str, stop: regex.Match[str]) -> bool:
    if stop.group() == ". ":
        if _TITLE.match(paragraph, 0, stop.start()):
            return False
        if not _ABBREVIATION.match(paragraph, 0, stop.start()):
            return True
    # « Viens ! » dit-il. is one sentence.
    return not _CARRIES_ON.match(paragraph, stop.end())


def sentence_starts(text: str, low: int, high: int) -> list[int]:
    """Return where sentences but the first start, from `low` to `high`, which lies before the text's end."""
    return [
        match.end()
        for match in _SENTENCE_END.finditer(text, max(low - 8, 0), high + 1)
        if low <= match.end() <= high
        and not text[match.end()].islower()
        and text[match.end()] not in "»›!?"
        and not _TITLE_BEFORE.search(text, max(match.start() - 7, 0), match.end())
    ]
