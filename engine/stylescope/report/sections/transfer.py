"""Whether validators trained on human texts recognise the authors, and the imitations."""

from typing import Any

import pandas as pd

from stylescope.analysis.design import ALL
from stylescope.analysis.transfer import HELD_OUT, HELD_OUT_RANDOM, TRANSFER
from stylescope.report.method_names import method_name
from stylescope.report.view import View
from stylescope.report.wording import percent

TITLE = "Style transfer"
_SPLITS = {HELD_OUT: "Own texts", HELD_OUT_RANDOM: "Own texts, random folds", TRANSFER: "Imitations"}
_MOST_ROWS, _MOST_CLASSES = 40, 16


def _range(row: Any) -> str:
    return f" (95% interval {percent(row.ci_low)} to {percent(row.ci_high)})" if pd.notna(row.ci_low) else ""


def findings(view: View) -> list[str]:
    rows = view.rows("transfer", validator="char_ngrams", author=ALL, generator=["", ALL])
    if rows.empty:
        return []
    found, chance = {row.split: row for row in rows.itertuples()}, rows["chance"].iloc[0]
    held_out = view.rows("transfer", validator="char_ngrams", split=HELD_OUT)
    if len(held_out) and held_out["n"].all():
        own, texts = found[HELD_OUT], "human texts that it has not seen"
        texts = "texts from works that it has not seen" if HELD_OUT_RANDOM in found else texts
    else:
        own, texts = found.get(HELD_OUT_RANDOM), "other passages of the same books"
    parts = [f"{percent(own.accuracy)} of {texts}{_range(own)}"] if own else []
    if imitations := found.get(TRANSFER):
        parts.append(f"{percent(imitations.accuracy)} of the imitations{_range(imitations)}")
    if not parts:
        return []
    return [
        f"Trained on the human authors' character patterns, a classifier names the {'intended' if imitations else 'right'} "
        f"author for {' and for '.join(parts)}. Guessing would give {percent(chance)}."
    ]


def _labelled(view: View) -> pd.DataFrame:
    """The scores with a label each, less the pooled rows that repeat another."""
    rows = view.tables["transfer"]
    generators = rows.loc[~rows["generator"].isin(["", ALL]), "generator"].nunique()
    rows = rows[(rows["generator"] != ALL) | (generators > 1)]
    what = rows["split"].map(_SPLITS)
    what = what.mask(~rows["generator"].isin(["", ALL]), what + " by " + rows["generator"])
    return rows.assign(label=what + ": " + rows["author"].replace(ALL, "all authors"))


def content(view: View) -> dict[str, Any] | None:
    from stylescope.report.dot_chart import dot_chart
    from stylescope.report.grid_charts import confusion_chart

    if (rows := view.rows("transfer")).empty:
        return None
    rows = _labelled(view)
    by_work = (rows["split"] == HELD_OUT).any() and rows.loc[rows["split"] == HELD_OUT, "n"].all()
    own = HELD_OUT if by_work else HELD_OUT_RANDOM
    marks = rows[rows["split"].isin([own, TRANSFER]) & (rows["n"] > 0)]
    places, labels = pd.factorize(marks["label"])
    marks = marks.assign(
        row=places,
        panel=marks["validator"].map(method_name),
        series="",
        value=marks["accuracy"],
        low=marks["ci_low"],
        high=marks["ci_high"],
    )
    chance = rows["chance"].iloc[0]
    rules = dict.fromkeys(marks["panel"], chance)

    cells = view.rows("transfer_confusion", split=[own, TRANSFER])
    groups = [group for group in view.groups["group"] if group in set(cells["group"])]
    authors = list(dict.fromkeys([*cells.loc[cells["generator"] == "", "author"], *cells["predicted"]]))
    matrices = {
        method_name(str(name)): found.pivot_table("n", "group", "predicted", "sum", 0).reindex(
            index=groups, columns=authors, fill_value=0
        )
        for name, found in cells.groupby("validator")
    }
    small = len(groups) <= _MOST_ROWS and len(authors) <= _MOST_CLASSES
    charted, labels = marks[marks["row"] < _MOST_ROWS], list(labels)
    return {
        "chart": dot_chart(charted, labels[:_MOST_ROWS], "Share given to the author", rules=rules),
        "left_out": max(len(labels) - _MOST_ROWS, 0),
        "confusion": confusion_chart(matrices, "Given to") if small else None,
        "chance": chance,
        "by_work": by_work,
        "imitations": (rows["split"] == TRANSFER).any(),
        "scores": {
            method_name(str(name)): found.head(5 * _MOST_ROWS).to_dict("records")
            for name, found in rows.groupby("validator")
        },
    }
