"""Keeps large texts and vectors in mapped files, which the system pages in and out as they are used."""

import tempfile
from collections.abc import Iterable

import numpy as np
import pandas as pd

from stylescope.corpus import limits
from stylescope.runtime.scratch import temporary_space
from stylescope.text.lazy import each


class Spool:
    """Gathers bytes in memory while they are few, and then in a temporary file that has no name."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(limits.LARGE_BYTES)  # noqa: SIM115

    def __del__(self) -> None:
        self._file.close()

    def add(self, block: np.ndarray) -> None:
        # Written rather than mapped, so that a full disk is an error and not a crash.
        with temporary_space():
            self._file.write(np.ascontiguousarray(block).data)

    def finish(self) -> np.ndarray:
        """All the bytes. Those that are mapped cannot be changed."""
        with temporary_space(), self._file as file:
            if file.tell() > limits.LARGE_BYTES:
                file.flush()
                return np.asarray(np.memmap(file, np.uint8, "r"))
            file.seek(0)
            return np.frombuffer(bytearray(file.read()), np.uint8)


class TextSpool:
    """Gathers a column of strings, with no Python object for any of them."""

    def __init__(self) -> None:
        self._spool, self._lengths = Spool(), [np.zeros(1, np.int64)]

    def extend(self, texts: Iterable[str]) -> None:
        waiting, size = [], 0
        for text in texts:
            waiting.append(text)
            if (size := size + len(text) + 1) > limits.BLOCK_BYTES:
                self.add(waiting)
                waiting, size = [], 0
        self.add(waiting)

    def add(self, texts: list[str] | pd.Series) -> None:
        """A block of strings. A null counts as an empty one."""
        import pyarrow as pa

        block = pa.array(texts, pa.large_string()).fill_null("")
        for chunk in filter(len, pa.chunked_array([block]).chunks):
            _, offsets, content = chunk.buffers()
            ends = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
            self._spool.add(np.frombuffer(content, np.uint8)[ends[0] : ends[-1]])
            self._lengths.append(np.diff(ends))

    def finish(self) -> pd.Series:
        import pyarrow as pa

        offsets = np.concatenate(self._lengths).cumsum()
        buffers = pa.py_buffer(offsets), pa.py_buffer(self._spool.finish())
        return pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers).to_pandas()


def store_texts(texts: Iterable[str]) -> pd.Series:
    spool = TextSpool()
    spool.extend(texts)
    return spool.finish()


def keep_rows(table: pd.DataFrame, kept: pd.Series | np.ndarray) -> pd.DataFrame:
    """`table[kept]` with a new index. pandas alone would copy mapped texts into memory."""
    if kept.all() or "text" not in table:
        return table[kept].reset_index(drop=True)
    texts = store_texts(text for text, keep in zip(each(table["text"]), kept, strict=True) if keep)
    return table.drop(columns="text")[kept].reset_index(drop=True).assign(text=texts)[table.columns]


def row_blocks(matrix: np.ndarray) -> list[slice]:
    step = max(1, limits.BLOCK_BYTES // max(1, matrix[:1].nbytes))
    return [slice(start, start + step) for start in range(0, len(matrix), step)]
