"""The sections of the report on questioned texts. Each appears only if the results have its tables."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.detection.report import author_charts
from stylescope.analyses.detection.report.cards import word_card
from stylescope.analyses.detection.report.findings import findings
from stylescope.analyses.detection.report.signs import rolling_figures, signs_sections
from stylescope.analyses.detection.report.stretches import stretches
from stylescope.analyses.detection.verdicts import IMITATION
from stylescope.report import Answer, Question, Section, Study
from stylescope.report.section import notices

_HERE = Path(__file__).parent
# The page stays small however many texts there are. The tables hold them all.
_MOST_LISTED, _MOST_CHARTED, _MOST_EXPLAINED, _MOST_FOLLOWED = 200, 24, 8, 6


def sections(study: Study) -> list[Section]:
    table, config = study.tables["detection"], study.run["config"]
    ranked = table[table["log10_lr"].notna()] if "log10_lr" in table else table[:0]
    shared = {"rate": f"{100 * config['false_accusations']:g}%", "config": config, "ranked": len(ranked)}
    return [
        _answer(study, ranked),
        *_words(study, ranked),
        *_along(study, ranked),
        *signs_sections(study),
        *_self_test(study),
        Section("Where this is known to fail", _HERE / "limits.html", shared),
        *notices(study.run),
        Section("Methods", _HERE / "methods.html", shared),
    ]


def _answer(study: Study, ranked: pd.DataFrame) -> Section:
    table, figures = study.tables["detection"], {}
    if len(ranked):
        draw = author_charts.texts_chart if len(ranked) <= _MOST_CHARTED else author_charts.crowd_chart
        draw = author_charts.one_text_chart if len(ranked) == 1 else draw
        figures["detection_candidates"] = partial(draw, ranked, study.tables["detection_candidates"])
    variables = {
        "ranked": len(ranked),
        "crowded": len(ranked) > _MOST_CHARTED,
        "has_ratios": "log10_lr" in table,
        "texts": table.head(_MOST_LISTED).to_dict("records"),
        "unlisted": max(len(table) - _MOST_LISTED, 0),
    }
    found = findings(study)
    answer = Answer(Question.WHO_WROTE, found[0], next(iter(figures), None))
    return Section("The candidates", _HERE / "verdicts.html", variables, found, figures, answer=answer)


def _words(study: Study, ranked: pd.DataFrame) -> list[Section]:
    if ranked.empty:
        return []
    # The strongest evidence either way, in the texts' own order.
    shown = ranked.loc[ranked["log10_lr"].abs().nlargest(_MOST_EXPLAINED).index].sort_index()
    cards = [word_card(study, text) for text in shown.to_dict("records")]
    return [Section("Words for and against", _HERE / "words.html", {"cards": cards, "ranked": len(ranked)})]


def _along(study: Study, ranked: pd.DataFrame) -> list[Section]:
    found, windows = stretches(study), study.rows("detection_along")
    figures = rolling_figures(study, _MOST_FOLLOWED)
    if len(windows):
        long = ranked[ranked["id"].isin(windows["id"])]
        # First the texts that have a stretch to show, and then those whose leader changes most.
        leaders = windows[windows["leads"]].groupby("id")["candidate"]
        changes = long["id"].map(leaders.agg(lambda names: 1 - names.value_counts(normalize=True).max()))
        interest = long["id"].isin(found["id"]) + changes.where(long["verdict"] != IMITATION, -1)
        shown = long.loc[interest.nlargest(_MOST_FOLLOWED).index]
        looks = author_charts.author_looks(ranked, study.tables["detection_candidates"])
        figures["detection_along"] = partial(
            author_charts.along_chart, shown, windows[windows["id"].isin(shown["id"])], looks
        )
    if not figures:
        return []
    variables = {"stretches": found.head(_MOST_CHARTED).to_dict("records"), "most": _MOST_FOLLOWED}
    return [Section("Along the text", _HERE / "rolling.html", variables, figures=figures)]


def _self_test(study: Study) -> list[Section]:
    tests = study.rows("detection_self_test").to_dict("records")
    return [Section("How often it is right", _HERE / "self_test.html", {"tests": tests})] if tests else []
