"""What a GPU does only for whole studies: many sets of one upload in a batch, and bundled shuffles."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.bundles_cuda import sums_cuda
from stylescope_kernels.conformance.check import Check, within
from stylescope_kernels.gpu import to_host
from stylescope_kernels.graph_cuda import connected_parts, upload_graphs
from stylescope_kernels.projection import project
from stylescope_kernels.resident import Points, keep_sets

_DRAWS = 99


def _forests() -> list[csr_array]:
    """Graphs so sparse that they fall into parts of all sizes."""
    random, graphs = np.random.RandomState(0), []
    for n in (3001, 50):
        heads, tails = random.randint(n, size=(2, 2 * n // 3))
        directed = csr_array((np.ones(len(heads), np.float32), (heads, tails)), shape=(n, n))
        graphs.append(directed + directed.T)
    return graphs


def _parts(backend: Backend) -> Array:
    assert backend.gpu
    return connected_parts(backend.gpu, upload_graphs(backend.gpu, _forests()))


def _parts_by_scipy() -> Array:
    """The first vertex of each vertex's part."""
    firsts: list[int] = []
    for graph in _forests():
        labels = connected_components(graph, directed=False)[1]
        firsts += list(len(firsts) + np.unique(labels, return_index=True)[1][labels])
    return np.array(firsts)


def _batched_against_alone(backend: Backend) -> Array:
    """How far each set's layout moves if it is fitted in a batch from one upload, and not alone."""
    assert backend.gpu
    matrix = np.random.RandomState(1).normal(size=(200, 7))
    sets = [np.arange(199, 60, -1), np.arange(0, 200, 5)]
    kept: Sequence[Points] | None = keep_sets(backend.gpu, [matrix], sets)[0]
    kept = kept or [matrix[rows] for rows in sets]
    together = project(kept, [2], [3], neighbors=4, backend=backend)
    alone = [project([matrix[rows]], [2], [3], neighbors=4, backend=backend)[0] for rows in sets]
    pairs = zip(together, alone, strict=True)
    return np.array([np.abs(to_host(ours.layouts[2]) - to_host(own.layouts[2])).max() for ours, own in pairs])


def _shuffled() -> tuple[Array, Array, Array, Array]:
    """Series, features, bundles of their texts, and orders of the bundles."""
    random = np.random.RandomState(2)
    orders = np.array([random.permutation(33) for _ in range(_DRAWS)], np.uint8)
    return (
        random.normal(size=(3, 231)),
        random.normal(size=(5, 231)),
        random.permutation(231).reshape(33, 7),
        orders,
    )


def _shuffled_sums(backend: Backend) -> Array:
    """The bundles are given twice, so that a later table must add to an earlier one's sums."""
    assert backend.gpu
    series, features, bundles, orders = _shuffled()
    return sums_cuda(backend.gpu, series, features, iter([(bundles, orders)] * 2), _DRAWS) / 2


def _shuffled_sums_by_formula() -> Array:
    series, features, bundles, orders = _shuffled()
    sums = [series[:, bundles.ravel()] @ features[:, bundles[order].ravel()].T for order in orders]
    return np.reshape(sums, (_DRAWS, -1))


CHECKS = [
    Check("unconnected parts", _parts, _parts_by_scipy, within(0), ("cuda",)),
    Check("sets in a batch", _batched_against_alone, lambda: np.zeros(2), within(0), ("cuda",)),
    Check("bundled shuffles", _shuffled_sums, _shuffled_sums_by_formula, within(1e-9), ("cuda",)),
]
