"""The findings and sections of the report on questioned texts."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from stylescope.analyses.detection import charts
from stylescope.analyses.detection.wording import EVIDENCE, FEATURES
from stylescope.report import Section, Study
from stylescope.report.section import notices
from stylescope.report.wording import count, number, series, shorten

_HERE = Path(__file__).parent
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


def sections(study: Study) -> list[Section]:
    config, table = study.run["config"], _by_interest(study.tables["detection"])
    scored = table.dropna(subset="score")
    kinds = {kind: words for kind, words in EVIDENCE.items() if kind in table}
    shared = {
        "rate": f"{100 * config['false_accusations']:g}%",
        "config": config,
        "single": _with_one_work(study),
        "kinds": kinds,
    }
    return [
        _verdicts(study, table, shared),
        *([_features(study, scored, kinds)] if len(scored) else []),
        *_rolling(study),
        Section("Where this is known to fail", _HERE / "limits.html", shared),
        *notices(study.run),
        *([_methods(study, shared)] if len(scored) else []),
    ]


def _verdicts(study: Study, table: pd.DataFrame, shared: dict[str, Any]) -> Section:
    scored, figures = table.dropna(subset="score"), {}
    if len(scored):
        draw = charts.texts_chart if len(scored) <= _MOST_CHARTED else charts.crowd_chart
        figures["detection_scores"] = partial(draw, scored, study.tables["detection_held_out"])
    variables = shared | {
        "crowded": len(scored) > _MOST_CHARTED,
        "texts": table.head(_MOST_LISTED).to_dict("records"),
        "unlisted": max(len(table) - _MOST_LISTED, 0),
        "undecided": table.loc[table["verdict"] == "undecided", "reason"].value_counts().head(10).to_dict(),
    }
    findings = _findings(study, shared["rate"], shared["single"])
    return Section(
        "Each text against the author's range", _HERE / "verdicts.html", variables, findings, figures
    )


def _features(study: Study, scored: pd.DataFrame, kinds: dict[str, Any]) -> Section:
    features = study.tables["detection_features"]
    chart = partial(charts.features_chart, scored.head(_MOST_CHARTED), features, list(kinds))
    variables = {
        "cards": [_card(text, features) for text in scored.head(_MOST_EXPLAINED).to_dict("records")],
        "charted": min(len(scored), _MOST_CHARTED),
        "scored": len(scored),
        "kinds": kinds,
        "weights": study.run["config"]["weights"],
    }
    figures = {"detection_features": chart}
    return Section("What sets each text apart", _HERE / "features.html", variables, figures=figures)


def _rolling(study: Study) -> list[Section]:
    long = _long(study)
    if long.empty:
        return []
    shown = long.sort_values(["flagged", "score"], ascending=False).head(_MOST_ROLLED)
    passages = study.tables["detection_passages"].merge(shown[["id", "threshold"]])
    variables = {"stretches": _stretches(passages), "unshown": len(long) - len(shown)}
    figures = {"detection_rolling": partial(charts.rolling_chart, shown, passages)}
    return [Section("Where the style changes", _HERE / "rolling.html", variables, figures=figures)]


def _methods(study: Study, shared: dict[str, Any]) -> Section:
    kinds, weights = shared["kinds"], shared["config"]["weights"]
    weighed = [
        f"{kinds[kind][0].lower()} {weight:g}" for kind, weight in weights.items() if weight and kind in kinds
    ]
    ranges = study.tables["detection_ranges"].head(_MOST_LISTED).to_dict("records")
    return Section("Methods", _HERE / "methods.html", shared | {"ranges": ranges, "weighed": weighed})


def _findings(study: Study, rate: str, single: list[str]) -> list[str]:
    """Return at most three findings, of which the last is the caution."""
    table = study.tables["detection"]
    tally = table["verdict"].value_counts()
    if len(table) == 1:
        text = table.iloc[0]
        opening = f"The verdict on {_quoted(text['id'])} is {text['verdict']}: {text['reason']}."
    else:
        parts = [
            f"{tally[name]:,} {plural if tally[name] > 1 else singular}"
            for name, (singular, plural) in _VERDICTS.items()
            if name in tally
        ]
        opening = f"Of {count(len(table), 'questioned text')}, {series(parts)}."
        if tally.get("imitation", 0) > 1:
            highest = _by_interest(table)["id"].iloc[0]
            opening += f" The highest score among the imitations is that of {_quoted(highest)}."
    found, long = [opening], _long(study)
    mixed = long[(long["verdict"] != "imitation") & (long["flagged"] >= _MIXED)]
    if len(mixed):
        found.append(
            f"Stretches of {series(mixed['id'].map(_quoted), 3)} lie outside the author's range, though "
            "the whole is not called an imitation: see the rolling view."
        )
    caution = f"The threshold is set so that about {rate} of an author's genuine texts would be accused"
    if single:
        caution = (
            f"The corpus has only one work by {series(single, 3)}, so far more than {rate} of genuine texts "
            "from other works may be accused"
        )
    return [*found, f"This is evidence, not proof. {caution}, and a good imitation can lie within the range."]


def _with_one_work(study: Study) -> list[str]:
    ranges = study.tables.get("detection_ranges")
    return [] if ranges is None else list(ranges.loc[ranges["held_out"] == "parts", "author"].unique())


def _quoted(name: str) -> str:
    return f"“{shorten(name)}”"


def _by_interest(table: pd.DataFrame) -> pd.DataFrame:
    """Return the texts with the imitations first, and by falling score."""
    order = table["verdict"].map({name: place for place, name in enumerate(_VERDICTS)})
    return table.assign(order=order).sort_values(["order", "score"], ascending=[True, False])


def _long(study: Study) -> pd.DataFrame:
    """Return the texts that have enough passages for a rolling view."""
    table = study.tables["detection"]
    sizes = study.tables.get("detection_passages", table[:0])["id"].value_counts()
    return table[table["id"].map(sizes) >= _LONG]


def _card(text: dict[Any, Any], features: pd.DataFrame) -> dict[str, Any]:
    own = features[(features["id"] == text["id"]) & (features["z"].abs() >= _NOTABLE)]
    lines = []
    for row in own.sort_values("z", key=abs, ascending=False).head(_MOST_FEATURES).to_dict("records"):
        name, unit, factor = FEATURES[row["feature"]]
        value, mean, sd = (number(row[key] * factor, 1) for key in ("value", "author_mean", "author_sd"))
        lines.append((name, f"{value} {unit}".strip(), f"{mean} ± {sd}"))
    return text | {"features": lines}


def _stretches(passages: pd.DataFrame) -> list[dict[Any, Any]]:
    """Return the runs of passages whose rolling score is over the threshold, the highest first."""
    over = passages["rolling"] > passages["threshold"]
    runs = ((over != over.shift()) | (passages["id"] != passages["id"].shift())).cumsum()
    summary = dict.fromkeys(["id", "first_word", "opening"], "first") | {
        "last_word": "last",
        "rolling": "max",
    }
    stretches = passages[over].groupby(runs[over]).agg(summary)
    return stretches.nlargest(_MOST_CHARTED, "rolling").to_dict("records")
