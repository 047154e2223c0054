"""Matrices that are filled row by row, and that live in a temporary file when they are large."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike

from stylescope.runtime.errors import InputError

_MOST_BYTES_IN_MEMORY = 1 << 26
_BLOCK_BYTES = 1 << 24


class Matrix:
    """Every row must be written once. The file has no name, so it goes with the array or the process.

    Rows are written, not mapped: a full disk is then an error and not a crash.
    """

    def __init__(self, rows: int, width: int, dtype: DTypeLike) -> None:
        self.width, self._shape, self._dtype = width, (rows, width), np.dtype(dtype)
        self._array = None
        if rows * width * self._dtype.itemsize <= _MOST_BYTES_IN_MEMORY:
            self._array = np.empty(self._shape, dtype)
        else:
            with temporary_space():
                self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def write(self, start: int, values: ArrayLike) -> None:
        """Set one row, or a block of rows from `start` on."""
        block = np.ascontiguousarray(values, self._dtype).reshape(-1, self.width)
        if self._array is not None:
            self._array[start : start + len(block)] = block
            return
        with temporary_space():
            self._file.seek(int(start) * self.width * self._dtype.itemsize)
            self._file.write(block.data)

    def array(self, writable: bool = False) -> np.ndarray:
        """The finished matrix. A mapped one is read-only, unless changes to it may be kept in memory."""
        if self._array is None:
            with temporary_space(), self._file:
                self._file.flush()
                self._array = np.memmap(self._file, self._dtype, "c" if writable else "r", shape=self._shape)
        return self._array

    def table(self, columns: Sequence[str]) -> pd.DataFrame:
        return pd.DataFrame(np.asarray(self.array(writable=True)), columns=list(columns), copy=False)


def take(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`matrix[rows]`, without a copy if that is all of it, and on disk if it is large."""
    if np.array_equal(rows, np.arange(len(matrix))):
        return matrix
    taken, step = Matrix(len(rows), matrix.shape[1], matrix.dtype), _BLOCK_BYTES // matrix[0].nbytes + 1
    for start in range(0, len(rows), step):
        taken.write(start, matrix[rows[start : start + step]])
    return taken.array()


@contextmanager
def temporary_space() -> Iterator[None]:
    """Explain a failure to write in the temporary folder."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"A temporary file cannot be written in '{tempfile.gettempdir()}': {error}. Free some disk "
            "space, or name another folder in the environment variable TMPDIR."
        ) from error
