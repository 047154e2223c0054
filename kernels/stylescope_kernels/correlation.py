"""The correlation of d[i] - d[j] with f[i] - f[j] over all pairs of texts from two sides.

It equals (cov_X + cov_Y) / sqrt((var_X(d) + var_Y(d)) * (var_X(f) + var_Y(f))) in population moments,
so no pair is ever formed. Series d are (series, n), features f are (features, n), and the first `split`
texts are side X. With `split` 0 there is one side, and r is Pearson's; only the bootstrap needs two.
"""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from stylescope_kernels.backend import Array, Backend, twin, twin_sum
from stylescope_kernels.bundles import bundled_correlations, count_reaching, resampled_correlations
from stylescope_kernels.correlation_cuda import count_cuda, weighted_cuda
from stylescope_kernels.resampling import bootstrap_counts, exchangeable, in_runs, permutations

_ROUNDING = 1e-12  # a spread this small beside the values themselves is no spread
_TINY = np.finfo(float).tiny
_TIE = 1e-9  # of the largest covariance possible
_SHUFFLED_ENTRIES = 1 << 16  # of shuffled features that a host thread holds, to stay in its cache
_thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """A threaded BLAS would fight our own threads, and round by its thread count."""
    return _thread_pools().limit(limits=1, user_api="blas")


def pair_correlations(series: Array, features: Array, split: int) -> Array:
    """r as (series, features); NaN where either is constant on both sides (Icard et al., eq. 3 and 4).

    This is less work than a transfer would be, so the CPU always does it.
    """
    return _correlations(*centred(series, features, split), split)


def bootstrap_correlations(
    series: Array,
    features: Array,
    split: int,
    units: Array,
    *,
    draws: int,
    seed: int,
    stream: int = 0,
    bundled: bool = False,
    backend: Backend,
) -> Array:
    """r as (draws, series, features) when the `units` (n,) are resampled. See `bootstrap_counts`.

    With `bundled`, they are resampled in bundles, as `bundles` describes.
    """
    if not split:
        raise ValueError("The bootstrap needs texts on both sides.")
    series, features = centred(series, features, split)
    if bundled:
        with one_blas_thread():
            return resampled_correlations(series, features, split, units, draws, seed, stream, _ROUNDING)
    batches = bootstrap_counts(np.arange(len(units)) < split, units, draws, seed, stream)
    found = [_weighted(series, features, split, counts, backend) for counts in batches]
    return np.concatenate(found) if len(found) > 1 else found[0]


def jackknife_correlations(series: Array, features: Array, split: int, bundles: Array) -> Array:
    """r as (bundles, series, features) when each bundle in turn is left out. No side may be one bundle.

    `bundles` (n,) are numbers from 0. This is one pass over the texts, so the CPU always does it.
    """
    series, features = centred(series, features, split)
    kept = 1 - np.eye(bundles.max() + 1)
    with one_blas_thread():
        return bundled_correlations(series, features, split, bundles, kept, _ROUNDING)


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

    Shuffling leaves the denominator of r alone, so only the numerator is recomputed. Where a side pools
    several groups, the part of r between their means is in every shuffle. It is not taken out, so that a
    small p always speaks for a link of the same sign as r. With `bundled`, units move in bundles.
    Texts marked as `ordered` are passages in sequence, and move in runs of neighbours.
    """
    series, features = centred(series, features, split)
    undefined = ~np.outer(series.any(axis=1), features.any(axis=1))
    series[:, :split] /= split
    series[:, split:] /= series.shape[1] - split
    ties = _TIE * np.sqrt(np.outer(np.vecdot(series, series), np.vecdot(features, features)))
    tables = exchangeable(groups, units)
    if ordered is not None:
        tables = in_runs(tables, ordered)
    bars = np.abs(np.vecdot(series[:, None], features)) - ties
    with one_blas_thread():
        if bundled:
            reached = count_reaching(series, features, tables, bars, draws, seed, backend)
        else:
            batches = permutations(tables, draws, seed)
            reached = np.sum([_count(series, features, batch, bars, backend) for batch in batches], axis=0)
    return np.where(undefined, np.nan, (1 + reached) / (1 + draws))


def centred(series: Array, features: Array, split: int) -> tuple[Array, ...]:
    """Copies with a mean of zero on each side, and exactly zero where a side is constant."""
    if series.ndim != 2 or series.shape[1:] != features.shape[1:] or not 0 <= split < series.shape[1]:
        raise ValueError(f"Cannot split series {series.shape} and features {features.shape} at {split}.")
    return tuple(_centred_rows(np.ascontiguousarray(rows, np.float64), split) for rows in (series, features))


@twin
def _centred_rows(rows: Array, split: int) -> Array:
    """Each row is also scaled, so that its largest value is 1 and no square overflows."""
    result, edges = np.empty(rows.shape), (0, split, rows.shape[1])
    means, varies = np.zeros(2), np.zeros(2)
    for row in range(len(rows)):
        largest = _TINY
        for side in range(0 if split else 1, 2):
            least, most, means[side] = _summary(rows[row, edges[side] : edges[side + 1]])
            varies[side] = not most - least <= _ROUNDING * max(-least, most)
            if varies[side]:
                largest = max(largest, most - means[side], means[side] - least)
        for side in range(2):
            mean, scale = means[side], varies[side] / largest
            for i in range(np.uint64(edges[side]), np.uint64(edges[side + 1])):
                result[row, i] = (rows[row, i] - mean) * scale
    return result


@twin_sum
def _summary(values: Array) -> tuple[float, float, float]:
    """The least, the greatest and the mean."""
    least, most, total = values[0], values[0], 0.0
    for i in range(len(values)):
        least, most, total = min(least, values[i]), max(most, values[i]), total + values[i]
    return least, most, total / len(values)


def _weighted(series: Array, features: Array, split: int, weights: Array, backend: Backend) -> Array:
    if backend.gpu:
        return weighted_cuda(backend.gpu, series, features, split, weights, _ROUNDING)
    weights = np.ascontiguousarray(weights, np.float64)
    return np.concatenate(
        backend.map(
            lambda rows: _weighted_cpu(series, features, split, weights[rows]), backend.slices(len(weights))
        )
    )


def _count(series: Array, features: Array, orders: Array, bars: Array, backend: Backend) -> Array:
    if backend.gpu:
        return count_cuda(backend.gpu, series, features, orders, bars)
    parts = backend.map(
        lambda rows: _count_cpu(series, features, orders[rows], bars), backend.slices(len(orders))
    )
    return np.sum(parts, axis=0)


@twin_sum
def _dot(xs: Array, i: int, ys: Array, j: int, first: int, end: int) -> float:
    total = 0.0
    for k in range(np.uint64(first), np.uint64(end)):
        total += xs[i, k] * ys[j, k]
    return total


@twin
def _covariance(xs: Array, i: int, ys: Array, j: int, split: int) -> float:
    """The sum over both sides, for rows that are centred."""
    n = xs.shape[1]
    return _dot(xs, i, ys, j, np.int64(0), split) / max(split, 1) + _dot(xs, i, ys, j, split, n) / (n - split)


@twin
def _correlations(series: Array, features: Array, split: int) -> Array:
    result = np.empty((len(series), len(features)))
    variances = [_covariance(features, f, features, f, split) for f in range(len(features))]
    for s in range(len(series)):
        variance = _covariance(series, s, series, s, split)
        for f in range(len(features)):
            result[s, f] = _covariance(series, s, features, f, split) / np.sqrt(variance * variances[f])
    return result


@twin
def _moments(rows: Array, shares: Array, edges: tuple[int, int, int]) -> tuple[Array, Array, Array]:
    """Each row times the shares, its mean on each side, and the root of its two variances' sum."""
    weighted, means, spreads = np.empty(rows.shape), np.empty((len(rows), 2)), np.empty(len(rows))
    for row in range(len(rows)):
        for i in range(rows.shape[1]):
            weighted[row, i] = rows[row, i] * shares[0, i]
        square = variance = _dot(weighted, row, rows, row, edges[0], edges[2])
        for side in range(2):
            means[row, side] = _dot(rows, row, shares, edges[0], edges[side], edges[side + 1])
            variance -= means[row, side] ** 2
        spreads[row] = np.sqrt(variance) if variance > _ROUNDING * square else np.nan
    return weighted, means, spreads


@twin
def _weighted_cpu(series: Array, features: Array, split: int, weights: Array) -> Array:
    n = series.shape[1]
    edges = (0, split, n)
    result, shares = np.empty((len(weights), len(series), len(features))), np.empty((1, n))
    for draw in range(len(weights)):
        for side in range(2):
            total = weights[draw, edges[side] : edges[side + 1]].sum()
            for i in range(edges[side], edges[side + 1]):
                shares[0, i] = weights[draw, i] / total
        weighted, series_means, series_spreads = _moments(series, shares, edges)
        _, feature_means, feature_spreads = _moments(features, shares, edges)
        for s in range(len(series)):
            for f in range(len(features)):
                covariance = _dot(weighted, s, features, f, edges[0], n)
                for side in range(2):
                    covariance -= series_means[s, side] * feature_means[f, side]
                result[draw, s, f] = covariance / (series_spreads[s] * feature_spreads[f])
    return result


def _count_cpu(series: Array, features: Array, orders: Array, bars: Array) -> Array:
    """One product of matrices serves a run of draws. `bars` leaves room for however it rounds."""
    step = max(1, _SHUFFLED_ENTRIES // features.size)
    counts, shuffled = np.zeros(bars.shape[::-1], np.int64), np.empty((step * len(features), series.shape[1]))
    columns, bars = np.ascontiguousarray(series.T), np.ascontiguousarray(bars.T)
    for first in range(0, len(orders), step):
        filled = _shuffle(features, orders[first : first + step], shuffled)
        _tally(shuffled[:filled] @ columns, bars, counts)
    return counts.T


@twin
def _shuffle(features: Array, orders: Array, shuffled: Array) -> int:
    for draw in range(len(orders)):
        for f in range(len(features)):
            for i in range(features.shape[1]):
                shuffled[draw * len(features) + f, i] = features[f, np.uint32(orders[draw, i])]
    return len(orders) * len(features)


@twin
def _tally(sums: Array, bars: Array, counts: Array) -> None:
    for row in range(len(sums)):
        f = row % len(bars)
        for s in range(bars.shape[1]):
            counts[f, s] += abs(sums[row, s]) >= bars[f, s]
