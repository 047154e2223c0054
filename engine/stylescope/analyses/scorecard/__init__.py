"""How near each LLM comes to each author, and what gives it away, by the methods of the analyses that ran."""

import numpy as np

from stylescope.analyses import Analysis, Tables
from stylescope.analyses.attribution import warn_of_lengths
from stylescope.analyses.attribution.forests import AttributionOptions
from stylescope.analyses.delta.options import DeltaOptions
from stylescope.analyses.scorecard.habits import (
    CATEGORY,
    MEASURE,
    PUNCTUATION,
    habits_table,
    punctuation_rates,
)
from stylescope.analyses.scorecard.nearness import find_cards, scorecard_table
from stylescope.methods.feature_sets import Frequent
from stylescope.report import Subject
from stylescope.runtime.errors import listing
from stylescope.text.function_words import function_words
from stylescope.workspace import Workspace

_METHODS = ("delta", "attribution", "transfer")
_HABITS = {"tcr": MEASURE, "lexicon": CATEGORY}


def run(work: Workspace, earlier: Tables) -> Tables:
    groups = work.design.groups
    imitated = set(groups.loc[groups["generator"] != "", "author"]) - {""}
    if not imitated or not set(_METHODS).intersection(work.prepared):
        return {}
    described = work.described
    texts, sets = described.view.plain, described.sets
    scored = {card.labels["author"] for card in find_cards(texts)}
    absent = sorted(imitated.intersection(work.classified.table["author"]) - scored)
    if absent:
        with work.log.warning_only_if(bool(work.settings.analyses)):
            work.log.warn(
                f"The scorecard leaves out {listing(absent)}: it needs the author's own texts beside the "
                "imitations. Add some."
            )
    if not scored:
        return {}

    measures = {
        kind: described.measures[name] for name, kind in _HABITS.items() if name in described.measures
    }
    if texts["words"].all():
        words, small_words = described.view.counts, function_words(work.language)
        measures = {PUNCTUATION: punctuation_rates(list(texts["text"]), words.totals), **measures}
        if "delta" in work.prepared:
            sets = {"delta": Frequent({"word": words}, work.options(DeltaOptions).words), **sets}
    else:  # Some texts are withheld, so only their vectors and features can be compared.
        texts, words, small_words = texts.assign(words=np.nan), None, set()
    with work.log.stage("Scoring the imitations"):
        scores = scorecard_table(sets, earlier, texts, work.options(AttributionOptions).seed)
        habits = habits_table(words, small_words, measures, texts)
    if scores.empty:
        return {}
    warn_of_lengths(work)
    return {"scorecard": scores, "habits": habits}


ANALYSIS = Analysis("scorecard", Subject.TEXTS, run, comes_with=_METHODS)
