"""Length, vocabulary and sentence length by text and by group (Mikros 2025, table 2)."""

from functools import partial
from itertools import chain

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Skip, Tables
from stylescope.analyses.profile.differences import profile_tests
from stylescope.corpus.columns import places
from stylescope.corpus.ties import work_units
from stylescope.features import remembering
from stylescope.report import Subject
from stylescope.runtime.cache import Cache, digest
from stylescope.runtime.cached_arrays import Arrays, arrays_key, cached_arrays
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.fitness import UNSEGMENTED
from stylescope.text.lazy import each
from stylescope.text.normalising import case_rule, normalise
from stylescope.text.sentences import sentence_tokens
from stylescope.workspace import Workspace

MEASURES = ("tokens", "types", "sttr", "word_length", "sentence_length")
WINDOWS = (1000, 500, 400, 250, 100, 50, 25)
_COLUMNS: list[str | int] = [*MEASURES, *WINDOWS]
_REACHED_BY = 0.9
_PROFILED = 4  # times corpus.max_texts: the profile is the cheapest analysis of texts


def check(work: Workspace) -> Skip | None:
    return None if work.texts.written.any() else Skip("all the texts are withheld. Supply them.")


def run(work: Workspace, earlier: Tables) -> Tables:
    """Return the profile of the whole texts, as in Mikros's table: the length of a chunk says nothing."""
    view, given = work.texts, work.given
    if work.corpus.table is not given.table and (places(view.table["id"], given.table["id"]) < 0).any():
        view = work.view(given)
        work.log.note("The profile describes the whole texts, before they were cut.")
    if work.is_large(view, _PROFILED):
        rows = view.sampler.texts(_PROFILED * work.settings.corpus.max_texts)
        work.record_sampling(
            "profile",
            f"The profile and its totals describe {len(rows):,} of the {len(view):,} texts, drawn at random "
            "and evenly from the groups.",
            "Raise corpus.max_texts for more.",
            texts=len(rows),
            of=len(view),
            used_for="the profile",
        )
        view = view.take(rows)
    if view.unsegmented.any():
        work.log.warn(
            f"The profile leaves out {listing(view.table['id'][view.unsegmented], 3)}: {UNSEGMENTED}."
        )
        if view.unsegmented.all():
            return {}
        view = view.take(np.flatnonzero(~view.unsegmented))
    tables = profile_tables(view.table, work.language, work.log, work.resources.cache)
    if tables:
        units = work_units(view.table, work.texts.overlaps)[places(tables["profile"]["id"], view.table["id"])]
        tables["profile_tests"] = profile_tests(tables["profile"].assign(unit=units))
    return tables


def profile_tables(texts: pd.DataFrame, language: str, log: Log, cache: Cache | None = None) -> Tables:
    """Return a row for each text, and for each group the mean and sample deviation of every measure."""
    codes, names = pd.factorize(texts["group"])
    key = arrays_key(language, codes, list(map(digest, each(texts["text"])))) if cache else ""
    found = cached_arrays(cache, "profiles", key, partial(_measure_all, texts["text"], codes, language, log))
    measured = pd.DataFrame(found["measures"], columns=_COLUMNS, index=texts.index)
    table = texts[["id", "group"]].join(measured[list(MEASURES)])
    wordless = table["tokens"].isna()
    if wordless.all():
        log.warn("The profile was skipped: no text has any words.")
        return {}
    if wordless.any():
        log.warn(f"The profile leaves out {listing(table['id'][wordless], 3)}: there are no words to count.")
    table = table[~wordless].astype({"tokens": int, "types": int})
    window = next((size for size in WINDOWS if (table["tokens"] >= size).mean() >= _REACHED_BY), WINDOWS[-1])
    table = table.assign(sttr=measured[window], sttr_window=window).reset_index(drop=True)
    if window != WINDOWS[0]:
        log.note(
            f"The standardised type-token ratio uses stretches of {window} words: "
            f"too many texts are shorter than the usual {WINDOWS[0]:,}."
        )
    short = table["id"][table["sttr"].isna()]
    if len(short):
        log.note(f"The standardised type-token ratio is empty for {listing(short, 3)}: under {window} words.")

    groups = table.groupby("group", sort=False)
    summary = groups.agg(
        texts=("id", "size"),
        total_tokens=("tokens", "sum"),
        **{
            f"{name}_{label}": (name, statistic)
            for name in MEASURES
            for label, statistic in (("mean", "mean"), ("sd", "std"))
        },
        sttr_texts=("sttr", "count"),
        sttr_window=("sttr_window", "first"),
    )
    summary.insert(2, "total_types", found["types"][names.get_indexer(summary.index)])
    return {"profile": table, "profile_by_group": summary.reset_index()}


def _measure_all(texts: pd.Series, groups: np.ndarray, language: str, log: Log) -> Arrays:
    """Return each text's measures, and each group's number of different words."""
    rows, vocabularies = [], [set[str]() for _ in range(groups.max() + 1)]
    # Not kept text by text, since a text's words must not reach the cache.
    found = remembering.measured(partial(_measure, language=language), each(texts))
    with log.stage("Profiling the texts", len(texts)) as advance:
        for (row, words), group in zip(found, groups, strict=True):
            rows.append([row.get(name, np.nan) for name in _COLUMNS])
            vocabularies[group].update(words)
            advance(1)
    return {"measures": np.array(rows, float), "types": np.array(list(map(len, vocabularies)))}


def _measure(text: str, language: str) -> tuple[dict[str | int, float], list[str]]:
    """Return a text's measures, with its standardised ratio at each window, and its different words."""
    sentences = [words for words, _ in sentence_tokens(normalise(text), language)]
    words = list(chain.from_iterable(sentences))
    tokens = len(words)
    if not tokens:
        return {}, []
    numbers: dict[str, int] = {}
    lower = case_rule(text, language)
    spellings = {word: numbers.setdefault(lower(word), len(numbers)) for word in set(words)}
    row: dict[str | int, float] = {
        "tokens": tokens,
        "types": len(numbers),
        "word_length": sum(map(len, words)) / tokens,
        "sentence_length": tokens / len(sentences),
    }
    coded = np.fromiter(map(spellings.__getitem__, words), np.int32, tokens)
    for size in WINDOWS:
        if size <= tokens:
            stretches = np.sort(coded[: tokens - tokens % size].reshape(-1, size))
            row[size] = 100 * (1 + np.count_nonzero(np.diff(stretches)) / len(stretches)) / size
    return row, list(numbers)


ANALYSIS = Analysis("profile", Subject.TEXTS, run, check)
