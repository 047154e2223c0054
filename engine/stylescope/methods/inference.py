"""The statistics of one comparison, or of one group: r, its interval and p, and r with length held."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import betainc

from stylescope.methods.correlation_intervals import jackknife
from stylescope.methods.noise import noise_strengths
from stylescope.methods.strata import Ties, within_works
from stylescope_kernels.backend import Backend
from stylescope_kernels.bundles import sides
from stylescope_kernels.correlation import bootstrap_correlations, pair_correlations
from stylescope_kernels.permutation import permutation_p

FEWEST_TEXTS = 3  # both texts of a pair lie equally far from its centre
CORRECTIONS = ("holm", "bonferroni")
_STATISTICS = ("r", "ci_low", "ci_high", "p", "p_pairs", "r_partial", "r_within", "r_own")
_UNMEASURED = "UMAP gives a group no dispersion, for unconnected clusters or too few distinct vectors"
_ONE_WORK = "an interval needs two independent works or texts in each group"
_RESTS_ON_ONE = "there is no interval, since all the variation is in one work or text"
_FLAT_IN_WORKS = "the feature or the distance varies only between works, which is not tested"
_REVERSED = "p is for the link within works, which has the other sign"


@dataclass(frozen=True)
class Compared:
    """The rows of the texts on two sides, of which the first `split` are the reference's.

    With `split` 0, they are one group's, taken alone. `ties` and `words`, the lengths, are for every row of
    the corpus. `stream` sets this comparison's bootstrap apart from those of the others.
    """

    rows: np.ndarray
    split: int
    ties: Ties
    words: np.ndarray
    stream: int = 0


@dataclass(frozen=True)
class Resampling:
    """How many shuffles and resamples to draw, and whether units move in bundles.

    Intervals come from the jackknife, unless `bootstrap` asks for percentiles where there are two sides.
    """

    permutations: int
    bootstraps: int
    seed: int = 0
    bundled: bool = False
    bootstrap: bool = False


@dataclass(frozen=True)
class Estimates:
    """`columns` holds arrays (series, features), and `draws` r's resamples (draws, series, features).

    `noise` (draws, series) is the sum over features of the |r| that two sides would show with no link.
    """

    columns: dict[str, np.ndarray]
    draws: np.ndarray
    noise: np.ndarray


def estimate(
    series: np.ndarray, features: np.ndarray, compared: Compared, resampling: Resampling, backend: Backend
) -> Estimates:
    """Return the statistics of series (series, texts) against features (features, texts) of a corpus.

    `p` tests `r_within`, the correlation once each work's means are taken out. For two sides, `r` and its
    interval keep those means in. For one group they do not, and `r_own` is the plain correlation.

    A text whose feature is NaN is left out for that feature only. A series with NaN gets no statistics.
    """
    shape = (len(series), len(features))
    columns = {name: np.full(shape, np.nan) for name in _STATISTICS}
    columns |= {"n_reference": np.zeros(shape, int), "n": np.zeros(shape, int)}
    columns["note"] = np.full(shape, "", object)
    # Stored feature by feature, so that means over the features add whole blocks.
    draws = np.full((*shape[::-1], resampling.bootstraps), np.nan, np.float32).T
    noise = np.zeros((resampling.bootstraps, len(series)), np.float32)
    series, features = _of_texts(series, compared.rows), _of_texts(features, compared.rows)
    unmeasured = np.isnan(series).any(axis=1)
    series[unmeasured] = 0
    known = np.isfinite(features)
    with_same_gaps: dict[bytes, list[int]] = {}
    for feature, present in enumerate(known):
        with_same_gaps.setdefault(present.tobytes(), []).append(feature)

    for chosen in with_same_gaps.values():
        present = known[chosen[0]]
        rows, split = compared.rows[present], int(present[: compared.split].sum())
        columns["n_reference"][:, chosen], columns["n"][:, chosen] = split, len(rows) - split
        if len(rows) - split < FEWEST_TEXTS or (compared.split and split < FEWEST_TEXTS):
            columns["note"][:, chosen] = f"a group has fewer than {FEWEST_TEXTS} texts with this feature"
            continue
        values = (
            (series, features) if known.all() else (series[:, present], features[np.ix_(chosen, present)])
        )
        found = _estimate(*values, replace(compared, rows=rows, split=split), resampling, backend)
        draws[:, :, chosen] = found.draws
        noise += found.noise
        for name, cells in found.columns.items():
            columns[name][:, chosen] = cells
    columns["note"][unmeasured] = _UNMEASURED
    return Estimates(columns, draws, noise)


def _estimate(
    series: np.ndarray, features: np.ndarray, compared: Compared, resampling: Resampling, backend: Backend
) -> Estimates:
    """Return the statistics of values that are all known, and are those of the compared rows alone."""
    ties, split, words = compared.ties.take(compared.rows), compared.split, compared.words[compared.rows]
    plain = (series, features, split)
    within = (within_works(series, ties), within_works(features, ties), split)
    r, r_within = pair_correlations(*plain), pair_correlations(*within)
    common: dict[str, Any] = {"seed": resampling.seed, "bundled": resampling.bundled, "backend": backend}
    shuffles = resampling.permutations
    p = permutation_p(*within, ties.strata, ties.units, draws=shuffles, ordered=ties.in_work, **common)
    columns = {"r_within": r_within, "p": p}
    if split:
        pairs = split * (len(words) - split)
        columns |= {"r": r, "p_pairs": betainc((pairs - 2) / 2, 0.5, np.clip(1 - r**2, 0, 1))}
        columns["r_partial"] = _partial(r, *plain, _log_lengths(words))
        noise = noise_strengths(*plain, ties, resampling.bootstraps, resampling.seed)
    else:
        columns |= {"r": r_within, "r_own": r}
        columns["r_partial"] = _partial(r_within, *within, within_works(_log_lengths(words), ties))
        noise = np.zeros(())

    several = all(np.ptp(ties.clusters[side]) for side in sides(split, len(words)))
    if not several:
        low = high = draws = np.full(r.shape, np.nan)
    elif split and resampling.bootstrap:
        common["stream"] = compared.stream
        resampled = bootstrap_correlations(*plain, ties.units, draws=resampling.bootstraps, **common)
        draws = resampled.astype(np.float32)
        low, high = percentile_interval(resampled)
    else:
        given = plain if split else within
        low, high, draws = jackknife(*given, ties.clusters, resampling.bootstraps, resampling.seed)
    notes = np.select(
        [np.isnan(r), np.isnan(r_within), np.isnan(low), r * r_within < 0],
        [
            _why_undefined(r, features, split),
            _FLAT_IN_WORKS,
            _RESTS_ON_ONE if several else _ONE_WORK,
            _REVERSED,
        ],
        "",
    )
    return Estimates(columns | {"ci_low": low, "ci_high": high, "note": notes}, draws, noise)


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


def _log_lengths(words: np.ndarray) -> np.ndarray:
    """Return them as one row, with NaN for a length that is unknown."""
    return np.log(np.where(words > 0, words, np.nan), dtype=float)[None]


def _partial(
    r: np.ndarray, series: np.ndarray, features: np.ndarray, split: int, lengths: np.ndarray
) -> np.ndarray:
    """Return r with the pairs' difference in log length partialled out; NaN if a length is unknown."""
    if np.isnan(lengths).any():
        return np.full(r.shape, np.nan)
    # Where every text has the same length, there is nothing to remove.
    length = np.nan_to_num(pair_correlations(np.vstack([series, features]), lengths, split))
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
    """Return each rival's share of the draws (rivals, ..., draws) in which it is the least.

    Ties split. If a rival has no draws at all, nobody has a share.
    """
    missing = np.isnan(draws)
    least = (draws == np.fmin.reduce(draws)) | missing.all(axis=0)
    shares = np.einsum("r...d,...d->r...", least, 1 / least.sum(axis=0, dtype=np.int32)) / draws.shape[-1]
    return np.where(missing.all(axis=-1).any(axis=0), np.nan, shares)
