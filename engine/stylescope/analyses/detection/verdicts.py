"""From the evidence on passages to a score and a verdict for each text that is claimed for one author."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from stylescope.analyses.detection.evidence import Evidence
from stylescope.analyses.detection.measures import Measures
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.methods import calibration
from stylescope.runtime.errors import InputError

VERDICTS = ("author", "imitation", "other", "undecided")
AUTHOR, IMITATION, OTHER, UNDECIDED = VERDICTS
ROLLING = 5  # passages
# The signs of an LLM that an accusation needs, in standard deviations at the text's length; but at least
# so many of a single passage's, since human authors differ by nearly that much however long the text.
_SIGNS, _LEAST_SIGNS = 1.5, 1.0
# Human authors differ little in predictability, so a text this far out is no other author's either.
_NOT_HUMAN = 3.0
_FAR_BELOW = 2.0  # standard deviations under the author's lowest score
_FITS_RIVAL = 1.645  # the 95th percentile of a normal distribution


class _Scale:
    """A weighted sum of the kinds of evidence, in standard deviations of the author's held-out passages."""

    def __init__(
        self, z: pd.DataFrame, weights: dict[str, float], own: np.ndarray, pairs: np.ndarray
    ) -> None:
        total = z.reindex(columns=list(weights), fill_value=0.0).to_numpy() @ np.array([*weights.values()])
        self.passages = calibration.standardise(total[:, None], own)[:, 0]
        self.held_out = self.passages[own]
        self.correlation = calibration.neighbour_correlation(self.held_out, pairs)

    def spread(self, length: float) -> float:
        return calibration.spread_of_mean(self.correlation, length)

    def score(self, rows: np.ndarray, length: float) -> float:
        """Of the text that these passages make up, which is `length` passages long."""
        return float(self.passages[rows].mean() / self.spread(length))


class Judge:
    """Judges `texts`, which are claimed for `author` and were cut to the evidence's length."""

    def __init__(
        self, evidence: Evidence, author: str, texts: pd.DataFrame, measures: Measures, config: DetectConfig
    ) -> None:
        self._evidence, self._author, self._texts = evidence, author, texts
        self._rate = config.false_accusations
        asked = evidence.rows["number"].isin(texts.index).to_numpy()
        chosen = evidence.held_out(author) | asked
        self._rows, self._own = evidence.rows[chosen], evidence.held_out(author)[chosen]
        self._features, self._z = evidence.weigh(author, chosen, measures)
        self._starts = self._rows["start"].to_numpy(float)

        weights = asdict(config.weights)
        if not any(weight and kind in self._z for kind, weight in weights.items()):
            raise InputError("weights.impostors needs a second author in the corpus. Set another weight too.")
        self._scales = [self._scale(weights)]
        if "learnt" in self._z:
            # Kept apart, so that an LLM unlike the known ones is still caught by the rest.
            self._scales.append(self._scale({"learnt": 1}))
        self._signs = self._scale({"style": 1, "predictability": 1})
        self._predictability = self._scale({"predictability": 1}).passages
        # Another writer may be one whom the corpus has, or a stranger.
        self._unlike = [self._scale({"phrasing": 1})]
        if "rivalry" in self._z:
            self._unlike.append(self._scale({"rivalry": 2, "impostors": 1}))
        unlike = np.max([scale.held_out for scale in self._unlike], axis=0)
        self._most_unlike = calibration.threshold(unlike, self._rate)
        self._range = np.max([scale.held_out for scale in self._scales], axis=0)
        self._threshold = calibration.threshold(self._range, self._rate)

    def _scale(self, weights: dict[str, float]) -> _Scale:
        return _Scale(self._z, weights, self._own, self._rows["pair"].to_numpy()[self._own])

    def _score(self, rows: np.ndarray) -> tuple[float, float]:
        """The score of a run of passages, and its length in passages that do not overlap."""
        starts = self._starts[rows]
        length = min(len(rows), 1 + (starts[-1] - starts[0]) / self._evidence.words)
        return max(scale.score(rows, length) for scale in self._scales), length

    def tables(self) -> dict[str, pd.DataFrame]:
        """`detection` is indexed as the texts are."""
        numbers = self._rows.loc[~self._own, "number"].astype(int)
        places = np.flatnonzero(~self._own)
        texts = {number: places[rows] for number, rows in numbers.groupby(numbers).indices.items()}
        passages = self._passages(texts.values())
        passages.insert(0, "id", numbers.map(self._texts["id"]))
        verdicts = pd.DataFrame(
            [self._judge(rows, self._texts.at[n, "nearest"]) for n, rows in texts.items()], list(texts)
        )
        verdicts["flagged"] = (passages["rolling"] > self._threshold).groupby(numbers).mean()
        verdicts = verdicts.join(self._z[~self._own].groupby(numbers).mean())
        verdicts["unused_words"] = self._evidence.unused_words(
            self._author, (self._rows.index.to_numpy()[rows] for rows in texts.values())
        )
        own, label = self._rows[self._own], {"author": self._author, "passage_words": self._evidence.words}
        summary = {
            "held_out": "works" if own["by_work"].all() else "parts",
            "works": own["work"].nunique(),
            "passages": len(own),
            "correlation": self._scales[0].correlation,
            "threshold": self._threshold,
            "least_p": 1 / (len(own) + 1),
        }
        return {
            "detection": verdicts,
            "detection_features": self._against_the_author(passages["id"]),
            "detection_passages": passages,
            "detection_ranges": pd.DataFrame([label | summary]),
            "detection_held_out": pd.DataFrame(label | {"work": own["work"], "score": self._range}),
        }

    def _against_the_author(self, ids: pd.Series) -> pd.DataFrame:
        """Each feature of each text, beside its mean and deviation in the author's passages."""
        means = self._features[~self._own].groupby(ids, sort=False).mean().rename_axis(columns="feature")
        table, own = means.stack().reset_index(name="value"), self._features[self._own]
        mean, sd = table["feature"].map(own.mean()), table["feature"].map(own.std())
        return table.assign(author_mean=mean, author_sd=sd, z=(table["value"] - mean) / sd.where(sd > 1e-9))

    def _passages(self, texts: Iterable[np.ndarray]) -> pd.DataFrame:
        """Each questioned passage's score, alone and with its neighbours."""
        rolling = [
            self._score(rows[first : first + ROLLING])[0]
            for rows in texts
            for first in np.clip(np.arange(len(rows)) - ROLLING // 2, 0, max(len(rows) - ROLLING, 0))
        ]
        asked = self._rows[~self._own]
        return pd.DataFrame(
            {
                "first_word": asked["start"].astype(int) + 1,
                "last_word": asked["start"].astype(int) + self._evidence.words,
                "score": np.max([scale.passages[~self._own] for scale in self._scales], axis=0),
                "rolling": rolling,
                "opening": [" ".join(text.split(" ")[:8])[:60] for text in asked["text"]],
            }
        )

    def _judge(self, rows: np.ndarray, nearest: str) -> dict[str, Any]:
        score, length = self._score(rows)
        verdict, reason = self._verdict(rows, score, length, nearest)
        return {
            "score": score,
            "verdict": verdict,
            "p": calibration.p_value(score, self._range),
            "threshold": self._threshold,
            "reason": reason,
            "llm_signs": self._signs.passages[rows].mean(),
        }

    def _verdict(self, rows: np.ndarray, score: float, length: float, nearest: str) -> tuple[str, str]:
        author, rival = self._author, nearest if nearest != self._author else ""
        if np.isnan(self._threshold):
            return UNDECIDED, f"the corpus has too little by {author} for this rate of false accusations"
        outside, learnt = score > self._threshold, self._evidence.learnt
        if not outside and self._scales[0].score(rows, length) < self._scales[0].held_out.min() - _FAR_BELOW:
            return UNDECIDED, f"far below the range of {author}, as repeated or copied text is"
        if not outside and max(scale.score(rows, length) for scale in self._unlike) <= self._most_unlike:
            return AUTHOR, f"within the range of {author}" + f", though nearer to {rival}" * bool(rival)
        if outside and learnt is not None and learnt[self._rows.index[rows]].mean() > 0:
            return IMITATION, f"outside the range of {author}, and like the known imitations"
        if rival and self._fits(rival, rows, length) and self._predictability[rows].mean() < _NOT_HUMAN:
            return OTHER, f"unlike {author}, and within the range of {rival}"
        if self._signs.passages[rows].mean() > max(_SIGNS * self._signs.spread(length), _LEAST_SIGNS):
            if outside:
                return IMITATION, f"outside the range of {author}, with the signs of an LLM"
            return UNDECIDED, f"unlike {author}, with signs of an LLM, but not enough to pass the threshold"
        nearer = f", and nearer to {rival}" if rival else ""
        return OTHER, f"unlike {author}{nearer}, but without clear signs of an LLM"

    def _fits(self, rival: str, rows: np.ndarray, length: float) -> bool:
        """Whether the phrasing is as usual for another author of the corpus as their own held-out text's."""
        surprisal = self._evidence.phrasing[rival]
        own = surprisal[self._evidence.rows.index[self._evidence.held_out(rival)]]
        spread = own.std() * calibration.spread_of_mean(calibration.LEAST_CORRELATION, length)
        return bool(surprisal[self._rows.index[rows]].mean() <= own.mean() + _FITS_RIVAL * spread)
