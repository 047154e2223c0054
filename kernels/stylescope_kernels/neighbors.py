"""Exact nearest neighbours by Euclidean distance."""

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin, twin_sum
from stylescope_kernels.gpu import Gpu

TILE_ENTRIES = 1 << 24  # distances held at once, by a thread or by the device
_TILE = 64
_TILE_THREADS = 256
_SELECT_THREADS = 128


def nearest_neighbors(
    points: Array, count: int, *, queries: Array | None = None, backend: Backend
) -> tuple[Array, Array]:
    """The `count` points nearest to each query, nearest first; of equals, the earliest.

    Takes points (n, dims) and queries (m, dims), by default the points themselves, and gives
    indices and distances, both (m, count).
    """
    if not 1 <= count <= len(points):
        raise ValueError(f"Cannot find {count} neighbours among {len(points)} points.")
    if queries is not None and queries.shape[1:] != points.shape[1:]:
        raise ValueError(f"Queries of shape {queries.shape} do not fit points of shape {points.shape}.")
    # Some models' vectors are long and close together. Centred and scaled, they fit float32.
    centre = points.mean(axis=0, dtype=np.float64)
    scale = float(max((points.max(axis=0) - centre).max(), (centre - points.min(axis=0)).max())) or 1.0
    if not np.isfinite(scale):
        raise ValueError("The points hold NaN or infinity.")
    points = _normalize(np.ascontiguousarray(points, np.float64), centre, scale)
    if queries is None:
        queries = points
    else:
        queries = _normalize(np.ascontiguousarray(queries, np.float64), centre, scale)

    indices = np.empty((len(queries), count), np.int32)
    squares = np.empty((len(queries), count), np.float32)
    tile_rows = max(1, TILE_ENTRIES // len(points))
    if backend.gpu:
        _search_cuda(backend.gpu, points, queries, tile_rows, indices, squares)
    else:
        norms = np.einsum("ij,ij->i", points, points)

        def search(rows: slice) -> None:
            _select(queries[rows] @ points.T, points, norms, queries[rows], indices[rows], squares[rows])

        backend.map(search, backend.slices(len(queries), tile_rows))
    return indices, np.sqrt(squares, dtype=np.float64) * scale


@twin
def _normalize(points: Array, centre: Array, scale: float) -> Array:
    result = np.empty(points.shape, np.float32)
    for i in range(points.shape[0]):
        for axis in range(points.shape[1]):
            result[i, axis] = (points[i, axis] - centre[axis]) * (1 / scale)
    return result


@twin_sum
def squared_distance(xs: Array, i: int, ys: Array, j: int) -> float:
    """Between row i of xs and row j of ys, in double precision."""
    total = 0.0
    for axis in range(xs.shape[1]):
        step = np.float64(xs[i, axis]) - ys[j, axis]
        total += step * step
    return total


@twin
def _insert(values: Array, indices: Array, value: float, index: int) -> None:
    """Put a value into a sorted list, after its equals, and drop the last."""
    place = len(values) - 1
    while place > 0 and values[place - 1] > value:
        values[place], indices[place] = values[place - 1], indices[place - 1]
        place -= 1
    values[place], indices[place] = value, index


@twin
def _select(dots: Array, points: Array, norms: Array, queries: Array, indices: Array, squares: Array) -> None:
    """Shortlist by the expanded square, then measure the shortlist directly.

    `slack` bounds the rounding of float32 dot products summed in any order. The shortlist therefore
    holds every true neighbour, and the result does not depend on how BLAS did its work.
    """
    slack = (points.shape[1] + 8) * 2.0**-23
    origin = np.zeros((1, points.shape[1]), np.float32)
    best = np.empty(indices.shape[1])
    for row in range(len(queries)):
        best[:] = np.inf
        for j in range(len(points)):
            most = norms[j] * (1 + slack) - 2 * dots[row, j]
            if most < best[-1]:
                _insert(best, indices[row], most, j)
        limit = best[-1] + 2 * slack * squared_distance(queries, row, origin, np.int64(0))
        best[:] = np.inf
        for j in range(len(points)):
            if norms[j] * (1 - slack) - 2 * dots[row, j] <= limit:
                square = squared_distance(queries, row, points, j)
                if square < best[-1]:
                    _insert(best, indices[row], square, j)
        for place in range(len(best)):
            squares[row, place] = best[place]


def _search_cuda(
    gpu: Gpu, points: Array, queries: Array, tile_rows: int, indices: Array, squares: Array
) -> None:
    (n, dims), count = points.shape, indices.shape[1]
    all_points = gpu.upload(points, np.float32)
    all_queries = all_points if queries is points else gpu.upload(queries, np.float32)
    for first in range(0, len(queries), tile_rows):
        rows = min(tile_rows, len(queries) - first)
        tile = gpu.empty((rows, n), np.float32)
        found, found_squares = gpu.empty((rows, count), np.int32), gpu.empty((rows, count), np.float32)
        gpu.launch(
            "neighbors.squared_distances",
            (all_queries, all_points, first, rows, n, dims, tile),
            blocks=-(-rows // _TILE) * -(-n // _TILE),
            threads=_TILE_THREADS,
        )
        gpu.launch(
            "neighbors.select_nearest",
            (tile, n, count, found, found_squares),
            blocks=rows,
            threads=_SELECT_THREADS,
        )
        indices[first : first + rows] = gpu.download(found)
        squares[first : first + rows] = gpu.download(found_squares)
