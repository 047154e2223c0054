"""Cases whose truth is known: the corpus's own passages, scored by models that lack their work or author."""

from functools import cached_property

import numpy as np
import pandas as pd

from stylescope.analyses.detection.authorship.blocks import KnownBlocks, Model, run_means
from stylescope.analyses.detection.authorship.known import FOLDS
from stylescope.methods.profiles import means_by
from stylescope.text.streams import places_in_runs

# A passage claimed for its own author; for another, when its author is in the model; and when not.
GENUINE, RIVAL, STRANGER = "genuine", "rival", "stranger"
_STRANGER_FOLDS = 5
_MOST_PASSAGES = 300  # in a trial
_MOST_CLAIMS = 24  # authors with one work, and as many with several, whom a trial's passages are claimed for
_LONGEST_RUN = 8  # blocks


class Trials:
    """Holds out each fold of the works in turn, and then each fold of the authors."""

    def __init__(self, blocks: KnownBlocks, seed: int) -> None:
        self._blocks, self._seed = blocks, seed

    @cached_property
    def longest_run(self) -> int:
        """The most blocks that a held-out passage of a usual author can have."""
        blocks = self._blocks
        sizes = np.bincount(
            blocks.authors * FOLDS + blocks.folds, minlength=len(blocks.known.authors) * FOLDS
        )
        return int(min(np.median(sizes.reshape(-1, FOLDS).max(axis=1)), _LONGEST_RUN))

    @cached_property
    def _trials(self) -> list[tuple[np.ndarray, Model]]:
        """The mask of each trial's held-out blocks, and the model of the rest."""
        blocks, authors = self._blocks, len(self._blocks.known.authors)
        trials = [(blocks.folds == fold, model) for fold, model in enumerate(blocks.without_fold)]
        if authors > 2:  # A model needs two.
            folds = np.random.default_rng(self._seed).permutation(authors) % _STRANGER_FOLDS
            masks = [folds[blocks.authors] == fold for fold in np.unique(folds)]
            trials += [(held_out, blocks.model(~held_out)) for held_out in masks]
        return [(held_out, model) for held_out, model in trials if held_out.any()]

    def cases(self, run: int) -> pd.DataFrame:
        """Return a row for each claim about a passage of `run` blocks.

        It has the `kind`, the `score`, the true `author` and the `claimed` one, and the `trial`.
        `best_rival` is the passage's highest score for anyone but its author.
        """
        tables = [self._cases(held_out, model, run) for held_out, model in self._trials]
        return pd.concat([table.assign(trial=trial) for trial, table in enumerate(tables)], ignore_index=True)

    def _cases(self, held_out: np.ndarray, model: Model, run: int) -> pd.DataFrame:
        blocks, random = self._blocks, np.random.default_rng(self._seed)
        firsts, sizes = _passages(blocks, held_out, run, random)
        means = run_means(firsts, sizes, len(blocks.authors))
        scores, authors = model.similarity(means @ blocks.roots), blocks.authors[firsts]
        own = scores[np.arange(len(scores)), authors]

        # Nobody is tested with a text that is also listed as theirs.
        holders = (means_by(blocks.authors, scores.shape[1]) @ blocks.units).T
        scores[(means @ blocks.units @ holders).nonzero()] = np.nan
        best_rival = np.nan_to_num(scores, nan=-np.inf).max(axis=1)
        genuine = {"kind": GENUINE, "score": own, "author": authors, "claimed": authors}

        shuffled = pd.Series(random.permutation(scores.shape[1]))
        claimed = shuffled.groupby(blocks.known.one_work[shuffled]).head(_MOST_CLAIMS).to_numpy()
        others = {
            "kind": np.repeat(np.where(np.isnan(own), STRANGER, RIVAL), len(claimed)),
            "score": scores[:, claimed].ravel(),
            "author": np.repeat(authors, len(claimed)),
            "claimed": np.tile(claimed, len(authors)),
            "best_rival": np.repeat(best_rival, len(claimed)),
        }
        cases = pd.concat([pd.DataFrame(genuine).assign(best_rival=best_rival), pd.DataFrame(others)])
        return cases.dropna(subset="score")


def _passages(
    blocks: KnownBlocks, held_out: np.ndarray, run: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the first block and the size of passages that do not overlap, drawn evenly from the authors.

    An author who has less than `run` blocks gives one shorter passage.
    """
    rows, authors = np.flatnonzero(held_out), blocks.authors
    _, starts, totals = np.unique(authors[rows], return_index=True, return_counts=True)
    counts = np.maximum(totals // run, 1)
    firsts = np.repeat(rows[starts], counts) + places_in_runs(counts) * run
    sizes = np.repeat(np.minimum(totals, run), counts)
    order = random.permutation(len(firsts))
    writers = pd.Series(authors[firsts[order]])
    turns = writers.groupby(writers).cumcount().to_numpy()
    # Authors of one work and of several have a curve each, so a crowd of one kind must not oust the other.
    in_kind = writers.groupby([turns, blocks.known.one_work[writers]]).cumcount().to_numpy()
    drawn = np.sort(order[np.lexsort((np.where(turns == 0, in_kind, 0), turns))[:_MOST_PASSAGES]])
    return firsts[drawn], sizes[drawn]
