"""The spaces that texts are measured in, each model's own and its UMAP projections, and distances there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from stylescope.corpus.design import ALL, Design
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.runtime.scratch import take
from stylescope.workspace.cluster_fits import project_on
from stylescope.workspace.settings import FULL, UmapOptions
from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import mean_distances
from stylescope_kernels.gpu import AnyArray
from stylescope_kernels.projection import Projection, project
from stylescope_kernels.resident import Points, keep_sets, nearest_copy


@dataclass(frozen=True)
class Sweep:
    """What is fitted for every model: each set of rows on its own, in each space, once for each seed."""

    sets: Sequence[np.ndarray]
    spaces: Sequence[str]
    seeds: Sequence[int]
    umap: UmapOptions


@dataclass(frozen=True)
class Placement:
    """One model's texts in one space. `points[i]` is (fits, texts, dims), for the rows `sets[i]`.

    Under `backend=cuda` the points may be on the device, where the kernels read them; `to_host` fetches them.
    """

    model: str
    space: str
    sets: Sequence[np.ndarray]
    points: Sequence[AnyArray]


def usable_spaces(spaces: Sequence[str], fewest: int, options: UmapOptions, log: Log) -> list[str]:
    """Return the spaces that sets of `fewest` texts can be projected into; at the least, the full one."""
    usable = []
    for space in spaces:
        if space != FULL and fewest <= options.neighbors:
            log.warn(
                f"The space {space} was skipped: umap.neighbors={options.neighbors} needs more texts than "
                f"that, and there are {fewest} to project. Lower it, or add texts."
            )
        elif space != FULL and fewest <= _dims(space) + 1:
            log.warn(
                f"The space {space} was skipped: {fewest} texts are too few for so many dimensions. Add "
                "texts."
            )
        else:
            usable.append(space)
    return usable or [FULL]


def _dims(space: str) -> int:
    return int(space.removeprefix("umap"))


def fit_umap(
    datasets: Sequence[Points], sweep: Sweep, backend: Backend, resources: Resources
) -> list[Projection]:
    """Return each dataset's layouts in the sweep's UMAP spaces, fitted here or on the cluster."""
    dims = [_dims(space) for space in sweep.spaces if space != FULL]
    executor, umap = resources.executor, sweep.umap
    fit = partial(project_on, executor) if executor else partial(project, backend=backend)
    with resources.log.stage("Fitting UMAP", len(datasets) * len(dims) * len(sweep.seeds)) as advance:
        return fit(
            datasets, dims, sweep.seeds, neighbors=umap.neighbors, transform=umap.transform, advance=advance
        )


def place(
    vectors: Mapping[str, np.ndarray], sweep: Sweep, backend: Backend, resources: Resources
) -> tuple[list[Placement], dict[str, float]]:
    """Return every model in every space, and the worst recall of each whose neighbours were approximate."""
    # A model is uploaded once, and kept on the GPU if there is room.
    gpu = backend.gpu if backend.name == "cuda" and not resources.executor else None
    kept = keep_sets(gpu, list(vectors.values()), sweep.sets) if gpu else [None] * len(vectors)
    points: dict[str, Sequence[Points]] = {
        model: resident or [take(matrix, rows) for rows in sweep.sets]
        for (model, matrix), resident in zip(vectors.items(), kept, strict=True)
    }
    fits: dict[str, list[Projection]] = {}
    if set(sweep.spaces) != {FULL}:
        fitted = iter(fit_umap([own for sets in points.values() for own in sets], sweep, backend, resources))
        fits = {model: [next(fitted) for _ in sweep.sets] for model in vectors}
    placements = []
    for model in vectors:
        for space in sweep.spaces:
            if space == FULL:
                layouts = [nearest_copy(own)[None] for own in points[model]]
            else:
                layouts = [fit.layouts[_dims(space)] for fit in fits[model]]
            placements.append(Placement(model, space, sweep.sets, layouts))
    return placements, report_fits(fits, resources.log)


def report_fits(fits: Mapping[str, Sequence[Projection]], log: Log) -> dict[str, float]:
    """Tell of unconnected clusters and of approximate neighbours. Return the latter's recall by model."""
    split = [model for model, own in fits.items() if any(fit.parts > 1 for fit in own)]
    if split:
        log.warn(
            f"For {listing(split)}, the texts fall into clusters with no neighbours in common. In UMAP "
            "spaces the distances between such clusters mean nothing, and neither does the dispersion "
            "of a group that spans them. Raise umap.neighbors, or read the full space."
        )
    recalls = {}
    for model, own in fits.items():
        measured = [fit.recall for fit in own if fit.recall is not None]
        if measured:
            recalls[model] = min(measured)
            log.note(
                f"For '{model}', UMAP's neighbours are approximate: the search found {recalls[model]:.1%} of "
                "a sample's true neighbours."
            )
    return recalls


def distances(
    placements: Sequence[Placement], design: Design, *, first_only: bool, backend: Backend
) -> pd.DataFrame:
    """Return each text's distance from its group's centre, as a mean over seeds (Icard et al., eq. 2).

    There is a column for each (model, space), and the model `all` is the mean over models. A text in
    several sets gets its mean over them or, with `first_only`, its distance in the first.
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
