import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.sparse.csgraph import laplacian

from stylescope_kernels.backend import Backend
from stylescope_kernels.graph import fuzzy_graph, query_graph
from stylescope_kernels.neighbors import nearest_neighbors
from stylescope_kernels.spectral import spectral_start


def weights_by_formula(indices, distances, connect_nearest):
    weights = np.zeros((len(indices), len(indices)))
    for i, row in enumerate(distances):
        gaps = np.maximum(row - (row[1] if connect_nearest else 0), 0)
        sigma = brentq(lambda s, gaps=gaps: np.exp(-gaps[1:] / s).sum() - np.log2(len(gaps)), 1e-6, 1e3)
        weights[i, indices[i]] = np.exp(-gaps / sigma)
    return weights


@pytest.mark.parametrize("n", [16, 129])
def test_graphs_match_the_formula(backend, n):
    found = nearest_neighbors(np.random.default_rng(n).normal(size=(n, 6)), 15, backend=Backend())
    directed = weights_by_formula(*found, connect_nearest=True) * (1 - np.eye(n))
    union = directed + directed.T - directed * directed.T
    assert_allclose(fuzzy_graph(*found, backend=backend).toarray(), union, atol=2e-5)
    assert_allclose(
        query_graph(*found, n, backend=backend).toarray(), weights_by_formula(*found, False), atol=2e-5
    )


def test_equal_points_belong_together_fully(backend):
    graph = fuzzy_graph(*nearest_neighbors(np.ones((20, 3)), 5, backend=backend), backend=backend)
    assert set(graph.data) == {1.0}
    assert not graph.diagonal().any()


@pytest.mark.parametrize("n", [60, 300])
def test_the_start_is_the_laplacian_eigenmap(n):
    points = np.random.default_rng(0).normal(size=(n, 3)) * [3, 2, 1]
    graph = fuzzy_graph(*nearest_neighbors(points, 15, backend=Backend()), backend=Backend())
    start = spectral_start(graph, points, 3)
    expected = np.linalg.eigh(laplacian(graph.toarray().astype(float), normed=True))[1][:, 1:4]
    assert_allclose(
        [abs(np.corrcoef(a, b)[0, 1]) for a, b in zip(start.T, expected.T, strict=True)], 1, atol=1e-4
    )
    assert_allclose([start.min(axis=0), start.max(axis=0)], [[0] * 3, [10] * 3], atol=1e-5)
