"""UMAP from end to end. Neighbours, graph and start are built once, for all seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from threadpoolctl import threadpool_limits

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.graph import fuzzy_graph, query_graph
from stylescope_kernels.layout import Advance, fit_layouts, transform_layouts
from stylescope_kernels.neighbors import nearest_neighbors
from stylescope_kernels.reference import reference_umap
from stylescope_kernels.schedule import Schedule, schedule
from stylescope_kernels.spectral import spectral_start


@dataclass(frozen=True)
class Projection:
    """Layouts (seeds, n, dims) by their dimension, and how many unconnected parts the graph has.

    `recall` is the share of a sample's true neighbours that were found, or None if the search was exact.
    """

    layouts: dict[int, Array]
    parts: int
    recall: float | None = None


def project(
    datasets: Sequence[Array],
    dims: Sequence[int],
    seeds: Sequence[int],
    *,
    neighbors: int = 15,
    transform: bool = False,
    backend: Backend,
    advance: Advance = lambda fits: None,
) -> list[Projection]:
    """UMAP of each dataset (n, width) in each dimension with each seed, at umap-learn's defaults.

    With `transform`, the points are placed in their own fitted layout as if they were new.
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

    inner = backend.among(len(datasets))

    def prepare(points: Array) -> tuple[Schedule, dict[int, Array], csr_array | None]:
        found = nearest_neighbors(points, neighbors, backend=inner)
        plan = schedule(fuzzy_graph(*found, backend=inner))
        starts = {dim: spectral_start(plan.graph, points, dim) for dim in dims}
        return plan, starts, query_graph(*found, len(points), backend=inner) if transform else None

    # A threaded BLAS would fight our own threads, and round the eigenvectors by its thread count.
    with threadpool_limits(1, "blas"):
        plans, starts, queries = zip(*backend.map(prepare, datasets), strict=True)
    projections = [Projection({}, connected_components(plan.graph, directed=False)[0]) for plan in plans]
    for dim in dims:
        layouts = fit_layouts(
            plans, [start[dim] for start in starts], seeds, backend=backend, advance=advance
        )
        if transform:
            layouts = transform_layouts(queries, layouts, seeds, backend=backend)
        for projection, layout in zip(projections, layouts, strict=True):
            projection.layouts[dim] = layout
    return projections
