"""How far each text lies from the centre of its group (Icard et al., eq. 1 and 2)."""

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.report import Subject
from stylescope.workspace import Workspace


def prepare(work: Workspace) -> None:
    work.record["spaces"] = work.sweep.spaces
    work.order_vectors()


def run(work: Workspace, earlier: Tables) -> Tables:
    wide, design = work.dispersion, work.design
    spread = wide.groupby(design.codes)
    by_text = _repeated(design.texts, wide.columns).assign(distance=wide.to_numpy().T.ravel())
    by_group = _repeated(design.groups.index.to_frame(index=False), wide.columns).assign(
        mean=spread.mean().to_numpy().T.ravel(),
        sd=spread.std().to_numpy().T.ravel(),
        n=np.tile(design.groups["texts"], wide.shape[1]),
    )
    return {"dispersion": by_text, "dispersion_by_group": by_group}


def _repeated(rows: pd.DataFrame, series: pd.Index) -> pd.DataFrame:
    """Return the rows once for each (model, space), with columns that name it."""
    labels = series.to_frame(index=False).take(np.arange(len(series)).repeat(len(rows)))
    return pd.concat([rows] * len(series), ignore_index=True).join(labels.reset_index(drop=True))


ANALYSIS = Analysis(
    "dispersion", Subject.EMBEDDINGS, run, prepare=prepare, comes_with=("purity", "sensitivity")
)
