"""Wires the stages together: corpus, plan, vectors and features, analyses."""

import platform
from contextlib import nullcontext
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from stylescope.battery import Battery
from stylescope.config import STUDY_SETTINGS, Config
from stylescope.corpus import Corpus, chunk_corpus, load_corpus
from stylescope.corpus.design import Design
from stylescope.devices import own_backend, run_on
from stylescope.inputs import Inputs
from stylescope.plan import make_plan
from stylescope.results import FORMAT_VERSION, Results
from stylescope.runtime.cluster import DaskOptions, open_executor
from stylescope.runtime.log import Log
from stylescope.runtime.versions import versions
from stylescope.sweep import Sweep
from stylescope_kernels.backend import Backend


def run_study(corpus: Corpus | str | Path | pd.DataFrame | None = None, /, **settings: Any) -> Results:
    """Study a corpus, or whatever `load_corpus` reads. The settings are the command line's keys.

    >>> results = run_study("novels/", seeds=10, spaces=["full", "umap3"], umap={"neighbors": 20})
    >>> results.tables["sensitivity"]
    """
    config, log = STUDY_SETTINGS.from_python(settings), Log()
    return study(corpus if isinstance(corpus, Corpus) else read_corpus(corpus, config, log), config, log)


def read_corpus(source: str | Path | pd.DataFrame | None, config: Config, log: Log, **files: Any) -> Corpus:
    """`load_corpus` with a study's settings."""
    with log.stage("Reading the corpus"):
        return load_corpus(
            source,
            options=config.corpus,
            cache=config.cache_folder(),
            log=log,
            chunk_words=config.chunk_words,
            **files,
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
    backend = own_backend(config, log)
    uncut, corpus = corpus, prepare_corpus(corpus, config, log)
    design = Design(corpus.table, config.reference, log)
    plan = make_plan(corpus, design, config, log)
    sweep = Sweep(corpus.table, design, config, log) if plan.needs_dispersion else None
    if config.executor == "local" and config.dask != DaskOptions():
        log.warn("The dask.* settings were not used. Add executor=dask.")
    on_dask = config.executor == "dask"
    with open_executor(config.dask, config.backend, backend, log) if on_dask else nullcontext() as executor:
        inputs = Inputs(corpus, plan, config, config_dir, backend.torch_device, log, executor=executor)
        battery = Battery(corpus, uncut, design, plan, inputs, config, log)
        vectors, models = inputs.vectors()
        features = inputs.features() if "sensitivity" in plan.analyses else None

        def analyse(backend: Backend) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
            tables = {"groups": design.groups.reset_index()}
            record: dict[str, Any] = {"spaces": [], "fits": 0, "inference": None}
            if sweep:
                found, record = sweep.run(vectors, features, "purity" in plan.analyses, backend, executor)
                tables |= found
            return tables | battery.tables(vectors, backend), record

        (tables, record), backend = run_on(backend, analyse, config, log)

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
        "analyses": plan.analyses,
        **record,
        "models": models,
        "backend": backend.name,
        "device": backend.gpu.name if backend.gpu else f"{platform.machine()} CPU, {backend.threads} threads",
        "cluster": executor.record if executor else None,
        "versions": versions(),
        # What was done again on the CPU has said the same things twice.
        "notes": list(dict.fromkeys(log.notes)),
        "warnings": list(dict.fromkeys(log.warnings)),
        "seconds": log.seconds,
    }
    return Results(tables, run)
