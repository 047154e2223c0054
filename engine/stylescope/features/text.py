"""Typography, sentences and words, by rule, so that the result never depends on a trained pipeline."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat

import regex

_PLAIN = {"'": regex.compile("[’‘ʼ´]"), '"': regex.compile("[“”„]"), "-": regex.compile("[\u2010\u2011]")}
_INVISIBLE = regex.compile("[\u00ad\u200b\u2060\ufeff]")
_BLANK_LINE = regex.compile(r"\n[^\S\n]*+\n")

# Chinese and Japanese are written without spaces, so each of their characters stands for a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_RUN = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}][[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]*+"
_WORD = regex.compile(rf"(?V1){_RUN}(?:(?:['\-]|(?<=\d)[.,](?=\d)){_RUN})*+|{_UNSPACED}")
# Where an apostrophe marks elision it ends a word: "l'autobus" is two words, while "can't" is one.
_ELIDED_WORD = regex.compile(rf"(?V1){_RUN}(?:(?:-|(?<=\d)[.,](?=\d)){_RUN})*+(?:'(?=\p{{L}}))?|{_UNSPACED}")
_ELIDING = {"ca", "fr", "it"}
_MARK = regex.compile(r"\.++|-++|\S")
_TOKEN = [regex.compile(f"{word.pattern}|{_MARK.pattern}") for word in (_WORD, _ELIDED_WORD)]

_STOP = regex.compile(
    r"""
    (?P<stop>[.!?؟।](?:\ ?[.!?])*+)(*SKIP)      # or a long row of dots would be tried from each one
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


def normalise(text: str) -> str:
    """One spelling for all the ways to type or save a text: a paragraph to a line, single spaces."""
    text = _INVISIBLE.sub("", text)
    for plain, variants in _PLAIN.items():
        text = variants.sub(plain, text)
    text = "\n".join(unicodedata.normalize("NFKC", text).splitlines())
    paragraphs = (" ".join(paragraph.split()) for paragraph in _BLANK_LINE.splititer(text))
    return "\n".join(filter(None, paragraphs))


def split_sentences(text: str) -> Iterator[str]:
    """The sentences of a normalised text. Nothing but the spaces between them is left out."""
    for paragraph in text.split("\n"):
        start = 0
        for stop in _STOP.finditer(paragraph):
            if stop.end() < len(paragraph) and _ends_sentence(paragraph, stop):
                yield paragraph[start : stop.end()].rstrip()
                start = stop.end()
        yield paragraph[start:]


def _ends_sentence(paragraph: str, stop: regex.Match[str]) -> bool:
    if stop.group() == ". ":
        if _TITLE.match(paragraph, 0, stop.start()):
            return False
        if not _ABBREVIATION.match(paragraph, 0, stop.start()):
            return True
    # « Viens ! » dit-il. is one sentence.
    return not _CARRIES_ON.match(paragraph, stop.end())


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
