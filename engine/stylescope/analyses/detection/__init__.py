"""Whether each questioned text is its author's or an imitation: passages, claims, measures and verdicts."""

from dataclasses import dataclass

import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.analyses.detection.llm import weigh_signs
from stylescope.analyses.detection.llm.evidence import Evidence as Evidence
from stylescope.analyses.detection.llm.known import LEAST_PASSAGES as LEAST_PASSAGES
from stylescope.analyses.detection.llm.known import known_passages as known_passages
from stylescope.analyses.detection.llm.known import usable_passages as usable_passages
from stylescope.analyses.detection.llm.language_model import LanguageModel as LanguageModel
from stylescope.analyses.detection.llm.measures import measure as measure
from stylescope.analyses.detection.questioned import describe
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.analyses.detection.verdicts import UNDECIDED
from stylescope.analyses.detection.wording import EVIDENCE
from stylescope.corpus import Corpus
from stylescope.corpus.ties import overlap_numbers
from stylescope.report import Subject
from stylescope.runtime.errors import InputError, listing
from stylescope.workspace import Workspace

_COLUMNS = "id author score verdict p threshold reason words passage_words claim nearest in_corpus flagged"


@dataclass(frozen=True)
class _Inputs:
    """The questioned `texts`, and the corpus's `known` ones."""

    texts: pd.DataFrame
    known: pd.DataFrame


def prepare(work: Workspace) -> _Inputs:
    assert work.questioned
    name, config, log = work.corpus.name, work.options(DetectConfig), work.log
    view = work.texts
    ties = {"unit": view.units, "overlap": overlap_numbers(view.table, view.overlaps)}
    written = view.table.assign(**ties)[view.written]
    genuine = written[written["generator"] == ""]
    if genuine.empty:
        raise InputError(
            f"'{name}' has no genuine text to compare with. Add some by the author, with no generator."
        )
    work.language_of(genuine["text"])  # The imitations have no say in the corpus's language.
    texts = describe(work.questioned.table, genuine, config, log)
    work.record["corpus"] |= {"authors": sorted(genuine["author"].unique())}
    work.record["questioned"] = {"name": work.questioned.name, "texts": len(texts)}
    return _Inputs(texts, written)


def run(work: Workspace, earlier: Tables) -> Tables:
    assert work.questioned
    inputs = work.prepared["detection"]
    judged = inputs.texts[inputs.texts["reason"] == ""].assign(held_out=lambda texts: [()] * len(texts))
    tables = _gather(inputs.texts, weigh_signs(judged, inputs.known, work))
    tables["detection"] = _with_extra_columns(tables["detection"], work.questioned)
    _warn_of_limits(tables, work)
    return tables


def _gather(texts: pd.DataFrame, tables: Tables) -> Tables:
    """Return the tables with a row of `detection` for every text, whether judged or not."""
    table = texts.drop(columns=["text", "work", "reason", "author", "passage_words"]).join(
        tables["detection"]
    )
    table = table.fillna({"author": texts["author"], "nearest": "", "passage_words": 0}).astype(
        {"passage_words": int}
    )
    table = table.fillna({"verdict": UNDECIDED, "reason": texts["reason"], "unused_words": ""})
    return tables | {
        "detection": table.reindex(columns=pd.Index(_COLUMNS.split()).union(table.columns, sort=False))
    }


def _with_extra_columns(table: pd.DataFrame, questioned: Corpus) -> pd.DataFrame:
    """Return the table with the user's columns last. One that is named like any of ours gets a suffix."""
    ours, extras = {*table, *EVIDENCE, "llm_signs", "unused_words"}, {}
    for column in questioned.extra_columns:
        name = column
        while name in ours or (name != column and name in questioned.extra_columns):
            name += "_original"
        extras[column] = name
    return table.join(questioned.table[list(extras)].rename(columns=extras).set_axis(table.index))


def _warn_of_limits(tables: Tables, work: Workspace) -> None:
    table, log = tables["detection"], work.log
    copied = table.loc[table["in_corpus"] > 0, "id"]
    if len(copied):
        log.warn(
            f"Some or all of {listing(copied)} also stands in the corpus. Those passages were judged with "
            "the work that holds them left out. Words copied from an author will still read as the author's."
        )


ANALYSIS = Analysis("detection", Subject.RUN, run, prepare=prepare)
