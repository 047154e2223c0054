"""How widely each group's texts scatter around their centre."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.corpus.design import ALL
from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.wording import measure, space_label, space_name, span
from stylescope.workspace.settings import FULL, seed_list

_DESIGNS = {
    "joint": "the joint design (all texts are analysed together)",
    "triplets": "the triplet design (the reference, one author and one LLM's imitations at a time)",
}
_MOST_CHART_ROWS = 40
_MOST_TABLE_ROWS = 200


def _findings(study: Study) -> list[str]:
    """Return a finding only for a study with no correlations, which would otherwise have little to say."""
    rows = study.rows("dispersion_by_group", model=ALL, space=study.space)
    rows = rows[rows["n"] > 1]
    if "sensitivity" in study.tables or rows.empty:
        return []
    tightest, widest = rows.loc[rows["mean"].idxmin()], rows.loc[rows["mean"].idxmax()]
    where = f"In {space_name(study.space)}, the texts of {widest['group']}"
    if tightest["group"] == widest["group"]:
        return [f"{where} lie at a mean distance of {measure(widest['mean'])} from their centre."]
    return [
        f"{where} scatter most (mean distance from their centre {measure(widest['mean'])}) and those of "
        f"{tightest['group']} least ({measure(tightest['mean'])}). That difference was not tested."
    ]


def _basis(study: Study) -> str:
    """Return what the findings on embeddings rest on."""
    run, models = study.run, study.models
    basis = (
        f"distances averaged over {len(models)} embedding models" if models[1:] else f"the model {models[0]}"
    )
    alone = {*run["analyses"]} <= {"purity", "sensitivity"}
    text = (
        f"Unless they say otherwise, {'these findings' if alone else 'the findings on embeddings'} use "
        f"{_DESIGNS[run['config']['design']]}, {space_name(study.space)} and {basis}."
    )
    if "sensitivity" not in study.tables:
        return text
    if run["reference"]:
        return f"{text} Each group is compared with {run['reference']}."
    return f"{text} The groups are compared in pairs."


def sections(study: Study) -> list[Section]:
    if "dispersion_by_group" not in study.tables:
        return []
    groups = study.groups.head(_MOST_TABLE_ROWS)
    names = list(groups["group"])
    rows = pd.concat(
        [study.rows("dispersion_by_group", model=ALL, space=space, group=names) for space in study.spaces]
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
    chart = partial(dot_chart, marks[marks["row"] < len(charted)], charted, axis, shared_scale=False)
    run = study.run
    recalls = sorted(run["neighbor_recall"].values())
    variables = {
        "design": _DESIGNS[run["config"]["design"]],
        "projections": [space_label(space).removesuffix(" UMAP") for space in run["spaces"] if space != FULL],
        "seeds": len(seed_list(run["config"]["seeds"])),
        "recalls": span(f"{recall:.1%}" for recall in recalls[:1] + recalls[-1:]),
        "several": len(study.models) > 1,
        "charted": len(charted),
        "groups": groups.to_dict("records"),
        "spread": {(row["group"], row["space"]): row for row in rows.to_dict("records")},
    }
    template = Path(__file__).with_name("dispersion.html")
    return [
        Section(
            "Dispersion by group",
            template,
            variables,
            _findings(study),
            {"dispersion": chart},
            [_basis(study)],
        )
    ]
