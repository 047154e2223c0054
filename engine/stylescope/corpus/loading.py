"""Chooses the reader for a source, then adds metadata, features and vectors to what it read."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from stylescope.corpus import checks, columns, in_memory, numeric
from stylescope.corpus.chunking import check_chunk_words, chunk_corpus
from stylescope.corpus.cleaning import clean_texts
from stylescope.corpus.decoding import Decoder, path_text
from stylescope.corpus.folders import Folder, own_metadata
from stylescope.corpus.generated import Manifest, read_manifest
from stylescope.corpus.in_memory import PATHS
from stylescope.corpus.labels import inference
from stylescope.corpus.labels.patterns import labels_by_pattern
from stylescope.corpus.mapped import keep_rows
from stylescope.corpus.npz import read_npz
from stylescope.corpus.readers.archive import unpacked
from stylescope.corpus.schema import COLUMNS, LABELS, Corpus, CorpusOptions, ReadingOptions
from stylescope.corpus.stylogen import is_stylogen, read_stylogen
from stylescope.corpus.tables import TABLE_SUFFIXES, read_blocks, read_table
from stylescope.runtime.errors import InputError, file_errors, listing
from stylescope.runtime.log import Log
from stylescope.runtime.paths import default_cache

Source: TypeAlias = str | Path | pd.DataFrame | pd.Series | Sequence[str] | Mapping[Any, Any]
Numbers: TypeAlias = str | Path | pd.DataFrame | ArrayLike

_SAMPLE = Path(__file__).parent / "sample" / "texts.jsonl"
_SAMPLE_DESCRIPTION = (
    "Every text in this sample is model-written and its voices are invented. Its “authors” only play "
    "the human role, so the results show how a study works and say nothing about real writers."
)


def load_corpus(
    source: Source | None = None,
    *,
    metadata: str | Path | pd.DataFrame | None = None,
    features: Numbers | None = None,
    vectors: Mapping[str, Numbers] | None = None,
    options: ReadingOptions | Mapping[str, Any] | None = None,
    cache: str | Path | None = None,
    log: Log | None = None,
    chunk_words: int | Literal["auto"] | None = "auto",
) -> Corpus:
    """Read texts and their labels, and join your own features and vectors to them.

    A DataFrame has its ids in an `id` column or in its index, and is joined on them. An array has one
    row for each text, in the corpus's order. Nothing that is given is changed.

    Args:
        source: A folder, a .zip, a file, a DataFrame with `text` and `author`, {author: text or list of
            texts}, or a list or Series of texts that `metadata` labels. None is the bundled sample, and
            "stylogen" a download.
        metadata: A table of ids and labels, which replace those that `source` gives.
        features: A table or array of numbers, a column for each feature. They replace any in the corpus.
        vectors: For each model's name, its vectors: a table, an .npz file or an array. They join
            any in the corpus.
        options: The `corpus.*` settings, as in {"columns": {"author": "writer"}, "encoding": "cp1251"}.
        cache: The folder for a download; by default, the user's cache.
        log: Shows a download's terms and progress.
        chunk_words: Texts stay whole unless `features` or `vectors` name chunks, as a study of novels
            writes them. Then they are cut to match, as by `chunk_corpus`.

    Returns:
        The corpus, whose `notes` and `warnings` tell how it was read.

    Raises:
        InputError: If anything that was given cannot be used. It says what to do.

    >>> corpus = load_corpus("novels/", metadata="books.csv")
    >>> corpus = load_corpus({"Austen": [emma, persuasion], "Shelley": frankenstein})
    >>> corpus = load_corpus(frame, vectors={"mine": model.encode(list(frame["text"]))})
    """
    options = in_memory.as_options(options)
    in_memory.check_arguments(source, metadata, vectors, cache, log)
    check_chunk_words(chunk_words)
    with _explained(source):
        if isinstance(source, PATHS) and str(source) == "stylogen" and not Path(source).exists():
            from stylescope.corpus.download import download_stylogen

            source = download_stylogen(Path(cache or default_cache()).expanduser(), log or Log())
        reader = _Reader(options, metadata, features, vectors)
        with unpacked(_located(_SAMPLE if source is None else source), reader.log) as given:
            corpus = given.renamed(reader.with_numbers(reader.read(given.source), chunk_words, options))
    if source is None:
        return replace(corpus, name="Bundled sample", description=_SAMPLE_DESCRIPTION, language="en")
    return corpus


def load_questioned(source: Source, options: ReadingOptions | Mapping[str, Any] | None = None) -> Corpus:
    """Read the texts that `detect` judges. They are read as a corpus is, but need no author.

    `source` can also be one text, a list or Series of texts, or {id: text}.
    """
    checked = in_memory.as_options(options, _QuestionedOptions.section)
    reader = _Reader(
        _QuestionedOptions(checked.columns, checked.pattern, checked.encoding, checked.clean_text)
    )
    with _explained(source):
        if in_memory.is_text(source) or not isinstance(source, (*PATHS, pd.DataFrame)):
            source = in_memory.questioned_table(source, checked)
        with unpacked(_located(source), reader.log) as given:
            corpus = reader.read(given.source)
            if not _is_table(given.source):  # Each row of a table gets a verdict, even an empty one.
                corpus = replace(corpus, table=reader.checked(corpus))
            return given.renamed(reader.with_messages(corpus))


class _QuestionedOptions(ReadingOptions):
    section = "questioned"


@contextmanager
def _explained(source: object) -> Iterator[None]:
    try:
        with file_errors(source, "use"):
            yield
    except UnicodeError as error:
        raise InputError(
            f"A table has a cell that is not valid Unicode ({error}). Save it as UTF-8."
        ) from None


def _located(given: Any) -> Any:
    """Return a path as a Path that exists, and anything else as it is."""
    if not isinstance(given, PATHS):
        return given
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises for an unknown user)
    if given == "" or not path.exists():
        raise InputError(f"There is no file or folder '{given}'. Check the path.")
    return path


def _is_table(source: Any) -> bool:
    source = _located(source)
    return not isinstance(source, Path) or (source.is_file() and source.suffix.lower() in TABLE_SUFFIXES)


class _Reader:
    """One reading of a corpus, and the notes and warnings that gather on the way."""

    def __init__(
        self,
        options: ReadingOptions,
        metadata: Any = None,
        features: Any = None,
        vectors: Mapping[str, Any] | None = None,
    ) -> None:
        self.options, self.questioned = options, isinstance(options, _QuestionedOptions)
        self.metadata, self.features = _located(metadata), _located(features)
        self.vectors = {name: _located(given) for name, given in (vectors or {}).items()}
        self.decoder, self.log = Decoder(options.encoding, options.section), Log()
        self._headers = columns.expected_headers(options.columns)
        self.origin = "the questioned texts" if self.questioned else "the DataFrame"

    def read(self, source: Any) -> Corpus:
        """Return the texts and their labels, with the metadata applied."""
        source = _located(source)
        if isinstance(source, Path):
            self.origin = str(source)
            if source.is_dir() and self.metadata is None:
                self.metadata = own_metadata(source)
                if self.metadata:
                    self.log.note(f"Labels come from '{self.metadata.name}' in the corpus's folder.")
        elif not isinstance(source, pd.DataFrame):
            source = self._from_python(source)
        metadata = None if self.metadata is None else self._open(self.metadata, "the metadata")
        texts = (
            self._open(in_memory.with_ids(source, self.options), self.origin) if _is_table(source) else None
        )
        columns.check_mapping(self.options, [texts, metadata])
        labels = metadata.pick(self.log) if metadata else pd.DataFrame()

        if texts:
            corpus = self._from_table(source, texts)
        else:
            corpus = self._from_folder(source, labels)
            self.rows = in_memory.GivenRows(source, corpus.table["id"], self.options)
        table = corpus.table
        if self.questioned and not (texts or self.options.pattern) and "author" in labels:
            # An author is a claim, so a text that the metadata does not list has none.
            table = table.assign(author="")
        if metadata:
            table = self._with_labels(table, labels, metadata)
        completed = checks.complete(table, self.origin, self.log, questioned=self.questioned)
        if self.options.clean_text:
            completed = clean_texts(completed, self.options.section, self.log)
        if self.questioned and not corpus.authors_inferred:  # A group is a class, and claims no author.
            named = table["author"].fillna("") != "" if "author" in table else False
            completed["author"] = completed["author"].where(pd.Series(named, completed.index), "")
        return replace(corpus, table=completed)

    def _from_python(self, source: Any) -> pd.DataFrame:
        metadata = self.metadata
        if isinstance(metadata, Path):
            metadata = read_table(metadata, self._headers, self.decoder, self.log)
        table = in_memory.corpus_table(source, metadata, self.options)
        if metadata is not None and in_memory.goes_by_row(source, metadata):
            self.metadata = None  # The table holds it now.
        self.origin = "the corpus"
        return table

    def _open(self, source: Path | pd.DataFrame, origin: str) -> columns.UserTable:
        if isinstance(source, pd.DataFrame):
            return columns.UserTable(in_memory.as_table(source, origin), origin, self.options)
        blocks = read_blocks(source, self._headers, self.decoder, self.log)
        return columns.UserTable(blocks, str(source), self.options)

    def _from_table(self, source: Path | pd.DataFrame, texts: columns.UserTable) -> Corpus:
        table, pattern = texts.pick(self.log), self.options.pattern
        if "text" not in table and not self.vectors:
            raise texts.lacks("text")
        filled = (table.filter(COLUMNS) != "").any(axis=1).to_numpy()
        if not filled.any():
            raise InputError(f"There is no text in '{self.origin}'. Add a row for each text.")
        table = keep_rows(table, filled)
        if "id" not in table:
            table["id"] = [str(row + 1) for row in range(len(table))]
            what = "questioned table" if self.questioned else "table"
            self.log.note(f"The {what} has no id column, so its texts are numbered from 1.")
        self.rows = in_memory.GivenRows(source, table["id"], self.options, filled)
        labelled = self.metadata is not None or {"author", "generator", "group"} & set(table)
        if pattern:
            labels = labels_by_pattern(list(table["id"]), pattern, self.options.section)
            table = table.assign(**pd.DataFrame(labels))
        elif not (labelled or self.questioned):
            raise texts.lacks("author")
        if isinstance(source, Path):
            return Corpus(table, path_text(Path(source.stem)))
        return Corpus(table, "Questioned texts" if self.questioned else "Corpus")

    def _from_folder(self, source: Path, metadata: pd.DataFrame) -> Corpus:
        """Return the corpus in a folder, or in one document."""
        if is_stylogen(source):
            return read_stylogen(source, self.log)
        manifest, pattern = read_manifest(source) or Manifest(), self.options.pattern
        tables = (self.metadata, self.features, *self.vectors.values())
        folder = Folder(source, {path.resolve() for path in tables if isinstance(path, Path)})
        given = self._given(metadata, list(folder.paths))
        folder.keep_texts(given.listed, questioned=self.questioned, by_path="/" in (pattern or ""))
        documents, texts = folder.read(self.decoder, self.log, questioned=self.questioned)
        table = pd.DataFrame({"id": list(documents), "text": texts})

        if pattern:
            labels = inference.by_pattern(documents, pattern, self.options, source)
        elif not (labels := inference.by_problem(list(documents), source)):
            if self.questioned:
                labels = inference.suggested(documents)
            else:
                empty = set(table["id"][checks.is_empty(texts)])
                labels = inference.by_layout(documents, given, empty, source, self.log)
        folder.skip(documents.keys() - labels.keys())
        folder.skipped.tell(self.log)
        table = keep_rows(table, table["id"].isin(labels)).join(pd.DataFrame(list(labels.values())))

        if manifest.unfinished:
            self.log.warn(f"The generation of '{source}' is unfinished. To finish it, repeat its command.")
        name = path_text(Path(source.resolve().name if source.is_dir() else source.stem))
        corpus = Corpus(table, name, manifest.description, manifest.language or None)
        return replace(corpus, authors_inferred=not (pattern or "author" in metadata))

    def _given(self, metadata: pd.DataFrame, ids: list[str]) -> inference.Given:
        """Return what the metadata says of these files."""
        if metadata.empty:
            return inference.Given()
        if "id" in metadata or isinstance(self.metadata, Path):
            names = metadata.get("id", pd.Series([], dtype=str))
        else:
            names = columns.label_texts(self.metadata.index.to_series())
        names = columns.resolve_ids(names, pd.Series(ids, dtype=str))
        if not names.isin(ids).any():  # It goes by rows, or it is at fault and will be refused.
            by_rows = "id" not in metadata and not isinstance(self.metadata, Path)
            return inference.Given(
                authors={} if by_rows and "author" not in metadata else dict.fromkeys(ids, "")
            )
        authors = dict(zip(names, metadata["author"], strict=True)) if "author" in metadata else {}
        return inference.Given(set(names), authors, "group" in metadata)

    def _with_labels(
        self, table: pd.DataFrame, labels: pd.DataFrame, metadata: columns.UserTable
    ) -> pd.DataFrame:
        if "id" not in labels and isinstance(self.metadata, Path):
            raise metadata.lacks("id")
        if "id" not in labels:
            labels = self.rows.by_index(labels.set_axis(self.metadata.index), metadata.origin)
        if not set(LABELS) & set(labels):
            self.log.warn(
                f"'{metadata.origin}' has none of the columns {listing(LABELS, 6)}, so it changes no label. "
                f"If it should, add one, or name it as in {metadata.key('author')}=NAME."
            )
        return columns.apply_metadata(table, labels, metadata.origin, self.log)

    def with_messages(self, corpus: Corpus) -> Corpus:
        """Return the corpus with the notes and warnings of this reading."""
        detected = self.decoder.detected
        for encoding in sorted(set(detected.values())):
            files = listing(path.name for path in detected if detected[path] == encoding)
            self.log.note(f"Read {files} as {encoding} ({self.options.section}.encoding).")
        return corpus.with_messages(self.log)

    def checked(self, corpus: Corpus) -> pd.DataFrame:
        """Return a corpus's table without its empty texts, unless numbers stand for them."""
        table, log = corpus.table, self.log
        if corpus.vectors or (self.vectors and (self.features is not None or (table["text"] == "").all())):
            table = checks.keep_withheld(table, log)
        else:
            remedy = "Add texts." if self.questioned else "Add texts, or give --vectors and --features."
            table = checks.drop_empty(table, self.origin, remedy, log)
        if not self.questioned:
            checks.check_groups(table, self.origin)
        table = checks.check_sources(table, log)
        checks.warn_of_odd_texts(table, log)
        return table

    def with_numbers(
        self, corpus: Corpus, chunk_words: int | Literal["auto"] | None, options: CorpusOptions
    ) -> Corpus:
        """Return the corpus checked and with its features and vectors, and cut if those name chunks."""
        table = self.checked(corpus)
        empty = corpus.table["id"][checks.is_empty(corpus.table["text"])]
        vectors = {name: self._read_vectors(name, table["id"]) for name in self.vectors}
        features = None if self.features is None else self._read_features(table["id"])
        corpus = self.with_messages(replace(corpus, table=table))
        if any(given.names_chunks_of(table["id"]) for given in (*vectors.values(), features) if given):
            corpus = chunk_corpus(corpus, chunk_words, options)
        ids = corpus.table["id"]
        if features:
            corpus = replace(corpus, features=features.features(ids, empty))
        joined = {name: given.vectors(ids, empty) for name, given in vectors.items()}
        return replace(corpus, vectors={**corpus.vectors, **joined})

    def _read_vectors(self, name: str, ids: pd.Series) -> numeric.ById:
        given = self.vectors[name]
        if not isinstance(given, Path):
            return self.rows.vectors(given, ids, f"vectors[{name}]", self.log)
        if given.suffix.lower() == ".npz":
            return numeric.ById(read_npz(given), str(given))
        blocks = read_blocks(given, columns.ID_HEADERS, self.decoder, self.log)
        return numeric.read_vectors(blocks, str(given), self.log)

    def _read_features(self, ids: pd.Series) -> numeric.ById:
        if not isinstance(self.features, Path):
            return self.rows.features(self.features, ids, self.log)
        blocks = read_blocks(self.features, columns.ID_HEADERS, self.decoder, self.log)
        return numeric.read_features(blocks, str(self.features), self.log)
