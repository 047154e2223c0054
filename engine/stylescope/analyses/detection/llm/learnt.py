"""Learns to tell the corpus's generated texts from its people's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stylescope.analyses.detection.llm.known import FOLDS, LEAST_PASSAGES, folds_of

# The imitations are taken to lie at least so many standard deviations out, or a poor classifier's noise would
# accuse people. The fewer authors it has seen, the further out it puts a stranger, so the further they lie.
_LEAST_GAP, _FOR_STRANGERS = 3.0, 2.0


def can_learn(people: pd.DataFrame, imitations: pd.DataFrame) -> bool:
    """Return whether both have enough passages, and some outside any one fold."""
    return all(len(side) >= LEAST_PASSAGES and side["fold"].nunique() > 1 for side in (people, imitations))


class Classifier:
    """A linear SVM on character 3- to 5-grams for each fold of the people's and the imitations' passages."""

    def __init__(self, people: pd.DataFrame, imitations: pd.DataFrame, seed: int) -> None:
        from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
        from sklearn.svm import LinearSVC

        self._known = pd.concat([people, imitations], ignore_index=True)
        generated, folds = self._known.index >= len(people), self._known["fold"].to_numpy()
        self._hasher = HashingVectorizer(
            analyzer="char", ngram_range=(3, 5), n_features=2**18, alternate_sign=False, norm=None
        )
        counts = self._hasher.transform(self._known["text"])
        self._tfidf = TfidfTransformer(sublinear_tf=True).fit(counts)
        vectors = self._tfidf.transform(counts)
        models = [
            LinearSVC(class_weight="balanced", tol=0.01, random_state=seed).fit(
                vectors[folds != fold], generated[folds != fold]
            )
            for fold in range(FOLDS)
        ]
        self._weights = np.column_stack([model.coef_[0] for model in models])
        self._intercepts = np.array([model.intercept_[0] for model in models])
        decisions = (vectors @ self._weights + self._intercepts)[np.arange(len(folds)), folds]
        self._people = decisions[~generated].mean()
        self._spread = max(decisions[~generated].std(), 1e-6)
        # Where the imitations lie, on the scale of `decide`.
        measured = (decisions[generated].mean() - self._people) / self._spread
        self.gap = float(max(measured, _LEAST_GAP + _FOR_STRANGERS / people["author"].nunique()))
        self._held_out = dict(zip(self._known["text"], decisions, strict=True))

    def decide(self, texts: Sequence[str], held_out: Sequence[tuple[object, ...]]) -> np.ndarray:
        """Return how like the imitations each passage is, in standard deviations of people's held-out ones.

        It is judged by the models that lack its `held_out` units, or by all if none has seen them.
        """
        decisions = np.array([self._held_out.get(text, np.nan) for text in texts])
        new = np.flatnonzero(np.isnan(decisions)).tolist()
        if new:
            vectors = self._tfidf.transform(self._hasher.transform(texts[row] for row in new))
            lacking = folds_of(self._known, (held_out[row] for row in new))
            used = [[not folds or fold in folds for fold in range(FOLDS)] for folds in lacking]
            decisions[new] = np.average(vectors @ self._weights + self._intercepts, axis=1, weights=used)
        return (decisions - self._people) / self._spread
