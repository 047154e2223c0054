"""The arguments and options that several commands take."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from stylescope.runtime.errors import InputError, listing

if TYPE_CHECKING:
    from stylescope.runtime.compose import Composer, Settings

_OVERRIDE = re.compile(r"[+~]*[A-Za-z_][\w.]*=|~[A-Za-z_][\w.]*$", re.ASCII)

Arguments = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[CORPUS] [KEY=VALUE]...",
        help="A folder or a table, or else the bundled sample; then settings, such as language=fr.",
    ),
]
Metadata = Annotated[Path | None, typer.Option(metavar="FILE", help="A table of labels, with an id column.")]
ConfigDir = Annotated[
    Path | None, typer.Option("--config-dir", "-cd", metavar="DIR", help="A folder of your own configs.")
]
ConfigName = Annotated[
    str | None, typer.Option("--config-name", "-cn", metavar="NAME", help="A config file in that folder.")
]
Cfg = Annotated[
    Literal["job", "all"] | None, typer.Option("--cfg", "-c", help="Print the settings and stop.")
]


def paths_and_overrides(arguments: list[str] | None) -> tuple[list[str], list[str]]:
    """Return the paths and the overrides. A path that exists is a path, even with `=` in it."""
    overrides = [word for word in arguments or [] if _OVERRIDE.match(word) and not os.path.lexists(word)]
    return [word for word in arguments or [] if word not in overrides], overrides


def split(arguments: list[str] | None) -> tuple[str | None, list[str]]:
    """Return the corpus, if any, and the overrides."""
    paths, overrides = paths_and_overrides(arguments)
    if len(paths) > 1:
        raise InputError(
            f"Give one corpus, not {listing(paths)}. Quote a path with spaces, and write settings as "
            "KEY=VALUE."
        )
    return (paths[0] if paths else None), overrides


def jobs(
    composer: "Composer[Settings]",
    overrides: list[str],
    config_dir: Path | None,
    config_name: str | None,
    *,
    cfg: str | None,
    multirun: bool = False,
) -> Iterator["Settings"]:
    """Yield the settings of each job, all checked before the first starts. With `cfg`, only print them."""
    from stylescope.runtime.compose import as_yaml

    sweep = composer.sweep(overrides) if multirun else [tuple(overrides)]
    configs = [composer.load(job, config_dir, config_name) for job in sweep]
    for number, (job, config) in enumerate(zip(sweep, configs, strict=True)):
        if multirun:
            print(f"# {number}: {' '.join(job)}")
        if cfg:
            print(as_yaml(config), end="")
        else:
            yield config
