"""The embedding models in order of mean |r|, beside the level that noise reaches."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.wording import firmness, number, percent, series, space_label, space_name
from stylescope.workspace.settings import FULL

_MEASURE = "By the mean |r| of Icard et al., which tells how strongly dispersion follows the features,"


def _rows(study: Study, space: str) -> pd.DataFrame:
    """Return a space's rows, with whether each model `clears` noise. Release 0.1.0 did not measure that."""
    rows = study.rows("ranking", space=space)
    if rows.empty:
        return rows
    if "noise_level" not in rows:
        rows = rows.assign(ci_low=np.nan, ci_high=np.nan, noise_level=np.nan, share_first=np.nan, note="")
    return rows.assign(clears=rows["mean_abs_r"] > rows["noise_level"])


def _ranked(study: Study, space: str) -> pd.DataFrame:
    """Return the models that can be set beside one another and beside noise."""
    rows = _rows(study, space)
    return rows if rows.empty else rows.dropna(subset="noise_level")


def _findings(study: Study) -> list[str]:
    rows = _ranked(study, study.space)
    if len(rows) < 2:
        return []
    clear, where = rows[rows["clears"]], f"of {len(rows)} models in {space_name(study.space)}"
    if clear.empty:
        text = (
            f"{_MEASURE} none {where} rises above the level that noise reaches, so their order may be chance."
        )
    else:
        first, leaders = clear.iloc[0], _leaders(rows)
        verb = "rises" if len(clear) == 1 else "rise"
        text = f"{_MEASURE} {len(clear)} {where} {verb} above the level that noise reaches"
        value = f"{number(first['mean_abs_r'], 3)}, where noise reaches {number(first['noise_level'], 3)}"
        if len(leaders) > 1:
            text += f"; {series(leaders)} tie for the largest ({value})."
        else:
            text += ":" if len(clear) == 1 else ", and the highest of those is"
            text += f" {first['model']} ({value}).{_lead(first)}"
    full = _ranked(study, FULL)
    if len(full) > 1 and _leaders(full) != _leaders(rows):
        text += (
            f" In the full space, the largest that rises above noise is that of {series(_leaders(full))}."
            if _leaders(full)
            else " In the full space, none rises above noise."
        )
    return [text]


def _lead(first: pd.Series) -> str:
    share = first["share_first"]
    if first["rank"] > 1:
        return ""
    if np.isnan(share):
        return " There are too few works to tell whether its lead would hold."
    return f" Its lead is {firmness(share)}: it comes first in {percent(share)} of resamples."


def _leaders(rows: pd.DataFrame) -> list[str]:
    """Return the first of the models that clear noise, with any that tie."""
    clear = rows[rows["clears"]]
    return list(clear.loc[clear["rank"] == clear["rank"].min(), "model"]) if len(clear) else []


def sections(study: Study) -> list[Section]:
    ranked = {space: _rows(study, space) for space in study.spaces}
    ranked = {space: rows for space, rows in ranked.items() if len(rows) > 1 and rows["rank"].notna().any()}
    if not ranked:
        return []
    rows = pd.concat(ranked.values())
    places, models = pd.factorize(rows["model"])
    rows = rows.assign(row=places, panel=rows["space"].map(space_label))
    marks = rows.assign(
        series="Mean |r|",
        value=rows["mean_abs_r"],
        low=rows["ci_low"],
        high=rows["ci_high"],
        filled=rows["clears"],
    )
    levels = rows.assign(series="Level of noise", value=rows["noise_level"], filled=False).dropna(
        subset="value"
    )
    chart = partial(
        dot_chart,
        pd.concat([marks, levels]) if len(levels) else marks,
        list(models),
        "Mean |r| over comparisons and features",
        fill_means=("above noise", "not above noise") if len(levels) else None,
    )
    variables = {
        "ranked": {space: rows.to_dict("records") for space, rows in ranked.items()},
        "has_noise": len(levels) > 0,
    }
    template = Path(__file__).with_name("ranking.html")
    return [Section("Models by mean |r|", template, variables, _findings(study), {"ranking": chart})]
