"""Turns what Python callers give in place of files into tables, and refuses arguments of the wrong type."""

import os
from collections.abc import Collection, Mapping
from dataclasses import fields
from inspect import formatannotation
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stylescope.corpus import limits, numeric
from stylescope.corpus.columns import ID_HEADERS, expected_headers, label_text, label_texts
from stylescope.corpus.schema import Columns, Corpus, CorpusOptions, ReadingOptions
from stylescope.corpus.tables import fold, with_index
from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.log import Log
from stylescope.runtime.options import each_setting

PATHS = (str, os.PathLike)
_LISTS = (list, tuple, np.ndarray, pd.Series)
_MOST_WORDS_IN_A_PATH = 19
_MOST_BYTES_IN_A_NAME = 255


def check_type(name: str, value: object, types: Any, wanted: str) -> None:
    """Refuse an argument that is not of the `types`, which `wanted` puts into words."""
    if not isinstance(value, types):
        raise InputError(f"{name} must be {wanted}, not {type(value).__name__}.")


def check_corpus(corpus: Corpus) -> None:
    """Refuse what is not a Corpus, or is one whose table was sorted or filtered without its numbers."""
    check_type("corpus", corpus, Corpus, "the Corpus that load_corpus returns")
    for numbers in (*corpus.vectors.values(), corpus.features):
        if numbers is not None and not corpus.table.index.equals(pd.RangeIndex(len(numbers))):
            raise InputError(
                "The corpus's table was sorted or filtered, so its vectors and features no longer follow "
                "its rows. Give the table to load_corpus, with the vectors and features of those rows."
            )


def check_arguments(source: object, metadata: object, vectors: Any, cache: object, log: object) -> None:
    """Refuse those arguments of `load_corpus` that can be judged before anything is read."""
    if is_text(source):
        raise InputError("The corpus is one string, which names no file. Give a path, or {author: texts}.")
    check_type("metadata", metadata, (*PATHS, pd.DataFrame | None), "a path or a DataFrame")
    check_type("vectors", vectors, Mapping | None, "a dict such as {'mine': array}")
    for name in vectors or {}:
        check_type("A name in vectors", name, str, "a string")
    check_type("cache", cache, (*PATHS, type(None)), "a path")
    check_type("log", log, Log | None, "a stylescope Log")


def as_table(frame: pd.DataFrame, origin: str) -> pd.DataFrame:
    """Return a DataFrame as a file's reader would: within the limit, and with a named index as a column."""
    limits.check_count(origin, len(frame))
    if frame.columns.nlevels > 1:
        raise InputError(f"'{origin}' has several rows of column names. Give each column one name.")
    return with_index(frame)


def as_options(given: ReadingOptions | Mapping[str, Any] | None, section: str = "corpus") -> CorpusOptions:
    """Return the options that an `options=` argument stands for."""
    check_type("options", given, ReadingOptions | Mapping | None, "a dict such as {'sample': 100}")
    values = dict(vars(given) if isinstance(given, ReadingOptions) else given or {})
    if isinstance(values.get("columns"), Mapping):
        values["columns"] = _from_keys(Columns, values["columns"])
    options: CorpusOptions = _from_keys(CorpusOptions, values)
    for key, declared, value in each_setting(options, f"{section}."):
        check_type(
            key,
            value,
            declared.type,
            "a dict" if declared.type is Columns else formatannotation(declared.type),
        )
    return options


def _from_keys(section: Any, values: Mapping[str, Any]) -> Any:
    keys = [declared.name for declared in fields(section)]
    for key in values.keys() - keys:
        raise InputError(f"There is no option '{key}'. {suggestion(str(key), keys)}")
    return section(**values)


def is_text(given: object) -> bool:
    """Return whether this is a string of prose, rather than a path that may have been mistyped."""
    # pathlib raises for a name that is too long.
    if not isinstance(given, str) or os.path.exists(os.path.expanduser(given)):  # noqa: PTH110, PTH111
        return False
    words = len(given.split(maxsplit=_MOST_WORDS_IN_A_PATH))
    longest_name = max(map(len, given.encode(errors="replace").replace(b"\\", b"/").split(b"/")))
    if words > _MOST_WORDS_IN_A_PATH or longest_name > _MOST_BYTES_IN_A_NAME or "\n" in given.strip():
        return True
    ends_a_sentence = given.rstrip(" \n\"'”’»").endswith((".", "!", "?", "…", "。"))
    return words > 1 and ends_a_sentence and not {"/", "\\"} & set(given)


def goes_by_row(source: Any, metadata: pd.DataFrame) -> bool:
    """Return whether the texts are labelled by the metadata's rows in turn, rather than by id."""
    if isinstance(source, pd.Series):
        return _counts_rows(source.index) or source.index.equals(metadata.index)
    return not isinstance(source, Mapping)


def corpus_table(source: Any, metadata: pd.DataFrame | None, options: ReadingOptions) -> pd.DataFrame:
    """Return a corpus that is neither a path nor a DataFrame as a table."""
    text = options.columns.text or "text"
    if isinstance(source, Corpus):
        raise InputError("This corpus is loaded already. To add to it, give its `.table` as the source.")
    if isinstance(source, Mapping):
        return _by_columns(source) if fold(text) in map(fold, source) else _by_author(source, text)
    check_type("source", source, _LISTS, "a path, a DataFrame, {author: texts} or a list of texts")
    texts = _strings(source, "The corpus").rename(text)
    if metadata is None and not options.pattern:
        raise InputError(
            "These texts have no authors. Give {author: texts}, or metadata=DataFrame({'author': [...]}) "
            "with a row for each text."
        )
    if metadata is None or not goes_by_row(source, metadata):
        return texts.to_frame()
    if len(texts) != len(metadata):
        raise InputError(
            f"There are {len(texts):,} texts and {len(metadata):,} rows of metadata. Give one each."
        )
    keys = [
        metadata.index,
        *(cells for name, cells in metadata.items() if fold(name) in _id_headers(options)),
    ]
    if _counts_rows(texts.index) and any(map(_is_shuffled, keys)):
        raise InputError(
            "The metadata's rows are numbered out of order, and the texts have no ids to match them by. "
            "If both are in one order, give metadata.assign(text=list(texts)) as the corpus."
        )
    return metadata.assign(**{text: texts.array})


def _by_columns(source: Mapping[Any, Any]) -> pd.DataFrame:
    try:
        return pd.DataFrame(dict(source))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The columns {listing(source)} make no table ({error}). Give a DataFrame."
        ) from None


def _by_author(source: Mapping[Any, Any], text_header: str) -> pd.DataFrame:
    rows = []
    for author, given in source.items():
        texts = [given] if isinstance(given, str) else given
        check_type(f"The entry for '{author}'", texts, _LISTS, "a text or a list of texts")
        for number, text in enumerate(_strings(texts, f"The entry for '{author}'"), 1):
            rows.append((f"{label_text(author)}/{number}", text, author))
    return pd.DataFrame(rows, columns=["id", text_header, "author"])


def questioned_table(source: Any, options: ReadingOptions) -> pd.DataFrame:
    """Return questioned texts that are neither a path nor a DataFrame as a table."""
    text = options.columns.text or "text"
    if isinstance(source, Mapping) and isinstance(source.get(text), _LISTS):
        return _by_columns(source)
    if isinstance(source, Mapping):
        texts, ids = _strings(list(source.values()), "The questioned texts"), list(source)
    else:
        source = [source] if isinstance(source, str) else source
        check_type("questioned", source, _LISTS, "a path, a text, a list of texts, {id: text} or a DataFrame")
        texts = _strings(source, "The questioned texts")
        # Numbered here, so that an empty text keeps its place.
        ids = list(texts.index if _names_rows(texts.index) else range(1, len(texts) + 1))
    return pd.DataFrame({"id": ids, text: texts.array})


def _strings(given: Any, what: str) -> pd.Series:
    texts = pd.Series(given.tolist() if isinstance(given, np.ndarray) else given)
    if not isinstance(texts.dtype, pd.StringDtype):
        for text in texts.dropna():
            if not isinstance(text, str):
                raise InputError(
                    f"{what} must hold strings, not {type(text).__name__}. Give the texts themselves."
                )
    return texts


def _counts_rows(index: pd.Index) -> bool:
    """Return whether this is the index that pandas gives by default, which names nothing."""
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def _names_rows(index: pd.Index) -> bool:
    is_label = index.nlevels == 1 and index.inferred_type in (
        "string",
        "integer",
        "categorical",
        "mixed-integer",
    )
    return is_label and index.is_unique and not _counts_rows(index)


def _is_shuffled(keys: pd.Index | pd.Series) -> bool:
    """Return whether these are the numbers of the rows, from 0 or from 1, in another order."""
    numbers = pd.Index(pd.to_numeric(label_texts(pd.Series(list(keys))), errors="coerce"))
    consecutive = numbers.min() in (0, 1) and (np.diff(numbers.sort_values()) == 1).all()
    return bool(consecutive) and not numbers.is_monotonic_increasing


def _id_headers(options: ReadingOptions) -> Collection[str]:
    return [fold(options.columns.id), *ID_HEADERS] if options.columns.id else ID_HEADERS


def _has_ids(frame: pd.DataFrame, options: ReadingOptions) -> bool:
    return any(fold(name) in _id_headers(options) for name in (*frame.columns, *frame.index.names))


def with_ids(source: Path | pd.DataFrame, options: ReadingOptions) -> Path | pd.DataFrame:
    """Return a corpus's DataFrame with its index named `id`, if that is where its ids are."""
    if isinstance(source, Path) or _has_ids(source, options) or options.columns.id == "":
        return source
    is_label = fold(source.index.name) in expected_headers(options.columns)
    return source.rename_axis(index="id") if _names_rows(source.index) and not is_label else source


class GivenRows:
    """The rows of a corpus as they were given, to which an array or an index of row numbers refers.

    `ids` are those of the rows that are `filled`. A DataFrame's other rows held nothing, and have none.
    """

    def __init__(
        self,
        source: Path | pd.DataFrame,
        ids: pd.Series,
        options: ReadingOptions,
        filled: np.ndarray | None = None,
    ) -> None:
        self._options, self._ids, self._index, self._known_by_index = options, ids, ids.index, False
        if isinstance(source, pd.DataFrame) and filled is not None:
            self._ids = ids.set_axis(np.flatnonzero(filled)).reindex(range(len(source)), fill_value="")
            self._index, self._known_by_index = source.index, not _has_ids(source, options)

    def vectors(self, given: Any, kept: pd.Series, origin: str, log: Log) -> numeric.ById:
        """Return a DataFrame, Series or array of vectors by id. `kept` are the ids of the corpus."""
        if isinstance(given, pd.DataFrame | pd.Series):
            return numeric.ById(numeric.vector_cells(self._table(given, origin), origin, log), origin)
        return numeric.ById(self._array(given, kept, origin), origin)

    def features(self, given: Any, kept: pd.Series, log: Log) -> numeric.ById:
        """Return features likewise. An array's columns are named `feature_1`, `feature_2`…"""
        if isinstance(given, pd.DataFrame | pd.Series):
            return numeric.read_features([self._table(given, "features")], "features", log)
        numbers = self._array(given, kept, "features").loc[kept].astype(float)
        numeric.check_finite(numbers.to_numpy(), numbers.index, "features")
        return numeric.ById(numbers.rename(columns=lambda place: f"feature_{place + 1}"), "features")

    def by_index(self, frame: pd.DataFrame, origin: str) -> pd.DataFrame:
        """Return a DataFrame with the ids that its index means in a column `id`."""
        return _indexed(frame, self._ids_of(frame.index, origin)).rename_axis(index="id").reset_index()

    def _table(self, given: pd.DataFrame | pd.Series, origin: str) -> pd.DataFrame:
        frame = pd.DataFrame(given)
        table = as_table(frame, origin)
        if frame.empty or frame.columns.has_duplicates:
            raise InputError(f"'{origin}' must have rows, and columns that each have one name of their own.")
        if not _has_ids(frame, self._options):
            return self.by_index(frame, origin)
        own_name = [name for name in table if fold(name) == fold(self._options.columns.id or "id")]
        if not own_name or own_name[0] == "id":
            return table
        return table.drop(columns="id", errors="ignore").rename(columns={own_name[0]: "id"})

    def _ids_of(self, index: pd.Index, origin: str) -> pd.Series:
        """Return the ids that an index means. Integers can be ids or row numbers, and are never guessed."""
        if self._known_by_index and index.equals(self._index):
            return self._ids
        literal = label_texts(index.to_series())
        if index.inferred_type != "integer":
            return literal
        if _counts_rows(index):
            if literal.equals(self._ids):
                return literal
        elif self._index.is_unique and index.isin(self._index).all():
            by_row = self._ids.iloc[self._index.get_indexer(index)].reset_index(drop=True)
            if self._known_by_index or by_row.equals(literal):
                return by_row
        elif 0 not in index or (self._ids == "0").any():
            return literal
        raise InputError(
            f"'{origin}' has no 'id' column, and its index ({listing(index, 3) or 'empty'}) may be row "
            f"numbers rather than the corpus's ids ({listing(self._ids, 3)}). Add an 'id' column or, if the "
            "index does hold ids, name it with .rename_axis('id')."
        )

    def _array(self, given: Any, kept: pd.Series, origin: str) -> pd.DataFrame:
        """Return an array, indexed by id. It has a row for each text that was given, or each one `kept`."""
        matrix = as_matrix(given, origin)
        ids = kept if len(matrix) == len(kept) else self._ids
        if len(matrix) != len(ids):
            raise InputError(
                f"'{origin}' has {len(matrix):,} rows for {len(ids):,} texts. Give one row a text, in the "
                "corpus's order, or a DataFrame with ids."
            )
        return _indexed(pd.DataFrame(matrix, copy=False), ids)


def _indexed(frame: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """Return the rows that have an id, indexed by it."""
    frame = frame.set_axis(pd.Index(ids))
    return frame if (ids != "").all() else frame[frame.index != ""]


def as_matrix(given: Any, origin: str) -> np.ndarray:
    """Return an array, a tensor or a list of lists as a 2-D array of numbers."""
    remedy = "Give a DataFrame, or an array of numbers with the shape (texts, columns)."
    try:
        if hasattr(given, "detach"):  # A torch tensor, perhaps on a GPU or in bfloat16, which NumPy lacks.
            given = given.detach().cpu()
            given = given.float() if given.element_size() <= 2 else given
        masked = np.ma.is_masked(given)
        matrix = np.asarray(given.astype(float).filled(np.nan) if masked else given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"'{origin}' is not an array ({error}). {remedy}") from None
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not matrix.size:
        found = f"a {type(given).__name__} of shape {matrix.shape} and type {matrix.dtype}"
        raise InputError(f"'{origin}' is {found}. {remedy}")
    return matrix
