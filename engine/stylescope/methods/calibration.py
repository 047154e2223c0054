"""The author's own range: what held-out passages score, and where a text of any length stands among them."""

import numpy as np
import pandas as pd

# A book that the corpus lacks may differ as a whole, by more than a few works can show.
LEAST_CORRELATION = 0.25


def standardise(values: pd.DataFrame, held_out: np.ndarray) -> pd.DataFrame:
    """Return each column in standard deviations of the `held_out` rows, with 0 for what is not measured."""
    own = values[held_out]
    spread = own.std()
    return ((values - own.mean()) / spread.where(spread > 1e-9, np.inf)).fillna(0)


class Scale:
    """A weighted sum of standard scores, itself in standard deviations of the held-out passages.

    `passages` has every passage's score. `pairs` has a number for each held-out one, which its neighbour
    shares, and `correlation` says how alike two neighbours are.
    """

    def __init__(
        self, z: pd.DataFrame, weights: dict[str, float], held_out: np.ndarray, pairs: np.ndarray
    ) -> None:
        total = z.reindex(columns=list(weights), fill_value=0.0) @ pd.Series(weights)
        self.passages = standardise(total.to_frame(), held_out).to_numpy()[:, 0]
        self.held_out = self.passages[held_out]
        neighbours = pd.Series(self.held_out).groupby(pairs)
        products = neighbours.prod()[neighbours.size() == 2]
        self.correlation = float(np.clip(products.mean(), LEAST_CORRELATION, 1)) if len(products) else 1.0

    def score(self, rows: np.ndarray, length: float) -> float:
        """Return the standard score of the text that these passages make up, `length` passages long."""
        return float(self.passages[rows].mean() / spread_of_mean(self.correlation, length))


def spread_of_mean(correlation: float, passages: float) -> float:
    """Return the standard deviation of a mean of standard scores, were any two as alike as neighbours are.

    Passages further apart are less alike, so this errs on the wide side.
    """
    return (correlation + (1 - correlation) / passages) ** 0.5


def p_value(score: float, held_out: np.ndarray) -> float:
    """Return the conformal p: the share of the held-out scores, and the text's own, that are as high."""
    return (np.count_nonzero(held_out >= score) + 1) / (len(held_out) + 1)


def threshold(held_out: np.ndarray, rate: float) -> float:
    """Return the score above which p is at most `rate`, or NaN if the held-out scores are too few."""
    allowed = int(rate * (len(held_out) + 1) + 1e-9)
    return float(np.sort(held_out)[-allowed]) if allowed else np.nan
