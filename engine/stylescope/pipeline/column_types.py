"""What CSV does not keep of a table, described so that `run.json` can: see docs/outputs.md."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

TEXT_DTYPES = ("str", "string", "utf8[pyarrow]", "large_string[pyarrow]")
# The letter for a cell of an `object` column, by its type. The first that fits counts; others are text.
_CELL_TYPES: dict[str, Any] = {
    "n": type(None),
    "a": type(pd.NA),
    "x": type(pd.NaT),
    "b": bool | np.bool_,
    "i": int | np.integer,
    "f": float | np.floating,
    "m": Decimal,
    "t": datetime,
    "d": date,
    "h": time,
    "e": timedelta,
    "s": object,
}


def describe_table(table: pd.DataFrame) -> dict[str, Any]:
    """Return a table's shape, and the type of each column, by its place, that differs from the last."""
    types, last = {}, None
    for place, dtype in enumerate(table.dtypes):
        described = str(dtype) if _is_number(dtype) else _describe(table.iloc[:, place])
        if described != last:
            types[str(place)] = last = described
    return {"rows": len(table), "columns": table.shape[1], "types": types}


def as_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of numbers and strings alone, which pandas and Arrow write alike."""
    table = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes):
        if not _is_number(dtype) and not isinstance(dtype, pd.StringDtype):
            table.isetitem(place, _text(table.iloc[:, place]))
    return table


def _is_number(dtype: Any) -> bool:
    return dtype.kind in "biuf"


def _text(cells: pd.Series) -> pd.Series:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        names = _text(pd.Series(cells.cat.categories))
        return names.reindex(cells.cat.codes).set_axis(cells.index)
    return cells.astype(str).astype("string").where(cells.notna())


def _describe(cells: pd.Series) -> str | dict[str, Any]:
    """Return the name of a column's dtype or, if that is not enough to read it back, a dict that has it."""
    dtype = _dtype_name(cells)
    details: dict[str, Any] = {}
    if dtype == "object" and pd.api.types.infer_dtype(cells, skipna=False) != "string":
        details["cells"] = "".join(map(_letter, cells))
    if dtype == "category":
        categories = pd.Series(cells.cat.categories)
        details |= {"categories": list(_text(categories)), "of": _describe(categories)}
        details["ordered"] = cells.cat.ordered
    if dtype in (*TEXT_DTYPES, "category") and cells.hasnans:
        details["blank_rows"] = np.flatnonzero(cells.isin([""])).tolist()
    return {"dtype": dtype, **details} if details else dtype


def _dtype_name(cells: pd.Series) -> str:
    """Return the name that pandas knows a column's dtype by, or `object` if it has none."""
    # pandas would take the usual name of Arrow's strings for that of its own.
    name = "utf8[pyarrow]" if str(cells.dtype) == "string[pyarrow]" else str(cells.dtype)
    with suppress(TypeError, NotImplementedError):
        pd.api.types.pandas_dtype(name)
        return name
    return "object"


def _letter(cell: object) -> str:
    return next(letter for letter, kind in _CELL_TYPES.items() if isinstance(cell, kind))
