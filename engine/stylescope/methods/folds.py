"""Cross-validation folds that keep a work, and every text tied to it, on one side."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

UNTESTED = -1  # the fold of texts that are always trained on

# From a mask of the rows to learn from, and a mask of the rows to score, to the scores of the latter.
Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]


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


def folds_by_size(works: pd.Series, count: int) -> np.ndarray:
    """Return each text's fold, for texts of one class. Whole works go, largest first, to the smallest fold.

    Nothing is random, as it is in `assign_folds`: works of one size go by name.
    """
    sizes = works.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    filled, folds = np.zeros(count), {}
    for work, size in sizes.items():
        folds[work] = filled.argmin()
        filled[folds[work]] += size
    return works.map(folds).to_numpy()


def score_out_of_fold(
    score: Scorer, folds: np.ndarray, rows: np.ndarray, held_out: Sequence[int]
) -> np.ndarray:
    """Return a score for each row of the mask `rows`, from a model that has not seen the row's fold.

    Each fold of `held_out` is left out in turn. A row in none of them gets the mean of all those models.
    """
    outside = ~np.isin(folds, held_out)
    masks = [rows & (outside | (folds == fold)) for fold in held_out]
    scores = [score(folds != fold, scored) for fold, scored in zip(held_out, masks, strict=True)]
    total = np.zeros((len(rows), *scores[0].shape[1:]))
    for scored, values in zip(masks, scores, strict=True):
        total[scored] += (values.T / np.where(outside[scored], len(held_out), 1)).T
    return total[rows]
