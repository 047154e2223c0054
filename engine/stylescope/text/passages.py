"""Cuts levelled text into passages of one length, so that no measure can tell texts apart by theirs."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise

import regex

from stylescope.text.sentences import sentence_starts, split_sentences

_SLACK = 0.15  # How far a cut may move to reach the end of a sentence, as a share of a chunk.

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


def split_text(text: str, words: int, count: int) -> list[str]:
    """Cut a text of `words` words into `count` chunks. Only the space between chunks is lost."""
    if count == 1:
        return [text]
    even = [len(text) - len(text.lstrip())]
    for place in range(count):
        step = (place + 1) * words // count - place * words // count
        even.append(re.compile(rf"(?:\S++\s*+){{{step}}}+").match(text, even[-1]).end())  # type: ignore[union-attr]
    cuts = [_nearest_end(text, *around) for around in zip(even, even[1:], even[2:], strict=False)]
    return [text[start:stop].strip() for start, stop in pairwise([0, *cuts, len(text)])]


def _nearest_end(text: str, before: int, cut: int, after: int) -> int:
    """The start of the sentence nearest to `cut`, or `cut` itself if none is within reach."""
    low, high = cut - int((cut - before) * _SLACK), cut + int((after - cut) * _SLACK)
    return min(sentence_starts(text, low, high), key=lambda start: abs(start - cut), default=cut)
