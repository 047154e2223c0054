import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq

from stylescope_kernels.backend import Backend
from stylescope_kernels.graph import fuzzy_graph, query_graph
from stylescope_kernels.neighbors import nearest_neighbors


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
