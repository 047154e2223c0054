"""How well clustering recovers the corpus's classes."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.purity import UNEQUAL
from stylescope.corpus.design import ALL
from stylescope.report import Answer, Question, Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.wording import number, series, space_label, space_name

_ROLES = {"reference": "the reference", "human": "the authors' own texts", "generated": "the LLMs' texts"}
_DEGREES = (
    (0.9, "almost perfectly"),
    (0.6, "largely"),
    (0.1, "only partly"),
    (-1, "hardly"),
)  # by ARI


def _classes(study: Study) -> str:
    kind = study.tables["purity"]["classes"].iloc[0]
    roles = set(study.groups["role"])
    return (
        series(name for role, name in _ROLES.items() if role in roles) if kind == "role" else f"the {kind}s"
    )


def _ranked(study: Study) -> pd.DataFrame:
    """Return the models by purity in the headline space or, if some have none there, in the full one."""
    rows = study.rows("purity", model=study.models, space=study.space)
    if rows["purity"].isna().any():
        rows = study.rows("purity", model=study.models, space=study.spaces[-1])
    return rows.sort_values("purity", ascending=False, kind="stable")


def _findings(study: Study) -> list[str]:
    best = _ranked(study).iloc[0]
    if best.get("note") == UNEQUAL:
        return [
            f"Whether clustering separates {_classes(study)} cannot be told: {UNEQUAL}. Use texts of one "
            "length, or set chunk_words near the shorter length."
        ]
    if pd.isna(best["purity"]):
        return []
    matched = study.run.get("purity_matched")
    lengths = (
        f" Clusters also follow length, so only {matched:,} texts of like lengths were scored."
        if matched
        else ""
    )
    degree = next(words for least, words in _DEGREES if best["ari"] >= least)
    model = f"{best['model']}, the model with the highest purity," if len(study.models) > 1 else best["model"]
    return [
        f"When texts are clustered without their labels in {space_name(best['space'])}, {model} {degree} "
        f"separates {_classes(study)}: purity is {number(best['purity'])}, where any clustering scores at "
        f"least {number(best['floor'])}, and the adjusted Rand index is {number(best['ari'])}, where chance "
        f"scores 0.{lengths}"
    ]


def _answer(study: Study) -> Answer | None:
    best = _ranked(study).iloc[0]
    if pd.isna(best["purity"]):
        return None
    degree = next(words for least, words in _DEGREES if best["ari"] >= least)
    which = f", the best of {len(study.models)} at this," if len(study.models) > 1 else ""
    sentence = f"Given no labels, the model {best['model']}{which} {degree} separates {_classes(study)}."
    mapped = len(study.rows("map", model=best["model"])) and best["space"] == study.space
    return Answer(Question.ALIKE, sentence, "map" if mapped else "purity", rank=2)


def sections(study: Study) -> list[Section]:
    if "purity" not in study.tables:
        return []
    models = [*_ranked(study)["model"], *([ALL] if len(study.models) > 1 else [])]
    labels = ["Mean of the models" if model == ALL else model for model in models]
    spaces = list(dict.fromkeys([*study.spaces, *study.run["spaces"]]))
    rows = pd.concat([study.rows("purity", model=models, space=space) for space in spaces])
    rows = rows.assign(row=rows["model"].map(models.index), series=rows["space"].map(space_label))
    marks = pd.concat(
        [
            rows.assign(panel="Purity", value=rows["purity"]),
            rows.assign(panel="Adjusted Rand index", value=rows["ari"]),
        ]
    )
    floor = rows["floor"].max()
    axis = "Agreement of clusters and classes (1 is perfect)"
    chart = partial(dot_chart, marks, labels, axis, rules={"Purity": floor})
    variables = {
        "classes": _classes(study),
        "floor": floor,
        "gaps": list(filter(None, rows[rows["model"] != ALL].get("note", pd.Series()).unique())),
        "spaces": spaces,
        "scores": [(labels[row], own.to_dict("records")) for row, own in rows.groupby("row")],
        "errors": study.rows("purity_error").dropna().to_dict("records"),
    }
    template = Path(__file__).with_name("purity.html")
    return [
        Section(
            "Cluster purity", template, variables, _findings(study), {"purity": chart}, answer=_answer(study)
        )
    ]
