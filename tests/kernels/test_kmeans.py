from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score

from stylescope_kernels.backend import Backend
from stylescope_kernels.kmeans import kmeans


@pytest.mark.parametrize(("n", "dims", "clusters"), [(5, 1, 5), (33, 2, 1), (300, 2, 3), (257, 40, 8)])
def test_one_start_gives_scikit_learns_labels(backend, n, dims, clusters):
    points = np.random.default_rng(n).normal(size=(4, n, dims))
    expected = kmeans(points, clusters, starts=1, seed=7, backend=Backend("reference"))
    assert_array_equal(kmeans(points, clusters, starts=1, seed=7, backend=backend), expected)


@pytest.mark.parametrize("dims", [1, 2, 16, 17])
@pytest.mark.parametrize("n", [255, 256, 513, 3000])
def test_the_labels_hold_across_the_cpus_blocks_and_both_of_its_loops(n, dims):
    rng = np.random.default_rng(n + dims)
    points = rng.normal(size=(2, n, dims)) + 3 * rng.integers(2, size=(2, n, dims))
    expected = kmeans(points, 12, starts=1, seed=n, backend=Backend("reference"))
    assert_array_equal(kmeans(points, 12, starts=1, seed=n, backend=Backend()), expected)


def test_several_starts_give_scikit_learns_best_clusters(backend):
    points = np.random.default_rng(0).normal(size=(3, 200, 5))
    expected = kmeans(points, 4, backend=Backend("reference"))
    assert not np.array_equal(expected, kmeans(points, 4, starts=1, backend=Backend("reference")))
    for ours, theirs in zip(kmeans(points, 4, backend=backend), expected, strict=True):
        assert adjusted_rand_score(ours, theirs) == 1


def test_labels_do_not_depend_on_the_batch_or_the_threads(backend):
    points = np.random.default_rng(1).normal(size=(5, 90, 3))
    together = kmeans(points, 3, backend=replace(backend, threads=4))
    assert_array_equal(kmeans(points[3:4], 3, backend=replace(backend, threads=1)), together[3:4])


def test_more_clusters_than_different_points(backend):
    (labels,) = kmeans(np.repeat([[[0.0], [1.0]]], 10, axis=1), 3, backend=backend)
    assert adjusted_rand_score(labels, np.repeat([0, 1], 10)) == 1


@pytest.mark.parametrize(("memory_bytes", "on_device"), [(60_000, True), (10_000, False)])
def test_problems_are_split_to_fit_the_device_or_stay_on_the_host(emulated, memory_bytes, on_device):
    points, small = np.random.default_rng(2).normal(size=(7, 90, 3)), emulated(memory_bytes=memory_bytes)
    assert_array_equal(kmeans(points, 3, backend=small), kmeans(points, 3, backend=Backend()))
    assert bool(small.gpu._modules) == on_device
