"""For each author, LLM and strategy: how near the imitations come, and what gives them away."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from stylescope.analyses.scorecard import nearness
from stylescope.analyses.scorecard.cards import Card, find_cards
from stylescope.analyses.scorecard.charts import glance_chart, methods_chart
from stylescope.analyses.scorecard.habit_words import shown_habits, telling_habits
from stylescope.analyses.scorecard.nearness import DISTANCE, FOREST, VALIDATOR
from stylescope.report import Answer, Question, Section, Study
from stylescope.report.method_names import method_name
from stylescope.report.wording import MISSING, count, number, percent, percent_span, series

_MOST_CARDS, _MOST_ROWS, _MOST_PANELS = 40, 20, 12
_VERDICTS = {
    nearness.WITHIN: "As near as the author's own",
    nearness.OUTSIDE: "Not as near",
    nearness.BEYOND: "No nearer than another author",
    nearness.BLIND: "As near, but so is another author",
    nearness.REGARDLESS: "Mostly so without imitating the author",
    nearness.UNKNOWN: "Too few works to say",
}
_UNDECIDED = "Too little text to tell"
_AS_NEAR = "as near the author as the author's own other works do"
_CHARTS = {
    "scorecard_distances": ([DISTANCE], "Distance from the author's profile (smaller is nearer)"),
    "scorecard_shares": ([VALIDATOR, FOREST], "Share of texts taken for the author's own"),
}


def _findings(cards: list[Card], habits: pd.DataFrame) -> list[str]:
    sentences = _nearness(cards)
    telling = telling_habits(habits)
    if telling:
        sentences.append(
            f"What gives {'them' if sentences else 'the imitations'} away most: {'; '.join(telling)}."
        )
    sentences += _unearned(cards)
    return [" ".join(sentences)] if sentences else []


def _unearned(cards: list[Card]) -> list[str]:
    """Return a sentence on the sets of imitations that pass with every validator for no merit of theirs."""
    unearned = [card for card in cards if set(card.of(VALIDATOR)["verdict"]) == {nearness.REGARDLESS}]
    if not unearned:
        return []
    card = max(unearned, key=lambda card: card.of(VALIDATOR)["value"].mean())
    more = f" The like holds for {count(len(unearned) - 1, 'more set')}." if len(unearned) > 1 else ""
    return [
        f"The validators give {card.author} {percent_span(card.of(VALIDATOR)['value'])} of the imitations by "
        f"{card.imitator}, but also {percent_span(card.baseline(VALIDATOR))} of texts that it wrote without "
        f"imitating {card.author}.{more}"
    ]


def _nearness(cards: list[Card]) -> list[str]:
    judged = sorted((card for card in cards if len(card.judged)), key=lambda card: card.ratio)
    if not judged:
        if all(card.rows["own"].isna().all() for card in cards):
            return ["The imitations cannot be set against their author's other works: none can be held out."]
        return []
    nearest, farthest = judged[0], judged[-1]
    passing, failing = sum(card.passes for card in judged), sum(card.fails for card in judged)
    if not passing and not failing:
        which = (
            f"the {len(judged)} sets of imitations" if judged[1:] else f"the imitations by {nearest.title}"
        )
        return [f"There is too little text to tell whether {which} come {_AS_NEAR}."]
    if len(judged) == 1:
        return [
            f"The imitations by {nearest.title} {'come' if passing else 'do not come'} {_AS_NEAR}: they lie "
            f"{number(nearest.ratio)} times as far."
        ]
    undecided = len(judged) - passing - failing
    if undecided and not passing:
        some = "1 does not come" if failing == 1 else f"{failing} do not come"
    else:
        some = {0: "none comes", 1: "1 comes", len(judged): "all come"}.get(passing, f"{passing} come")
    rest = f"; for {count(undecided, 'other')} there is too little text to tell" if undecided else ""
    return [
        f"Of {len(judged)} sets of imitations, {some} {_AS_NEAR}{rest}.",
        f"They lie from {number(nearest.ratio)} times as far ({nearest.title}) to {number(farthest.ratio)} "
        f"times ({farthest.title}).",
    ]


def _overview(card: Card) -> list[str]:
    within = f"{card.near} of {len(card.judged)}" if len(card.judged) else MISSING
    if card.undecided:
        within += f" ({card.undecided} undecided)"
    shares = [_shares(card, kind) for kind in (VALIDATOR, FOREST)]
    return [card.author, card.imitator, number(card.ratio), within, *shares]


def _shares(card: Card, kind: str) -> str:
    shares, baseline = card.of(kind)["value"], card.baseline(kind)
    if shares.empty:
        return MISSING
    return f"{percent_span(shares)} ({percent_span(baseline) if len(baseline) else 'no control'})"


def _cells(row: Any) -> list[str]:
    show = number if row.kind == DISTANCE else percent
    ranged = [
        f"{show(value)} ({show(low)}–{show(high)})" if pd.notna(low) else show(value)
        for value, low, high in ((row.value, row.low, row.high), (row.own, row.own_low, row.own_high))
    ]
    others = map(show, (row.other, row.control, row.unstyled))
    verdict = _VERDICTS[row.verdict] if row.conclusive or row.verdict == nearness.UNKNOWN else _UNDECIDED
    return [method_name(row.method), verdict, *ranged, *others]


def _answer(cards: list[Card]) -> Answer | None:
    """Return which imitations come as near as the author's own works, or else which come nearest."""
    if not cards:
        return None
    passing, undecided = [card for card in cards if card.passes], [card for card in cards if not card.fails]
    first = cards[0]
    times = f"{number(first.ratio, 1 if first.ratio >= 1.15 else 2)} times"
    if len(passing) == len(cards) > 1:
        sentence = f"All {len(cards)} sets of imitations come {_AS_NEAR}."
    elif passing:
        names = series((card.title for card in passing), 3)
        among = f"Of {len(cards)} sets of imitations, those" if cards[1:] else "The imitations"
        sentence = f"{among} by {names} come {_AS_NEAR}."
    elif len(undecided) == len(cards):
        sentence = f"There is too little text to tell whether the imitations come {_AS_NEAR}."
    elif cards[1:]:
        verb = "is shown to come" if undecided else "comes"
        sentence = f"No LLM {verb} {_AS_NEAR}; the nearest, {first.title}, lies {times} as far."
    else:
        sentence = (
            f"The imitations by {first.imitator} lie {times} as far from {first.author} as "
            "the author's own other works do."
        )
    return Answer(Question.IMITATION, sentence, "scorecard")


def sections(study: Study) -> list[Section]:
    cards = find_cards(study)
    if not cards:
        return []
    charted = cards[:_MOST_PANELS]
    figures = {
        name: partial(methods_chart, charted, kinds, axis, study.palette)
        for name, (kinds, axis) in _CHARTS.items()
        if any(len(card.of(kind)) for card in charted for kind in kinds)
    }
    judged = sorted((card for card in cards if len(card.judged)), key=lambda card: card.ratio)
    if judged:
        figures = {"scorecard": partial(glance_chart, judged[:_MOST_ROWS], study.palette)} | figures
    variables = {
        "unranked": max(len(judged) - _MOST_ROWS, 0),
        "overview": [_overview(card) for card in cards],
        "charted": len(charted),
        "total": len(cards),
        "cards": [
            {
                "title": card.title,
                "texts": card.rows["n"].max(),
                "works": card.rows["own_works"].iloc[0],
                "author": card.author,
                "sample_words": card.rows["sample_words"].dropna().unique(),
                "summary": card.summary(),
                "imitator": card.imitator,
                "colour": study.palette.author(card.author).colour,
                "habits": shown_habits(
                    card.habits,
                    study.rows(
                        "habit_lines", author=card.author, generator=card.generator, strategy=card.strategy
                    ),
                ),
                "kinds": {
                    kind: [_cells(row) for row in card.of(kind).itertuples()]
                    for kind in (DISTANCE, VALIDATOR, FOREST)
                    if len(card.of(kind))
                },
            }
            for card in cards[:_MOST_CARDS]
        ],
    }
    template = Path(__file__).with_name("scorecard.html")
    findings = _findings(cards, study.tables["habits"])
    return [Section("Imitation scorecard", template, variables, findings, figures, answer=_answer(judged))]
