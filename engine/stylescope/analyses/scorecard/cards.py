"""The scorecard's cards: one LLM's imitations of one author, and what can be said of them."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from stylescope.analyses.scorecard.nearness import BEYOND, BLIND, DISTANCE, FOREST, LABELS, VALIDATOR, WITHIN
from stylescope.report import Study
from stylescope.report.wording import count, number, percent_span, series


@dataclass(frozen=True)
class Card:
    """`rows` and `habits` are its part of the tables `scorecard` and `habits`."""

    author: str
    generator: str
    strategy: str
    rows: pd.DataFrame
    habits: pd.DataFrame

    @property
    def imitator(self) -> str:
        return f"{self.generator} [{self.strategy}]" if self.strategy else self.generator

    @property
    def title(self) -> str:
        return f"{self.imitator} as {self.author}"

    def of(self, kind: str) -> pd.DataFrame:
        return self.rows[self.rows["kind"] == kind]

    @cached_property
    def judged(self) -> pd.DataFrame:
        """The distances that have the author's own works to go by, less a pass that a rival shares."""
        rows = self.of(DISTANCE)
        return rows[rows["ratio"].notna() & (rows["verdict"] != BLIND)]

    @property
    def near(self) -> int:
        return int((self.judged["verdict"] == WITHIN).sum())

    @property
    def passes(self) -> bool:
        return 2 * self.near > len(self.judged)

    @property
    def ratio(self) -> float:
        """By the middle method: how many times as far the imitations lie as the author's own works."""
        return self.judged["ratio"].median()

    def summary(self) -> list[str]:
        return [*self._distances(), *self._unstyled(), *self._classifiers()]

    def _distances(self) -> list[str]:
        sentences, distances, total = [], self.of(DISTANCE), len(self.judged)
        if total:
            sentences.append(
                f"These imitations lie {number(self.ratio)} times as far from {self.author} as the "
                f"author's own other works do, and within the range of those works by "
                f"{_tally(self.near, total)}."
            )
        elif self.rows["own"].isna().all():
            sentences.append(
                f"No work by {self.author} can be held out, so there is no telling how near another work of "
                "the author's own would come. Add a second work that is not tied to the first."
            )
        if blind := (distances["verdict"] == BLIND).sum():
            sentences.append(
                f"Not counted: {count(blind, 'measure')} by which both they and another author lie within "
                "that range."
            )
        beyond = distances[distances["verdict"] == BEYOND]
        if len(beyond):
            rivals = series(beyond["other_author"].unique(), joint="or")
            sentences.append(
                f"By {_tally(len(beyond), len(distances))}, even the writing of {rivals} is nearer "
                f"{self.author} than they are."
            )
        return sentences

    def _unstyled(self) -> list[str]:
        rows = self.of(DISTANCE).dropna(subset="unstyled")
        if rows.empty:
            return []
        nearer = _tally((rows["value"] < rows["unstyled"]).sum(), len(rows))
        return [f"They come nearer than what {self.generator} writes in its own style by {nearer}."]

    def _classifiers(self) -> list[str]:
        sentences, validators, forests = [], self.of(VALIDATOR)["value"], self.of(FOREST)["value"]
        if len(validators):
            sentences.append(
                f"Classifiers that must choose among the human authors give {percent_span(validators)} "
                f"of them to {self.author}."
            )
        if len(forests):
            sentences.append(
                f"Classifiers that have also seen LLM texts take {percent_span(forests)} for the "
                "author's own."
            )
        return sentences


def _tally(some: int, total: int) -> str:
    if total == 1:
        return "the one measure" if some else "no measure"
    return f"all {total} measures" if some == total else f"{some or 'none'} of {total} measures"


def find_cards(study: Study) -> list[Card]:
    if "scorecard" not in study.tables:
        return []
    return [
        Card(
            author, llm, strategy, rows, study.rows("habits", author=author, generator=llm, strategy=strategy)
        )
        for (author, llm, strategy), rows in study.tables["scorecard"].groupby(LABELS, sort=False)
    ]
