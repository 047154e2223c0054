"""Exact nearest neighbours by Euclidean distance."""

import numpy as np

from stylescope_kernels.backend import Array, Backend, twin_in_place, twin_step, twin_sum_step
from stylescope_kernels.neighbors_cuda import LONGEST, search_cuda

TILE_ENTRIES = 1 << 24  # distances that a thread holds at once
_BLOCK_ENTRIES = 1 << 17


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
    if backend.gpu:
        lists = search_cuda(backend.gpu, [points], count, [points if queries is None else queries])
        return lists.to_host()[0]
    points, queries, unit = normalized(points, queries, backend)
    indices, squares = search_exactly(points, queries, count, backend)
    return indices, np.sqrt(squares, dtype=np.float64) * unit


def search_exactly(points: Array, queries: Array, count: int, backend: Backend) -> tuple[Array, Array]:
    """Indices and squared distances among `normalized` points, found on the CPU."""
    indices = np.empty((len(queries), count), np.int32)
    squares = np.empty((len(queries), count), np.float32)
    norms = np.einsum("ij,ij->i", points, points)

    def search(rows: slice) -> None:
        own, best = queries[rows], np.full((2, *squares[rows].shape), np.inf)
        lengths = np.einsum("ij,ij->i", own, own, dtype=np.float64)
        _select(own @ points.T, (points, norms), (own, lengths), indices[rows], best)
        squares[rows] = best[1]

    # Given a whole matrix and its own transpose, BLAS computes only half of the product.
    whole = len(points) * len(queries) <= TILE_ENTRIES // 4
    tiles = [slice(None)] if whole else backend.slices(len(queries), max(1, TILE_ENTRIES // len(points)))
    backend.map(search, tiles)
    return indices, squares


def normalized(points: Array, queries: Array | None, backend: Backend) -> tuple[Array, Array, float]:
    """Both in float32, centred, and at most LONGEST long; and the unit that they are then measured in.

    Some models' vectors are long and close together, and would lose their neighbours to rounding.
    Rows are read a block at a time, so a mapped matrix is copied only once.
    """

    def blocks(matrix: Array) -> list[slice]:
        step = max(1, _BLOCK_ENTRIES // matrix.shape[1])
        return [slice(first, first + step) for first in range(0, len(matrix), step)]

    def longest(matrix: Array) -> float:
        def of_block(rows: slice) -> float:
            offsets = np.subtract(matrix[rows], centre, order="C")
            return np.sqrt(np.einsum("ij,ij->i", offsets, offsets).max())

        return np.max(backend.map(of_block, blocks(matrix)), initial=0)

    def shrink(matrix: Array) -> Array:
        result = np.empty(matrix.shape, np.float32)
        backend.map(lambda rows: np.multiply(matrix[rows] - centre, 1 / unit, result[rows]), blocks(matrix))
        return result

    totals = backend.map(lambda rows: points[rows].sum(axis=0, dtype=np.float64), blocks(points))
    centre = np.sum(totals, axis=0)[None] / len(points)
    unit = float(np.maximum(longest(points), 0 if queries is None else longest(queries))) / LONGEST or 1.0
    if not np.isfinite(unit):
        raise ValueError("The points hold NaN or infinity.")
    shrunk = shrink(points)
    return shrunk, shrunk if queries is None else shrink(queries), unit


@twin_sum_step
def squared_distance(xs: Array, i: int, ys: Array, j: int) -> float:
    """Between row i of xs and row j of ys, in double precision."""
    total = 0.0
    for axis in range(xs.shape[1]):
        step = np.float64(xs[i, axis]) - ys[j, axis]
        total += step * step
    return total


@twin_step
def _insert(values: Array, indices: Array, value: float, index: int) -> None:
    """Put a value into a sorted list, after its equals, and drop the last."""
    place = len(values) - 1
    while place > 0 and values[place - 1] > value:
        values[place], indices[place] = values[place - 1], indices[place - 1]
        place -= 1
    values[place], indices[place] = value, index


@twin_in_place
def _select(
    dots: Array, among: tuple[Array, Array], asked: tuple[Array, Array], indices: Array, best: Array
) -> None:
    """Shortlist by the expanded square, then measure the shortlist directly.

    `among` and `asked` are the points and the queries, each with its squared lengths. `best` (2, queries,
    count) starts infinite, and gets the bounds and then the squared distances.

    `slack` bounds the rounding of float32 dot products summed in any order. The shortlist therefore
    holds every true neighbour, and the result does not depend on how BLAS did its work.
    """
    (points, norms), (queries, lengths) = among, asked
    slack = (points.shape[1] + 8) * 2.0**-23
    for row in range(len(queries)):
        bounds, squares, nearest = best[0, row], best[1, row], indices[row]
        for j in range(len(points)):
            most = norms[j] * (1 + slack) - 2 * dots[row, j]
            if most < bounds[-1]:
                _insert(bounds, nearest, most, j)
        limit = bounds[-1] + 2 * slack * lengths[row]
        for j in range(len(points)):
            if norms[j] * (1 - slack) - 2 * dots[row, j] <= limit:
                square = squared_distance(queries, row, points, j)
                if square < squares[-1]:
                    _insert(squares, nearest, square, j)
