"""The scorecard's cards: one LLM's imitations of one author, and what can be said of them."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from stylescope.analyses.scorecard.nearness import (
    BEYOND,
    BLIND,
    DISTANCE,
    FOREST,
    LABELS,
    REGARDLESS,
    VALIDATOR,
    WITHIN,
    comes_anyway,
)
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
        """Return the rows of one kind. A forest that knows one book of the author's says nothing of style."""
        return self._by_kind[kind]

    @cached_property
    def _by_kind(self) -> dict[str, pd.DataFrame]:
        rows = {kind: self.rows[self.rows["kind"] == kind] for kind in (DISTANCE, VALIDATOR, FOREST)}
        return rows | {FOREST: rows[FOREST].dropna(subset="own")}

    def baseline(self, kind: str) -> pd.Series:
        """Return the higher control of each classifier that has one."""
        return self.of(kind)[["control", "unstyled"]].max(axis="columns").dropna()

    def unearned(self, kind: str) -> int:
        """Return how many classifiers give the LLM most of its share when it does not imitate the author."""
        baseline = self.baseline(kind)
        shares = self.rows.loc[baseline.index, "value"]
        return int(comes_anyway(shares, shares - baseline).sum())

    @cached_property
    def judged(self) -> pd.DataFrame:
        """The distances that have the author's own works to go by, less a pass that a rival shares."""
        rows = self.of(DISTANCE)
        return rows[rows["ratio"].notna() & (rows["verdict"] != BLIND)]

    @cached_property
    def near(self) -> int:
        """How many measures show the imitations to be as near as the author's own works."""
        return int(((self.judged["verdict"] == WITHIN) & self.judged["conclusive"]).sum())

    @cached_property
    def undecided(self) -> int:
        """How many measures have too little text to tell."""
        return int((~self.judged["conclusive"]).sum())

    @property
    def passes(self) -> bool:
        return 2 * self.near > len(self.judged)

    @property
    def fails(self) -> bool:
        """Whether they would not pass even if every undecided measure came to speak for them."""
        return 2 * (self.near + self.undecided) <= len(self.judged)

    @cached_property
    def ratio(self) -> float:
        """By the middle method: how many times as far the imitations lie as the author's own works."""
        return self.judged["ratio"].median()

    def summary(self) -> list[str]:
        return [*self._distances(), *self._controls(), *self._classifiers()]

    def _distances(self) -> list[str]:
        sentences, distances, total = [], self.of(DISTANCE), len(self.judged)
        if total:
            shown = f", and are shown to be as near as those works by {_tally(self.near, total)}"
            sentences.append(
                f"These imitations lie {number(self.ratio)} times as far from {self.author} as the "
                f"author's own other works do{shown if self.undecided < total else ''}."
            )
            if self.undecided:
                sentences.append(f"By {_tally(self.undecided, total)}, there is too little text to tell.")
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
        beyond = distances[(distances["verdict"] == BEYOND) & distances["conclusive"]]
        if len(beyond):
            rivals = series(beyond["other_author"].unique(), joint="or")
            sentences.append(
                f"By {_tally(len(beyond), len(distances))}, even the writing of {rivals} is nearer "
                f"{self.author} than they are."
            )
        return sentences

    def _controls(self) -> list[str]:
        controls = {
            "control": f"{self.generator}'s imitations of other authors",
            "unstyled": f"what {self.generator} writes in its own style",
        }
        sentences = []
        for column, name in controls.items():
            rows = self.of(DISTANCE).dropna(subset=column)
            if len(rows):
                nearer = _tally((rows["value"] < rows[column]).sum(), len(rows))
                sentences.append(f"They come nearer than {name} by {nearer}.")
        return sentences

    def _classifiers(self) -> list[str]:
        sentences, validators, forests = [], self.of(VALIDATOR), self.of(FOREST)
        if len(validators):
            sentences.append(
                f"Classifiers that must choose among the human authors give "
                f"{percent_span(validators['value'])} of them to {self.author}{self._against(validators)}."
            )
            if self.baseline(VALIDATOR).empty:
                sentences.append(
                    "Without a control, such as the same LLM's imitations of another author, that does not "
                    "show that imitating made the difference."
                )
            sentences += self._anyway(VALIDATOR)
        if len(forests):
            sentences.append(
                f"Classifiers that have also seen LLM texts take {percent_span(forests['value'])} for the "
                f"author's own{self._against(forests)}."
            )
            if (forests["verdict"] == REGARDLESS).any():
                sentences += self._anyway(FOREST)
        return sentences

    def _against(self, rows: pd.DataFrame) -> str:
        controls = {"control": "imitations of other authors", "unstyled": "texts in its own style"}
        shares = [
            f"{percent_span(rows[column].dropna())} of {self.generator}'s {name}"
            for column, name in controls.items()
            if rows[column].notna().any()
        ]
        return f", against {series(shares)}" if shares else ""

    def _anyway(self, kind: str) -> list[str]:
        some, total = self.unearned(kind), len(self.of(kind))
        which = "So" if some == total else f"So for {some} of these {total} classifiers,"
        return [f"{which} most of that share comes without imitating {self.author}."] if some else []


def _tally(some: int, total: int) -> str:
    if total == 1:
        return "the one measure" if some else "no measure"
    return f"all {total} measures" if some == total else f"{some or 'none'} of {total} measures"


def find_cards(study: Study) -> list[Card]:
    if "scorecard" not in study.tables:
        return []
    table = study.tables["scorecard"]
    # Results that were saved by the first release have no controls, and no intervals for their verdicts.
    table = table.assign(conclusive=table.get("conclusive", True))
    table = table.reindex(columns=table.columns.union(["control", "control_low", "control_high"], sort=False))
    return [
        Card(
            author, llm, strategy, rows, study.rows("habits", author=author, generator=llm, strategy=strategy)
        )
        for (author, llm, strategy), rows in table.groupby(LABELS, sort=False)
    ]
