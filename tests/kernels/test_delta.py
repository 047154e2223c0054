import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from stylescope_kernels.backend import Backend
from stylescope_kernels.delta import MEASURES, ON_FREQUENCIES, delta_distances


def by_scipy(left, right, measure):
    n = left.shape[1]
    return {
        "cosine": lambda: cdist(left, right, "cosine"),
        "burrows": lambda: cdist(left, right, "cityblock") / n,
        "eder": lambda: (
            cdist(left, right, "cityblock", w=[(n - rank + 2) / n for rank in range(1, n + 1)]) / n
        ),
        "quadratic": lambda: cdist(left, right, "sqeuclidean"),
        "argamon": lambda: cdist(left, right, "euclidean") / n,
        "manhattan": lambda: cdist(left, right, "cityblock"),
        "simple": lambda: cdist(np.sqrt(left), np.sqrt(right), "cityblock"),
        "minmax": lambda: (
            1 - np.minimum(left[:, None], right).sum(axis=2) / np.maximum(left[:, None], right).sum(axis=2)
        ),
    }[measure]()


def random_rows(seed, shape, measure):
    rows = np.random.default_rng(seed).normal(size=shape)
    return abs(rows) if measure in ON_FREQUENCIES else rows


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("texts", "words"), [(1, 1), (3, 2), (31, 15), (33, 17), (70, 100)])
def test_distances_match_scipy(backend, measure, texts, words):
    scores, others = np.split(random_rows(texts, (texts + 37, words), measure), [texts])
    square = delta_distances(scores, measure, backend=backend)
    assert_allclose(square, by_scipy(scores, scores, measure), rtol=1e-12, atol=1e-14)
    assert_array_equal(square, square.T)
    across = delta_distances(scores, measure, others=others, backend=backend)
    assert_allclose(across, by_scipy(scores, others, measure), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize("measure", MEASURES)
def test_equal_rows_are_at_zero_and_equally_far_from_the_rest(backend, measure):
    scores = random_rows(0, (41, 123), measure)
    scores[[6, 39]] = scores[1]
    found = delta_distances(scores, measure, backend=backend)
    assert not found.diagonal().any() and found[1, 6] == found[1, 39] == 0
    assert_array_equal(found[1], found[39])


def test_a_row_of_zeros_is_at_a_right_angle_to_the_others(backend):
    found = delta_distances(np.array([[0.0, 0], [1, 2], [-1, -2]]), "cosine", backend=backend)
    assert_allclose(found, [[0, 1, 1], [1, 0, 2], [1, 2, 0]])


@pytest.mark.parametrize("measure", ["cosine", "burrows"])
def test_threads_change_no_bit(measure):
    scores = np.random.default_rng(0).normal(size=(150, 203))
    one, many = (delta_distances(scores, measure, backend=Backend(threads=threads)) for threads in (1, 7))
    assert_array_equal(one, many)


def test_the_order_of_device_threads_changes_no_bit(emulated):
    scores = np.random.default_rng(0).normal(size=(40, 35))
    found = [delta_distances(scores, "eder", backend=emulated(reverse=reverse)) for reverse in (False, True)]
    assert_array_equal(*found)


@pytest.mark.parametrize(
    ("scores", "measure", "others", "message"),
    [
        (np.ones((2, 2)), "canberra", None, "no Delta measure"),
        (-np.ones((2, 2)), "simple", None, "cannot be negative"),
        (np.ones((2, 0)), "cosine", None, "not .texts, words."),
        (np.ones((2, 2)), "cosine", np.ones((2, 3)), "do not fit"),
        (np.full((2, 2), np.nan), "burrows", None, "NaN"),
    ],
)
def test_bad_arguments_are_refused(scores, measure, others, message):
    with pytest.raises(ValueError, match=message):
        delta_distances(scores, measure, others=others, backend=Backend())


def test_a_small_device_fills_the_matrix_square_by_square(emulated):
    scores = np.random.default_rng(0).normal(size=(50, 6))
    small = emulated(memory_bytes=10_000)
    for others in (None, scores[:37] + 1):
        whole = delta_distances(scores, "burrows", others=others, backend=emulated())
        assert whole.nbytes > 10_000
        assert (delta_distances(scores, "burrows", others=others, backend=small) == whole).all()
