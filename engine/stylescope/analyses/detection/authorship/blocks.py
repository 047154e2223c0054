"""Texts cut into blocks of one size. A passage of any length is the mean of a run of blocks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses.detection.authorship.known import FOLDS, Known
from stylescope.analyses.detection.authorship.markers import Markers
from stylescope.methods.profiles import Space, fit_space, means_by
from stylescope.text.streams import places_in_runs

SIZES = (50, 200, 800)  # words. A longer block gives less weight to a word that is much repeated.
_FILLED = 0.75  # of a block


def cut_evenly(lengths: np.ndarray, size: int) -> np.ndarray:
    """Return how many blocks of about `size` words each text makes."""
    return np.maximum(np.round(lengths / size), 1).astype(int)


def block_of_token(texts: np.ndarray, places: np.ndarray, lengths: np.ndarray, size: int) -> np.ndarray:
    """Return each token's block, from its text and the words before it there."""
    counts = cut_evenly(lengths, size)
    return (np.cumsum(counts) - counts)[texts] + places * counts[texts] // lengths[texts]


def run_means(firsts: np.ndarray, sizes: np.ndarray, blocks: int) -> csr_array:
    """Return the matrix (runs, blocks) that averages runs of blocks."""
    columns = np.repeat(firsts, sizes) + places_in_runs(sizes)
    shares = np.repeat(1 / sizes, sizes).astype(np.float32)
    return csr_array((shares, columns, np.append(0, np.cumsum(sizes))), (len(firsts), blocks))


def largest_sizes(known: Known) -> np.ndarray:
    """Return for each author the largest size of block that two of their folds can fill."""
    by_fold = np.zeros((len(known.authors), FOLDS))
    np.add.at(by_fold, (known.pieces["author"], known.pieces["fold"]), known.pieces["words"])
    words = np.where(known.one_work, by_fold.sum(axis=1) / 2, np.sort(by_fold)[:, -2])
    return np.array(SIZES)[np.maximum(np.searchsorted(SIZES, words / _FILLED, "right") - 1, 0)]


@dataclass(frozen=True)
class Model:
    """A `space`, and in it the `profiles` of all authors, each the mean of so many `blocks`."""

    space: Space
    profiles: np.ndarray
    blocks: np.ndarray

    def similarity(self, passages: csr_array) -> np.ndarray:
        """Return each passage's similarity to each author; NaN for one of whom the model has nothing."""
        return self.space.similarity(self.space.place(passages), self.profiles, self.blocks)


class KnownBlocks:
    """The known texts in blocks of about `size` words, which lie in order of author and then of fold."""

    def __init__(self, known: Known, markers: Markers, size: int, seed: int) -> None:
        self.known, self.markers, self.size, self._seed = known, markers, size, seed
        stretches, texts, places = _stretches(known, size)
        lengths = stretches["words"].to_numpy()
        self._of_token = block_of_token(texts, places, lengths, size)
        self.roots = markers.roots(known.stream, self._of_token)
        labels = stretches.loc[stretches.index.repeat(cut_evenly(lengths, size))]
        self.authors, self.folds = labels["author"].to_numpy(), labels["fold"].to_numpy()

    @cached_property
    def units(self) -> csr_array:
        """A matrix (blocks, units) that is true where a block has text of a unit."""
        stream = self.known.stream
        changes = (np.diff(self._of_token, prepend=-1) != 0) | (np.diff(stream.texts, prepend=-1) != 0)
        cells = self._of_token[changes], self.known.pieces["unit"].to_numpy()[stream.texts[changes]]
        return csr_array(
            (np.ones(changes.sum(), bool), cells), (len(self.authors), self.known.units.max() + 1)
        )

    @cached_property
    def whole(self) -> Model:
        """The model of all the known text."""
        return self.model(np.ones(len(self.authors), bool))

    @cached_property
    def without_fold(self) -> list[Model]:
        """For each fold, the model of the others."""
        return [self.model(self.folds != fold) for fold in range(FOLDS)]

    def model(self, seen: np.ndarray, space: Space | None = None) -> Model:
        """Return the model of the blocks of a mask, in a `space` of their own unless one is given."""
        roots, authors, count = self.roots[seen], self.authors[seen], len(self.known.authors)
        if space is None:
            works = authors * FOLDS + np.where(self.known.one_work[authors], 0, self.folds[seen])
            columns = self.markers.choose(means_by(works, count * FOLDS) @ roots)
            space = fit_space(roots, authors, count, columns, self._seed)
        profiles = space.place(means_by(authors, count) @ roots)
        return Model(space, profiles, np.bincount(authors, minlength=count))


def _stretches(known: Known, size: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return the stretches that blocks are cut from, and each token's stretch and the words before it there.

    A stretch is a work, or the works of one fold that are too short for a block, or half of an only work.
    """
    pieces, stream = known.pieces, known.stream
    halved = known.one_work[pieces["author"]]
    fills_block = pieces.groupby("work")["words"].transform("sum") >= _FILLED * size
    keys = pieces[["author", "fold"]].assign(work=pieces["work"].where(fills_block & ~halved, -1))
    together = pieces["words"].groupby([keys[name] for name in keys])
    totals = together.transform("sum").to_numpy()
    first_half = np.where(halved, totals // 2, totals)

    places = stream.places + (together.cumsum() - pieces["words"]).to_numpy()[stream.texts]
    in_second = places >= first_half[stream.texts]
    second = keys.assign(fold=(keys["fold"] + 1) % FOLDS, words=totals - first_half)
    halves = pd.concat([keys.assign(words=first_half), second], ignore_index=True)
    grouped = halves[halves["words"] > 0].groupby(list(keys))
    numbers = grouped.ngroup().reindex(halves.index, fill_value=-1).to_numpy()
    texts = numbers[stream.texts + in_second * len(pieces)]
    return grouped.first().reset_index(), texts, places - in_second * first_half[stream.texts]
