import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from stylescope_kernels import neighbors_approximate
from stylescope_kernels.backend import Backend
from stylescope_kernels.neighbors_approximate import approximate_neighbors
from stylescope_kernels.projection import project

POINTS = np.random.default_rng(0).normal(size=(200, 8))


@pytest.fixture
def descent(monkeypatch):
    """Stands in for pynndescent, which compiles for minutes. It misses `skipped[length]` true neighbours."""

    def search(points, n_neighbors, random_state, n_jobs):
        search.lengths.append(n_neighbors)
        every = cdist(points, points).astype(np.float32)
        order = np.argsort(every, axis=1).astype(np.int32)
        indices = np.delete(order, range(1, 1 + search.skipped[n_neighbors]), axis=1)[:, :n_neighbors]
        indices[search.unfilled, 3:] = -1
        distances = np.where(indices < 0, np.inf, np.take_along_axis(every, indices, 1))
        return SimpleNamespace(neighbor_graph=(indices, distances))

    search.lengths, search.unfilled = [], []
    monkeypatch.setitem(sys.modules, "pynndescent", SimpleNamespace(NNDescent=search))
    return search


@pytest.mark.parametrize(
    ("skipped", "recall"), [({15: 1}, 13 / 14), ({15: 2, 30: 0}, 1), ({15: 9, 30: 8}, None)]
)
def test_lists_grow_until_recall_is_enough_or_the_exact_search_is_quicker(
    descent, monkeypatch, skipped, recall
):
    monkeypatch.setattr(neighbors_approximate, "EXACT_UP_TO", 40)
    descent.skipped = skipped
    approximate, exact = project([POINTS, POINTS[:40]], [2], [0], backend=Backend())
    assert (approximate.recall, exact.recall) == (pytest.approx(recall), None)
    assert descent.lengths == list(skipped)


def test_unfilled_lists_are_searched_exactly(descent):
    descent.skipped, descent.unfilled = {15: 0}, [4, 9]
    indices, distances, _ = approximate_neighbors(POINTS, 15, 15, backend=Backend())
    assert_array_equal(indices, np.argsort(cdist(POINTS, POINTS), axis=1)[:, :15])
    assert_allclose(distances, np.sort(cdist(POINTS, POINTS), axis=1)[:, :15], rtol=1e-5)


@pytest.mark.slow
def test_pynndescent_has_the_recall_that_is_reported_at_any_thread_count():
    points = 30 + 1e-3 * np.random.default_rng(1).normal(size=(3000, 24))
    indices, distances, recall = approximate_neighbors(points, 15, 15, backend=Backend(threads=1))
    every = cdist(points, points)
    truth = np.argsort(every, axis=1)[:, 1:15]
    share = np.mean([np.isin(true, found) for true, found in zip(truth, indices, strict=True)])
    assert 0.9 <= recall == pytest.approx(share, abs=0.015)
    assert_allclose(distances, np.take_along_axis(every, indices, 1), rtol=1e-4)
    assert_array_equal(approximate_neighbors(points, 15, 15, backend=Backend(threads=2))[0], indices)
