"""UMAP's fuzzy graph (McInnes et al. 2018, section 3.1), from lists of neighbours."""

import numpy as np
from scipy.sparse import csr_array

from stylescope_kernels.backend import Array, Backend, twin

_BISECTIONS = 64
_TOLERANCE = 1e-5
_LEAST_BANDWIDTH = 1e-3  # as a share of the mean distance
_THREADS = 128


def fuzzy_graph(indices: Array, distances: Array, *, backend: Backend) -> csr_array:
    """The symmetric graph (n, n) of points whose neighbours, themselves included, are given (n, k)."""
    weights = _memberships(distances, True, backend)
    weights[indices == np.arange(len(indices))[:, None]] = 0
    directed = _as_matrix(indices, weights, len(indices))
    reverse = directed.T.tocsr()
    return directed + reverse - directed * reverse


def query_graph(indices: Array, distances: Array, n_points: int, *, backend: Backend) -> csr_array:
    """How strongly each query belongs with each of the fitted points: (queries, n_points)."""
    return _as_matrix(indices, _memberships(distances, False, backend), n_points)


def _as_matrix(indices: Array, weights: Array, columns: int) -> csr_array:
    starts = np.arange(0, indices.size + 1, indices.shape[1])
    matrix = csr_array((weights.ravel(), indices.flatten(), starts), shape=(len(indices), columns))
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def _memberships(distances: Array, connect_nearest: bool, backend: Backend) -> Array:
    # The weights do not depend on the unit of distance. With a mean of 1, the search starts nearby.
    distances = np.ascontiguousarray(distances / (distances.mean() or 1.0), np.float64)
    if not (gpu := backend.gpu):
        return _memberships_cpu(distances, connect_nearest)
    weights = gpu.empty(distances.shape, np.float32)
    gpu.launch(
        "graph.memberships",
        (gpu.upload(distances, np.float64), *distances.shape, int(connect_nearest), weights),
        blocks=-(-len(distances) // _THREADS),
        threads=_THREADS,
        constants={"BISECTIONS": _BISECTIONS, "TOLERANCE": _TOLERANCE, "LEAST_BANDWIDTH": _LEAST_BANDWIDTH},
    )
    return gpu.download(weights)


@twin
def _memberships_cpu(distances: Array, connect_nearest: bool) -> Array:
    """exp(-(d - rho) / sigma), with sigma such that all but a row's first weight sum to log2(k)."""
    n, k = distances.shape
    weights = np.empty((n, k), np.float32)
    for i in range(n):
        rho, mean = 0.0, 0.0
        for j in range(k):
            mean += distances[i, j] / k
            if connect_nearest and rho == 0:
                rho = distances[i, j]
        low, high, sigma = 0.0, np.inf, 1.0
        for _ in range(_BISECTIONS):
            excess = -np.log2(k)
            for j in range(1, k):
                excess += np.exp(-max(distances[i, j] - rho, 0.0) / sigma)
            if abs(excess) < _TOLERANCE:
                break
            if excess > 0:
                high = sigma
            else:
                low = sigma
            sigma = 2 * sigma if high == np.inf else (low + high) / 2
        sigma = max(sigma, _LEAST_BANDWIDTH * (mean if rho > 0 else 1.0))
        for j in range(k):
            weights[i, j] = np.exp(-max(distances[i, j] - rho, 0.0) / sigma)
    return weights
