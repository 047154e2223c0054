"""UMAP from end to end. Neighbours, graph and start are built once, for all seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.gpu import AnyArray
from stylescope_kernels.graph import fuzzy_graph, query_graph
from stylescope_kernels.layout import Advance, fit_layouts, transform_layouts
from stylescope_kernels.neighbors_approximate import own_neighbors
from stylescope_kernels.projection_cuda import cuda_umap
from stylescope_kernels.reference import reference_umap
from stylescope_kernels.schedule import LARGE, Schedule, schedule
from stylescope_kernels.start import spectral_starts


@dataclass(frozen=True)
class Projection:
    """Layouts (seeds, n, dims) by their dimension, and each point's unconnected part of the graph, from 0.

    Under `cuda` the layouts may be on the device: `gpu.to_host` reads them anywhere.
    `recall` is the share of a sample's true neighbours that were found, or None if the search was exact.
    """

    layouts: dict[int, AnyArray]
    parts: Array
    recall: float | None = None


def project(
    datasets: Sequence[Any],
    dims: Sequence[int],
    seeds: Sequence[int],
    *,
    neighbors: int = 15,
    transform: bool = False,
    backend: Backend,
    advance: Advance = lambda fits: None,
) -> list[Projection]:
    """UMAP of each dataset (n, width) in each dimension with each seed, at umap-learn's defaults.

    With `transform`, the points are placed in their own fitted layout as if they were new. Under `cuda`,
    a dataset may be a `Resident`.
    """
    if (fewest := min(len(points) for points in datasets)) <= neighbors:
        raise ValueError(f"UMAP with {neighbors} neighbours needs more points than that, not {fewest}.")
    if backend.name == "reference":
        fits = reference_umap(datasets, dims, seeds, neighbors, transform, backend.threads, advance)
        return [Projection(*fit) for fit in fits]
    if backend.name == "rapids":
        from stylescope_kernels.rapids import rapids_umap

        fits = rapids_umap(datasets, dims, seeds, neighbors, transform, backend, advance)
        return [Projection(*fit) for fit in fits]
    if backend.gpu:
        fits = cuda_umap(datasets, dims, seeds, neighbors, transform, backend, advance)
        return [Projection(*fit) for fit in fits]

    # Small datasets share the threads. Large ones take turns with all of them, so that memory holds one.
    outer = backend.among(backend.threads) if max(map(len, datasets)) > LARGE else backend
    inner = backend.among(min(outer.threads, len(datasets)))

    def prepare(points: Array) -> tuple[Schedule, dict[int, Array], csr_array | None, Projection]:
        indices, distances, recall = own_neighbors(points, neighbors, backend=inner)
        plan = schedule(fuzzy_graph(indices, distances, backend=inner))
        starts, parts = spectral_starts(plan.graph, points, dims, backend=inner)
        queries = query_graph(indices, distances, len(points), backend=inner) if transform else None
        return plan, starts, queries, Projection({}, parts, recall)

    # A threaded BLAS would fight our own threads, and round the eigenvectors by its thread count.
    with threadpool_limits(1, "blas"):
        plans, starts, queries, projections = zip(*outer.map(prepare, datasets), strict=True)
    for dim in dims:
        layouts = fit_layouts(
            plans, [start[dim] for start in starts], seeds, backend=backend, advance=advance
        )
        if transform:
            layouts = transform_layouts(queries, layouts, seeds, backend=backend)
        for projection, layout in zip(projections, layouts, strict=True):
            projection.layouts[dim] = layout
    return list(projections)
