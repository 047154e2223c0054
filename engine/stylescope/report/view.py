"""The selections from a study's results that several sections share."""

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from stylescope.analysis.large import large_methods
from stylescope.analysis.spaces import FULL
from stylescope.corpus.design import ALL
from stylescope.results import Results


class View:
    """`space` is the headline space, and `spaces` is that one and then the full one, if it is another.

    `large` says, by topic, how the analyses of a large corpus sampled or aggregated it.
    """

    def __init__(self, results: Results) -> None:
        self.tables, self.run = results.tables, results.run
        self.groups = self.tables["groups"]
        self.analyses = self.run["analyses"]
        self.models = list(self.run["models"])
        self.large = large_methods(self.run["notes"])
        studied = self.run["spaces"]
        self.space = "umap2" if "umap2" in studied else next(iter(studied), FULL)
        self.spaces = [self.space, FULL] if self.space != FULL and FULL in studied else [self.space]

    def rows(self, table: str, **wanted: str | Sequence[str]) -> pd.DataFrame:
        """The rows whose columns hold these values, or one of them; none if there is no such table."""
        if table not in self.tables:
            return pd.DataFrame()
        rows = self.tables[table]
        for column, values in wanted.items():
            rows = rows[rows[column] == values if isinstance(values, str) else rows[column].isin(values)]
        return rows

    def without_repeats(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Leave out the pooled rows of authors with one group of imitations, which repeat that group's."""
        imitated = self.groups.loc[self.groups["role"] == "generated", "author"]
        return rows[(rows["generator"] != ALL) | rows["author"].isin(imitated[imitated.duplicated()])]

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """The distinct correlations of the mean over models in `spaces`, marked `significant` or not."""
        rows = self.rows("sensitivity", model=ALL, space=self.spaces)
        if rows.empty:
            return rows
        return self.without_repeats(
            rows.assign(significant=rows["p_adjusted"] < self.run["inference"]["alpha"])
        )
