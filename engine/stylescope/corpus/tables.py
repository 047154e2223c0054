"""Table files of every kind, read into a DataFrame whose strings are as they were typed."""

import csv
import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from stylescope.corpus import limits
from stylescope.corpus.decoding import Decoder
from stylescope.corpus.schema import COLUMNS
from stylescope.runtime import scratch
from stylescope.runtime.cells import unguard
from stylescope.runtime.errors import InputError, listing
from stylescope.runtime.log import Log
from stylescope.text.normalising import as_written

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet")
_ROWS_ABOVE_HEADER = 30
_OBJECT_LINE = re.compile(r"\s*\{.*\}\s*\n")

Row = Sequence[Any]


def fold(header: object) -> str:
    """Return a header without the differences that do not matter: case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", as_written(str(header))).casefold()


def is_unnamed(header: object) -> bool:
    """Return whether a column has no header, as the row numbers that pandas and R write have none."""
    return fold(header) in ("", "unnamed:0")


def cell_text(cell: Any) -> str:
    """Return a cell as its user sees it: nothing for a null, and 7 where a spreadsheet stored 7.0."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):  # Some Parquet writers do not mark their strings as such.
        return cell.decode()
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def read_table(path: Path, expected: Collection[str], decoder: Decoder, log: Log) -> pd.DataFrame:
    """Read a table. `expected` are folded column names, any of which marks a row as the header."""
    if path.is_file():
        limits.check_bytes(path, path.stat().st_size, limits.TOTAL_BYTES)
    return pd.concat(read_blocks(path, expected, decoder, log), ignore_index=True)


def read_blocks(path: Path, expected: Collection[str], decoder: Decoder, log: Log) -> Iterator[pd.DataFrame]:
    """Yield a table in blocks of rows, each with an index from 0: one block, unless the file is large."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"There is no file '{path}'. Check the path.")
    if suffix not in (*TABLE_SUFFIXES, ".txt"):
        raise InputError(f"'{path}' is not a kind of table that is read. Save it as CSV, xlsx or Parquet.")
    limits.check_bytes(path, path.stat().st_size, limits.STREAMED_BYTES)
    in_lines = suffix in (".jsonl", ".ndjson") and _OBJECT_LINE.match(next(decoder.blocks(path)))
    whole = suffix == ".xlsx" or ("json" in suffix and not in_lines)
    if whole:
        limits.check_bytes(path, path.stat().st_size, limits.TOTAL_BYTES)
    frames: Iterable[pd.DataFrame]
    if suffix == ".xlsx":
        frames = [_read_workbook(path, expected, log)]
    elif suffix == ".parquet":
        frames = _read_parquet(path)
    elif "json" in suffix:
        frames = _read_json(path, [decoder.read(path)] if whole else decoder.blocks(path))
    else:
        frames = read_delimited(path, decoder, expected)
    rows = 0
    for frame in frames:
        if not frame.empty:
            rows += len(frame)
            limits.check_count(path, rows)
            yield frame
    if not rows:
        raise InputError(f"'{path}' has no rows of data. It needs a header, then one row a text.")


def _filled(row: Row) -> list[str]:
    return [text for text in map(cell_text, row) if text.strip()]


class _Header(NamedTuple):
    place: int
    names: int  # how many of the expected ones it holds
    width: int  # how many columns it would head


def _find_header(rows: Iterable[Row], expected: Collection[str]) -> _Header:
    """Return the likeliest header among the first rows."""
    headers = []
    for place, row in enumerate(islice(rows, _ROWS_ABOVE_HEADER + 1)):
        cells = _filled(row)
        names = {fold(cell) for cell in cells if len(cell) < 200} & set(expected)
        unnamed_index = len(row) == 2 and len(cells) == 1 and row[0] in ("", None)
        headers.append(_Header(place, len(names), len(cells) + unnamed_index))
    # Data may hold a column's name or be wider than its header, so the first of equal rows wins.
    return max(headers, key=lambda row: (min(row.width, 2), row.names), default=_Header(0, 0, 0))


def _frames(
    path: Path, rows: Iterator[Row], expected: Collection[str], large: bool
) -> Iterator[pd.DataFrame]:
    """Yield the rows under the header, without empty ones or its repeats: in blocks, if they are `large`."""
    top = list(islice(rows, _ROWS_ABOVE_HEADER + 1)) or [[]]
    place = _find_header(top, expected).place
    header = [cell_text(cell).strip() for cell in top[place]]
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"'{path}' has several columns called {listing(repeated)}. Rename all but one.")
    kept, size = [], 0
    for number, row in enumerate(chain(top[place + 1 :], rows), place + 2):
        limits.check_count(path, number - place - 1)
        if len(row) > len(header) and _filled(row[len(header) :]):
            raise InputError(
                f"Row {number} of '{path}', which starts with '{cell_text(row[0])[:60]}', has {len(row)} "
                f"cells under a header of {len(header)}. Remove the extra cells, or put quotes around "
                "cells that hold the separator."
            )
        if row != top[place] and any(cell_text(cell).strip() for cell in row):
            kept.append([*row[: len(header)], *[""] * (len(header) - len(row))])
            size += sum(map(len, row)) if large else 0
        if size > scratch.BLOCK_BYTES:
            yield _frame(kept, header)
            kept, size = [], 0
    yield _frame(kept, header)


def _frame(rows: list[list[Any]], header: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=header, dtype=object)
    return frame.iloc[:, [at for at, name in enumerate(header) if name or _filled(frame.iloc[:, at])]]


def read_delimited(path: Path, decoder: Decoder, expected: Collection[str]) -> Iterator[pd.DataFrame]:
    """Yield a CSV or TSV file in blocks of rows, split at the separator that shows the best header."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.TOTAL_BYTES))
    opening = [next(decoder.blocks(path))[:1_000_000]]

    def fit(separator: str) -> tuple[int, int, int]:
        header = _find_header(_split(opening, separator), expected)
        return header.names, header.width > 1, -header.place

    separator = max("\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|", key=fit)
    top = list(islice(_split(opening, separator), _ROWS_ABOVE_HEADER + 1))
    spaced = bool(top) and all(cell.startswith(" ") for cell in top[_find_header(top, expected).place][1:])
    dialect: dict[str, Any] = {"strict": True, "skipinitialspace": spaced}
    if separator == "\t":
        try:
            for _ in islice(_split(decoder.blocks(path), separator, **dialect), limits.TEXTS + len(top)):
                continue
        except csv.Error:
            # Tab-separated files often have no quoting at all, and dialogue starts with a quotation mark.
            dialect = {"quoting": csv.QUOTE_NONE}
    rows = _checked_rows(path, _split(decoder.blocks(path), separator, **dialect))
    for frame in _frames(path, rows, expected, large=path.stat().st_size > scratch.LARGE_BYTES):
        frame = frame.rename(columns=unguard)
        # Prose can open with '- by itself, so it is unguarded only in a table laid out as we write it.
        ours = tuple(frame.columns[: len(COLUMNS)]) == COLUMNS
        for place, name in enumerate(frame.columns):
            if ours or (place == 0 and fold(name) != "text") or fold(name) in set(COLUMNS) - {"text"}:
                frame.isetitem(place, frame.iloc[:, place].map(unguard))
        yield frame


def _checked_rows(path: Path, rows: Iterator[Row]) -> Iterator[Row]:
    done = 0
    try:
        for row in rows:
            yield row
            done += 1
    except csv.Error:
        raise InputError(
            f"Row {done + 1} of '{path}' has a quotation mark that is not closed or not doubled. "
            'Put the whole cell in quotes and write "" for each one inside it.'
        ) from None


def _split(texts: Iterable[str], separator: str, **dialect: Any) -> Iterator[Row]:
    lines = chain.from_iterable(io.StringIO(text, newline="") for text in texts)
    return csv.reader(lines, delimiter=separator, **dialect)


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
    except (InputError, OSError):
        raise
    except Exception as error:  # A damaged archive can raise nearly any kind of exception.
        raise InputError(f"'{path}' is not a readable workbook ({error}). Save it again as xlsx.") from None
    fitting = [name for name, rows in sheets.items() if _find_header(rows, expected).names]
    first, *others = fitting or [next((name for name, rows in sheets.items() if rows), "")]
    if others:
        log.warn(f"Read sheet '{first}' of '{path.name}', not {listing(others)}. Merge them to use all.")
    return next(_frames(path, iter(sheets.get(first, [])), expected, large=False))


def _sheets(path: Path, *, results: bool) -> dict[str, list[Row]]:
    """Return the cells of each visible sheet, with formulas as typed or as their saved results."""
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


def _read_parquet(path: Path) -> Iterator[pd.DataFrame]:
    from pyarrow import ArrowException, Table, parquet

    try:
        with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            about = file.metadata
            limits.check_count(path, about.num_rows)
            unpacked = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
            limits.check_bytes(path, unpacked, limits.STREAMED_BYTES)
            rows_at_once = about.num_rows
            if unpacked > scratch.LARGE_BYTES:
                rows_at_once = 4 * scratch.BLOCK_BYTES * about.num_rows // unpacked
            # Arrow restores an index of consecutive numbers for a whole table only.
            index = file.read(columns=[], use_pandas_metadata=True).to_pandas().index
            for batch in file.iter_batches(max(1, rows_at_once)):
                frame = Table.from_batches([batch]).flatten().to_pandas(integer_object_nulls=True)
                yield with_index(frame.set_axis(index[: len(frame)]) if len(index) else frame)
                index = index[len(frame) :]
    except InputError:
        raise
    except (ArrowException, OSError, ValueError, LookupError, TypeError) as error:  # also of pandas's notes
        raise InputError(f"'{path}' is not a readable Parquet file ({error}). Write it again.") from None


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the table with an index from 0, and with a column for a named one, such as one of ids."""
    named = [name for name in frame.index.names if name and name not in frame]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True)


def _read_json(path: Path, texts: Iterable[str]) -> Iterator[pd.DataFrame]:
    """Read one JSON value or a run of them. Numbers stay strings, so that an id 1e3 is not 1000.0."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    space = re.compile(r"\s*")
    lines = 0
    try:
        for text in texts:
            values: list[Any] = []
            end = 0
            while (start := space.match(text, end).end()) < len(text):  # type: ignore[union-attr]
                value, end = decoder.raw_decode(text, start)
                values.append(value)
                limits.check_count(path, len(values))
            records = _records(values[0]) if len(values) == 1 and not lines else values
            if not all(isinstance(record, dict) for record in records):
                raise InputError(
                    f'\'{path}\' must hold one object a text, as in {{"text": "…", "author": "…"}}.'
                )
            yield pd.json_normalize(records)
            lines += text.count("\n")
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {lines + error.lineno} of '{path}' is not JSON ({error.msg}). Correct it."
        ) from None
    except RecursionError:
        raise InputError(f"'{path}' is nested too deeply. Give one flat object a text.") from None
    except UnicodeEncodeError:
        raise InputError(f"'{path}' has half of a \\u surrogate pair. Remove or complete it.") from None


def _records(value: Any) -> list[Any]:
    """Return the records in a list, in an object that wraps one, or in an object of columns or of ids."""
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
