"""A finished study as its report reads it."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import pandas as pd

from stylescope.corpus.design import ALL
from stylescope.report.looks import Palette
from stylescope.workspace.settings import FULL

_LABELS = ("group", "author", "generator", "strategy", "work", "id", "name", "reference", "feature")
_MOST_NAMES = 2000  # in a column. The report quotes, or puts in cells, the few that it shows of more.


class Study:
    """The tables and the record of a run, with the selections that several sections share.

    `space` is the headline space, and `spaces` is that one and then the full one, if it is another. It is
    the chief UMAP space, `projection`, unless there is none or that is mostly empty.
    `large` says, by topic, how the analyses of a large corpus sampled or aggregated it.
    """

    def __init__(self, tables: Mapping[str, pd.DataFrame], run: Mapping[str, Any]) -> None:
        self.tables, self.run = tables, run
        self.groups = self.rows("groups")
        self.models = list(run["models"])
        self.large = {topic: how["method"] for topic, how in run["sampling"].items() if "method" in how}
        studied = run.get("spaces", [])
        self.space = "umap2" if "umap2" in studied else next(iter(studied), FULL)
        others = [space for space in studied if space != FULL]
        self.projection = self.space if self.space != FULL else next(iter(others), None)
        if self.space != FULL and FULL in studied and self.mostly_empty(self.space):
            self.space = FULL
        self.spaces = [self.space, FULL] if self.space != FULL and FULL in studied else [self.space]

    @cached_property
    def palette(self) -> Palette:
        """The look of each group and author, which is the same in every figure."""
        return Palette(self.groups)

    def of_embedded(self) -> "Study":
        """Return the study with only those `groups` and texts that were embedded, if that was a sample."""
        if "embedded" not in self.groups:
            return self
        study, embedded = copy(self), self.groups[self.groups["embedded"] > 0]
        study.groups = embedded.assign(texts=embedded["embedded"]).reset_index(drop=True)
        study.palette = self.palette
        return study

    def names(self) -> Iterator[str]:
        """Yield the user's names that a sentence may hold, some of them more than once."""
        yield from self.models
        yield from (self.run[part]["name"] for part in ("corpus", "questioned") if part in self.run)
        for table in self.tables.values():
            for column in table.columns.intersection(_LABELS):
                yield from map(str, table[column].unique()[:_MOST_NAMES])

    def averaged(self, space: str) -> list[str]:
        """Return the models that the mean dispersion in a space is over."""
        return self.run.get("averaged_models", {}).get(space, self.models)

    def mostly_empty(self, space: str) -> bool:
        """Return whether a space's mean dispersion lacks the reference, or half its groups and models."""
        rows = self.rows("dispersion_by_group", model=ALL, space=space)
        if rows.empty:
            return False
        measured = rows.loc[rows["mean"].notna(), "group"]
        covered = len(measured) * len(self.averaged(space)) / (len(rows) * len(self.models))
        return covered <= 0.5 or self.run.get("reference") in {*rows["group"]} - {*measured}

    def rows(self, table: str, **wanted: str | Sequence[str]) -> pd.DataFrame:
        """Return the rows whose columns hold these values, or one of them; none if the table is absent."""
        if table not in self.tables:
            return pd.DataFrame()
        rows = self.tables[table]
        for column, values in wanted.items():
            rows = rows[rows[column] == values if isinstance(values, str) else rows[column].isin(values)]
        return rows

    def without_repeats(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return all but the pooled rows of authors with one group of imitations, which repeat its own."""
        imitated = self.groups.loc[self.groups["role"] == "generated", "author"]
        return rows[(rows["generator"] != ALL) | rows["author"].isin(imitated[imitated.duplicated()])]
