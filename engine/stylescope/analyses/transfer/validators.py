"""Trains and scores the validators: linear classifiers that learn the authors from human texts alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from stylescope.analyses.transfer.classifiers import ridge_verdicts, svm_verdicts
from stylescope.analyses.transfer.scores import HELD_OUT, HELD_OUT_RANDOM, TRANSFER, score_table
from stylescope.methods.folds import UNTESTED, assign_folds, tested_folds
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.runtime.options import MOST_SEED, setting
from stylescope.text.counts import Counts


@dataclass
class TransferOptions:
    """The `transfer.*` config keys."""

    folds: int = setting(5, "Folds of the cross-validation", ge=2, le=100)
    seed: int = setting(42, "Seeds the folds and the validators", ge=0, le=MOST_SEED)
    classifier: str = setting(
        "ridge", "ridge is scaled and tuned in each fold; svm is the paper's", choices=("ridge", "svm")
    )


def transfer_tables(
    validators: Mapping[str, Counts], texts: pd.DataFrame, options: TransferOptions, log: Log
) -> dict[str, pd.DataFrame]:
    """Return scores, confusions and each text's verdict, from each validator's counts.

    `texts` has the columns id, group, author, generator and unit. Its human authors are the candidates.
    """
    authors, units = texts["author"].to_numpy(), texts["unit"].to_numpy()
    human = np.flatnonzero(texts["generator"] == "")
    generated = np.flatnonzero(texts["generator"] != "")
    by_work = assign_folds(authors[human], units[human], options.folds, options.seed)
    untested = sorted(set(authors[human]) - set(authors[human[by_work != UNTESTED]]))
    if untested:
        log.warn(
            f"The validators have no held-out score for {listing(untested)}: an author needs two works for "
            "one to be held out. Add works."
        )
    # A rewrite shares its source's words, so it goes before a validator that has not seen the source.
    fold_of_unit = dict(zip(units[human], by_work, strict=True))
    tied = np.array([fold_of_unit.get(unit, UNTESTED) for unit in units[generated]], dtype=int)
    seen = np.isin(units[generated], units[human[by_work == UNTESTED]])
    if seen.any():
        log.warn(
            f"The validators leave out {seen.sum():,} of the LLMs' texts: they are tied to a work that "
            "cannot be held out, whose content would decide where they go. Add other works by its author."
        )
    generated, tied = generated[~seen], tied[~seen]
    trials = [
        (human[by_work != fold], {HELD_OUT: human[by_work == fold], TRANSFER: generated[tied == fold]})
        for fold in tested_folds(by_work)
    ]
    if len(set(units[human])) < len(human):
        at_random = assign_folds(authors[human], np.arange(len(human)), options.folds, options.seed)
        trials += [
            (human[at_random != fold], {HELD_OUT_RANDOM: human[at_random == fold]})
            for fold in tested_folds(at_random)
        ]
    if (tied == UNTESTED).any():
        trials.append((human, {TRANSFER: generated[tied == UNTESTED]}))

    verdicts = []
    # One fit at a time: liblinear draws from a generator that threads would share.
    with log.stage("Training validators", len(validators) * len(trials)) as advance, threadpool_limits(1):
        for validator, counts in validators.items():
            terms = counts.matrix if options.classifier == "svm" else _frequencies(counts)
            for train, tests in trials:
                rows = np.concatenate(list(tests.values()))
                splits = np.repeat(list(tests), [len(tested) for tested in tests.values()])
                predicted = _judge(terms, authors, train, rows, options)
                verdicts.append(
                    texts.iloc[rows].assign(validator=validator, split=splits, predicted=predicted)
                )
                advance(1)
    found = pd.concat(verdicts).sort_index(kind="stable")
    found = found.sort_values(["validator", "split"], kind="stable", ignore_index=True)
    candidates = list(dict.fromkeys(authors[human]))
    keys = ["validator", "split", "group", "author", "generator", "predicted"]
    return {
        "transfer": score_table(found, candidates),
        "transfer_confusion": found.groupby(keys, sort=False).size().reset_index(name="n"),
        "transfer_texts": found[["validator", "split", "id", "group", "predicted"]],
    }


def _frequencies(counts: Counts) -> csr_array:
    """Return each term's share of each text."""
    matrix = counts.matrix.astype(np.float32)
    matrix.data /= np.repeat(np.maximum(counts.totals, 1).astype(np.float32), np.diff(matrix.indptr))
    return matrix


def _judge(
    terms: csr_array, authors: np.ndarray, train: np.ndarray, rows: np.ndarray, options: TransferOptions
) -> np.ndarray:
    """Return the author that each text of `rows` is given to, by a classifier fitted on those of `train`."""
    if options.classifier == "svm":
        return svm_verdicts(terms, train, authors[train], options.seed)[rows]
    return ridge_verdicts(terms[train], authors[train], terms[rows])
