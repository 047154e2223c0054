"""A finished study as its report reads it."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from stylescope.corpus.design import ALL
from stylescope.workspace.settings import FULL


class Study:
    """The tables and the record of a run, with the selections that several sections share.

    `space` is the headline space, and `spaces` is that one and then the full one, if it is another.
    `large` says, by topic, how the analyses of a large corpus sampled or aggregated it.
    """

    def __init__(self, tables: Mapping[str, pd.DataFrame], run: Mapping[str, Any]) -> None:
        self.tables, self.run = tables, run
        self.groups = self.rows("groups")
        self.models = list(run["models"])
        self.large = {topic: how["method"] for topic, how in run["sampling"].items() if "method" in how}
        studied = run.get("spaces", [])
        self.space = "umap2" if "umap2" in studied else next(iter(studied), FULL)
        self.spaces = [self.space, FULL] if self.space != FULL and FULL in studied else [self.space]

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
