"""Texts that a measure would get wrong: those in another language, and those without spaces between words."""

from functools import cache

import regex

from stylescope.text.function_words import function_words
from stylescope.text.language import detect_language
from stylescope.text.words import split_words

_EXCERPT_CHARACTERS = 400
_FEWEST_WORDS = 20
# Function words make up about half of a text in their own language.
_FOREIGN_SHARE, _NATIVE_SHARE = 0.2, 0.35
_LONG_RUN = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{20,}")
_function_words = cache(function_words)

UNSEGMENTED = "they have no spaces between words. Segment them first"


def is_unsegmented(text: str) -> bool:
    """Return whether much of a text is Thai, Lao, Khmer or Burmese in which a "word" would be a clause."""
    if text.isascii():
        return False
    sample = _excerpts(text)
    return 3 * sum(map(len, _LONG_RUN.findall(sample))) > len(sample)


def is_foreign(text: str, language: str) -> bool:
    """Return whether a text is clearly in another language: by its function words, and by detection."""
    sample = _excerpts(text)
    if not _function_words(language) or _share(sample.lower().split(), language) >= _FOREIGN_SHARE:
        return False
    words = split_words(sample)
    if len(words) < _FEWEST_WORDS or _share(words, language) >= _FOREIGN_SHARE:
        return False
    return _share(words, detect_language([sample])) >= _NATIVE_SHARE


def _share(words: list[str], language: str) -> float:
    return sum(map(_function_words(language).__contains__, words)) / max(len(words), 1)


def _excerpts(text: str) -> str:
    """Return a short text, or three parts of a long one, so that no quotation decides."""
    if len(text) <= 3 * _EXCERPT_CHARACTERS:
        return text
    starts = ((len(text) - _EXCERPT_CHARACTERS) * sixths // 6 for sixths in (1, 3, 5))
    return " ".join(text[start : start + _EXCERPT_CHARACTERS] for start in starts)
