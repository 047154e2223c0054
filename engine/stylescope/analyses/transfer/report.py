"""Whether validators trained on human texts recognise the authors, and the imitations."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.transfer.findings import findings
from stylescope.analyses.transfer.scores import COLUMNS, HELD_OUT, HELD_OUT_RANDOM, TRANSFER
from stylescope.corpus.design import ALL
from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.grid_charts import confusion_chart
from stylescope.report.looks import Palette
from stylescope.report.method_names import method_name
from stylescope.report.section import Draw

_SPLITS = {HELD_OUT: "Own texts", HELD_OUT_RANDOM: "Own texts, same book trained on", TRANSFER: "Imitations"}
_MOST_ROWS, _MOST_CLASSES = 40, 16


def _scores(study: Study) -> pd.DataFrame:
    """Return the scores. A table saved without balanced accuracies gets them, but not their intervals."""
    scores = study.tables["transfer"]
    if "balanced_accuracy" in scores:
        return scores
    scores = scores.reindex(columns=COLUMNS)
    for validator, cells in study.rows("transfer_confusion", split=HELD_OUT).groupby("validator"):
        rows = (scores["validator"] == validator) & (scores["split"] == HELD_OUT)
        tested = cells["author"].unique()
        if len(tested) > 1:
            balanced = scores.loc[rows & scores["author"].isin(tested), "accuracy"].mean()
            chance = cells.loc[cells["predicted"].isin(tested), "n"].sum() / cells["n"].sum() / len(tested)
            scores.loc[rows & (scores["author"] == ALL), ["balanced_accuracy", "balanced_chance"]] = (
                balanced,
                chance,
            )
    return scores


def _labelled(scores: pd.DataFrame) -> pd.DataFrame:
    """Return each row's `label`, its `value` from `low` to `high`, and the `baseline` to read it against."""
    generators = scores.loc[~scores["generator"].isin(["", ALL]), "generator"].nunique()
    rows = scores[(scores["generator"] != ALL) | (generators > 1)]
    rows = rows[(rows["author"] != ALL) | rows["balanced_accuracy"].notna()]
    pooled, what = rows["author"] == ALL, rows["split"].map(_SPLITS)
    what = what.mask(~rows["generator"].isin(["", ALL]), what + " by " + rows["generator"])
    return rows.assign(
        label=what + ": " + rows["author"].replace(ALL, "balanced accuracy"),
        value=rows["accuracy"].mask(pooled, rows["balanced_accuracy"]),
        low=rows["ci_low"].mask(pooled, rows["balanced_low"]),
        high=rows["ci_high"].mask(pooled, rows["balanced_high"]),
        baseline=rows["control"].mask(pooled & (rows["split"] != TRANSFER), rows["balanced_chance"]),
    )


def _dots(rows: pd.DataFrame, palette: Palette) -> Draw:
    places, labels = pd.factorize(rows["label"])
    shares = rows.assign(row=places, panel=rows["validator"].map(method_name), series="Share")
    baselines = shares.assign(
        series="Control, or chance",
        value=rows["baseline"],
        low=rows["control_low"],
        high=rows["control_high"],
    )
    colours = palette.author_colours(rows["author"]).mask(rows["author"] == ALL)
    shares = shares.assign(colour=colours, filled=rows["split"] != TRANSFER)
    marks = pd.concat([shares, baselines.dropna(subset="value")])
    return partial(
        dot_chart, marks[marks["row"] < _MOST_ROWS], list(labels[:_MOST_ROWS]), "Given to the author"
    )


def _confusions(study: Study) -> dict[str, Draw]:
    cells = study.rows("transfer_confusion", split=[HELD_OUT, TRANSFER])
    groups = list(study.rows("groups", group=list(cells["group"].unique()))["group"])
    authors = list(dict.fromkeys([*cells.loc[cells["generator"] == "", "author"], *cells["predicted"]]))
    if cells.empty or len(groups) > _MOST_ROWS or len(authors) > _MOST_CLASSES:
        return {}
    matrices = {
        method_name(str(name)): found.pivot_table("n", "group", "predicted", "sum", 0).reindex(
            index=groups, columns=authors, fill_value=0
        )
        for name, found in cells.groupby("validator")
    }
    return {"transfer_confusion": partial(confusion_chart, matrices, "Given to")}


def sections(study: Study) -> list[Section]:
    if study.rows("transfer").empty:
        return []
    scores, controlled = _scores(study), "control" in study.tables["transfer"]
    rows = _labelled(scores)
    fair = rows[(rows["split"] != HELD_OUT_RANDOM) & (rows["n"] > 0)]
    figures = ({"transfer": _dots(fair, study.palette)} if len(fair) else {}) | _confusions(study)
    variables = {
        "left_out": max(fair["label"].nunique() - _MOST_ROWS, 0),
        "controlled": controlled,
        "imitations": (rows["split"] == TRANSFER).any(),
        "tuned": study.run["config"]["transfer"].get("classifier") == "ridge",
        "scores": {
            method_name(str(name)): found.head(5 * _MOST_ROWS).to_dict("records")
            for name, found in rows.groupby("validator")
        },
    }
    said = findings(scores, study.run.get("transfer_left_out", 0), controlled=controlled)
    return [Section("Style transfer", Path(__file__).with_name("transfer.html"), variables, said, figures)]
