"""Where a layout starts: the graph's Laplacian eigenmap. It is the same for every seed."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import ArpackNoConvergence, eigsh
from scipy.spatial.distance import cdist

from stylescope_kernels.backend import Array

_SPAN = 10.0
_DENSE_UP_TO = 128


def spectral_start(graph: csr_array, points: Array, dims: int) -> Array:
    """Positions (n, dims) that span 0 to 10 on each axis, with unconnected parts set apart."""
    count, parts = connected_components(graph, directed=False)
    if count == 1:
        start = _eigenmap(graph, dims)
    else:
        members = [np.flatnonzero(parts == part) for part in range(count)]
        centres = _part_centres(points, members, dims)
        gaps = cdist(centres, centres)
        radii = np.where(gaps > 0, gaps, 2.0).min(axis=1) / 2
        start = np.empty((len(points), dims))
        for rows, centre, radius in zip(members, centres, radii, strict=True):
            inner = _eigenmap(graph[rows][:, rows], dims)
            start[rows] = centre + inner * (radius / np.abs(inner).max())
    span = np.ptp(start, axis=0)
    return (_SPAN * (start - start.min(axis=0)) / np.where(span > 0, span, 1)).astype(np.float32)


def _part_centres(points: Array, members: list[Array], dims: int) -> Array:
    """A few parts go to the ends of the axes, as in umap-learn; more go by their principal components."""
    if len(members) <= 2 * dims:
        axes = np.eye(dims)[: -(-len(members) // 2)]
        return np.vstack([axes, -axes])[: len(members)]
    means = np.array([points[rows].mean(axis=0, dtype=np.float64) for rows in members])
    left, strengths, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    centres = np.zeros((len(members), dims))
    centres[:, : len(strengths)] = (left * strengths)[:, :dims]
    return centres / (np.abs(centres).max() or 1.0)


def _eigenmap(graph: csr_array, dims: int) -> Array:
    n = graph.shape[0]
    scatter = np.random.default_rng(0).uniform(-1, 1, (n, dims))
    if n < 2 * dims or n <= dims + 1:
        return scatter
    scale = diags_array(graph.sum(axis=0, dtype=np.float64) ** -0.5)
    adjacency = (scale @ graph @ scale).tocsr()
    if n <= max(_DENSE_UP_TO, 4 * dims):
        values, vectors = np.linalg.eigh(adjacency.toarray())
    else:
        try:
            values, vectors = eigsh(
                adjacency, dims + 1, which="LA", ncv=max(2 * dims + 3, 30), tol=1e-6, v0=scatter[:, 0], rng=0
            )
        except ArpackNoConvergence:
            return scatter
    vectors = vectors[:, np.argsort(-values)[1 : dims + 1]]
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(dims)])
