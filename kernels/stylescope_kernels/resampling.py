"""Random permutations and bootstrap samples that keep tied texts together.

A unit is a set of texts that are not independent: a text and its rewrites. Draws are made on the host
from streams that belong to each stratum, so they are the same on every back end and at any batch size.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from stylescope_kernels.backend import Array, twin

_BATCH_ENTRIES = 1 << 22
_KEPT_ENTRIES = 1 << 22  # of one table's shuffles


def exchangeable(groups: Array, units: Array) -> list[Array]:
    """Sort texts into tables (units, members) whose rows may trade places.

    Units share a table when they have the same number of texts in each group. A column is one group's.
    """
    order = np.lexsort((groups, units))
    _, starts, sizes = np.unique(units[order], return_index=True, return_counts=True)
    tables = []
    for size in np.unique(sizes):
        members = order[starts[sizes == size, None] + np.arange(size)]
        members = members[np.lexsort(groups[members].T)]
        make_ups = groups[members]
        tables += np.split(members, np.flatnonzero((make_ups[1:] != make_ups[:-1]).any(axis=1)) + 1)
    return sorted(tables, key=lambda table: units[table[0, 0]])


def _batches(draws: int, n: int) -> Iterator[int]:
    size = max(1, _BATCH_ENTRIES // n)
    return (min(size, draws - first) for first in range(0, draws, size))


def permutations(tables: list[Array], draws: int, seed: int) -> Iterator[Array]:
    """Batches (draws, n) that name, for each text, the text whose features it takes."""
    n = sum(table.size for table in tables)
    sizes = list(_batches(draws, n))
    streams = [_shuffles(len(table), number, seed, sizes) for number, table in enumerate(tables)]
    for size in sizes:
        batch = np.empty((size, n), np.int32)
        for table, stream in zip(tables, streams, strict=True):
            _spread(np.ascontiguousarray(table, np.uint32), next(stream), batch)
        yield batch


def _shuffles(rows: int, number: int, seed: int, sizes: list[int]) -> Iterator[Array]:
    if rows * sum(sizes) <= _KEPT_ENTRIES:
        return iter(
            np.split(_kept_shuffles(rows, number, seed, sum(sizes)), np.cumsum(sizes[:-1], dtype=int))
        )
    stream = np.random.default_rng([seed, 0, number])
    return (_shuffled(rows, size, stream) for size in sizes)


@lru_cache(maxsize=4)
def _kept_shuffles(rows: int, number: int, seed: int, draws: int) -> Array:
    """Comparisons of groups of one size ask for the same shuffles, which take longer to draw than to use."""
    return _shuffled(rows, draws, np.random.default_rng([seed, 0, number]))


def _shuffled(rows: int, draws: int, stream: np.random.Generator) -> Array:
    orders = np.tile(np.arange(rows), (draws, 1))
    return stream.permuted(orders, axis=1, out=orders).astype(np.uint32)


@twin
def _spread(table: Array, shuffles: Array, batch: Array) -> None:
    for draw in range(len(batch)):
        for member in range(table.shape[1]):
            for row in range(len(table)):
                batch[draw, table[row, member]] = table[shuffles[draw, row], member]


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
