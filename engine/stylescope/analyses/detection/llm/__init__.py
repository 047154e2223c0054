"""A person, or an LLM? docs/llm-signs.md gives the method."""

import pandas as pd

from stylescope.analyses import Tables
from stylescope.analyses.detection.llm.judge import Judge
from stylescope.analyses.detection.llm.known import LEAST_PASSAGES, Known
from stylescope.analyses.detection.llm.learnt import Classifier, can_learn
from stylescope.analyses.detection.llm.readings import Readings
from stylescope.analyses.detection.settings import DetectConfig
from stylescope.runtime.errors import InputError, listing
from stylescope.workspace import Workspace

__all__ = ["weigh_signs"]

_COLUMNS = {"score": float, "p": float, "threshold": float, "passage_words": int, "flagged": float}


def weigh_signs(texts: pd.DataFrame, known: pd.DataFrame, work: Workspace) -> Tables:
    """Return the tables on the signs of an LLM. `detection` is indexed as `texts`.

    `texts` has `id`, levelled `text`, `words`, an `author` of the corpus, and as `held_out` the units that
    must not vouch for it. `known` has the corpus's rows that have text, with their `unit` and `overlap`.
    The answer is `llm`: `yes` accuses, `maybe` has signs too weak for that, and `no` has none.
    """
    config, corpus = work.options(DetectConfig), Known(known, work.options(DetectConfig))
    work.record["corpus"]["generators"] = []
    if config.weights.impostors == sum(vars(config.weights).values()) and len(corpus.authors) < 2:
        raise InputError("weights.impostors needs a second author in the corpus. Set another weight too.")
    if texts.empty:
        empty = pd.DataFrame(index=texts.index, columns=[*_COLUMNS, "llm", "llm_reason"])
        return {"detection": empty.astype(_COLUMNS)}
    readings = Readings(texts, corpus, _classifier(corpus, work) if config.learn else None, work)
    parts = []
    with work.log.stage("Weighing the signs", len(readings.claims)) as advance:
        for claim in readings.claims:
            parts.append(Judge(claim, readings, config).tables())
            advance(1)
    _note_limits(readings, work)
    return _gather(parts, texts)


def _classifier(corpus: Known, work: Workspace) -> Classifier | None:
    config = work.options(DetectConfig)
    if not corpus.generators:
        return None
    if not can_learn(corpus.people, corpus.imitations):
        work.log.warn(
            "The corpus has too little to learn its imitations from. That takes over "
            f"{LEAST_PASSAGES * config.passage_words:,} words of them, and as many by people."
        )
        return None
    work.record["corpus"]["generators"] = corpus.generators
    work.log.note(
        f"Learning from the corpus's texts by {listing(corpus.generators)}. To do without, set learn=false."
    )
    with work.log.stage("Learning from the imitations"):
        return Classifier(corpus.people, corpus.imitations, config.seed)


def _gather(parts: list[Tables], texts: pd.DataFrame) -> Tables:
    """Return the claims' tables joined. An author's range at one length is given once, with most passages."""
    ranges = pd.concat([part["detection_ranges"] for part in parts], ignore_index=True)
    fullest = ranges.groupby(["author", "passage_words"])["passages"].idxmax()
    tables = {"detection": pd.concat(part["detection"] for part in parts).sort_index().set_axis(texts.index)}
    for name in ("detection_features", "detection_passages"):
        tables[name] = pd.concat([part[name] for part in parts], ignore_index=True)
    for name in ("detection_ranges", "detection_held_out"):
        tables[name] = pd.concat([parts[number][name] for number in fullest], ignore_index=True)
    return tables


def _note_limits(readings: Readings, work: Workspace) -> None:
    config = work.options(DetectConfig)
    if not readings.listed and "learnt" not in readings.passages:
        work.log.note(
            f"How far people can write like an LLM is not known for '{work.language}', so no text is called "
            "an imitation. To find imitations, add some to the corpus: `stylescope generate` writes them."
        )
    default_model = config.weights.predictability and config.language_model == DetectConfig.language_model
    if default_model and work.language != "en":
        work.log.note(
            f"The language model was trained mostly on English, so it tells less in '{work.language}'. For "
            "one that knows the language, set language_model=."
        )
