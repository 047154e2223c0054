"""Trains and scores the validators: linear classifiers that learn the authors from human texts alone."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from stylescope.analyses.transfer.classifiers import ridge_verdicts, svm_verdicts
from stylescope.analyses.transfer.scores import HELD_OUT, HELD_OUT_RANDOM, TRANSFER, score_table
from stylescope.methods.folds import UNTESTED, assign_folds, tested_folds
from stylescope.runtime.cache import digest
from stylescope.runtime.cached_arrays import Arrays, arrays_key, cached_arrays
from stylescope.runtime.errors import listing
from stylescope.runtime.options import MOST_SEED, setting
from stylescope.text.counts import Counts
from stylescope.workspace import Workspace
from stylescope_kernels.backend import Backend

_MOST_THREADS = 4  # Each fit holds dense matrices of its own.


@dataclass
class TransferOptions:
    """The `transfer.*` config keys."""

    folds: int = setting(5, "Folds of the cross-validation", ge=2, le=100)
    seed: int = setting(42, "Seeds the folds and the validators", ge=0, le=MOST_SEED)
    classifier: str = setting(
        "ridge", "ridge is scaled and tuned in each fold; svm is the paper's", choices=("ridge", "svm")
    )


def transfer_tables(
    validators: Mapping[str, Callable[[], Counts]], texts: pd.DataFrame, work: Workspace
) -> dict[str, pd.DataFrame]:
    """Return scores, confusions and each text's verdict. A validator counts only if the cache lacks these.

    `texts` has the columns id, text, group, author, generator and unit. Its human authors are the candidates.
    """
    authors, units, log = texts["author"].to_numpy(), texts["unit"].to_numpy(), work.log
    options = work.options(TransferOptions)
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

    names, classes = np.unique(authors, return_inverse=True)
    turns = [(train, np.concatenate(list(tests.values()))) for train, tests in trials]
    rows = np.concatenate([tested for _, tested in turns])
    splits = [split for _, tests in trials for split, tested in tests.items() for _ in tested]
    verdicts = []
    with log.stage("Training validators", len(validators)) as advance, threadpool_limits(1):
        read = digest(work.language, work.backend.name, list(texts["text"]))
        for validator, count in validators.items():
            key = arrays_key(read, validator, asdict(options), classes, *chain.from_iterable(turns))
            judge = partial(_judge, count, classes, turns, options, work.backend)
            predicted = names[cached_arrays(work.resources.cache, "validators", key, judge)["classes"]]
            verdicts.append(texts.iloc[rows].assign(validator=validator, split=splits, predicted=predicted))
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
    count: Callable[[], Counts],
    classes: np.ndarray,
    turns: list[tuple[np.ndarray, np.ndarray]],
    options: TransferOptions,
    backend: Backend,
) -> Arrays:
    """Return the classes given to all tested rows. A turn has rows to train on, and rows to test."""
    counts = count()
    if options.classifier == "svm":
        # One fit at a time: liblinear draws from a generator that threads would share.
        found = [
            svm_verdicts(counts.matrix, train, classes[train], options.seed)[rows] for train, rows in turns
        ]
    else:
        terms, backend = _frequencies(counts), replace(backend, threads=min(backend.threads, _MOST_THREADS))
        found = backend.map(
            lambda turn: ridge_verdicts(terms[turn[0]], classes[turn[0]], terms[turn[1]]), turns
        )
    return {"classes": np.concatenate(found)}
