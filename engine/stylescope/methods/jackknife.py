"""95% intervals from a statistic that is measured again without each fold of works or sources in turn.

Unlike a bootstrap, the jackknife never compares a work with a copy of itself. On a statistic of pairs of
texts it errs on the wide side (Efron and Stein 1981).
"""

import numpy as np
from scipy.special import betaincinv, stdtrit

_TAIL = 0.025
_NORMAL = 1.96


def margin(without: np.ndarray, freedom: int) -> np.ndarray:
    """Return half the interval's width, from the values (..., folds) with each fold left out.

    It is NaN if any of those is, or if there are no degrees of `freedom`.
    """
    folds = without.shape[-1]
    return stdtrit(freedom, 1 - _TAIL) * np.sqrt((folds - 1) * without.var(axis=-1))


def share_margin(without: np.ndarray, freedom: int) -> np.ndarray:
    """Return the `margin` of a share of comparisons between folds, or of a difference between two such.

    A few folds may show no error by luck. So, by the rule of three, it is at least 3 over their square.
    """
    return np.maximum(margin(without, freedom), 3 / without.shape[-1] ** 2)


def share_bounds(shares: np.ndarray, without: np.ndarray, freedom: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each share's lower and upper bound, between 0 and 1.

    They are Clopper and Pearson's, which reach farther towards a half, at the number of trials that has the
    jackknife's margin. Neither is nearer to the share than `share_margin`.
    """
    variance = np.maximum((margin(without, freedom) / _NORMAL) ** 2, 1e-12)
    size = np.maximum(shares * (1 - shares), 1e-6) / variance
    right, wrong, reach = size * shares, size * (1 - shares), share_margin(without, freedom)
    low = np.where(right > 0, betaincinv(right, wrong + 1, _TAIL), 0)
    high = np.where(wrong > 0, betaincinv(right + 1, wrong, 1 - _TAIL), 1)
    return np.minimum(low, shares - reach).clip(0), np.maximum(high, shares + reach).clip(max=1)
