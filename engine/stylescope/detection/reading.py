"""Reads the corpus and the questioned texts, which unlike a corpus's need no author."""

from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from stylescope.corpus import Corpus, CorpusOptions, checks, columns, load_corpus
from stylescope.corpus.decoding import Decoder, path_text
from stylescope.corpus.tables import TABLE_SUFFIXES, read_table, with_index
from stylescope.detection.settings import DetectConfig, ReadingOptions
from stylescope.runtime.errors import InputError
from stylescope.runtime.log import Log

Source: TypeAlias = Corpus | str | Path | pd.DataFrame


def read_both(
    corpus: Source, questioned: Source, config: DetectConfig, log: Log, metadata: Path | None = None
) -> tuple[Corpus, Corpus]:
    """The corpus and the questioned texts, both whole. What the readers have to say goes to the log."""
    with log.stage("Reading the texts"):
        try:
            asked = questioned if isinstance(questioned, Corpus) else _read(questioned, config.questioned)
        except InputError as error:
            raise InputError(_for_questioned(str(error))) from None
        if not isinstance(corpus, Corpus):
            options = CorpusOptions(**vars(config.corpus))
            corpus = load_corpus(
                corpus, metadata=metadata, options=options, cache=config.cache_folder, log=log
            )
    for note in (*corpus.notes, *map(_for_questioned, asked.notes)):
        log.note(note)
    for warning in (*corpus.warnings, *map(_for_questioned, asked.warnings)):
        log.warn(warning)
    return corpus, asked


def _for_questioned(message: str) -> str:
    for key in vars(ReadingOptions()):
        message = message.replace(f"corpus.{key}", f"questioned.{key}")
    return message.replace(", or give --vectors and --features", "")


def _read(source: str | Path | pd.DataFrame, options: ReadingOptions) -> Corpus:
    if isinstance(source, pd.DataFrame):
        return _from_table(with_index(source), "the questioned DataFrame", "Questioned texts", options, Log())
    path = Path(source).expanduser()
    if path.is_file() and path.suffix.lower() in TABLE_SUFFIXES and not options.pattern:
        log, decoder = Log(), Decoder(options.encoding)
        try:
            raw = read_table(path, columns.expected_headers(options.columns), decoder, log)
        except OSError as error:
            raise InputError(f"Cannot use '{path}': {error.strerror}. Check that you may open it.") from None
        log.notes += decoder.notes()
        return _from_table(raw, str(path), path_text(Path(path.stem)), options, log)
    read = load_corpus(path, options=CorpusOptions(**vars(options)))
    # How a file's name was taken for an author matters only if the corpus has that author.
    return replace(
        read,
        notes=tuple(note for note in read.notes if "corpus.pattern" not in note),
        warnings=tuple(warning for warning in read.warnings if "corpus.pattern" not in warning),
    )


def _from_table(raw: pd.DataFrame, origin: str, name: str, options: ReadingOptions, log: Log) -> Corpus:
    columns.check_mapping(options.columns, [raw])
    table = columns.pick_columns(raw, options.columns, Path(origin).name, log)
    if "text" not in table:
        raise columns.missing_column("text", raw, origin)
    table = table[(table != "").any(axis=1)].reset_index(drop=True)
    if table.empty:
        raise InputError(f"There is no text in '{origin}'. Add a row for each questioned text.")
    if "id" not in table:
        table["id"] = [str(row + 1) for row in range(len(table))]
        log.note("The questioned texts have no id column, so they are numbered from 1.")
    return Corpus(checks.complete(table, origin), name, notes=tuple(log.notes), warnings=tuple(log.warnings))
