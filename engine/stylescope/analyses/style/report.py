"""The models in order of how well they tell styles apart, beside plain counts."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.style import probes_report
from stylescope.analyses.style.baselines import LENGTH
from stylescope.analyses.style.control import REWRITES, THEMES, WORKS
from stylescope.analyses.style.equal_lengths import CUT, LENGTH_SHOWS, MATCHED
from stylescope.analyses.style.scores import BASELINE, MODEL
from stylescope.report import Answer, Question, Section, Study
from stylescope.report.dot_chart import dot_chart
from stylescope.report.wording import GIVE_LENGTHS, count, number, percent, series

CHANCE = 0.5
_PROMISING = 0.75  # An AUC this high whose interval takes in chance lacks data, not an effect.
_CONTENTS = {REWRITES: "source", THEMES: "theme", WORKS: "work"}
_LENGTHS = {
    CUT: "The styles' texts differ in length, so they were cut to passages of like lengths.",
    MATCHED: "The styles' texts differ in length, so only those of like lengths were compared.",
}
_APART, _OVER_SUBJECT = "Tells styles apart (AUC)", "Style beats subject"


def _score(row: pd.Series) -> str:
    bounds = f", 95% interval {number(row['ci_low'])} to {number(row['ci_high'])}"
    return f"AUC {number(row['auc'])}{bounds if pd.notna(row['ci_low']) else ''}; chance is {CHANCE}"


def _setting(study: Study, control: str) -> str:
    facts = study.run["style"]
    number_of = f"{facts['contents']:,}"
    if control == WORKS:
        return f"Across {number_of} different {'texts or works' if facts['without_work'] else 'works'}"
    if control == REWRITES:
        return f"On rewrites of the same {number_of} sources"
    return f"On texts with the same {number_of} themes"


def _doubt(study: Study, first: pd.Series, baselines: pd.DataFrame) -> str:
    """Return why length could be all that the first model goes by, or ""."""
    unknown = study.run["style"].get("unknown_lengths")
    if unknown and study.run["config"]["equal_lengths"]:
        return f"the length of {count(unknown, 'text')} is not known. {GIVE_LENGTHS}"
    for row in baselines[baselines["model"] == LENGTH].itertuples():
        shows = row.auc >= LENGTH_SHOWS and (row.ci_low > CHANCE or row.auc >= first["auc"])
        # Vectors that hold nothing but length can score somewhat higher than this baseline.
        if shows and first["ci_low"] - CHANCE <= 2 * (row.auc - CHANCE):
            return f"length alone scores {number(row.auc)}."
    return ""


def _leader(models: pd.DataFrame, content: str, doubt: str) -> str:
    """Return which model is first, no more firmly than the paired intervals and any `doubt` allow."""
    first, others = models.iloc[0], models.iloc[1:]
    name, score = first["model"], _score(first)
    highest = f"{name} scores highest of {len(models)} models" if len(others) else f"{name} is the only model"
    if pd.isna(first["ci_low"]):
        return f"{highest} ({score}), but there are too few {content}s to say if it tells styles apart."
    if first["ci_low"] <= CHANCE:
        if len(others):
            return f"{highest}, but is not shown to tell styles apart ({score})."
        return f"{name} is not shown to tell styles apart ({score})."
    close = others.loc[others["behind_low"] <= 0, "model"]
    if doubt:
        tied = f", but not reliably better than {series(close, 4, 'or')}" if len(close) else ""
        return f"{highest} ({score}){tied}. Whether it goes by style or by length cannot be told: {doubt}"
    if others.empty:
        return f"{name} tells styles apart ({score})."
    if len(close):
        return f"{name} tells styles apart ({score}), but not reliably better than {series(close, 4, 'or')}."
    second = others.iloc[0]
    return (
        f"{name} tells styles apart best of {len(models)} models ({score}), reliably ahead of "
        f"{second['model']} ({number(second['auc'])}){' and the rest' if len(others) > 1 else ''}."
    )


def _against_baselines(first: pd.Series, baselines: pd.DataFrame) -> list[str]:
    """Return how the first model fares against the best counts."""
    sentences = []
    counts = baselines[baselines["model"] != LENGTH]
    if len(counts):
        best = counts.loc[counts["auc"].idxmax()]
        plain = f"Plain counts of {best['model']}"
        if best["behind_high"] < 0:
            sentences.append(f"{plain} do better than it ({number(best['auc'])}).")
        elif (counts["behind_low"] > 0).all():
            sentences.append(f"It beats {plain.lower()} ({number(best['auc'])}).")
        elif best["behind_low"] <= 0:
            sentences.append(f"{plain} score {number(best['auc'])}, which it does not reliably beat.")
        else:
            sentences.append(f"{plain} score {number(best['auc'])}.")
    return sentences


def _uncontrolled(study: Study) -> str:
    unlabelled = study.run["style"]["without_work"]
    books = f", nor a book's in the {count(unlabelled, 'text')} with no work label" if unlabelled else ""
    return f"An author's subjects are not controlled{books}."


def _against_subject(models: pd.DataFrame) -> str:
    first, beaten = models.iloc[0], models["over_content_high"] < CHANCE
    winners = models.loc[models["over_content_low"] > CHANCE, "model"]
    share = percent(first["style_over_content"])
    wins = f"in {first['model']}, style wins {share} of comparisons"
    if beaten.all():
        return f"Subject beats style{' in every model' if len(models) > 1 else ''}: {wins}."
    if list(winners) == [first["model"]]:
        return f"Style beats subject in {first['model']}, winning {share} of comparisons."
    if len(winners):
        return f"Style beats subject in {series(winners, 4)}; {wins}."
    if beaten.any():
        return f"Subject beats style in {beaten.sum()} of the models; {wins}."
    return f"Neither style nor subject is shown to prevail: {wins}."


def _finding(study: Study, control: str) -> str:
    models, baselines = study.rows("style", kind=MODEL), study.rows("style", kind=BASELINE)
    doubt = _doubt(study, models.iloc[0], baselines)
    leader = f"{_setting(study, control)}, {_leader(models, _CONTENTS[control], doubt)}"
    against = _against_baselines(models.iloc[0], baselines)
    subject = _uncontrolled(study) if control == WORKS else _against_subject(models)
    if doubt and (models["over_content_low"] > CHANCE).any():
        subject = ""  # What beats subject may be length.
    lengths = _LENGTHS.get(study.run["style"].get("lengths"), "")
    return " ".join(filter(None, [leader, *against, subject, lengths]))


def _answer(study: Study, control: str) -> str:
    """Return the finding in one sentence. It speaks of style only where subject and length are ruled out."""
    models, baselines = study.rows("style", kind=MODEL), study.rows("style", kind=BASELINE)
    first, others = models.iloc[0], models.iloc[1:]
    name, what = first["model"], "writers" if control == WORKS else "styles"
    if pd.isna(first["ci_low"]):
        return f"There are too few {_CONTENTS[control]}s to say whether a model tells these {what} apart."
    if first["ci_low"] <= CHANCE and first["auc"] >= _PROMISING:
        return (
            f"{name} seems to tell these {what} apart (AUC {first['auc']:.2f}), but there are too few "
            f"{_CONTENTS[control]}s to be sure."
        )
    if first["ci_low"] <= CHANCE:
        which = f"Not even {name}, which scores highest, is" if len(others) else f"{name} is not"
        return f"{which} shown to tell these {what} apart."
    if _doubt(study, first, baselines):
        return f"{name} tells these {what} apart, but it may be going by the length of the texts."
    sentence = f"{name} tells these {what} apart"
    close = others.loc[others["behind_low"] <= 0, "model"]
    if len(others) and close.empty:
        sentence += " best"
    sentence += " (by style or by subject)" if control == WORKS else ""
    counts = baselines[baselines["model"] != LENGTH]
    if len(ahead := counts[counts["behind_high"] < 0]):
        best = ahead.loc[ahead["auc"].idxmax(), "model"]
        return f"{'Of the models, ' if len(others) else ''}{sentence}, but plain counts of {best} do better."
    level = [
        *close,
        *(f"plain counts of {kind}" for kind in counts.loc[counts["behind_low"] <= 0, "model"][:1]),
    ]
    return f"{sentence}, but not clearly better than {series(level, 3, 'or')}." if level else f"{sentence}."


def sections(study: Study) -> list[Section]:
    if "style" not in study.tables:
        return probes_report.sections(study)
    rows = study.tables["style"]
    control = rows["control"].iloc[0]
    labels = rows["model"].where(rows["kind"] == MODEL, rows["model"] + " (baseline)")
    common = rows.assign(row=range(len(rows)), series="", origin=CHANCE, filled=rows["kind"] == MODEL)
    marks = common.assign(panel=_APART, value=rows["auc"], low=rows["ci_low"], high=rows["ci_high"])
    if control != WORKS:
        bounds = {"low": rows["over_content_low"], "high": rows["over_content_high"]}
        over_subject = common.assign(panel=_OVER_SUBJECT, value=rows["style_over_content"], **bounds)
        marks = pd.concat([marks, over_subject])
    axis = "Share of comparisons that the text in the same style wins"
    rules = {_APART: CHANCE, _OVER_SUBJECT: CHANCE}
    chart = partial(dot_chart, marks, list(labels), axis, rules=rules, shared_scale=False)
    facts, content = study.run["style"], _CONTENTS[control]
    variables = {
        "rows": rows.assign(label=labels).to_dict("records"),
        "by_work": control == WORKS,
        "content": content,
        "facts": facts,
        "extent": f"{count(facts['texts'], 'text')} in {count(facts['styles'], 'style')}, "
        f"from {count(facts['contents'], content)}",
        "baselines": list(study.rows("style", kind=BASELINE)["model"]),
        "has_intervals": rows["ci_low"].notna().any(),
        "has_shares": rows["style_share"].notna().any(),
    }
    template, findings = Path(__file__).with_name("style.html"), [_finding(study, control)]
    answer = Answer(Question.MODELS, _answer(study, control), "style")
    scores = Section(
        "Which model captures style", template, variables, findings, {"style": chart}, answer=answer
    )
    return [scores, *probes_report.sections(study)]
