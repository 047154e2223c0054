"""Whether groups differ in the lengths of their texts, and two ways to make them alike: cut, or select.

`lengths` are positive, and `groups` numbers each text's group from 0, with no number unused.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

_ALPHA = 0.05
_GRID = np.linspace(0, 1, 101)
# Kuiper's distance V: the best band of lengths would tell a group from the rest with accuracy (1 + V) / 2.
_TOLERANCE, _LEAST_DISTANCE = 1.05, 0.1
# Even 300 words against 290 show, since their frequencies come in other steps. Chunks of one size, which
# differ only in spread, stay under these.
_LEAST_EXACT_DISTANCE, _LEAST_SHIFT = 0.6, 0.3
_ODD_TEXTS = 0.05  # The shortest texts of a group set no length for the others.
_BANDS = (4, 8, 16, 32, 64)
_TEXTS_A_BAND = 8
_GROUPS_KEPT = (1, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5)
_SMALL_GROUP, _FEWEST_MATCHED = 10, 5
# Up to this ratio of two groups' median lengths, or from this many words on, length hardly shows.
_MOST_RATIO, _LONG_TEXT = 1.5, 5000


@dataclass(frozen=True)
class _Gaps:
    """For each group: whether its lengths differ from the rest, and the evidence that they are shorter."""

    unlike: np.ndarray
    shortness: np.ndarray


def are_alike(lengths: np.ndarray, groups: np.ndarray) -> bool:
    """Return whether no group's lengths differ from the rest, both beyond chance and enough to matter."""
    return len(set(groups)) < 2 or not _gaps(lengths, groups).unlike.any()


def far_apart(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Return whether two median lengths differ so much that length would rule a comparison. False for NaN."""
    shorter, longer = np.minimum(one, other), np.maximum(one, other)
    return (shorter < _LONG_TEXT) & (longer > _MOST_RATIO * shorter)


def any_far_apart(lengths: np.ndarray, groups: np.ndarray) -> bool:
    """Return whether the median lengths of some two groups are `far_apart`."""
    medians = pd.Series(lengths).groupby(groups).median()
    return bool(far_apart(medians.min(), medians.max()))


def _gaps(lengths: np.ndarray, groups: np.ndarray) -> _Gaps:
    sizes = np.bincount(groups)
    grid = np.unique(np.quantile(lengths, _GRID, method="lower"))
    own, rest = _shares_up_to(grid, lengths, groups)
    own_beyond, rest_beyond = _shares_up_to(grid * _TOLERANCE, lengths, groups)
    shorter, longer = (own - rest).max(axis=1), (rest - own).max(axis=1)
    exact = shorter + longer
    tolerant = (own - rest_beyond).max(axis=1) + (rest - own_beyond).max(axis=1)
    matters = (tolerant >= _LEAST_DISTANCE) | (exact >= _LEAST_EXACT_DISTANCE)
    matters |= np.abs(shorter - longer) >= _LEAST_SHIFT

    root = np.sqrt(sizes * (len(lengths) - sizes) / len(lengths))
    scaled = np.maximum(exact * (root + 0.155 + 0.24 / root), 1)  # Stephens's form of Kuiper's test
    p_shape = 2 * (4 * scaled**2 - 1) * np.exp(-2 * scaled**2)
    p = np.minimum(p_shape, _p_of_means(np.log(lengths), groups))
    return _Gaps(matters & (p < _ALPHA / (len(sizes) - 1)), shorter * root)


def _shares_up_to(grid: np.ndarray, lengths: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the share (groups, grid) of texts that are no longer, in each group and in all the others."""
    counts = _count(groups, np.searchsorted(grid, lengths), len(grid)).cumsum(axis=1)
    others = counts.sum(axis=0) - counts
    return counts / counts[:, -1:], others / others[:, -1:]


def _count(groups: np.ndarray, bands: np.ndarray, width: int) -> np.ndarray:
    return np.bincount(groups * width + bands, minlength=(groups.max() + 1) * width).reshape(-1, width)


def _p_of_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return p of a t-test of each group against the rest. Unlike ranks, it can tell with a few texts."""
    sizes, sums = np.bincount(groups), np.bincount(groups, values)
    freedom, others = len(values) - len(sizes), len(values) - sizes
    if not freedom:
        return np.ones(len(sizes))
    variance = ((values - (sums / sizes)[groups]) ** 2).sum() / freedom + 1e-12
    t = (sums / sizes - (sums.sum() - sums) / others) / np.sqrt(variance * (1 / sizes + 1 / others))
    return 2 * stdtr(freedom, -np.abs(t))


def common_lengths(lengths: np.ndarray, groups: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Return how long each text may be for the groups' lengths to be alike. `hashes` break ties.

    A group's median text gets the length of the shortest group's median text, and so on at every rank.
    Groups set lengths, the most clearly short first, only until no difference is left.
    """
    order = np.lexsort((hashes, lengths, groups))
    sizes = np.bincount(groups)
    starts = sizes.cumsum() - sizes
    ranks = np.empty(len(lengths))
    ranks[order] = (np.arange(len(lengths)) - starts[groups[order]] + 0.5) / sizes[groups[order]]
    ranks = np.maximum(ranks, _ODD_TEXTS)

    allowed, waiting, batch = lengths, np.arange(len(sizes)), 1
    while len(waiting) and len(sizes) > 1 and (gaps := _gaps(allowed, groups)).unlike.any():
        waiting = waiting[np.argsort(-gaps.shortness[waiting], kind="stable")]
        for group in waiting[:batch]:
            own = lengths[order[starts[group] : starts[group] + sizes[group]]]
            limits = np.interp(ranks, (np.arange(len(own)) + 0.5) / len(own), own)
            allowed = np.minimum(allowed, limits.round().astype(lengths.dtype))
        waiting, batch = waiting[batch:], 2 * batch
    return allowed


def matched_rows(lengths: np.ndarray, groups: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Return the rows of texts whose lengths are alike across groups; none if they overlap too little.

    If need be, up to half of the groups keep no text: those whose median lies farthest from the others'.
    """
    medians = pd.Series(np.log(lengths)).groupby(groups).median()
    nearest = np.argsort(np.abs(medians - medians.median()).to_numpy(), kind="stable")
    for count in sorted({max(math.ceil(share * len(nearest)), 2) for share in _GROUPS_KEPT}, reverse=True):
        rows = np.flatnonzero(np.isin(groups, nearest[:count]))
        rows = rows[_match_all(lengths[rows], pd.factorize(groups[rows])[0], hashes[rows])]
        if len(rows):
            break
    return rows


def _match_all(lengths: np.ndarray, groups: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Return each group's lowest `hashes` in each band of lengths, up to the least share of any group."""
    if are_alike(lengths, groups):
        return np.arange(len(lengths))
    sizes = np.bincount(groups)
    # A small group leaves bands empty by chance, so those that do not stand out count as one.
    small = (sizes < _SMALL_GROUP) & ~_gaps(lengths, groups).unlike
    pools = pd.factorize(np.where(small[groups], -1, groups))[0]
    pool_sizes = np.bincount(pools)
    telling = pool_sizes >= _SMALL_GROUP
    telling[pools[~small[groups]]] = True
    # Narrow bands match best. Small groups start with wide ones, which keep more of their texts.
    first = max(min(pool_sizes[telling].min() // _TEXTS_A_BAND, _BANDS[-1] // 2), _BANDS[0])
    for count in (count for count in _BANDS if 2 * count > first):
        edges = np.unique(np.quantile(lengths, np.arange(1, count + 1) / count, method="higher"))
        bands = np.searchsorted(edges, lengths)
        shares = (_count(pools, bands, len(edges)) / pool_sizes[:, None])[telling].min(axis=0)
        turns = pd.Series(hashes).groupby(pools * len(edges) + bands).rank(method="first").to_numpy()
        rows = np.flatnonzero(turns <= (shares[bands] * pool_sizes[pools]).round())
        kept = np.bincount(pools[rows], minlength=len(pool_sizes))
        enough = (kept >= np.minimum(pool_sizes, _FEWEST_MATCHED))[telling].all()
        if enough and are_alike(lengths[rows], pd.factorize(groups[rows])[0]):
            return rows
    return np.arange(0)
