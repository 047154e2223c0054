"""Samples the corpus's passages, author by author, and says which of them are held out together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from stylescope.analyses.detection.settings import DetectConfig
from stylescope.corpus.overlaps import find_repeats
from stylescope.corpus.sampling import hash_ids
from stylescope.methods.folds import folds_by_size
from stylescope.text.levelling import level
from stylescope.text.passages import cut
from stylescope.text.sentences import split_sentences
from stylescope.text.words import word_count

FOLDS = 5
LEAST_PASSAGES = 10  # to fit a model of an author's words, or to learn from imitations
# A work that is more of the sample than this leaves too little to learn from when it is held out.
_LARGEST_WORK = 0.9
_CHARACTERS = 7  # a word, with room for what is lost between passages
_LEAST_STRETCH, _MOST_STRETCH = 3, 8  # passages that are read from one place in a long text
_MOST_PEOPLE, _MOST_OF_PEOPLE, _MOST_GENERATED = 100, 1500, 900  # authors, and then passages


class Known:
    """The corpus's passages. Only an author who is asked for is read, and of long books only a sample."""

    def __init__(self, table: pd.DataFrame, config: DetectConfig) -> None:
        self._config, self._samples = config, dict[str, pd.DataFrame]()
        self._genuine, self._generated = table[table["generator"] == ""], table[table["generator"] != ""]
        self._rows = self._genuine.groupby("author").indices
        self.authors, self.generators = list(self._rows), sorted(self._generated["generator"].unique())

    def by(self, author: str) -> pd.DataFrame:
        """Return a sample of the author's passages, which is empty if the texts do not fill one."""
        if author not in self._samples:
            texts, most = self._genuine.iloc[self._rows[author]], self._config.sample_size
            self._samples[author] = sample_passages(texts, most, self._config).assign(author=author)
        return self._samples[author]

    @cached_property
    def people(self) -> pd.DataFrame:
        """The samples of the authors with most text, whoever is claimed: the people that the corpus shows."""
        sizes = self._genuine["text"].str.len().groupby(self._genuine["author"]).sum()
        samples: list[pd.DataFrame] = []
        for author in sizes.sort_values(ascending=False, kind="stable").index[:_MOST_PEOPLE]:
            if len(samples) < 3 or sum(map(len, samples)) < _MOST_OF_PEOPLE:
                samples.append(self.by(author))
        return pd.concat(samples, ignore_index=True)

    @cached_property
    def imitations(self) -> pd.DataFrame:
        """A sample of each generator's passages, with the `generator`."""
        groups = self._generated.groupby("generator")
        samples = [
            sample_passages(texts, max(_MOST_GENERATED // len(groups), 1), self._config).assign(
                generator=name
            )
            for name, texts in groups
        ]
        return pd.concat(samples, ignore_index=True) if samples else pd.DataFrame()


def sample_passages(texts: pd.DataFrame, most: int, config: DetectConfig) -> pd.DataFrame:
    """Return up to `most` levelled passages, spread over the works, with their `unit`, `work` and `fold`."""
    words, rows = config.passage_words, []
    short: defaultdict[object, list[tuple[object, str, str]]] = defaultdict(list)
    for unit, work, text in _stretches(texts, most * words * _CHARACTERS, config):
        if word_count(text) < words:
            short[unit].append((unit, work, text))
        else:
            rows += [(unit, work, passage) for _, passage in cut(text, words)]
    rows += _joined([piece for pieces in short.values() for piece in pieces], words)
    passages = pd.DataFrame(rows, columns=["unit", "work", "text"]).drop_duplicates("text")
    if (texts["overlap"] >= 0).any():  # What two editions share counts once.
        passages = passages[~find_repeats(passages["text"])]
    drawn = _in_turns(hash_ids(passages["text"], config.seed), passages["unit"].to_numpy())[:most]
    return with_folds(passages.iloc[np.sort(drawn)])


def _stretches(texts: pd.DataFrame, budget: int, config: DetectConfig) -> Iterator[tuple[object, str, str]]:
    """Yield the unit, work and levelled text of each text, or of stretches that fill `budget` characters."""
    lengths, units = texts["text"].str.len().to_numpy(), texts["unit"].to_numpy()
    passage = config.passage_words * _CHARACTERS
    size = np.clip(budget // texts["unit"].nunique() // 2, _LEAST_STRETCH * passage, _MOST_STRETCH * passage)
    counts = np.maximum(lengths // size, 1) if lengths.sum() > budget else np.ones(len(texts), int)
    rows = np.repeat(np.arange(len(texts)), counts)
    places = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
    keys = pd.util.hash_array(hash_ids(texts["id"], config.seed)[rows] + places.astype(np.uint64))
    order, sizes = _in_turns(keys, units[rows]), (lengths // counts)[rows]
    drawn = np.sort(order[: np.searchsorted(sizes[order].cumsum(), budget) + 1])
    for row in np.unique(rows[drawn]):
        work, text = texts["work"].iat[row], str(texts["text"].iat[row])
        for stretch in drawn[rows[drawn] == row]:
            start = places[stretch] * sizes[stretch]
            levelled = level(text[start : start + sizes[stretch]])
            if start:  # The first sentence has lost its beginning.
                levelled = " ".join(islice(split_sentences(levelled), 1, None)) or levelled
            yield units[row], str(work), levelled


def _joined(pieces: list[tuple[object, str, str]], words: int) -> list[tuple[object, str, str]]:
    """Return the passages of short texts laid end to end, each with the unit and work that it starts in."""
    ends = np.cumsum([word_count(text) for _, _, text in pieces])
    passages = cut(" ".join(text for _, _, text in pieces if text), words)
    return [(*pieces[np.searchsorted(ends, start, "right")][:2], passage) for start, passage in passages]


def _in_turns(keys: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Return an order in which the units take turns, and each gives its rows by their random `keys`."""
    return np.lexsort((keys, pd.Series(keys).groupby(units).rank(method="first")))


def with_folds(passages: pd.DataFrame) -> pd.DataFrame:
    """Return the passages with their `fold`: whole works where `by_work`, and else parts of the text."""
    by_work = passages["unit"].value_counts().max() <= _LARGEST_WORK * len(passages)
    parts = np.arange(len(passages)) * FOLDS // max(len(passages), 1)
    folds = folds_by_size(passages["unit"], FOLDS) if by_work else parts
    return passages.assign(by_work=by_work, fold=folds).reset_index(drop=True)


def folds_of(passages: pd.DataFrame, held_out: Iterable[tuple[object, ...]]) -> list[frozenset[int]]:
    """Return for each tuple of units the folds in which these passages have any of them."""
    folds = defaultdict(set)
    for unit, fold in zip(passages["unit"], passages["fold"], strict=True):
        folds[unit].add(fold)
    return [frozenset(fold for unit in units for fold in folds[unit]) for units in held_out]
