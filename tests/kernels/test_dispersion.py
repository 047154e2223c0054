import numpy as np
import pytest
from numpy.testing import assert_allclose

from stylescope_kernels.dispersion import centroid_distances


@pytest.mark.parametrize(("fits", "n", "dims"), [(1, 1, 1), (3, 31, 2), (2, 33, 200), (9, 1248, 3)])
def test_distances_match_the_formula(backend, fits, n, dims):
    rng = np.random.default_rng(n)
    layouts, labels = 30 + rng.normal(size=(fits, n, dims)), rng.choice([2, 5, 11], n)
    expected = [
        [np.linalg.norm(layout[i] - layout[labels == labels[i]].mean(axis=0)) for i in range(n)]
        for layout in layouts
    ]
    assert_allclose(centroid_distances(layouts, labels, backend=backend), expected, rtol=1e-9, atol=1e-12)


def test_labels_must_fit(backend):
    with pytest.raises(ValueError, match=r"\(1, 4, 2\).*\(3,\)"):
        centroid_distances(np.zeros((1, 4, 2)), np.zeros(3), backend=backend)
