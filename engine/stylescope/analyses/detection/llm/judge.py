"""The tables on the texts of one claim."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from stylescope.analyses import Tables
from stylescope.analyses.detection.llm.known import LEAST_PASSAGES
from stylescope.analyses.detection.llm.readings import Claim, Readings
from stylescope.analyses.detection.llm.scoring import MAYBE, NO, YES, Scoring
from stylescope.analyses.detection.llm.signs import ORNATE, own_range
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.methods.calibration import p_values, standardise

_CHANCE = 1000  # words. A text has one more chance of a high stretch for each so many.
LEAST_STRETCH = 0.05  # of a text; a long genuine one has shorter stretches by chance


class Judge:
    """Judges the texts of one claim. Its rows of the readings are the author's passages, then theirs."""

    def __init__(self, claim: Claim, readings: Readings, config: DetectConfig) -> None:
        self._claim, self._readings, self._texts = claim, readings, readings.texts.iloc[claim.texts]
        self._places = [readings.places[number] for number in claim.texts]
        self._rows = np.concatenate([claim.own["row"].to_numpy(int), *self._places])
        self._own = np.arange(len(self._rows)) < len(claim.own)
        self._passages = readings.passages.iloc[self._rows].reset_index(drop=True)
        # For each questioned passage, its text's place in the claim.
        self._sizes = np.array([len(rows) for rows in self._places])
        self._numbers = np.repeat(np.arange(len(self._texts)), self._sizes)

        signs = self._passages["signs"].to_numpy()
        own = own_range(signs[self._own], claim.length, claim.own["unit"].nunique())
        self._features, self._kinds = (
            readings.features.iloc[self._rows].reset_index(drop=True),
            pd.DataFrame(),
        )
        if len(claim.own) >= LEAST_PASSAGES:
            raw = readings.evidence.weigh(
                claim.author, self._rows, claim.own["fold"].to_numpy(), readings.measures
            )
            self._kinds = pd.DataFrame(standardise(raw.to_numpy(), self._own), columns=raw.columns)
            self._features["phrasing"] = raw["phrasing"]
        if (predictability := readings.measures.predictability) is not None:
            self._features[predictability.columns] = predictability.to_numpy()[self._rows]
        self._kinds["style"] = (signs - own.mean) / own.sd
        if "learnt" in self._passages:
            self._kinds["learnt"] = self._passages["learnt"]
        self._spans = self._kinds.assign(signs=signs, words=claim.length)
        self._scoring = Scoring(self._spans[self._own], own, readings.gap, config)

    def tables(self) -> Tables:
        """Return this claim's part of each table. That of `detection` is indexed by the texts' places."""
        claim, scoring, passages = self._claim, self._scoring, self._passages_table()
        means = self._kinds[~self._own].groupby(self._numbers).mean().set_axis(claim.texts)
        spans = means.assign(signs=self._texts["signs"].to_numpy(), words=self._texts["words"].to_numpy())
        scores = scoring.score(spans)
        answers = scoring.answers(spans, scoring.threshold, listed=self._readings.listed)
        over = passages["rolling"].to_numpy() > scoring.threshold
        flagged = np.bincount(self._numbers, over) / self._sizes
        reasons = list(map(self._reason, answers, scoring.like_known(spans)))
        in_part = self._in_part(over) & (answers != YES if self._readings.listed else answers == NO)
        columns = {
            "score": scores,
            "p": p_values(scores, scoring.held_out),
            "threshold": scoring.threshold,
            "passage_words": claim.length,
            "flagged": flagged,
            "llm": np.where(in_part, MAYBE, answers),
            "llm_reason": np.where(in_part, "part of it has signs of an LLM", reasons),
            "llm_signs": spans["signs"],
            "llm_words": self._texts["llm_words"].to_numpy(),
            **dict(means.items()),
            "unused_words": self._readings.evidence.unused_words(self._rows[self._own], self._places),
        }
        label = {"author": claim.author, "passage_words": claim.length}
        return {
            "detection": pd.DataFrame(columns, claim.texts),
            "detection_features": self._features_table(),
            "detection_passages": passages,
            "detection_ranges": pd.DataFrame([label | self._range()]),
            "detection_held_out": pd.DataFrame(
                label | {"work": claim.own["work"], "score": scoring.held_out}
            ),
        }

    def _in_part(self, over: np.ndarray) -> np.ndarray:
        """Return which texts have stretches that are `over` the threshold for their signs of an LLM."""
        scoring, stretches = self._scoring, map(self._spans_of, self._readings.stretches)
        clear = [scoring.answers(spans, scoring.threshold, listed=True) == YES for spans in stretches]
        return np.bincount(self._numbers, over & np.any(clear, axis=0)) / self._sizes >= LEAST_STRETCH

    def _reason(self, answer: str, like_known: bool) -> str:
        if answer == NO and (self._readings.listed or "learnt" in self._passages):
            return "it has no signs of an LLM"
        if answer == NO:
            return "it has none of the few signs of an LLM that are known in this language"
        if answer == YES and like_known:
            return "it is like the known imitations"
        if answer == YES:
            return "it has more signs of an LLM than people show"
        if like_known:
            return "it is somewhat like the known imitations, as a person's text can be"
        found = f"it has more signs of an LLM than is usual for {self._claim.author}"
        if self._readings.listed:
            return f"{found}, but no more than some people show"
        return f"{found}, which in this language only imitations in the corpus could settle"

    def _range(self) -> dict[str, object]:
        """Return what the range rests on, and how the corpus's own passages fare."""
        own, scoring, listed = self._claim.own, self._scoring, self._readings.listed
        # The author's passages can raise the threshold, so they are tried against one that they did not set.
        answers = pd.Series(scoring.answers(self._spans[self._own], scoring.anyones_threshold, listed=listed))
        imitations = self._readings.imitations(self._claim.length)
        caught = pd.Series([], dtype=bool)
        if imitations is not None:
            spans = imitations.reindex(columns=self._spans.columns, fill_value=0.0)
            caught = pd.Series(scoring.answers(spans, scoring.threshold, listed=listed) == YES)
        return {
            "held_out": "works" if own["by_work"].any() else "parts",
            "works": own["unit"].nunique(),
            "passages": len(own),
            "correlation": ORNATE.correlation,
            "threshold": scoring.threshold,
            "least_p": 0.0,
            "accused": (answers == YES).mean(),
            "doubted": (answers == MAYBE).mean(),
            "imitations": len(caught),
            "caught": caught.mean(),
        }

    def _passages_table(self) -> pd.DataFrame:
        questioned = self._passages[~self._own]
        columns = {
            "id": self._texts["id"].to_numpy()[self._numbers],
            "first_word": questioned["start"] + 1,
            "last_word": questioned["start"] + self._claim.length,
            "score": self._scoring.score(self._spans[~self._own]),
            "rolling": self._rolling(),
            "opening": [" ".join(text.split(" ")[:8])[:60] for text in questioned["text"]],
        }
        return pd.DataFrame(columns)

    def _rolling(self) -> np.ndarray:
        """Return each passage's best score as the middle of a stretch, less what chance gives a long text."""
        spans = map(self._spans_of, self._readings.stretches)
        best = np.max([self._scoring.score(stretches) for stretches in spans], axis=0)
        chances = np.maximum(self._texts["words"].to_numpy() / _CHANCE, 1)
        by_chance = np.array([-NormalDist().inv_cdf(self._scoring.rate / count) for count in chances])
        return best - (by_chance - self._scoring.anyones_threshold)[self._numbers]

    def _spans_of(self, stretches: pd.DataFrame) -> pd.DataFrame:
        """Return the stretches around this claim's questioned passages, with the mean of their evidence."""
        own = stretches.iloc[self._rows[~self._own]]
        firsts, widths = np.arange(len(own)) - own["before"].to_numpy(), own["width"].to_numpy()
        totals = np.pad(self._kinds[~self._own].to_numpy().cumsum(axis=0), ((1, 0), (0, 0)))
        means = (totals[firsts + widths] - totals[firsts]) / widths[:, None]
        spans = np.column_stack([means, own["signs"], own["words"]])
        return pd.DataFrame(spans, columns=[*self._kinds, "signs", "words"])

    def _features_table(self) -> pd.DataFrame:
        """Return each feature of each text, beside its mean and deviation in the author's passages."""
        values = self._features[~self._own].groupby(self._numbers).mean().to_numpy()
        own, count = self._features[self._own], len(self._texts)
        mean, sd = own.mean().to_numpy(), own.std().to_numpy()
        columns = {
            "id": self._texts["id"].to_numpy().repeat(len(mean)),
            "feature": np.tile(own.columns, count),
            "value": values.ravel(),
            "author_mean": np.tile(mean, count),
            "author_sd": np.tile(sd, count),
            "z": ((values - mean) / np.where(sd > 1e-9, sd, np.nan)).ravel(),
        }
        return pd.DataFrame(columns)
