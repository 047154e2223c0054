"""Views of a corpus's texts. Each text is made when it is asked for, so the corpus is never copied."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pandas as pd

Item = TypeVar("Item")

_TEXTS_AT_ONCE = 4096
_HASHED = 10_000  # characters
_MOST_BYTES_AT_ONCE = 1 << 26


class Texts(Sequence[str]):
    """The texts of `source` at `rows` (by default all), each passed through `clean`."""

    def __init__(
        self, source: Sequence[str], rows: np.ndarray | None = None, clean: Callable[[str], str] = str
    ) -> None:
        self._read, self._clean = _reader(source), clean
        self._rows = range(len(source)) if rows is None else rows

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return map(self._clean, map(self._read, self._rows))

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return [self._clean(self._read(row)) for row in self._rows[position]]
        return self._clean(self._read(self._rows[position]))


def _reader(source: Sequence[str]) -> Callable[[Any], str]:
    """Return what reads a text by its position, even from a Series, which is indexed by label."""
    source = getattr(source, "array", source)
    if not isinstance(source, pd.arrays.ArrowExtensionArray):
        return source.__getitem__
    column = source.__arrow_array__()  # Its own indexing is several times faster than pandas's.
    return lambda row: column[row].as_py()


class Distinct:
    """The different texts, numbered in the order in which they first come."""

    def __init__(self, texts: Sequence[str]) -> None:
        prints = np.fromiter((fingerprint(text) for text in texts), "V16", len(texts))
        _, first, kinds = np.unique(prints, return_index=True, return_inverse=True)
        self.first = np.sort(first)
        self.numbers = np.searchsorted(self.first, first)[kinds]  # of each row's text
        self.texts = Texts(texts, self.first)
        self._rows = np.argsort(self.numbers, kind="stable")
        self._starts = np.concatenate([[0], np.bincount(self.numbers).cumsum()])

    def rows(self, number: int) -> np.ndarray:
        """Return every row that holds this text."""
        return self._rows[self._starts[number] : self._starts[number + 1]]


def fingerprint(text: str) -> bytes:
    """Return 16 bytes that no other text has."""
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def each(texts: pd.Series) -> Iterator[str]:
    """Yield the texts one by one, several times faster than a Series does."""
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        block = texts.iloc[start : start + _TEXTS_AT_ONCE]
        yield from block if block.array.nbytes > _MOST_BYTES_AT_ONCE else block.tolist()


def first_copies(texts: pd.Series, *, strip: bool = False) -> np.ndarray:
    """Return for each text the row of the first that equals it, or its own row if it is empty."""
    firsts = np.arange(len(texts))
    filled = (texts != "").to_numpy()
    if not filled.any():
        return firsts
    clean = str.strip if strip else str
    # Python's own hash of an opening is far faster than a fingerprint, and clears nearly all texts.
    hashes = pd.Series(
        np.fromiter((hash(clean(text)[:_HASHED]) for text in each(texts)), np.int64, len(texts))
    )
    suspects = np.flatnonzero(hashes.duplicated(keep=False) & filled)
    distinct = Distinct(Texts(texts, suspects, clean))
    firsts[suspects] = suspects[distinct.first[distinct.numbers]]
    return firsts
