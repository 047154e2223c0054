"""A permutation test that reaches small p-values with few shuffles, by pairing those of two halves.

The texts are divided into halves that are shuffled apart, and the statistic is a sum over both. With each
half's own order counted among its B shuffles, the B * B pairs form a table whose rows are exchangeable if
there is no link, and so are its columns. The observed cell's rank in it is therefore an exact p-value.
"""

from math import isqrt, lgamma, log

import numpy as np

from stylescope_kernels.backend import Array, twin_in_place

_SHUFFLES = 1999
_CUT_FROM = 24  # rows. Cutting a table in two costs the test one degree of freedom.
_LARGEST_WHOLE = 1 / 4  # of the texts. A link that lay in one half alone could not get a p under 1 / B.
_FEWEST_ORDERS = 1e6

Halves = tuple[list[Array], list[Array]]


def halve(tables: list[Array], seed: int) -> Halves | None:
    """Deal tables (rows that trade places, texts) into two like halves; None if they are too few or small."""
    random, tables = np.random.default_rng([seed, 7]), [table for table in tables if len(table) > 1]
    halves: Halves = ([], [])
    texts, sizes = sum(table.size for table in tables), [0, 0]
    for table in sorted(tables, key=lambda table: -table.size):
        if len(table) < _CUT_FROM and table.size > _LARGEST_WHOLE * texts:
            return None
        parts = [table] if len(table) < _CUT_FROM else np.array_split(random.permutation(table), 2)
        for half, part in zip(np.argsort(sizes, kind="stable"), parts, strict=False):
            halves[half].append(part)
            sizes[half] += part.size
    log_orders = [sum(lgamma(len(table) + 1) for table in half) for half in halves]
    return halves if min(log_orders) >= log(_FEWEST_ORDERS) else None


def shuffles_a_half(draws: int) -> int:
    """How many shuffles of each half stand for so many of the whole."""
    return max(_SHUFFLES, 4 * isqrt(draws))


def paired_p(first: Array, second: Array, bars: Array) -> Array:
    """The share of all pairs of the halves' sums (cells, orders) whose total is as large as `bars` (cells,).

    Each half's observed sum must be among its orders.
    """
    counts = np.empty(len(bars), np.int64)
    _count_pairs(np.sort(first), np.sort(second), bars, counts)
    return np.minimum(counts / (first.shape[1] * second.shape[1]), 1)


@twin_in_place
def _count_pairs(first: Array, second: Array, bars: Array, counts: Array) -> None:
    """Walk in from each end of the sorted sums, for as long as some pair still reaches the bar."""
    orders = first.shape[1]
    for cell in range(len(bars)):
        count, high, low = 0, 0, orders - 1
        for place in range(orders):
            while high < orders and first[cell, orders - 1 - place] + second[cell, high] < bars[cell]:
                high += 1
            while low >= 0 and first[cell, place] + second[cell, low] > -bars[cell]:
                low -= 1
            if high == orders and low < 0:
                break
            count += orders - high + low + 1
        counts[cell] = count
