"""How well clustering recovers the corpus's classes."""

from typing import Any

import pandas as pd

from stylescope.corpus.design import ALL
from stylescope.report.view import View
from stylescope.report.wording import number, series, space_label, space_name

TITLE = "Cluster purity"
_ROLES = {"reference": "the reference", "human": "the authors' own texts", "generated": "the LLMs' texts"}
_DEGREES = (
    (0.9, "almost perfectly"),
    (0.6, "largely"),
    (0.1, "only partly"),
    (-1, "hardly"),
)  # by ARI


def _classes(view: View) -> str:
    kind = view.tables["purity"]["classes"].iloc[0]
    roles = set(view.groups["role"])
    return (
        series(name for role, name in _ROLES.items() if role in roles) if kind == "role" else f"the {kind}s"
    )


def _ranked(view: View) -> pd.DataFrame:
    rows = view.rows("purity", model=view.models, space=view.space)
    return rows.sort_values("purity", ascending=False, kind="stable")


def findings(view: View) -> list[str]:
    if "purity" not in view.tables:
        return []
    best = _ranked(view).iloc[0]
    degree = next(words for least, words in _DEGREES if best["ari"] >= least)
    model = f"{best['model']}, the model with the highest purity," if len(view.models) > 1 else best["model"]
    return [
        f"When texts are clustered without their labels in {space_name(view.space)}, {model} {degree} "
        f"separates {_classes(view)}: purity is {number(best['purity'])}, where any clustering scores at "
        f"least {number(best['floor'])}, and the adjusted Rand index is {number(best['ari'])}, where chance "
        "scores 0."
    ]


def content(view: View) -> dict[str, Any] | None:
    from stylescope.report.dot_chart import dot_chart

    if "purity" not in view.tables:
        return None
    models = [*_ranked(view)["model"], *([ALL] if len(view.models) > 1 else [])]
    labels = ["Mean of the models" if model == ALL else model for model in models]
    spaces = list(dict.fromkeys([*view.spaces, *view.run["spaces"]]))
    rows = pd.concat([view.rows("purity", model=models, space=space) for space in spaces])
    rows = rows.assign(row=rows["model"].map(models.index), series=rows["space"].map(space_label))
    marks = pd.concat(
        [
            rows.assign(panel="Purity", value=rows["purity"]),
            rows.assign(panel="Adjusted Rand index", value=rows["ari"]),
        ]
    )
    floor = rows["floor"].iloc[0]
    return {
        "chart": dot_chart(
            marks, labels, "Agreement of clusters and classes (1 is perfect)", rules={"Purity": floor}
        ),
        "classes": _classes(view),
        "floor": floor,
        "spaces": spaces,
        "scores": [(labels[row], own.to_dict("records")) for row, own in rows.groupby("row")],
        "errors": view.rows("purity_error").to_dict("records"),
    }
