"""The statistics of one comparison: r, its interval, its p-values, and r with length held constant."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc

from stylescope_kernels.backend import Backend
from stylescope_kernels.correlation import bootstrap_correlations, pair_correlations, permutation_p

FEWEST_TEXTS = 3  # both texts of a pair lie equally far from its centre
CORRECTIONS = ("holm", "bonferroni")
_STATISTICS = ("r", "ci_low", "ci_high", "p", "p_pairs", "r_partial")
_UNMEASURED = "a group spans unconnected UMAP clusters, so it has no dispersion"


@dataclass(frozen=True)
class Compared:
    """The rows of the texts on two sides, of which the first `split` are the reference's.

    `groups`, `units` and `words` give the group, the unit of tied texts and the length of every row of the
    corpus. `stream` sets this comparison's resamples apart from those of the others.
    """

    rows: np.ndarray
    split: int
    groups: np.ndarray
    units: np.ndarray
    words: np.ndarray
    stream: int = 0


@dataclass(frozen=True)
class Resampling:
    """How many shuffles and resamples to draw, and whether units move in bundles."""

    permutations: int
    bootstraps: int
    seed: int = 0
    bundled: bool = False


@dataclass(frozen=True)
class Estimates:
    """`columns` holds arrays (series, features), and `draws` r's bootstrap (draws, series, features)."""

    columns: dict[str, np.ndarray]
    draws: np.ndarray


def estimate(
    series: np.ndarray, features: np.ndarray, compared: Compared, resampling: Resampling, backend: Backend
) -> Estimates:
    """Return the statistics of series (series, texts) against features (features, texts) of a corpus.

    A text whose feature is NaN is left out for that feature only. A series with NaN gets no statistics.
    """
    shape = (len(series), len(features))
    columns = {name: np.full(shape, np.nan) for name in _STATISTICS}
    columns |= {"n_reference": np.zeros(shape, int), "n": np.zeros(shape, int)}
    columns["note"] = np.full(shape, "", object)
    # Stored feature by feature, so that means over the features add whole blocks.
    draws = np.full((*shape[::-1], resampling.bootstraps), np.nan, np.float32).T
    series, features = _of_texts(series, compared.rows), _of_texts(features, compared.rows)
    unmeasured = np.isnan(series).any(axis=1)
    series[unmeasured] = 0
    known = np.isfinite(features)
    common: dict[str, Any] = {"seed": resampling.seed, "bundled": resampling.bundled, "backend": backend}
    with_same_gaps: dict[bytes, list[int]] = {}
    for feature, present in enumerate(known):
        with_same_gaps.setdefault(present.tobytes(), []).append(feature)

    for chosen in with_same_gaps.values():
        present = known[chosen[0]]
        rows, split = compared.rows[present], int(present[: compared.split].sum())
        columns["n_reference"][:, chosen], columns["n"][:, chosen] = split, len(rows) - split
        if min(split, len(rows) - split) < FEWEST_TEXTS:
            columns["note"][:, chosen] = f"a group has fewer than {FEWEST_TEXTS} texts with this feature"
            continue
        if known.all():
            sides = (series, features, split)
        else:
            sides = (series[:, present], features[np.ix_(chosen, present)], split)
        groups, units = compared.groups[rows], compared.units[rows]
        r = pair_correlations(*sides)
        resampled = bootstrap_correlations(
            *sides, units, draws=resampling.bootstraps, stream=compared.stream, **common
        )
        draws[:, :, chosen] = resampled
        low, high = percentile_interval(resampled)
        found = {
            "r": r,
            "ci_low": low,
            "ci_high": high,
            "p": permutation_p(*sides, groups, units, draws=resampling.permutations, **common),
            "p_pairs": betainc((split * (len(rows) - split) - 2) / 2, 0.5, np.clip(1 - r**2, 0, 1)),
            "r_partial": _partial(r, *sides, compared.words[rows]),
            "note": _why_undefined(r, sides[1], split),
        }
        for name, values in found.items():
            columns[name][:, chosen] = values
    columns["note"][unmeasured] = _UNMEASURED
    return Estimates(columns, draws)


def _of_texts(values: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """Return `values[:, texts]`, contiguous. This is quickest if each text's values lie together."""
    return np.ascontiguousarray(values.T.take(texts, axis=0).T)


def _why_undefined(r: np.ndarray, features: np.ndarray, split: int) -> np.ndarray | str:
    """Return the note for each r (series, features), which is empty unless r is NaN."""
    if np.isfinite(r).all():
        return ""
    varies = np.isfinite(pair_correlations(features, features, split).diagonal())
    reasons = np.where(varies, "the distances do not vary", "the feature does not vary within these groups")
    return np.where(np.isfinite(r), "", reasons)


def percentile_interval(draws: np.ndarray) -> np.ndarray:
    """Return the middle 95% along the first axis, without the draws in which a statistic is undefined.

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
    """Return r with the pairs' difference in log length partialled out; NaN if a length is unknown."""
    if not (words > 0).all():
        return np.full(r.shape, np.nan)
    # Where every text has the same length, there is nothing to remove.
    length = np.nan_to_num(pair_correlations(np.vstack([series, features]), np.log(words)[None], split))
    with_series, with_features = length[: len(series)], length[len(series) :].T
    left = (1 - with_series**2) * (1 - with_features**2)
    return (r - with_series * with_features) / np.sqrt(np.where(left > 1e-12, left, np.nan))


def adjust(p: np.ndarray, correction: str) -> np.ndarray:
    """Return one family's p-values, corrected for their number. NaN is no test, and does not count."""
    tested = np.flatnonzero(np.isfinite(p))
    order = tested[np.argsort(p[tested], kind="stable")]
    factors = len(order) - np.arange(len(order)) if correction == "holm" else len(order)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * factors), 1)
    return adjusted


def defined_mean(values: np.ndarray, axis: int | tuple[int, ...]) -> np.ndarray:
    """Return the mean of the values that are not NaN; NaN if there are none."""
    totals = values.sum(axis=axis)
    if np.isfinite(totals).all():
        return totals / np.float64(values.size // totals.size)
    counts = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts > 0, counts, np.nan)


def share_least(draws: np.ndarray) -> np.ndarray:
    """Return each rival's share of the draws (rivals, ..., draws) in which it is the least. Ties split."""
    least = (draws == np.fmin.reduce(draws)) | np.isnan(draws).all(axis=0)
    return np.einsum("r...d,...d->r...", least, 1 / least.sum(axis=0, dtype=np.int32)) / draws.shape[-1]
