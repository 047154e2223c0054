"""`stylescope generate`."""

from pathlib import Path
from typing import Annotated

import typer

from stylescope.cli.arguments import Arguments, Cfg, ConfigDir, ConfigName, Metadata, jobs, split
from stylescope.runtime.errors import InputError


def generate(
    arguments: Arguments = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The corpus to write, add to or finish.")
    ] = None,
    themes: Annotated[Path | None, typer.Option(metavar="FILE", help="Themes to write on.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the calls and tokens, and stop.")] = False,
    metadata: Metadata = None,
    config_dir: ConfigDir = None,
    config_name: ConfigName = None,
    cfg: Cfg = None,
    multirun: Annotated[
        bool, typer.Option("--multirun", "-m", help="Run each of KEY=A,B, adding to the one corpus.")
    ] = False,
) -> None:
    """Have an LLM imitate the authors of a corpus, and write a corpus of both for run."""
    from stylescope.cli.terminal import TerminalLog, print_table
    from stylescope.generation import accounts
    from stylescope.generation.generate import open_job
    from stylescope.generation.settings import GENERATE_SETTINGS
    from stylescope.generation.sources import read_sources

    source, overrides = split(arguments)
    unfinished = False
    for config in jobs(GENERATE_SETTINGS, overrides, config_dir, config_name, cfg=cfg, multirun=multirun):
        if out is None:
            raise InputError("Name the folder for the new corpus with --out.")
        config.themes = str(themes) if themes else config.themes
        log, folder = TerminalLog(), out.expanduser()
        corpus = read_sources(source, metadata, config.corpus, log, out=folder)
        with open_job(corpus, config, folder, config_dir, log, dry_run=dry_run) as job:
            print_table(estimate := accounts.estimate(job))
            print(accounts.headline(job, estimate), flush=True)
            if not dry_run:
                job.run()
                for warning in accounts.warnings(job):
                    log.warn(warning)
                print()
                print_table(accounts.outcome(job))
                print(f"Corpus: {folder}")
                unfinished |= bool(job.pending())
    if unfinished:
        raise typer.Exit(1)
