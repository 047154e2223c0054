"""Who is compared with whom: the groups, the reference, and the sets that are projected together."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from stylescope.corpus.ties import source_rows, source_units
from stylescope.runtime.errors import InputError, suggestion

ALL = "all"  # stands for every model, or for every LLM, taken together


@dataclass(frozen=True)
class Comparison:
    """A reference group against one group, or against an author's imitations pooled."""

    reference: str
    groups: tuple[str, ...]
    author: str
    generator: str


class Design:
    """The groups of a corpus table, in order of first appearance, and the part that each plays.

    `codes` is each text's group by number, and `units` ties a text to its rewrites. Unless one is named,
    the reference is the group that the imitations rewrite, if there is just one such in `rewritten`.
    """

    def __init__(self, table: pd.DataFrame, reference: str | None = None) -> None:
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
        sources = source_rows(table)
        self.units = source_units(table)
        self.rewritten = list(names[np.unique(self.codes[sources[sources >= 0]])])
        if reference is not None and reference not in self._rows:
            raise InputError(
                f"reference={reference} is not a group of this corpus. {suggestion(reference, self._rows)}"
            )
        self.reference = self.rewritten[0] if reference is None and len(self.rewritten) == 1 else reference
        self.groups["role"] = np.where(self.groups["generator"] == "", "human", "generated")
        self.groups.loc[self.groups.index == self.reference, "role"] = "reference"

    def rows(self, *groups: str) -> np.ndarray:
        """Return the rows of these groups, one group after another."""
        return np.concatenate([self._rows[group] for group in groups])

    def with_role(self, role: str) -> pd.DataFrame:
        return self.groups[self.groups["role"] == role]

    def imitations(self) -> dict[str, tuple[str, ...]]:
        """Return the groups that imitate each author."""
        found: dict[str, list[str]] = {}
        for group, author, role in zip(
            self.groups.index, self.groups["author"], self.groups["role"], strict=True
        ):
            if role == "generated" and author:
                found.setdefault(author, []).append(group)
        return {author: tuple(groups) for author, groups in found.items()}

    def originals(self, author: str) -> list[str]:
        """Return the groups that an author wrote."""
        return list(self.groups.index[(self.groups["author"] == author) & (self.groups["generator"] == "")])

    def comparisons(self) -> list[Comparison]:
        """Return the reference against each other group, or else every pair; then imitations pooled."""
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
        """Return the rows of each (reference, author, one LLM's imitations of that author).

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
