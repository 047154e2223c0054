"""`stylescope inspect`."""

import sys
from typing import Annotated

import typer

from stylescope.cli.arguments import Arguments, ConfigDir, ConfigName, Metadata, split

_ROWS_AT_ONCE = 10_000


def inspect(
    arguments: Arguments = None,
    metadata: Metadata = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print the corpus table, a row a text.")] = False,
    config_dir: ConfigDir = None,
    config_name: ConfigName = None,
) -> None:
    """Show what a run would read and how it would group it, without computing anything."""
    from stylescope.cli.terminal import TerminalLog, print_table
    from stylescope.corpus import chunk_corpus, summary
    from stylescope.corpus.labels.offers import AmbiguousLayoutError
    from stylescope.pipeline.config import STUDY_SETTINGS
    from stylescope.pipeline.reading import read_corpus
    from stylescope.runtime.cells import guard_cells
    from stylescope.runtime.direction import isolate

    source, overrides = split(arguments)
    config, log = STUDY_SETTINGS.load(overrides, config_dir, config_name), TerminalLog()
    try:
        corpus = read_corpus(source, config, log, metadata=metadata)
    except AmbiguousLayoutError as error:
        if error.groups is not None and not csv:
            print("At face value, the paths would give these groups:")
            print_table(error.groups)
        raise
    corpus = chunk_corpus(corpus, config.chunk_words, config.corpus)
    log.adopt(corpus)
    if csv:
        for start in range(0, len(corpus.table), _ROWS_AT_ONCE):
            rows = guard_cells(corpus.table.iloc[start : start + _ROWS_AT_ONCE])
            rows.to_csv(sys.stdout.buffer, index=False, header=not start, lineterminator="\n")
        return
    groups = summary(corpus)
    counts = f"{len(corpus.table):,} texts in {len(groups):,} groups"
    print(f"{isolate(corpus.name)}: {counts}. {corpus.description}".strip())
    print_table(groups.loc[:, (groups != "").any()])
    if corpus.vectors:
        print(f"Vectors: {', '.join(map(isolate, corpus.vectors))}")
    if corpus.features is not None:
        print(f"Features: {', '.join(map(isolate, corpus.features))}")
