"""`stylescope detect`."""

from pathlib import Path
from typing import Annotated

import typer

from stylescope.cli.arguments import Cfg, ConfigDir, ConfigName, Metadata, jobs, paths_and_overrides
from stylescope.runtime.errors import InputError, listing

_MOST_LISTED = 20


def detect(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CORPUS QUESTIONED [KEY=VALUE]...",
            help="The authors' genuine texts, with any known imitations; the texts in question, as a file, "
            "a folder or a table; then settings, such as false_accusations=0.05.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path(
        "stylescope-detection"
    ),
    metadata: Metadata = None,
    config_dir: ConfigDir = None,
    config_name: ConfigName = None,
    cfg: Cfg = None,
) -> None:
    """Weigh who wrote each questioned text: the author, another person, or an LLM."""
    from stylescope.cli.run import summary
    from stylescope.cli.terminal import TerminalLog, print_table
    from stylescope.pipeline.config import DETECT_SETTINGS
    from stylescope.pipeline.folder import check_folder, write_folder
    from stylescope.pipeline.reading import read_both
    from stylescope.pipeline.run import analyse
    from stylescope.report.wording import number

    paths, overrides = paths_and_overrides(arguments)
    for config in jobs(DETECT_SETTINGS, overrides, config_dir, config_name, cfg=cfg):
        if len(paths) != 2:
            raise InputError(
                f"Give two paths, CORPUS and QUESTIONED{', not ' + listing(paths) if paths else ''}. Put "
                "several questioned texts in a folder, quote a path with spaces, and write settings as "
                "KEY=VALUE."
            )
        log, folder = TerminalLog(), out.expanduser()
        corpus, questioned = read_both(paths[0], paths[1], config, log, metadata=metadata)
        check_folder(folder)
        results = analyse(corpus, config, log, config_dir, questioned)
        with log.stage("Writing the results"):
            findings = write_folder(results, folder)
        table = results.tables["detection"]
        if len(table) <= _MOST_LISTED:
            print()
            shown = table[["id", "author", "log10_lr", "verdict", "nearest", "runner_up"]]
            print_table(shown.assign(log10_lr=table["log10_lr"].map(lambda ratio: number(ratio, 1))))
        print(summary(findings, folder))
