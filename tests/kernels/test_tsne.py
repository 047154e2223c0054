import numpy as np
import pytest
from sklearn.manifold import TSNE, trustworthiness

from stylescope_kernels.backend import Backend
from stylescope_kernels.tsne import tsne


@pytest.mark.parametrize("n", [14, 120])
def test_a_map_keeps_neighbours_as_well_as_that_of_scikit_learn(n):
    random = np.random.default_rng(0)
    points = random.normal(size=(n, 30)) + random.normal(size=(3, 30))[np.arange(n) % 3]
    peer = TSNE(perplexity=min(30, (n - 1) / 3), max_iter=500, random_state=0, method="exact")
    ours, theirs, chance = (
        trustworthiness(points, places, n_neighbors=4)
        for places in (tsne(points, seed=0, backend=Backend()), peer.fit_transform(points), points[::-1, :2])
    )
    assert ours > theirs - 0.03 > chance


def test_equal_points_give_a_finite_map():
    for points in (np.ones((12, 3)), np.repeat(np.eye(2), [100, 3], axis=0)):
        assert np.isfinite(tsne(points, seed=0, backend=Backend())).all()
