"""Whether there is enough text to call imitations as near as the author's own works.

To find no difference shows nothing. As in a test of equivalence, an interval must rule out a large one.
"""

import numpy as np
from scipy.special import stdtrit

_TAIL = 0.025
_CLOSE_RATIO, _CLOSE_SHARE = 1.25, 0.2


def ratio_interval(
    imitations: np.ndarray, own: np.ndarray, imitation_samples: float, own_samples: float
) -> tuple[float, float]:
    """Return a 95% interval for the ratio of two sides' median distances; NaN if there is too little text.

    The distances are those of overlapping samples. Each side's texts would fill so many separate samples.
    """
    if own_samples < 2 or min(imitations.min(), own.min()) <= 0:
        return np.nan, np.nan
    own_variance = np.log(own).var() * own_samples / (own_samples - 1)
    # Samples of a few imitations are nearly all the same, and hide how much imitations vary.
    variance = max(np.log(imitations).var() * imitation_samples / max(imitation_samples - 1, 1), own_variance)
    error = np.sqrt(own_variance / own_samples + variance / imitation_samples)
    factor = np.exp(stdtrit(own_samples + max(imitation_samples, 1) - 2, 1 - _TAIL) * error)
    ratio = np.median(imitations) / np.median(own)
    return ratio / factor, ratio * factor


def is_close_ratio(high: float, own_reach: float, fullness: float) -> bool:
    """Return whether a ratio that may be as `high` is still close to 1, or within the own works' reach.

    `fullness` is the samples' length as a share of the usual one. The noise in a squared distance grows as
    they shorten, and draws every ratio towards 1, so the margin shrinks with them.
    """
    margin = max(_CLOSE_RATIO, own_reach)
    return bool(high**2 - 1 <= (margin**2 - 1) * fullness)


def is_close_share(low: float) -> bool:
    """Return whether a share less the own works' share, which may be as `low`, is still close to 0."""
    return bool(low >= -_CLOSE_SHARE)
