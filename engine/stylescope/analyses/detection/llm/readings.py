"""Sorts the questioned texts into claims, and reads their passages and their authors' once for all claims."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stylescope.analyses.detection.llm.evidence import Evidence
from stylescope.analyses.detection.llm.known import Known, folds_of, with_folds
from stylescope.analyses.detection.llm.learnt import Classifier
from stylescope.analyses.detection.llm.measures import measure
from stylescope.analyses.detection.llm.signs import llm_signs, usual_features
from stylescope.analyses.detection.llm.tallies import Tallies, habits_of, tally
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.text.passages import cut, first_words
from stylescope.workspace import Workspace

_LEAST_TAIL = 0.1  # of a passage
_WIDTHS = (3, 5)  # of the stretches in the rolling view, in passages
_MOST_SHOWN = 8  # words
_COLUMNS = ["number", "start", "text", "whole", "held_out"]


@dataclass(frozen=True)
class Claim:
    """Texts that are judged against the same passages of one author, the `own`, all cut to `length` words.

    `texts` has their places among the questioned ones, and `own` each passage's `row` among the readings.
    """

    author: str
    length: int
    texts: np.ndarray
    own: pd.DataFrame


class Readings:
    """The `claims`, and what is measured of each text, stretch and passage whoever may have written it.

    The `passages` start with the questioned ones, which have their text's place as `number` and their `start`
    in words. All have `signs`, and with known imitations `learnt`. A `listed` language has a list of habits.
    """

    def __init__(
        self, texts: pd.DataFrame, known: Known, classifier: Classifier | None, work: Workspace
    ) -> None:
        config, self._habits = work.options(DetectConfig), habits_of(work.language)
        self._known, self._classifier, self.listed = known, classifier, self._habits is not None
        self._usual = usual_features(work.language, known.people["text"].tolist())
        self._imitations: dict[int, pd.DataFrame] = {}

        whole = tally(texts["text"].tolist(), self._habits)
        self.texts = texts.assign(
            passage_words=[max(length for length in config.lengths if length <= n) for n in texts["words"]],
            signs=llm_signs(whole, self._usual),
            llm_words=whole.favourite_words(_MOST_SHOWN),
        )
        self.passages, self.claims = _passages_and_claims(self.texts, known)
        self.places = self.passages.groupby("number").indices
        passages = self.passages["text"].tolist()
        tallies = tally(passages, self._habits)
        self.passages["signs"] = llm_signs(tallies, self._usual)
        self.features = tallies.features()[self._usual.index]
        self.stretches = [self._stretches(tallies, width) for width in _WIDTHS]
        self.gap = classifier.gap if classifier else np.nan
        if classifier:
            self.passages["learnt"] = classifier.decide(passages, self.passages["held_out"].tolist())
        self.evidence = Evidence(passages, known.people, work.language, config.seed)
        self.measures = measure(self.passages, work)

    def _stretches(self, tallies: Tallies, most: int) -> pd.DataFrame:
        """Return for each questioned passage the `signs` and `words` of the stretch of its text around it.

        The stretch has a `width` of up to `most` passages, of which so many come `before` that one.
        """
        numbers, starts = self.passages.loc[self.passages["number"] >= 0, ["number", "start"]].to_numpy().T
        rows, sizes = np.arange(len(numbers)), np.bincount(numbers)
        ends, widths = sizes.cumsum()[numbers], np.minimum(sizes, most)[numbers]
        firsts = np.clip(rows - most // 2, ends - sizes[numbers], ends - widths)
        stretches, steps = np.nonzero(np.arange(most) < widths[:, None])
        cells = np.ones(len(steps)), (stretches, firsts[stretches] + steps)
        signs = llm_signs(tallies.pool(csr_array(cells, (len(rows), len(self.passages)))), self._usual)
        words = starts[firsts + widths - 1] - starts[firsts] + self.texts["passage_words"].to_numpy()[numbers]
        return pd.DataFrame({"signs": signs, "words": words, "width": widths, "before": rows - firsts})

    def imitations(self, length: int) -> pd.DataFrame | None:
        """Return the `words`, `signs` and held-out `learnt` of the known imitations' passages, if any."""
        if self._classifier and length not in self._imitations:
            passages = self._known.imitations
            texts = [first_words(text, length) for text in passages["text"]]
            learnt = self._classifier.decide(texts, [(unit,) for unit in passages["unit"]])
            signs = llm_signs(tally(texts, self._habits), self._usual)
            self._imitations[length] = pd.DataFrame({"words": length, "signs": signs, "learnt": learnt})
        return self._imitations.get(length)


def _passages_and_claims(texts: pd.DataFrame, known: Known) -> tuple[pd.DataFrame, list[Claim]]:
    rows: list[tuple[object, ...]] = [
        (number, start, passage, passage, text["held_out"])
        for number, text in enumerate(texts.to_dict("records"))
        for start, passage in cut(text["text"], text["passage_words"], _LEAST_TAIL)
    ]
    claims = []
    for (author, length), numbers in texts.groupby(["author", "passage_words"]).indices.items():
        own = known.by(author)
        own = own.assign(row=len(rows) + np.arange(len(own)))
        rows += [
            (-1, 0, first_words(text, length), text, (unit,))
            for text, unit in zip(own["text"], own["unit"], strict=True)
        ]
        # Whole folds are left out, so that an author has few claims however many works are questioned.
        left_out = folds_of(own, texts["held_out"].iloc[numbers])
        for folds in dict.fromkeys(left_out):
            kept = with_folds(own[~own["fold"].isin(folds)]) if folds else own
            claims.append(Claim(author, int(length), numbers[[other == folds for other in left_out]], kept))
    return pd.DataFrame(rows, columns=_COLUMNS), claims
