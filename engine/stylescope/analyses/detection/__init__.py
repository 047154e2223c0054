"""Who wrote each questioned text: the author, another person, or an LLM?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.analyses.detection.authorship import weigh_authors
from stylescope.analyses.detection.authorship.known import LEAST_WORDS, Known, read_known
from stylescope.analyses.detection.authorship.markers import Markers
from stylescope.analyses.detection.claims import claims
from stylescope.analyses.detection.copies import find_holders
from stylescope.analyses.detection.llm import weigh_signs
from stylescope.analyses.detection.questioned import foreign, unfit
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.analyses.detection.table import detection_table
from stylescope.analyses.detection.verdicts import verdicts
from stylescope.corpus.ties import overlap_numbers
from stylescope.report import Subject
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.text.lazy import each
from stylescope.text.levelling import level
from stylescope.text.streams import Stream, token_stream
from stylescope.workspace import Workspace


@dataclass(frozen=True)
class _Inputs:
    """The questioned `texts` and their `stream` of tokens; the `corpus`, and what is `known` of it."""

    texts: pd.DataFrame
    stream: Stream
    corpus: pd.DataFrame
    known: Known
    markers: Markers


def prepare(work: Workspace) -> _Inputs:
    assert work.questioned
    config, log, view = work.options(DetectConfig), work.log, work.texts
    genuine = view.table[view.written & (view.table["generator"] == "")]
    if genuine.empty:
        raise InputError(
            f"'{work.corpus.name}' has no genuine text to compare with. Add some by the author, with no "
            "generator."
        )
    claimed = claims(work.questioned, sorted(genuine["author"].unique()), config.author, log)
    language = work.language_of(genuine["text"])  # The imitations have no say in it.
    with log.stage("Reading the authors' habits"):
        corpus = view.table.assign(unit=view.units, overlap=overlap_numbers(view.table, view.overlaps))
        known = read_known(corpus[view.written], language, config.seed)
    if not known.authors:
        raise InputError(
            f"No author of '{work.corpus.name}' has {LEAST_WORDS} words of genuine text. Add texts, and "
            "check with `stylescope inspect` that they are grouped by author."
        )
    corpus = corpus[view.written]
    _note_volumes(corpus.assign(book=known.units[corpus["unit"]]), log)
    corpus = corpus.assign(unit=known.units[corpus["unit"]])

    markers, asked = Markers(known.stream), work.questioned.table.reset_index(drop=True)
    texts = asked[["id", "work"]].join(claimed).assign(text=[level(text) for text in each(asked["text"])])
    stream = token_stream(texts["text"], language)
    has_letters = [any(map(str.isalpha, text)) for text in texts["text"]]
    texts["words"] = np.where(has_letters, stream.lengths, 0)
    texts["claim"] = np.where(texts["author"] == "", "nearest", "given")
    texts["reason"] = unfit(texts, stream, known, config.lengths[-1])
    long_enough = (texts["words"] >= config.lengths[-1]).to_numpy()
    in_other_languages = foreign(
        texts.loc[long_enough, "text"], stream.take(long_enough), genuine["text"], known, markers
    )
    texts.loc[in_other_languages.index, "reason"] = in_other_languages

    work.record["corpus"] |= {"authors": known.authors}
    work.record["questioned"] = {"name": work.questioned.name, "texts": len(texts)}
    return _Inputs(texts, stream, corpus, known, markers)


def _note_volumes(corpus: pd.DataFrame, log: Log) -> None:
    """Tell the user which works were tied as volumes: those of one `book`, but of several units."""
    volumes = corpus[corpus.groupby("book")["unit"].transform("nunique") > 1]
    if len(volumes):
        names = volumes["work"].where(volumes["work"] != "", volumes["id"]).unique()
        log.note(
            f"By their titles, or the people in them, {listing(names)} are volumes of a book or a series. "
            "Such volumes count as one work."
        )


def run(work: Workspace, earlier: Tables) -> Tables:
    assert work.questioned
    inputs: _Inputs = work.prepared["detection"]
    judgeable = (inputs.texts["reason"] == "").to_numpy()
    texts, tables = inputs.texts[judgeable], {}
    if len(texts):
        with work.log.stage("Comparing with the authors"):
            texts = texts.join(find_holders(texts, inputs.corpus))
            tables = _on_authors(
                texts, inputs.stream.take(judgeable), inputs, work.options(DetectConfig).seed
            )
        texts = texts.drop(columns="author").join(tables["detection"])
        tables |= weigh_signs(texts, inputs.corpus, work)
        signs = tables["detection"]
        texts = texts.join(signs[signs.columns.difference(texts.columns, sort=False)])
        texts[["verdict", "reason"]] = verdicts(texts, inputs.known)
        _warn_of_copies(texts, work.log)
    return tables | {"detection": detection_table(texts, inputs.texts[~judgeable], work.questioned)}


def _on_authors(texts: pd.DataFrame, stream: Stream, inputs: _Inputs, seed: int) -> Tables:
    """Return the evidence on who wrote the texts, of which there is none unless there is a choice."""
    authors = inputs.known.authors
    if len(authors) > 1:
        return weigh_authors(texts, stream, inputs.known, inputs.markers, seed)
    return {
        "detection": pd.DataFrame(
            {"author": authors[0], "nearest": authors[0], "log10_lr": np.nan}, texts.index
        )
    }


def _warn_of_copies(texts: pd.DataFrame, log: Log) -> None:
    copied = texts.loc[texts["in_corpus"] > 0, "id"]
    if len(copied):
        log.warn(
            f"Some or all of {listing(copied)} also stands in the corpus, and was judged without the works "
            "that hold it. Words copied from an author will still read as the author's."
        )


ANALYSIS = Analysis("detection", Subject.RUN, run, prepare=prepare)
