"""How far each text lies from its group's centre (Icard et al., eq. 1 and 2), and whether groups differ."""

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.analyses.dispersion.differences import differences
from stylescope.analyses.dispersion.notes import group_notes, text_notes
from stylescope.report import Subject
from stylescope.workspace import Workspace


def prepare(work: Workspace) -> None:
    work.record["spaces"] = work.sweep.spaces
    work.order_vectors()


def run(work: Workspace, earlier: Tables) -> Tables:
    wide, design = work.dispersion, work.design
    spread, notes = wide.groupby(design.codes), group_notes(work)
    tests = differences(work, notes)
    by_text = _repeated(design.texts, wide.columns).assign(
        distance=wide.to_numpy().T.ravel(), note=text_notes(wide, notes, design.codes)
    )
    by_group = _repeated(design.groups.index.to_frame(index=False), wide.columns).assign(
        mean=spread.mean().to_numpy().T.ravel(),
        sd=spread.std().to_numpy().T.ravel(),
        n=np.tile(design.groups["texts"], wide.shape[1]),
        note=notes.to_numpy(str).T.ravel(),
    )
    tables = {"dispersion": by_text, "dispersion_by_group": by_group}
    return tables if tests.empty else tables | {"dispersion_tests": tests}


def _repeated(rows: pd.DataFrame, series: pd.Index) -> pd.DataFrame:
    """Return the rows once for each (model, space), with columns that name it."""
    labels = series.to_frame(index=False).take(np.arange(len(series)).repeat(len(rows)))
    return pd.concat([rows] * len(series), ignore_index=True).join(labels.reset_index(drop=True))


ANALYSIS = Analysis(
    "dispersion", Subject.EMBEDDINGS, run, prepare=prepare, comes_with=("purity", "sensitivity")
)
