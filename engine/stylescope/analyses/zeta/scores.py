"""Craig's Zeta, and whether chance, one work, an edition or a rewritten text could explain a score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import gammaln

from stylescope.analyses.zeta.options import ZetaOptions
from stylescope.text.sequences import NumberedWords

ALPHA = 0.05
_SLICES = (3000, 2000, 1500, 1000, 750, 500, 400, 300, 200, 150, 100, 75, 50, 25)
_ENOUGH_SLICES, _FEWEST_SLICES, LEAST_USED = 20, 5, 2 / 3
_BLOCK_WORKS = 256


@dataclass(frozen=True)
class Sliced:
    """One side's works, with each one's number of `slices`, and of slices `holding` each word."""

    works: np.ndarray
    slices: np.ndarray
    holding: csr_array
    totals: np.ndarray  # each word's occurrences, with those in the remainders
    plain: np.ndarray  # the same, as `editions.plain_counts` counts them
    sources: np.ndarray | None = None  # its occurrences in the texts of neither side that this side rewrites

    @classmethod
    def of(cls, words: NumberedWords, plain: csr_array, works: pd.DataFrame, size: int) -> "Sliced":
        """Return the slices of these texts. `works` has the `number` and the `name` of each text's work."""
        rows = np.repeat(np.arange(len(works)), words.lengths // size)
        _, first, codes = np.unique(works["number"].to_numpy()[rows], return_index=True, return_inverse=True)
        members = csr_array((np.ones(len(rows), np.int64), (codes, np.arange(len(rows)))))
        holding = members @ words.slices(size).sign()
        names = works["name"].to_numpy()[rows[first]]
        return cls(names, np.bincount(codes), holding, words.totals(), plain.sum(axis=0))

    def shares(self) -> np.ndarray:
        """Return the share of the slices that hold each word."""
        return self.holding.sum(axis=0) / self.slices.sum()


def fitting_slice(sides: Sequence[np.ndarray]) -> int | None:
    """Return the longest usual slice that gives each side enough slices and uses most of its words.

    Takes the lengths of each side's texts. If they are few, the shortest slice will do.
    """
    for size in _SLICES:
        slices = [(lengths // size).sum() for lengths in sides]
        used = all(n * size >= LEAST_USED * lengths.sum() for n, lengths in zip(slices, sides, strict=True))
        if used and min(slices) >= _ENOUGH_SLICES:
            return size
    return size if min(slices) >= _FEWEST_SLICES else None


def zeta_table(primary: Sliced, secondary: Sliced, terms: np.ndarray, options: ZetaOptions) -> pd.DataFrame:
    """Return the words whose score passes the threshold, from the most preferred to the most avoided."""
    common = primary.totals + secondary.totals > options.rare
    shares = primary.shares(), secondary.shares()
    # stylo goes by percentages, whose rounding decides on a score that lies just at the threshold.
    scores = (100 * shares[0] - 100 * shares[1]) / 100
    listed = np.flatnonzero(common & (np.abs(scores) > options.threshold))
    zeta = scores[listed]
    first, second = (side.holding.sum(axis=0)[listed] for side in (primary, secondary))
    p = _fisher(first, second, primary.slices.sum(), secondary.slices.sum())
    weakest, without = _without_one_work(primary, secondary, listed, zeta)
    table = pd.DataFrame(
        {
            "word": pd.Series(terms[listed], dtype=str),
            "zeta": zeta,
            "primary_share": shares[0][listed],
            "secondary_share": shares[1][listed],
            "p_adjusted": _false_discovery_rates(p, common.sum()),
            "zeta_without": weakest,
            "without": pd.Series(without, dtype=str),
        }
    )
    table["doubt"] = pd.Series("", table.index, dtype=str)
    single = min(len(primary.works), len(secondary.works)) < 2
    table.loc[(weakest / zeta < 0.5) | single, "doubt"] = "one work"
    carried = np.where(zeta > 0, _carried(primary, secondary)[listed], _carried(secondary, primary)[listed])
    table.loc[carried, "doubt"] = "source"
    table.loc[_owed_to_edition(primary, secondary)[listed], "doubt"] = "edition"
    table.loc[table["p_adjusted"] >= ALPHA, "doubt"] = "chance"
    return table.iloc[np.lexsort((terms[listed], -zeta))]


def _carried(side: Sliced, other: Sliced) -> np.ndarray:
    """Return whether the texts that a side rewrites already have half of its lead in each word's rate."""
    if side.sources is None:
        return np.zeros(len(side.totals), bool)
    own, opposed, source = (
        totals / max(totals.sum(), 1) for totals in (side.totals, other.totals, side.sources)
    )
    return source > (own + opposed) / 2


def _owed_to_edition(primary: Sliced, secondary: Sliced) -> np.ndarray:
    """Return whether a side loses a quarter of its lead in each word's rate when both are spelt alike."""
    first, second = primary.totals.sum(), secondary.totals.sum()
    lead = primary.totals / first - secondary.totals / second
    return (primary.plain / first - secondary.plain / second) * lead < 0.75 * lead**2


def _false_discovery_rates(p: np.ndarray, tests: int) -> np.ndarray:
    """Return Benjamini and Hochberg's adjusted p. The rest of the `tests` count as if their p were 1."""
    order, adjusted = np.argsort(p)[::-1], np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(p[order] * tests / np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)


def _fisher(first: np.ndarray, second: np.ndarray, n_first: int, n_second: int) -> np.ndarray:
    """Return twice the one-sided p of Fisher's exact test, for words in so many of each side's slices."""
    log_factorial = gammaln(np.arange(1, n_first + n_second + 2))

    def log_choose(n: int, k: np.ndarray | int) -> np.ndarray:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    p = np.empty(len(first))
    for word, (found, total) in enumerate(zip(first.tolist(), (first + second).tolist(), strict=True)):
        possible = np.arange(max(0, total - n_second), min(total, n_first) + 1)
        ways = log_choose(n_first, possible) + log_choose(n_second, total - possible)
        chances = np.exp(ways - log_choose(n_first + n_second, total))
        p[word] = 2 * min(chances[possible <= found].sum(), chances[possible >= found].sum())
    return p


def _without_one_work(
    primary: Sliced, secondary: Sliced, listed: np.ndarray, zeta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each score without the work that does most for it, and that work. A side's only work stays."""
    weakest, without = np.full(len(listed), np.nan), np.full(len(listed), "", object)
    for side, other, sign in ((primary, secondary, 1), (secondary, primary, -1)):
        if len(side.works) < 2:
            continue
        holding, slices = side.holding[:, listed], side.slices.sum()
        held, opposed = holding.sum(axis=0), other.shares()[listed]
        for start in range(0, len(side.works), _BLOCK_WORKS):
            block = slice(start, start + _BLOCK_WORKS)
            shares = (held - holding[block].toarray()) / (slices - side.slices[block, None])
            scores = sign * (shares - opposed)
            works = (scores / zeta).argmin(axis=0)
            least = scores[works, np.arange(len(listed))]
            weaker = np.isnan(weakest) | (least / zeta < weakest / zeta)
            weakest[weaker], without[weaker] = least[weaker], side.works[block][works[weaker]]
    return weakest, without
