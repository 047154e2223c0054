"""The statistics of one comparison: r, its interval, its p-values, and r with length held constant."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc

from stylescope.corpus.design import Comparison, Design
from stylescope_kernels.backend import Backend
from stylescope_kernels.correlation import bootstrap_correlations, pair_correlations, permutation_p

FEWEST_TEXTS = 3  # both texts of a pair lie equally far from its centre
CORRECTIONS = ("holm", "bonferroni")


@dataclass
class InferenceOptions:
    """The `inference.*` config keys."""

    alpha: float = 0.05
    correction: str = "holm"
    permutations: int | None = None
    bootstraps: int = 2000
    seed: int = 0
    max_texts: int = 5000

    def bundles(self, design: Design) -> bool:
        """Whether the corpus is so large that units are resampled in bundles."""
        return len(design.codes) > self.max_texts


@dataclass(frozen=True)
class Estimates:
    """`columns` holds arrays (series, features), and `draws` r's bootstrap (draws, series, features)."""

    columns: dict[str, np.ndarray]
    draws: np.ndarray


def estimate(
    series: np.ndarray,
    features: np.ndarray,
    words: np.ndarray,
    comparison: Comparison,
    design: Design,
    permutations: int,
    options: InferenceOptions,
    backend: Backend,
) -> Estimates:
    """Takes series (series, texts), features (features, texts) and words (texts,) of the whole corpus.

    A text whose feature is NaN is left out for that feature only.
    """
    shape = (len(series), len(features))
    columns = {
        name: np.full(shape, np.nan) for name in ("r", "ci_low", "ci_high", "p", "p_pairs", "r_partial")
    }
    columns |= {
        "n_reference": np.zeros(shape, int),
        "n": np.zeros(shape, int),
        "note": np.full(shape, "", object),
    }
    # Stored feature by feature, so that means over the features add whole blocks.
    draws = np.full((*shape[::-1], options.bootstraps), np.nan, np.float32).T
    first, everyone = design.rows(comparison.reference), design.rows(comparison.reference, *comparison.groups)
    series, features = _of_texts(series, everyone), _of_texts(features, everyone)
    known = np.isfinite(features)
    resampling: dict[str, Any] = {
        "seed": options.seed,
        "bundled": options.bundles(design),
        "backend": backend,
    }
    patterns: dict[bytes, list[int]] = {}
    for feature, present in enumerate(known):
        patterns.setdefault(present.tobytes(), []).append(feature)

    for chosen in patterns.values():
        present = known[chosen[0]]
        rows, split = everyone[present], int(present[: len(first)].sum())
        columns["n_reference"][:, chosen], columns["n"][:, chosen] = split, len(rows) - split
        if min(split, len(rows) - split) < FEWEST_TEXTS:
            columns["note"][:, chosen] = f"a group has fewer than {FEWEST_TEXTS} texts with this feature"
            continue
        if known.all():
            sides = (series, features, split)
        else:
            sides = (series[:, present], features[np.ix_(chosen, present)], split)
        units, stream = design.units[rows], zlib.crc32(repr(comparison.groups).encode())
        r = pair_correlations(*sides)
        draws[:, :, chosen] = resampled = bootstrap_correlations(
            *sides, units, draws=options.bootstraps, stream=stream, **resampling
        )
        low, high = percentile_interval(resampled)
        found = {
            "r": r,
            "ci_low": low,
            "ci_high": high,
            "p": permutation_p(*sides, design.codes[rows], units, draws=permutations, **resampling),
            "p_pairs": betainc((split * (len(rows) - split) - 2) / 2, 0.5, np.clip(1 - r**2, 0, 1)),
            "r_partial": _partial(r, *sides, words[rows]),
            "note": _why_undefined(r, sides[1], split),
        }
        for name, values in found.items():
            columns[name][:, chosen] = values
    return Estimates(columns, draws)


def _of_texts(values: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """`values[:, texts]`, contiguous. This is quickest if each text's values lie together."""
    return np.ascontiguousarray(values.T.take(texts, axis=0).T)


def _why_undefined(r: np.ndarray, features: np.ndarray, split: int) -> np.ndarray | str:
    """The note for each r (series, features), which is empty unless r is NaN."""
    if np.isfinite(r).all():
        return ""
    varies = np.isfinite(pair_correlations(features, features, split).diagonal())
    reasons = np.where(varies, "the distances do not vary", "the feature does not vary within these groups")
    return np.where(np.isfinite(r), "", reasons)


def percentile_interval(draws: np.ndarray) -> np.ndarray:
    """The middle 95% along the first axis, leaving out draws in which the statistic is undefined.

    To spare a copy, each statistic's draws may be left in another order.
    """
    ordered, count = np.ascontiguousarray(draws.T), len(draws)
    tail = count // 40 + 2
    if np.isnan(ordered).any() or count < 2 * tail:
        defined = np.count_nonzero(~np.isnan(draws), axis=0)
        ordered.sort()  # NaN sorts last
    else:
        # Only the two tails need to be in order.
        defined = np.full(draws.shape[1:], count)
        ordered.partition(count - tail)
        ordered[..., :-tail].partition(tail - 1)
        ordered[..., :tail].sort()
        ordered[..., -tail:].sort()
    ordered = ordered.T
    places = np.multiply.outer([0.025, 0.975], np.maximum(defined - 1, 0))
    below, above = (np.take_along_axis(ordered, near(places).astype(int), 0) for near in (np.floor, np.ceil))
    return below + (above - below) * (places % 1)


def _partial(
    r: np.ndarray, series: np.ndarray, features: np.ndarray, split: int, words: np.ndarray
) -> np.ndarray:
    """r with the pairs' difference in log length partialled out; NaN if a length is unknown."""
    if not (words > 0).all():
        return np.full(r.shape, np.nan)
    # Where every text has the same length, there is nothing to remove.
    length = np.nan_to_num(pair_correlations(np.vstack([series, features]), np.log(words)[None], split))
    with_series, with_features = length[: len(series)], length[len(series) :].T
    left = (1 - with_series**2) * (1 - with_features**2)
    return (r - with_series * with_features) / np.sqrt(np.where(left > 1e-12, left, np.nan))


def adjust(p: np.ndarray, correction: str) -> np.ndarray:
    """One family's p-values, corrected for their number. NaN is no test, and does not count."""
    tested = np.flatnonzero(np.isfinite(p))
    order = tested[np.argsort(p[tested], kind="stable")]
    factors = len(order) - np.arange(len(order)) if correction == "holm" else len(order)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * factors), 1)
    return adjusted
