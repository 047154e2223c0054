"""Random permutations and bootstrap samples that keep tied texts together.

A unit is a set of texts that are not independent: a text and its rewrites. Draws are made on the host
from streams that belong to each stratum, so they are the same on every back end and at any batch size.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from stylescope_kernels.backend import Array, twin_in_place

_BATCH_ENTRIES = 1 << 22
_CACHED_ENTRIES = 1 << 14  # random numbers that stay in a core's cache until they are used
_KEPT_ENTRIES = 1 << 20  # of shuffles that are kept for the next comparison
_KEPT_TABLES = 16
_FEWEST_RUNS = 8


def exchangeable(groups: Array, units: Array) -> list[Array]:
    """Sort texts into tables (units, members) whose rows may trade places.

    Units share a table when they have the same number of texts in each group. A column is one group's.
    Groups and units are numbers from 0.
    """
    order = np.argsort(units.astype(np.int64) * (int(groups.max()) + 1) + groups, kind="stable")
    starts = np.flatnonzero(np.diff(units[order], prepend=-1))
    sizes = np.diff(starts, append=len(units))
    tables = []
    for size in np.flatnonzero(np.bincount(sizes)):
        members = order[starts[sizes == size, None] + np.arange(size)]
        members = members[np.lexsort(groups[members].T)]
        make_ups = groups[members]
        tables += np.split(members, np.flatnonzero((make_ups[1:] != make_ups[:-1]).any(axis=1)) + 1)
    return sorted(tables, key=lambda table: units[table[0, 0]])


def run_length(units: Array | int) -> Array:
    """How many neighbours move together, of so many units in order. They make eight runs or more."""
    return np.maximum(np.minimum(units // _FEWEST_RUNS, np.sqrt(2 * units).astype(int)), 1)


def in_runs(tables: list[Array], ordered: Array) -> list[Array]:
    """Join neighbouring rows of the tables that hold an `ordered` text, so that they move together.

    Neighbouring passages of a book are alike, and a shuffle that parts them finds links that are not there.
    The rows left over make a table of their own.
    """
    joined = []
    for table in tables:
        if len(table) < 2 * _FEWEST_RUNS or not ordered[table[0]].any():
            joined.append(table)
            continue
        runs, left = divmod(len(table), int(run_length(len(table))))
        joined.append(table[: len(table) - left].reshape(runs, -1))
        if left:
            joined.append(table[-left:])
    return joined


def _batches(draws: int, n: int) -> Iterator[int]:
    size = max(1, _BATCH_ENTRIES // n)
    return (min(size, draws - first) for first in range(0, draws, size))


def permutations(tables: list[Array], draws: int, seed: int) -> Iterator[Array]:
    """Batches (draws, n) that name, for each text, the text whose features it takes."""
    if draws * sum(table.size for table in tables) > _KEPT_ENTRIES:
        return _permutations(tables, draws, seed)
    return iter(
        _kept_permutations(tuple((len(own), own.astype(np.int64).tobytes()) for own in tables), draws, seed)
    )


@lru_cache(maxsize=_KEPT_TABLES)
def _kept_permutations(tables: tuple[tuple[int, bytes], ...], draws: int, seed: int) -> list[Array]:
    """Comparisons of one make-up, such as the reference against each LLM, ask for the same."""
    arrays = [np.frombuffer(content, np.int64).reshape(rows, -1) for rows, content in tables]
    return list(_permutations(arrays, draws, seed))


def _permutations(tables: list[Array], draws: int, seed: int) -> Iterator[Array]:
    n = sum(table.size for table in tables)
    sizes = list(_batches(draws, n))
    keep = len(tables) <= _KEPT_TABLES
    streams = [_shuffles(len(table), number, seed, sizes, keep) for number, table in enumerate(tables)]
    for size in sizes:
        batch = np.empty((size, n), np.int32)
        for table, stream in zip(tables, streams, strict=True):
            batch[:, table] = table.astype(np.int32).take(next(stream), axis=0)
        yield batch


def _shuffles(rows: int, number: int, seed: int, sizes: list[int], keep: bool) -> Iterator[Array]:
    if keep and rows * sum(sizes) <= _KEPT_ENTRIES:
        return iter(
            np.split(_kept_shuffles(rows, number, seed, sum(sizes)), np.cumsum(sizes[:-1], dtype=int))
        )
    stream = np.random.default_rng([seed, 0, number])
    return (_shuffled(rows, size, stream) for size in sizes)


@lru_cache(maxsize=_KEPT_TABLES)
def _kept_shuffles(rows: int, number: int, seed: int, draws: int) -> Array:
    """Comparisons of groups of one size ask for the same shuffles, which take longer to draw than to use."""
    return _shuffled(rows, draws, np.random.default_rng([seed, 0, number]))


def _shuffled(rows: int, draws: int, stream: np.random.Generator) -> Array:
    orders = np.tile(np.arange(rows), (draws, 1))
    return stream.permuted(orders, axis=1, out=orders).astype(np.uint32)


def bootstrap_counts(in_first: Array, units: Array, draws: int, seed: int, stream: int) -> Iterator[Array]:
    """Batches (draws, n) of how often each text is drawn when units are drawn with replacement.

    Units with a text on the first side are drawn apart from the rest, and without regard to `stream`.
    Comparisons that share their first side therefore resample it alike, and can be set against each other.
    """
    units = numbered(units)
    touches_first = np.bincount(units, in_first) > 0
    strata = [
        (np.flatnonzero(touches_first), np.random.default_rng([seed, 1])),
        (np.flatnonzero(~touches_first), np.random.default_rng([seed, 2, stream])),
    ]
    for size in _batches(draws, len(units)):
        counts = np.zeros((size, len(touches_first)), np.int32)
        for members, generator in strata:
            _tally_picks(generator, members.astype(np.uint32), counts)
        yield counts.take(units, axis=1)


def numbered(labels: Array) -> Array:
    """Each label's rank among the different ones. Labels that are nearly in order are sorted quickly."""
    order, ranks = np.argsort(labels, kind="stable"), np.empty(len(labels), np.int64)
    ordered = labels[order]
    ranks[order] = np.cumsum(np.diff(ordered, prepend=ordered[0]) != 0)
    return ranks


def _tally_picks(generator: np.random.Generator, members: Array, counts: Array) -> None:
    """Draw as many of the members as there are for each row of counts, and count them there."""
    step = max(1, _CACHED_ENTRIES // max(1, len(members)))
    for first in range(0, len(counts), step):
        some = counts[first : first + step]
        _tally(generator.random((len(some), len(members))), members, some)


@twin_in_place
def _tally(lots: Array, members: Array, counts: Array) -> None:
    for draw in range(len(lots)):
        for pick in range(len(members)):
            counts[draw, members[np.uint32(lots[draw, pick] * len(members))]] += 1
