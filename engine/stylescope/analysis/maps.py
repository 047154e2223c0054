"""The 2-D map of the corpus, and the ellipses that hold most of each group (Icard et al., figure 2)."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from stylescope.corpus.design import ALL, Design

COVERAGE = 0.8


def map_tables(layouts: Mapping[str, np.ndarray], design: Design) -> dict[str, pd.DataFrame]:
    """Each model's layout (texts, 2), with an ellipse for each group and each author's imitations pooled."""
    sets = [
        (name, row["author"], row["generator"], design.rows(str(name)))
        for name, row in design.groups.iterrows()
    ]
    sets += [("", author, ALL, design.rows(*groups)) for author, groups in design.imitations().items()]
    points = [design.texts.assign(model=model, x=xy[:, 0], y=xy[:, 1]) for model, xy in layouts.items()]
    ellipses = [
        (model, group, author, generator, *coverage_ellipse(xy[rows]))
        for model, xy in layouts.items()
        for group, author, generator, rows in sets
        if len(rows) > 2
    ]
    columns = ["model", "group", "author", "generator", "x", "y", "width", "height", "angle"]
    return {"map": pd.concat(points, ignore_index=True), "ellipses": pd.DataFrame(ellipses, columns=columns)}


def coverage_ellipse(points: np.ndarray) -> tuple[float, float, float, float, float]:
    """Centre, full width and height, and angle in degrees of the covariance ellipse that just holds 80%."""
    centre = points.mean(axis=0, dtype=np.float64)
    offsets = points - centre
    variances, axes = np.linalg.eigh(np.einsum("ni,nj->ij", offsets, offsets) / len(points))
    spreads = np.sqrt(np.maximum(variances, 1e-12))
    radii = np.sort(np.linalg.norm(offsets @ axes / spreads, axis=1))
    height, width = 2 * spreads * radii[math.ceil(COVERAGE * len(points)) - 1]
    return centre[0], centre[1], width, height, math.degrees(math.atan2(axes[1, 1], axes[0, 1])) % 180
