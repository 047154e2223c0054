"""Cuts levelled text into passages of one length, so that no measure can tell texts apart by theirs."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice

import regex

from stylescope.features.text import split_sentences

# Chinese and Japanese are written without spaces, so each of their characters stands for a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf"[{_UNSPACED}]\p{{P}}*+|[^ {_UNSPACED}]++")


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def first_words(text: str, words: int) -> str:
    """The text up to the end of so many words."""
    return text[: max((word.end() for word in islice(_WORD.finditer(text), words)), default=0)]


def cut(text: str, words: int, least_tail: float = 0.5) -> Iterator[tuple[int, str]]:
    """Each passage, with the number of words before it.

    A passage starts with the sentence that the last one broke off, unless that would repeat half of it.
    A remainder under `least_tail` of a passage is left unread; a longer one gets a passage that overlaps.
    """
    spans = [word.span() for word in _WORD.finditer(text)]
    sentences = list(accumulate(map(word_count, split_sentences(text)), initial=0))
    start, last = 0, len(spans) - words
    while start <= last:
        yield start, text[spans[start][0] : spans[start + words - 1][1]]
        if last - start < least_tail * words:
            return
        end = min(start + words, last)
        sentence = sentences[bisect_right(sentences, end) - 1]
        start = sentence if end - sentence < words // 2 and sentence > start else end
