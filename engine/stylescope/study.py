"""Wires the stages together: corpus, vectors and features, spaces, analyses."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylescope.analysis.design import ALL, Design
from stylescope.analysis.dispersion import dispersion_tables, distances
from stylescope.analysis.maps import map_tables
from stylescope.analysis.purity import purity_tables
from stylescope.analysis.sensitivity import comparisons_to_test, permutation_count, sensitivity_tables
from stylescope.analysis.spaces import FULL, Placement, place, usable_spaces
from stylescope.config import ANALYSES, STUDY_SETTINGS, Config
from stylescope.corpus import Corpus, chunk_corpus, load_corpus
from stylescope.errors import InputError
from stylescope.inputs import Inputs
from stylescope.log import Log
from stylescope.results import FORMAT_VERSION, Results
from stylescope_kernels.backend import Backend
from stylescope_kernels.selection import BackendError, select_backend

_LIBRARIES = (
    "stylescope numpy scipy pandas numba torch transformers sentence-transformers spacy scikit-learn "
    "umap-learn cupy-cuda12x cupy-cuda13x"
)


def run_study(corpus: Corpus | str | Path | pd.DataFrame | None = None, /, **settings: Any) -> Results:
    """Study a corpus, or whatever `load_corpus` reads. The settings are the command line's keys.

    >>> results = run_study("novels/", seeds=10, spaces=["full", "umap3"], umap={"neighbors": 20})
    >>> results.tables["sensitivity"]
    """
    config, log = STUDY_SETTINGS.from_python(settings), Log()
    return study(corpus if isinstance(corpus, Corpus) else read_corpus(corpus, config, log), config, log)


def read_corpus(source: str | Path | pd.DataFrame | None, config: Config, log: Log, **files: Any) -> Corpus:
    """`load_corpus` with a study's settings."""
    cache = Path(config.cache).expanduser() if config.cache else None
    with log.stage("Reading the corpus"):
        return load_corpus(
            source, options=config.corpus, cache=cache, log=log, chunk_words=config.chunk_words, **files
        )


def prepare_corpus(corpus: Corpus, config: Config, log: Log) -> Corpus:
    """Cut long texts, and pass on what reading and cutting have to say."""
    corpus = chunk_corpus(corpus, config.chunk_words, config.corpus)
    for note in corpus.notes:
        log.note(note)
    for warning in corpus.warnings:
        log.warn(warning)
    return corpus


def study(corpus: Corpus, config: Config, log: Log, config_dir: Path | None = None) -> Results:
    """Run every analysis that the config asks for and the corpus allows."""
    try:
        backend = select_backend(config.backend, log.warn)
    except BackendError as error:
        raise InputError(str(error)) from None
    corpus = prepare_corpus(corpus, config, log)
    design = Design(corpus.table, config.reference, log)
    sets = design.triplets() if config.design == "triplets" else [np.arange(len(corpus.table))]
    spaces = usable_spaces(config.spaces, min(map(len, sets)), config.umap, log)
    analyses = config.analyses or ANALYSES
    inputs = Inputs(corpus, config, config_dir, "cuda" if backend.gpu else "cpu", log)
    vectors, models = inputs.vectors()
    features = inputs.features() if "sensitivity" in analyses else None

    placements = place(vectors, sets, spaces, config.seed_list(), config.umap, backend, log)
    with log.stage("Measuring dispersion"):
        wide = distances(placements, design, first_only=config.triplets.keep == "first", backend=backend)
    tables = {"groups": design.groups.reset_index(), **dispersion_tables(wide, design)}
    if "purity" in analyses:
        tables |= purity_tables(placements, design, config.purity, backend, log)
    inference = None
    if features and not features.tested:
        log.warn("Sensitivity was skipped: there are no features to test. Give the texts, or --features.")
    elif features:
        tables["features"] = pd.concat([corpus.table["id"], features.table], axis="columns")
        if comparisons := comparisons_to_test(design, log):
            _warn_of_shared_works(corpus.table, log)
            tests, permutations = permutation_count(comparisons, len(features.tested), config.inference, log)
            inference = asdict(config.inference) | {"permutations": permutations, "family": tests}
            tested = features.table[features.tested]
            tables |= sensitivity_tables(
                wide,
                tested,
                features.words,
                comparisons,
                design,
                permutations,
                config.inference,
                backend,
                log,
            )
    if layouts := _map_layouts(placements, vectors, tables.get("purity"), config, backend, log):
        tables |= map_tables(layouts, design)

    run = {
        "format_version": FORMAT_VERSION,
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "corpus": {
            "name": corpus.name,
            "description": corpus.description,
            "texts": len(corpus.table),
            "language": inputs.language,
        },
        "config": asdict(config),
        "reference": design.reference,
        "spaces": spaces,
        "fits": len(vectors) * len(sets) * len(config.seed_list()) * len(set(spaces) - {FULL}),
        "inference": inference,
        "models": models,
        "backend": backend.name,
        "device": backend.gpu.name if backend.gpu else f"{platform.machine()} CPU, {backend.threads} threads",
        "versions": _versions(),
        "notes": log.notes,
        "warnings": log.warnings,
        "seconds": log.seconds,
    }
    return Results(tables, run)


def _warn_of_shared_works(table: pd.DataFrame, log: Log) -> None:
    if table.loc[table["work"] != "", ["group", "work"]].duplicated().any():
        log.warn(
            "Texts from the same work are tested as if they were independent. The p-values and intervals "
            "therefore speak of these works, and overstate what is known of their authors."
        )


def _map_layouts(
    placements: Sequence[Placement],
    vectors: Mapping[str, np.ndarray],
    purity: pd.DataFrame | None,
    config: Config,
    backend: Backend,
    log: Log,
) -> dict[str, np.ndarray]:
    """The first seed's 2-D layouts of the whole corpus. If the study made none, one is fitted for the map."""
    if all(placement.space == FULL for placement in placements):
        return {}
    flat = [placement for placement in placements if placement.space == "umap2" and config.design == "joint"]
    if not flat:
        model = (
            next(iter(vectors))
            if purity is None
            else purity[purity["model"] != ALL].nlargest(1, "purity")["model"].item()
        )
        whole, options = [np.arange(len(vectors[model]))], replace(config.umap, transform=False)
        with log.stage("Fitting the map"):
            flat = place(
                {model: vectors[model]}, whole, ["umap2"], config.seed_list()[:1], options, backend, Log()
            )
    return {placement.model: placement.points[0][0] for placement in flat}


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES.split():
        try:
            versions[name] = version(name)
        except PackageNotFoundError:
            continue
    return versions
