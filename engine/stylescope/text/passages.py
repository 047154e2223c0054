"""Two ways to cut a text.

`split_text` makes a corpus's chunks, which hold every word once and end with a sentence where they can.
`cut` makes the passages of `detect`, which may overlap so that all have exactly one length: no measure
can then tell texts apart by theirs.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise

from stylescope.text.sentences import sentence_starts, split_sentences
from stylescope.text.words import PASSAGE_WORD

_SLACK = 0.15  # How far a cut may move to reach the end of a sentence, as a share of a chunk.


def word_count(text: str) -> int:
    """Count the words of a levelled text."""
    return len(PASSAGE_WORD.findall(text))


def first_words(text: str, words: int) -> str:
    """Return a levelled text up to the end of so many words."""
    return text[: max((word.end() for word in islice(PASSAGE_WORD.finditer(text), words)), default=0)]


def cut(text: str, words: int, least_tail: float = 0.5) -> Iterator[tuple[int, str]]:
    """Yield each passage of a levelled text, after the number of words before it.

    A passage starts with the sentence that the last one broke off, unless that would repeat half of it.
    A remainder under `least_tail` of a passage is left unread; a longer one gets a passage that overlaps.
    """
    spans = [word.span() for word in PASSAGE_WORD.finditer(text)]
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
    """Return the start of the sentence nearest to `cut`, or `cut` itself if none is within reach."""
    low, high = cut - int((cut - before) * _SLACK), cut + int((after - cut) * _SLACK)
    return min(sentence_starts(text, low, high), key=lambda start: abs(start - cut), default=cut)
