"""Permutation tests of the all-pairs correlation, which stop as soon as p is clearly not small.

As in Besag and Clifford (1991), a test ends once enough shuffles have reached its statistic. Here that is
decided at a few fixed looks. Each look gives a valid p. A test goes on only if that p is under the look's
ceiling, and its next p is cut down to that ceiling. Whether the final p is under any level is then decided by
one look alone, so it is valid at every level, which is all that Holm's and Bonferroni's corrections ask.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.bundles import bundled_sums, deal
from stylescope_kernels.correlation import centred, one_blas_thread
from stylescope_kernels.correlation_cuda import count_cuda
from stylescope_kernels.gpu import firsts_of
from stylescope_kernels.halves import Halves, halve, paired_p, shuffles_a_half
from stylescope_kernels.resampling import exchangeable, in_runs, permutations

_FIRST_LOOK, _FIRST_CEILING = 999, 0.1
_GROWTH = 4  # of the shuffles, from one look to the next
_ENOUGH = 20  # shuffles that reach the statistic, and so end a test at a later look
_TIE = 1e-9  # of the largest covariance possible
_SHUFFLED_ENTRIES = 1 << 17  # of shuffled values that a host thread holds, to stay in its cache
_SUMS = 1 << 22  # that are held at once


@dataclass(frozen=True)
class _Tests:
    """Centred series and features, and the `bars` (series, features) that their shuffled sums must reach."""

    series: Array
    features: Array
    bars: Array
    seed: int
    bundled: bool
    backend: Backend

    def among(self, series: Array | slice, features: Array | slice) -> "_Tests":
        bars = self.bars[series][:, features]
        return replace(self, series=self.series[series], features=self.features[features], bars=bars)


def permutation_p(
    series: Array,
    features: Array,
    split: int,
    groups: Array,
    units: Array,
    *,
    draws: int,
    seed: int,
    ordered: Array | None = None,
    bundled: bool = False,
    backend: Backend,
) -> Array:
    """Two-sided p as (series, features), when features are shuffled within `groups`, unit by unit.

    The least p is that of `draws` shuffles. A test's p does not depend on what else is tested.

    Shuffling leaves the denominator of r alone, so only the numerator is recomputed. Where a side pools
    several groups, the part of r between their means is in every shuffle. It is not taken out, so that a
    small p always speaks for a link of the same sign as r. With `bundled`, units move in bundles.
    Texts marked as `ordered` are passages in sequence, and move in runs of neighbours.
    """
    series, features = centred(series, features, split)
    going = np.outer(series.any(axis=1), features.any(axis=1))
    series[:, :split] /= split
    series[:, split:] /= series.shape[1] - split
    ties = _TIE * np.sqrt(np.outer(np.vecdot(series, series), np.vecdot(features, features)))
    tests = _Tests(
        series, features, np.abs(np.vecdot(series[:, None], features)) - ties, seed, bundled, backend
    )
    tables = exchangeable(groups, units)
    if ordered is not None:
        tables = in_runs(tables, ordered)
    if bundled:
        tables = deal(tables, seed)
    halves = halve(tables, seed) if draws >= _GROWTH * (_FIRST_LOOK + 1) else None

    p, ceiling = np.where(going, 1.0, np.nan), 1.0
    with one_blas_thread():
        for look, next_ceiling in _looks(draws, bool(halves), bundled):
            if not going.any():
                break
            rows, columns = np.flatnonzero(going.any(axis=1)), np.flatnonzero(going.any(axis=0))
            left = tests if going.all() else tests.among(rows, columns)
            if halves and look == draws:
                found = _p_by_halves(left, halves, draws, going[np.ix_(rows, columns)])
            else:
                found = (1 + _count_reaching(left, tables, look)) / (1 + look)
            p[going] = np.minimum(found[going[np.ix_(rows, columns)]], ceiling)
            ceiling = next_ceiling
            going &= p <= ceiling
    return p


def _looks(draws: int, halved: bool, bundled: bool) -> Iterator[tuple[int, float]]:
    """Each look's shuffles, and the ceiling on the p of the tests that go on after it."""
    look, ceiling = _FIRST_LOOK, _FIRST_CEILING
    # Summing a large corpus into bundles takes longer than shuffling them, so it is done but once.
    while 2 * look < draws and not (halved and (bundled or look > _FIRST_LOOK)):
        yield look, ceiling
        look = _GROWTH * (look + 1) - 1
        ceiling = _ENOUGH / (look + 1)
    yield draws, 0.0


def _count_reaching(tests: _Tests, tables: list[Array], draws: int) -> Array:
    counts = np.zeros(tests.bars.shape, np.int64)
    if tests.bundled:
        for tile in _tiles(tests, draws):
            some = tests.among(*tile)
            sums = bundled_sums(some.series, some.features, tables, draws, tests.seed, tests.backend)
            sums += _staying(some, tables)[..., None]
            counts[tile] = np.count_nonzero(np.abs(sums, out=sums) >= some.bars[..., None], axis=2)
        return counts

    def count(orders: Array) -> Array:
        runs = _shuffled_sums(tests.series, tests.features, orders)
        return np.sum(
            [np.count_nonzero(np.abs(sums) >= tests.bars[..., None], axis=2) for sums in runs], axis=0
        )

    for orders in permutations(tables, draws, tests.seed):
        if gpu := tests.backend.gpu:
            counts += count_cuda(gpu, tests.series, tests.features, orders, tests.bars)
        else:
            counts += sum(
                tests.backend.map(count, np.array_split(orders, min(tests.backend.threads, len(orders))))
            )
    return counts


def _p_by_halves(tests: _Tests, halves: Halves, draws: int, wanted: Array) -> Array:
    """p as (series, features), in the `wanted` cells."""
    shuffles, p = shuffles_a_half(draws), np.ones(wanted.shape)
    for tile in _tiles(tests, shuffles):
        some, own = tests.among(*tile), wanted[tile]
        first, second = (
            _sums_of_half(replace(some, seed=tests.seed + (8 + number << 32)), half, shuffles)[own]
            for number, half in enumerate(halves)
        )
        first += _staying(some, [*halves[0], *halves[1]])[own][:, None]
        p[tile][own] = paired_p(first, second, some.bars[own])
    return np.maximum(p, 1 / (1 + draws))


def _sums_of_half(tests: _Tests, tables: list[Array], shuffles: int) -> Array:
    """The sums (series, features, 1 + shuffles) over the texts of some tables. The first is as they stand."""
    texts = np.concatenate([table.ravel() for table in tables])
    series, features = tests.series.take(texts, axis=1), tests.features.take(texts, axis=1)
    firsts = firsts_of([table.size for table in tables])
    tables = [
        first + np.arange(own.size).reshape(own.shape) for first, own in zip(firsts, tables, strict=False)
    ]
    sums = [(series @ features.T)[..., None]]
    if tests.bundled:
        sums.append(bundled_sums(series, features, tables, shuffles, tests.seed, tests.backend))
    else:
        for orders in permutations(tables, shuffles, tests.seed):
            sums += _shuffled_sums(series, features, orders)
    return np.concatenate(sums, axis=2)


def _staying(tests: _Tests, tables: list[Array]) -> Array:
    """The sums (series, features) over the texts that are in none of the tables."""
    stays = np.ones(tests.series.shape[1], bool)
    for table in tables:
        stays[table] = False
    return tests.series[:, stays] @ tests.features[:, stays].T


def _tiles(tests: _Tests, draws: int) -> Iterator[tuple[slice, slice]]:
    """Slices of the series and the features, whose sums can be held at once."""
    cells = max(1, _SUMS // max(draws, 4096))
    rows = min(len(tests.series), cells)
    columns = cells // rows
    for row in range(0, len(tests.series), rows):
        for column in range(0, len(tests.features), columns):
            yield slice(row, row + rows), slice(column, column + columns)


def _shuffled_sums(series: Array, features: Array, orders: Array) -> Iterator[Array]:
    """Sums (series, features, draws) for one run of the orders after another. The bars allow for rounding."""
    swapped = len(series) < len(features)
    moved, still = (series, features) if swapped else (features, series)
    step = max(1, _SHUFFLED_ENTRIES // max(moved.size, len(moved) * len(still)))
    for first in range(0, len(orders), step):
        some = orders[first : first + step].astype(np.intp)
        if swapped:  # The fewer rows are moved, the other way round.
            np.put_along_axis(some, some.copy(), np.arange(some.shape[1]), axis=1)
        shuffled = moved.take(some, axis=1).reshape(-1, some.shape[1])
        sums = (still @ shuffled.T).reshape(len(still), len(moved), len(some))
        yield sums.transpose(1, 0, 2) if swapped else sums
