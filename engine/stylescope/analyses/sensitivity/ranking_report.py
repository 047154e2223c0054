"""The embedding models in order of sensitivity."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.wording import count, firmness, number, percent, series, space_label, space_name
from stylescope.workspace.settings import FULL


def _findings(study: Study) -> list[str]:
    rows = study.rows("ranking", space=study.space)
    if len(rows) < 2:
        return []
    first, leaders = rows.iloc[0], _leaders(rows)
    text = f"Of {len(rows)} embedding models in {space_name(study.space)}, "
    strength = f"(mean |r| = {number(first['mean_abs_r'], 3)})"
    if len(leaders) > 1:
        text += f"{series(leaders)} tie for the largest correlations {strength}."
    else:
        claim = "is the most sensitive to style" if first["significant"] else "has the largest correlations"
        followers = (f"{row.model} ({number(row.mean_abs_r, 3)})" for row in rows.iloc[1:3].itertuples())
        text += f"{first['model']} {claim} {strength}, followed by {series(followers)}."
    if not first["significant"]:
        text += f" But no correlation of {first['model']} is significant, so the order may be chance."
    elif len(leaders) == 1:
        share = first["share_first"]
        text += (
            f" It shows a significant link in {first['significant']:,} of {count(first['tests'], 'test')}. "
            f"Its lead is {firmness(share)}: it comes first in {percent(share)} of resamples."
        )
    full = study.rows("ranking", space=FULL)
    if len(full) > 1 and _leaders(full) != leaders:
        text += f" In the full space, the largest correlations are those of {series(_leaders(full))}."
    return [text]


def _leaders(rows: pd.DataFrame) -> list[str]:
    return list(rows.loc[rows["rank"] == 1, "model"])


def sections(study: Study) -> list[Section]:
    ranked = {space: study.rows("ranking", space=space) for space in study.spaces}
    ranked = {space: rows for space, rows in ranked.items() if len(rows) > 1}
    if not ranked:
        return []
    marks = pd.concat(ranked.values())
    rows, models = pd.factorize(marks["model"])
    marks = marks.assign(
        row=rows,
        panel="",
        series=marks["space"].map(space_label),
        value=marks["mean_abs_r"],
        filled=marks["significant"] > 0,
    )
    fill_means = ("some test significant", "none significant")
    axis = "Mean |r| over comparisons and features"
    chart = partial(dot_chart, marks, list(models), axis, fill_means=fill_means)
    variables = {
        "ranked": {space: rows.to_dict("records") for space, rows in ranked.items()},
    }
    template = Path(__file__).with_name("ranking.html")
    return [Section("Models by sensitivity", template, variables, _findings(study), {"ranking": chart})]
