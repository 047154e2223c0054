"""Reads the user's own features and vectors, and lines them up with the corpus by id."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.corpus import limits
from stylescope.corpus.columns import ID_HEADERS, check_ids, label_text, label_texts, places, resolve_ids
from stylescope.corpus.schema import COLUMNS
from stylescope.corpus.tables import cell_text, fold, is_unnamed
from stylescope.runtime import scratch
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class ById:
    """Features or vectors in the order in which they were given. `origin` is what errors call them."""

    numbers: pd.DataFrame  # indexed by id
    origin: str

    def names_chunks_of(self, ids: pd.Series) -> bool:
        """Return whether some rows are for chunks of these texts, as `Emma#2` is for one of `Emma`."""
        given = pd.Series(self.numbers.index)
        marked = given[given.str.contains("#", regex=False)]
        if marked.empty:
            return False
        wholes = marked[places(marked, ids) < 0].str.replace("#[^#]*$", "", regex=True)
        return bool((places(wholes, ids) >= 0).any())

    def features(self, ids: pd.Series, empty: pd.Series) -> pd.DataFrame:
        """Return a row for each of the `ids`. The `empty` texts that were left out may have rows too."""
        return self.numbers.iloc[self._rows(ids, empty)].reset_index(drop=True)

    def vectors(self, ids: pd.Series, empty: pd.Series) -> np.ndarray:
        """Return those rows as finite floats. Large ones keep a narrow type, and are read-only."""
        matrix, rows = self.numbers.to_numpy(), self._rows(ids, empty)
        stored = matrix.dtype.newbyteorder("=")
        if matrix.nbytes <= scratch.LARGE_BYTES:
            vectors = np.ascontiguousarray(matrix[rows], stored if matrix.dtype == np.float32 else np.float64)
        elif stored in (np.float16, np.float32):
            vectors = scratch.take(matrix, rows, stored)
        else:
            vectors = scratch.take(matrix, rows, np.float32 if stored.itemsize <= 2 else np.float64)
        if not _finite_rows(matrix)[rows].all():  # Reading a mapped copy too would double the peak memory.
            check_finite(vectors, pd.Index(ids), self.origin)
        return vectors

    def _rows(self, ids: pd.Series, empty: pd.Series) -> np.ndarray:
        given = pd.Series(self.numbers.index)
        if given.equals(ids):
            return np.arange(len(ids))
        known = pd.concat([ids, empty], ignore_index=True)
        given = resolve_ids(given, known)
        check_ids(given, self.origin)
        rows = places(ids, given)
        missing, extra = ids[rows < 0], given[places(given, known) < 0]
        faults = [f"no row for {listing(missing)}"] if len(missing) else []
        faults += [f"rows for {listing(extra)}, which the corpus lacks"] if len(extra) else []
        if faults:
            raise InputError(
                f"'{self.origin}' has {', and '.join(faults)}. Give one row for each id that `stylescope "
                "inspect --csv` lists; rows for chunks need the chunk_words and corpus.sample that made them."
            )
        return rows


def read_features(tables: Iterable[pd.DataFrame], origin: str, log: Log) -> ById:
    """Return the features in a table's blocks of rows. An empty cell becomes NaN."""
    blocks, cells = [], 0
    for table in tables:
        block = _by_id(table, origin)
        cells += block.size
        limits.check_bytes(origin, 8 * cells, limits.TOTAL_BYTES)
        blocks.append(_numbers(block, origin))
    features = pd.concat(blocks)
    # A column of labels is no feature, even if a run of its rows is all numbers.
    labels = [name for name in features if fold(name) in (*COLUMNS, *ID_HEADERS)]
    features = features.drop(columns=[name for name in labels if any(name not in part for part in blocks)])
    _refuse(np.isinf(features), origin, "an infinite value", "Correct it, or leave the cell empty.")
    gaps = features.isna()
    if gaps.any(axis=None):
        log.warn(
            f"'{Path(origin).name}' has no value of {listing(features.columns[gaps.any()])} for "
            f"{listing(features.index[gaps.any(axis=1)])}. Those cells stay empty."
        )
    return ById(features, origin)


def read_vectors(tables: Iterable[pd.DataFrame], origin: str, log: Log) -> ById:
    """Return the vectors in a table's blocks of rows, mapped if they are large."""
    ids: list[pd.Series] = []
    for table in tables:
        cells = vector_cells(table, origin, Log() if ids else log)
        if not ids:
            columns = cells.columns
            gathered = scratch.Matrix(0, len(columns), np.result_type(*cells.dtypes))
        if set(cells) != set(columns):
            raise InputError(
                f"In '{origin}', the first vectors have {len(columns)} numbers, but other ones are among "
                f"those of {listing(cells.index)}. Give every text a full vector from one model."
            )
        gathered.append(cells[columns].to_numpy())
        ids.append(cells.index.to_series())
    vectors = gathered.array()
    if vectors.nbytes <= scratch.LARGE_BYTES:
        vectors = vectors.astype(np.float64)
    return ById(pd.DataFrame(vectors, pd.concat(ids), copy=False), origin)


def vector_cells(table: pd.DataFrame, origin: str, log: Log) -> pd.DataFrame:
    """Return a table's vectors, indexed by id: its column of lists if it has one, or else its columns."""
    cells = _by_id(table, origin)
    lists = [
        name
        for name, column in cells.items()
        if column.dtype.kind == "O" and pd.api.types.is_list_like(next(iter(column.dropna()), None))
    ]
    if len(lists) > 1:
        raise InputError(
            f"'{origin}' has lists in the columns {listing(lists)}. Give each a file of its own."
        )
    if lists:
        if others := listing(cells.columns.drop(lists)):
            log.note(f"The vectors of '{Path(origin).name}' are its column '{lists[0]}', without {others}.")
        cells = _spread(cells[lists[0]])
    floats = all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in set(cells.dtypes))
    return cells if floats else _numbers(cells, origin)


def _spread(lists: pd.Series) -> pd.DataFrame:
    """Return a column for each place in the lists. The shorter ones end in gaps."""
    with suppress(ValueError):
        if isinstance(lists.iloc[0], np.ndarray):
            return pd.DataFrame(np.stack(lists.tolist()), lists.index, copy=False)
    rows = [list(cell) if pd.api.types.is_list_like(cell) else [] for cell in lists]
    width = max(1, *map(len, rows))
    return pd.DataFrame([row + [None] * (width - len(row)) for row in rows], lists.index)


def _finite_rows(vectors: np.ndarray) -> np.ndarray:
    """Return which rows are finite, and small enough for float32 that squares stay finite in float64."""
    blocks = scratch.row_blocks(len(vectors), vectors[:1].nbytes)
    return np.concatenate(
        [(np.abs(vectors[rows]) <= np.finfo(np.float32).max).all(axis=1) for rows in blocks]
    )


def check_finite(vectors: np.ndarray, ids: pd.Index, origin: str) -> None:
    faulty = ~_finite_rows(vectors)
    if not faulty.any():
        return
    gaps = np.isnan(vectors)
    widths = (~gaps).sum(axis=1)
    ends_in_gaps = (gaps == (np.arange(gaps.shape[1]) >= widths[:, None])).all()
    if ends_in_gaps and widths.min() and len(set(widths)) > 1:
        usual = np.bincount(widths).argmax()
        raise InputError(
            f"In '{origin}', most vectors have {usual} numbers, but not those of "
            f"{listing(ids[widths != usual])}. Give every text a full vector from one model."
        )
    raise InputError(
        f"In '{origin}', the vector of {listing(ids[faulty])} has a missing, NaN or infinite value, or one "
        "over 3e38. Compute it again, or remove that text."
    )


def _by_id(table: pd.DataFrame, origin: str) -> pd.DataFrame:
    """Return a table's cells indexed by id, without labels and unnamed columns of row numbers."""
    headers = [fold(header) for header in table.columns]
    key = next((headers.index(name) for name in ID_HEADERS if name in headers), None)
    # R and stylo put the names first, under any header or none.
    if key is None and headers[0] and _is_numeric(table.iloc[:, 0]).any():
        raise InputError(
            f"'{origin}' has no 'id' column. Add one with the ids that `stylescope inspect` shows."
        )
    kept = [
        place
        for place, header in enumerate(headers)
        if place != (key or 0)
        and not is_unnamed(header)
        and (header not in (*COLUMNS, *ID_HEADERS) or _is_numeric(table.iloc[:, place]).all())
    ]
    if not kept:
        raise InputError(f"'{origin}' has no columns of numbers. Add them beside its ids.")
    ids = pd.Index(label_texts(table.iloc[:, key or 0])).rename(None)
    return table.iloc[:, kept].set_axis(ids).rename(columns=label_text)


def _is_numeric(cells: pd.Series) -> pd.Series:
    return cells.map(lambda cell: _number(cell_text(cell).replace(",", "."))).notna()


def _numbers(cells: pd.DataFrame, origin: str) -> pd.DataFrame:
    # NumPy would turn a date or a complex number into a float.
    if not any(dtype.kind in "mMc" for dtype in cells.dtypes):
        with suppress(TypeError, ValueError):
            return pd.DataFrame(cells.to_numpy(dtype=np.float64), cells.index, cells.columns)
    words = cells.map(lambda cell: cell_text(cell).strip().replace("−", "-"))
    flat = words.to_numpy().ravel()
    commas = [word for word in flat if _DECIMAL_COMMA.fullmatch(word)]
    # 1,234 alone could be either; another cell such as 0,5 settles it.
    if not all(map(_THOUSANDS.fullmatch, commas)) and not any("." in word for word in flat):
        words = words.map(lambda word: word.replace(",", "."))
    numbers = words.map(_number)
    unread = numbers.isna() & ~words.map(str.lower).isin(_MISSING)
    if unread.any(axis=None):
        example = words.to_numpy()[unread.to_numpy()][0][:40]
        remedy = "Write numbers as 1234.5, without units or thousands separators, or remove the column."
        _refuse(unread, origin, f"a value such as '{example}' that is not plainly a number", remedy)
    return numbers


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return np.nan


def _refuse(faulty: pd.DataFrame, origin: str, fault: str, remedy: str) -> None:
    if faulty.any(axis=None):
        raise InputError(
            f"'{origin}' has {fault} in column {listing(faulty.columns[faulty.any()])}, for "
            f"{listing(faulty.index[faulty.any(axis=1)])}. {remedy}"
        )
