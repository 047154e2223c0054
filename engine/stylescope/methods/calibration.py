"""The author's own range: what held-out passages score, and where a text of any length stands among them."""

import numpy as np
import pandas as pd

# A book that the corpus lacks may differ as a whole, by more than a few works can show.
LEAST_CORRELATION = 0.25


def standardise(values: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Each column in standard deviations of the `held_out` rows. What cannot be measured counts as usual."""
    own = pd.DataFrame(values[held_out])
    spread = own.std().to_numpy()
    spread = np.where(spread > 1e-9, spread, np.inf)
    return np.nan_to_num((values - own.mean().to_numpy()) / spread)


def neighbour_correlation(scores: np.ndarray, pairs: np.ndarray) -> float:
    """How alike the standard scores of two passages are when one follows the other."""
    both = pd.Series(scores).groupby(pairs).agg(["prod", "size"]).query("size == 2")
    return float(np.clip(both["prod"].mean(), LEAST_CORRELATION, 1)) if len(both) else 1.0


def spread_of_mean(correlation: float, passages: float) -> float:
    """The standard deviation of a mean of standard scores, were any two as alike as neighbours are.

    Passages further apart are less alike, so this errs on the wide side.
    """
    return (correlation + (1 - correlation) / passages) ** 0.5


def p_value(score: float, held_out: np.ndarray) -> float:
    """Conformal: the share of the held-out scores, with the text's own among them, that are as high."""
    return (np.count_nonzero(held_out >= score) + 1) / (len(held_out) + 1)


def threshold(held_out: np.ndarray, rate: float) -> float:
    """The score above which p is at most `rate`; NaN if there are too few held-out scores for that."""
    allowed = int(rate * (len(held_out) + 1) + 1e-9)
    return float(np.sort(held_out)[-allowed]) if allowed else np.nan
