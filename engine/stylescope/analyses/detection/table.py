"""The table `detection`, with a row for every questioned text."""

import pandas as pd

from stylescope.analyses.detection.verdicts import UNDECIDED
from stylescope.analyses.detection.wording import EVIDENCE
from stylescope.corpus import Corpus

_FIRST = "id author score verdict p threshold reason words passage_words claim nearest in_corpus flagged"
_ON_AUTHORS = "log10_lr strength author_from other_to runner_up margin calibrated_words"
_WORKING = ["text", "work", "labelled", "held_out", "unweighed", "other_hand"]
_BLANKS = {
    **dict.fromkeys(
        ["nearest", "runner_up", "strength", "unused_words", "llm_words", "llm", "llm_reason"], ""
    ),
    **dict.fromkeys(["passage_words", "calibrated_words"], 0),
    "verdict": UNDECIDED,
}


def detection_table(judged: pd.DataFrame, unjudged: pd.DataFrame, questioned: Corpus) -> pd.DataFrame:
    """Return the texts in their order, with our columns and then the user's."""
    table = pd.concat([part for part in (judged, unjudged) if len(part)]).sort_index()
    on_an_llm = table.columns.difference([*_FIRST.split(), *_ON_AUTHORS.split(), *_WORKING], sort=False)
    table = table.reindex(columns=[*_FIRST.split(), *on_an_llm, *_ON_AUTHORS.split()])
    for column, blank in _BLANKS.items():
        if column in table:
            table[column] = table[column].astype(object).fillna(blank).astype(type(blank))

    # A column of the user's that is named like any of ours gets a suffix.
    ours, extras = {*table, *EVIDENCE, *_BLANKS, "llm_signs"}, {}
    for column in questioned.extra_columns:
        name = column
        while name in ours or (name != column and name in questioned.extra_columns):
            name += "_original"
        extras[column] = name
    return table.join(questioned.table[list(extras)].rename(columns=extras).set_axis(table.index))
