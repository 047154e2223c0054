"""Chooses the reader for a source, then adds metadata, features and vectors to what it read."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

import pandas as pd

from stylescope.corpus import checks, columns, limits, names, numeric
from stylescope.corpus.chunking import chunk_corpus
from stylescope.corpus.decoding import Decoder, path_text
from stylescope.corpus.folders import DOCUMENT_SUFFIXES, own_metadata, read_documents
from stylescope.corpus.generated import read_manifest
from stylescope.corpus.mapped import keep_rows
from stylescope.corpus.schema import Corpus, CorpusOptions
from stylescope.corpus.stylogen import is_stylogen, read_stylogen
from stylescope.corpus.tables import TABLE_SUFFIXES, read_blocks, with_index
from stylescope.runtime.errors import InputError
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
    try:
        if isinstance(source, str | Path) and str(source) == "stylogen" and not Path(source).exists():
            from stylescope.corpus.download import download_stylogen

            source = download_stylogen(cache or default_cache(), log or Log())
        loader = _Loader(
            options,
            metadata=_path(metadata) if metadata else None,
            features=_path(features) if features else None,
            vectors={name: _path(path) for name, path in (vectors or {}).items()},
        )
        if source is None:
            sample = loader.load(_path(_SAMPLE), chunk_words)
            return replace(sample, name="Bundled sample", description=_SAMPLE_DESCRIPTION, language="en")
        return loader.load(source if isinstance(source, pd.DataFrame) else _path(source), chunk_words)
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


class _Loader:
    """One reading of a corpus: its files, and the notes and warnings that gather on the way."""

    def __init__(
        self,
        options: CorpusOptions,
        *,
        metadata: Path | None,
        features: Path | None,
        vectors: dict[str, Path],
    ) -> None:
        self.options = options
        self.metadata = metadata
        self.features = features
        self.vectors = vectors
        self.decoder = Decoder(options.encoding)
        self.log = Log()

    def load(self, source: Path | pd.DataFrame, chunk_words: int | Literal["auto"] | None) -> Corpus:
        origin = "the DataFrame" if isinstance(source, pd.DataFrame) else str(source)
        corpus = self._read(source, origin)
        whole = checks.complete(corpus.table, origin)
        no_texts = (whole["text"] == "").all()
        withheld = bool(corpus.vectors or corpus.features is not None) or bool(
            self.vectors and (self.features or no_texts)
        )
        table = checks.drop_empty(whole, origin, self.log, withheld=withheld)
        checks.check_groups(table, origin, self.log)
        table = checks.check_sources(table, self.log)
        checks.warn_of_odd_texts(table, self.log)
        left_out = (
            whole["id"][columns.places(whole["id"], table["id"]) < 0]
            if len(table) < len(whole)
            else whole["id"][:0]
        )
        corpus = self._add_numbers(replace(corpus, table=table), left_out, chunk_words)
        return replace(
            corpus,
            name=path_text(Path(corpus.name)),
            notes=(*self.log.notes, *self.decoder.notes(), *corpus.notes),
            warnings=(*self.log.warnings, *corpus.warnings),
        )

    def _read(self, source: Path | pd.DataFrame, origin: str) -> Corpus:
        """The texts and their labels, with the metadata applied."""
        if isinstance(source, Path) and source.is_dir() and not self.metadata:
            self.metadata = own_metadata(source)
            if self.metadata:
                self.log.note(f"Labels come from '{self.metadata.name}' in the corpus's folder.")
        extra = [self._table(self.metadata)] if self.metadata else []
        labels = None
        if isinstance(source, pd.DataFrame):
            limits.check_count(origin, len(source))
            own = [with_index(source)]
        else:
            own = (
                [self._table(source)] if source.is_file() and source.suffix.lower() in TABLE_SUFFIXES else []
            )
        columns.check_mapping(self.options.columns, own + extra)
        if self.metadata:
            labels = columns.pick_columns(extra[0], self.options.columns, self.metadata.name, self.log)
            if "id" not in labels:
                raise columns.missing_column("id", extra[0], str(self.metadata))

        if isinstance(source, pd.DataFrame) or own:
            name = "Corpus" if isinstance(source, pd.DataFrame) else source.stem
            corpus = Corpus(self._from_table(own[0], origin), name)
        elif is_stylogen(source):
            corpus = read_stylogen(source, self.log)
        elif source.is_dir() or source.suffix.lower() in DOCUMENT_SUFFIXES:
            name = source.resolve().name if source.is_dir() else source.stem
            made = read_manifest(source)
            corpus = Corpus(self._from_files(source, labels), name)
            if made:
                corpus = replace(corpus, description=made.description, language=made.language or None)
            if made and made.unfinished:
                self.log.warn(
                    f"The generation of '{source}' is unfinished. To finish it, repeat its command."
                )
        else:
            kinds = ", ".join((*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES))
            raise InputError(
                f"'{source}' is not a kind of file that is read. Give a folder, or one of {kinds}."
            )
        if labels is None:
            return corpus
        return replace(
            corpus, table=columns.apply_metadata(corpus.table, labels, str(self.metadata), self.log)
        )

    def _table(self, path: Path) -> pd.DataFrame:
        blocks = read_blocks(path, columns.expected_headers(self.options.columns), self.decoder, self.log)
        return columns.gather_columns(blocks, self.options.columns, path.name)

    def _from_table(self, raw: pd.DataFrame, origin: str) -> pd.DataFrame:
        table = columns.pick_columns(raw, self.options.columns, Path(origin).name, self.log)
        if "text" not in table and not self.vectors:
            raise columns.missing_column("text", raw, origin)
        table = keep_rows(table, (table != "").any(axis=1))
        if "id" not in table:
            table["id"] = [str(row + 1) for row in range(len(table))]
            self.log.note("The table has no id column, so its texts are numbered from 1.")
        if self.options.pattern:
            return table.assign(
                **pd.DataFrame(names.labels_by_pattern(list(table["id"]), self.options.pattern))
            )
        if not self.metadata and not {"author", "generator", "group"} & set(table):
            raise columns.missing_column("author", raw, origin)
        return table

    def _from_files(self, source: Path, metadata: pd.DataFrame | None) -> pd.DataFrame:
        inputs = {path.resolve() for path in (self.metadata, self.features, *self.vectors.values()) if path}
        documents, texts = read_documents(source, inputs, self.decoder, self.log)
        if self.options.pattern:
            labels = names.labels_by_pattern(list(documents), self.options.pattern)
        else:
            overridden = metadata is not None and "author" in metadata
            labels = names.labels_by_layout(documents, Log() if overridden else self.log)
        return pd.DataFrame(labels).assign(id=list(documents), text=texts)

    def _add_numbers(
        self, corpus: Corpus, left_out: pd.Series, chunk_words: int | Literal["auto"] | None
    ) -> Corpus:
        read = {path: numeric.read_vectors(path, self.decoder, self.log) for path in self.vectors.values()}
        features = numeric.read_features(self.features, self.decoder, self.log) if self.features else None
        given = [ids for ids, _ in read.values()] + ([] if features is None else [pd.Series(features.index)])
        if any(_names_chunks(ids, corpus.table["id"]) for ids in given):
            corpus = chunk_corpus(corpus, chunk_words, self.options)
        ids = corpus.table["id"]
        if self.features and features is not None:
            rows = numeric.align(given[-1], ids, self.features, left_out)
            corpus = replace(corpus, features=features.iloc[rows].reset_index(drop=True))
        vectors = {
            name: take(read[path][1], numeric.align(read[path][0], ids, path, left_out))
            for name, path in self.vectors.items()
        }
        return replace(corpus, vectors=vectors or corpus.vectors)


def _names_chunks(given: pd.Series, ids: pd.Series) -> bool:
    marked = given[given.str.contains("#", regex=False)]
    if marked.empty:
        return False
    wholes = marked[columns.places(marked, ids) < 0].str.replace("#[^#]*$", "", regex=True)
    return bool((columns.places(wholes, ids) >= 0).any())
