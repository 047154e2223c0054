"""95% intervals for classifiers' scores. Texts of one work are alike, so works are the unit of evidence."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betaincinv, stdtrit

_TAIL = 0.025


def share_interval(hits: np.ndarray, units: np.ndarray) -> tuple[float, float, float]:
    """Return the share of hits, and Korn and Graubard's interval: Clopper-Pearson at the effective size.

    One work gives no interval, and no texts no share.
    """
    units = np.unique(units, return_inverse=True)[1]
    n, works = len(hits), len(set(units))
    share = hits.mean() if n else np.nan
    if works < 2:
        return share, np.nan, np.nan
    variance = works / (works - 1) * (np.bincount(units, hits - share) ** 2).sum() / n**2
    return _korn_graubard(share, variance, n, works - 1)


def balanced_interval(hits: np.ndarray, classes: np.ndarray, units: np.ndarray) -> tuple[float, float, float]:
    """Return the mean of the classes' shares of hits, with the same interval if each class has two works."""
    classes, units = (np.unique(labels, return_inverse=True)[1] for labels in (classes, units))
    sizes = np.bincount(classes)
    shares = np.bincount(classes, hits) / sizes
    works = np.bincount(np.unique([classes, units], axis=1)[0])
    if works.min() < 2:
        return shares.mean(), np.nan, np.nan
    weights = 1 / (len(sizes) * sizes[classes])
    errors = (hits - shares[classes]) * weights * np.sqrt(works / (works - 1))[classes]
    # Satterthwaite's degrees of freedom, as if all works varied alike: the class with the fewest counts most.
    freedom = (1 / works).sum() ** 2 / (1 / works**2 / (works - 1)).sum()
    variance = (np.bincount(units, errors) ** 2).sum()
    return _korn_graubard(shares.mean(), variance, 1 / (weights**2).sum(), min(freedom, units.max()))


def difference_interval(first: Sequence[float], second: Sequence[float]) -> tuple[float, float, float]:
    """Return one share less another, with Newcombe's interval from theirs. Each is (share, low, high)."""
    (one, one_low, one_high), (other, other_low, other_high) = first, second
    below, above = np.hypot(one - one_low, other_high - other), np.hypot(one_high - one, other - other_low)
    return one - other, one - other - below, one - other + above


def _korn_graubard(share: float, variance: float, n: float, freedom: float) -> tuple[float, float, float]:
    size = min(n, share * (1 - share) / variance) if variance else n
    size *= (stdtrit(n - 1, _TAIL) / stdtrit(freedom, _TAIL)) ** 2
    right, wrong = size * share, size * (1 - share)
    return (
        share,
        betaincinv(right, wrong + 1, _TAIL) if right else 0.0,
        betaincinv(right + 1, wrong, 1 - _TAIL) if wrong else 1.0,
    )


def f1_interval(
    truth: np.ndarray, predicted: np.ndarray, units: np.ndarray, classes: np.ndarray
) -> tuple[float, float, float]:
    """Return the mean F1 over `classes`, with a jackknife interval over works if the works differ."""
    if not len(classes):
        return np.nan, np.nan, np.nan
    units = np.unique(units, return_inverse=True)[1]
    # By work and class: twice the hits, and the texts that are of the class plus those given to it.
    hits = np.transpose([np.bincount(units, 2 * ((truth == c) & (predicted == c))) for c in classes])
    cases = np.transpose([np.bincount(units, 1 * (truth == c) + (predicted == c)) for c in classes])
    score, works = (hits.sum(axis=0) / cases.sum(axis=0)).mean(), len(hits)
    rest = cases.sum(axis=0) - cases
    without = ((hits.sum(axis=0) - hits) / np.maximum(rest, 1)).mean(axis=1)
    if not rest.all() or not np.ptp(without):
        return score, np.nan, np.nan
    margin = stdtrit(works - 1, 1 - _TAIL) * np.sqrt((works - 1) * without.var())
    return score, max(score - margin, 0.0), min(score + margin, 1.0)
