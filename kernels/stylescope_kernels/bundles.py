"""Resampling for large corpora, in which units are dealt at random into a few bundles that move as wholes.

Every text still enters every draw, but through its bundle's sums, so a draw costs the same at any size.
Both functions take series and features as `correlation` centres them. The work is small, and the host's.
"""

import numpy as np
from scipy.sparse import csr_array

from stylescope_kernels.backend import Array, twin
from stylescope_kernels.resampling import bootstrap_counts

SHUFFLED = (32, 64)  # the fewest and the most bundles that one table is dealt into
RESAMPLED = 256  # bundles in each stratum of the bootstrap
_CELLS = 1 << 22  # sums held at once


def count_reaching(
    series: Array, features: Array, tables: list[Array], bars: Array, draws: int, seed: int
) -> Array:
    """How many shuffles of bundles give a sum of products as large as `bars` (series, features).

    These shuffles are a subgroup of all the permutations, so the test stays exact.
    """
    random = np.random.default_rng([seed, 3])
    dealt = [_deal(table, random) for table in tables if len(table) > 1]
    states = random.integers(1 << 63, size=len(dealt), dtype=np.uint64)
    fixed = np.ones(series.shape[1], bool)
    for bundles in dealt:
        fixed[bundles] = False
    counts, step = np.empty(bars.shape, np.int64), max(1, _CELLS // (max(draws, 4096) * len(features)))
    for first in range(0, len(series), step):
        rows = series[first : first + step]
        sums = np.tile((rows[:, fixed] @ features[:, fixed].T).ravel(), (draws, 1))
        for bundles, state in zip(dealt, states, strict=True):
            count, size = bundles.shape
            products = rows[:, bundles].reshape(-1, size) @ features[:, bundles].reshape(-1, size).T
            by_pair = products.reshape(len(rows), count, len(features), count).transpose(1, 3, 0, 2)
            _add_shuffles(np.ascontiguousarray(by_pair).reshape(count, count, -1), state, sums)
        reached = np.abs(sums, out=sums) >= bars[first : first + step].ravel()
        counts[first : first + step] = reached.sum(axis=0).reshape(len(rows), -1)
    return counts


def _deal(table: Array, random: np.random.Generator) -> Array:
    """Equal bundles (bundles, texts) of a table's units, as many as leave the fewest units over."""
    fewest, most = SHUFFLED
    count = len(table) if len(table) <= most else min(range(fewest, most + 1), key=lambda n: len(table) % n)
    return random.permutation(table)[: len(table) - len(table) % count].reshape(count, -1)


@twin
def _add_shuffles(products: Array, state: np.uint64, sums: Array) -> None:
    """Add to each row of sums the products[a, b] of one shuffle: Fisher and Yates's, by SplitMix64."""
    order = np.arange(len(products))
    for draw in range(len(sums)):
        for a in range(len(order) - 1, -1, -1):
            state += np.uint64(0x9E3779B97F4A7C15)
            bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            pick = (bits >> np.uint64(16)) * np.uint64(a + 1) >> np.uint64(48)
            b = order[pick]
            order[pick], order[a] = order[a], b
            for cell in range(sums.shape[1]):
                sums[draw, cell] += products[np.uint64(a), np.uint64(b), cell]


def resampled_correlations(
    series: Array,
    features: Array,
    split: int,
    units: Array,
    draws: int,
    seed: int,
    stream: int,
    rounding: float,
) -> Array:
    """r as (draws, series, features) when bundles are drawn with replacement, as `bootstrap_counts` draws."""
    in_first, units = np.arange(len(units)) < split, np.unique(units, return_inverse=True)[1]
    touches_first = np.bincount(units, in_first) > 0
    dealt = np.empty(len(touches_first), np.int64)
    for stratum, members in enumerate((touches_first, ~touches_first)):
        places = np.random.default_rng([seed, 4, stratum * (1 + stream)]).permutation(members.sum())
        dealt[members] = places % RESAMPLED + stratum * RESAMPLED
    names, bundles = np.unique(dealt[units], return_inverse=True)
    weights = np.vstack([*bootstrap_counts(names < RESAMPLED, names, draws, seed, stream)])

    covariance, spreads = 0.0, []
    for side in (slice(split), slice(split, None)):
        xs, ys, count = series[:, side].T.copy(), features[:, side].T.copy(), len(bundles[side])
        members = csr_array((np.ones(count), (bundles[side], np.arange(count))), shape=(len(names), count))
        shares = weights / (weights @ members.sum(axis=1))[:, None]
        x, y, xx, yy = (shares @ (members @ values) for values in (xs, ys, xs**2, ys**2))
        xy = np.stack([shares @ (members @ (column[:, None] * ys)) for column in xs.T], axis=1)
        covariance = covariance + xy - x[:, :, None] * y[:, None]
        spreads.append([(xx - x**2, xx), (yy - y**2, yy)])
    sums = (np.add(*sides) for sides in zip(*spreads, strict=True))
    x, y = (np.sqrt(np.where(variance > rounding * square, variance, np.nan)) for variance, square in sums)
    return covariance / (x[:, :, None] * y[:, None])
