"""How widely each group's texts scatter around their centre."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.dispersion.findings import compared, findings
from stylescope.corpus.design import ALL
from stylescope.report import Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.wording import series, space_label, space_name, span
from stylescope.workspace.settings import FULL, seed_list

_DESIGNS = {
    "joint": "the joint design (all texts are analysed together)",
    "triplets": "the triplet design (the reference, one author and one LLM's imitations at a time)",
}
_TOPICS = {
    "sensitivity": "correlations with features",
    "purity": "clusters",
    "dispersion_by_group": "scatter",
}
_MOST_CHART_ROWS = 40
_MOST_TABLE_ROWS = 200


def _basis(study: Study) -> str:
    """Return what the findings that are built on dispersion and on layouts rest on."""
    run, models = study.run, study.averaged(study.space) or study.models
    basis = (
        f"distances averaged over {len(models)} embedding models" if models[1:] else f"the model {models[0]}"
    )
    alone = {*run["analyses"]} <= {"purity", "sensitivity"}
    topics = series(topic for table, topic in _TOPICS.items() if table in study.tables)
    sentences = [
        f"Unless they say otherwise, {'these findings' if alone else f'the findings on {topics}'} use "
        f"{_DESIGNS[run['config']['design']]}, {space_name(study.space)} and {basis}."
    ]
    if study.projection and study.space == FULL and study.mostly_empty(study.projection):
        sentences.append(f"Too much of {space_name(study.projection)} is empty to go by.")
    if "sensitivity" in study.tables:
        reference = run["reference"]
        sentences.append(
            f"Each group is compared with {reference}." if reference else "The groups are compared in pairs."
        )
    return " ".join(sentences)


def _tests(study: Study) -> pd.DataFrame:
    """Return the first comparisons in the full space and the chief UMAP one, each with its `row`."""
    if "dispersion_tests" not in study.tables:
        return pd.DataFrame()
    spaces = [space for space in (FULL, study.projection) if space and space in study.run["spaces"]]
    return pd.concat(
        [compared(study, space).head(_MOST_TABLE_ROWS).reset_index(names="row") for space in spaces]
    )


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
        colour=study.palette.colours(rows["group"]),
        filled=rows["group"].map(lambda name: study.palette.group(name).filled),
        value=rows["mean"],
        low=(rows["mean"] - rows["sd"]).clip(lower=0),
        high=rows["mean"] + rows["sd"],
    )
    charted = names[:_MOST_CHART_ROWS]
    axis = "Distance from the group's centre (mean and standard deviation)"
    chart = partial(dot_chart, marks[marks["row"] < len(charted)], charted, axis, shared_scale=False)
    run = study.run
    tests = _tests(study)
    recalls = sorted(run["neighbor_recall"].values())
    variables = {
        "design": _DESIGNS[run["config"]["design"]],
        "projections": [space_label(space).removesuffix(" UMAP") for space in run["spaces"] if space != FULL],
        "seeds": len(seed_list(run["config"]["seeds"])),
        "recalls": span(f"{recall:.1%}" for recall in recalls[:1] + recalls[-1:]),
        "several": len(study.models) > 1,
        "scaled": run["config"].get("scale_models")
        and len(study.averaged(FULL)) > 1
        and FULL in run["spaces"],
        "gaps": list(filter(None, rows.get("note", pd.Series()).unique())),
        "tests": [own.to_dict("records") for _, own in tests.groupby("row")] if len(tests) else [],
        "most": _MOST_TABLE_ROWS,
        "alpha": run["config"]["inference"]["alpha"],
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
            findings(study),
            {"dispersion": chart},
            [_basis(study)],
        )
    ]
