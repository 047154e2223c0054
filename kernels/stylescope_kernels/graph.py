"""UMAP's fuzzy graph (McInnes et al. 2018, section 3.1), from lists of neighbours."""

import numpy as np
from scipy.sparse import csr_array

from stylescope_kernels.backend import Array, Backend, twin_in_place
from stylescope_kernels.gpu import Gpu
from stylescope_kernels.graph_cuda import BISECTIONS, LEAST_BANDWIDTH, TOLERANCE, fuzzy_graphs
from stylescope_kernels.neighbors_cuda import NeighborLists


def fuzzy_graph(indices: Array, distances: Array, *, backend: Backend) -> csr_array:
    """The symmetric graph (n, n) of points whose neighbours, themselves included, are given (n, k)."""
    if backend.gpu:
        return _on_gpu(backend.gpu, indices, distances, len(indices), symmetric=True)
    weights = _memberships(_in_mean_units(distances), True)
    weights[indices == np.arange(len(indices))[:, None]] = 0
    directed = _as_matrix(indices, weights, len(indices))
    reverse = directed.T.tocsr()
    return directed + reverse - directed * reverse


def query_graph(indices: Array, distances: Array, n_points: int, *, backend: Backend) -> csr_array:
    """How strongly each query belongs with each of the fitted points: (queries, n_points)."""
    if backend.gpu:
        return _on_gpu(backend.gpu, indices, distances, n_points, symmetric=False)
    return _as_matrix(indices, _memberships(_in_mean_units(distances), False), n_points)


def _on_gpu(gpu: Gpu, indices: Array, distances: Array, columns: int, *, symmetric: bool) -> csr_array:
    squares = np.square(_in_mean_units(distances)).astype(np.float32)
    arrays = gpu.upload_together(indices.astype(np.int32), squares, np.ones(1))
    lists = NeighborLists(np.array([0, len(indices)]), *arrays)
    return fuzzy_graphs(gpu, lists, [0], symmetric=symmetric).to_host([columns])[0]


def _as_matrix(indices: Array, weights: Array, columns: int) -> csr_array:
    starts = np.arange(0, indices.size + 1, indices.shape[1])
    matrix = csr_array((weights.ravel(), indices.flatten(), starts), shape=(len(indices), columns))
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def _in_mean_units(distances: Array) -> Array:
    """The weights do not depend on the unit of distance. With a mean of 1, the search starts nearby."""
    return np.ascontiguousarray(distances / (distances.mean() or 1.0), np.float64)


def _memberships(distances: Array, connect_nearest: bool) -> Array:
    """exp(-(d - rho) / sigma), with sigma such that all but a row's first weight sum to log2(k)."""
    weights = np.empty(distances.shape, np.float32)
    _weigh(distances, connect_nearest, weights)
    return weights


@twin_in_place
def _weigh(distances: Array, connect_nearest: bool, weights: Array) -> None:
    n, k = distances.shape
    for i in range(n):
        rho, mean = 0.0, 0.0
        for j in range(k):
            mean += distances[i, j] / k
            if connect_nearest and rho == 0:
                rho = distances[i, j]
        low, high, sigma = 0.0, np.inf, 1.0
        for _ in range(BISECTIONS):
            excess = -np.log2(k)
            for j in range(1, k):
                excess += np.exp(-max(distances[i, j] - rho, 0.0) / sigma)
            if abs(excess) < TOLERANCE:
                break
            if excess > 0:
                high = sigma
            else:
                low = sigma
            sigma = 2 * sigma if high == np.inf else (low + high) / 2
        sigma = max(sigma, LEAST_BANDWIDTH * (mean if rho > 0 else 1.0))
        for j in range(k):
            weights[i, j] = np.exp(-max(distances[i, j] - rho, 0.0) / sigma)
