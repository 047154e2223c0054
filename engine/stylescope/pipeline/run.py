"""Runs the analyses that the settings ask for and the corpus allows."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from stylescope.analyses import Analysis, Tables
from stylescope.corpus import Corpus
from stylescope.pipeline.config import NAMES
from stylescope.pipeline.registry import DETECTION, STUDY
from stylescope.pipeline.results import FORMAT_VERSION, Results
from stylescope.report import Subject
from stylescope.report.wording import series
from stylescope.runtime.log import Log
from stylescope.runtime.versions import versions
from stylescope.workspace import Workspace
from stylescope.workspace.machine import choose_backend, open_resources, run_on
from stylescope.workspace.settings import CommonSettings
from stylescope_kernels.backend import Backend

# Is given the results so far, the analysis that has just finished, and the one that comes next.
Watch = Callable[[Results, Analysis, Analysis], None]


def analyse(
    corpus: Corpus,
    config: CommonSettings,
    log: Log,
    config_dir: Path | None = None,
    questioned: Corpus | None = None,
    watchers: Sequence[Watch] = (),
) -> Results:
    """Return the study of a corpus or, given `questioned` texts, the verdicts on those."""
    backend = choose_backend(config, log, kernels=questioned is None)
    with open_resources(config, backend, log, config_dir) as resources:
        return run_analyses(Workspace(corpus, config, backend, resources, questioned), watchers)


def run_analyses(work: Workspace, watchers: Sequence[Watch] = ()) -> Results:
    """Return the results of every analysis that can run. All are prepared before the first starts."""
    planned = []
    for analysis in DETECTION if work.questioned else _chosen(work):
        own = work.embedded if analysis.subject is Subject.EMBEDDINGS else work
        skip = analysis.check(own)
        if skip:
            with work.log.warning_only_if(skip.unexpected or bool(work.settings.analyses)):
                work.log.warn(f"{analysis.name.capitalize()} was skipped: {skip.reason}")
        else:
            work.prepared[analysis.name] = analysis.prepare(own)
            planned.append((analysis, own))

    def run_all(backend: Backend) -> Tables:
        work.backend = backend
        tables: Tables = {}
        try:
            for number, (analysis, own) in enumerate(planned, start=1):
                own.backend = backend
                tables |= analysis.run(own, tables)
                if watchers and number < len(planned) and planned[number][0].subject is not Subject.RUN:
                    so_far = Results(_numbered(tables), _record(work))
                    for watch in watchers:
                        watch(so_far, analysis, planned[number][0])
                    del so_far  # Before pandas 3, it is a copy of every table.
        finally:
            for _, own in planned:
                own.forget_kernel_results()
        return _numbered(tables)

    tables = run_on(work.backend, run_all, work.settings, work.log)
    return Results(tables, _record(work))


def _numbered(tables: Tables) -> Tables:
    return {name: table.reset_index(drop=True) for name, table in tables.items()}


def _chosen(work: Workspace) -> list[Analysis]:
    """Return the analyses that were named, or else the usual ones, and those that come with them."""
    names, withheld = work.settings.analyses or NAMES, (~work.texts.written).sum()
    if withheld and not work.settings.analyses:
        on_texts = [found.name for found in STUDY if found.name in names and found.subject is Subject.TEXTS]
        names = [name for name in names if name not in on_texts]
        work.log.note(
            f"The analyses of the texts ({series(on_texts)}) were skipped: {withheld:,} of the "
            f"{len(work.texts):,} texts are withheld. Name them in analyses=[...] to run them on what "
            "there is."
        )
    return [
        analysis
        for analysis in STUDY
        if analysis.subject is Subject.RUN
        or {analysis.name, *analysis.comes_with}.intersection(names)
        or analysis.called_for(work)
    ]


def _record(work: Workspace) -> dict[str, Any]:
    """Return what goes in `run.json`."""
    backend, executor, log = work.backend, work.resources.executor, work.log
    return {
        "format_version": FORMAT_VERSION,
        "command": "detect" if work.questioned else "run",
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "config": asdict(work.config),
        "analyses": [
            name for name in dict.fromkeys([*(work.settings.analyses or ()), *NAMES]) if name in work.prepared
        ],
        **work.record,
        "backend": backend.name,
        "device": backend.gpu.name if backend.gpu else f"{platform.machine()} CPU, {backend.threads} threads",
        "cluster": executor.record if executor else None,
        "versions": versions(),
        "notes": list(log.notes),
        "warnings": list(log.warnings),
        "alerts": list(log.alerts),
        "seconds": {stage: round(took, 3) for stage, took in log.seconds.items()},
    }
