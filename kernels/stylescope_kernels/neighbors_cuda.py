"""Launches `neighbors.cu`. Tensor cores shortlist in float16, and the shortlist is measured in float32."""

from itertools import pairwise

import numpy as np

from stylescope_kernels.backend import Array
from stylescope_kernels.gpu import DeviceArray, Gpu

LONGEST = 128.0  # so that the products of two points stay within float16
TENSOR_CORES_FROM = 2048  # points; for fewer, measuring every pair takes no longer than starting cuBLAS
ROOM = 2048  # for one query's shortlist

_MOST_ENTRIES = 1 << 30
_TILE = 64
_THREADS = 256
_SELECT_THREADS = 128
_ALIGNMENT = 8  # tensor cores want each side of a product to be a multiple of this


def search_cuda(gpu: Gpu, points: Array, queries: Array, count: int) -> tuple[Array, Array]:
    """Indices and squared distances. Points that would overfill the device are searched part by part."""
    most = max(2 * count, gpu.free_bytes() // 2 // (6 * _aligned(points.shape[1]) + 4))
    ends = np.linspace(0, len(points), -(-len(points) // most) + 1).astype(int)
    indices, squares = _search(gpu, points[: ends[1]], queries, count)
    for first, last in pairwise(ends[1:]):
        more, more_squares = _search(gpu, points[first:last], queries, count)
        indices, squares = np.hstack([indices, more + np.int32(first)]), np.hstack([squares, more_squares])
        nearest = np.argsort(squares, axis=1, kind="stable")[:, :count]
        indices, squares = np.take_along_axis(indices, nearest, 1), np.take_along_axis(squares, nearest, 1)
    return indices, squares


def _search(gpu: Gpu, points: Array, queries: Array, count: int) -> tuple[Array, Array]:
    n, dims = len(points), _aligned(points.shape[1])
    indices, squares = (
        np.full((len(queries), count), -1, np.int32),
        np.empty((len(queries), count), np.float32),
    )
    all_points = gpu.upload(_padded(points), np.float32)
    shortlisting = n >= TENSOR_CORES_FROM and count <= _THREADS // 2
    if shortlisting:
        halves = gpu.halves(all_points)
        norms = gpu.upload(np.append(_norms(points), np.full(_aligned(n) - n, 1e30)), np.float32)
    entries = min(_MOST_ENTRIES, gpu.free_bytes() // 8)
    step = max(1, entries // (n + 2 * dims + 2 * count) // _ALIGNMENT) * _ALIGNMENT
    if shortlisting:
        for first in range(0, len(queries), step):
            tile = slice(first, first + step)
            indices[tile], squares[tile] = _rerank(gpu, all_points, halves, norms, n, queries[tile], count)
    left = np.flatnonzero(indices[:, 0] < 0)
    for first in range(0, len(left), step):
        rows = left[first : first + step]
        indices[rows], squares[rows] = _measure_all(gpu, all_points, n, queries[rows], count)
    return indices, squares


def _rerank(
    gpu: Gpu, points: DeviceArray, halves: DeviceArray, norms: DeviceArray, n: int, queries: Array, count: int
) -> tuple[Array, Array]:
    dims, tile = _aligned(queries.shape[1]), gpu.upload(_padded(queries), np.float32)
    dots, query_norms = gpu.products(gpu.halves(tile), halves), gpu.upload(_norms(queries), np.float32)
    # Both factors and their product are rounded to 11 bits, and so may be the parts of a split sum.
    slack = np.float32(4 * 2.0**-11 + (dims + 8) * 2.0**-22)
    found = gpu.empty((len(queries), count), np.int32), gpu.empty((len(queries), count), np.float32)
    gpu.launch(
        "neighbors.rerank",
        (dots, norms, tile, query_norms, points, n, _aligned(n), dims, count, slack, *found),
        blocks=len(queries),
        threads=_THREADS,
        constants=_constants(),
    )
    return gpu.download(found[0]), gpu.download(found[1])


def _measure_all(gpu: Gpu, points: DeviceArray, n: int, queries: Array, count: int) -> tuple[Array, Array]:
    rows, dims = len(queries), _aligned(queries.shape[1])
    tile = gpu.empty((rows, n), np.float32)
    found = gpu.empty((rows, count), np.int32), gpu.empty((rows, count), np.float32)
    gpu.launch(
        "neighbors.squared_distances",
        (gpu.upload(_padded(queries), np.float32), points, rows, n, dims, tile),
        blocks=-(-rows // _TILE) * -(-n // _TILE),
        threads=_THREADS,
        constants=_constants(),
    )
    gpu.launch(
        "neighbors.select_nearest",
        (tile, n, count, *found),
        blocks=rows,
        threads=_SELECT_THREADS,
        constants=_constants(),
    )
    return gpu.download(found[0]), gpu.download(found[1])


def _constants() -> dict[str, object]:
    # FLOOR covers values too small for float16's full precision, in up to 100,000 dimensions.
    return {"THREADS": _THREADS, "ROOM": ROOM, "FLOOR": "0.01f"}


def _norms(points: Array) -> Array:
    return np.einsum("ij,ij->i", points, points)


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def _padded(matrix: Array) -> Array:
    missing = [(0, _aligned(size) - size) for size in matrix.shape]
    return np.pad(matrix, missing) if np.any(missing) else matrix
