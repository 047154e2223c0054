"""From the evidence on passages to a score and a verdict for each text that is claimed for one author."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from stylescope.analyses import Tables
from stylescope.analyses.detection.llm.evidence import Evidence
from stylescope.analyses.detection.llm.measures import Measures
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.analyses.detection.verdicts import AUTHOR, IMITATION, OTHER, UNDECIDED
from stylescope.methods.calibration import LEAST_CORRELATION, Scale, p_value, spread_of_mean, threshold

_ROLLING = 5  # passages
# The signs of an LLM that an accusation needs, in standard deviations at the text's length; but at least
# so many of a single passage's, since human authors differ by nearly that much however long the text.
_SIGNS, _LEAST_SIGNS = 1.5, 1.0
# Human authors differ little in predictability, so a text this far out is no other author's either.
_NOT_HUMAN = 3.0
_FAR_BELOW = 2.0  # standard deviations under the author's lowest score
_FITS_RIVAL = 1.645  # the 95th percentile of a normal distribution


@dataclass(frozen=True)
class Claim:
    """The `texts` that are claimed for one author, and whose passages have the evidence's length."""

    author: str
    texts: pd.DataFrame
    evidence: Evidence

    @property
    def rows(self) -> np.ndarray:
        """A mask of the evidence's rows: the author's held-out passages, and those of the texts."""
        return (
            self.evidence.held_out(self.author)
            | self.evidence.rows["number"].isin(self.texts.index).to_numpy()
        )


class Judge:
    """Judges the texts of one claim. Here `rows` are places among the claim's passages."""

    def __init__(self, claim: Claim, measures: Measures, config: DetectConfig) -> None:
        self._author, self._texts, self._evidence = claim.author, claim.texts, claim.evidence
        self._passages = claim.evidence.rows[claim.rows]
        self._held_out = claim.evidence.held_out(claim.author)[claim.rows]
        self._features, self._z = claim.evidence.weigh(claim.author, claim.rows, measures)
        self._starts = self._passages["start"].to_numpy(float)

        self._weighted = self._scale(**asdict(config.weights))
        # What was learnt is kept apart, so that an LLM unlike the known ones is still caught by the rest.
        self._scales = [self._weighted, self._scale(learnt=1)] if "learnt" in self._z else [self._weighted]
        self._scores = np.max([scale.passages for scale in self._scales], axis=0)
        self._range = self._scores[self._held_out]
        self._threshold = threshold(self._range, config.false_accusations)
        self._signs = self._scale(style=1, predictability=1)
        self._predictability = self._scale(predictability=1)
        # Another writer may be a stranger, or one whom the corpus has.
        self._unlike = [self._scale(phrasing=1)]
        if "rivalry" in self._z:
            self._unlike.append(self._scale(rivalry=2, impostors=1))
        unlike = np.max([scale.held_out for scale in self._unlike], axis=0)
        self._unlike_threshold = threshold(unlike, config.false_accusations)

    def _scale(self, **weights: float) -> Scale:
        return Scale(self._z, weights, self._held_out, self._passages["pair"].to_numpy()[self._held_out])

    def _length(self, rows: np.ndarray) -> float:
        """Return the length of a run of passages, in passages that do not overlap."""
        return min(len(rows), 1 + np.ptp(self._starts[rows]) / self._evidence.length)

    def _score(self, rows: np.ndarray, scales: list[Scale]) -> float:
        """Return the highest score of a run of passages on these scales."""
        return max(scale.score(rows, self._length(rows)) for scale in scales)

    def tables(self) -> Tables:
        """Return this claim's part of each table. That of `detection` is indexed as the texts are."""
        own, questioned = self._passages[self._held_out], self._passages[~self._held_out]
        numbers = questioned["number"].astype(int)
        ids = numbers.map(self._texts["id"]).rename("id")
        places = self._passages.groupby("number").indices
        texts = [np.asarray(places[number]) for number in self._texts.index]
        passages = pd.DataFrame(
            {
                "id": ids,
                "first_word": questioned["start"].astype(int) + 1,
                "last_word": questioned["start"].astype(int) + self._evidence.length,
                "score": self._scores[~self._held_out],
                "rolling": [score for rows in texts for score in self._rolling(rows)],
                "opening": [" ".join(text.split(" ")[:8])[:60] for text in questioned["text"]],
            }
        )
        verdicts = pd.DataFrame(map(self._judge, texts, self._texts["nearest"]), self._texts.index)
        verdicts["flagged"] = (passages["rolling"] > self._threshold).groupby(numbers).mean()
        verdicts = verdicts.join(self._z[~self._held_out].groupby(numbers).mean())
        in_evidence = (self._passages.index.to_numpy()[rows] for rows in texts)
        verdicts["unused_words"] = self._evidence.unused_words(self._author, in_evidence)

        label = {"author": self._author, "passage_words": self._evidence.length}
        summary = {
            "held_out": "works" if own["by_work"].all() else "parts",
            "works": own["work"].nunique(),
            "passages": len(own),
            "correlation": self._weighted.correlation,
            "threshold": self._threshold,
            "least_p": 1 / (len(own) + 1),
        }
        return {
            "detection": verdicts,
            "detection_features": self._features_table(ids),
            "detection_passages": passages,
            "detection_ranges": pd.DataFrame([label | summary]),
            "detection_held_out": pd.DataFrame(label | {"work": own["work"], "score": self._range}),
        }

    def _features_table(self, ids: pd.Series) -> pd.DataFrame:
        """Return each feature of each text, beside its mean and deviation in the author's passages."""
        means = self._features[~self._held_out].groupby(ids, sort=False).mean()
        table = means.rename_axis(columns="feature").stack().reset_index(name="value")
        own = self._features[self._held_out]
        mean, sd = table["feature"].map(own.mean()), table["feature"].map(own.std())
        return table.assign(author_mean=mean, author_sd=sd, z=(table["value"] - mean) / sd.where(sd > 1e-9))

    def _rolling(self, rows: np.ndarray) -> list[float]:
        """Return for each passage of a text the score of the `_ROLLING` passages around it."""
        firsts = np.clip(np.arange(len(rows)) - _ROLLING // 2, 0, max(len(rows) - _ROLLING, 0))
        return [self._score(rows[first : first + _ROLLING], self._scales) for first in firsts]

    def _judge(self, rows: np.ndarray, nearest: str) -> dict[str, Any]:
        score = self._score(rows, self._scales)
        verdict, reason = self._verdict(
            rows, score > self._threshold, "" if nearest == self._author else nearest
        )
        return {
            "score": score,
            "verdict": verdict,
            "p": p_value(score, self._range),
            "threshold": self._threshold,
            "reason": reason,
            "llm_signs": self._signs.passages[rows].mean(),
            "llm": "yes" if verdict == IMITATION else "no",
            "llm_reason": "it has the signs of an LLM" if verdict == IMITATION else "no signs of an LLM",
        }

    def _verdict(self, rows: np.ndarray, outside: bool, rival: str) -> tuple[str, str]:
        """Return the verdict and its reason, by the first rule that fits. A `rival` is a nearer author."""
        author, learnt = self._author, self._evidence.learnt
        if np.isnan(self._threshold):
            return UNDECIDED, f"the corpus has too little by {author} for this rate of false accusations"
        if not outside and self._score(rows, [self._weighted]) < self._weighted.held_out.min() - _FAR_BELOW:
            return UNDECIDED, f"far below the range of {author}, as repeated or copied text is"
        if not outside and self._score(rows, self._unlike) <= self._unlike_threshold:
            nearer = f", though nearer to {rival}" if rival else ""
            return AUTHOR, f"within the range of {author}{nearer}"
        if outside and learnt is not None and learnt[self._passages.index[rows]].mean() > 0:
            return IMITATION, f"outside the range of {author}, and like the known imitations"
        if rival and self._fits(rival, rows) and self._predictability.passages[rows].mean() < _NOT_HUMAN:
            return OTHER, f"unlike {author}, and within the range of {rival}"
        if self._score(rows, [self._signs]) > _SIGNS and self._signs.passages[rows].mean() > _LEAST_SIGNS:
            if outside:
                return IMITATION, f"outside the range of {author}, with the signs of an LLM"
            return UNDECIDED, f"unlike {author}, with signs of an LLM, but not enough to pass the threshold"
        nearer = f", and nearer to {rival}" if rival else ""
        return OTHER, f"unlike {author}{nearer}, but without clear signs of an LLM"

    def _fits(self, rival: str, rows: np.ndarray) -> bool:
        """Return whether the phrasing is as usual for another author as their own held-out text's is."""
        surprisal = self._evidence.phrasing[rival]
        own = surprisal[np.flatnonzero(self._evidence.held_out(rival))]
        spread = own.std() * spread_of_mean(LEAST_CORRELATION, self._length(rows))
        return bool(surprisal[self._passages.index[rows]].mean() <= own.mean() + _FITS_RIVAL * spread)
