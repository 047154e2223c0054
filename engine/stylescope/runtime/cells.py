"""Keeps text from running as a formula when a spreadsheet opens one of our CSV files."""

import re
from typing import Any

import pandas as pd

# A cell that already looks guarded gets one more apostrophe, so that guarding can always be undone.
_RISKY = re.compile(r"'*[=+\-@\t\r]")


def guard_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy with an apostrophe before each string or header that starts with = + - @, tab or CR."""
    guarded = frame.rename(columns=_guard)
    for place, dtype in enumerate(frame.dtypes):
        if pd.api.types.is_numeric_dtype(dtype):
            continue
        cells = frame.iloc[:, place]
        if not isinstance(dtype, pd.StringDtype):
            guarded.isetitem(place, cells.map(_guard))
        elif (risky := cells.str.match(_RISKY.pattern, na=False)).any():
            guarded.isetitem(place, cells.mask(risky, "'" + cells))
    return guarded


def unguard(cell: str) -> str:
    """The string that `guard_cells` was given, from the one that it wrote."""
    return cell[1:] if cell.startswith("'") and _RISKY.match(cell) else cell


def _guard(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _RISKY.match(cell) else cell
