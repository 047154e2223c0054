import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stylescope_kernels import dispersion
from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import centroid_distances, mean_distances


@pytest.mark.parametrize(("fits", "n", "dims"), [(1, 1, 1), (3, 31, 2), (2, 33, 200), (9, 1248, 3)])
def test_distances_match_the_formula(backend, fits, n, dims):
    rng = np.random.default_rng(n)
    layouts, labels = 30 + rng.normal(size=(fits, n, dims)), rng.choice([2, 5, 11], n)
    expected = [
        [np.linalg.norm(layout[i] - layout[labels == labels[i]].mean(axis=0)) for i in range(n)]
        for layout in layouts
    ]
    assert_allclose(centroid_distances(layouts, labels, backend=backend), expected, rtol=1e-9, atol=1e-12)
    (means,) = mean_distances([layouts], [labels], backend=backend)
    assert_allclose(means, np.mean(expected, axis=0), rtol=1e-9, atol=1e-12)


def test_labels_must_fit(backend):
    with pytest.raises(ValueError, match=r"\(1, 4, 2\).*\(3,\)"):
        mean_distances([np.zeros((1, 4, 2))], [np.zeros(3)], backend=backend)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_any_float_in_any_blocks_gives_the_same_distances(backend, dtype, monkeypatch):
    rng = np.random.default_rng(0)
    layouts, labels = rng.normal(size=(3, 70, 5)).astype(np.float16), rng.integers(4, size=70)
    whole = mean_distances([layouts.astype(np.float64)], [labels], backend=backend)
    monkeypatch.setattr(dispersion, "_BLOCK", 40)
    assert_array_equal(mean_distances([layouts.astype(dtype)], [labels], backend=backend), whole)


def test_with_many_classes_the_axes_take_turns():
    points = np.random.default_rng(0).random((1, 40_000, 900), np.float32)
    found = centroid_distances(points, np.arange(40_000) // 2, backend=Backend())
    assert_allclose(
        found[0, :100:2], np.linalg.norm(points[0, :100:2] - points[0, 1:100:2].astype(float), axis=1) / 2
    )


@pytest.mark.parametrize("memory", [10**9, 100_000, 30_000, 1000])
def test_a_mixed_batch_is_measured_in_as_many_launches_as_fit_or_else_on_the_cpu(emulated, memory):
    rng, backend = np.random.default_rng(1), emulated(memory_bytes=memory)
    first, second = np.repeat([3, 1, 2, 1], 25), rng.integers(5, size=100)
    shapes = [(7, 100, 2), (1, 100, 5), (7, 100, 2), (7, 100, 2), (1, 100, 5), (7, 100, 2)]
    layouts = [rng.normal(size=shape) for shape in shapes]
    labels = [first, first, first, second] + [first] * 2
    expected = [
        centroid_distances(*own, backend=Backend()).mean(axis=0) for own in zip(layouts, labels, strict=True)
    ]
    assert_allclose(mean_distances(layouts, labels, backend=backend), expected, rtol=1e-13)
