"""The features of each text, which are worth having even where sensitivity cannot be tested."""

import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.report import Subject
from stylescope.workspace import Workspace


def prepare(work: Workspace) -> None:
    work.features.order_table()


def run(work: Workspace, earlier: Tables) -> Tables:
    work = work.unsampled
    table = work.features.table
    if not table.columns.isin(work.features.names).any():
        return {}
    return {"features": pd.concat([work.texts.table["id"], table], axis="columns")}


ANALYSIS = Analysis("features", Subject.EMBEDDINGS, run, prepare=prepare, comes_with=("sensitivity",))
