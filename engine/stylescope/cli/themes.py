"""`stylescope themes`."""

from pathlib import Path
from typing import Annotated

import typer

from stylescope.cli.arguments import Arguments, Cfg, ConfigDir, ConfigName, Metadata, jobs, split


def themes(
    arguments: Arguments = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where themes.csv and topics.csv go.")] = Path(
        "stylescope-themes"
    ),
    metadata: Metadata = None,
    config_dir: ConfigDir = None,
    config_name: ConfigName = None,
    cfg: Cfg = None,
) -> None:
    """Find the themes that the authors share, for you to edit and give to generate."""
    from stylescope.cli.terminal import TerminalLog, print_table
    from stylescope.generation.settings import THEME_SETTINGS
    from stylescope.generation.sources import read_sources
    from stylescope.generation.themes import find_themes, save_themes
    from stylescope.runtime.errors import check_writable

    source, overrides = split(arguments)
    for config in jobs(THEME_SETTINGS, overrides, config_dir, config_name, cfg=cfg):
        log, folder = TerminalLog(), out.expanduser()
        corpus = read_sources(source, metadata, config.corpus, log)
        check_writable(folder)
        found, topics = find_themes(corpus, config, log)
        path = save_themes(found, topics, folder, log)
        print_table(found[["theme", "similarity"]])
        print(f"\nThemes: {path}\nReword or delete its rows, then give it to generate with --themes.")
