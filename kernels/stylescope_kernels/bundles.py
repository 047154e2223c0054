"""Resampling for large corpora, in which units are dealt at random into a few bundles that move as wholes.

Every text still enters every draw, but through its bundle's sums, so a draw costs the same at any size.
The functions take series and features as `correlation` centres them.
"""

from functools import lru_cache

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin, twin_in_place
from stylescope_kernels.bundles_cuda import has_room, sums_cuda
from stylescope_kernels.resampling import bootstrap_counts, numbered

SHUFFLED = (32, 64)  # the fewest and the most bundles that one table is dealt into
RESAMPLED = 256  # bundles in each stratum of the bootstrap
_MOST_SHUFFLED = 512  # bundles in all, beyond which the smaller tables share their shuffles
_SHARING = (8, 16)  # the fewest and the most bundles for a table that shares them
_LARGE_TABLES = 4


def bundled_sums(
    series: Array, features: Array, dealt: list[Array], draws: int, seed: int, backend: Backend
) -> Array:
    """The sums of products (series, features, draws) over the `dealt` texts, when their bundles are shuffled.

    These shuffles are a subgroup of all the permutations, so a test stays exact.
    """
    states = np.random.default_rng([seed, 10]).integers(1 << 63, size=len(dealt), dtype=np.uint64)
    shuffles = (
        (bundles, shuffled_orders(len(bundles), state, draws))
        for bundles, state in zip(dealt, states, strict=True)
    )
    if backend.gpu and has_room(backend.gpu, series, features, SHUFFLED[1], draws):
        sums = sums_cuda(backend.gpu, series, features, shuffles, draws)
    else:
        sums = np.zeros((draws, len(series) * len(features)))
        for bundles, orders in shuffles:
            count, size = bundles.shape
            xs, ys = (values.take(bundles, axis=1).reshape(-1, size) for values in (series, features))
            by_pair = (xs @ ys.T).reshape(len(series), count, len(features), count).transpose(1, 3, 0, 2)
            _add_shuffles(np.ascontiguousarray(by_pair).reshape(count, count, -1), orders, sums)
    return sums.T.reshape(len(series), len(features), draws)


def deal(tables: list[Array], seed: int) -> list[Array]:
    """Sets of bundles (bundles, texts), each of which is shuffled on its own.

    Where there are many tables, as with many works, the smaller ones are laid side by side and take the same
    shuffle. No text leaves its table, and a draw costs no more for thousands of tables than for dozens.
    """
    random, tables = np.random.default_rng([seed, 3]), [table for table in tables if len(table) > 1]
    if sum(min(len(table), SHUFFLED[1]) for table in tables) <= _MOST_SHUFFLED:
        return [_deal(table, random, *SHUFFLED) for table in tables]
    tables = sorted(tables, key=lambda table: -table.size)
    dealt = [_deal(table, random, *SHUFFLED) for table in tables[:_LARGE_TABLES]]
    by_count: dict[int, list[Array]] = {}
    for table in tables[_LARGE_TABLES:]:
        bundles = _deal(table, random, *_SHARING)
        by_count.setdefault(len(bundles), []).append(bundles)
    for count, alike in by_count.items():
        sets = min(len(alike), SHUFFLED[1] // count)
        dealt += [np.hstack(alike[first::sets]) for first in range(sets)]
    return dealt


def _deal(table: Array, random: np.random.Generator, fewest: int, most: int) -> Array:
    """Equal bundles (bundles, texts) of a table's units, as many as leave the fewest units over."""
    count = len(table) if len(table) <= most else min(range(fewest, most + 1), key=lambda n: len(table) % n)
    return random.permutation(table)[: len(table) - len(table) % count].reshape(count, -1)


@lru_cache(maxsize=4)  # Comparisons of groups of one size ask for the same.
@twin
def shuffled_orders(count: int, state: np.uint64, draws: int) -> Array:
    """Orders (draws, count) of up to 256 things: Fisher and Yates's shuffle, by SplitMix64."""
    orders, order = np.empty((draws, count), np.uint8), np.arange(count)
    for draw in range(draws):
        for a in range(count - 1, -1, -1):
            state += np.uint64(0x9E3779B97F4A7C15)
            bits = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            pick = (bits >> np.uint64(16)) * np.uint64(a + 1) >> np.uint64(48)
            order[pick], order[a] = order[a], order[pick]
            orders[draw, a] = order[a]
    return orders


@twin_in_place
def _add_shuffles(products: Array, orders: Array, sums: Array) -> None:
    """Add to each row of sums the products[a, order[a]] of one order."""
    for draw in range(len(sums)):
        for a in range(len(products)):
            b = orders[draw, a]
            for cell in range(sums.shape[1]):
                sums[draw, cell] += products[a, b, cell]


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
    in_first, units = np.arange(len(units)) < split, numbered(units)
    touches_first = np.bincount(units, in_first) > 0
    dealt = np.empty(len(touches_first), np.int64)
    for stratum, members in enumerate((touches_first, ~touches_first)):
        places = np.random.default_rng([seed, 4, stratum * (1 + stream)]).permutation(members.sum())
        dealt[members] = places % RESAMPLED + stratum * RESAMPLED
    names = np.flatnonzero(np.bincount(dealt))
    bundles = np.searchsorted(names, np.arange(2 * RESAMPLED))[dealt[units]]
    weights = np.vstack([*bootstrap_counts(names < RESAMPLED, names, draws, seed, stream)], dtype=np.float64)
    return bundled_correlations(series, features, split, bundles, weights, rounding)


def bundled_correlations(
    series: Array, features: Array, split: int, bundles: Array, weights: Array, rounding: float
) -> Array:
    """r as (draws, series, features) when each bundle counts as often as a row of `weights` says."""
    covariance, spreads = np.zeros(()), []
    for side in sides(split, len(bundles)):
        totals, squares = bundle_sums(series, features, bundles, side)
        moments = np.tensordot(weights, totals, 1)
        texts = moments[:, :1, :1].copy()
        moments /= texts
        x, y, xy = moments[:, 1:, 0], moments[:, 0, 1:], moments[:, 1:, 1:]
        xx, yy = np.split(weights @ squares / texts[:, 0], [len(series)], axis=1)
        covariance = covariance + xy - x[:, :, None] * y[:, None]
        spreads.append([(xx - x**2, xx), (yy - y**2, yy)])
    sums = np.sum([x for x, _ in spreads], axis=0), np.sum([y for _, y in spreads], axis=0)
    x, y = (np.sqrt(np.where(variance > rounding * square, variance, np.nan)) for variance, square in sums)
    return covariance / (x[:, :, None] * y[:, None])


def sides(split: int, n: int) -> list[slice]:
    """The texts of each side that has some."""
    return [slice(0, split), slice(split, n)] if split else [slice(0, n)]


def bundle_sums(series: Array, features: Array, bundles: Array, side: slice) -> tuple[Array, Array]:
    """For each bundle on one side, the products of (1, *series) with (1, *features), and the squares."""
    count = bundles.max() + 1
    totals = np.zeros((count, 1 + len(series), 1 + len(features)))
    squares = np.zeros((count, len(series) + len(features)))
    _add_to_bundles(series, features, bundles, (side.start, side.stop), totals, squares)
    return totals, squares


@twin_in_place
def _add_to_bundles(
    series: Array, features: Array, bundles: Array, texts: tuple[int, int], totals: Array, squares: Array
) -> None:
    """Add some texts to their bundles' squares, and to the products of (1, *series) with (1, *features)."""
    for text in range(np.uint64(texts[0]), np.uint64(texts[1])):
        bundle = np.uint64(bundles[text])
        for f in range(len(features)):
            squares[bundle, len(series) + f] += features[f, text] * features[f, text]
        for s in range(1 + len(series)):
            x = series[s - 1, text] if s else 1.0
            if s:
                squares[bundle, s - 1] += x * x
            totals[bundle, s, 0] += x
            for f in range(len(features)):
                totals[bundle, s, 1 + f] += x * features[f, text]
