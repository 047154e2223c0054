"""How near each LLM comes to each author, and what gives it away, by the methods of the analyses that ran."""

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.analyses.attribution.forests import AttributionOptions
from stylescope.analyses.delta.options import DeltaOptions
from stylescope.analyses.overview import ReportOptions
from stylescope.analyses.scorecard.habit_lines import lines_table
from stylescope.analyses.scorecard.habit_vocabulary import Vocabulary
from stylescope.analyses.scorecard.habits import (
    CATEGORY,
    MEASURE,
    PUNCTUATION,
    habits_table,
    punctuation_rates,
)
from stylescope.analyses.scorecard.nearness import DISTANCE, LABELS, find_cards, scorecard_table
from stylescope.methods.feature_sets import Frequent
from stylescope.report import Subject
from stylescope.runtime.errors import listing
from stylescope.workspace import Workspace
from stylescope.workspace.features import Described

_METHODS = ("delta", "attribution", "transfer")
_HABITS = {"tcr": MEASURE, "lexicon": CATEGORY}


def run(work: Workspace, earlier: Tables) -> Tables:
    groups = work.design.groups
    imitated = set(groups.loc[groups["generator"] != "", "author"]) - {""}
    if not imitated or not set(_METHODS).intersection(work.prepared):
        return {}
    described = _passages(work)
    texts, sets = described.view.plain, described.sets
    scored = {card.labels["author"] for card in find_cards(texts)}
    absent = sorted(imitated.intersection(work.sampled.table["author"]) - scored)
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
        words, vocabulary = described.view.counts, Vocabulary(list(texts["text"]), work.language)
        measures = {PUNCTUATION: punctuation_rates(list(texts["text"]), words.totals), **measures}
        if "delta" in work.prepared:
            sets = {"delta": Frequent({"word": words}, work.options(DeltaOptions).words), **sets}
    else:  # Some texts are withheld, so only their vectors and features can be compared.
        texts, vocabulary = texts.assign(words=np.nan), None
    seed = work.options(AttributionOptions).seed
    with work.log.stage("Scoring the imitations"):
        found = [scorecard_table(sets, earlier, texts, seed)]
        habits = habits_table(vocabulary, measures, texts)
        for part in work.described:
            if part.matched and find_cards(whole := part.view.plain):
                whole = whole if whole["words"].all() else whole.assign(words=np.nan)
                found.append(scorecard_table(part.sets, {}, whole, seed))
    found = [table for table in found if not table.empty]
    if not found:
        return {}
    scores = pd.concat(found, ignore_index=True)
    order = np.lexsort((scores["kind"] != DISTANCE, scores.groupby(LABELS, sort=False).ngroup()))
    tables = {"scorecard": scores.iloc[order], "habits": habits}
    if vocabulary and len(habits) and work.options(ReportOptions).quotes:
        tables["habit_lines"] = lines_table(habits, texts, vocabulary, measures)
    return tables


def _passages(work: Workspace) -> Described:
    """Return the texts that habits and Delta are read from, with the feature sets of just those."""
    for part in work.described:
        if not part.matched:
            return part
    view = work.classified if work.sampled.written.all() else work.sampled
    return Described(work.features.readable(view), {}, {})


ANALYSIS = Analysis("scorecard", Subject.TEXTS, run, comes_with=_METHODS)
