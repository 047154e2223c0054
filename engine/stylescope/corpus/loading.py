"""Chooses the reader for a source, then adds metadata, features and vectors to what it read."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from stylescope.corpus import checks, columns, limits, names, numeric
from stylescope.corpus.chunking import chunk_corpus
from stylescope.corpus.decoding import Decoder, path_text
from stylescope.corpus.folders import DOCUMENT_SUFFIXES, own_metadata, read_documents
from stylescope.corpus.generated import Manifest, read_manifest
from stylescope.corpus.mapped import keep_rows
from stylescope.corpus.schema import Corpus, CorpusOptions, ReadingOptions
from stylescope.corpus.stylogen import is_stylogen, read_stylogen
from stylescope.corpus.tables import TABLE_SUFFIXES, read_blocks, with_index
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.runtime.paths import default_cache
from stylescope.runtime.scratch import take

_SAMPLE = Path(__file__).parent / "sample" / "texts.jsonl"
_SAMPLE_DESCRIPTION = (
    "Every text in this sample is model-written and its voices are invented. Its “authors” only play "
    "the human role, so the results show how a study works and say nothing about real writers."
)


def load_corpus(
    source: str | Path | pd.DataFrame | None = None,
    *,
    metadata: str | Path | None = None,
    features: str | Path | None = None,
    vectors: Mapping[str, str | Path] | None = None,
    options: CorpusOptions | None = None,
    cache: Path | None = None,
    log: Log | None = None,
    chunk_words: int | Literal["auto"] | None = "auto",
) -> Corpus:
    """Read a folder, a file or a DataFrame; None is the bundled sample and "stylogen" a download.

    `features` and `vectors` replace any that the corpus ships. Texts stay whole unless those files
    name chunks, as a study of novels writes them: then the texts are cut by `chunk_words` to match.
    `log` shows a download's terms and progress; notes and warnings are on the corpus returned.
    """
    options = options or CorpusOptions()
    with _explained(source):
        if isinstance(source, str | Path) and str(source) == "stylogen" and not Path(source).exists():
            from stylescope.corpus.download import download_stylogen

            source = download_stylogen(cache or default_cache(), log or Log())
        numbers = _Numbers(
            _path(features) if features else None,
            {name: _path(path) for name, path in (vectors or {}).items()},
        )
        given = source if isinstance(source, pd.DataFrame) else _path(_SAMPLE if source is None else source)
        reader = _Reader(given, options, _path(metadata) if metadata else None, numbers)
        corpus = reader.read()
        corpus = _add_numbers(reader, corpus, chunk_words, options)
    if source is None:
        return replace(corpus, name="Bundled sample", description=_SAMPLE_DESCRIPTION, language="en")
    return corpus


def load_questioned(source: str | Path | pd.DataFrame, options: ReadingOptions | None = None) -> Corpus:
    """Read the texts that `detect` judges. They are read as a corpus is, but need no author."""
    options = _QuestionedOptions(**vars(options or ReadingOptions()))
    with _explained(source):
        given = source if isinstance(source, pd.DataFrame) else _path(source)
        reader = _Reader(given, options, None, _Numbers(None, {}))
        corpus = reader.read()
    if reader.is_table:  # Each row gets a verdict, even an empty one.
        return reader.with_messages(corpus)
    table = checks.drop_empty(corpus.table, reader.origin, "Add texts.", reader.log)
    table = checks.check_sources(table, reader.log)
    checks.warn_of_odd_texts(table, reader.log)
    return reader.with_messages(replace(corpus, table=table))


class _QuestionedOptions(ReadingOptions):
    section = "questioned"


@dataclass
class _Numbers:
    """The features and vectors that the user gave."""

    features: Path | None
    vectors: dict[str, Path]


@contextmanager
def _explained(source: object) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"A table has a cell that is not valid Unicode ({error}). Save it as UTF-8."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot use '{error.filename or source}': {error.strerror or error}. "
            "Check that it is there and that you may open it."
        ) from None


def _path(given: str | Path) -> Path:
    path = Path(given).expanduser()
    if not path.exists():
        raise InputError(f"There is no file or folder '{given}'. Check the path.")
    return path


class _Reader:
    """One reading of texts and their labels, and the notes and warnings that gather on the way."""

    def __init__(
        self, source: Path | pd.DataFrame, options: ReadingOptions, metadata: Path | None, numbers: _Numbers
    ) -> None:
        self.source, self.options, self.metadata, self.numbers = source, options, metadata, numbers
        self.questioned = isinstance(options, _QuestionedOptions)
        self.decoder = Decoder(options.encoding, options.section)
        self.log = Log()
        if isinstance(source, pd.DataFrame):
            self.is_table = True
            self.origin = "the questioned DataFrame" if self.questioned else "the DataFrame"
            self.name = "Questioned texts" if self.questioned else "Corpus"
        else:
            self.is_table = source.is_file() and source.suffix.lower() in TABLE_SUFFIXES
            self.origin = str(source)
            self.name = path_text(Path(source.resolve().name if source.is_dir() else source.stem))

    def read(self) -> Corpus:
        """Return the texts and their labels, with the metadata applied."""
        source, section = self.source, self.options.section
        if isinstance(source, Path) and source.is_dir() and not self.metadata:
            self.metadata = own_metadata(source)
            if self.metadata:
                self.log.note(f"Labels come from '{self.metadata.name}' in the corpus's folder.")
        extra = [self._table(self.metadata)] if self.metadata else []
        own = [self._table(source)] if self.is_table else []
        columns.check_mapping(self.options, own + extra)
        labels = None
        if self.metadata:
            labels = columns.pick_columns(extra[0], self.options, self.metadata.name, self.log)
            if "id" not in labels:
                raise columns.missing_column("id", extra[0], str(self.metadata), section)
        if isinstance(source, pd.DataFrame) or self.is_table:
            corpus = Corpus(self._from_table(own[0]), self.name)
        elif is_stylogen(source):
            corpus = read_stylogen(source, self.log)
        else:
            corpus = self._from_files(source, labels)
        table = corpus.table
        if labels is not None:
            table = columns.apply_metadata(table, labels, str(self.metadata), section, self.log)
        return replace(corpus, table=checks.complete(table, self.origin))

    def with_messages(self, corpus: Corpus) -> Corpus:
        """Return the corpus with the notes and warnings of this reading."""
        if self.decoder.windows_1252:
            self.log.note(
                f"Read {listing(self.decoder.windows_1252.values())} as Windows-1252. "
                f"If letters look wrong, set {self.options.section}.encoding."
            )
        return replace(corpus, notes=tuple(self.log.notes), warnings=tuple(self.log.warnings))

    def _table(self, source: Path | pd.DataFrame) -> pd.DataFrame:
        if isinstance(source, pd.DataFrame):
            limits.check_count(self.origin, len(source))
            return with_index(source)
        blocks = read_blocks(source, columns.expected_headers(self.options.columns), self.decoder, self.log)
        return columns.gather_columns(blocks, self.options.columns, source.name)

    def _from_table(self, raw: pd.DataFrame) -> pd.DataFrame:
        pattern, section = self.options.pattern, self.options.section
        table = columns.pick_columns(raw, self.options, Path(self.origin).name, self.log)
        if "text" not in table and not self.numbers.vectors:
            raise columns.missing_column("text", raw, self.origin, section)
        table = keep_rows(table, (table != "").any(axis=1))
        if len(table) == 0:
            raise InputError(f"There is no text in '{self.origin}'. Add a row for each text.")
        if "id" not in table:
            table["id"] = [str(row + 1) for row in range(len(table))]
            self.log.note(
                "The questioned texts have no id column, so they are numbered from 1."
                if self.questioned
                else "The table has no id column, so its texts are numbered from 1."
            )
        if pattern:
            return table.assign(**pd.DataFrame(names.labels_by_pattern(list(table["id"]), pattern, section)))
        if not (self.questioned or self.metadata or {"author", "generator", "group"} & set(table)):
            raise columns.missing_column("author", raw, self.origin, section)
        return table

    def _from_files(self, source: Path, metadata: pd.DataFrame | None) -> Corpus:
        if not source.is_dir() and source.suffix.lower() not in DOCUMENT_SUFFIXES:
            kinds = ", ".join((*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES))
            raise InputError(
                f"'{source}' is not a kind of file that is read. Give a folder, or one of {kinds}."
            )
        manifest = read_manifest(source) or Manifest()
        tables = (self.metadata, self.numbers.features, *self.numbers.vectors.values())
        inputs = {path.resolve() for path in tables if path}
        documents, texts = read_documents(source, inputs, self.decoder, self.log)
        if self.options.pattern:
            labels = names.labels_by_pattern(list(documents), self.options.pattern, self.options.section)
        else:
            # How a name was taken for an author is not worth telling if it may be nobody's, or is replaced.
            quiet = self.questioned or (metadata is not None and "author" in metadata)
            labels = names.labels_by_layout(documents, Log() if quiet else self.log)
        if manifest.unfinished:
            self.log.warn(f"The generation of '{source}' is unfinished. To finish it, repeat its command.")
        table = pd.DataFrame(labels).assign(id=list(documents), text=texts)
        return Corpus(table, self.name, manifest.description, manifest.language or None)


def _add_numbers(
    reader: _Reader, corpus: Corpus, chunk_words: int | Literal["auto"] | None, options: CorpusOptions
) -> Corpus:
    numbers, log, whole = reader.numbers, reader.log, corpus.table
    no_texts = (whole["text"] == "").all()
    if corpus.vectors or corpus.features is not None or (numbers.vectors and (numbers.features or no_texts)):
        table = checks.keep_withheld(whole, log)
    else:
        table = checks.drop_empty(whole, reader.origin, "Add texts, or give --vectors and --features.", log)
    checks.check_groups(table, reader.origin, log)
    table = checks.check_sources(table, log)
    checks.warn_of_odd_texts(table, log)
    left_out = whole["id"][checks.is_empty(whole["text"])] if len(table) < len(whole) else whole["id"][:0]
    read = {path: numeric.read_vectors(path, reader.decoder, log) for path in numbers.vectors.values()}
    features = numeric.read_features(numbers.features, reader.decoder, log) if numbers.features else None
    given = [ids for ids, _ in read.values()] + ([] if features is None else [pd.Series(features.index)])
    corpus = reader.with_messages(replace(corpus, table=table))
    if any(_names_chunks(ids, corpus.table["id"]) for ids in given):
        corpus = chunk_corpus(corpus, chunk_words, options)
    ids = corpus.table["id"]
    if numbers.features and features is not None:
        rows = numeric.align(given[-1], ids, numbers.features, left_out)
        corpus = replace(corpus, features=features.iloc[rows].reset_index(drop=True))
    vectors = {
        name: take(read[path][1], numeric.align(read[path][0], ids, path, left_out))
        for name, path in numbers.vectors.items()
    }
    return replace(corpus, vectors=vectors or corpus.vectors)


def _names_chunks(given: pd.Series, ids: pd.Series) -> bool:
    marked = given[given.str.contains("#", regex=False)]
    if marked.empty:
        return False
    wholes = marked[columns.places(marked, ids) < 0].str.replace("#[^#]*$", "", regex=True)
    return bool((columns.places(wholes, ids) >= 0).any())
