"""Whether one group's texts scatter more than another's: ratios of spreads, with a jackknife over units.

A group's squared spread is half the mean squared distance between two of its texts from different units.
Unlike the distance from a centroid, that does not shrink when the texts or the works are few. It follows
from each text's distances to two centres, so no pair is formed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import stdtr, stdtrit

FEWEST_UNITS = 3  # with one left out, a pair must remain
_TAIL = 0.025


@dataclass(frozen=True)
class Cells:
    """A cell is one unit's texts in one group. `of_text` is each text's; `group` and `unit` are by cell."""

    of_text: np.ndarray
    group: np.ndarray
    unit: np.ndarray

    @classmethod
    def of(cls, groups: np.ndarray, units: np.ndarray) -> "Cells":
        width = int(units.max()) + 1
        of_text, keys = pd.factorize(groups.astype(np.int64) * width + units)
        return cls(of_text, *np.divmod(keys, width))


@dataclass(frozen=True)
class Spreads:
    """By group: the `log` of its spread, NaN if it has none, and its `units`, counted as if of equal size.

    `shifts` is what leaving out each cell does to that log, scaled so that their squares sum to its variance.
    """

    log: np.ndarray
    units: np.ndarray
    shifts: np.ndarray


def spreads(cells: Cells, to_group: np.ndarray, to_cell: np.ndarray) -> Spreads:
    """Return the spreads, from each text's distances to its group's centre and its cell's. NaN is no text."""
    known, group = np.isfinite(to_group), cells.group
    texts = np.bincount(cells.of_text, known)
    within = np.bincount(cells.of_text, np.where(known, to_cell, 0) ** 2)
    between = np.bincount(cells.of_text, np.where(known, to_group, 0) ** 2) - within
    n, squares = np.bincount(group, texts), np.bincount(group, within + between)
    # The pairs within a cell, and their squared distances, are taken from those of all pairs.
    own_pairs, own_squares = np.bincount(group, texts**2), np.bincount(group, texts * within)
    count = np.bincount(group, texts > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = (n * squares - own_squares) / (n**2 - own_pairs)
        rest = n[group] - texts
        rest_squares = rest * (squares[group] - within) - n[group] * between
        without = (rest_squares - own_squares[group] + texts * within) / (
            rest**2 - own_pairs[group] + texts**2
        )
        measured = (count > 1) & (variance > 0)
        usable = (texts > 0) & (measured & (count >= FEWEST_UNITS))[group]
        shifts = np.where(usable, without / variance[group] / 2, 0)
        shifts -= (np.bincount(group, shifts) / count)[group]
        return Spreads(
            np.where(measured, np.log(variance) / 2, np.nan),
            np.where(count >= FEWEST_UNITS, n**2 / own_pairs, np.nan),
            np.where(usable, shifts * np.sqrt(1 - 1 / count)[group], 0),
        )


def geometric_mean(several: Sequence[Spreads]) -> Spreads:
    """Return the geometric mean of several models' spreads. No ratio of those depends on a model's scale."""
    return Spreads(
        np.mean([own.log for own in several], axis=0),
        np.min([own.units for own in several], axis=0),
        sum((own.shifts for own in several), np.zeros(1)) / len(several),
    )


class Contrasts:
    """Pairs of a reference group and some other groups, whose spreads are pooled by their geometric mean."""

    def __init__(self, cells: Cells, references: ArrayLike, others: Sequence[Sequence[int]]) -> None:
        self._cells, self._references = cells, np.array(references)
        sizes = np.array([len(groups) for groups in others])
        self._members, self._firsts = np.concatenate(others), sizes.cumsum() - sizes
        self._weights = csr_array(
            (np.repeat(1 / sizes, sizes), (np.repeat(np.arange(len(sizes)), sizes), self._members)),
            shape=(len(sizes), cells.group.max() + 1),
        )
        self._tied = self._products(np.ones(len(cells.group)))[2] > 0

    def over_others(self, reduction: np.ufunc, by_group: np.ndarray) -> np.ndarray:
        """Return a value for each pair, from those of its groups besides the reference."""
        return reduction.reduceat(by_group[self._members], self._firsts)

    def test(self, found: Spreads) -> dict[str, np.ndarray]:
        """Return each pair's `ratio` to its reference, with `ci_low`, `ci_high` and a two-sided `p`."""
        log_ratio = self._weights @ found.log - found.log[self._references]
        of_reference, of_others, shared = self._products(found.shifts)
        error = np.sqrt(np.maximum(of_reference + of_others - 2 * shared, 1e-18))  # over any rounding
        units = found.units[self._references], self.over_others(np.minimum, found.units)
        free = np.maximum(np.array(units) - 1, 1)
        with np.errstate(invalid="ignore"):
            welch = (of_reference + of_others) ** 2 / (of_reference**2 / free[0] + of_others**2 / free[1])
        # Sides that share units have one set of those between them, as in a paired test.
        freedom = np.where(self._tied | np.isnan(welch), free.min(axis=0), welch)
        margin = stdtrit(freedom, 1 - _TAIL) * error
        return {
            "ratio": np.exp(log_ratio),
            "ci_low": np.exp(log_ratio - margin),
            "ci_high": np.exp(log_ratio + margin),
            "p": 2 * stdtr(freedom, -np.abs(log_ratio) / error),
        }

    def _products(self, by_cell: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each pair's sums over units: the reference's squares, the others', and their products."""
        by_group = csr_array((by_cell, (self._cells.group, self._cells.unit)))
        distinct, places = np.unique(self._references, return_inverse=True)
        references, others = by_group[distinct], self._weights @ by_group
        shared = (others @ references.T).toarray()[np.arange(len(places)), places]
        return (references * references).sum(axis=1)[places], (others * others).sum(axis=1), shared
