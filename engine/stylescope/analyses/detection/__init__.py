"""Whether each questioned text is its author's or an imitation: passages, claims, measures and verdicts."""

import math

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.analyses.detection.evidence import LEAST_IMITATIONS, Evidence
from stylescope.analyses.detection.known import known_passages
from stylescope.analyses.detection.language_model import LanguageModel
from stylescope.analyses.detection.measures import measure
from stylescope.analyses.detection.questioned import asked_passages, describe
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.analyses.detection.verdicts import UNDECIDED, Judge
from stylescope.report import Subject
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.workspace import Workspace

_LEAST_PASSAGES = 10  # for an author to have a range at all
_MOST_OF_ONE, _MOST_OF_ALL = 3000, 60_000  # passages to learn from: one author's, and all authors'
_COLUMNS = "id author score verdict p threshold reason words passage_words claim nearest in_corpus flagged"


def run(work: Workspace, earlier: Tables) -> Tables:
    corpus, questioned, config, log = work.corpus, work.questioned, work.options(DetectConfig), work.log
    assert questioned
    written = work.texts.table[work.texts.written]
    genuine = written[written["generator"] == ""]
    if genuine.empty:
        raise InputError(
            f"'{corpus.name}' has no genuine text to compare with. Add some by the author, with no generator."
        )
    language = work.language_of(genuine["text"])
    texts = describe(questioned.table, genuine, config, log)
    reader = None
    if config.weights.predictability and (texts["reason"] == "").any():
        reader = LanguageModel(config.language_model, work.backend.torch_device, work.resources.cache, log)

    known = known_passages(written if config.learn else genuine, config.passage_words, config.seed, log)
    known = _usable(known, texts, corpus.name, config, log)
    asked = asked_passages(texts, known)
    texts["in_corpus"] = asked.groupby("number")["copied"].mean()
    most = min(_MOST_OF_ONE, _MOST_OF_ALL // known["author"].nunique())
    known = known[known["turn"] < max(most, config.sample_size)]
    cases = _cases(known, asked, texts, language, config, log)

    found: list[dict[str, pd.DataFrame]] = []
    if cases:
        passages = _to_measure(cases)
        measures = measure(passages, language, reader, config, work.resources)
        work.record["models"] = measures.models
        with log.stage("Weighing the evidence", len(cases)) as advance:
            for evidence, author, claimed in cases:
                found.append(Judge(evidence, author, claimed, measures, config).tables())
                advance(1)
    tables = _gather(texts, found)
    _warn_of_limits(tables, language, config, log)

    work.record["corpus"] |= {
        "authors": sorted(known.loc[known["generator"] == "", "author"].unique()),
        "generators": sorted(set(known["generator"]) - {""}),
    }
    work.record["questioned"] = {"name": questioned.name, "texts": len(texts)}
    return tables


Case = tuple[Evidence, str, pd.DataFrame]  # The texts that are claimed for one author, at one length.


def _usable(
    known: pd.DataFrame, texts: pd.DataFrame, name: str, config: DetectConfig, log: Log
) -> pd.DataFrame:
    """Leave out authors and imitations with too little text. Texts claimed for them cannot be judged."""
    generated = known["generator"] != ""
    sizes = known.loc[~generated, "author"].value_counts()
    enough, least = sizes.index[sizes >= _LEAST_PASSAGES], _LEAST_PASSAGES * config.passage_words
    if enough.empty:
        raise InputError(
            f"No author of '{name}' has over {least:,} words of genuine text, which is too little to show a "
            "range. Add texts, and check with `stylescope inspect` that they are grouped by author."
        )
    lacking = (texts["author"] != "") & ~texts["author"].isin(enough) & (texts["reason"] == "")
    texts.loc[lacking, "reason"] = f"the corpus has under {least:,} words by " + texts.loc[lacking, "author"]
    # The classifier is fitted once for each fold, and must find imitations outside it.
    if generated.sum() < LEAST_IMITATIONS or known.loc[generated, "fold"].nunique() < 2:
        if generated.any():
            log.warn(f"The corpus's imitations are too few to learn from. That takes over {least:,} words.")
        generated[:] = False
    elif generators := sorted(known.loc[generated, "generator"].unique()):
        log.note(
            f"Learning from the corpus's texts by {listing(generators)}. To do without, set learn=false."
        )
    return known[generated | ((known["generator"] == "") & known["author"].isin(enough))]


def _cases(
    known: pd.DataFrame,
    asked: pd.DataFrame,
    texts: pd.DataFrame,
    language: str,
    config: DetectConfig,
    log: Log,
) -> list[Case]:
    """Give each text its nearest author, who is the claimed one where there was none."""
    texts["nearest"], cases = "", []
    with log.stage("Finding the nearest authors"):
        for words, alike in texts[texts["reason"] == ""].groupby("passage_words"):
            evidence = Evidence(known, asked[asked["number"].isin(alike.index)], int(words), language, config)
            numbers = evidence.rows.loc[evidence.asked, "number"].astype(int)
            nearest = evidence.margins[evidence.asked].groupby(numbers).mean().idxmax(axis="columns")
            texts.loc[nearest.index, "nearest"] = nearest
            texts["author"] = texts["author"].mask(texts["author"] == "", texts["nearest"])
            cases += [
                (evidence, str(name), claimed) for name, claimed in texts.loc[alike.index].groupby("author")
            ]
    return cases


def _to_measure(cases: list[Case]) -> pd.Series:
    """From each text that a verdict rests on to the whole passage that it opens."""
    rows = pd.concat(
        evidence.rows[evidence.held_out(author) | evidence.rows["number"].isin(claimed.index)]
        for evidence, author, claimed in cases
    )
    return rows.drop_duplicates("text").set_index("text")["whole"]


def _gather(texts: pd.DataFrame, found: list[dict[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    tables = {name: pd.concat(part[name] for part in found) for name in (found[0] if found else ())}
    judged = tables.pop("detection", pd.DataFrame(columns=["verdict", "reason"])).reindex(texts.index)
    table = texts.drop(columns=["text", "work", "reason"]).join(judged)
    table = table.fillna({"verdict": UNDECIDED, "reason": texts["reason"], "unused_words": ""})
    first = _COLUMNS.split()
    table = table.reindex(columns=first + [name for name in table if name not in first])
    return {"detection": table} | {name: rows.reset_index(drop=True) for name, rows in tables.items()}


def _warn_of_limits(tables: dict[str, pd.DataFrame], language: str, config: DetectConfig, log: Log) -> None:
    table = tables["detection"]
    if len(copied := table.loc[table["in_corpus"] > 0, "id"]):
        log.warn(
            f"Some or all of {listing(copied)} also stands in the corpus. Those passages were judged with "
            "the work that holds them left out. Words copied from an author will still read as the author's."
        )
    if "detection_ranges" not in tables:
        return
    ranges = tables["detection_ranges"].drop_duplicates("author")
    if len(single := ranges.loc[ranges["held_out"] == "parts", "author"]):
        log.warn(
            f"The corpus has one work by {listing(single)}, or nearly, or names none, so parts were held out "
            "in place of whole works. Text from another book will be accused more often than "
            "false_accusations says. Add a second work, or a `work` column."
        )
    for row in ranges[np.isnan(ranges["threshold"])].to_dict("records"):
        log.warn(
            f"'{row['author']}' has {row['passages']} passages, too few to hold false accusations to "
            f"{config.false_accusations:g}, so those texts are scored but undecided. Give about "
            f"{config.passage_words / config.false_accusations:,.0f} words or more, or set "
            f"false_accusations={math.ceil(1000 * row['least_p']) / 1000:g}."
        )
    if (
        language != "en"
        and config.weights.predictability
        and config.language_model == DetectConfig.language_model
    ):
        log.note(
            f"The language model was trained mostly on English, so it tells less in '{language}'. For one "
            "that knows the language, set language_model=."
        )


ANALYSIS = Analysis("detection", Subject.RUN, run)
