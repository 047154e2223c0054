"""Which style features dispersion follows: the correlations of the mean over models."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.analyses.sensitivity import fidelity_report, ranking_report
from stylescope.analyses.sensitivity.findings import named, own_findings, pooled_finding
from stylescope.corpus.design import ALL
from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.section import Draw
from stylescope.report.wording import shorten, space_label

_TITLE = "Dispersion and style features"
_MOST_CHART_ROWS = 20
_MOST_TABLE_ROWS = 200


def sections(study: Study) -> list[Section]:
    if "sensitivity" not in study.tables:
        asked = "sensitivity" in (study.run["config"]["analyses"] or ["sensitivity"])
        missing = (
            "The link between dispersion and style features could not be tested here; the warnings say why."
        )
        return [Section(_TITLE, None, findings=[missing])] if asked and study.run["spaces"] else []
    pairs, own = _described(study, "sensitivity"), pd.DataFrame()
    pairs["label"] = [
        f"{shorten(a, 22)} + {shorten(b, 26)}" for a, b in pairs[["reference", "name"]].to_numpy()
    ]
    if "sensitivity_own" in study.tables:
        own = _described(study, "sensitivity_own")
        findings, charted = own_findings(own, study), [*own.groupby("kind", sort=False), ("pairs", pairs)]
    else:  # Release 0.1.0 tested no group alone.
        findings, charted = [], list(pairs.groupby("kind", sort=False))
    figures, cuts = {}, {}
    for kind, rows in charted:
        if rows["r"].notna().any():
            figures[f"sensitivity_{kind}"], cuts[kind] = _chart(rows, study, tested="reference" not in rows)
    variables = {
        "cuts": cuts,
        "tested": list(pairs["feature"].unique()),
        "features": [named(feature) for feature in pairs["feature"].unique()],
        "own": _listed(own),
        "own_total": len(own),
        "pairs": _listed(pairs),
        "pairs_total": len(pairs),
    }
    template = Path(__file__).with_name("sensitivity.html")
    return [
        Section(_TITLE, template, variables, findings + pooled_finding(pairs, study), figures),
        *ranking_report.sections(study),
        *fidelity_report.sections(study),
    ]


def _described(study: Study, table: str) -> pd.DataFrame:
    """Return the distinct correlations of the mean over models, with what is needed to tell of each."""
    rows = study.without_repeats(study.rows(table, model=ALL, space=study.spaces))
    if table == "sensitivity_own":
        rows = rows.assign(r=rows["r_within"])
    significant = rows["p_adjusted"] < study.run["inference"]["alpha"]
    # Where there is too much to show, the significant come first (the headline's foremost), then the strong.
    tier = significant * (1 + (rows["space"] == study.space))
    pooled = rows["generator"] == ALL
    name = rows["group"].mask(pooled, rows["author"] + " imitations")
    return rows.assign(
        kind=np.select([pooled, rows["generator"] != ""], ["pooled", "llms"], "authors"),
        name=name,
        label=name,
        strength=rows["r"].abs(),
        significant=significant,
        priority=tier + rows["r"].abs().fillna(-1),
    )


def _listed(rows: pd.DataFrame) -> list[dict]:
    if rows.empty:
        return []
    return (
        rows.sort_values("priority", ascending=False, kind="stable").head(_MOST_TABLE_ROWS).to_dict("records")
    )


def _foremost(rows: pd.DataFrame, column: str, most: int) -> pd.DataFrame:
    return rows[rows[column].isin(rows.groupby(column, sort=False)["priority"].max().nlargest(most).index)]


def _chart(rows: pd.DataFrame, study: Study, *, tested: bool) -> tuple[Draw, list[str]]:
    """Return what draws these correlations, and how many rows and features it shows, if not all.

    Only a group that was `tested` alone can have a filled mark.
    """
    shown = _foremost(rows, "label", _MOST_CHART_ROWS)
    shown = _foremost(shown, "feature", 6 if shown["label"].nunique() > _MOST_CHART_ROWS / 2 else 12)
    places, labels = pd.factorize(shown["label"])
    shown = shown.assign(row=places, filled=shown["significant"] & tested)
    if tested:
        by_author = study.palette.author_colours(shown["author"])
        shown["colour"] = study.palette.colours(shown["group"]).mask(shown["generator"] == ALL, by_author)
    marks = pd.concat([shown[shown["space"] == space] for space in study.spaces]).rename(
        columns={"feature": "panel", "r": "value", "ci_low": "low", "ci_high": "high"}
    )
    within = " within works" if tested and study.run["inference"]["within_works"] else ""
    draw = partial(
        dot_chart,
        marks.assign(series=marks["space"].map(space_label)),
        list(labels),
        f"{'Own' if tested else 'Pooled'} correlation r{within}, with its 95% interval",
        fill_means=("significant", "not significant") if tested else None,
    )
    return draw, [
        f"{shown[column].nunique()} of {rows[column].nunique():,} {noun}"
        for column, noun in (("label", "groups" if tested else "comparisons"), ("feature", "features"))
        if shown[column].nunique() < rows[column].nunique()
    ]
