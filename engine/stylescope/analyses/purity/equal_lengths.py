"""Keeps length from passing for a class: where it would, only texts of like lengths are scored."""

import numpy as np
import pandas as pd

from stylescope.methods.clusters import agreement
from stylescope.methods.lengths import are_alike, matched_rows

_LEAST_ARI = 0.1  # from which a finding speaks of separation
_LEAST_RATIO = 1.1  # of two classes' median lengths. Chunks of one size stay under it.


def rows_alike(lengths: np.ndarray, classes: np.ndarray, hashes: np.ndarray) -> np.ndarray | None:
    """Return the texts of like lengths, which may be none; or None if length cannot pass for a class.

    A length of 0 is not known. `hashes` choose among texts of one length.
    """
    known = np.flatnonzero(lengths)
    lengths, numbers = lengths[known], pd.factorize(classes[known])[0]
    if are_alike(lengths, numbers) or not _length_separates(lengths, numbers):
        return None
    rows = known[matched_rows(lengths, numbers, hashes[known])]
    return rows if len(np.unique(classes[rows])) == classes.max() + 1 else rows[:0]


def _length_separates(lengths: np.ndarray, classes: np.ndarray) -> bool:
    """Return whether bands of length, as large as the classes and in their order, would recover them."""
    medians = pd.Series(lengths).groupby(classes).median().sort_values()
    if medians.max() < _LEAST_RATIO * medians.min():
        return False
    edges = np.sort(lengths)[np.bincount(classes)[medians.index].cumsum() - 1]
    _, aris = agreement(np.searchsorted(edges, lengths)[None], classes)
    return bool(aris[0] >= _LEAST_ARI)
