"""How large correlations would be with no link, for statistics that span many comparisons."""

from functools import lru_cache

import numpy as np

from stylescope.methods.strata import SLOTS, Ties, runs_in_stratum, slots, within_works
from stylescope_kernels.bundles import bundle_sums, sides
from stylescope_kernels.correlation import centred, pair_correlations


def noise_strengths(
    series: np.ndarray, features: np.ndarray, split: int, ties: Ties, draws: int, seed: int
) -> np.ndarray:
    """Return the sum over features of |r|, as (draws, series), when each run's part takes a random sign.

    A run has the same sign in every comparison. As under a shuffle within works, the part of r that lies
    between works stays as it is.
    """
    r = pair_correlations(series, features, split)
    series, features = centred(series, features, split)
    both = sides(split, series.shape[1])
    x, y = (sum(np.square(rows[:, side]).mean(axis=1) for side in both) for rows in (series, features))
    scale = np.sqrt(np.where(np.isfinite(r), np.outer(x, y), np.inf))
    series, features = within_works(series, ties), within_works(features, ties)
    filled, bundles = slots(ties.runs)

    def parts(weighted: np.ndarray) -> np.ndarray:
        sums = (bundle_sums(series, weighted, bundles, side)[0] / (side.stop - side.start) for side in both)
        return np.sum(list(sums), axis=0)[:, 1:, 1:] / scale

    between = np.nan_to_num(r) - parts(features).sum(axis=0)
    # Taking out a stratum's mean has shrunk its runs' parts.
    sizes = runs_in_stratum(ties)
    restored = parts(features * np.sqrt(sizes / np.maximum(sizes - 1, 1)))
    flipped = restored.T.astype(np.float32) @ _signs(draws, seed)[filled]
    flipped += between.T[..., None]
    return np.abs(flipped, out=flipped).sum(axis=0).T


@lru_cache(maxsize=1)
def _signs(draws: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, 6]).choice(np.array([-1, 1], np.float32), (SLOTS, draws))


def noise_levels(draws: np.ndarray, alpha: float) -> np.ndarray:
    """Return a level for each rival, such that some rival passes its own in `alpha` of the draws.

    `draws` is (draws, rivals).
    """
    means, spreads = draws.mean(axis=0), draws.std(axis=0)
    farthest = ((draws - means) / np.where(spreads > 0, spreads, 1)).max(axis=1)
    return means + spreads * np.quantile(farthest, 1 - alpha, method="higher")
