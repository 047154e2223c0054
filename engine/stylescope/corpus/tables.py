"""Table files of every kind, read into a DataFrame whose strings are as they were typed."""

import csv
import io
import json
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from stylescope.cells import unguard
from stylescope.corpus import limits
from stylescope.corpus.schema import COLUMNS
from stylescope.corpus.text import Decoder, normalise
from stylescope.errors import InputError, listing
from stylescope.log import Log

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet")
_ROWS_ABOVE_HEADER = 30

Row = Sequence[Any]


def fold(header: object) -> str:
    """A header without the differences that do not matter: case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", normalise(str(header))).casefold()


def cell_text(cell: Any) -> str:
    """A cell as its user sees it: nothing for a null, and 7 where a spreadsheet stored 7.0."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):  # Some Parquet writers do not mark their strings as such.
        return cell.decode()
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def read_table(path: Path, expected: Collection[str], decoder: Decoder, log: Log) -> pd.DataFrame:
    """Read a table. `expected` are folded column names, any of which marks a row as the header."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"There is no file '{path}'. Check the path.")
    if suffix not in (*TABLE_SUFFIXES, ".txt"):
        raise InputError(f"'{path}' is not a kind of table that is read. Save it as CSV, xlsx or Parquet.")
    limits.check_bytes(path, path.stat().st_size, limits.TOTAL_BYTES)
    if suffix == ".xlsx":
        frame = _read_workbook(path, expected, log)
    elif suffix == ".parquet":
        frame = _read_parquet(path)
    elif "json" in suffix:
        frame = _read_json(path, decoder.read(path))
    else:
        frame = _read_delimited(path, decoder.read(path), expected)
    limits.check_count(path, len(frame))
    if frame.empty:
        raise InputError(f"'{path}' has no rows of data. It needs a header, then one row a text.")
    return frame


def _filled(row: Row) -> list[str]:
    return [text for text in map(cell_text, row) if text.strip()]


def _header_score(row: Row, expected: Collection[str]) -> tuple[int, int]:
    """How many expected names a row holds, and how many columns it would head."""
    cells = _filled(row)
    unnamed_index = len(row) == 2 and len(cells) == 1 and row[0] in ("", None)
    return len({fold(cell) for cell in cells if len(cell) < 200} & set(expected)), len(cells) + unnamed_index


def _find_header(rows: Iterable[Row], expected: Collection[str]) -> tuple[tuple[int, int], int]:
    """The score and place of the likeliest header among the first rows."""
    scores = [_header_score(row, expected) for row in islice(rows, _ROWS_ABOVE_HEADER + 1)]
    if not scores:
        return (0, 0), 0
    # Data may hold a column's name or be wider than its header, so the first plausible row wins.
    plausible = [place for place, (named, cells) in enumerate(scores) if named and cells > 1]
    plausible = plausible or [place for place, (_, cells) in enumerate(scores) if cells > 1]
    plausible = plausible or [place for place, (_, cells) in enumerate(scores) if cells] or [0]
    best = max(plausible, key=lambda place: scores[place][0])
    return scores[best], best


def _frame(path: Path, rows: list[Row], expected: Collection[str]) -> pd.DataFrame:
    """The rows under the header, without empty ones and repeats of the header."""
    if not rows:
        return pd.DataFrame()
    _, place = _find_header(rows, expected)
    header = [cell_text(cell).strip() for cell in rows[place]]
    repeated = [name for name, count in Counter(header).items() if name and count > 1]
    if repeated:
        raise InputError(f"'{path}' has several columns called {listing(repeated)}. Rename all but one.")
    kept = []
    for number, row in enumerate(rows[place + 1 :], start=place + 2):
        if _filled(row[len(header) :]):
            raise InputError(
                f"Row {number} of '{path}', which starts with '{cell_text(row[0])[:60]}', has {len(row)} "
                f"cells under a header of {len(header)}. Remove the extra cells, or put quotes around "
                "cells that hold the separator."
            )
        if row != rows[place] and any(cell_text(cell).strip() for cell in row):
            kept.append([*row[: len(header)], *[""] * (len(header) - len(row))])
    frame = pd.DataFrame(kept, columns=header, dtype=object)
    return frame.iloc[:, [at for at, name in enumerate(header) if name or _filled(frame.iloc[:, at])]]


def _read_delimited(path: Path, text: str, expected: Collection[str]) -> pd.DataFrame:
    csv.field_size_limit(max(csv.field_size_limit(), limits.TOTAL_BYTES))
    opening = text[:1_000_000]

    def fit(separator: str) -> tuple[int, int, int]:
        (named, cells), place = _find_header(_split(opening, separator), expected)
        return named, cells > 1, -place

    separator = max("\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|", key=fit)
    top = list(islice(_split(opening, separator), _ROWS_ABOVE_HEADER + 1))
    spaced = bool(top) and all(cell.startswith(" ") for cell in top[_find_header(top, expected)[1]][1:])
    rows: list[Row] = []
    try:
        rows.extend(
            islice(
                _split(text, separator, strict=True, skipinitialspace=spaced),
                limits.TEXTS + _ROWS_ABOVE_HEADER + 2,
            )
        )
    except csv.Error:
        if separator != "\t":
            raise InputError(
                f"Row {len(rows) + 1} of '{path}' has a quotation mark that is not closed or not doubled. "
                'Put the whole cell in quotes and write "" for each one inside it.'
            ) from None
        # Tab-separated files often have no quoting at all, and dialogue starts with a quotation mark.
        rows = list(_split(text, separator, quoting=csv.QUOTE_NONE))
    limits.check_count(path, len(rows) - _ROWS_ABOVE_HEADER - 1)
    frame = _frame(path, rows, expected).rename(columns=unguard)
    # Prose can open with '- by itself, so it is unguarded only in a table laid out as we write it.
    ours = tuple(frame.columns[: len(COLUMNS)]) == COLUMNS
    for place, name in enumerate(frame.columns):
        if ours or (place == 0 and fold(name) != "text") or fold(name) in set(COLUMNS) - {"text"}:
            frame.isetitem(place, frame.iloc[:, place].map(unguard))
    return frame


def _split(text: str, separator: str, **dialect: Any) -> Iterator[Row]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, **dialect)


def _read_workbook(path: Path, expected: Collection[str], log: Log) -> pd.DataFrame:
    try:
        limits.check_unpacked(path)
        sheets = _sheets(path, results=False)
        if any(str(cell).startswith("=") for rows in sheets.values() for row in rows for cell in row):
            # A text that starts with = is often stored as a formula, which then has no saved result.
            for name, rows in _sheets(path, results=True).items():
                sheets[name] = [
                    [typed if result is None else result for result, typed in zip(*pair, strict=True)]
                    for pair in zip(rows, sheets[name], strict=True)
                ]
    except InputError:
        raise
    except (
        BadZipFile,
        EOFError,
        KeyError,
        NotImplementedError,
        SyntaxError,
        ValueError,
        zlib.error,
    ) as error:
        raise InputError(f"'{path}' is not a readable workbook ({error}). Save it again as xlsx.") from None
    fitting = [name for name, rows in sheets.items() if _find_header(rows, expected)[0][0]]
    first, *others = fitting or [next((name for name, rows in sheets.items() if rows), "")]
    if others:
        log.warn(f"Read sheet '{first}' of '{path.name}', not {listing(others)}. Merge them to use all.")
    return _frame(path, sheets.get(first, []), expected)


def _sheets(path: Path, *, results: bool) -> dict[str, list[Row]]:
    """The cells of each visible sheet, with formulas as typed or as their saved results."""
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    sheets: dict[str, list[Row]] = {}
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        for sheet in load_workbook(file, read_only=True, data_only=results).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some writers record a wrong size, which would cut rows off.
                rows = sheet.iter_rows(values_only=True)
                sheets[sheet.title] = [[unescape(c) if isinstance(c, str) else c for c in r] for r in rows]
    return sheets


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
            limits.check_count(path, about.num_rows)
            unpacked = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
            limits.check_bytes(path, unpacked, limits.TOTAL_BYTES)
            return with_index(file.read().flatten().to_pandas(integer_object_nulls=True))
    except (ArrowException, OSError) as error:
        raise InputError(f"'{path}' is not a readable Parquet file ({error}). Write it again.") from None


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn a named index, such as one of ids, into a column."""
    return frame.reset_index(drop=not all(name and name not in frame for name in frame.index.names))


def _read_json(path: Path, text: str) -> pd.DataFrame:
    """Read one JSON value or a run of them. Numbers stay strings, so that an id 1e3 is not 1000.0."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    space = re.compile(r"\s*")
    values: list[Any] = []
    end = 0
    try:
        while (start := space.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            value, end = decoder.raw_decode(text, start)
            values.append(value)
            limits.check_count(path, len(values))
        records = _records(values[0]) if len(values) == 1 else values
        if not all(isinstance(record, dict) for record in records):
            raise InputError(f'\'{path}\' must hold one object a text, as in {{"text": "…", "author": "…"}}.')
        return pd.json_normalize(records)
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} of '{path}' is not JSON ({error.msg}). Correct it.") from None
    except RecursionError:
        raise InputError(f"'{path}' is nested too deeply. Give one flat object a text.") from None
    except UnicodeEncodeError:
        raise InputError(f"'{path}' has half of a \\u surrogate pair. Remove or complete it.") from None


def _records(value: Any) -> list[Any]:
    """The records in a list, in an object that wraps one, or in an object of columns or of ids."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    lists = [part for part in value.values() if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) == 1:
        return lists[0]
    if value and all(isinstance(part, dict) for part in value.values()):
        if {fold(key) for key in value} & set(COLUMNS):
            return pd.DataFrame(value).to_dict("records")
        return [{"id": key, **record} for key, record in value.items()]
    if all(isinstance(part, list) for part in value.values()) and len(set(map(len, value.values()))) == 1:
        return pd.DataFrame(value).to_dict("records")
    return [value]
