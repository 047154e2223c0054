"""How widely each group's texts scatter around their centre."""

from typing import Any

import pandas as pd

from stylescope.corpus.design import ALL
from stylescope.report.view import View
from stylescope.report.wording import measure, space_label, space_name

TITLE = "Dispersion by group"
_MOST_CHART_ROWS = 40
_MOST_TABLE_ROWS = 200


def findings(view: View) -> list[str]:
    """Only for a study with no correlations, which would otherwise have little to say."""
    rows = view.rows("dispersion_by_group", model=ALL, space=view.space)
    if not view.correlations.empty or rows.empty or (rows := rows[rows["n"] > 1]).empty:
        return []
    tightest, widest = rows.loc[rows["mean"].idxmin()], rows.loc[rows["mean"].idxmax()]
    where = f"In {space_name(view.space)}, the texts of {widest['group']}"
    if tightest["group"] == widest["group"]:
        return [f"{where} lie at a mean distance of {measure(widest['mean'])} from their centre."]
    return [
        f"{where} scatter most (mean distance from their centre {measure(widest['mean'])}) and those of "
        f"{tightest['group']} least ({measure(tightest['mean'])}). That difference was not tested."
    ]


def content(view: View) -> dict[str, Any] | None:
    from stylescope.report.dot_chart import dot_chart

    if "dispersion_by_group" not in view.tables:
        return None
    groups = view.groups.head(_MOST_TABLE_ROWS)
    names = list(groups["group"])
    rows = pd.concat(
        [view.rows("dispersion_by_group", model=ALL, space=space, group=names) for space in view.spaces]
    )
    marks = rows.assign(
        row=rows["group"].map(names.index),
        panel=rows["space"].map(space_label),
        series="",
        value=rows["mean"],
        low=(rows["mean"] - rows["sd"]).clip(lower=0),
        high=rows["mean"] + rows["sd"],
    )
    charted = names[:_MOST_CHART_ROWS]
    axis = "Distance from the group's centre (mean and standard deviation)"
    return {
        "chart": dot_chart(marks[marks["row"] < len(charted)], charted, axis, shared_scale=False),
        "charted": len(charted),
        "groups": groups.to_dict("records"),
        "spread": {(row["group"], row["space"]): row for row in rows.to_dict("records")},
    }
