import numpy as np
from numpy.testing import assert_allclose
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from stylescope.methods.clusters import agreement, coverage_ellipse


def test_purity_and_the_rand_index_match_scikit_learn():
    *clusters, classes = np.random.default_rng(0).integers(0, 4, (6, 50))
    purities, aris = agreement(np.array(clusters), classes)
    assert_allclose(purities, [contingency_matrix(classes, row).max(axis=0).sum() / 50 for row in clusters])
    assert_allclose(aris, [adjusted_rand_score(classes, row) for row in clusters], atol=1e-12)


def test_an_ellipse_holds_four_fifths_of_its_points():
    points = np.random.default_rng(0).lognormal(size=(95, 2)) @ [[3, 1], [0, 1]]
    x, y, width, height, angle = coverage_ellipse(points)
    turned = ((points - [x, y]) @ [1, 1j]) * np.exp(-1j * np.radians(angle))
    assert (np.hypot(2 * turned.real / width, 2 * turned.imag / height) <= 1 + 1e-9).sum() == 76
