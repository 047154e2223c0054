"""The statistics of one comparison: r, its interval, its p-values, and r with length held constant."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc

from stylescope.analysis.design import Comparison, Design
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
    draws = np.full((options.bootstraps, *shape), np.nan, np.float32)
    first, everyone = design.rows(comparison.reference), design.rows(comparison.reference, *comparison.groups)
    known = np.isfinite(features[:, everyone])
    resampling: dict[str, Any] = {
        "seed": options.seed,
        "bundled": options.bundles(design),
        "backend": backend,
    }
    patterns: dict[bytes, list[int]] = {}
    for feature, present in enumerate(known):
        patterns.setdefault(present.tobytes(), []).append(feature)

    for chosen in patterns.values():
        rows, split = everyone[known[chosen[0]]], int(known[chosen[0], : len(first)].sum())
        columns["n_reference"][:, chosen], columns["n"][:, chosen] = split, len(rows) - split
        if min(split, len(rows) - split) < FEWEST_TEXTS:
            columns["note"][:, chosen] = f"a group has fewer than {FEWEST_TEXTS} texts with this feature"
            continue
        sides = (series[:, rows], features[np.ix_(chosen, rows)], split)
        units, stream = design.units[rows], zlib.crc32(repr(comparison.groups).encode())
        r = pair_correlations(*sides, backend=backend)
        draws[:, :, chosen] = resampled = bootstrap_correlations(
            *sides, units, draws=options.bootstraps, stream=stream, **resampling
        )
        low, high = percentile_interval(resampled)
        varies = np.isfinite(pair_correlations(sides[1], sides[1], split, backend=backend).diagonal())
        found = {
            "r": r,
            "ci_low": low,
            "ci_high": high,
            "p": permutation_p(*sides, design.codes[rows], units, draws=permutations, **resampling),
            "p_pairs": betainc((split * (len(rows) - split) - 2) / 2, 0.5, np.clip(1 - r**2, 0, 1)),
            "r_partial": _partial(r, *sides, words[rows], backend),
            "note": np.where(
                np.isfinite(r),
                "",
                np.where(
                    varies, "the distances do not vary", "the feature does not vary within these groups"
                ),
            ),
        }
        for name, values in found.items():
            columns[name][:, chosen] = values
    return Estimates(columns, draws)


def percentile_interval(draws: np.ndarray) -> np.ndarray:
    """The middle 95% along the first axis, leaving out draws in which the statistic is undefined."""
    ordered, defined = np.sort(draws, axis=0), np.count_nonzero(~np.isnan(draws), axis=0)  # NaN sorts last
    places = np.multiply.outer([0.025, 0.975], np.maximum(defined - 1, 0))
    below, above = (np.take_along_axis(ordered, near(places).astype(int), 0) for near in (np.floor, np.ceil))
    return below + (above - below) * (places % 1)


def _partial(
    r: np.ndarray, series: np.ndarray, features: np.ndarray, split: int, words: np.ndarray, backend: Backend
) -> np.ndarray:
    """r with the pairs' difference in log length partialled out; NaN if a length is unknown."""
    if not (words > 0).all():
        return np.full(r.shape, np.nan)
    # Where every text has the same length, there is nothing to remove.
    length = np.nan_to_num(
        pair_correlations(np.vstack([series, features]), np.log(words)[None], split, backend=backend)
    )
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
