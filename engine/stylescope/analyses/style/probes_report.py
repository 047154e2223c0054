"""The features that each model's vectors encode."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.style.probes import FOLDS
from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.wording import number, series

_LEAST_R2 = 0.1  # that a finding speaks of
_MOST_FEATURES = 12
_ENDS = {"value": "r2", "low": "ci_low", "high": "ci_high"}


def _finding(rows: pd.DataFrame, leader: str) -> str:
    """Return what the first model of the ranking encodes, and the best probe if that is another model's."""
    controlled = rows["length_controlled"].all()
    opening = "With length controlled" if controlled else "With length unknown, and so not controlled"
    shown = rows[(rows["ci_low"] > 0) & (rows["r2"] >= _LEAST_R2)].sort_values("r2", ascending=False)
    if shown.empty:
        return f"{opening}, no model's vectors are shown to predict a tenth of any feature's variance."
    own, best = shown[shown["model"] == leader], shown.iloc[0]
    strongest = f"{best['model']} predict {best['feature']} (R² = {number(best['r2'])})"
    if own.empty:
        return f"{opening}, the vectors of {strongest} in unseen texts, the best of the probes."
    scores = [f"{row.feature} ({number(row.r2)})" for row in own.itertuples()]
    scores[0] = f"{own['feature'].iloc[0]} (R² = {number(own['r2'].iloc[0])})"
    text = f"{opening}, the vectors of {leader} predict {series(scores)} in unseen texts."
    return text if best["model"] == leader else f"{text} Those of {strongest}."


def sections(study: Study) -> list[Section]:
    if "style_probes" not in study.tables:
        return []
    every = study.tables["style_probes"]
    rows = every[every["r2"].notna()]
    if rows.empty:
        return []
    probed = set(every["model"])
    ranked = [name for name in study.rows("style", kind="model").get("model", []) if name in probed]
    models = list(dict.fromkeys([*ranked, *every["model"]]))
    best = rows.groupby("feature", sort=False)["r2"].max()
    features = list(best.index[best.index.isin(best.nlargest(_MOST_FEATURES).index)])
    charted = rows[rows["feature"].isin(features)]
    # A probe can do any amount worse than a constant, which would only squeeze the scale.
    ends = {name: charted[column].clip(lower=0) for name, column in _ENDS.items()}
    marks = charted.assign(
        row=charted["model"].map(models.index), panel=charted["feature"], series="", **ends
    )
    chart = partial(
        dot_chart, marks, models, "Share of the feature's variance predicted in unseen texts (R²)"
    )
    variables = {
        "controlled": rows["length_controlled"].all(),
        "texts": rows["n"].max(),
        "folds": FOLDS,
        "features": features,
        "more": len(best) - len(features),
        "scores": charted.pivot(index="model", columns="feature", values="r2").reindex(models)[features],
        "notes": every.loc[every["note"] != "", ["feature", "note"]]
        .drop_duplicates()
        .to_numpy()[:6]
        .tolist(),
    }
    template, findings = Path(__file__).with_name("style_probes.html"), [_finding(rows, models[0])]
    return [
        Section("Features that the models encode", template, variables, findings, {"style_probes": chart})
    ]
