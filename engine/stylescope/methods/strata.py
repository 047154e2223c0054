"""How texts hang together, and so which may be shuffled with one another and which are resampled as one."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stylescope_kernels.resampling import run_length

SLOTS = (
    251  # Beyond so many, units share a slot. A prime, so that a corpus in a regular order fills them all.
)
_ROUNDING = 1e-10  # a spread this small beside the values themselves is no spread


@dataclass(frozen=True)
class Ties:
    """Numbers from 0 for each text.

    A text is shuffled only within its stratum: its work, if it is `in_work` with others, or else the rest of
    its group. The texts of a unit, such as a passage and its rewrites, move together, and so do the
    neighbouring units of a run in a work. The texts of a cluster, such as a book and all that is made from
    it, are one piece of evidence for an interval.
    """

    strata: np.ndarray
    in_work: np.ndarray
    units: np.ndarray
    runs: np.ndarray
    clusters: np.ndarray

    def take(self, rows: np.ndarray) -> "Ties":
        """Return the ties of some of the texts."""
        return Ties(
            self.strata[rows], self.in_work[rows], self.units[rows], self.runs[rows], self.clusters[rows]
        )


def find_ties(groups: np.ndarray, works: np.ndarray, units: np.ndarray, clusters: np.ndarray) -> Ties:
    """Return the ties of texts, from numbers for each one's group, work (or -1), unit and cluster.

    A rewrite takes after the work of its source. A work with one unit in a group counts as no work there.
    """
    in_work = _shared(groups, works, units)
    strata = groups
    if in_work.any():
        own = np.where(in_work, works, -1)
        inherited = pd.Series(np.where(in_work, works, np.nan)).groupby(units).transform("min")
        works = np.where(inherited.notna(), _combined(own, inherited.fillna(-1).to_numpy(int)), -1)
        in_work = _shared(groups, works, units)
        strata = _combined(groups, np.where(in_work, works, -1))
    # Outside works, whatever ties texts makes them move together: a source, a theme or shared wording.
    has_work = np.bincount(clusters, in_work)[clusters] > 0
    units = _combined(clusters, np.where(has_work, units, -1))
    # Numbered group by group, the few clusters of one group never share a slot.
    by_group, numbers = np.argsort(groups, kind="stable"), np.empty(len(groups), np.int64)
    numbers[by_group] = pd.factorize(clusters[by_group])[0]
    return Ties(strata, in_work, units, _runs(strata, in_work, units), numbers)


def _runs(strata: np.ndarray, in_work: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Return a number for each text's run. A unit goes by its first text, and outside works it is a run."""
    if not in_work.any():
        return units
    firsts = np.unique(units, return_index=True)[1]
    own = strata[firsts]
    places = pd.Series(own).groupby(own).cumcount().to_numpy()
    lengths = np.where(in_work[firsts], run_length(np.bincount(own))[own], 1)
    return _combined(own, places // lengths)[units]


def runs_in_stratum(ties: Ties) -> np.ndarray:
    """Return for each text the number of runs in its stratum."""
    return pd.Series(ties.runs).groupby(ties.strata).transform("nunique").to_numpy()


def set_aside(ties: Ties, texts: np.ndarray) -> Ties:
    """Return ties in which the marked texts are each a stratum, and so add nothing to a link within works."""
    strata = ties.strata.copy()
    strata[texts] = strata.max() + 1 + np.arange(np.count_nonzero(texts))
    return replace(ties, strata=strata)


def _combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return a number for each pair of labels, in order of appearance. Labels are -1 or more."""
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 2) + second + 1)[0]


def _shared(groups: np.ndarray, works: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Return whether each text's work has texts of another unit in the same group."""
    if (works < 0).all():
        return np.zeros(len(works), bool)
    cells = pd.Series(units).groupby(_combined(groups, works))
    return (works >= 0) & (cells.transform("min") < cells.transform("max")).to_numpy()


def within_works(values: np.ndarray, ties: Ties) -> np.ndarray:
    """Return values (rows, texts) less the mean of each text's stratum; as they are if there are no works."""
    if not ties.in_work.any():
        return values
    strata = pd.factorize(ties.strata)[0]
    sizes, centred = np.bincount(strata), np.empty(values.shape)
    for row, own in zip(centred, values, strict=True):
        row[:] = own - (np.bincount(strata, own) / sizes)[strata]
        if np.abs(row).max() <= _ROUNDING * np.abs(own).max():
            row[:] = 0
    return centred


def slots(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the slots that these units or clusters fill, and each text's place among those.

    A slot has its own random numbers, so comparisons that share texts are resampled alike.
    """
    own = labels % SLOTS
    filled = np.bincount(own, minlength=SLOTS) > 0
    return np.flatnonzero(filled), (np.cumsum(filled) - 1)[own]
