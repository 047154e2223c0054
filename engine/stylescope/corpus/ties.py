"""Which texts are tied by their content, and so are one unit of evidence and never test each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stylescope.corpus.columns import places
from stylescope.text.lazy import first_copies
from stylescope.text.words import split_tokens

_SHINGLE = 12  # words: a run this long is seldom shared by chance


def source_rows(table: pd.DataFrame) -> np.ndarray:
    """Return the row of the text that each text rewrites, or -1."""
    rows, rewrites = np.full(len(table), -1), np.flatnonzero(table["source"] != "")
    if len(rewrites):
        rows[rewrites] = places(table["source"].iloc[rewrites], table["id"])
    return rows


def work_units(table: pd.DataFrame) -> np.ndarray:
    """Return a number for each text, shared by the texts of one work, a text and its rewrites, and copies."""
    rows = pd.Series(np.arange(len(table)), table.index)
    in_work, rewrite = table["work"] != "", table["source"] != ""
    on_a_theme = (table["generator"] != "") & in_work & ~rewrite
    return connect(
        rows.groupby([on_a_theme, table["work"]]).transform("first").where(on_a_theme, -1),
        rows.groupby([table["author"], table["work"]]).transform("first").where(in_work, -1),
        rows.groupby(table["source"]).transform("first").where(rewrite, -1),
        source_rows(table),
        first_copies(table["text"]),
    )


def connect(*ties: np.ndarray | pd.Series) -> np.ndarray:
    """Return a unit's number for each text. Each of `ties` gives every text's partner by its row, or -1."""
    partners, texts = np.concatenate(ties), len(ties[0])
    tied = np.flatnonzero(partners >= 0)
    graph = coo_array((np.ones(len(tied)), (tied % texts, partners[tied])), shape=(texts, texts))
    return connected_components(graph, directed=False)[1]


def find_copies(texts: Sequence[str], originals: Iterable[str]) -> np.ndarray:
    """Return for each text the number of the original that shares most of its wording, or -1.

    Where `work_units` ties equal texts only, this finds any shared run of twice `_SHINGLE` words.
    """
    holders: defaultdict[int, list[int]] = defaultdict(list)
    for number, text in enumerate(texts):
        for shingle in _shingles(text, step=1):
            holders[shingle].append(number)
    shared: list[Counter[int]] = [Counter() for _ in texts]
    for original, text in enumerate(originals):
        for shingle in _shingles(text, step=_SHINGLE):
            for number in holders.get(shingle, ()):
                shared[number][original] += 1
    return np.array([counts.most_common(1)[0][0] if counts else -1 for counts in shared], int)


def _shingles(text: str, step: int) -> Iterator[int]:
    words, _ = split_tokens(text.lower(), language="")
    for start in range(0, len(words) - _SHINGLE + 1, step):
        yield hash(tuple(words[start : start + _SHINGLE]))
