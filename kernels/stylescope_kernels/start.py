"""Where a layout starts: the graph's Laplacian eigenmap. It is the same for every seed."""

from collections.abc import Collection
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.spectral import leading_eigenvectors

_SPAN = 10.0
_ROWS_FOR_A_MEAN = 2000


def spectral_starts(
    graph: csr_array, points: Array, dims: Collection[int], *, backend: Backend
) -> tuple[dict[int, Array], int]:
    """Positions (n, dim) for each dimension, from 0 to 10 on each axis; and the graph's unconnected parts."""
    # In a symmetric graph the strong components are the same, and are found without a transposed copy.
    count, parts = connected_components(graph, connection="strong")
    if count == 1:
        starts = _eigenmaps(graph, dims, backend)
    else:
        order, ends = np.argsort(parts, kind="stable"), np.append(0, np.cumsum(np.bincount(parts)))
        members, blocks = np.split(order, ends[1:-1]), graph[order][:, order]
        inner = [_eigenmaps(blocks[first:last, first:last], dims, backend) for first, last in pairwise(ends)]
        starts = {dim: np.empty((len(points), dim)) for dim in dims}
        for dim, start in starts.items():
            centres = _part_centres(points, members, dim)
            distinct = KDTree(np.unique(centres, axis=0))
            radii = np.minimum(distinct.query(centres, k=2)[0][:, 1], 2.0) / 2
            for rows, centre, radius, maps in zip(members, centres, radii, inner, strict=True):
                start[rows] = centre + maps[dim] * (radius / np.abs(maps[dim]).max())
    return {dim: _stretched(start) for dim, start in starts.items()}, count


def _stretched(start: Array) -> Array:
    span = np.ptp(start, axis=0)
    return (_SPAN * (start - start.min(axis=0)) / np.where(span > 0, span, 1)).astype(np.float32)


def _part_centres(points: Array, members: list[Array], dims: int) -> Array:
    """A few parts go to the ends of the axes, as in umap-learn; more go by their principal components."""
    if len(members) <= 2 * dims:
        axes = np.eye(dims)[: -(-len(members) // 2)]
        return np.vstack([axes, -axes])[: len(members)]
    samples = (rows[:: -(-len(rows) // _ROWS_FOR_A_MEAN)] for rows in members)
    means = np.array([points[rows].mean(axis=0, dtype=np.float64) for rows in samples])
    left, strengths, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    centres = np.zeros((len(members), dims))
    centres[:, : len(strengths)] = (left * strengths)[:, :dims]
    return centres / (np.abs(centres).max() or 1.0)


def _eigenmaps(graph: csr_array, dims: Collection[int], backend: Backend) -> dict[int, Array]:
    n = graph.shape[0]
    solvable = [dim for dim in dims if n >= max(2 * dim, dim + 2)]
    maps = {dim: np.random.default_rng(0).uniform(-1, 1, (n, dim)) for dim in dims if dim not in solvable}
    if solvable:
        for dim, vectors in leading_eigenvectors(graph, solvable, backend=backend).items():
            maps[dim] = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(dim)])
    return maps
