"""Scores questioned texts against every author, at the length that the corpus can calibrate."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses.detection.authorship.blocks import (
    SIZES,
    KnownBlocks,
    Model,
    block_of_token,
    cut_evenly,
    largest_sizes,
    run_means,
)
from stylescope.analyses.detection.authorship.calibration import Calibration, as_other_works
from stylescope.analyses.detection.authorship.known import Known
from stylescope.analyses.detection.authorship.markers import Markers
from stylescope.analyses.detection.authorship.trials import Trials
from stylescope.methods.profiles import means_by
from stylescope.text.streams import Stream, places_in_runs

_BATCH = 1000  # passages
_SHORT_AUTHORS = 0.1  # the share who may have too little text for the blocks of a claim for another


@dataclass(frozen=True)
class TextBlocks:
    """The `roots` of questioned texts' blocks. Each text has `counts` of them, from its `firsts` on."""

    roots: csr_array
    firsts: np.ndarray
    counts: np.ndarray


class Scale:
    """The models and calibrations for blocks of one size, each made when it is first needed."""

    def __init__(self, known: Known, markers: Markers, size: int, seed: int) -> None:
        self.blocks, self.size, self._seed = KnownBlocks(known, markers, size, seed), size, seed
        self.trials = Trials(self.blocks, seed)
        self.cases: dict[int, pd.DataFrame] = {}
        self._calibrations: dict[int, Calibration] = {}

    def calibration(self, run: int) -> Calibration:
        """Return the calibration for passages of so many blocks."""
        if run not in self.cases:
            one_work = self.blocks.known.one_work
            self.cases[run] = as_other_works(self.trials.cases(run), one_work, self._seed)
            self._calibrations[run] = Calibration(self.cases[run], one_work)
        return self._calibrations[run]

    def cut(self, texts: Stream) -> TextBlocks:
        counts = cut_evenly(texts.lengths, self.size)
        of_token = block_of_token(texts.texts, texts.places, texts.lengths, self.size)
        return TextBlocks(self.blocks.markers.roots(texts, of_token), np.cumsum(counts) - counts, counts)

    def model(self, held_out: tuple[int, ...]) -> Model:
        """Return a model that knows nothing of these units. Its space is that of a trial without them."""
        left_out = self.blocks.units[:, list(held_out)].sum(axis=1) > 0
        if not left_out.any():
            return self.blocks.whole
        fold = np.bincount(self.blocks.folds[left_out]).argmax()
        return self.blocks.model(~left_out, self.blocks.without_fold[fold].space)


class Scales:
    """Chooses the size of block for each text, and keeps the scales that are in use."""

    def __init__(self, known: Known, markers: Markers, seed: int) -> None:
        self.known, self._markers, self._seed = known, markers, seed
        self.in_use: dict[int, Scale] = {}

    def __getitem__(self, size: int) -> Scale:
        if size not in self.in_use:
            self.in_use[size] = Scale(self.known, self._markers, size, self._seed)
        return self.in_use[size]

    @cached_property
    def _largest(self) -> np.ndarray:
        return largest_sizes(self.known)

    def sizes(self, words: np.ndarray, claimed: np.ndarray) -> np.ndarray:
        """Return the largest size that each text fills twice, and that its author and most others fill.

        `claimed` is -1 for a text that is claimed for nobody.
        """
        by_length = np.array(SIZES)[np.maximum(np.searchsorted(SIZES, words / 2, "right") - 1, 0)]
        usual = np.quantile(self._largest, _SHORT_AUTHORS, method="lower")
        return np.minimum(by_length, np.where(claimed < 0, usual, np.minimum(self._largest[claimed], usual)))


def whole_texts(
    model: Model, blocks: TextBlocks, texts: np.ndarray, run: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield batches of these texts, and their similarities (texts, authors).

    A text of over `run` blocks gets the mean of passages that cover it. That varies less than one passage
    does, so a calibration for one errs on the safe side.
    """
    passages = -(-blocks.counts[texts] // run)
    batches = np.cumsum(passages) // _BATCH
    for batch in np.unique(batches):
        chosen, counts = texts[batches == batch], passages[batches == batch]
        owners = np.repeat(np.arange(len(chosen)), counts)
        spare = blocks.counts[chosen] - run
        firsts = (
            blocks.firsts[chosen][owners]
            + places_in_runs(counts) * spare[owners] // np.maximum(counts - 1, 1)[owners]
        )
        yield chosen, means_by(owners, len(chosen)) @ passage_scores(model, blocks, firsts, run)


def passage_scores(model: Model, blocks: TextBlocks, firsts: np.ndarray, run: int) -> np.ndarray:
    """Return the similarities (passages, authors) of the runs of blocks that start at `firsts`."""
    means = run_means(firsts, np.full(len(firsts), run), blocks.roots.shape[0])
    return np.vstack(
        [model.similarity(means[at : at + _BATCH] @ blocks.roots) for at in range(0, len(firsts), _BATCH)]
    )
