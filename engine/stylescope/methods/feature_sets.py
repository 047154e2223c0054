"""Ways to describe texts by numbers. Whatever a set learns, it learns from the training rows alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from stylescope.text.counts import Counts, count_ngrams
from stylescope_kernels.backend import Backend

AMNP_TERMS = 300


class FeatureSet(Protocol):
    def fit(self, train: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Return all texts' values (texts, features), and the features' names if they mean anything."""


@dataclass(frozen=True)
class Embedded:
    """An embedding model's vectors."""

    vectors: np.ndarray

    def fit(self, train: np.ndarray) -> tuple[np.ndarray, list[str]]:
        return self.vectors, []


@dataclass(frozen=True)
class Measured:
    """Measures. A gap takes the training median, and a measure that most texts lack is left out."""

    table: pd.DataFrame

    def fit(self, train: np.ndarray) -> tuple[np.ndarray, list[str]]:
        table = self.table.dropna(axis="columns", thresh=len(self.table) // 2 + 1)
        if table.isna().any(axis=None):
            table = table.fillna(table.iloc[train].median().fillna(0))
        return table.to_numpy(np.float32), list(table.columns)


@dataclass(frozen=True)
class Frequent:
    """The relative frequencies of the most frequent terms of each kind."""

    kinds: Mapping[str, Counts]
    terms: int

    def fit(self, train: np.ndarray) -> tuple[np.ndarray, list[str]]:
        chosen = {kind: counts.most_frequent(train, self.terms) for kind, counts in self.kinds.items()}
        return (
            np.hstack([self.kinds[kind].shares(columns) for kind, columns in chosen.items()]),
            [f"{kind} “{term}”" for kind in chosen for term in self.kinds[kind].terms[chosen[kind]]],
        )


def amnp(texts: Sequence[str], words: Counts, backend: Backend | None = None) -> Frequent:
    """Return the Author's Multilevel N-gram Profile (Mikros 2025, section 4.2)."""
    ngrams = count_ngrams(texts, (2, 3), backend)
    return Frequent({"bigram": ngrams[2], "trigram": ngrams[3], "word": words}, AMNP_TERMS)


def standardised_by_training(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    """Return the values standardised by the training rows, without the columns that are constant there."""
    values = values[:, np.ptp(values[train], axis=0) > 0]
    known = values[train].astype(np.float64)
    return ((values - known.mean(axis=0)) / known.std(axis=0)).astype(np.float32)
