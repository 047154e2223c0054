"""The scorecard's figures: all sets of imitations at a glance, and each of them method by method."""

import numpy as np
import pandas as pd

from stylescope.analyses.scorecard.cards import Card
from stylescope.analyses.scorecard.nearness import FOREST, VALIDATOR
from stylescope.report.dot_chart import dot_chart
from stylescope.report.drawing import GREY, Chart
from stylescope.report.looks import Palette
from stylescope.report.method_names import method_name, short_name

_SIDES = {
    "The imitations": ("value", "low", "high"),
    "Own other works": ("own", "own_low", "own_high"),
    "Nearest other author": ("other",),
    "Imitations of others": ("control", "control_low", "control_high"),
    "The LLM's own style": ("unstyled",),
}


def glance_chart(cards: list[Card], palette: Palette) -> Chart:
    """Return a row for each card: how many times as far from the author it lies as the author's works."""
    marks = []
    for row, card in enumerate(cards):
        ratios, rival = card.judged["ratio"], (card.judged["other"] / card.judged["own"]).dropna()
        colour = palette.author(card.author).colour
        marks.append((row, "The imitations", card.ratio, ratios.min(), ratios.max(), colour, False))
        if len(rival):
            marks.append((row, "The nearest other author", rival.median(), np.nan, np.nan, GREY, True))
    table = pd.DataFrame(marks, columns=["row", "series", "value", "low", "high", "colour", "filled"])
    axis = "Times as far from the author as the author's own other works"
    return dot_chart(table.assign(panel="", origin=1), [card.title for card in cards], axis, rules={"": 1})


def methods_chart(cards: list[Card], kinds: list[str], axis_label: str, palette: Palette) -> Chart:
    """Return a panel for each card, and a row for each of its methods of these kinds."""
    rows = pd.concat([card.of(kind).assign(panel=card.title) for card in cards for kind in kinds])
    names = rows["method"].map(method_name)
    names = names.mask(rows["kind"] == FOREST, "Forest: " + rows["method"].map(short_name))
    places, labels = pd.factorize(names.mask(rows["kind"] == VALIDATOR, "Validator: " + names.str.lower()))
    own, other = (palette.author_colours(rows[column]).to_numpy() for column in ("author", "other_author"))
    colours = {"value": own, "own": own, "other": other}
    marks = pd.concat(
        pd.DataFrame(
            rows[list(columns)].to_numpy(float), columns=["value", "low", "high"][: len(columns)]
        ).assign(
            row=places,
            panel=rows["panel"].to_numpy(),
            series=side,
            colour=colours.get(columns[0], GREY),
            filled=columns[0] in ("own", "other"),
        )
        for side, columns in _SIDES.items()
    )
    return dot_chart(marks.dropna(subset="value"), list(labels), axis_label)
