"""Who is compared with whom: the reference, the sets that are projected together, and tied texts."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from stylescope.runtime.errors import InputError, listing, suggestion
from stylescope.runtime.log import Log

ALL = "all"  # stands for every model, or for every LLM, taken together


@dataclass(frozen=True)
class Comparison:
    """A reference group against one group, or against an author's imitations pooled."""

    reference: str
    groups: tuple[str, ...]
    author: str
    generator: str


def _source_rows(table: pd.DataFrame) -> np.ndarray:
    """The row of the text that each text rewrites, or -1.

    This is `corpus.columns.places` without pyarrow, which the sweep must not need: see docs/backends.md.
    """
    rows, named = np.full(len(table), -1), np.flatnonzero(table["source"] != "")
    if len(named):
        codes = pd.factorize(pd.concat([table["id"], table["source"].iloc[named]]))[0]
        # Ids are unique, so each one's code is its row.
        rows[named] = np.where(codes[len(table) :] < len(table), codes[len(table) :], -1)
    return rows


class Design:
    """The groups of a corpus table, in order of first appearance, and the part that each plays."""

    def __init__(self, table: pd.DataFrame, reference: str | None, log: Log) -> None:
        if (table["generator"] == ALL).any():
            raise InputError(
                f"The generator name '{ALL}' is kept for all LLMs pooled. Rename it in the corpus."
            )
        self.texts = table[["id", "group"]]
        self.codes, names = pd.factorize(table["group"])
        self.groups = table.groupby("group", sort=False).agg(
            author=("author", "first"), generator=("generator", "first"), texts=("id", "size")
        )
        members = np.split(np.argsort(self.codes, kind="stable"), np.bincount(self.codes).cumsum()[:-1])
        self._rows = dict(zip(names, members, strict=False))
        sources = _source_rows(table)
        rewrites = np.flatnonzero(sources >= 0)
        ties = coo_array((np.ones(len(rewrites)), (rewrites, sources[rewrites])), shape=(len(table),) * 2)
        self.units = connected_components(ties, directed=False)[1]
        self.has_ties = bool(len(rewrites))
        self.reference = self._choose_reference(
            reference, list(names[np.unique(self.codes[sources[rewrites]])]), log
        )
        self.groups["role"] = np.where(self.groups["generator"] == "", "human", "generated")
        self.groups.loc[self.groups.index == self.reference, "role"] = "reference"

    def _choose_reference(self, asked: str | None, rewritten: list[str], log: Log) -> str | None:
        if asked is not None and asked not in self._rows:
            raise InputError(
                f"reference={asked} is not a group of this corpus. {suggestion(asked, self._rows)}"
            )
        if asked is None and len(rewritten) == 1:
            log.note(f"The reference group is '{rewritten[0]}', which the imitations rewrite.")
            return rewritten[0]
        if asked is None and rewritten:
            log.note(
                f"The imitations rewrite several groups ({listing(rewritten)}). Choose one with reference=."
            )
        return asked

    def rows(self, *groups: str) -> np.ndarray:
        """The rows of these groups, one group after another."""
        return np.concatenate([self._rows[group] for group in groups])

    def with_role(self, role: str) -> pd.DataFrame:
        return self.groups[self.groups["role"] == role]

    def imitations(self) -> dict[str, tuple[str, ...]]:
        """The groups that imitate each author."""
        found: dict[str, list[str]] = {}
        for group, author, role in zip(
            self.groups.index, self.groups["author"], self.groups["role"], strict=True
        ):
            if role == "generated" and author:
                found.setdefault(author, []).append(group)
        return {author: tuple(groups) for author, groups in found.items()}

    def originals(self, author: str) -> list[str]:
        """The groups that an author wrote."""
        return list(self.groups.index[(self.groups["author"] == author) & (self.groups["generator"] == "")])

    def comparisons(self) -> list[Comparison]:
        """The reference against every other group, or else every pair; then imitations pooled by author."""
        humans = list(self.with_role("human").index)
        names = humans + list(self.with_role("generated").index)
        pairs = (
            combinations(names, 2) if self.reference is None else [(self.reference, name) for name in names]
        )
        labels = self.groups.to_dict("index")
        return [
            *(
                Comparison(first, (name,), labels[name]["author"], labels[name]["generator"])
                for first, name in pairs
            ),
            *(
                Comparison(first, groups, author, ALL)
                for first in (humans if self.reference is None else [self.reference])
                for author, groups in self.imitations().items()
            ),
        ]

    def triplets(self) -> list[np.ndarray]:
        """The rows of each (reference, author, one LLM's imitations of that author).

        A group that belongs to no triplet is projected with the reference alone.
        """
        sets = [
            (self.reference, original, imitation)
            for author, imitations in self.imitations().items()
            for original in self.originals(author)
            for imitation in imitations
        ]
        if self.reference is None or not sets:
            raise InputError(
                "design=triplets needs a reference group, an author's own texts and imitations of that "
                "author. Name the group with reference=, or use design=joint."
            )
        placed = {group for groups in sets for group in groups}
        pairs = [(self.reference, group) for group in self.groups.index if group not in placed]
        return [self.rows(*map(str, dict.fromkeys(groups))) for groups in (*sets, *pairs)]
