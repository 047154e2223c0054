"""How a large corpus is sampled for the analyses of texts, and how a run tells of samples and aggregates."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from stylescope.runtime.log import Log

_NOTE = re.compile(r"Large corpus \((\w+)\): (.+?\.)(?: |$)")
_CHARACTERS_A_TEXT = 2500  # A sample of longer texts has fewer of them.
_TEXTS_A_GROUP, _FEWEST_GROUPS = 100, 50


def note_large(log: Log, topic: str, method: str, remedy: str = "") -> None:
    """`method` is one sentence, which the report repeats beside the results and in its methods."""
    log.note(f"Large corpus ({topic}): {method} {remedy}".strip())


def large_methods(notes: Iterable[str]) -> dict[str, str]:
    """What `note_large` was told, by topic."""
    return {found[1]: found[2] for found in map(_NOTE.match, notes) if found}


class Sampler:
    """Draws texts from the groups in turn. The draw depends on the ids and the seed, not on their order."""

    def __init__(self, table: pd.DataFrame, seed: int) -> None:
        self._labels = table[["group", "author", "generator"]]
        self._lengths = table["text"].str.len().to_numpy()
        # A rewrite has the lot of its source, so that the two tend to be drawn together.
        own, lots = (
            pd.util.hash_array(ids.to_numpy(object), hash_key=f"{seed % 2**64:016x}", categorize=False)
            for ids in (table["id"], table["source"].where(table["source"] != "", table["id"]))
        )
        self._order = np.lexsort((own, lots))
        self._groups = pd.factorize(table["group"])[0]

    def texts(self, most: int) -> np.ndarray:
        """The rows of so many texts that are not withheld."""
        return self._draw(self._lengths > 0, most)

    def to_classify(self, most: int, *, withheld: bool) -> np.ndarray:
        """The same, of as many groups as leave each enough to learn from; with `withheld`, of any texts."""
        eligible = (self._lengths > 0) | withheld
        groups = _chief_groups(self._labels[eligible], max(_FEWEST_GROUPS, most // _TEXTS_A_GROUP))
        return self._draw(eligible & self._labels["group"].isin(groups).to_numpy(), most)

    def _draw(self, eligible: np.ndarray, most: int) -> np.ndarray:
        rows = self._order[eligible[self._order]]
        turns = pd.Series(rows).groupby(self._groups[rows]).cumcount().to_numpy()
        rows = rows[np.argsort(turns, kind="stable")[:most]]
        affordable = np.searchsorted(self._lengths[rows].cumsum(), most * _CHARACTERS_A_TEXT)
        return np.sort(rows[: max(affordable, most // 10)])


def _chief_groups(labels: pd.DataFrame, most: int) -> list[str]:
    """The largest groups, those of imitated authors first. Humans and LLMs have half of the places each."""
    groups = labels.groupby("group", sort=False).agg(
        author=("author", "first"), generator=("generator", "first"), texts=("author", "size")
    )
    generated = groups["generator"] != ""
    groups["imitated"] = generated.groupby(groups["author"]).transform("any")
    groups["by_author"] = groups["texts"].groupby(groups["author"]).transform("sum")
    ranked = groups.sort_values(
        ["imitated", "by_author", "author", "texts", "group"], ascending=[False, False, True, False, True]
    )
    turns = ranked.groupby(ranked["generator"] != "").cumcount().sort_values(kind="stable")
    return list(turns.index[:most])
