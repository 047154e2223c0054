"""For each author, LLM and strategy: how near the imitations come, and what gives them away."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from stylescope.analysis import scorecard
from stylescope.analysis.scorecard import BEYOND, BLIND, DISTANCE, FOREST, LABELS, VALIDATOR, WITHIN
from stylescope.report.habit_words import habit_lines, telling_habits
from stylescope.report.method_names import method_name, short_name
from stylescope.report.view import View
from stylescope.report.wording import count, number, percent, series

TITLE = "Imitation scorecard"
_MOST_CARDS, _MOST_PANELS, _MOST_IN_FINDING = 40, 12, 3
_VERDICTS = {
    WITHIN: "As near as the author's own",
    scorecard.OUTSIDE: "Not as near",
    BEYOND: "No nearer than another author",
    BLIND: "Method cannot tell authors apart",
    scorecard.UNKNOWN: "No own work to compare",
}
_SIDES = {
    "The imitations": ("value", "low", "high"),
    "The author's other works": ("own", "own_low", "own_high"),
    "Nearest other author": ("other",),
}


@dataclass(frozen=True)
class _Card:
    author: str
    imitator: str
    rows: pd.DataFrame
    habits: pd.DataFrame

    @property
    def title(self) -> str:
        return f"{self.imitator} as {self.author}"

    def of(self, kind: str) -> pd.DataFrame:
        return self.rows[self.rows["kind"] == kind]

    @property
    def judged(self) -> pd.DataFrame:
        """The distances that have the author's own works to go by, and that tell authors apart."""
        rows = self.of(DISTANCE)
        return rows[rows["own"].notna() & (rows["verdict"] != BLIND)]

    @property
    def tally(self) -> str:
        near = (self.judged["verdict"] == WITHIN).sum()
        return f"{near or 'none'} of {count(len(self.judged), 'measure')}"


def _cards(view: View) -> list[_Card]:
    if "scorecard" not in view.tables:
        return []
    return [
        _Card(
            author,
            f"{generator} ({strategy})" if strategy else generator,
            rows,
            view.rows("habits", author=author, generator=generator, strategy=strategy),
        )
        for (author, generator, strategy), rows in view.tables["scorecard"].groupby(LABELS, sort=False)
    ]


def _times(card: _Card) -> str:
    ends = dict.fromkeys(number(ratio, 1) for ratio in card.judged["ratio"].agg(["min", "max"]))
    return f"{' to '.join(ends)} times as far"


def findings(view: View) -> list[str]:
    if not (cards := _cards(view)):
        return []
    judged = sorted(
        (card for card in cards if len(card.judged)), key=lambda card: card.judged["ratio"].median()
    )
    sentences = []
    if 0 < len(judged) <= _MOST_IN_FINDING:
        tallies = series(f"{card.tally} for {card.title} ({_times(card)})" for card in judged)
        sentences.append(
            f"The imitations come as near the author as the author's own other works do by {tallies}."
        )
    elif judged:
        passing = sum(2 * (card.judged["verdict"] == WITHIN).sum() > len(card.judged) for card in judged)
        sentences.append(
            f"Of {len(judged)} sets of imitations, {passing or 'none'} {'come' if passing > 1 else 'comes'} as "
            f"near the author as the author's own other works by most measures. {judged[0].title} is nearest "
            f"({_times(judged[0])}) and {judged[-1].title} farthest ({_times(judged[-1])})."
        )
    elif all(card.rows["own"].isna().all() for card in cards):
        sentences.append("The imitations cannot be set against an author's other works: no author has two.")
    if habits := telling_habits(view.tables["habits"]):
        which = "the imitations" if len(cards) == 1 else "imitations most often"
        sentences.append(f"What gives {which} away: {'; '.join(habits)}.")
    return [" ".join(sentences)] if sentences else []


def _summary(card: _Card) -> list[str]:
    sentences, distances = [], card.of(DISTANCE)
    if len(card.judged):
        sentences.append(
            f"They come as near {card.author} as the author's own other works by {card.tally} of distance, "
            f"lying {_times(card)}."
        )
    elif card.rows["own"].isna().all():
        sentences.append(
            f"No work by {card.author} can be held out, so there is no telling how near another work of the "
            "author's own would come. Add a second work that is not tied to the first."
        )
    if len(beyond := distances[distances["verdict"] == BEYOND]):
        sentences.append(
            f"By {len(beyond)} of the {len(distances)} distances they are no nearer than the texts of "
            f"{series(beyond['other_author'].unique(), joint='or')} are."
        )
    if len(rows := card.of(VALIDATOR)):
        shares = series(
            f"{percent(row.value)} by {method_name(row.method).lower()}" for row in rows.itertuples()
        )
        sentences.append(f"A classifier that must choose a human author picks {card.author} for {shares}.")
    if len(rows := card.of(FOREST)):
        ends = " to ".join(dict.fromkeys(map(percent, rows["value"].agg(["min", "max"]))))
        sentences.append(f"One that has seen LLM texts too takes {ends} for the author's own.")
    return sentences


def _cells(row: Any) -> list[str]:
    show = number if row.kind == DISTANCE else percent
    ranged = [
        f"{show(value)} ({show(low)}–{show(high)})" if pd.notna(low) else show(value)
        for value, low, high in ((row.value, row.low, row.high), (row.own, row.own_low, row.own_high))
    ]
    return [method_name(row.method), _VERDICTS[row.verdict], *ranged, show(row.other)]


def _chart(cards: list[_Card], kinds: list[str], axis_label: str) -> Any:
    from stylescope.report.dot_chart import dot_chart

    rows = pd.concat([card.of(kind).assign(panel=card.title) for card in cards for kind in kinds])
    if rows.empty:
        return None
    names = rows["method"].map(method_name)
    names = names.mask(rows["kind"] == FOREST, "Forest: " + rows["method"].map(short_name))
    places, labels = pd.factorize(names.mask(rows["kind"] == VALIDATOR, "Validator: " + names.str.lower()))
    marks = pd.concat(
        pd.DataFrame(
            rows[list(columns)].to_numpy(float), columns=["value", "low", "high"][: len(columns)]
        ).assign(row=places, panel=rows["panel"].to_numpy(), series=side)
        for side, columns in _SIDES.items()
    )
    return dot_chart(marks.dropna(subset="value"), list(labels), axis_label)


def content(view: View) -> dict[str, Any] | None:
    if not (cards := _cards(view)):
        return None
    charted = cards[:_MOST_PANELS]
    return {
        "distances": _chart(charted, [DISTANCE], "Distance from the author's profile (smaller is nearer)"),
        "shares": _chart(charted, [VALIDATOR, FOREST], "Share of texts taken for the author's own"),
        "charted": len(charted),
        "total": len(cards),
        "sample_words": scorecard.SAMPLE_WORDS,
        "cards": [
            {
                "title": card.title,
                "texts": card.rows["n"].max(),
                "works": card.rows["own_works"].iloc[0],
                "author": card.author,
                "sample_words": card.rows["sample_words"].dropna().unique(),
                "summary": _summary(card),
                "habits": habit_lines(card.habits),
                "kinds": {
                    kind: [_cells(row) for row in rows.itertuples()]
                    for kind, rows in card.rows.groupby("kind", sort=False)
                },
            }
            for card in cards[:_MOST_CARDS]
        ],
    }
