"""Whether the groups differ in a measure by more than their works differ among themselves."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

TESTED = ("sentence_length", "word_length", "sttr")
_FEWEST_FOR_OWN_VARIANCE = 5


def profile_tests(texts: pd.DataFrame) -> pd.DataFrame:
    """Return a one-way analysis of variance for each measure. `texts` has them, with `group` and `unit`.

    Each unit of tied texts counts once in a group, by its mean. `p` is empty if no group has two.
    """
    means = texts.groupby(["group", "unit"])[list(TESTED)].mean()
    rows = []
    for name in TESTED:
        groups = means[name].dropna().groupby("group").agg(["size", "mean", "var"])
        rows.append({"measure": name, "groups": len(groups), "units": groups["size"].sum(), "p": _p(groups)})
    return pd.DataFrame(rows)


def _p(groups: pd.DataFrame) -> float:
    """Return Welch's p if every group can give its own variance, and Fisher's otherwise."""
    sizes, means, variances = groups["size"], groups["mean"], groups["var"].fillna(0)
    count, freedom = len(groups), sizes.sum() - len(groups)
    if count < 2 or not freedom:
        return np.nan
    if not variances.any():
        return float(np.isclose(means.min(), means.max()))
    correction = 1.0
    if sizes.min() >= _FEWEST_FOR_OWN_VARIANCE and variances.all():
        weights = sizes / variances
        unevenness = ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum() / (count**2 - 1)
        correction, freedom = 1 + 2 * (count - 2) * unevenness, 1 / (3 * unevenness)
    else:
        weights = sizes * freedom / ((sizes - 1) * variances).sum()
    between = (weights * (means - np.average(means, weights=weights)) ** 2).sum() / (count - 1)
    return float(fdtrc(count - 1, freedom, between / correction))
