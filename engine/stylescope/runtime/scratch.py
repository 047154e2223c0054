"""The one way to spill to disk: matrices that live in a mapped temporary file when they are large."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, DTypeLike

from stylescope.runtime.errors import InputError, room_errors

LARGE_BYTES = 64_000_000  # More than this is read in blocks, and kept in a mapped file.
BLOCK_BYTES = 8_000_000


class Matrix:
    """A matrix of `rows` that are each written once, in any order, and to which more can be appended.

    Its file has no name, so it goes with the array or the process. Rows are written, not mapped: a full
    disk is then an error and not a crash.
    """

    def __init__(self, rows: int, width: int, dtype: DTypeLike) -> None:
        self.rows, self.width, self._dtype = rows, width, np.dtype(dtype)
        self._row_bytes = width * self._dtype.itemsize
        self._file = tempfile.SpooledTemporaryFile(LARGE_BYTES)  # noqa: SIM115
        self._array: np.ndarray | None = None
        with temporary_space():
            self._file.truncate(rows * self._row_bytes)

    def __del__(self) -> None:
        self._file.close()

    def write(self, start: int, values: ArrayLike) -> None:
        """Set one row, or a block of rows from `start` on."""
        block = np.ascontiguousarray(values, self._dtype).reshape(-1, self.width)
        self.rows = max(self.rows, int(start) + len(block))
        with temporary_space():
            self._file.seek(int(start) * self._row_bytes)
            self._file.write(block.data)

    def append(self, values: ArrayLike) -> None:
        self.write(self.rows, values)

    def array(self, writable: bool = False) -> np.ndarray:
        """Return the finished matrix. A mapped one is read-only, unless changes may be kept in memory."""
        shape = (self.rows, self.width)
        if self._array is None:
            with temporary_space(), self._file as file:
                file.seek(0)
                if self.rows * self._row_bytes > LARGE_BYTES:
                    self._array = np.memmap(file, self._dtype, "c" if writable else "r", shape=shape)
                else:
                    self._array = np.empty(shape, self._dtype)
                    file.readinto(self._array.data)
        return self._array

    def table(self, columns: Sequence[str]) -> pd.DataFrame:
        return pd.DataFrame(np.asarray(self.array(writable=True)), columns=list(columns), copy=False)


def take(matrix: np.ndarray, rows: np.ndarray, dtype: DTypeLike | None = None) -> np.ndarray:
    """Return `matrix[rows]` in C order: on disk if it is large, and without a copy if it is that already."""
    dtype = matrix.dtype if dtype is None else dtype
    if dtype == matrix.dtype and matrix.flags.c_contiguous and np.array_equal(rows, np.arange(len(matrix))):
        return matrix
    if len(rows) * matrix.shape[1] * max(matrix.itemsize, np.dtype(dtype).itemsize) <= LARGE_BYTES:
        return np.ascontiguousarray(matrix[rows], dtype)
    taken = Matrix(len(rows), matrix.shape[1], dtype)
    for block in row_blocks(len(rows), matrix[:1].nbytes):
        taken.write(block.start, matrix[rows[block]])
    return taken.array()


def row_blocks(rows: int, row_bytes: int) -> list[slice]:
    """Return slices that divide so many rows into blocks of about `BLOCK_BYTES`."""
    step = BLOCK_BYTES // max(row_bytes, 1) + 1
    return [slice(start, start + step) for start in range(0, rows, step)]


@contextmanager
def temporary_space() -> Iterator[None]:
    """Explain a failure to write in the temporary folder."""
    try:
        with room_errors():
            yield
    except OSError as error:
        raise InputError(
            f"A temporary file cannot be written in '{tempfile.gettempdir()}': {error}. Free some disk "
            "space, or name another folder in the environment variable TMPDIR."
        ) from error
