"""An imitation's habits as the report shows them: in words, as bars, and in lines from both sides."""

from typing import Any

import pandas as pd

from stylescope.analyses.scorecard.habits import (
    CATEGORY,
    FUNCTION_WORD,
    MEASURE,
    PUNCTUATION,
    WORD,
    WORDS,
    chief_habits,
    habit_pattern,
)
from stylescope.analyses.scorecard.nearness import LABELS
from stylescope.features.sets import MEANINGS, SHARES

_PHRASES = {
    MEASURE: ("lower {}", "higher {}"),
    PUNCTUATION: ("fewer {}", "more {}"),
    FUNCTION_WORD: ("less use of {}", "more use of {}"),
    WORD: ("less use of {}", "more use of {}"),
    CATEGORY: ("fewer words to do with {}", "more words to do with {}"),
}
_UNITS = {MEASURE: "", CATEGORY: "per 100 words"}


def shown_habits(habits: pd.DataFrame, lines: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the chief habits of one set of imitations. `lines` is its part of the table `habit_lines`.

    Each has a `title`, a `unit` and two `sides`, with a bar's `start` and `length` in percent of the scale.
    """
    quoted = {(row.kind, row.feature, row.side): row for row in lines.itertuples()}
    shown = []
    for habit in chief_habits(habits).itertuples():
        values: Any = habit.own, habit.imitation
        ends = pd.Series([0, *values, habit.own_least, habit.own_most], dtype=float)
        zero, own, imitation, *works = 100 * (ends - ends.min()) / (ends.max() - ends.min())
        sides = []
        for side, end, value in zip(("own", "imitation"), (own, imitation), _values(habit), strict=True):
            line = quoted.get((habit.kind, habit.feature, side))
            sides.append(
                {
                    "value": value,
                    "start": min(zero, end),
                    "length": abs(end - zero),
                    "works": works if side == "own" and works[0] < works[1] else None,
                    "id": line.id if line else None,
                    "pieces": _pieces(habit, str(line.line)) if line else [],
                }
            )
        title = _phrase(habit, habit.effect > 0)
        unit = _UNITS.get(str(habit.kind), "per 1,000 words")
        shown.append({"title": title[0].upper() + title[1:], "unit": unit, "sides": sides})
    return shown


def _pieces(habit: Any, line: str) -> list[str]:
    """Return a line in pieces, of which every second one is a use of the habit's word or mark."""
    if habit.kind not in (*WORDS, PUNCTUATION):
        return [line]
    cuts = [cut for found in habit_pattern(habit.kind, habit.feature).finditer(line) for cut in found.span()]
    return [line[start:end] for start, end in zip([0, *cuts], [*cuts, len(line)], strict=True)]


def _values(habit: Any) -> list[str]:
    """Return the author's value and the imitations', with as many decimals as tell them apart."""
    values, unit = (habit.own, habit.imitation), ""
    if habit.kind == MEASURE and habit.feature in SHARES:
        values, unit = (100 * habit.own, 100 * habit.imitation), "%"
    least = 0 if min(map(abs, values)) >= 10 else 1 if max(map(abs, values)) >= 1 else 2
    for digits in range(least, 5):
        written = [f"{value:z.{digits}f}{unit}".replace("-", "−") for value in values]
        if written[0] != written[1]:
            break
    return written


def _phrase(habit: Any, more: bool) -> str:
    if habit.kind == MEASURE:
        subject = MEANINGS[habit.feature]
    else:
        subject = f"“{habit.feature}”" if habit.kind in WORDS else habit.feature.replace("_", " ")
    return _PHRASES[habit.kind][int(more)].format(subject)


def telling_habits(habits: pd.DataFrame) -> list[str]:
    """Return the strongest habit of each kind that speaks of style, among those that most cards show."""
    if habits.empty:
        return []
    rows = pd.concat(chief_habits(own) for _, own in habits.groupby(LABELS, sort=False))
    rows = rows.assign(more=rows["effect"] > 0, strength=rows["effect"].abs())
    shared = rows.groupby(["kind", "feature", "more"], as_index=False).agg(
        sets=("strength", "size"), strength=("strength", "mean")
    )
    shared = shared.sort_values(["sets", "strength"], ascending=False, kind="stable")
    shared = shared[
        shared["kind"].isin([MEASURE, PUNCTUATION, FUNCTION_WORD]) & (shared["sets"] == shared["sets"].max())
    ]
    return [_phrase(habit, bool(habit.more)) for habit in shared.drop_duplicates("kind").itertuples()]
