"""Nearest neighbours by faiss on the GPU, a block at a time, so that the device need not hold all points."""

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin
from stylescope_kernels.neighbors import normalized, squared_distance

_MOST_FOUND = 2048  # faiss refuses to find more on a GPU
_SPARE = 16  # candidates beyond those wanted, since faiss ranks by a rounded, expanded square
_BLOCK_BYTES = 1 << 32


def rapids_neighbors(points: Array, count: int, backend: Backend) -> tuple[Array, Array]:
    """Indices and distances (n, count), nearest first. Each point is its own first neighbour."""
    import faiss

    assert backend.gpu
    points, _, unit = normalized(points, None, backend)
    (n, width), wanted = points.shape, count + _SPARE
    rows = max(1, min(_BLOCK_BYTES, backend.gpu.free_bytes() // 8) // (4 * width + 12 * wanted))
    step = min(rows, _MOST_FOUND) if wanted > _MOST_FOUND else rows
    indices, distances = np.empty((n, count), np.int64), np.empty((n, count))
    resources = faiss.StandardGpuResources()
    for top in range(0, n, rows):
        queries = points[top : top + rows]
        # Among equal rows a point need not come first, nor be found at all, so it is put there.
        best = selves = np.arange(top, top + len(queries))[:, None]
        squares = np.full(best.shape, -1.0)
        for first in range(0, n, step):
            base = points[first : first + step]
            _, found = faiss.knn_gpu(resources, queries, base, min(wanted, len(base)), device=0)
            found[found + first == selves] = -1
            best = np.hstack([best, found + first])
            squares = np.hstack([squares, _squares(queries, base, found, backend)])
            order = np.lexsort((best, squares))[:, :count]
            best, squares = np.take_along_axis(best, order, 1), np.take_along_axis(squares, order, 1)
        indices[top : top + rows], distances[top : top + rows] = best, np.sqrt(squares.clip(0)) * unit
    return indices, distances


def _squares(queries: Array, base: Array, found: Array, backend: Backend) -> Array:
    """Measured again: by faiss's own distances, equal rows would lie apart."""
    pieces = backend.slices(len(queries))
    return np.concatenate(backend.map(lambda rows: _measure(queries[rows], base, found[rows]), pieces))


@twin
def _measure(queries: Array, base: Array, found: Array) -> Array:
    """Infinite where there is no neighbour, which faiss marks with -1."""
    squares = np.full(found.shape, np.inf)
    for i in range(len(found)):
        for place in range(found.shape[1]):
            if found[i, place] >= 0:
                squares[i, place] = squared_distance(queries, i, base, found[i, place])
    return squares
