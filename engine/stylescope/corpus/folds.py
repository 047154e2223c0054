"""Cross-validation folds that keep a work, and every text tied to it, on one side."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stylescope.corpus.columns import places
from stylescope.text.lazy import first_copies

UNTESTED = -1  # the fold of texts that are always trained on


def work_units(table: pd.DataFrame) -> np.ndarray:
    """A number for each text, shared by the texts of one work, a text and its rewrites, and copies."""
    rows = pd.Series(np.arange(len(table)), table.index)
    source = table["source"].where(table["source"] != "", table["id"])
    on_a_theme = (table["generator"] != "") & (table["source"] == "") & (table["work"] != "")
    firsts = [
        rows.groupby([on_a_theme, table["work"]]).transform("first").where(on_a_theme, rows),
        rows.groupby([table["author"], table["work"]]).transform("first").where(table["work"] != "", rows),
        first_copies(table["text"]),
        rows.groupby(source).transform("first"),
        pd.Series(places(source, table["id"]), table.index).where(lambda row: row >= 0, rows),
    ]
    ends = (np.tile(rows, len(firsts)), np.concatenate(firsts))
    ties = coo_array((np.ones(len(ends[0])), ends), shape=(len(table),) * 2)
    return connected_components(ties, directed=False)[1]


def assign_folds(classes: np.ndarray, units: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each text's fold. Whole units are dealt out, largest first, to where their classes are scarcest.

    No text is tested unless its class is also trained on: a class's only unit is `UNTESTED`.
    """
    classes, units = pd.factorize(classes)[0], pd.factorize(units)[0]
    sizes = np.zeros((units.max() + 1, classes.max() + 1))
    np.add.at(sizes, (units, classes), 1)
    shares = sizes / sizes.sum(axis=0)
    alone = (shares == 1).any(axis=1)
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~alone))
    folds, filled = np.full(len(sizes), UNTESTED), np.zeros((count, sizes.shape[1]))
    for unit in order[np.argsort(-shares[order].max(axis=1), kind="stable")]:
        folds[unit] = np.lexsort((filled.sum(axis=1), (filled * shares[unit]).sum(axis=1)))[0]
        filled[folds[unit]] += shares[unit]
    # Units of several classes can still gather all of one class in one fold.
    for members in sizes.T > 0:
        if len(set(folds[members])) == 1:
            folds[np.flatnonzero(members)[0]] = UNTESTED
    return folds[units]


def tested_folds(folds: np.ndarray) -> np.ndarray:
    return np.unique(folds[folds != UNTESTED])
