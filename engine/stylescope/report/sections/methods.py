"""What was done, in a paragraph that a paper could adapt."""

from typing import Any

import pandas as pd

from stylescope.analysis.spaces import FULL
from stylescope.report.method_names import short_name
from stylescope.report.view import View
from stylescope.report.wording import series, space_label, space_name, span

TITLE = "Methods"
_DESIGNS = {
    "joint": "the joint design (all texts are analysed together)",
    "triplets": "the triplet design (the reference, one author and one LLM's imitations at a time)",
}
_SAMPLED = {"classifiers": "the classifiers", "delta": "Delta between single texts", "profile": "the profile"}


def findings(view: View) -> list[str]:
    return _basis(view) + _sampling(view)


def _sampling(view: View) -> list[str]:
    if not (sampled := [name for topic, name in _SAMPLED.items() if topic in view.large]):
        return []
    return [f"The corpus is large, so a sample of its texts was used for {series(sampled)}."]


def _basis(view: View) -> list[str]:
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
    recalls = sorted(view.run.get("neighbor_recall", {}).values())
    return {
        "config": config,
        "recalls": span(f"{recall:.1%}" for recall in recalls[:1] + recalls[-1:]),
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
