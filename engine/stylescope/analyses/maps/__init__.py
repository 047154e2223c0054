"""The 2-D map of the corpus, and the ellipses that hold most of each group (Icard et al., figure 2)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stylescope.analyses import Analysis, Tables
from stylescope.corpus.design import ALL, Design
from stylescope.methods.clusters import coverage_ellipse
from stylescope.report import Subject
from stylescope.runtime.log import Log
from stylescope.workspace import Workspace
from stylescope.workspace.settings import FULL
from stylescope.workspace.spaces import STRAYS, Placement, Sweep, place
from stylescope_kernels.gpu import to_host


def run(work: Workspace, earlier: Tables) -> Tables:
    """Return the first seed's layouts of the whole corpus. If the sweep made none, fit one for the map."""
    sweep, vectors = work.sweep, work.vectors.matrices
    projected = [own for own in work.placements if own.space != FULL and own.points]
    if not projected:
        return {}
    flat = [placement for placement in projected if placement.space == "umap2"]
    if not flat or work.settings.design != "joint":
        model = projected[0].model
        if "purity" in earlier:
            scores = earlier["purity"][earlier["purity"]["model"].isin([own.model for own in projected])]
            model = scores.sort_values("purity", ascending=False, kind="stable")["model"].iloc[0]
        once = Sweep([work.texts.rows], ["umap2"], sweep.seeds[:1], replace(sweep.umap, transform=False))
        # No statistic rests on this fit, so its warnings are of no concern.
        with work.log.stage("Fitting the map"):
            flat, _ = place({model: vectors[model]}, once, work.backend, replace(work.resources, log=Log()))
    return _tables(flat, work.design) if flat[0].points else {}


def _tables(flat: Sequence[Placement], design: Design) -> Tables:
    """Return the layouts, with an ellipse for each group and for each author's imitations pooled.

    Texts that span unconnected clusters get no ellipse, since its size would be that of an arbitrary gap.
    """
    layouts = {placement.model: to_host(placement.points[0][0]) for placement in flat}
    parts = {placement.model: placement.parts[0] for placement in flat if placement.parts}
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
        if len(rows) > 2 and (model not in parts or _together(parts[model][rows]))
    ]
    columns = ["model", "group", "author", "generator", "x", "y", "width", "height", "angle"]
    return {"map": pd.concat(points, ignore_index=True), "ellipses": pd.DataFrame(ellipses, columns=columns)}


def _together(parts: np.ndarray) -> bool:
    return len(parts) - np.bincount(parts).max() <= STRAYS * len(parts)


ANALYSIS = Analysis("maps", Subject.EMBEDDINGS, run, comes_with=("purity", "sensitivity"))
