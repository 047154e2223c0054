"""Two degrees of normalising: as a corpus keeps a text, and as the measures read it.

Detection goes further still; see `levelling`.
"""

import io
import re
import unicodedata
from collections.abc import Callable

import regex

from stylescope.text.unspaced import beyond_ascii, is_unspaced, unwrapped

_PLAIN = {"'": "’‘ʼ´׳᾽᾿", '"': "“”„״", "-": "\u2010\u2011־֊"}
_BLANK_LINE = regex.compile(r"\n[^\S\n]*+\n")

# Each rule is tried only on a text that has one of its characters.
_SCRIPT_RULES = [
    (re.compile(f"[{characters}]"), regex.compile(pattern, regex.V1), replacement)
    for characters, pattern, replacement in (
        # Signs that stand for a space: in Thai and its neighbours, in Ethiopic and in Tibetan.
        ("\u200b", r"(?<=[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])\u200b", " "),
        ("፡", "፡፡", "።"),
        ("፡་༌", "[፡་༌]", " "),
        # Armenian writes its question and exclamation marks inside the word.
        ("՛՜՞", r"([՛՜՞])(\p{L}++)", r"\2\1"),
        # Joiners are part of the spelling in Persian and in Indic scripts. Elsewhere they only set ligatures.
        (
            "\u200c\u200d",
            r"(?<![[\p{L}\p{M}]--[\p{Latin}\p{Greek}\p{Cyrillic}]])[\u200c\u200d]"
            r"|[\u200c\u200d](?![\u200c\u200d]{0,3}[\p{L}\p{M}])",
            "",
        ),
    )
]
# Soft hyphens, marks of direction, selectors of a glyph, and the tatweel that stretches an Arabic word.
_INVISIBLE = (
    "\u00ad\u034f\u061c\u0640\u180b-\u180f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0100-\U000e01ef"
)
_INVISIBLES = re.compile(f"[{_INVISIBLE}]")
_SPECIAL = re.compile(f"[{_INVISIBLE}፡་༌՛՜՞\u200c\u200d]")


def as_written(text: str) -> str:
    """Return the text as written, but for a BOM, the kind of newline and how accents are composed."""
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return unicodedata.normalize("NFC", text)


def normalise(text: str) -> str:
    """Return one spelling for all ways to type or save a text: a paragraph to a line, single spaces."""
    text = "\n".join(text.splitlines())
    if not text.isascii():
        text = with_whole_words(text)
        if "\n" in text and is_unspaced(text):
            text = unwrapped(text)
        for plain, variants in _PLAIN.items():
            for variant in variants:
                text = text.replace(variant, plain)
        text = unicodedata.normalize("NFKC", text)
    return "\n".join(filter(None, map(single_spaced, _BLANK_LINE.splititer(text))))


def single_spaced(text: str) -> str:
    """Return the text on one line, with one space between its words."""
    line = text.replace("\n", " ").strip()
    # No other white space is printable. Looking takes a fraction of the time of splitting.
    return line if "  " not in line and line.isprintable() else " ".join(line.split())


def with_whole_words(text: str) -> str:
    """Return the text without the signs that would part a word, and with spaces for those that end one."""
    if text.isascii() or not _SPECIAL.search(beyond_ascii(text)):
        return text
    for characters, pattern, replacement in _SCRIPT_RULES:
        if characters.search(text):
            text = pattern.sub(replacement, text)
    return _INVISIBLES.sub("", text)


def has_dotless_i(text: str) -> bool:
    """Return whether a text is spelt as Turkish and Azeri are, where I is the capital of ı.

    They have one ı for every two i. A name or two in another language's text are far fewer.
    """
    special = 0 if text.isascii() else text.count("ı") + text.count("İ")
    return special > 0 and 5 * special > text.count("i") + text.count("I")


def case_rule(text: str, language: str = "") -> Callable[[str], str]:
    """Return the function that puts this text, or any of its words, in lower case."""
    return _lower_turkish if language in ("tr", "az") or has_dotless_i(text) else _lower


def lower_case(text: str, language: str = "") -> str:
    """Return a text in lower case, by its own `case_rule`."""
    return case_rule(text, language)(text)


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # Python would leave the dot as a mark of its own.


def _lower_turkish(text: str) -> str:
    return _lower(text.replace("I", "ı"))
