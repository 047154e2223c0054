"""How far each text lies from the centre of its group (Icard et al., eq. 1 and 2)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stylescope.analysis.spaces import Placement
from stylescope.corpus.design import ALL, Design
from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import mean_distances


def distances(
    placements: Sequence[Placement], design: Design, *, first_only: bool, backend: Backend
) -> pd.DataFrame:
    """A row a text and a column a (model, space): the mean over seeds, and for model `all` over models.

    All placements have the same sets. A text in several gets its mean over them or, with `first_only`, its
    distance in the first.
    """
    sets = placements[0].sets
    labels = [design.codes[rows] for rows in sets]
    layouts = [points for placement in placements for points in placement.points]
    means = iter(mean_distances(layouts, labels * len(placements), backend=backend))
    columns = {}
    for placement in placements:
        totals, counts = np.zeros((2, len(design.codes)))
        for rows in sets:
            wanted = counts[rows] == 0 if first_only else np.ones(len(rows), bool)
            totals[rows] += wanted * next(means)
            counts[rows] += wanted
        columns[placement.model, placement.space] = totals / counts
    for space in dict.fromkeys(placement.space for placement in placements):
        columns[ALL, space] = np.mean([values for key, values in columns.items() if key[1] == space], axis=0)
    return pd.DataFrame(columns).rename_axis(columns=["model", "space"])


def dispersion_tables(wide: pd.DataFrame, design: Design) -> dict[str, pd.DataFrame]:
    """The distances in long form, by text and by group."""
    names, spread = design.groups.index, wide.groupby(design.codes)
    by_text = _repeated(design.texts, wide.columns).assign(distance=wide.to_numpy().T.ravel())
    by_group = _repeated(names.to_frame(index=False), wide.columns).assign(
        mean=spread.mean().to_numpy().T.ravel(),
        sd=spread.std().to_numpy().T.ravel(),
        n=np.tile(design.groups["texts"], wide.shape[1]),
    )
    return {"dispersion": by_text, "dispersion_by_group": by_group}


def _repeated(rows: pd.DataFrame, series: pd.Index) -> pd.DataFrame:
    """The rows once for each (model, space), with columns that name it."""
    labels = series.to_frame(index=False).take(np.arange(len(series)).repeat(len(rows)))
    return pd.concat([rows] * len(series), ignore_index=True).join(labels.reset_index(drop=True))
