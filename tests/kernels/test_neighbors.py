import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from stylescope_kernels import neighbors
from stylescope_kernels.neighbors import nearest_neighbors


def assert_exact(points, count, backend, queries=None):
    indices, distances = nearest_neighbors(points, count, queries=queries, backend=backend)
    every = cdist(points if queries is None else queries, points)
    assert_array_equal(indices, np.argsort(every, axis=1, kind="stable")[:, :count])
    assert_allclose(distances, np.sort(every, axis=1)[:, :count], rtol=1e-4)


@pytest.mark.parametrize(("n", "dims", "count"), [(1, 1, 1), (31, 3, 31), (65, 17, 15), (200, 130, 15)])
def test_neighbors_match_all_distances(backend, n, dims, count):
    assert_exact(np.random.default_rng(n).normal(size=(n, dims)), count, backend)


def test_queries_in_several_tiles(backend, monkeypatch):
    monkeypatch.setattr(neighbors, "TILE_ENTRIES", 70 * 9)
    rng = np.random.default_rng(0)
    assert_exact(rng.normal(size=(70, 5)), 4, backend, queries=rng.normal(size=(33, 5)))


@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_long_close_vectors_keep_their_neighbors(backend, unit):
    rng = np.random.default_rng(1)
    assert_exact(unit * (30 + 1e-4 * rng.normal(size=(80, 64))), 10, backend)


def test_tight_clusters_far_apart_keep_their_neighbors(backend):
    """Centring does not help here: in float32, the expanded square alone would lose them."""
    rng = np.random.default_rng(2)
    points = np.repeat([[-256.0], [256.0]], 40, axis=0) + rng.normal(size=(80, 32))
    assert_exact(points, 5, backend)


def test_equal_points_are_at_zero_and_in_order(backend):
    points = np.tile(np.random.default_rng(3).normal(size=(3, 40)), (10, 1))
    indices, distances = nearest_neighbors(points, 10, backend=backend)
    assert not distances.any()
    assert_array_equal(indices[4], np.arange(1, 30, 3))


def test_impossible_requests_are_refused(backend):
    with pytest.raises(ValueError, match="5 neighbours among 4"):
        nearest_neighbors(np.zeros((4, 2)), 5, backend=backend)
    with pytest.raises(ValueError, match="NaN"):
        nearest_neighbors(np.array([[0.0], [np.nan]]), 1, backend=backend)
