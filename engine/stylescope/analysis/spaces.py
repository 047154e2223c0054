"""The spaces that texts are measured in: each model's own, and its UMAP projections."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from stylescope.runtime.cluster import Executor
from stylescope.runtime.errors import listing
from stylescope.runtime.log import Log
from stylescope.runtime.scratch import take
from stylescope.workspace.cluster_fits import project_on
from stylescope_kernels.backend import Backend
from stylescope_kernels.gpu import AnyArray, Gpu
from stylescope_kernels.projection import project
from stylescope_kernels.resident import Points, keep_sets, nearest_copy

FULL = "full"


@dataclass
class UmapOptions:
    """The `umap.*` config keys."""

    neighbors: int = 15
    transform: bool = False


@dataclass(frozen=True)
class Placement:
    """One model's texts in one space. `points[i]` is (fits, texts, dims), for the rows `sets[i]`.

    Under `backend=cuda` the points may be on the device, where the kernels read them; `to_host` fetches them.
    `recall` is the share of true neighbours that an approximate search found, in the set where it did
    worst. It is None where the neighbours were exact, and in the full space.
    """

    model: str
    space: str
    sets: Sequence[np.ndarray]
    points: Sequence[AnyArray]
    recall: float | None = None


def usable_spaces(spaces: Sequence[str], fewest: int, options: UmapOptions, log: Log) -> list[str]:
    """The spaces that sets of at least `fewest` texts can be projected into; at the least, the full one."""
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


def place(
    vectors: Mapping[str, np.ndarray],
    sets: Sequence[np.ndarray],
    spaces: Sequence[str],
    seeds: Sequence[int],
    options: UmapOptions,
    backend: Backend,
    log: Log,
    *,
    executor: Executor | None = None,
) -> list[Placement]:
    """Every model in every space. Each set of rows is projected on its own, once for each seed."""
    points = _points(vectors, sets, backend.gpu if backend.name == "cuda" and not executor else None)
    recalls: dict[str, float] = {}
    layouts = {(model, FULL): [nearest_copy(matrix)[None] for matrix in points[model]] for model in vectors}
    if dims := {space: _dims(space) for space in spaces if space != FULL}:
        datasets = [matrix for model in vectors for matrix in points[model]]
        fit_all = partial(project_on, executor) if executor else partial(project, backend=backend)
        with log.stage("Fitting UMAP", len(datasets) * len(dims) * len(seeds)) as advance:
            projections = fit_all(
                datasets,
                list(dims.values()),
                seeds,
                neighbors=options.neighbors,
                transform=options.transform,
                advance=advance,
            )
        by_model = dict(
            zip(
                vectors,
                (projections[i : i + len(sets)] for i in range(0, len(datasets), len(sets))),
                strict=True,
            )
        )
        layouts |= {
            (model, space): [fit.layouts[dims[space]] for fit in by_model[model]]
            for model in vectors
            for space in dims
        }
        if split := [model for model in vectors if any(fit.parts > 1 for fit in by_model[model])]:
            log.warn(
                f"For {listing(split)}, the texts fall into clusters with no neighbours in common. In UMAP "
                "spaces the distances between such clusters mean nothing, and neither does the dispersion "
                "of a group that spans them. Raise umap.neighbors, or read the full space."
            )
        for model, fits in by_model.items():
            if measured := [fit.recall for fit in fits if fit.recall is not None]:
                recalls[model] = min(measured)
                _report_recall(model, recalls[model], log)
    return [
        Placement(model, space, sets, layouts[model, space], None if space == FULL else recalls.get(model))
        for model in vectors
        for space in spaces
    ]


def _points(
    vectors: Mapping[str, np.ndarray], sets: Sequence[np.ndarray], gpu: Gpu | None
) -> dict[str, Sequence[Points]]:
    """Each model's vectors for each set. A model is uploaded once, and kept on the `gpu` if there is room."""
    kept = keep_sets(gpu, list(vectors.values()), sets) if gpu else [None] * len(vectors)
    return {
        model: resident or [take(matrix, rows) for rows in sets]
        for (model, matrix), resident in zip(vectors.items(), kept, strict=True)
    }


def _report_recall(model: str, recall: float, log: Log) -> None:
    log.note(
        f"For '{model}', UMAP's neighbours are approximate: the search found {recall:.1%} of a sample's true "
        "neighbours."
    )
