"""Intervals and resamples of r from leaving out one work at a time.

A bootstrap over a handful of works is too narrow. This takes deviations of Fisher's z from the whole sample's
value, without the usual shrinking (Hansen 2022, "Jackknife standard errors for clustered regression"), and
Student's t with as many degrees of freedom as the works give.
"""

from functools import lru_cache

import numpy as np
from scipy.special import chdtri, stdtrit

from stylescope.methods.strata import SLOTS, slots
from stylescope_kernels.bundles import sides
from stylescope_kernels.correlation import jackknife_correlations, pair_correlations

_LARGEST_R = 1 - 1e-9


def jackknife(
    series: np.ndarray, features: np.ndarray, split: int, clusters: np.ndarray, draws: int, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ends of r's 95% interval (series, features), and resamples (draws, series, features).

    The resamples have the spread of the interval, and vary together as the correlations do.
    """
    filled, bundles = slots(clusters)
    counts = np.array(
        [np.bincount(bundles[side], minlength=len(filled)) for side in sides(split, len(bundles))]
    )
    z = _fisher(pair_correlations(series, features, split))
    if (np.count_nonzero(counts, axis=1) < 2).any():
        return z * np.nan, z * np.nan, z * np.nan
    deviations = z - _fisher(jackknife_correlations(series, features, split, bundles))
    freedom = _degrees_of_freedom(counts)
    margin = stdtrit(freedom, 0.975) * np.sqrt(np.square(deviations).sum(axis=0))
    weights = _normal_weights(draws, seed)[filled] * _t_scales(draws, round(freedom, 1))
    resampled = deviations.T.astype(np.float32) @ weights
    resampled += z.T[..., None]
    return np.tanh(z - margin), np.tanh(z + margin), np.tanh(resampled, out=resampled).T


def _fisher(r: np.ndarray) -> np.ndarray:
    return np.arctanh(np.clip(r, -_LARGEST_R, _LARGEST_R))


def _degrees_of_freedom(counts: np.ndarray) -> float:
    """Return Welch's number, from each cluster's texts on each side. Unequal clusters count as fewer."""
    clusters = counts.sum(axis=1) ** 2 / np.square(counts).sum(axis=1)
    freedom = np.maximum(clusters - 1, 1)
    if (np.count_nonzero(counts, axis=0) > 1).any():  # The sides share clusters, and are not independent.
        return freedom.min()
    return (1 / clusters).sum() ** 2 / (1 / clusters**2 / freedom).sum()


@lru_cache(maxsize=1)
def _normal_weights(draws: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, 5]).standard_normal((SLOTS, draws), np.float32)


@lru_cache(maxsize=64)
def _t_scales(draws: int, freedom: float) -> np.ndarray:
    """Return the factors that turn so many normal draws into Student's."""
    return np.sqrt(freedom / chdtri(freedom, (np.arange(draws) + 0.5) / draws), dtype=np.float32)
