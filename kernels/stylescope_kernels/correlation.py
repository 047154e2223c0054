"""The correlation of d[i] - d[j] with f[i] - f[j] over all pairs of texts from two sides.

It equals (cov_X + cov_Y) / sqrt((var_X(d) + var_Y(d)) * (var_X(f) + var_Y(f))) in population moments,
so no pair is ever formed. Series d are (series, n), features f are (features, n), and the first `split`
texts are side X.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from stylescope_kernels.backend import Array, Backend, twin, twin_sum
from stylescope_kernels.bundles import count_reaching, resampled_correlations
from stylescope_kernels.gpu import DeviceArray, Gpu
from stylescope_kernels.resampling import bootstrap_counts, exchangeable, permutations

_ROUNDING = 1e-12  # a spread this small beside the values themselves is no spread
_TIE = 1e-9  # of the largest covariance possible
_THREADS = 256
_DRAWS_A_THREAD = 32
_MOST_ROWS = 4096  # series or features in one launch, whose product must fit 32 bits
_SHUFFLED_ENTRIES = 1 << 16  # of shuffled features that a host thread holds, to stay in its cache
_thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """A threaded BLAS would fight our own threads, and round by its thread count."""
    return _thread_pools().limit(limits=1, user_api="blas")


def pair_correlations(series: Array, features: Array, split: int, *, backend: Backend) -> Array:
    """r as (series, features); NaN where either is constant on both sides (Icard et al., eq. 3 and 4)."""
    return _weighted(*_centred(series, features, split), split, np.ones((1, series.shape[1])), backend)[0]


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
    series, features = _centred(series, features, split)
    if bundled:
        with one_blas_thread():
            return resampled_correlations(series, features, split, units, draws, seed, stream, _ROUNDING)
    batches = bootstrap_counts(np.arange(len(units)) < split, units, draws, seed, stream)
    return np.concatenate([_weighted(series, features, split, counts, backend) for counts in batches])


def permutation_p(
    series: Array,
    features: Array,
    split: int,
    groups: Array,
    units: Array,
    *,
    draws: int,
    seed: int,
    bundled: bool = False,
    backend: Backend,
) -> Array:
    """Two-sided p as (series, features), when features are shuffled within `groups`, unit by unit.

    Shuffling leaves the denominator of r alone, so only the numerator is recomputed. Where a side pools
    several groups, the part of r between their means is in every shuffle. It is not taken out, so that a
    small p always speaks for a link of the same sign as r. With `bundled`, units move in bundles.
    """
    series, features = _centred(series, features, split)
    undefined = ~np.outer(series.any(axis=1), features.any(axis=1))
    series[:, :split] /= split
    series[:, split:] /= series.shape[1] - split
    ties = _TIE * np.outer(np.linalg.norm(series, axis=1), np.linalg.norm(features, axis=1))
    tables = exchangeable(groups, units)
    bars = np.abs(np.einsum("sn,fn->sf", series, features)) - ties
    with one_blas_thread():
        if bundled:
            reached = count_reaching(series, features, tables, bars, draws, seed)
        else:
            batches = permutations(tables, draws, seed)
            reached = np.sum([_count(series, features, batch, bars, backend) for batch in batches], axis=0)
    return np.where(undefined, np.nan, (1 + reached) / (1 + draws))


def _centred(series: Array, features: Array, split: int) -> tuple[Array, Array]:
    """Copies with a mean of zero on each side, and exactly zero where a side is constant."""
    if series.ndim != 2 or series.shape[1:] != features.shape[1:] or not 0 < split < series.shape[1]:
        raise ValueError(f"Cannot split series {series.shape} and features {features.shape} at {split}.")
    copies = np.array(series, np.float64, order="C"), np.array(features, np.float64, order="C")
    for rows in copies:
        for side in np.split(rows, [split], axis=1):
            constant = np.ptp(side, axis=1) <= _ROUNDING * np.abs(side).max(axis=1)
            side -= side.mean(axis=1, keepdims=True)
            side[constant] = 0
        rows /= np.maximum(np.abs(rows).max(axis=1, keepdims=True), np.finfo(float).tiny)
    return copies


def _tiles(
    gpu: Gpu, series: Array, features: Array, draws: Array
) -> Iterator[tuple[tuple[slice, slice, slice], list[DeviceArray]]]:
    """As many draws, series and features at a time as the device has room for, and their copies there."""
    room, n = gpu.free_bytes() // 10, series.shape[1]  # for each of three inputs and a result, old and new
    rows = int(np.clip(min(room // (8 * n), np.sqrt(room / 12)), 1, _MOST_ROWS))
    step = max(1, room // (8 * max(n, min(rows, len(series)) * min(rows, len(features)))))
    for s in range(0, len(series), rows):
        for f in range(0, len(features), rows):
            inputs = [
                gpu.upload(part.T, np.float64) for part in (series[s : s + rows], features[f : f + rows])
            ]
            for d in range(0, len(draws), step):
                tile = slice(d, d + step), slice(s, s + rows), slice(f, f + rows)
                yield tile, [*inputs, gpu.upload(draws[tile[0]], draws.dtype)]


def _weighted(series: Array, features: Array, split: int, weights: Array, backend: Backend) -> Array:
    weights = np.ascontiguousarray(weights, np.float64)
    if gpu := backend.gpu:
        result = np.empty((len(weights), len(series), len(features)))
        for tile, inputs in _tiles(gpu, series, features, weights):
            found = gpu.empty(shape := result[tile].shape, np.float64)
            gpu.launch(
                "correlation.weighted_correlations",
                (*inputs, *shape, split, series.shape[1], np.float64(_ROUNDING), found),
                blocks=-(-result[tile].size // _THREADS),
                threads=_THREADS,
            )
            result[tile] = gpu.download(found)
        return result
    return np.concatenate(
        backend.map(
            lambda rows: _weighted_cpu(series, features, split, weights[rows]), backend.slices(len(weights))
        )
    )


def _count(series: Array, features: Array, orders: Array, bars: Array, backend: Backend) -> Array:
    if gpu := backend.gpu:
        counts = np.zeros(bars.shape, np.int64)
        for (draws, s, f), (*inputs, shuffles) in _tiles(gpu, series, features, orders):
            own, sizes = bars[s, f], orders[draws].shape
            found = gpu.upload(np.zeros(own.shape), np.int32)
            gpu.launch(
                "correlation.count_extremes",
                (*inputs, gpu.upload(own, np.float64), shuffles, *sizes, *own.shape, _DRAWS_A_THREAD, found),
                blocks=-(-own.size * -(-sizes[0] // _DRAWS_A_THREAD) // _THREADS),
                threads=_THREADS,
            )
            counts[s, f] += gpu.download(found)
        return counts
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
