"""Three ways to cut a text.

`split_text` makes a corpus's chunks, which hold every word once and end with a sentence where they can.
`cut` makes the passages of `detect`, which may overlap so that all have exactly one length: no measure
can then tell texts apart by theirs. `excerpt` makes the one passage of a text that classifiers read.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise

from stylescope.text.sentences import sentence_starts, split_sentences
from stylescope.text.words import MAY_BE_UNSPACED, PASSAGE_WORD, WRITTEN_WORD, count_spaced_words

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


def written_length(text: str) -> int:
    """Count the words of a text as it was written, as `excerpt` does."""
    if _is_spaced(text):
        return count_spaced_words(text)
    return sum(1 for _ in WRITTEN_WORD.finditer(text))


def excerpt(text: str, skipped: int, words: int) -> str:
    """Return so many words of a text as they were written, after the first `skipped`."""
    if not words:
        return ""
    if _is_spaced(text):
        rest = text.split(maxsplit=skipped)[-1]
        after = rest.split(maxsplit=words)[words:]
        return rest[: len(rest) - sum(map(len, after))].strip()
    found = list(islice(WRITTEN_WORD.finditer(text), skipped, skipped + words))
    return text[found[0].start() : found[-1].end()]


def _is_spaced(text: str) -> bool:
    return text.isascii() or not MAY_BE_UNSPACED.search(text)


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
