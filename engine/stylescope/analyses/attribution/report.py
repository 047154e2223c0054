"""Which groups a random forest tells apart, on which features."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.features.sets import MEANINGS
from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.grid_charts import confusion_chart, scatter_chart
from stylescope.report.method_names import method_name, short_name
from stylescope.report.wording import count, percent, percent_span

_FOLDS = {"work": "Folds by work", "random": "Random folds"}
_MOST_PANELS, _MOST_CLASSES, _MOST_GROUPS, _MOST_FEATURES = 6, 16, 30, 8


def _headline(study: Study) -> pd.DataFrame:
    """Return the sets, best first: by work, unless that tests no more than half of the groups."""
    rows = study.tables["attribution_summary"]
    telling = rows[2 * rows["groups"] > rows["groups"].max()]
    folds = "work" if (telling["folds"] == "work").any() else "random"
    return rows[rows["folds"] == folds].sort_values("macro_f1", ascending=False, kind="stable")


def _findings(study: Study) -> list[str]:
    ranked = _headline(study)
    best = ranked.iloc[0]
    shares, name = percent_span(ranked["accuracy"]), short_name(best["feature_set"])
    basis = (
        f"depending on the feature set ({name} has the best macro-F1)" if len(ranked) > 1 else f"using {name}"
    )
    text = (
        f"A random forest sorts {shares} of the texts into the right one of "
        f"{count(best['groups'], 'group')}{' with whole works held out' if best['folds'] == 'work' else ''}, "
        f"{basis}. Always naming the largest group would give {percent(best['majority'])}."
    )
    if untested := study.tables["attribution_summary"]["groups"].max() - best["groups"]:
        text += f" That leaves {count(untested, 'group')} untested, for too few works."
    if not (ranked["ci_low"] > ranked["majority"]).any():
        text += " No set is reliably better than that, on the evidence of these works."
    if best["folds"] == "random" and (study.tables["attribution"]["folds"] == "work").any():
        text += " Some groups have only one work, so it may be the books that are recognised."
    return [text]


def _marks(rows: pd.DataFrame, *columns: str) -> pd.DataFrame:
    marks = rows.assign(
        **{mark: rows[name] for mark, name in zip(("value", "low", "high"), columns, strict=False)}
    )
    marks = marks.assign(series=rows["folds"].map(_FOLDS)).dropna(subset="value")
    return marks.sort_values("series", kind="stable")


def _feature(name: str, feature_set: str) -> str:
    if feature_set == "TCR":
        return MEANINGS[name]
    kind, _, term = name.partition(" ")
    return f"{kind} {term.replace(' ', '␣')}" if feature_set == "AMNP" else name


def sections(study: Study) -> list[Section]:
    if "attribution_summary" not in study.tables:
        return []
    ranked = _headline(study)
    sets, folds = list(ranked["feature_set"]), ranked["folds"].iloc[0]
    shown, groups = sets[:_MOST_PANELS], list(study.tables["attribution"]["group"].unique())
    summary = study.tables["attribution_summary"]
    summary = summary.assign(row=summary["feature_set"].map(sets.index)).sort_values("row", kind="stable")
    overall = pd.concat(
        [
            _marks(summary, "accuracy", "ci_low", "ci_high").assign(panel="Accuracy"),
            _marks(summary, "macro_f1", "f1_low", "f1_high").assign(panel="Macro-F1"),
        ]
    )
    named = groups[:_MOST_GROUPS]
    scores = {name: study.rows("attribution", feature_set=name, group=named) for name in shown}
    by_group = pd.concat(
        _marks(rows, "f1").assign(panel=short_name(name), row=lambda marks: marks["group"].map(named.index))
        for name, rows in scores.items()
    )
    matrices = {
        short_name(name): study.rows("attribution_confusion", feature_set=name, folds=folds)
        .pivot_table("n", "group", "predicted", "sum", 0)
        .reindex(index=groups, columns=groups, fill_value=0)
        for name in (shown if len(groups) <= _MOST_CLASSES else ())
    }
    maps = {short_name(name): study.rows("attribution_map", feature_set=name) for name in shown}
    maps = {title: points for title, points in maps.items() if len(points)}
    deciding = {name: study.rows("attribution_features", feature_set=name, folds=folds) for name in sets}
    mapped = study.rows("groups", group=named)
    majority = {"Accuracy": ranked["majority"].iloc[0]}
    labels = list(map(method_name, sets))
    figures = {"attribution": partial(dot_chart, overall, labels, "Score (1 is perfect)", rules=majority)}
    if len(by_group):
        figures["attribution_groups"] = partial(dot_chart, by_group, named, "F1 (1 is perfect)")
    if matrices:
        figures["attribution_confusion"] = partial(confusion_chart, matrices, "Taken for")
    if maps:
        figures["attribution_maps"] = partial(scatter_chart, maps, mapped)
    variables = {
        "sets": [short_name(name) for name in study.tables["attribution"]["feature_set"].unique()],
        "mapped": max(map(len, maps.values()), default=0),
        "generated": (mapped["generator"] != "").any(),
        "folds": _FOLDS[folds].lower(),
        "by_work": (summary["folds"] == "work").any(),
        "untested": summary["groups"].max() - summary["groups"].min(),
        "cut": f" Shown are the best {len(shown)} of {len(sets)} sets." if len(shown) < len(sets) else "",
        "further_groups": len(groups) - len(named),
        "summary": [row | {"name": method_name(row["feature_set"])} for row in summary.to_dict("records")],
        "scores": {method_name(name): rows.to_dict("records") for name, rows in scores.items()},
        "deciding": {
            method_name(name): [
                (_feature(row.feature, name), row.highest_in, row.importance)
                for row in rows.head(_MOST_FEATURES).itertuples()
            ]
            for name, rows in deciding.items()
            if len(rows)
        },
    }
    template = Path(__file__).with_name("attribution.html")
    return [Section("Attribution", template, variables, _findings(study), figures)]
