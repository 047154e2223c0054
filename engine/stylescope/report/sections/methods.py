"""What was done, in a paragraph that a paper could adapt."""

from typing import Any

import pandas as pd

from stylescope.analysis.spaces import FULL
from stylescope.report.method_names import short_name
from stylescope.report.view import View
from stylescope.report.wording import space_label, space_name

TITLE = "Methods"
_DESIGNS = {
    "joint": "the joint design (all texts are analysed together)",
    "triplets": "the triplet design (the reference, one author and one LLM's imitations at a time)",
}


def findings(view: View) -> list[str]:
    if not view.run["spaces"]:
        return []
    models = view.models
    basis = (
        f"distances averaged over {len(models)} embedding models"
        if len(models) > 1
        else f"the model {models[0]}"
    )
    only = {*view.analyses} <= {"purity", "sensitivity"}
    subject = "these findings" if only else "the findings on embeddings"
    text = (
        f"Unless they say otherwise, {subject} use {_DESIGNS[view.run['config']['design']]}, "
        f"{space_name(view.space)} and {basis}."
    )
    if not view.correlations.empty:
        reference = view.run["reference"]
        text += (
            f" Each group is compared with {reference}."
            if reference
            else " The groups are compared in pairs."
        )
    return [text]


def content(view: View) -> dict[str, Any] | None:
    config = view.run["config"]
    seeds = config["seeds"]
    return {
        "config": config,
        "sets": [
            short_name(name) for name in view.rows("attribution").get("feature_set", pd.Series()).unique()
        ],
        "by_work": "work" in set(view.rows("attribution_summary").get("folds", ())),
        "design": _DESIGNS[config["design"]],
        "projections": [
            space_label(space).removesuffix(" UMAP") for space in view.run["spaces"] if space != FULL
        ],
        "seeds": seeds if isinstance(seeds, int) else len(seeds),
        "features": [] if view.correlations.empty else list(view.correlations["feature"].unique()),
        "embedded": any(not account["supplied"] for account in view.run["models"].values()),
    }
