"""The user's own columns, such as a year or a genre, which follow the standard ones in a corpus's table.

They are repeated for every chunk and written beside the results, so only short, single values are kept.
"""

from collections import Counter, defaultdict
from itertools import islice
from typing import Any

import pandas as pd

from stylescope.corpus.schema import COLUMNS
from stylescope.corpus.tables import cell_text, fold, is_unnamed
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log

MOST_COLUMNS = 50
MOST_CHARACTERS = 1000  # in a cell
MOST_BYTES = 256_000_000  # of all the extra columns of a file that is read in blocks


def usable(cells: pd.DataFrame, *, from_file: bool) -> pd.DataFrame:
    """Return the first columns that can be kept. A file's untyped cells become strings, as typed."""
    named = cells.loc[:, ~cells.columns.duplicated()].items()
    fitting = ((name, column) for name, column in named if not is_unnamed(name) and _is_short(column))
    kept = {
        name: column.map(cell_text).astype(str) if from_file and column.dtype == object else column
        for name, column in islice(fitting, MOST_COLUMNS)
    }
    return pd.DataFrame(kept, cells.index)


def _is_short(cells: pd.Series) -> bool:
    if cells.dtype.kind in "biufmM":
        return True
    if isinstance(cells.dtype, pd.StringDtype):
        return not (cells.str.len() > MOST_CHARACTERS).any()
    return all(
        pd.api.types.is_scalar(cell) and not isinstance(cell, bytes) and len(str(cell)) <= MOST_CHARACTERS
        for cell in cells
    )


def named(kept: pd.DataFrame, headers: list[Any], name: str, log: Log) -> pd.DataFrame:
    """Return the `kept` columns under their final names. Note which `headers` of table `name` were not."""
    if left_out := [header for header in headers if header not in kept and not is_unnamed(header)]:
        log.note(
            f"The column {listing(left_out)} of '{name}' is not carried along. Up to {MOST_COLUMNS} extra "
            f"columns are, if each cell is one value of at most {MOST_CHARACTERS:,} characters and a large "
            f"file's take under {MOST_BYTES / 1e6:,.0f} MB in all. The others can be joined by id."
        )
    # A column that was ignored or replaced must not take the name of a standard one.
    kept = kept.rename(
        columns=lambda header: f"original_{header}" if fold(header) in COLUMNS else str(header)
    )
    return kept.loc[:, ~kept.columns.duplicated()]


class Gatherer:
    """Collects the extra columns of a large file. The largest are given up if they outgrow `MOST_BYTES`."""

    def __init__(self) -> None:
        self._parts: dict[Any, list[pd.Series]] = defaultdict(list)
        self._sizes: Counter[Any] = Counter()
        self._given_up: set[Any] = set()
        self._rows = 0

    def add(self, block: pd.DataFrame) -> None:
        """Take the next block of rows."""
        block = block.set_axis(range(self._rows, self._rows + len(block)))
        self._rows += len(block)
        kept = usable(block.loc[:, ~block.columns.isin(self._given_up)], from_file=True)
        for header, cells in kept.items():
            self._parts[header].append(cells.copy())  # A view would keep its whole block in memory.
            self._sizes[header] += cells.nbytes
        for header in set(block) - set(kept):
            self._give_up(header)
        while self._sizes.total() > MOST_BYTES:
            self._give_up(self._sizes.most_common(1)[0][0])

    def _give_up(self, header: Any) -> None:
        self._given_up.add(header)
        self._parts.pop(header, None)
        del self._sizes[header]

    def columns(self) -> dict[Any, pd.Series]:
        return {header: pd.concat(parts) for header, parts in self._parts.items()}
