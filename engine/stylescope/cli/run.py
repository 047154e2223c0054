"""`stylescope run`."""

import gc
import os
import shutil
import textwrap
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from stylescope.cli.arguments import Arguments, Cfg, ConfigDir, ConfigName, Metadata, jobs, split
from stylescope.runtime.errors import InputError

_MOST_FINDINGS = 3


def run(
    arguments: Arguments = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path(
        "stylescope-results"
    ),
    metadata: Metadata = None,
    features: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own features, by id.")] = None,
    vectors: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FILE", help="Your own vectors, by id. Repeatable.")
    ] = None,
    config_dir: ConfigDir = None,
    config_name: ConfigName = None,
    cfg: Cfg = None,
    multirun: Annotated[
        bool, typer.Option("--multirun", "-m", help="Run each of KEY=A,B in a numbered folder.")
    ] = False,
) -> None:
    """Study a corpus, 'stylogen' or the bundled sample, and write a report, figures and tables."""
    # Imports and figures make objects by the million, which the collector would otherwise keep revisiting.
    # So it is off during the imports, and runs seldom after them.
    gc.set_threshold(0)

    from stylescope.cli.compiling_ahead import compiling_ahead
    from stylescope.cli.terminal import TerminalLog
    from stylescope.pipeline.config import STUDY_SETTINGS
    from stylescope.pipeline.drawing_ahead import DrawingAhead
    from stylescope.pipeline.folder import check_folder, write_folder
    from stylescope.pipeline.interim import Interim, import_report
    from stylescope.pipeline.reading import read_corpus
    from stylescope.pipeline.run import analyse
    from stylescope.report.kept_figures import KeptFigures
    from stylescope.runtime.forking import finish_importing, start_importing
    from stylescope.workspace.settings import Settings

    gc.freeze()
    gc.set_threshold(50_000, 20, 50)
    source, overrides = split(arguments)
    files = {"metadata": metadata, "features": features, "vectors": _named_files(vectors or [])}
    configs = jobs(STUDY_SETTINGS, overrides, config_dir, config_name, cfg=cfg, multirun=multirun)
    for number, config in enumerate(configs):
        log, folder = TerminalLog(), out.expanduser() / str(number) if multirun else out.expanduser()
        corpus = read_corpus(source, config, log, **files)
        check_folder(folder)
        if corpus.vectors:
            # With no model to load, these imports are a good part of the run. The fits leave Python idle.
            log.on_progress = cache(lambda: start_importing(import_report))
        kept = KeptFigures(Settings.of(config).cache_folder)
        with DrawingAhead(kept) as ahead:
            with compiling_ahead(config), Interim(folder, log.tell, kept) as interim:
                results = analyse(corpus, config, log, config_dir, watchers=[interim.watch, ahead.watch])
            del corpus  # The figures can use its memory.
            with log.stage("Writing the results"):
                finish_importing()
                findings = write_folder(results, folder, kept, ahead.finish)
        print(summary(findings, folder))


def summary(findings: list[str], folder: Path) -> str:
    """Return the chief findings, wrapped to the terminal, and the report's path on a line of its own."""
    wrapper = textwrap.TextWrapper(
        shutil.get_terminal_size().columns,
        initial_indent="- ",
        subsequent_indent="  ",
        break_on_hyphens=False,
    )
    return "\n".join(
        ["", *map(wrapper.fill, findings[:_MOST_FINDINGS]), "", f"Report: {folder / 'report.html'}"]
    )


def _named_files(given: list[str]) -> dict[str, Path]:
    files = {}
    for word in given:
        name, equals, file = word.partition("=")
        if not equals or os.path.lexists(word):
            name, file = Path(word).stem, word
        if not name or not file or name in files:
            raise InputError(
                f"--vectors {word} needs a name of its own and a file, as in --vectors mine=vectors.npz."
            )
        files[name] = Path(file)
    return files
