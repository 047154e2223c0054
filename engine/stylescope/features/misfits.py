"""Empties the features that would be wrong for a text's language or script."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stylescope.features.measures import COLUMNS, FAMILIES, families_of
from stylescope.features.parsing import COUNTERS
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.text.fitness import UNSEGMENTED, is_foreign, is_unsegmented
from stylescope.text.lazy import Texts


def empty_misfits(
    table: pd.DataFrame, texts: Sequence[str], ids: Sequence[str], language: str, log: Log
) -> None:
    """Set those cells of a table from `compute_features` to NaN, and say why."""
    if rows := [row for row, text in enumerate(texts) if is_unsegmented(text)]:
        _empty(table, rows, [family for family in FAMILIES if family != "Letters"])
        log.warn(f"Only letters are measured in {listing(Texts(ids, np.array(rows)), 3)}: {UNSEGMENTED}.")
    tagged = [family for family in families_of(table.columns) if family in COUNTERS]
    if tagged and (rows := [row for row, text in enumerate(texts) if is_foreign(text, language)]):
        _empty(table, rows, tagged)
        log.warn(
            f"There is no {' or '.join(tagged)} for {listing(Texts(ids, np.array(rows)), 3)}, in another "
            f"language than '{language}'. Study each language on its own, or correct language=."
        )


def _empty(table: pd.DataFrame, rows: list[int], families: list[str]) -> None:
    table.loc[rows, [column for family in families for column in COLUMNS[family] if column in table]] = np.nan
