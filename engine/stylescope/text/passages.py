"""Three ways to cut a text.

`split_text` makes a corpus's chunks, which hold every word once and end with a sentence where they can.
`cut` makes the passages of `detect`, which may overlap so that all have exactly one length: no measure
can then tell texts apart by theirs. `excerpt` makes the one passage of a text that classifiers read.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import islice, pairwise

from stylescope.text.sentences import sentence_starts, split_sentences
from stylescope.text.words import is_spaced, word_spans

_SLACK = 0.15  # How far a cut may move to reach the end of a sentence, as a share of a chunk.


def first_words(text: str, words: int) -> str:
    """Return a levelled text up to the end of so many words."""
    return text[: max((end for _, end in islice(word_spans(text), words)), default=0)]


def cut(text: str, words: int, least_tail: float = 0.5, language: str = "") -> Iterator[tuple[int, str]]:
    """Yield each passage of a levelled text, after the number of words before it.

    A passage starts with the sentence that the last one broke off, unless that would repeat half of it.
    A remainder under `least_tail` of a passage is left unread; a longer one gets a passage that overlaps.
    """
    spans = list(word_spans(text))
    sentences, place = [], 0  # the number of words before each sentence
    for written in split_sentences(text, language):
        place = text.index(written, place)
        sentences.append(bisect_left(spans, (place, 0)))
        place += len(written)
    start, last = 0, len(spans) - words
    while start <= last:
        yield start, text[spans[start][0] : spans[start + words - 1][1]]
        if last - start < least_tail * words:
            return
        end = min(start + words, last)
        sentence = sentences[bisect_right(sentences, end) - 1]
        start = sentence if end - sentence < words // 2 and sentence > start else end


def excerpt(text: str, skipped: int, words: int) -> str:
    """Return so many words of a text as they were written, after the first `skipped`."""
    if not words:
        return ""
    if is_spaced(text):
        rest = text.split(maxsplit=skipped)[-1]
        after = rest.split(maxsplit=words)[words:]
        return rest[: len(rest) - sum(map(len, after))].strip()
    found = list(islice(word_spans(text), skipped, skipped + words))
    return text[found[0][0] : found[-1][1]]


def split_text(text: str, words: int, count: int) -> list[str]:
    """Cut a text of `words` words into `count` chunks. Only the space between chunks is lost."""
    if count == 1:
        return [text]
    steps = [(place + 1) * words // count - place * words // count for place in range(count)]
    even = _even_cuts(text, steps)
    cuts = [_nearest_end(text, *around) for around in zip(even, even[1:], even[2:], strict=False)]
    return [text[start:stop].strip() for start, stop in pairwise([0, *cuts, len(text)])]


def _even_cuts(text: str, steps: list[int]) -> list[int]:
    """Return where the first word starts, and the word after each step of so many words."""
    cuts = [len(text) - len(text.lstrip())]
    if is_spaced(text):
        for step in steps:
            cuts.append(re.compile(rf"(?:\S++\s*+){{{step}}}+").match(text, cuts[-1]).end())  # type: ignore[union-attr]
        return cuts
    starts = (start for start, _ in islice(word_spans(text), 1, None))
    return cuts + [next(islice(starts, step - 1, None), len(text)) for step in steps]


def _nearest_end(text: str, before: int, cut: int, after: int) -> int:
    """Return the start of the sentence nearest to `cut`, or `cut` itself if none is within reach."""
    low, high = cut - int((cut - before) * _SLACK), cut + int((after - cut) * _SLACK)
    return min(sentence_starts(text, low, high), key=lambda start: abs(start - cut), default=cut)
