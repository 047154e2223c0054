"""Where a text of any length stands among held-out passages, and the score above which few of them lie."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike


def standardise(values: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Return each column in standard deviations of the `held_out` rows, or as 0 if those do not vary."""
    spread = values[held_out].std(axis=0, ddof=1)
    return (values - values[held_out].mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)


def spread_of_mean(correlation: float, passages: ArrayLike) -> np.ndarray:
    """Return the standard deviation of a mean of standard scores, any two of which have this correlation."""
    return np.sqrt(correlation + (1 - correlation) / np.asarray(passages))


def p_values(scores: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Return each standard score's normal tail, or if more and `held_out` reach it, the conformal p."""
    tails = np.array([NormalDist().cdf(-score) for score in scores])
    as_high = len(held_out) - np.searchsorted(np.sort(held_out), scores)
    return np.maximum(tails, np.where(as_high > 0, (as_high + 1) / (len(held_out) + 1), 0))


def threshold(held_out: np.ndarray, rate: float) -> float:
    """Return the score above which `p_values` is at most `rate`. With no `held_out`, the normal quantile."""
    allowed = np.count_nonzero(np.arange(1, len(held_out) + 1) / (len(held_out) + 1) <= rate)
    highest = np.sort(held_out)[::-1][: max(allowed, 1)]
    return float(max([-NormalDist().inv_cdf(rate), *highest[-1:]]))
