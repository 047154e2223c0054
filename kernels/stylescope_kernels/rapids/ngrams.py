"""Counts of character n-grams by cuDF."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csr_array

from stylescope_kernels.backend import Array, Backend

# Every character becomes a row. A column holds 2**31 rows, and grouping them takes room.
_MOST_CHARACTERS = 1 << 26
_BYTES_A_CHARACTER = 256


def rapids_ngrams(strings: Sequence[str], size: int, backend: Backend) -> tuple[csr_array, Array]:
    """Counts (strings, terms) of every run of `size` code points, and the terms as they first appear."""
    import cudf

    assert backend.gpu
    lengths = np.array([len(string) for string in strings], np.int64)
    # cuDF raises if no string is long enough.
    kept = np.flatnonzero(lengths >= size)
    room = max(1, min(_MOST_CHARACTERS, backend.gpu.free_bytes() // _BYTES_A_CHARACTER))
    batches = np.split(kept, np.flatnonzero(np.diff(lengths[kept].cumsum() // room)) + 1) if len(kept) else []
    numbers: dict[str, int] = {}
    cells = [np.empty((3, 0), np.int32)]
    for rows in batches:
        grams = (
            cudf.Series([strings[row] for row in rows]).str.character_ngrams(size).reset_index(name="gram")
        )
        codes, terms = grams["gram"].factorize()
        grams["term"] = codes
        found = grams.groupby(["index", "term"]).size().reset_index(name="count")
        columns = np.array([numbers.setdefault(term, len(numbers)) for term in terms.to_arrow().to_pylist()])
        row, term, count = (found[name].to_numpy() for name in ("index", "term", "count"))
        cells.append(np.array([rows[row], columns[term], count], np.int32))
    row, column, count = np.hstack(cells)
    matrix = coo_array((count, (row, column)), shape=(len(strings), len(numbers))).tocsr()
    return matrix, np.array(list(numbers), dtype=object)
