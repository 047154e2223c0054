"""Random permutations and bootstrap samples that keep tied texts together.

A unit is a set of texts that are not independent: a text and its rewrites. Draws are made on the host
from streams that belong to each stratum, so they are the same on every back end and at any batch size.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from stylescope_kernels.backend import Array

_BATCH_ENTRIES = 1 << 22


def exchangeable(groups: Array, units: Array) -> list[Array]:
    """Sort texts into tables (units, members) whose rows may trade places.

    Units share a table when they have the same number of texts in each group. A column is one group's.
    """
    order = np.lexsort((groups, units))
    tables = defaultdict(list)
    for members in np.split(order, np.flatnonzero(np.diff(units[order])) + 1):
        tables[tuple(groups[members])].append(members)
    return [np.array(rows) for rows in tables.values()]


def _batches(draws: int, n: int) -> Iterator[int]:
    size = max(1, _BATCH_ENTRIES // n)
    return (min(size, draws - first) for first in range(0, draws, size))


def permutations(tables: list[Array], draws: int, seed: int) -> Iterator[Array]:
    """Batches (draws, n) that name, for each text, the text whose features it takes."""
    n = sum(table.size for table in tables)
    streams = [np.random.default_rng([seed, 0, number]) for number in range(len(tables))]
    for size in _batches(draws, n):
        batch = np.empty((size, n), np.int32)
        for table, stream in zip(tables, streams, strict=True):
            shuffled = stream.permuted(np.tile(np.arange(len(table)), (size, 1)), axis=1)
            batch[:, table] = table.astype(np.int32)[shuffled]
        yield batch


def bootstrap_counts(in_first: Array, units: Array, draws: int, seed: int, stream: int) -> Iterator[Array]:
    """Batches (draws, n) of how often each text is drawn when units are drawn with replacement.

    Units with a text on the first side are drawn apart from the rest, and without regard to `stream`.
    Comparisons that share their first side therefore resample it alike, and can be set against each other.
    """
    _, units = np.unique(units, return_inverse=True)
    touches_first = np.bincount(units, in_first) > 0
    strata = [
        (np.flatnonzero(touches_first), np.random.default_rng([seed, 1])),
        (np.flatnonzero(~touches_first), np.random.default_rng([seed, 2, stream])),
    ]
    for size in _batches(draws, len(units)):
        counts = np.zeros((size, len(touches_first)))
        for members, generator in strata:
            picks = (generator.random((size, len(members))) * len(members)).astype(np.int64)
            cells = picks + len(members) * np.arange(size)[:, None]
            counts[:, members] = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)
        yield counts[:, units]
