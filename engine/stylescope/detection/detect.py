"""Wires detection together: passages, claims, measures, verdicts, and the record of the run."""

import math
import platform
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylescope.corpus import Corpus
from stylescope.detection.evidence import LEAST_IMITATIONS, Evidence
from stylescope.detection.language_model import LanguageModel
from stylescope.detection.material import known_passages
from stylescope.detection.measures import measure
from stylescope.detection.questioned import asked_passages, describe
from stylescope.detection.reading import Source, read_both
from stylescope.detection.settings import DETECT_SETTINGS, DetectConfig
from stylescope.detection.verdicts import UNDECIDED, Judge
from stylescope.features import detect_language
from stylescope.results import FORMAT_VERSION, Results
from stylescope.runtime.cache import Cache
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.runtime.paths import default_cache
from stylescope.runtime.versions import versions
from stylescope_kernels.backend import Backend
from stylescope_kernels.selection import BackendError, select_backend, with_models_on_gpu

_LEAST_PASSAGES = 10  # for an author to have a range at all
_MOST_OF_ONE, _MOST_OF_ALL = 3000, 60_000  # passages to learn from: one author's, and all authors'
_COLUMNS = "id author score verdict p threshold reason words passage_words claim nearest in_corpus flagged"


def detect_imitations(corpus: Source, questioned: Source, /, **settings: Any) -> Results:
    """Judge each questioned text against the corpus's authors. The settings are the command line's keys.

    Both are whatever `load_corpus` reads, or what it returned; the questioned texts need no author.

    >>> results = detect_imitations("novels/", "letter.txt", author="Shelley", false_accusations=0.05)
    >>> results.tables["detection"][["id", "author", "score", "verdict"]]
    """
    config, log = DETECT_SETTINGS.from_python(settings), Log()
    return examine(*read_both(corpus, questioned, config, log), config, log)


def _backend(config: DetectConfig, log: Log) -> Backend:
    """Detection runs models and no kernels, so `auto` need not wait for the kernels' check."""
    if config.backend == "auto":
        return with_models_on_gpu(Backend(), log.warn)
    try:
        return select_backend(
            config.backend, log.warn, cache=config.cache_folder or default_cache(), stage=log.stage
        )
    except BackendError as error:
        raise InputError(str(error)) from None


def examine(
    corpus: Corpus, questioned: Corpus, config: DetectConfig, log: Log, config_dir: Path | None = None
) -> Results:
    backend = _backend(config, log)
    written = corpus.table[corpus.table["text"] != ""]
    genuine = written[written["generator"] == ""]
    if genuine.empty:
        raise InputError(
            f"'{corpus.name}' has no genuine text to compare with. Add some by the author, with no generator."
        )
    language = config.language or corpus.language or detect_language(genuine["text"].tolist())
    if not (config.language or corpus.language):
        log.note(f"The language was detected as '{language}'. If it is not, set language=.")
    texts = describe(questioned.table, genuine, config, log)
    reader = None
    if config.weights.predictability and (texts["reason"] == "").any():
        cache = Cache(folder) if (folder := config.cache_folder) else None
        reader = LanguageModel(config.language_model, backend.torch_device, cache, log)

    known = known_passages(written if config.learn else genuine, config.passage_words, config.seed, log)
    known = _usable(known, texts, corpus.name, config, log)
    asked = asked_passages(texts, known)
    texts["in_corpus"] = asked.groupby("number")["copied"].mean()
    most = min(_MOST_OF_ONE, _MOST_OF_ALL // known["author"].nunique())
    known = known[known["turn"] < max(most, config.sample_size)]
    cases = _cases(known, asked, texts, language, config, log)

    found: list[dict[str, pd.DataFrame]] = []
    models: dict[str, Any] = {}
    if cases:
        passages = _to_measure(cases)
        measures = measure(passages, language, reader, config, backend.torch_device, config_dir, log)
        models = measures.models
        with log.stage("Weighing the evidence", len(cases)) as advance:
            for evidence, author, claimed in cases:
                found.append(Judge(evidence, author, claimed, measures, config).tables())
                advance(1)
    tables = _gather(texts, found)
    _warn_of_limits(tables, language, config, log)

    run = {
        "format_version": FORMAT_VERSION,
        "command": "detect",
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "corpus": {
            "name": corpus.name,
            "description": corpus.description,
            "texts": len(corpus.table),
            "language": language,
            "authors": sorted(known.loc[known["generator"] == "", "author"].unique()),
            "generators": sorted(set(known["generator"]) - {""}),
        },
        "questioned": {"name": questioned.name, "texts": len(texts)},
        "config": asdict(config),
        "models": models,
        "backend": backend.name,
        "device": backend.gpu.name if backend.gpu else f"{platform.machine()} CPU, {backend.threads} threads",
        "versions": versions(),
        "notes": log.notes,
        "warnings": log.warnings,
        "seconds": log.seconds,
    }
    return Results(tables, run)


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
