"""Keeps large texts and vectors in mapped files, which the system pages in and out as they are used."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa

from stylescope.corpus import limits
from stylescope.errors import InputError


class Spool:
    """Gathers bytes in memory while they are few, and then in a temporary file that has no name."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(limits.LARGE_BYTES)  # noqa: SIM115

    def __del__(self) -> None:
        self._file.close()

    def add(self, block: bytes | np.ndarray) -> None:
        # Written rather than mapped, so that a full disk is an error and not a crash.
        with _explained():
            self._file.write(block if isinstance(block, bytes) else np.ascontiguousarray(block).data)

    def finish(self) -> np.ndarray:
        """All the bytes. Those that are mapped cannot be changed."""
        with _explained(), self._file as file:
            if file.tell() > limits.LARGE_BYTES:
                file.flush()
                return np.asarray(np.memmap(file, np.uint8, "r"))
            file.seek(0)
            return np.frombuffer(bytearray(file.read()), np.uint8)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot keep a large corpus in '{tempfile.gettempdir()}': {error.strerror or error}. Free some "
            "space, or name another folder in the environment variable TMPDIR."
        ) from None


class TextSpool:
    """Gathers a column of strings, with no Python object for any of them."""

    def __init__(self) -> None:
        self._spool, self._lengths = Spool(), array("q", [0])

    def extend(self, texts: Iterable[str]) -> None:
        waiting = bytearray()
        for text in texts:
            waiting += (encoded := text.encode())
            self._lengths.append(len(encoded))
            if len(waiting) > limits.BLOCK_BYTES:
                self._spool.add(bytes(waiting))
                waiting.clear()
        self._spool.add(bytes(waiting))

    def finish(self) -> pd.Series:
        buffers = pa.py_buffer(np.cumsum(self._lengths)), pa.py_buffer(self._spool.finish())
        return pa.LargeStringArray.from_buffers(len(self._lengths) - 1, *buffers).to_pandas()


def store_texts(texts: Iterable[str]) -> pd.Series:
    spool = TextSpool()
    spool.extend(texts)
    return spool.finish()


def keep_rows(table: pd.DataFrame, kept: pd.Series | np.ndarray) -> pd.DataFrame:
    """`table[kept]` with a new index. pandas alone would copy mapped texts into memory."""
    if kept.all() or "text" not in table:
        return table[kept].reset_index(drop=True)
    texts = store_texts(text for text, keep in zip(table["text"], kept, strict=True) if keep)
    return table.drop(columns="text")[kept].reset_index(drop=True).assign(text=texts)[table.columns]


def row_blocks(matrix: np.ndarray) -> list[slice]:
    step = max(1, limits.BLOCK_BYTES // max(1, matrix[:1].nbytes))
    return [slice(start, start + step) for start in range(0, len(matrix), step)]


def take_vectors(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`vectors[rows]` in C order: the vectors themselves if that is what they are, and mapped if large."""
    if vectors.flags.c_contiguous and np.array_equal(rows, np.arange(len(vectors))):
        return vectors
    spool = Spool()
    for block in row_blocks(vectors):
        spool.add(vectors[rows[block]].ravel())
    return spool.finish().view(vectors.dtype).reshape(len(rows), -1)
