"""From the evidence on passages to a score and a verdict for each text that is claimed for one author."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from stylescope.detection import calibration
from stylescope.detection.evidence import Evidence
from stylescope.detection.measures import Measures
from stylescope.detection.settings import DetectConfig

AUTHOR, IMITATION, OTHER, UNDECIDED = VERDICTS = ("author", "imitation", "other", "undecided")
ROLLING = 5  # passages
# The signs of an LLM that an accusation needs, in standard deviations at the text's length; but at least
# so many of a single passage's, since human authors differ by nearly that much however long the text.
_SIGNS, _LEAST_SIGNS = 1.5, 1.0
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
        self._asked = evidence.rows["number"].isin(texts.index).to_numpy()
        chosen = evidence.held_out(author) | self._asked
        self._rows, self._own = evidence.rows[chosen], evidence.held_out(author)[chosen]
        self._features, self._z = evidence.weigh(author, chosen, measures)
        self._starts = self._rows["start"].to_numpy(float)
        self._rivals: dict[str, pd.Series] = {}

        weights = asdict(config.weights)
        self._scales = [self._scale(weights)]
        if "learnt" in self._z:
            # Kept apart, so that an LLM unlike the known ones is still caught by the rest.
            self._scales.append(self._scale({"learnt": 1}))
        self._signs = self._scale({"style": 1, "predictability": 1})
        self._unlike = self._scale({"phrasing": 1, "impostors": 1})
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
        verdicts, features, passages = {}, [], []
        usual = self._features[self._own].agg(["mean", "std"])
        for number, rows in self._rows.groupby("number").indices.items():
            name = self._texts.at[number, "id"]
            passages.append(rolling := self._rolling(rows).assign(id=name))
            flagged = (rolling["rolling"] > self._threshold).mean()
            verdicts[int(number)] = self._judge(rows, self._texts.at[number, "nearest"]) | {
                "flagged": flagged
            }
            values = self._features.iloc[rows].mean()
            table = pd.DataFrame(
                {"value": values, "author_mean": usual.loc["mean"], "author_sd": usual.loc["std"]}
            )
            table["z"] = (values - table["author_mean"]) / table["author_sd"].where(table["author_sd"] > 1e-9)
            features.append(table.reset_index(names="feature").assign(id=name))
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
            "detection": pd.DataFrame.from_dict(verdicts, orient="index"),
            "detection_features": pd.concat(features).set_index("id").reset_index(),
            "detection_passages": pd.concat(passages).set_index("id").reset_index(),
            "detection_ranges": pd.DataFrame([label | summary]),
            "detection_held_out": pd.DataFrame(label | {"work": own["work"], "score": self._range}),
        }

    def _rolling(self, rows: np.ndarray) -> pd.DataFrame:
        starts = self._starts[rows].astype(int)
        firsts = np.clip(np.arange(len(rows)) - ROLLING // 2, 0, max(len(rows) - ROLLING, 0))
        return pd.DataFrame(
            {
                "first_word": starts + 1,
                "last_word": starts + self._evidence.words,
                "score": np.max([scale.passages[rows] for scale in self._scales], axis=0),
                "rolling": [self._score(rows[first : first + ROLLING])[0] for first in firsts],
                "opening": [" ".join(text.split(" ")[:8])[:60] for text in self._rows["text"].iloc[rows]],
            }
        )

    def _judge(self, rows: np.ndarray, nearest: str) -> dict[str, Any]:
        score, length = self._score(rows)
        verdict, reason = self._verdict(rows, score, length, nearest)
        mask = self._evidence.rows.index.isin(self._rows.index[rows])
        return {
            "score": score,
            "verdict": verdict,
            "p": calibration.p_value(score, self._range),
            "threshold": self._threshold,
            "reason": reason,
            "llm_signs": self._signs.passages[rows].mean(),
            **self._z.iloc[rows].mean(),
            "unused_words": " ".join(self._evidence.unused_words(self._author, mask)),
        }

    def _verdict(self, rows: np.ndarray, score: float, length: float, nearest: str) -> tuple[str, str]:
        author, rival = self._author, nearest if nearest != self._author else ""
        if np.isnan(self._threshold):
            return UNDECIDED, f"the corpus has too little by {author} for this rate of false accusations"
        if score <= self._threshold:
            if self._unlike.score(rows, length) <= calibration.threshold(self._unlike.held_out, self._rate):
                return AUTHOR, f"within the range of {author}"
        elif (learnt := self._evidence.learnt) is not None and learnt[self._rows.index[rows]].mean() > 0:
            return IMITATION, f"outside the range of {author}, and like the known imitations"
        elif rival and self._fits(rival, rows, length):
            return OTHER, f"outside the range of {author}, and within that of {rival}"
        elif self._signs.passages[rows].mean() > max(_SIGNS * self._signs.spread(length), _LEAST_SIGNS):
            return IMITATION, f"outside the range of {author}, with the signs of an LLM"
        nearer = f", and nearer to {rival}" if rival else ""
        return OTHER, f"unlike {author}{nearer}, but without clear signs of an LLM"

    def _fits(self, rival: str, rows: np.ndarray, length: float) -> bool:
        """Whether the phrasing is as usual for another author of the corpus as their own held-out text's."""
        if rival not in self._rivals:
            chosen = (own := self._evidence.held_out(rival)) | self._asked
            z = calibration.standardise(self._evidence.phrasing(rival, chosen)[:, None], own[chosen])
            self._rivals[rival] = pd.Series(z[:, 0], self._evidence.rows.index[chosen])
        spread = calibration.spread_of_mean(calibration.LEAST_CORRELATION, length)
        return bool(self._rivals[rival][self._rows.index[rows]].mean() <= _FITS_RIVAL * spread)
