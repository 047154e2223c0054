"""From the evidence on a span, be it a passage, a stretch or a whole text, to its score and its answer."""

from dataclasses import asdict
from statistics import NormalDist

import numpy as np
import pandas as pd

from stylescope.analyses.detection.llm.signs import Range, anyones_range
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.methods.calibration import spread_of_mean, threshold

YES, MAYBE, NO = "yes", "maybe", "no"
_UNUSUAL = 1.8  # the standard score of signs that about one in twenty of an author's texts passes
_CORRELATION = 0.25  # between passages of one book, in their distance from the author
# `likeness` runs from the corpus's people, at 0, to its imitations, at 1. The classifier puts people whom it
# has not seen anywhere up to about half way, so only what lies beyond adds to the signs, at this rate.
_STRANGERS, _GAIN, _MOST_LIKENESS = 0.45, 5.0, 1.2
_LEAST_SIGNS = -0.3  # so that a text as like the imitations as they are themselves needs no other sign
_ALIKE = 0.7  # the likeness that an accusation needs where the signs alone could not bring one


class Scoring:
    """Scores spans against one author's `passages` of one length, and the author's range of signs, `own`.

    A table of spans has `words`, `signs`, and any other kinds of evidence as means of standard scores. `gap`
    is the known imitations' `learnt`.
    """

    def __init__(self, passages: pd.DataFrame, own: Range, gap: float, config: DetectConfig) -> None:
        self._own, self._anyone, self._gap = own, anyones_range(own), gap
        self._passage_words = passages["words"].max()
        weights = {
            kind: weight for kind, weight in asdict(config.weights).items() if weight and kind in passages
        }
        self._weights = pd.Series(weights or {"style": 1.0})
        if len(self._weights) > 1:
            correlations = passages[self._weights.index].corr().fillna(0).clip(lower=0).to_numpy(copy=True)
            np.fill_diagonal(correlations, 1)
            self._weights /= np.sqrt(self._weights @ correlations @ self._weights)
        else:
            self._weights /= self._weights
        self.rate = config.false_accusations
        self.anyones_threshold = -NormalDist().inv_cdf(self.rate)
        self.held_out = self.score(passages)
        self.threshold = threshold(self.held_out, self.rate)

    def score(self, spans: pd.DataFrame) -> np.ndarray:
        """Return the weighted evidence as a standard score, or if higher, the signs with what was learnt."""
        weighted = sum(weight * self._standard(spans, str(kind)) for kind, weight in self._weights.items())
        return np.fmax(weighted, self._with_learnt(spans))

    def answers(self, spans: pd.DataFrame, limit: float, *, listed: bool) -> np.ndarray:
        """Return `yes`, `maybe` or `no` for each span. Signs alone accuse only in a `listed` language.

        Being unlike the author is no sign of an LLM, so whatever the weights, it accuses nobody by itself.
        """
        signs, likeness = self._standard(spans, "style"), self._likeness(spans)
        if "predictability" in spans:
            signs = np.maximum(signs, self._standard(spans, "predictability"))
        learnt = np.where(listed | (likeness > _ALIKE), self._with_learnt(spans), np.nan)
        clear = (listed & (signs > self.anyones_threshold)) | (learnt > self.anyones_threshold)
        unusual = np.maximum(signs, self._own.score(spans["signs"].to_numpy(), spans["words"].to_numpy()))
        suspect = clear | (unusual > _UNUSUAL) | self.like_known(spans)
        return np.select([clear & (self.score(spans) > limit), suspect], [YES, MAYBE], NO)

    def like_known(self, spans: pd.DataFrame) -> np.ndarray:
        """Return which spans are like the known imitations."""
        return self._likeness(spans) > (_STRANGERS + _ALIKE) / 2

    def _likeness(self, spans: pd.DataFrame) -> np.ndarray:
        return spans["learnt"].to_numpy() / self._gap if "learnt" in spans else np.full(len(spans), np.nan)

    def _standard(self, spans: pd.DataFrame, kind: str) -> np.ndarray:
        """Return one kind of evidence as a standard score at each span's length."""
        words = spans["words"].to_numpy()
        if kind == "style":
            return self._anyone.score(spans["signs"].to_numpy(), words)
        return spans[kind].to_numpy() / spread_of_mean(_CORRELATION, words / self._passage_words)

    def _with_learnt(self, spans: pd.DataFrame) -> np.ndarray:
        added = _GAIN * (np.minimum(self._likeness(spans), _MOST_LIKENESS) - _STRANGERS)
        return np.maximum(self._standard(spans, "style"), _LEAST_SIGNS) + added
