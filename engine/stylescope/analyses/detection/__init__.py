"""Whether each questioned text is its author's or an imitation: passages, claims, measures and verdicts."""

import math
from dataclasses import asdict, dataclass

import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.analyses.detection.evidence import Evidence
from stylescope.analyses.detection.known import LEAST_PASSAGES, known_passages, usable_passages
from stylescope.analyses.detection.language_model import LanguageModel
from stylescope.analyses.detection.measures import measure
from stylescope.analyses.detection.questioned import describe, questioned_passages
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.analyses.detection.verdicts import UNDECIDED, Claim, Judge
from stylescope.analyses.detection.wording import EVIDENCE
from stylescope.corpus import Corpus
from stylescope.corpus.ties import overlap_numbers
from stylescope.report import Subject
from stylescope.runtime.errors import InputError, listing
from stylescope.workspace import Workspace

_MOST_OF_ONE, _MOST_OF_ALL = 3000, 60_000  # passages to learn from: one author's, and all authors'
_COLUMNS = "id author score verdict p threshold reason words passage_words claim nearest in_corpus flagged"


@dataclass(frozen=True)
class _Inputs:
    """The questioned `texts`, the corpus's `known` passages, and the language model if one is needed."""

    texts: pd.DataFrame
    known: pd.DataFrame
    model: LanguageModel | None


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
    texts, model = describe(work.questioned.table, genuine, config, log), None
    if config.weights.predictability and (texts["reason"] == "").any():
        model = LanguageModel.find(config.language_model)

    least_words = LEAST_PASSAGES * config.passage_words
    known = known_passages(written if config.learn else genuine, config.passage_words, config.seed, log)
    known = usable_passages(known, least_words, log)
    authors = sorted(known.loc[known["generator"] == "", "author"].unique())
    if not authors:
        raise InputError(
            f"No author of '{name}' has over {least_words:,} words of genuine text, which is too little to "
            "show a range. Add texts, and check with `stylescope inspect` that they are grouped by author."
        )
    weighted = [kind for kind, weight in asdict(config.weights).items() if weight]
    if weighted == ["impostors"] and len(authors) < 2:
        raise InputError("weights.impostors needs a second author in the corpus. Set another weight too.")
    lacking = ~texts["author"].isin(["", *authors]) & (texts["reason"] == "")
    texts.loc[lacking, "reason"] = f"the corpus has under {least_words:,} words by " + texts["author"]

    work.record["corpus"] |= {"authors": authors, "generators": sorted(set(known["generator"]) - {""})}
    work.record["questioned"] = {"name": work.questioned.name, "texts": len(texts)}
    return _Inputs(texts, known, model)


def run(work: Workspace, earlier: Tables) -> Tables:
    assert work.questioned
    inputs, config = work.prepared["detection"], work.options(DetectConfig)
    texts, claims = _claims(inputs.texts, inputs.known, work)
    parts = []
    if claims:
        measures = measure(pd.concat(claim.evidence.rows[claim.rows] for claim in claims), inputs.model, work)
        with work.log.stage("Weighing the evidence", len(claims)) as advance:
            for claim in claims:
                parts.append(Judge(claim, measures, config).tables())
                advance(1)
    tables = _gather(texts, parts)
    tables["detection"] = _with_extra_columns(tables["detection"], work.questioned)
    _warn_of_limits(tables, work)
    return tables


def _claims(texts: pd.DataFrame, known: pd.DataFrame, work: Workspace) -> tuple[pd.DataFrame, list[Claim]]:
    """Return the texts with their `nearest` author, and the claims. An unclaimed text goes to its nearest."""
    judged = texts["reason"] == ""
    passages = questioned_passages(texts[judged], known)
    texts = texts.assign(in_corpus=passages.groupby("number")["copied"].mean(), nearest="")
    most = min(_MOST_OF_ONE, _MOST_OF_ALL // known["author"].nunique())
    known = known[known["turn"] < max(most, work.options(DetectConfig).sample_size)]
    evidence = {}
    with work.log.stage("Finding the nearest authors"):
        for length, alike in passages.groupby(passages["number"].map(texts["passage_words"])):
            evidence[length] = Evidence(known, alike, int(length), work)
            texts.update(evidence[length].nearest_authors().rename("nearest"))
    texts["author"] = texts["author"].mask(texts["author"] == "", texts["nearest"])
    groups = texts[judged].groupby(["passage_words", "author"])
    return texts, [Claim(str(author), claimed, evidence[length]) for (length, author), claimed in groups]


def _gather(texts: pd.DataFrame, parts: list[Tables]) -> Tables:
    """Return the claims' tables joined. `detection` has a row for every text, whether judged or not."""
    tables = {"detection": pd.DataFrame(columns=["verdict", "reason"])}
    if parts:
        tables = {name: pd.concat(part[name] for part in parts) for name in parts[0]}
    table = texts.drop(columns=["text", "work", "reason"]).join(tables["detection"])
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
    table, config, log = tables["detection"], work.options(DetectConfig), work.log
    copied = table.loc[table["in_corpus"] > 0, "id"]
    if len(copied):
        log.warn(
            f"Some or all of {listing(copied)} also stands in the corpus. Those passages were judged with "
            "the work that holds them left out. Words copied from an author will still read as the author's."
        )
    if "detection_ranges" not in tables:
        return
    ranges = tables["detection_ranges"].drop_duplicates("author")
    single = ranges.loc[ranges["held_out"] == "parts", "author"]
    if len(single):
        log.warn(
            f"The corpus has one work by {listing(single)}, or nearly, or names none, so parts were held out "
            "in place of whole works. Text from another book will be accused more often than "
            "false_accusations says. Add a second work, or a `work` column."
        )
    for row in ranges[ranges["threshold"].isna()].to_dict("records"):
        log.warn(
            f"'{row['author']}' has {row['passages']} passages, too few to hold false accusations to "
            f"{config.false_accusations:g}, so those texts are scored but undecided. Give about "
            f"{config.passage_words / config.false_accusations:,.0f} words or more, or set "
            f"false_accusations={math.ceil(1000 * row['least_p']) / 1000:g}."
        )
    default_model = config.weights.predictability and config.language_model == DetectConfig.language_model
    if default_model and work.language != "en":
        log.note(
            f"The language model was trained mostly on English, so it tells less in '{work.language}'. For "
            "one that knows the language, set language_model=."
        )


ANALYSIS = Analysis("detection", Subject.RUN, run, prepare=prepare)
