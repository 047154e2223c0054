"""Counts of character n-grams. Texts are counted once; each fold then picks its own vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

from stylescope_kernels.backend import Backend
from stylescope_kernels.rapids import rapids_ngrams


@dataclass(frozen=True)
class Counts:
    """How often each term occurs in each text: `matrix` is (texts, terms)."""

    matrix: csr_array
    terms: np.ndarray

    def most_frequent(self, rows: np.ndarray, count: int) -> np.ndarray:
        """The columns of the terms most frequent in these rows. Ties go by the alphabet."""
        totals = self.matrix[rows].sum(axis=0)
        least = np.sort(totals)[-count] if len(totals) > count else 0
        near = np.flatnonzero(totals >= max(least, 1))
        return near[np.lexsort((self.terms[near], -totals[near].astype(np.int64)))[:count]]

    def shares(self, columns: np.ndarray) -> np.ndarray:
        """These terms' shares of all the terms in each text."""
        totals = np.maximum(self.matrix.sum(axis=1), 1).astype(np.float32)
        return self.matrix[:, columns].astype(np.float32).toarray() / totals[:, None]


def count_ngrams(
    texts: Sequence[str], sizes: Sequence[int], backend: Backend | None = None
) -> dict[int, Counts]:
    """The n-grams of each size, in lower case and with single spaces, as scikit-learn's `char` analyser."""
    # On the host for every back end: cuDF knows less of cases and spaces, and takes no lone surrogate.
    texts = [" ".join(text.lower().split()).encode(errors="replace").decode() for text in texts]
    if backend and backend.name == "rapids":
        return {size: Counts(*rapids_ngrams(texts, size, backend)) for size in sorted(sizes)}
    joined, lengths = "".join(texts), [len(text) for text in texts]
    letters, alphabet = pd.factorize(np.frombuffer(joined.encode("utf-32-le"), np.uint32))
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), lengths)
    starts, codes, counts = np.arange(len(joined)), letters, {}
    for size in range(2, max(sizes) + 1):
        # An n-gram is numbered from the shorter one that it starts with and its last letter.
        fits = starts + size <= np.cumsum(lengths)[rows]
        starts, rows = starts[fits], rows[fits]
        codes, distinct = pd.factorize(codes[fits] * len(alphabet) + letters[starts + size - 1])
        if size in sizes:
            seen_at = np.zeros(len(distinct), np.int64)
            seen_at[codes] = starts
            cells = (np.ones(len(codes), np.int32), (rows, codes.astype(np.int32)))
            counts[size] = Counts(
                coo_array(cells, shape=(len(texts), len(distinct))).tocsr(),
                np.array([joined[start : start + size] for start in seen_at.tolist()], dtype=object),
            )
    return counts
