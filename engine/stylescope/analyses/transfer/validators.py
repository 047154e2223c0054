"""Trains and scores the validators: linear classifiers that learn the authors from human texts alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from stylescope.corpus.design import ALL
from stylescope.methods.folds import UNTESTED, assign_folds, tested_folds
from stylescope.methods.intervals import f1_interval, share_interval
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.runtime.options import MOST_SEED, setting

HELD_OUT, HELD_OUT_RANDOM, TRANSFER = "held_out", "held_out_random", "transfer"


@dataclass
class TransferOptions:
    """The `transfer.*` config keys."""

    folds: int = setting(5, "Folds of the cross-validation", ge=2, le=100)
    seed: int = setting(42, "Seeds the folds and the validators", ge=0, le=MOST_SEED)


def transfer_tables(
    validators: Mapping[str, csr_array], texts: pd.DataFrame, options: TransferOptions, log: Log
) -> dict[str, pd.DataFrame]:
    """Return scores, confusions and each text's verdict, from each validator's counts (texts, terms).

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
            "one to be held out. Add works. The split held_out_random has the same book on both sides."
        )
    # A rewrite shares its source's words, so it goes before a validator that has not seen the source.
    fold_of_unit = dict(zip(units[human], by_work, strict=True))
    tied = np.array([fold_of_unit.get(unit, UNTESTED) for unit in units[generated]], dtype=int)
    seen = np.isin(units[generated], units[human[by_work == UNTESTED]]).sum()
    if seen:
        log.warn(
            f"{seen:,} imitations are tied to an author's only work, which the validators were trained on, "
            "so shared content may decide where they go. Add other works by that author."
        )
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
            for train, tests in trials:
                predicted = _validate(counts, train, authors[train], options.seed)
                verdicts += [
                    texts.assign(validator=validator, split=split, predicted=predicted).iloc[rows]
                    for split, rows in tests.items()
                ]
                advance(1)
    found = pd.concat(verdicts).sort_index(kind="stable")
    found = found.sort_values(["validator", "split"], kind="stable", ignore_index=True)
    candidates = list(dict.fromkeys(authors[human]))
    keys = ["validator", "split", "group", "author", "generator", "predicted"]
    return {
        "transfer": _scores(found, candidates),
        "transfer_confusion": found.groupby(keys, sort=False).size().reset_index(name="n"),
        "transfer_texts": found[["validator", "split", "id", "group", "predicted"]],
    }


def _validate(counts: csr_array, train: np.ndarray, authors: np.ndarray, seed: int) -> np.ndarray:
    """Return each text's author by an SVM on the TF-IDF of the terms that two training texts have."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.svm import LinearSVC

    shared = np.flatnonzero(np.bincount(counts[train].indices, minlength=counts.shape[1]) >= 2)
    counts = counts[:, shared] if len(shared) else csr_array((counts.shape[0], 1))
    weights = TfidfTransformer().fit(counts[train]).transform(counts)
    weights.indices, weights.indptr = weights.indices.astype(np.int32), weights.indptr.astype(np.int32)
    return LinearSVC(class_weight="balanced", random_state=seed).fit(weights[train], authors).predict(weights)


def _scores(found: pd.DataFrame, candidates: list[str]) -> pd.DataFrame:
    """Return a row for each author and LLM, and for all. Texts in no candidate's style are left out."""
    scores = []
    for (validator, split), rows in found[found["author"].isin(candidates)].groupby(["validator", "split"]):
        generators = [ALL, *rows["generator"].unique()] if split == TRANSFER else [""]
        for generator in generators:
            cell = rows if generator == ALL else rows[rows["generator"] == generator]
            truth, predicted, units = (cell[name].to_numpy() for name in ("author", "predicted", "unit"))
            for author in (ALL, *(name for name in candidates if split != TRANSFER or name in truth)):
                own = (truth == author) | (author == ALL)
                accuracy = share_interval((truth == predicted)[own], units[own])
                f1 = f1_interval(truth, predicted, units, pd.unique(truth[own]))
                sizes = own.sum(), len(set(units[own]))
                scores.append((validator, split, author, generator, *accuracy, *f1, *sizes))
    names = "validator split author generator accuracy ci_low ci_high macro_f1 f1_low f1_high n works"
    return pd.DataFrame(scores, columns=names.split()).assign(chance=1 / len(candidates))
