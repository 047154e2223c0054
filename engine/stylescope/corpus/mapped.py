"""Keeps a large column of texts in a mapped file, which the system pages in and out as it is used."""

from array import array
from collections.abc import Iterable
from itertools import compress

import numpy as np
import pandas as pd

from stylescope.runtime import scratch
from stylescope.text.lazy import each


def store_texts(texts: Iterable[str]) -> pd.Series:
    """Return the texts as a column of UTF-8, with no Python object for any of them."""
    import pyarrow as pa

    texts, waiting, offsets = iter(texts), bytearray(), array("q", [0])
    for text in texts:
        waiting += text.encode()
        offsets.append(len(waiting))
        if len(waiting) > scratch.LARGE_BYTES:
            break
    is_large = len(waiting) > scratch.LARGE_BYTES
    content = _spill(waiting, texts, offsets) if is_large else waiting
    buffers = pa.py_buffer(offsets), pa.py_buffer(content)
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers).to_pandas()


def _spill(waiting: bytearray, texts: Iterable[str], offsets: "array[int]") -> np.ndarray:
    """Return the bytes so far and those of the other texts, in a mapped file. `offsets` gets their ends."""
    content = scratch.Matrix(len(waiting), 1, np.uint8)
    content.write(0, waiting)
    waiting.clear()
    for text in texts:
        waiting += text.encode()
        offsets.append(content.rows + len(waiting))
        if len(waiting) > scratch.BLOCK_BYTES:
            content.append(waiting)
            waiting = bytearray()
    content.append(waiting)
    return content.array()


def keep_rows(table: pd.DataFrame, kept: pd.Series | np.ndarray) -> pd.DataFrame:
    """Return `table[kept]` with a new index. pandas alone would copy mapped texts into memory."""
    if kept.all() or "text" not in table or table["text"].nbytes <= scratch.LARGE_BYTES:
        return table[kept].reset_index(drop=True)
    texts = store_texts(compress(each(table["text"]), kept))
    return table.drop(columns="text")[kept].reset_index(drop=True).assign(text=texts)[table.columns]
