"""Word counts of whole works or groups, from a corpus that is too large to count text by text."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.text.counts import WordCounts, count_words
from stylescope.text.lazy import each
from stylescope_kernels.backend import Backend

_BLOCK_CHARACTERS = 1 << 25


def pooled_counts(texts: pd.Series, codes: np.ndarray, keep_case: bool, backend: Backend) -> WordCounts:
    """Row i counts all the texts whose code is i. Only a block of the texts is held at a time."""
    numbers: dict[str, int] = {}
    total = csr_array((codes.max() + 1, 0), dtype=np.int64)
    for block in _blocks(texts, codes):
        counted = count_words(["\n".join(parts) for parts in block.values()], backend, keep_case=keep_case)
        columns = np.array([numbers.setdefault(word, len(numbers)) for word in counted.words], int)
        cells = counted.counts.tocoo()
        total.resize((total.shape[0], len(numbers)))
        total += csr_array((cells.data, (np.array(list(block))[cells.row], columns[cells.col])), total.shape)
    # Ranked by the rule of `count_words`, which orders the vocabulary itself, and then by frequency.
    ranked = count_words([" ".join(numbers)], keep_case=keep_case).words
    order = np.array(
        list(dict.fromkeys(numbers[word] for word in (*ranked, *numbers) if word in numbers)), int
    )
    order = order[np.argsort(-total.sum(axis=0)[order], kind="stable")]
    return WordCounts(total[:, order], np.array(list(numbers), object)[order].tolist(), total.sum(axis=1))


def _blocks(texts: pd.Series, codes: np.ndarray) -> Iterator[dict[int, list[str]]]:
    block: dict[int, list[str]] = {}
    size = 0
    for text, code in zip(each(texts), codes.tolist(), strict=True):
        if size > _BLOCK_CHARACTERS:
            yield block
            block, size = {}, 0
        block.setdefault(code, []).append(text)
        size += len(text)
    yield block
