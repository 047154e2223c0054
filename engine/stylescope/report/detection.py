"""The findings and sections of the report on questioned texts."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from stylescope.report.detection_words import EVIDENCE, FEATURES
from stylescope.report.wording import count, number, series, shorten
from stylescope.results import Results

# The page stays small however many texts there are. The tables hold them all.
_MOST_LISTED, _MOST_CHARTED, _MOST_EXPLAINED, _MOST_ROLLED = 200, 20, 8, 6
_LONG = 6  # passages
_MIXED = 0.1  # of a long text
_NOTABLE, _MOST_FEATURES = 1.0, 4
_VERDICTS = {
    "imitation": ("reads as an imitation", "read as imitations"),
    "other": ("reads as another writer's", "read as another writer's"),
    "author": ("lies within the author's own range", "lie within the author's own range"),
    "undecided": ("is undecided", "are undecided"),
}


def findings(results: Results) -> list[str]:
    """At most three, of which the last is the caution. Must not import matplotlib."""
    table, rate = results.tables["detection"], results.run["config"]["false_accusations"]
    tally = table["verdict"].value_counts()
    if len(table) == 1:
        text = table.iloc[0]
        opening = f"The verdict on {_quoted(text['id'])} is {text['verdict']}: {text['reason']}."
    else:
        parts = [
            f"{tally[name]:,} {says[int(tally[name] > 1)]}"
            for name, says in _VERDICTS.items()
            if name in tally
        ]
        opening = f"Of {count(len(table), 'questioned text')}, {series(parts)}."
        if "imitation" in tally:
            accused = _by_interest(table).head(tally["imitation"])["id"].map(_quoted)
            opening += f" The highest score among the imitations is that of {accused.iloc[0]}." * (
                len(accused) > 1
            )
    found = [opening]
    long = _long(results)
    if len(mixed := long[(long["verdict"] != "imitation") & (long["flagged"] >= _MIXED)]):
        found.append(
            f"Stretches of {series(mixed['id'].map(_quoted), 3)} lie outside the author's range, though "
            "the whole is not called an imitation: see the rolling view."
        )
    if single := _with_one_work(results):
        caution = (
            f"The corpus has only one work by {series(single, 3)}, so far more than {_percent(rate)} of "
            "genuine texts from other works may be accused"
        )
    else:
        caution = (
            f"The threshold is set so that about {_percent(rate)} of an author's genuine texts would be "
            "accused"
        )
    return [*found, f"This is evidence, not proof. {caution}, and a good imitation can lie within the range."]


def _with_one_work(results: Results) -> list[str]:
    ranges = results.tables.get("detection_ranges")
    return [] if ranges is None else list(ranges.loc[ranges["held_out"] == "parts", "author"].unique())


def _quoted(name: str) -> str:
    return f"“{shorten(name)}”"


def _percent(rate: float) -> str:
    return f"{100 * rate:g}%"


def _by_interest(table: pd.DataFrame) -> pd.DataFrame:
    order = table["verdict"].map({name: place for place, name in enumerate(_VERDICTS)})
    return table.assign(order=order).sort_values(["order", "score"], ascending=[True, False])


def _long(results: Results) -> pd.DataFrame:
    table = results.tables["detection"]
    sizes = results.tables.get("detection_passages", table[:0])["id"].value_counts()
    return table[table["id"].map(sizes) >= _LONG]


def sections(results: Results) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each section's template, title and variables."""
    from stylescope.report import detection_charts as charts

    tables, config = results.tables, results.run["config"]
    table = _by_interest(tables["detection"])
    scored = table.dropna(subset="score")
    shared = {"rate": _percent(config["false_accusations"]), "config": config}
    shared["single"] = _with_one_work(results)
    chart = None
    if len(scored):
        draw = charts.texts_chart if len(scored) <= _MOST_CHARTED else charts.crowd_chart
        chart = draw(scored, tables["detection_held_out"])
    yield (
        "detection/verdicts.html",
        "Each text against the author's range",
        shared
        | {
            "chart": chart,
            "crowded": len(scored) > _MOST_CHARTED,
            "texts": table.head(_MOST_LISTED).to_dict("records"),
            "unlisted": max(len(table) - _MOST_LISTED, 0),
            "undecided": table.loc[table["verdict"] == "undecided", "reason"]
            .value_counts()
            .head(10)
            .to_dict(),
        },
    )
    kinds = {kind: words for kind, words in EVIDENCE.items() if kind in table}
    if len(scored):
        features = tables["detection_features"]
        yield (
            "detection/features.html",
            "What sets each text apart",
            {
                "chart": charts.features_chart(scored.head(_MOST_CHARTED), features, list(kinds)),
                "cards": [_card(text, features) for text in scored.head(_MOST_EXPLAINED).to_dict("records")],
                "charted": min(len(scored), _MOST_CHARTED),
                "scored": len(scored),
                "kinds": kinds,
                "weights": config["weights"],
            },
        )
    if len(long := _long(results).sort_values(["flagged", "score"], ascending=False)):
        shown = long.head(_MOST_ROLLED)
        passages = tables["detection_passages"].merge(shown[["id", "threshold"]])
        yield (
            "detection/rolling.html",
            "Where the style changes",
            {
                "chart": charts.rolling_chart(shown, passages),
                "stretches": _stretches(passages),
                "unshown": len(long) - len(shown),
            },
        )
    yield "detection/limits.html", "Where this is known to fail", shared
    if results.run["warnings"] or results.run["notes"]:
        yield "notices.html", "Warnings and notes", {}
    if len(scored):
        ranges = tables["detection_ranges"].head(_MOST_LISTED).to_dict("records")
        weighed = [
            f"{kinds[kind][0].lower()} {weight:g}"
            for kind, weight in config["weights"].items()
            if weight and kind in kinds
        ]
        yield (
            "detection/methods.html",
            "Methods",
            shared | {"ranges": ranges, "weighed": weighed, "kinds": kinds},
        )


def _card(text: dict[Any, Any], features: pd.DataFrame) -> dict[str, Any]:
    own = features[(features["id"] == text["id"]) & (features["z"].abs() >= _NOTABLE)]
    lines = []
    for row in own.sort_values("z", key=abs, ascending=False).head(_MOST_FEATURES).to_dict("records"):
        name, unit, factor = FEATURES[row["feature"]]
        value, mean, sd = (number(row[key] * factor, 1) for key in ("value", "author_mean", "author_sd"))
        lines.append((name, f"{value} {unit}".strip(), f"{mean} ± {sd}"))
    return text | {"features": lines}


def _stretches(passages: pd.DataFrame) -> list[dict[Any, Any]]:
    """The runs of passages whose rolling score is over the threshold, the highest first."""
    over = passages["rolling"] > passages["threshold"]
    runs = ((over != over.shift()) | (passages["id"] != passages["id"].shift())).cumsum()
    summary = {
        "id": "first",
        "first_word": "first",
        "last_word": "last",
        "opening": "first",
        "rolling": "max",
    }
    return (
        passages[over].groupby(runs).agg(summary).nlargest(_MOST_CHARTED, "rolling").to_dict("records")
        if over.any()
        else []
    )
