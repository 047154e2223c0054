"""An imitation's habits, in words."""

from typing import Any

import pandas as pd

from stylescope.analyses.scorecard.habits import CATEGORY, FUNCTION_WORD, MEASURE, PUNCTUATION, WORD
from stylescope.features.sets import MEANINGS, SHARES
from stylescope.report.wording import series

_MOST_MEASURES, _MOST_WORDS = 4, 5
_HEADINGS = {
    MEASURE: "Sentences and diction",
    PUNCTUATION: "Punctuation, per 1,000 words",
    FUNCTION_WORD: "Small words, per 1,000",
    WORD: "Other words, per 1,000",
    CATEGORY: "Word categories, per 100 words",
}


def _pair(habit: Any) -> str:
    """Return both values, with as many decimals as tell them apart."""
    values, unit = (habit.imitation, habit.own), ""
    if habit.kind == MEASURE and habit.feature in SHARES:
        values, unit = (100 * habit.imitation, 100 * habit.own), "%"
    least = 0 if min(map(abs, values)) >= 10 else 1 if max(map(abs, values)) >= 1 else 2
    for digits in range(least, 5):
        first, second = (f"{value:z.{digits}f}{unit}".replace("-", "−") for value in values)
        if first != second:
            break
    return f"{first} against {second}"


def _subject(habit: Any) -> str:
    if habit.kind == MEASURE:
        return MEANINGS[habit.feature]
    return f"“{habit.feature}”" if habit.kind in (FUNCTION_WORD, WORD) else habit.feature.replace("_", " ")


def habit_lines(habits: pd.DataFrame) -> list[tuple[str, str]]:
    """Return a heading and its sentences for each kind of habit that one set of imitations has."""
    lines = []
    for kind, heading in _HEADINGS.items():
        rows = habits[habits["kind"] == kind]
        if kind == MEASURE:
            sentences = [
                f"{'Higher' if habit.effect > 0 else 'Lower'} {_subject(habit)}: {_pair(habit)}."
                for habit in rows.head(_MOST_MEASURES).itertuples()
            ]
        else:
            sentences = []
            for opening, side in (("More often:", rows["effect"] > 0), ("Less often:", rows["effect"] < 0)):
                named = [f"{_subject(habit)} ({_pair(habit)})" for habit in rows[side].itertuples()]
                if named:
                    sentences.append(f"{opening} {series(named[:_MOST_WORDS])}.")
        if sentences:
            lines.append((heading, " ".join(sentences)))
    return lines


def telling_habits(habits: pd.DataFrame) -> list[str]:
    """Return the strongest habit of each kind that speaks of style, among those that most sets share."""
    rows = habits.assign(more=habits["effect"] > 0, strength=habits["effect"].abs())
    shared = rows.groupby(["kind", "feature", "more"], as_index=False).agg(
        sets=("strength", "size"), strength=("strength", "mean")
    )
    shared = shared.sort_values(["sets", "strength"], ascending=False, kind="stable")
    shared = shared[
        shared["kind"].isin([MEASURE, PUNCTUATION, FUNCTION_WORD]) & (shared["sets"] == shared["sets"].max())
    ]
    phrases = {
        MEASURE: ("lower {}", "higher {}"),
        PUNCTUATION: ("fewer {}", "more {}"),
        FUNCTION_WORD: ("less use of {}", "more use of {}"),
    }
    return [
        phrases[habit.kind][habit.more].format(_subject(habit))
        for habit in shared.drop_duplicates("kind").itertuples()
    ]
