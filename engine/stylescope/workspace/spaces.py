"""The spaces that texts are measured in, each model's own and its UMAP projections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.runtime.resources import Resources
from stylescope.runtime.scratch import take
from stylescope.workspace.cluster_fits import project_on
from stylescope.workspace.identical import first_equal, fit_distinct
from stylescope.workspace.kept_layouts import fit_or_reuse
from stylescope.workspace.settings import FULL, UmapOptions
from stylescope_kernels.backend import Backend
from stylescope_kernels.gpu import AnyArray, Gpu
from stylescope_kernels.projection import Projection, project
from stylescope_kernels.resident import Points, keep_sets, nearest_copy

STRAYS = 0.05  # the share of texts that may lie in other parts of the graph without spoiling a measure
UNPROJECTED = "the model has too few distinct vectors for UMAP"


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
    There are none if the model has too few distinct vectors for UMAP. `equal` has a number for each text,
    which identical vectors share. `parts[i]` is each text's part of the graph, if that of set i is split.
    """

    model: str
    space: str
    sets: Sequence[np.ndarray]
    points: Sequence[AnyArray]
    equal: np.ndarray
    parts: Mapping[int, np.ndarray] = field(default_factory=dict)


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


def fewest_to_project(sweep: Sweep) -> int:
    """Return how many distinct vectors the sweep's UMAP spaces need."""
    return max([sweep.umap.neighbors, *(_dims(space) + 1 for space in sweep.spaces if space != FULL)]) + 1


def fit_umap(
    datasets: Sequence[Points],
    equals: Sequence[np.ndarray],
    sweep: Sweep,
    backend: Backend,
    resources: Resources,
) -> list[Projection]:
    """Return each dataset's layouts in the sweep's UMAP spaces, fitted here or on the cluster, or kept.

    Rows that share a number in `equals` are fitted as one point.
    """
    dims = [_dims(space) for space in sweep.spaces if space != FULL]
    executor, umap = resources.executor, sweep.umap
    with resources.log.stage("Fitting UMAP", len(datasets) * len(dims) * len(sweep.seeds)) as advance:
        fit = partial(
            partial(project_on, executor) if executor else partial(project, backend=backend),
            dims=dims,
            seeds=sweep.seeds,
            neighbors=umap.neighbors,
            transform=umap.transform,
            advance=advance,
        )
        # A GPU fits layouts sooner than their vectors are hashed, and a cluster's workers may have one.
        if resources.cache and backend.name == "cpu" and not executor:
            settings = dims, list(map(int, sweep.seeds)), umap.neighbors, umap.transform
            fit = partial(fit_or_reuse, fit, resources.cache, settings, advance)
        if not umap.merge_identical:
            return fit(datasets)
        return fit_distinct(fit, datasets, equals, _kernels_gpu(backend, resources))


def _kernels_gpu(backend: Backend, resources: Resources) -> Gpu | None:
    """Return the GPU on which our own kernels fit the layouts, if there is one."""
    return backend.gpu if backend.name == "cuda" and not resources.executor else None


def place(
    vectors: Mapping[str, np.ndarray], sweep: Sweep, backend: Backend, resources: Resources
) -> tuple[list[Placement], dict[str, float]]:
    """Return every model in every space, and the worst recall of each whose neighbours were approximate."""
    # A model is uploaded once, and kept on the GPU if there is room.
    gpu = _kernels_gpu(backend, resources)
    kept = keep_sets(gpu, list(vectors.values()), sweep.sets) if gpu else [None] * len(vectors)
    points: dict[str, Sequence[Points]] = {
        model: resident or [take(matrix, rows) for rows in sweep.sets]
        for (model, matrix), resident in zip(vectors.items(), kept, strict=True)
    }
    equal = {model: first_equal(matrix) for model, matrix in vectors.items()}
    fits: dict[str, list[Projection]] = {}
    if set(sweep.spaces) != {FULL} and (models := _projectable(equal, sweep, resources.log)):
        datasets = [own for model in models for own in points[model]]
        equals = [equal[model][rows] for model in models for rows in sweep.sets]
        fitted = iter(fit_umap(datasets, equals, sweep, backend, resources))
        fits = {model: [next(fitted) for _ in sweep.sets] for model in models}
    placements = []
    for model in vectors:
        own_fits = fits.get(model, [])
        split = {number: fit.parts for number, fit in enumerate(own_fits) if fit.parts.any()}
        for space in sweep.spaces:
            if space == FULL:
                layouts = [nearest_copy(own)[None] for own in points[model]]
            else:
                layouts = [fit.layouts[_dims(space)] for fit in own_fits]
            parts = {} if space == FULL or sweep.umap.measure_unconnected else split
            placements.append(Placement(model, space, sweep.sets, layouts, equal[model], parts))
    _tell_of_splits(fits, sweep.umap, resources.log)
    return placements, report_recalls(fits, resources.log)


def _projectable(equal: Mapping[str, np.ndarray], sweep: Sweep, log: Log) -> list[str]:
    """Return the models that have enough distinct vectors in every set. A warning names the others."""
    needed, models = fewest_to_project(sweep), []
    for model, own in equal.items():
        distinct = min(len(pd.unique(own[rows])) for rows in sweep.sets)
        if distinct >= needed or not sweep.umap.merge_identical:
            models.append(model)
        else:
            log.warn(
                f"'{model}' has no results in UMAP spaces: they need {needed} distinct vectors, and it has "
                f"{distinct} to project. Lower umap.neighbors, or add different texts."
            )
    return models


def _tell_of_splits(fits: Mapping[str, Sequence[Projection]], options: UmapOptions, log: Log) -> None:
    split = [model for model, own in fits.items() if any(fit.parts.any() for fit in own)]
    if not split:
        return
    if options.measure_unconnected:
        outcome = (
            "and neither does the dispersion of a group that spans them. Set umap.measure_unconnected=false "
            "to leave it empty."
        )
    else:
        outcome = "so whatever depends on them is left empty. A larger umap.neighbors may connect them."
    log.warn(
        f"For {listing(split)}, the texts fall into clusters with no neighbours in common. In UMAP spaces "
        f"the distances between such clusters mean nothing, {outcome}"
    )


def report_recalls(fits: Mapping[str, Sequence[Projection]], log: Log) -> dict[str, float]:
    """Tell of approximate neighbours, and return their worst recall by model."""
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
