"""The sentences that open the report on questioned texts. The first is the answer."""

import math
from typing import Any

import pandas as pd

from stylescope.analyses.detection.report.stretches import stretches
from stylescope.analyses.detection.verdicts import AUTHOR, IMITATION, OTHER, UNDECIDED
from stylescope.methods.likelihood import LEAST_EVIDENCE, strength
from stylescope.report import Study
from stylescope.report.wording import count, number, percent, series, shorten, span

_MOST_NAMED = 3
_TALLIES = {
    AUTHOR: ("is the author's", "are the author's"),
    OTHER: ("is another writer's", "are another writer's"),
    IMITATION: ("reads as an LLM's", "read as an LLM's"),
    UNDECIDED: ("is undecided", "are undecided"),
}
_UNCLAIMED = {
    AUTHOR: ("is shown to be its nearest author's", "are shown to be their nearest author's"),
    OTHER: ("is by none of the corpus's authors", "are by none of the corpus's authors"),
}


def findings(study: Study) -> list[str]:
    table = study.tables["detection"]
    ranked = (
        table[(table["verdict"] != IMITATION) & table["margin"].notna()] if "margin" in table else table[:0]
    )
    if len(table) == 1:
        text = table.iloc[0]
        found = [f"The verdict on {_quoted(text['id'])} is {text['verdict']}: {text['reason']}."]
        if len(ranked):
            found.insert(int(text["claim"] == "given"), _nearest(ranked.iloc[0], study))
    else:
        found = [_tally(table)]
        if len(ranked):
            # The nearest author is no answer to a claim, nor where most texts are by none of the authors.
            candidates_lead = (table["claim"] != "given").any() and (
                2 * (ranked["verdict"] != OTHER).sum() >= len(table)
            )
            found.insert(0 if candidates_lead else 1, _nearest_of_many(ranked, len(table), study))
    return [*found, *_changes(study), *_self_test(study), "A verdict is evidence, not proof."]


def _nearest(text: pd.Series, study: Study) -> str:
    authors, nearest = len(study.run["corpus"]["authors"]), text["nearest"]
    unclaimed = text["claim"] == "nearest"
    if unclaimed and text["verdict"] == OTHER:
        unless = ", once the works that hold it are left out" if text["in_corpus"] else ""
        return (
            f"{_quoted(text['id'])} is like none of the corpus's authors{unless}. The least unlike is "
            f"{nearest}."
        )
    among = f"Of the corpus's {count(authors, 'author')}"
    if text["in_corpus"]:
        among = "Without the works that hold it"
    found = (
        f"{among}, {_quoted(text['id'])} is nearest to {nearest}. The "
        f"evidence for {nearest} over the runner-up, {text['runner_up']}, is {strength(text['margin'])} "
        f"(log₁₀ LR {number(text['margin'], 1)})."
    )
    if unclaimed and text["log10_lr"] <= -LEAST_EVIDENCE:
        found += " But the evidence leans against every candidate."
    return found


def _nearest_of_many(ranked: pd.DataFrame, texts: int, study: Study) -> str:
    counts = ranked["nearest"].value_counts()
    parts = [f"{n:,} to {author}" for author, n in counts.items()]
    if len(parts) > _MOST_NAMED + 1:
        parts[_MOST_NAMED:] = [f"{counts.iloc[_MOST_NAMED:].sum():,} to {len(counts) - _MOST_NAMED:,} others"]
    first = counts.iloc[0]
    parts[0] = f"{first:,} {'is' if first == 1 else 'are'} nearest to {counts.index[0]}"
    opening = f"Of {count(texts, 'questioned text')}, {series(parts)}"
    if first == texts:
        opening = f"{_all(texts)} questioned texts are nearest to {counts.index[0]}"
    weakest, strongest = ranked["margin"].min(), ranked["margin"].max()
    rivals = ranked["runner_up"].unique()
    rival = rivals[0] if len(rivals) == 1 else "the runner-up"
    left = texts - len(ranked)
    rest = f" The other {left:,} read as an LLM's or could not be ranked." if left else ""
    if left == 1:
        rest = " The other one reads as an LLM's or could not be ranked."
    return (
        f"{opening}, among the corpus's {count(len(study.run['corpus']['authors']), 'author')}. The evidence "
        f"over {rival} is {span(map(strength, (weakest, strongest)))} (log₁₀ LR "
        f"{span(number(margin, 1) for margin in (weakest, strongest))}).{rest}"
    )


def _tally(table: pd.DataFrame) -> str:
    tally, claimed = table["verdict"].value_counts(), table.loc[table["claim"] == "given", "author"]
    total, texts = len(table), "texts"
    if len(claimed) == len(table):
        texts += f" claimed for {series(claimed.unique(), _MOST_NAMED, 'or')}"
    if "log10_lr" not in table:  # Results without ratios used the verdicts in another sense.
        return (
            f"Of {total:,} {texts}, {series(f'{n:,} got the verdict {name}' for name, n in tally.items())}."
        )
    wording = _TALLIES | _UNCLAIMED if claimed.empty else _TALLIES
    said = {name: forms[int(tally[name] > 1)] for name, forms in wording.items() if name in tally}
    if len(said) == 1:
        return f"{_all(total)} {texts} {said[tally.index[0]]}.{_why_undecided(table)}"
    parts = [f"{tally[name]:,} {words}" for name, words in said.items()]
    return f"Of {total:,} {texts}, {series(parts)}.{_why_undecided(table)}"


def _why_undecided(table: pd.DataFrame) -> str:
    """Return a sentence on the undecided texts, if most are like their author but not enough so."""
    undecided = table[table["verdict"] == UNDECIDED]
    undecided = undecided.reindex(columns=["log10_lr", "author_from", "llm"])  # None may have been judged.
    short = undecided["log10_lr"].between(0, undecided["author_from"]) & (undecided["llm"] == "no")
    if 2 * short.sum() <= len(undecided):
        return ""
    which = "For the undecided, the" if short.all() else f"For {short.sum():,} of the undecided, the"
    if short.sum() == len(table):
        which = "The"
    return f" {which} evidence does not rule out a writer who is not in the corpus."


def _changes(study: Study) -> list[str]:
    found = stretches(study)
    if found.empty:
        return []
    first, others = found.iloc[0], found["id"].nunique() - 1
    also = f" Stretches stand out in {count(others, 'more text')}." if others else ""
    return [
        f"In {_quoted(first['id'])}, words {first['first_word']:,} to {first['last_word']:,} or so "
        f"{first['finding']}.{also}"
    ]


def _self_test(study: Study) -> list[str]:
    """Return how often the method was right at the length that most texts were judged at."""
    tests, table = study.rows("detection_self_test"), study.tables["detection"]
    if tests.empty:
        return []
    lengths = table.loc[table["calibrated_words"].isin(tests["calibrated_words"]), "calibrated_words"]
    at_length = tests[tests["calibrated_words"] == lengths.mode().iloc[0]]
    test: dict[Any, Any] = at_length.nlargest(1, "authors").to_dict("records")[0]
    basis = "works" if test["held_out"] == "works" else "halves, lowered to allow for other books"
    strangers = ""
    if not math.isnan(test["stranger_author"]):
        strangers = f" and {percent(test['stranger_author'])} of strangers' passages"
    cost = "" if math.isnan(test["cllr"]) else f" (Cllr {number(test['cllr'])})"
    return [
        f"On {test['calibrated_words']:,}-word passages of the corpus's own held-out {basis}, the nearest "
        f"author was right {percent(test['nearest_right'])} of the time. The evidence upheld a claim for "
        f"{percent(test['genuine_author'])} of genuine passages{strangers}{cost}."
    ]


def _all(texts: int) -> str:
    return "Both" if texts == 2 else f"All {texts:,}"


def _quoted(name: str) -> str:
    return f"“{shorten(name)}”"
