"""Finds which of many measures differ between two samples.

`scipy.stats` has both tests, but takes half a second to import.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtr


def welch_p(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    """Return the two-sided p of Welch's t-test for each column; NaN where neither sample varies."""
    of_first, of_second = first.var() / first.count(), second.var() / second.count()
    variance = of_first + of_second
    freedom = variance**2 / (of_first**2 / (first.count() - 1) + of_second**2 / (second.count() - 1))
    return 2 * stdtr(freedom, -(first.mean() - second.mean()).abs() / np.sqrt(variance))


def discoveries(p: np.ndarray, rate: float) -> np.ndarray:
    """Return which tests pass at this rate of false discoveries (Benjamini and Hochberg 1995)."""
    ordered = np.sort(p)
    passing = ordered[ordered <= rate * np.arange(1, len(p) + 1) / len(p)]
    return p <= passing.max(initial=-1)
