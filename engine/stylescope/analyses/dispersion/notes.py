"""Why a group or a text has no dispersion."""

import numpy as np
import pandas as pd

from stylescope.corpus.design import ALL
from stylescope.workspace import Workspace
from stylescope.workspace.spaces import UNPROJECTED

_SPLIT = "a group spans unconnected UMAP clusters"
_STRAY = "the text lies in a UMAP cluster that is unconnected to its group's"
_NOT_IN_MEAN = "a group has no dispersion in some of the models"


def group_notes(work: Workspace) -> pd.DataFrame:
    """Return why each group has no dispersion, or "", with a column for each (model, space)."""
    reasons = {(own.model, own.space): _SPLIT if own.points else UNPROJECTED for own in work.placements}
    first, *others = work.vectors.matrices
    for space in work.sweep.spaces:
        reasons[ALL, space] = _NOT_IN_MEAN if others else reasons[first, space]
    measured = work.dispersion.notna().groupby(work.design.codes).any()
    return pd.DataFrame({series: np.where(measured[series], "", reasons[series]) for series in measured})


def text_notes(wide: pd.DataFrame, by_group: pd.DataFrame, groups: np.ndarray) -> pd.Series:
    """Return why each of the distances (texts, series) is empty, or "", one series after another."""
    # Only the few different notes are strings until the end, since there may be millions of rows.
    codes, notes = pd.factorize(by_group.replace("", _STRAY).to_numpy().T.ravel())
    chosen = (1 + codes).astype(np.int8).reshape(by_group.shape[::-1])[:, groups] * wide.isna().to_numpy().T
    return pd.Series(pd.Series(["", *notes]).array.take(chosen.ravel()))
