"""Which groups a random forest tells apart, on which features."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.features.sets import MEANINGS
from stylescope.report import Answer, Question, Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.grid_charts import confusion_chart, scatter_chart
from stylescope.report.method_names import method_name, short_name
from stylescope.report.wording import count, percent, percent_span, series

_FOLDS = {"work": "Folds by work", "random": "Random folds"}
_BALANCED = "Balanced accuracy"
_MOST_PANELS, _MOST_CLASSES, _MOST_GROUPS, _MOST_FEATURES = 6, 16, 30, 8


def _summary(study: Study) -> pd.DataFrame:
    """Return the scores over two groups or more, best first. The `fair` ones have no work on both sides."""
    keys, by_group = ["feature_set", "folds"], study.tables["attribution"]
    rows = study.tables["attribution_summary"]
    if "balanced_accuracy" not in rows:  # as in results that the first release saved
        rows = rows.join(by_group.groupby(keys)["recall"].mean().rename("balanced_accuracy"), on=keys)
        rows = rows.assign(balanced_low=np.nan, balanced_high=np.nan, chance=1 / rows["groups"])
    shares_works = rows["feature_set"].isin(by_group.loc[by_group["folds"] == "work", "feature_set"])
    rows = rows.assign(fair=(rows["folds"] == "work") | ~shares_works)[rows["groups"] > 1]
    return rows.sort_values(["fair", "groups", "balanced_accuracy"], ascending=False, kind="stable")


def _findings(study: Study, summary: pd.DataFrame) -> list[str]:
    best = summary.iloc[0]
    ranked = summary[(summary["fair"] == best["fair"]) & (summary["groups"] == best["groups"])]
    scores = study.rows("attribution", feature_set=best["feature_set"])
    strictest = scores[scores["folds"] == scores["folds"].iloc[-1]]
    untested = list(strictest.loc[strictest["n"] == 0, "group"])
    if best["fair"]:
        sentences = [_score(ranked, " with whole works held out" if best["folds"] == "work" else "")]
        if ranked["balanced_low"].notna().any() and not (ranked["balanced_low"] > ranked["chance"]).any():
            sentences.append("No set is reliably better than that, on the evidence of these works.")
        if untested:
            sentences.append(
                f"That leaves {count(len(untested), 'group')} untested, for too few works: "
                f"{series(untested, 3)}."
            )
        return [" ".join(sentences + _on_lengths(study))]
    sentences = [
        "There is no telling whether a random forest can tell the groups apart by style: "
        f"{series(untested, 3)} {'has' if len(untested) == 1 else 'have'} no work that can be held out, and "
        "passages of one book are recognised by its names and subject. Add a second work to each group."
    ]
    if study.run["config"]["study"] == "mikros2025":
        sentences.append(_score(ranked, " in the paper's random folds, with each book on both sides"))
        sentences += _on_lengths(study)
    return [" ".join(sentences)]


def _answer(study: Study, summary: pd.DataFrame) -> Answer | None:
    """Return how well the groups can be told apart, unless books or lengths could be all that differs."""
    best = summary.iloc[0]
    if not best["fair"] or _on_lengths(study):
        return None
    ranked = summary[summary["fair"] & (summary["groups"] == best["groups"])]
    groups = count(best["groups"], "group")
    if ranked["balanced_low"].isna().all() or (ranked["balanced_low"] > ranked["chance"]).any():
        sentence = (
            f"A classifier that learns {groups} recognises {percent_span(ranked['balanced_accuracy'])} of a "
            f"group's unseen texts on average, where guessing would get {percent(best['chance'])}."
        )
    else:
        sentence = f"A classifier is not shown to tell {groups} apart better than by guessing."
    return Answer(Question.ALIKE, sentence, "attribution", rank=1)


def _score(ranked: pd.DataFrame, how: str) -> str:
    best = ranked.iloc[0]
    name = short_name(best["feature_set"])
    basis = f"depending on the feature set (highest with {name})" if len(ranked) > 1 else f"using {name}"
    return (
        f"A random forest sorts texts into {count(best['groups'], 'group')} with a balanced accuracy of "
        f"{percent_span(ranked['balanced_accuracy'])}{how}, {basis}. "
        f"Guessing would give {percent(best['chance'])}."
    )


def _on_lengths(study: Study) -> list[str]:
    """Return a sentence if the lengths were left unequal on request, or could not be known."""
    lengths = study.run.get("lengths", {})
    if lengths.get("texts", {}).get("treatment") == "unequal":
        return ["The groups' texts were left at unequal lengths, which may be what tells them apart."]
    supplied = lengths.get("supplied", {})
    if supplied.get("unknown") and supplied["texts"]:
        return [f"Length may play a part: it is not known for {count(supplied['unknown'], 'withheld text')}."]
    return []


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
    ranked = _summary(study)
    if ranked.empty:
        return []
    # Each set is shown with the strictest folds that could test two groups.
    folds = ranked.drop_duplicates("feature_set").set_index("feature_set")["folds"]
    sets = list(folds.index)
    shown, groups = sets[:_MOST_PANELS], list(study.tables["attribution"]["group"].unique())
    summary = ranked.assign(row=ranked["feature_set"].map(sets.index)).sort_values(["row", "folds"])
    overall = pd.concat(
        [
            _marks(summary, "balanced_accuracy", "balanced_low", "balanced_high").assign(panel=_BALANCED),
            _marks(summary, "macro_f1", "f1_low", "f1_high").assign(panel="Macro-F1"),
        ]
    )
    named = groups[:_MOST_GROUPS]
    scores = {name: study.rows("attribution", feature_set=name, group=named) for name in shown}
    by_group = pd.concat(
        _marks(rows, "f1").assign(panel=short_name(name), row=lambda marks: marks["group"].map(named.index))
        for name, rows in scores.items()
    )
    by_group["colour"] = study.palette.colours(by_group["group"])
    by_group["filled"] = by_group["group"].map(lambda name: study.palette.group(name).filled)
    matrices = {
        short_name(name): study.rows("attribution_confusion", feature_set=name, folds=folds[name])
        .pivot_table("n", "group", "predicted", "sum", 0)
        .reindex(index=groups, columns=groups, fill_value=0)
        for name in (shown if len(groups) <= _MOST_CLASSES else ())
    }
    maps = {short_name(name): study.rows("attribution_map", feature_set=name) for name in shown}
    maps = {title: points for title, points in maps.items() if len(points)}
    deciding = {
        name: study.rows("attribution_features", feature_set=name, folds=folds[name]) for name in sets
    }
    mapped = study.rows("groups", group=named)
    chance = {_BALANCED: ranked["chance"].iloc[0]}
    labels = list(map(method_name, sets))
    figures = {"attribution": partial(dot_chart, overall, labels, "Score (1 is perfect)", rules=chance)}
    if len(by_group):
        figures["attribution_groups"] = partial(dot_chart, by_group, named, "F1 (1 is perfect)")
    if matrices:
        figures["attribution_confusion"] = partial(confusion_chart, matrices, "Taken for")
    if maps:
        figures["attribution_maps"] = partial(scatter_chart, maps, named, study.palette)
    variables = {
        "sets": [short_name(name) for name in study.tables["attribution"]["feature_set"].unique()],
        "mapped": max(map(len, maps.values()), default=0),
        "generated": (mapped["generator"] != "").any(),
        "folds": series([_FOLDS[name].lower() for name in folds[shown].unique()], joint="or"),
        "same_books": not ranked["fair"].any(),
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
    return [
        Section(
            "Attribution",
            template,
            variables,
            _findings(study, ranked),
            figures,
            answer=_answer(study, ranked),
        )
    ]
