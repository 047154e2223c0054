"""Cross-validation folds that keep a work, and every text tied to it, on one side."""

import numpy as np
import pandas as pd

UNTESTED = -1  # the fold of texts that are always trained on


def assign_folds(classes: np.ndarray, units: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return each text's fold. Whole units go, largest first, where their classes are scarcest.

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
