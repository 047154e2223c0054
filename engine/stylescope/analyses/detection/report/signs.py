"""The report's section on the signs of an LLM."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from stylescope.analyses.detection.report import sign_charts
from stylescope.analyses.detection.wording import EVIDENCE, FEATURES
from stylescope.report import Section, Study
from stylescope.report.section import Draw
from stylescope.report.wording import number

_MOST_CHARTED, _MOST_EXPLAINED = 20, 8
_LONG = 6  # passages
_NOTABLE, _MOST_FEATURES = 1.0, 4


def signs_sections(study: Study) -> list[Section]:
    """Return the section, unless no text was scored."""
    table, features = study.tables["detection"], study.rows("detection_features")
    scored = table.dropna(subset="score").sort_values("score", ascending=False)
    if scored.empty:
        return []
    kinds = {kind: words for kind, words in EVIDENCE.items() if kind in table}
    draw = sign_charts.texts_chart if len(scored) <= _MOST_CHARTED else sign_charts.crowd_chart
    figures = {
        "detection_scores": partial(draw, scored, study.tables["detection_held_out"]),
        "detection_features": partial(
            sign_charts.features_chart, scored.head(_MOST_CHARTED), features, list(kinds)
        ),
    }
    suspects = scored[scored["score"] > scored["threshold"]].head(_MOST_EXPLAINED)
    variables = {
        "cards": [_card(text, features) for text in suspects.to_dict("records")],
        "charted": min(len(scored), _MOST_CHARTED),
        "scored": len(scored),
        "kinds": kinds,
        "weights": study.run["config"]["weights"],
        "rate": f"{100 * study.run['config']['false_accusations']:g}%",
    }
    return [
        Section("A person, or an LLM?", Path(__file__).with_name("signs.html"), variables, figures=figures)
    ]


def rolling_figures(study: Study, most: int) -> dict[str, Draw]:
    """Return the figure of the score along the long texts, if there are any."""
    table = study.tables["detection"]
    sizes = study.tables.get("detection_passages", table[:0])["id"].value_counts()
    long = table[table["id"].map(sizes) >= _LONG]
    if long.empty:
        return {}
    shown = long.sort_values(["flagged", "score"], ascending=False).head(most)
    passages = study.tables["detection_passages"].merge(shown[["id", "threshold"]])
    return {"detection_rolling": partial(sign_charts.rolling_chart, shown, passages)}


def _card(text: dict[Any, Any], features: pd.DataFrame) -> dict[str, Any]:
    own = features[(features["id"] == text["id"]) & (features["z"].abs() >= _NOTABLE)]
    lines = []
    for row in own.sort_values("z", key=abs, ascending=False).head(_MOST_FEATURES).to_dict("records"):
        name, unit, factor = FEATURES[row["feature"]]
        value, mean, sd = (number(row[key] * factor, 1) for key in ("value", "author_mean", "author_sd"))
        lines.append((name, f"{value} {unit}".strip(), f"{mean} ± {sd}"))
    return text | {"features": lines}
