"""Reads the user's own features and vectors, and lines them up with the corpus by id."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from stylescope.corpus import limits
from stylescope.corpus.columns import ID_HEADERS, check_ids, label_text, label_texts, places, resolve_ids
from stylescope.corpus.decoding import Decoder
from stylescope.corpus.mapped import Spool, row_blocks
from stylescope.corpus.npz import read_npz
from stylescope.corpus.schema import COLUMNS
from stylescope.corpus.tables import cell_text, fold, read_blocks
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:[eE][+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_features(path: Path, decoder: Decoder, log: Log) -> pd.DataFrame:
    """Features indexed by id. An empty cell becomes NaN."""
    blocks, cells = [], 0
    for block in _blocks(path, decoder, log):
        limits.check_bytes(path, 8 * (cells := cells + block.size), limits.TOTAL_BYTES)
        blocks.append(_numbers(block, path))
    features = pd.concat(blocks)
    # A column of labels is no feature, even if a run of its rows is all numbers.
    labels = [name for name in features if fold(name) in (*COLUMNS, *ID_HEADERS)]
    features = features.drop(columns=[name for name in labels if any(name not in part for part in blocks)])
    _refuse(np.isinf(features), path, "an infinite value", "Correct it, or leave the cell empty.")
    gaps = features.isna()
    if gaps.any(axis=None):
        log.warn(
            f"'{path.name}' has no value of {listing(features.columns[gaps.any()])} for "
            f"{listing(features.index[gaps.any(axis=1)])}. Those cells stay empty."
        )
    return features


def read_vectors(path: Path, decoder: Decoder, log: Log) -> tuple[pd.Series, np.ndarray]:
    """The ids and their vectors, in the file's order."""
    if path.suffix.lower() != ".npz":
        return _tabled_vectors(path, decoder, log)
    ids, vectors = read_npz(path)
    for rows in row_blocks(vectors):
        if not _usable(vectors[rows]).all():
            check_finite(pd.DataFrame(vectors[rows], ids[rows]), path)
    return ids, vectors


def _tabled_vectors(path: Path, decoder: Decoder, log: Log) -> tuple[pd.Series, np.ndarray]:
    spool = Spool()
    ids: list[pd.Series] = []
    for block in _blocks(path, decoder, log):
        cells = _spread_lists(block, path, Log() if ids else log)
        floats = all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in set(cells.dtypes))
        cells = cells if floats else _numbers(cells, path)
        if not ids:
            columns, dtype = cells.columns, np.result_type(*set(cells.dtypes))
        if set(cells) != set(columns):
            raise InputError(
                f"In '{path}', the first vectors have {len(columns)} numbers, but other ones are among those "
                f"of {listing(cells.index)}. Give every text a full vector from one model."
            )
        check_finite(cells, path)
        spool.add((cells if cells.columns.equals(columns) else cells[columns]).to_numpy(dtype).ravel())
        ids.append(cells.index.to_series())
    vectors = spool.finish().view(dtype).reshape(-1, len(columns))
    large = vectors.nbytes > limits.LARGE_BYTES
    return pd.concat(ids, ignore_index=True), vectors if large else vectors.astype(np.float64, copy=False)


def _spread_lists(cells: pd.DataFrame, path: Path, log: Log) -> pd.DataFrame:
    """A column of lists, if there is one, as a column for each place in them."""
    lists = [
        name
        for name, column in cells.items()
        if column.dtype == object and pd.api.types.is_list_like(next(iter(column.dropna()), None))
    ]
    if not lists:
        return cells
    if len(lists) > 1:
        raise InputError(f"'{path}' has lists in the columns {listing(lists)}. Give each a file of its own.")
    if others := [name for name in cells if name not in lists]:
        log.note(f"The vectors of '{path.name}' are its column '{lists[0]}', without {listing(others)}.")
    with suppress(ValueError):
        if isinstance(cells[lists[0]].iloc[0], np.ndarray):
            return pd.DataFrame(np.stack(cells[lists[0]].tolist()), cells.index, copy=False)
    rows = [list(cell) if pd.api.types.is_list_like(cell) else [] for cell in cells[lists[0]]]
    width = max(map(len, rows))
    return pd.DataFrame([row + [None] * (width - len(row)) for row in rows], index=cells.index)


def _usable(values: np.ndarray) -> np.ndarray:
    """Finite, and small enough for float32, so that squares stay finite in float64."""
    return np.abs(values) <= np.finfo(np.float32).max


def check_finite(vectors: pd.DataFrame, path: Path) -> None:
    finite = _usable(vectors.to_numpy())
    if finite.all():
        return
    widths = finite.sum(axis=1)
    padded = (np.isnan(vectors.to_numpy()) == (np.arange(finite.shape[1]) >= widths[:, None])).all()
    if padded and widths.min() and len(set(widths)) > 1:
        usual = np.bincount(widths).argmax()
        raise InputError(
            f"In '{path}', most vectors have {usual} numbers, but not those of "
            f"{listing(vectors.index[widths != usual])}. Give every text a full vector from one model."
        )
    raise InputError(
        f"In '{path}', the vector of {listing(vectors.index[~finite.all(axis=1)])} has a missing, NaN or "
        "infinite value, or one over 3e38. Compute it again, or remove that text."
    )


def align(given: pd.Series, ids: pd.Series, path: Path, left_out: pd.Series) -> np.ndarray:
    """The row of `given` for each of the `ids`. Rows for texts that were `left_out` may remain."""
    if given.equals(ids):
        return np.arange(len(ids))
    known = pd.concat([ids, left_out], ignore_index=True)
    given = resolve_ids(given, known)
    check_ids(given, str(path))
    rows = places(ids, given)
    missing, extra = ids[rows < 0], given[places(given, known) < 0]
    faults = [f"no row for {listing(missing)}"] if len(missing) else []
    faults += [f"rows for {listing(extra)}, which the corpus lacks"] if len(extra) else []
    if faults:
        raise InputError(
            f"'{path}' has {', and '.join(faults)}. Give one row for each id that `stylescope inspect --csv` "
            "lists; rows for chunks need the chunk_words and corpus.sample that made them."
        )
    return rows


def _blocks(path: Path, decoder: Decoder, log: Log) -> Iterator[pd.DataFrame]:
    return (_by_id(table, path) for table in read_blocks(path, ID_HEADERS, decoder, log))


def _by_id(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """A table's cells indexed by id, without labels and unnamed columns of row numbers."""
    headers = [fold(header) for header in table.columns]
    key = next((headers.index(name) for name in ID_HEADERS if name in headers), None)
    # R and stylo put the names first, under any header or none.
    if key is None and headers[0] and _is_numeric(table.iloc[:, 0]).any():
        raise InputError(
            f"'{path}' has no 'id' column. Add one with the ids that `stylescope inspect` shows."
        )
    kept = [
        place
        for place, header in enumerate(headers)
        if place != (key or 0)
        and header not in ("", "unnamed:0")
        and (header not in (*COLUMNS, *ID_HEADERS) or _is_numeric(table.iloc[:, place]).all())
    ]
    if not kept:
        raise InputError(f"'{path}' has no columns of numbers. Add them beside its ids.")
    ids = pd.Index(label_texts(table.iloc[:, key or 0])).rename(None)
    return table.iloc[:, kept].set_axis(ids).rename(columns=label_text)


def _is_numeric(cells: pd.Series) -> pd.Series:
    return cells.map(lambda cell: _number(cell_text(cell).replace(",", "."))).notna()


def _numbers(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    # NumPy would turn a date into a number.
    if not any(dtype.kind in "mM" for dtype in cells.dtypes):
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
        _refuse(unread, path, f"a value such as '{example}' that is not plainly a number", remedy)
    return numbers


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return np.nan


def _refuse(faulty: pd.DataFrame, path: Path, fault: str, remedy: str) -> None:
    if faulty.any(axis=None):
        raise InputError(
            f"'{path}' has {fault} in column {listing(faulty.columns[faulty.any()])}, for "
            f"{listing(faulty.index[faulty.any(axis=1)])}. {remedy}"
        )
