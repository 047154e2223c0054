"""Whether validators trained on human texts recognise the authors, and the imitations."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from stylescope.analyses.transfer.validators import HELD_OUT, HELD_OUT_RANDOM, TRANSFER
from stylescope.corpus.design import ALL
from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.grid_charts import confusion_chart
from stylescope.report.method_names import method_name
from stylescope.report.wording import count, percent

_SPLITS = {HELD_OUT: "Own texts", HELD_OUT_RANDOM: "Own texts, random folds", TRANSFER: "Imitations"}
_EVIDENCE = {"char_ngrams": "character patterns", "function_words": "function words"}
_MOST_ROWS, _MOST_CLASSES = 40, 16


def _range(row: Any) -> str:
    return f" (95% interval {percent(row.ci_low)} to {percent(row.ci_high)})" if pd.notna(row.ci_low) else ""


def _own_split(study: Study) -> str:
    """Return the split by work, unless that tests no more than half of the authors."""
    return HELD_OUT if _tested(study).mean() > 0.5 else HELD_OUT_RANDOM


def _tested(study: Study) -> pd.Series:
    """Return, for each author, whether a work was held out."""
    return study.rows("transfer", split=HELD_OUT).groupby("author")["n"].any().drop(ALL, errors="ignore")


def _finding(study: Study, validator: str) -> str:
    rows = study.rows("transfer", validator=validator, author=ALL, generator=["", ALL])
    found, split, parts = {row.split: row for row in rows.itertuples()}, _own_split(study), []
    if own := found.get(split):
        unseen = (
            "the texts of works that it has not seen" if HELD_OUT_RANDOM in found else "unseen human texts"
        )
        texts = unseen if split == HELD_OUT else "other passages of the same books"
        parts.append(f"the right author for {percent(own.accuracy)} of {texts}{_range(own)}")
    if imitations := found.get(TRANSFER):
        parts.append(
            f"the imitated author for {percent(imitations.accuracy)} of the imitations{_range(imitations)}"
        )
    if not parts:
        return ""
    text = (
        f"Trained on the human authors' {_EVIDENCE[validator]}, a classifier names {', and '.join(parts)}. "
        f"Guessing would give {percent(rows['chance'].iloc[0])}."
    )
    untested = (~_tested(study)).sum()
    if split == HELD_OUT and untested:
        text += f" That leaves {count(untested, 'author')} untested, for too few works."
    cells = study.rows("transfer", validator=validator, split=TRANSFER)
    cells = cells[(cells["author"] != ALL) & (cells["generator"] != ALL)].sort_values(
        "accuracy", kind="stable"
    )
    if cells["accuracy"].map(percent).nunique() > 1:
        ends = (
            f"{percent(r.accuracy)} for {r.generator} as {r.author}" for r in cells.iloc[[0, -1]].itertuples()
        )
        text += f" The imitations range from {' to '.join(ends)}."
    return text


def _labelled(study: Study) -> pd.DataFrame:
    """Return the scores with a label each, less the pooled rows that repeat another."""
    rows = study.tables["transfer"]
    generators = rows.loc[~rows["generator"].isin(["", ALL]), "generator"].nunique()
    rows = rows[(rows["generator"] != ALL) | (generators > 1)]
    what = rows["split"].map(_SPLITS)
    what = what.mask(~rows["generator"].isin(["", ALL]), what + " by " + rows["generator"])
    return rows.assign(label=what + ": " + rows["author"].replace(ALL, "all authors"))


def sections(study: Study) -> list[Section]:
    if study.rows("transfer").empty:
        return []
    rows, own = _labelled(study), _own_split(study)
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

    cells = study.rows("transfer_confusion", split=[own, TRANSFER])
    groups = list(study.rows("groups", group=list(cells["group"].unique()))["group"])
    authors = list(dict.fromkeys([*cells.loc[cells["generator"] == "", "author"], *cells["predicted"]]))
    matrices = {
        method_name(str(name)): found.pivot_table("n", "group", "predicted", "sum", 0).reindex(
            index=groups, columns=authors, fill_value=0
        )
        for name, found in cells.groupby("validator")
    }
    small = len(groups) <= _MOST_ROWS and len(authors) <= _MOST_CLASSES
    charted, labels = marks[marks["row"] < _MOST_ROWS], list(labels)
    axis = "Share given to the author"
    figures = {"transfer": partial(dot_chart, charted, labels[:_MOST_ROWS], axis, rules=rules)}
    if small:
        figures["transfer_confusion"] = partial(confusion_chart, matrices, "Given to")
    findings = [_finding(study, validator) for validator in _EVIDENCE]
    variables = {
        "left_out": max(len(labels) - _MOST_ROWS, 0),
        "chance": chance,
        "by_work": own == HELD_OUT,
        "imitations": (rows["split"] == TRANSFER).any(),
        "scores": {
            method_name(str(name)): found.head(5 * _MOST_ROWS).to_dict("records")
            for name, found in rows.groupby("validator")
        },
    }
    template = Path(__file__).with_name("transfer.html")
    return [Section("Style transfer", template, variables, list(filter(None, findings)), figures)]
