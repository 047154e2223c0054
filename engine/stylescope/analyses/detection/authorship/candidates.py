"""The candidates for each text, ranked by their likelihood ratios."""

import numpy as np
import pandas as pd

from stylescope.analyses.detection.authorship.calibration import Calibration

_MOST_LISTED = 10


def rank(
    texts: np.ndarray, scores: np.ndarray, claimed: np.ndarray, calibration: Calibration
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a row for each text, and one for each of its leading candidates and its claimed one.

    Authors go by number. A text that is `claimed` for -1 is judged as its nearest author's. `unweighed`
    is an author who could not be scored, since their only work holds the text, or -1.
    """
    ratios = calibration.log10_lr(scores)
    order = np.argsort(-ratios, axis=1, kind="stable")  # An author who could not be scored comes last.
    ranks, rows = np.argsort(order, axis=1), np.arange(len(texts))
    nearest, second = order[:, 0], order[:, 1]
    author = np.where(claimed < 0, nearest, claimed)
    for_claimed, for_nearest, against = calibration.needed()
    margins = ratios[rows, nearest] - ratios[rows, second]
    summary = {
        "author": author,
        "nearest": np.where(np.isnan(ratios[rows, nearest]), -1, nearest),
        "runner_up": np.where(np.isnan(margins), -1, second),
        "unweighed": np.where(np.isnan(ratios[rows, order[:, -1]]), order[:, -1], -1),
        "margin": margins,
        "log10_lr": ratios[rows, author],
        "author_from": np.where(claimed < 0, for_nearest[author], for_claimed[author]),
        "other_to": against[author],
    }
    listed = (ranks < _MOST_LISTED) | (np.arange(scores.shape[1]) == author[:, None])
    row, column = np.nonzero(listed & ~np.isnan(ratios))
    candidates = {
        "number": texts[row],
        "candidate": column,
        "rank": ranks[row, column] + 1,
        "log10_lr": ratios[row, column],
        "similarity": scores[row, column],
    }
    return pd.DataFrame(summary, texts), pd.DataFrame(candidates)
