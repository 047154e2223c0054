"""Which texts are tied by their content, and so are one unit of evidence and never test each other."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stylescope.corpus.columns import places
from stylescope.corpus.overlaps import overlapping
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log

_SETS_NAMED = 5


def source_rows(table: pd.DataFrame) -> np.ndarray:
    """Return the row of the text that each text rewrites, or -1."""
    rows, rewrites = np.full(len(table), -1), np.flatnonzero(table["source"] != "")
    if len(rewrites):
        rows[rewrites] = places(table["source"].iloc[rewrites], table["id"])
    return rows


def source_units(table: pd.DataFrame) -> np.ndarray:
    """Return a number for each text, shared by a text and its rewrites, even if that text is absent."""
    return connect(source_rows(table), _first_alike(table["source"] != "", table[["source"]]))


def work_units(table: pd.DataFrame, overlaps: pd.Series | None = None) -> np.ndarray:
    """Return a number for each text, shared by one work's texts, a text and its rewrites, and overlaps.

    `overlaps` is what `find_overlaps` returns, perhaps for more texts than these. If None, they are searched.
    """
    sets = overlap_numbers(table, find_overlaps(table) if overlaps is None else overlaps)
    return connect(*_label_ties(table), _first_alike(sets >= 0, pd.DataFrame({"set": sets})))


def _label_ties(table: pd.DataFrame) -> list[np.ndarray]:
    in_work, rewrite = table["work"] != "", table["source"] != ""
    on_a_theme = (table["generator"] != "") & in_work & ~rewrite
    return [
        _first_alike(on_a_theme, table[["work"]]),
        _first_alike(in_work, table[["author", "work"]]),
        _first_alike(rewrite, table[["source"]]),
        source_rows(table),
    ]


def _first_alike(chosen: pd.Series | np.ndarray, labels: pd.DataFrame) -> np.ndarray:
    """Return for each chosen text the row of the first chosen one with the same labels, and else -1."""
    partners, rows = np.full(len(labels), -1), np.flatnonzero(chosen)
    kinds = labels.iloc[rows].groupby(list(labels), sort=False).ngroup().to_numpy()
    partners[rows] = rows[np.unique(kinds, return_index=True)[1]][kinds]
    return partners


def find_overlaps(table: pd.DataFrame) -> pd.Series:
    """Return a number for each set of works that share much of their wording, unless labels tie them already.

    The index is the group and the work, or the id of a text of no work, so it holds for their chunks too.
    """
    rows = sets = np.empty(0, int)
    if (table["text"] != "").any():
        sets = overlapping(table)
        spans = pd.Series(connect(*_label_ties(table))).groupby(sets).transform("nunique")
        rows = np.flatnonzero(spans > 1)
    found = pd.Series(pd.factorize(sets[rows])[0], _names(table[["group", "work", "id"]].iloc[rows]))
    return found[~found.index.duplicated()]


def overlap_numbers(table: pd.DataFrame, overlaps: pd.Series) -> np.ndarray:
    """Return the number of each text's set in `overlaps`, or -1."""
    if overlaps.empty:
        return np.full(len(table), -1)
    return overlaps.reindex(_names(table), fill_value=-1).to_numpy()


def _names(table: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([table["group"], table["work"].where(table["work"] != "", table["id"])])


def note_overlaps(overlaps: pd.Series, log: Log) -> None:
    """Tell the user which works were tied."""
    if overlaps.empty:
        return
    named = overlaps[overlaps < _SETS_NAMED]
    sets = [
        listing(f"{name} ({group})" for group, name in members.index) for _, members in named.groupby(named)
    ]
    others = overlaps.nunique() - len(sets)
    log.note(
        "These share much of their wording, so they count as one work and never test each other: "
        f"{'; '.join(sets)}{f'; and {others:,} more sets' if others else ''}."
    )


def connect(*ties: np.ndarray | pd.Series) -> np.ndarray:
    """Return a unit's number for each text. Each of `ties` gives every text's partner by its row, or -1."""
    partners, texts = np.concatenate(ties), len(ties[0])
    tied = np.flatnonzero(partners >= 0)
    graph = coo_array((np.ones(len(tied)), (tied % texts, partners[tied])), shape=(texts, texts))
    return connected_components(graph, directed=False)[1]
