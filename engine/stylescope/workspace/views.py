"""Views of a corpus: some of its texts, with what is read from them on demand and remembered."""

from functools import cached_property

import numpy as np
import pandas as pd

from stylescope.corpus.sampling import Sampler
from stylescope.corpus.schema import COLUMNS
from stylescope.corpus.ties import find_overlaps, note_overlaps, work_units
from stylescope.runtime.log import Log
from stylescope.text.counts import Counts, count_words
from stylescope.text.fitness import is_unsegmented
from stylescope.text.lazy import Texts, each
from stylescope.text.normalising import normalise
from stylescope.text.words import word_count

_UNCOUNTED = -1


class View:
    """A table of texts and labels, indexed from 0. `rows` are their places among the corpus's vectors.

    If the texts are passages of the corpus's, `whole` is the view of their whole texts, and `skipped` says
    how many words come before each.
    """

    def __init__(self, table: pd.DataFrame, seed: int, log: Log, overlaps: pd.Series | None = None) -> None:
        self.table = table[list(COLUMNS)]
        self.rows = np.arange(len(table))
        self.whole: View | None = None
        self.skipped = np.zeros(len(table), np.int64)
        self._seed, self._log, self._overlaps = seed, log, overlaps
        self._parent: tuple[View, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.table)

    def take(self, rows: np.ndarray) -> "View":
        """Return a view of some of these texts, given by their places here in rising order."""
        if len(rows) == len(self):
            return self
        view = View(self.table.iloc[rows].reset_index(drop=True), self._seed, self._log)
        view.rows, view._parent = self.rows[rows], (self, rows)
        view.skipped = self.skipped[rows]
        if self.whole is not None:
            view.whole = self.whole.take(rows)
        return view

    def with_passages(self, passages: list[str], skipped: np.ndarray) -> "View":
        """Return a view with a passage in place of each text. Ids and ties stay those of the whole texts."""
        view = View(self.table.assign(text=passages), self._seed, self._log)
        view.rows, view.whole, view.skipped = self.rows, self, skipped
        return view

    @cached_property
    def sampler(self) -> Sampler:
        """What picks the rows for an even sample of these texts."""
        return Sampler(self.table, self._seed)

    @cached_property
    def written(self) -> np.ndarray:
        """Whether each text is there to be read, and not withheld."""
        return (self.table["text"] != "").to_numpy()

    @cached_property
    def unsegmented(self) -> np.ndarray:
        """Whether each text is in a script without spaces whose words cannot be found."""
        return np.fromiter(map(is_unsegmented, each(self.table["text"])), bool, len(self))

    @cached_property
    def overlaps(self) -> pd.Series:
        """The works of the whole corpus that share much of their wording, as `find_overlaps` gives them."""
        if self.whole is not None:
            return self.whole.overlaps
        if self._parent:
            return self._parent[0].overlaps
        found = find_overlaps(self.table) if self._overlaps is None else self._overlaps
        note_overlaps(found, self._log)
        return found

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each text's length in words; 0 if it is withheld."""
        return self.lengths_of(np.arange(len(self)))

    def lengths_of(self, rows: np.ndarray) -> np.ndarray:
        """Return the `lengths` of these rows, and read no others. All views of a text share its count."""
        if self._parent:
            parent, places = self._parent
            return parent.lengths_of(places[rows])
        new = rows[self._lengths[rows] == _UNCOUNTED]
        self._lengths[new] = np.fromiter(map(word_count, Texts(self.table["text"], new)), np.int64, len(new))
        return self._lengths[rows]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.full(len(self), _UNCOUNTED, np.int64)

    @cached_property
    def units(self) -> np.ndarray:
        """Each text's unit of tied texts. Texts that this view leaves out can still tie two that it has."""
        if self.whole is not None:
            return self.whole.units
        if self._parent is None:
            return work_units(self.table, self.overlaps)
        parent, rows = self._parent
        return parent.units[rows]

    @cached_property
    def counts(self) -> Counts:
        """The counts of every word. If the wider view has counted already, its counts are shared."""
        if self._parent and "counts" in vars(self._parent[0]):
            parent, rows = self._parent
            return parent.counts.take(rows)
        with self._log.stage("Counting words"):
            return count_words(each(self.table["text"]))

    @cached_property
    def plain(self) -> pd.DataFrame:
        """The table with plain typography in `text`, and with each text's `unit` and length in `words`."""
        return self.table.assign(
            text=self.table["text"].map(normalise), unit=self.units, words=self.counts.totals
        )
