"""The `stylescope` command. Each subcommand imports what it needs, so that `--help` is quick."""

import os
import re
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

import typer

from stylescope.errors import InputError, listing

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)

_OVERRIDE = re.compile(r"[+~]*[A-Za-z_][\w.]*=|~[A-Za-z_][\w.]*$", re.ASCII)

Arguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CORPUS] [KEY=VALUE]...",
        help="A folder, a table or 'stylogen'; then settings, such as seeds=10.",
    ),
]
Metadata = Annotated[Path | None, typer.Option(metavar="FILE", help="A table of labels, with an id column.")]
ConfigDir = Annotated[
    Path | None, typer.Option("--config-dir", "-cd", metavar="DIR", help="A folder of your own configs.")
]
ConfigName = Annotated[
    str | None, typer.Option("--config-name", "-cn", metavar="NAME", help="A config file in that folder.")
]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"stylescope {version('stylescope')}")
        raise typer.Exit


@app.callback()
def _stylescope(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Measure how text embeddings respond to authorial style, and how closely LLMs imitate an author."""


@app.command()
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
    cfg: Annotated[
        Literal["job", "all"] | None, typer.Option("--cfg", "-c", help="Print the settings and stop.")
    ] = None,
    multirun: Annotated[
        bool, typer.Option("--multirun", "-m", help="Run each of KEY=A,B in a numbered folder.")
    ] = False,
) -> None:
    """Study a corpus, or the bundled sample, and write a report, figures and tables."""
    from stylescope.compose import as_yaml
    from stylescope.config import STUDY_SETTINGS
    from stylescope.output import check_folder, save_results
    from stylescope.report import findings
    from stylescope.study import read_corpus, study
    from stylescope.terminal import TerminalLog, console

    source, overrides = _split(arguments)
    files = {"metadata": metadata, "features": features, "vectors": _named_files(vectors or [])}
    jobs = [
        (job, STUDY_SETTINGS.load(job, config_dir, config_name))
        for job in (STUDY_SETTINGS.sweep(overrides) if multirun else [tuple(overrides)])
    ]
    for number, (job, config) in enumerate(jobs):
        if multirun:
            print(f"# {number}: {' '.join(job)}")
        if cfg:
            print(as_yaml(config), end="")
            continue
        log, folder = TerminalLog(), out.expanduser() / str(number) if multirun else out.expanduser()
        corpus = read_corpus(source, config, log, **files)
        check_folder(folder)
        results = study(corpus, config, log, config_dir)
        with log.stage("Writing the results"):
            report = save_results(results, folder)
        console().print(
            "", *(f"- {finding}" for finding in findings(results)), "", f"Report: {report}", sep="\n"
        )


@app.command()
def inspect(
    arguments: Arguments = None,
    metadata: Metadata = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print the corpus table, a row a text.")] = False,
    config_dir: ConfigDir = None,
    config_name: ConfigName = None,
) -> None:
    """Show what a run would read and how it would group it, without computing anything."""
    from stylescope.cells import guard_cells
    from stylescope.config import STUDY_SETTINGS
    from stylescope.corpus import summary
    from stylescope.study import prepare_corpus, read_corpus
    from stylescope.terminal import TerminalLog, print_table

    source, overrides = _split(arguments)
    config, log = STUDY_SETTINGS.load(overrides, config_dir, config_name), TerminalLog()
    corpus = prepare_corpus(read_corpus(source, config, log, metadata=metadata), config, log)
    if csv:
        guard_cells(corpus.table).to_csv(sys.stdout.buffer, index=False, lineterminator="\n")
        return
    groups = summary(corpus)
    print(
        f"{corpus.name}: {len(corpus.table):,} texts in {len(groups):,} groups. {corpus.description}".strip()
    )
    print_table(groups.loc[:, (groups != "").any()])
    if corpus.vectors:
        print(f"Vectors: {', '.join(corpus.vectors)}")
    if corpus.features is not None:
        print(f"Features: {', '.join(corpus.features)}")


@app.command()
def cache(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[cache=FOLDER]")] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete all cached vectors and parses.")] = False,
) -> None:
    """Show what the cache of vectors and parses holds, or empty it."""
    from rich.filesize import decimal

    from stylescope.cache import Cache
    from stylescope.config import STUDY_SETTINGS

    if not (folder := STUDY_SETTINGS.load(arguments or []).cache):
        raise InputError("cache=null names no cache. Give its folder, or leave the key out.")
    store = Cache(Path(folder).expanduser())
    if clear:
        store.clear()
    usage = store.usage()
    print(f"{store.folder}: {decimal(sum(size for _, size in usage.values()))}")
    for kind, (entries, size) in usage.items():
        print(f"  {kind}: {entries:,} entries, {decimal(size)}")


def _split(arguments: list[str] | None) -> tuple[str | None, list[str]]:
    """The corpus, if any, and the overrides. A path that exists is a path, even with `=` in it."""
    overrides = [word for word in arguments or [] if _OVERRIDE.match(word) and not os.path.lexists(word)]
    paths = [word for word in arguments or [] if word not in overrides]
    if len(paths) > 1:
        raise InputError(
            f"Give one corpus, not {listing(paths)}. Quote a path with spaces, and write settings as "
            "KEY=VALUE."
        )
    return (paths[0] if paths else None), overrides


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


def main() -> None:
    """Run the command. Bad input ends with its message and status 2."""
    try:
        app(prog_name="stylescope")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
