"""How far passages lie from one author's. This tells a text from the author, not an LLM from a person."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses.detection.llm.known import LEAST_PASSAGES
from stylescope.analyses.detection.llm.measures import Measures
from stylescope.methods.bigrams import bigram_surprisal
from stylescope.methods.calibration import standardise
from stylescope.methods.delta import delta_from_mean
from stylescope.methods.folds import Scorer, score_out_of_fold
from stylescope.methods.impostors import impostor_margins
from stylescope.text.counts import Counts, count_tokens
from stylescope.text.words import tokens_in_order

_RIVALS, _FREQUENT = 4, 300  # authors, and words
_NEIGHBOURS = 3
_MOST_UNUSED = 8
_NO_FOLD = -1
_NAME = "<name>"
_STOPS = {".", "...", "!", "?", ":", "。"}


def count_passages(passages: Sequence[str], language: str) -> tuple[Counts, Counts]:
    """Return the counts of the words, without names, and the counts of the bigrams of all tokens."""
    tokens, bigrams = count_tokens([_masked_tokens(passage, language) for passage in passages])
    words = np.flatnonzero([token[0].isalpha() for token in tokens.terms])
    return Counts(tokens.matrix[:, words], tokens.terms[words], tokens.totals), bigrams


def _masked_tokens(passage: str, language: str) -> list[str]:
    """Return the words and marks in lower case. Names are masked: they tell books apart, not authors."""
    masked, previous = [], "."
    for token in tokens_in_order(passage, language):
        is_name = token[0].isupper() and token[1:2].isalpha() and previous not in _STOPS
        masked.append(_NAME if is_name else token.lower())
        previous = token
    return masked


def _used(counts: Counts, rows: np.ndarray) -> Counts:
    """Return the counts of these rows without the terms that they lack, so that other rows cost nothing."""
    matrix = counts.matrix[rows]
    columns, indices = np.unique(matrix.indices, return_inverse=True)
    narrow = csr_array((matrix.data, indices, matrix.indptr), (len(rows), len(columns)))
    return Counts(narrow, counts.terms[columns], counts.totals[rows])


class Evidence:
    """The words of some `passages`, which `rows` refer to. The rivals are a few of the corpus's `people`."""

    def __init__(self, passages: Sequence[str], people: pd.DataFrame, language: str, seed: int) -> None:
        sizes = people.groupby("author", sort=False).size()
        people = people[people["author"].isin(sizes.index[sizes >= LEAST_PASSAGES][:_RIVALS])]
        codes, distinct = pd.factorize(np.array([*passages, *people["text"]], object))
        words, bigrams = count_passages(distinct.tolist(), language)
        self._words, self._bigrams, self._seed = words.take(codes), bigrams.take(codes), seed
        authors, everyone = np.array([""] * len(passages) + people["author"].tolist()), np.arange(len(codes))
        self._rivals = np.array(people["author"].unique())
        if len(self._rivals):
            masks = [authors == rival for rival in self._rivals]
            self._surprisals = np.column_stack(
                [bigram_surprisal(self._bigrams, own, everyone) for own in masks]
            )
            # Roots, or one rare word would outweigh the rest of a short passage.
            roots = self._words.matrix[:, self._words.most_frequent(authors != "", _FREQUENT)].sqrt()
            spread = roots[authors != ""].toarray().std(axis=0)
            self._frequent = csr_array(roots / np.where(spread > 0, spread, 1))
            self._profiles = np.array([self._frequent[own].mean(axis=0) for own in masks])

    def weigh(self, author: str, rows: np.ndarray, folds: np.ndarray, measures: Measures) -> pd.DataFrame:
        """Return each kind of evidence for `rows`, before it is standardised. Higher is less like the author.

        The first rows are the author's, in these `folds`. Each is scored by models that lack its fold.
        """
        own = np.arange(len(rows)) < len(folds)
        held_out, folds = np.unique(folds).tolist(), np.append(folds, np.full((~own).sum(), _NO_FOLD))

        def against(score: Scorer) -> np.ndarray:
            every = np.ones(len(rows), bool)
            return score_out_of_fold(lambda seen, scored: score(seen & own, scored), folds, every, held_out)

        kinds = {"phrasing": against(partial(bigram_surprisal, _used(self._bigrams, rows)))}
        if measures.predictability is not None:
            # Either way: a small model finds plain LLM prose too easy, and a large LLM's ornament too hard.
            kinds["predictability"] = np.hypot(*standardise(measures.predictability.to_numpy()[rows], own).T)
        if measures.vectors is not None:
            kinds["embedding"] = against(partial(_distance_to_nearest, measures.vectors[rows]))
        others = self._rivals != author
        if others.any():
            kinds["impostors"] = against(partial(self._lead, self._frequent[rows].toarray(), others))
            kinds["rivalry"] = kinds["phrasing"] - self._surprisals[rows][:, others].min(axis=1)
        kinds["delta"] = against(partial(delta_from_mean, _used(self._words, rows)))
        return pd.DataFrame(kinds)

    def _lead(
        self, texts: np.ndarray, rivals: np.ndarray, seen: np.ndarray, scored: np.ndarray
    ) -> np.ndarray:
        return -impostor_margins(texts[scored], texts[seen].mean(axis=0), self._profiles[rivals], self._seed)

    def unused_words(self, own: np.ndarray, texts: Iterable[np.ndarray]) -> list[str]:
        """Return for each text's rows a few words that the `own` rows lack: most repeated, then longest."""
        matrix, words, found = self._words.matrix, self._words.terms, []
        used = set(matrix[own].indices.tolist())
        for rows in texts:
            cells = matrix[rows]
            columns, places = np.unique(cells.indices, return_inverse=True)
            totals = dict(zip(columns.tolist(), np.bincount(places, cells.data), strict=True))
            unused = sorted(
                (-totals[column], -len(words[column]), words[column]) for column in totals.keys() - used
            )
            found.append(" ".join(word for _, _, word in unused[:_MOST_UNUSED]))
        return found


def _distance_to_nearest(vectors: np.ndarray, seen: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """Return the cosine distance of the `scored` unit vectors to the nearest few of the `seen`."""
    return 1 - np.sort(vectors[scored] @ vectors[seen].T, axis=1)[:, -_NEIGHBOURS:].mean(axis=1)
