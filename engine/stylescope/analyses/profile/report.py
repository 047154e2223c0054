"""How long each group's texts, words and sentences are, and how varied its vocabulary."""

from functools import partial
from pathlib import Path

import pandas as pd

from stylescope.analyses.profile.chart import profile_chart
from stylescope.report import Section, Study
from stylescope.report.wording import number, series

_MOST_CHARTED, _MOST_LISTED = 40, 200
_ALPHA = 0.05
_NAMES = {"sentence_length": "sentence length", "word_length": "word length", "sttr": "variety of vocabulary"}


def _findings(groups: pd.DataFrame, tests: pd.DataFrame) -> list[str]:
    """Name the extremes of each measure in which the groups differ, or which could not be tested."""
    window = groups["sttr_window"].iloc[0]
    p = {} if tests.empty else tests.dropna().set_index("measure")["p"].to_dict()
    shown: list[str] = []
    untested: list[str] = []
    alike = []
    for name, digits, most, least, unit in (
        ("sentence_length", 1, "Sentences are longest", "shortest", " words on average"),
        ("word_length", 2, "Words are longest", "shortest", " characters"),
        ("sttr", 1, "The vocabulary is most varied", "least", f"% different words in {window:,}"),
    ):
        means = groups.set_index("group")[f"{name}_mean"].dropna()
        high, low = number(means.max(), digits), number(means.min(), digits)
        if name in p and p[name] * len(p) >= _ALPHA:
            alike.append(_NAMES[name])
        elif high != low:
            printed = means.map(partial(number, digits=digits))
            top, bottom = (series(means.index[printed == value], 3) for value in (high, low))
            sentence = (
                f"{most} in {top} ({high}{unit}) and {least} in {bottom} ({low}{'%' * (name == 'sttr')})."
            )
            (shown if name in p else untested).append(sentence)
    if alike:
        shown.append(f"No difference between the groups is established for {series(alike)}.")
    if untested:
        first, *others = untested
        shown += [f"In these particular texts, {first[0].lower()}{first[1:]}", *others]
    return [" ".join(shown)] if shown else []


def sections(study: Study) -> list[Section]:
    groups = study.rows("profile_by_group")
    if groups.empty:
        return []
    texts, charted = study.tables["profile"], groups.head(_MOST_CHARTED)
    window = groups["sttr_window"].iloc[0]
    titles = {
        "sentence_length": "Sentence length\n(words)",
        "word_length": "Word length\n(characters)",
        "sttr": f"Standardised TTR\n(% of {window:,} words)",
    }
    titles = {name: title for name, title in titles.items() if charted[f"{name}_mean"].notna().any()}
    figures = {"profile": partial(profile_chart, texts, charted, titles, study.palette)}
    variables = {
        "window": window,
        "texts": len(texts),
        "uncharted": len(groups) - len(charted),
        "groups": groups.head(_MOST_LISTED).to_dict("records"),
        "unlisted": max(len(groups) - _MOST_LISTED, 0),
    }
    template = Path(__file__).with_name("profile.html")
    findings = _findings(groups, study.rows("profile_tests"))
    return [Section("Profile of the texts", template, variables, findings, figures)]
