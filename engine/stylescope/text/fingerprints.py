"""Fingerprints of short runs of letters, by which the same passage is known in any edition.

Case, accents, spaces and punctuation are ignored. The letters themselves decide where a run starts, so two
texts have the same fingerprints for a passage wherever it stands in them.
"""

import sys
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np

RUN = 32  # letters, or about seven words
_BATCH_CHARACTERS = 1 << 18
_IGNORED, _UNSEEN = 0, 255
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(texts: Iterable[str], owners: np.ndarray, spacing: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield batches of 64-bit fingerprints, about one for `spacing` letters, and the owner of each.

    `owners` has a number for each text. A run can go on into the next text only if that has the same one.
    """
    alphabet = np.full(sys.maxunicode + 1, _UNSEEN, np.uint8)
    for rows, pieces in _batches(texts):
        letters = _letters("".join(pieces), alphabet)
        places = np.flatnonzero(letters != _IGNORED)
        if len(places) < RUN:
            continue
        # Item i of this view is the eight letters from the ith on.
        eights = np.ndarray(len(places) - 7, "<u8", letters[places], strides=(1,))
        starts = np.flatnonzero(eights[: len(places) - RUN + 1] * _MIXER < np.uint64((2**64 - 1) // spacing))
        ends = np.cumsum([len(piece) for piece in pieces])
        first, last = (owners[rows][ends.searchsorted(places[starts + at], "right")] for at in (0, RUN - 1))
        starts = starts[first == last]
        prints = np.zeros(len(starts), np.uint64)
        for offset in range(0, RUN, 8):
            prints = (prints ^ (prints >> np.uint64(29)) ^ eights[starts + offset]) * _MIXER
        yield prints, first[first == last]


def _batches(texts: Iterable[str]) -> Iterator[tuple[list[int], list[str]]]:
    """Yield pieces of text that fit the processor's cache together, and the row that each is from."""
    rows, pieces, size = [], [], 0
    for row, text in enumerate(texts):
        for start in range(0, len(text), _BATCH_CHARACTERS):
            rows.append(row)
            pieces.append(text[start : start + _BATCH_CHARACTERS])
            size += len(pieces[-1])
            if size >= _BATCH_CHARACTERS:
                yield rows, pieces
                rows, pieces, size = [], [], 0
    yield rows, pieces


def _letters(text: str, alphabet: np.ndarray) -> np.ndarray:
    """Return a byte for each character. Those that `alphabet` has not seen yet are added to it."""
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    letters = alphabet.take(points)
    unseen = np.unique(points[letters == _UNSEEN])
    if not len(unseen):
        return letters
    alphabet[unseen] = [_byte(chr(point)) for point in unseen]
    return alphabet.take(points)


def _byte(character: str) -> int:
    if not character.isalnum():
        return _IGNORED
    bare = unicodedata.normalize("NFKD", character)[0].casefold()[0]
    return 1 + ord(bare) % (_UNSEEN - 1)
