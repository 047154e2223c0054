"""Reads a saved CSV file back, with the types that `pipeline.column_types` described."""

import csv
import os
from collections.abc import Callable, Mapping
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import pandas as pd

from stylescope.pipeline.column_types import TEXT_DTYPES
from stylescope.runtime.cells import unguard

INFERRED = "number"  # in place of a dtype: whole numbers if they were written as such, or else floats
_BLOCK_BYTES = 1 << 25  # Arrow needs a whole row in a block.
_CELL_PARSERS: dict[str, Callable[[str], Any]] = {
    "n": lambda cell: None,
    "a": lambda cell: pd.NA,
    "x": lambda cell: pd.NaT,
    "b": lambda cell: cell == "True",
    "i": int,
    "f": lambda cell: float(cell or "nan"),
    "m": lambda cell: Decimal(cell or "nan"),
    "t": pd.Timestamp,
    "d": date.fromisoformat,
    "h": time.fromisoformat,
    "e": pd.Timedelta,
    "s": str,
}


def read_header(path: Path) -> list[str]:
    """Return the names of a CSV file's columns."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [unguard(name) for name in next(csv.reader(file), [])]


def read_csv(path: Path, types: Mapping[str, Any]) -> pd.DataFrame:
    """Return the table in a file. A type holds from the column at its key up to that at the next key."""
    from pyarrow import csv as arrow_csv

    header = read_header(path)
    by_column: dict[str, Any] = {}
    described = None
    for place in map(str, range(len(header))):
        by_column[place] = described = types.get(place, described)
    read_as = {
        place: kind if kind in ("float32", "float64") else "string" for place, kind in by_column.items()
    }
    table = arrow_csv.read_csv(
        path,
        arrow_csv.ReadOptions(column_names=list(by_column), skip_rows_after_names=1, block_size=_BLOCK_BYTES),
        arrow_csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=read_as, null_values=[""]),
    ).to_pandas()
    for place, kind in by_column.items():
        if read_as[place] == "string":
            table[place] = _parse(_unguarded(table[place]), kind)
    return table.set_axis(header, axis="columns")


def is_cut_short(path: Path) -> bool:
    """Return whether a file lacks the newline that ends every table."""
    with path.open("rb") as file:
        file.seek(max(os.fstat(file.fileno()).st_size - 1, 0))
        return file.read() != b"\n"


def _unguarded(cells: pd.Series) -> pd.Series:
    return cells.map(unguard) if cells.str.startswith("'").any() else cells


def _parse(cells: pd.Series, described: Any) -> pd.Series:
    """Return the column that these strings were written from."""
    details = {"dtype": described} if isinstance(described, str) else described
    name, empty = details["dtype"], cells == ""
    if "cells" in details:
        typed = zip(details["cells"], cells, strict=True)
        return pd.Series([_CELL_PARSERS[letter](cell) for letter, cell in typed], dtype=object)
    if "blank_rows" in details:
        cells = cells.mask(empty & ~cells.index.isin(details["blank_rows"]))
    if name == "category":
        names = pd.Series(details["categories"], dtype=str)
        dtype = pd.CategoricalDtype(pd.Index(_parse(names, details["of"])), details["ordered"])
        return pd.Series(pd.Categorical.from_codes(pd.Index(names).get_indexer(cells), dtype=dtype))
    if name in (*TEXT_DTYPES, "object"):
        return cells.astype(name)
    if name == INFERRED:
        return pd.to_numeric(cells.mask(empty))
    return _convert(cells.mask(empty), pd.api.types.pandas_dtype(name))


def _convert(cells: pd.Series, dtype: Any) -> pd.Series:
    """Return strings, of which some may be missing, as values of a dtype that is not for text."""
    if dtype.kind == "b":
        truths = {"true": True, "false": False}
        return cells.str.lower().map(truths.__getitem__, na_action="ignore").astype(dtype)
    if dtype.kind == "M":
        in_a_zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None) is not None
        return pd.to_datetime(cells, format="ISO8601", utc=in_a_zone).astype(dtype)
    if dtype.kind == "m":
        return pd.to_timedelta(cells).astype(dtype)
    if isinstance(dtype, pd.IntervalDtype):
        left, right = (cells.str[1:-1].str.split(", ").str[end] for end in (0, 1))
        ends = (_convert(end, dtype.subtype) for end in (left, right))
        return pd.Series(pd.arrays.IntervalArray.from_arrays(*ends, dtype.closed))
    return cells.astype(dtype)
