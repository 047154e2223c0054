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

from stylescope_kernels.backend import Array, Backend, twin_in_place, twin_sum_step
from stylescope_kernels.bundles import bundled_correlations, resampled_correlations, sides
from stylescope_kernels.correlation_cuda import weighted_cuda
from stylescope_kernels.resampling import bootstrap_counts

_ROUNDING = 1e-12  # a spread this small beside the values themselves is no spread
_TINY = np.finfo(float).tiny
_PRODUCTS = 64  # of a series with a feature, that one product of matrices takes
_thread_pools = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """A threaded BLAS would fight our own threads, and round by its thread count."""
    return _thread_pools().limit(limits=1, user_api="blas")


def pair_correlations(series: Array, features: Array, split: int) -> Array:
    """r as (series, features); NaN where either is constant on both sides (Icard et al., eq. 3 and 4).

    This is less work than a transfer would be, so the CPU always does it.
    """
    series, features = centred(series, features, split)
    covariances, of_series, of_features = np.zeros((3, len(series), len(features)))
    for side in sides(split, series.shape[1]):
        x, y, texts = series[:, None, side], features[:, side], side.stop - side.start
        covariances += np.vecdot(x, y) / texts
        of_series += np.vecdot(x, x) / texts
        of_features += np.vecdot(y, y) / texts
    with np.errstate(invalid="ignore"):
        return covariances / np.sqrt(of_series * of_features)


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


def centred(series: Array, features: Array, split: int) -> tuple[Array, ...]:
    """Copies with a mean of zero on each side, and exactly zero where a side is constant."""
    if series.ndim != 2 or series.shape[1:] != features.shape[1:] or not 0 <= split < series.shape[1]:
        raise ValueError(f"Cannot split series {series.shape} and features {features.shape} at {split}.")
    copies = np.array(series, np.float64, order="C"), np.array(features, np.float64, order="C")
    for rows in copies:
        _centre(rows, split)
    return copies


@twin_sum_step
def _centre_side(rows: Array, row: int, first: int, end: int) -> float:
    """Take its mean from a part of a row. Gives the largest size that is left."""
    least, most, total = rows[row, first], rows[row, first], 0.0
    for i in range(np.uint64(first), np.uint64(end)):
        value = rows[row, i]
        least, most, total = value if value < least else least, value if value > most else most, total + value
    mean = total / (end - first)
    varies = not most - least <= _ROUNDING * max(-least, most)
    for i in range(np.uint64(first), np.uint64(end)):
        rows[row, i] = (rows[row, i] - mean) * varies
    return max(most - mean, mean - least) * varies


@twin_in_place
def _centre(rows: Array, split: int) -> None:
    """Each row is also scaled, so that its largest value is 1 and no square overflows."""
    for row in range(len(rows)):
        largest = max(_TINY, _centre_side(rows, row, split, rows.shape[1]))
        if split:
            largest = max(largest, _centre_side(rows, row, np.int64(0), split))
        scale = 1 / largest
        for i in range(rows.shape[1]):
            rows[row, i] *= scale


def _weighted(series: Array, features: Array, split: int, weights: Array, backend: Backend) -> Array:
    """r as (draws, series, features) when each text counts as often as a row of `weights` says."""
    if backend.gpu:
        return weighted_cuda(backend.gpu, series, features, split, weights, _ROUNDING)
    both, shares = sides(split, series.shape[1]), weights.T.astype(np.float64)
    for side in both:
        shares[side] /= shares[side].sum(axis=0)

    def moments(rows: Array) -> tuple[list[Array], Array]:
        """The rows' means on each side, and the root of their two variances' sum, each as (rows, draws)."""
        means, squares = [rows[:, side] @ shares[side] for side in both], np.square(rows) @ shares
        variances = squares - np.square(means).sum(axis=0)
        return means, np.sqrt(np.where(variances > _ROUNDING * squares, variances, np.nan))

    def fill(first: int) -> None:
        some = slice(first, first + step)
        products = (features[some, None] * series).reshape(-1, len(shares))
        covariances = (products @ shares).reshape(-1, *result.shape[1:])
        for of_features, of_series in zip(feature_means, series_means, strict=True):
            covariances -= of_features[some, None] * of_series
        np.divide(covariances, feature_spreads[some, None] * series_spreads, out=result[some])

    result = np.empty((len(features), len(series), len(weights)))
    step = max(1, _PRODUCTS // len(series))
    with one_blas_thread():
        (series_means, series_spreads), (feature_means, feature_spreads) = moments(series), moments(features)
        backend.map(fill, range(0, len(features), step))
    return result.T
