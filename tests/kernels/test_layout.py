"""Layouts are random, so they are judged by quality; against umap-learn's tables in test_stylogen.py."""

from dataclasses import replace
from functools import cache

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import coo_array
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from stylescope_kernels.backend import Backend
from stylescope_kernels.dispersion import centroid_distances
from stylescope_kernels.gpu import to_host
from stylescope_kernels.graph import fuzzy_graph, query_graph
from stylescope_kernels.lanes import WIDTH, blank, load, store
from stylescope_kernels.layout import fit_layouts, transform_layouts
from stylescope_kernels.layout_cpu import SCALE, rough_power
from stylescope_kernels.neighbors import nearest_neighbors
from stylescope_kernels.projection import project
from stylescope_kernels.schedule import B, schedule


def blobs(n, seed=0, clusters=3, apart=1.2):
    rng = np.random.default_rng(seed)
    labels = np.arange(n) % clusters
    return apart * rng.normal(size=(clusters, 8))[labels] + rng.normal(size=(n, 8)), labels


def layouts(datasets, seeds, backend, dims=2, **options):
    return [
        to_host(fit.layouts[dims]) for fit in project(datasets, [dims], seeds, backend=backend, **options)
    ]


def test_the_fast_power_ripples_around_the_true_one():
    @numba.njit
    def apply(rows, lanes):
        for row in range(len(rows)):
            store(rows, row, rough_power(load(rows, row, blank(lanes))))

    x = np.geomspace(2**-20, 2**14, 34 * 50 * WIDTH, dtype=np.float32).reshape(-1, WIDTH)
    found = x.copy()
    apply(found, (0,) * WIDTH)
    ratios = found / SCALE / x.astype(float) ** B
    assert_allclose(ratios, 1, atol=0.065)
    assert_allclose(ratios.reshape(34, -1).mean(axis=1), 1, atol=0.006)  # over each doubling


@pytest.mark.parametrize("dims", [2, 3])
def test_descent_turns_a_random_start_into_a_faithful_layout(backend, dims):
    points, _ = blobs(130)
    plan = schedule(fuzzy_graph(*nearest_neighbors(points, 15, backend=backend), backend=backend))
    start = np.random.default_rng(0).uniform(0, 10, (130, dims))
    (fits,) = fit_layouts([plan], [start], [0, 1], backend=backend)
    assert trustworthiness(points, start) < 0.6
    assert min(trustworthiness(points, fit) for fit in fits) > 0.9
    assert not np.allclose(fits[0], fits[1], atol=0.1)


@pytest.mark.parametrize("transform", [False, True])
def test_a_fit_does_not_depend_on_its_batch_or_the_threads(backend, transform):
    small, large = blobs(20, seed=1)[0], blobs(45, seed=2)[0]
    seeds = list(range(WIDTH + 3))
    _, together = layouts(
        [large, small], seeds, replace(backend, threads=3), transform=transform, neighbors=5
    )
    (alone,) = layouts([small], [WIDTH + 1, 4], replace(backend, threads=1), transform=transform, neighbors=5)
    assert alone.tobytes() == together[[WIDTH + 1, 4]].tobytes()


def test_cuda_threads_may_run_in_any_order_in_a_block_or_on_the_grid(emulated):
    points = [blobs(150)[0]]
    (expected,) = layouts(points, [5], emulated(), transform=True)
    assert_array_equal(layouts(points, [5], emulated(reverse=True), transform=True)[0], expected)
    assert_array_equal(layouts(points, [5], emulated(shared_bytes=1024), transform=True)[0], expected)


@pytest.mark.parametrize("shared_bytes", [1 << 16, 500])
def test_fits_that_overfill_the_device_are_split_and_unchanged(emulated, shared_bytes):
    cpu, seeds, sizes = Backend(), range(40), (20, 40, 12)
    found = [nearest_neighbors(blobs(n)[0], 4, backend=cpu) for n in sizes]
    plans = [replace(schedule(fuzzy_graph(*lists, backend=cpu)), epochs=5) for lists in found]
    queries = [query_graph(*lists, len(lists[0]), backend=cpu) for lists in found]

    def fit_and_transform(backend):
        fitted = fit_layouts(plans, [blobs(n)[0][:, :2] for n in sizes], seeds, backend=backend)
        return fitted + transform_layouts(queries, fitted, seeds, backend=backend)

    small = emulated(
        memory_bytes=16_000, shared_bytes=shared_bytes
    )  # too little to fit a graph's seeds at once
    for split, whole in zip(fit_and_transform(small), fit_and_transform(emulated()), strict=True):
        assert_array_equal(split, whole)


@pytest.mark.parametrize("memory_bytes", [130_000, 400_000])
def test_a_projection_does_not_depend_on_the_devices_memory(emulated, memory_bytes):
    datasets = [blobs(n, seed=n)[0] for n in (140, 30, 45)]
    found, expected = (
        layouts(datasets, [4, 9], backend, transform=True, neighbors=4)
        for backend in (emulated(memory_bytes=memory_bytes), emulated())
    )
    for split, whole in zip(found, expected, strict=True):
        assert_array_equal(split, whole)


def test_a_hub_stays_among_the_thousands_that_pull_it(backend):
    """If their pulls were simply summed, it would be thrown tens of units away."""
    star = coo_array((np.ones(3000, np.float32), (np.zeros(3000, int), np.arange(1, 3001))), (3001, 3001))
    plan = replace(schedule((star + star.T).tocsr()), epochs=12)
    start = np.random.default_rng(0).uniform(0, 10, (3001, 2))
    ((fit,),) = fit_layouts([plan], [start], [0], backend=backend)
    assert np.linalg.norm(fit[0] - fit[1:].mean(axis=0)) < 3


def test_new_points_land_in_their_own_cluster(backend):
    points, labels = blobs(150, apart=3)
    (fitted,) = layouts([points[:120]], [0, 1], backend)
    found = nearest_neighbors(points[:120], 15, queries=points[120:], backend=backend)
    before = fitted.copy()
    (placed,) = transform_layouts(
        [query_graph(*found, 120, backend=backend)], [fitted], [0, 1], backend=backend
    )
    assert_array_equal(fitted, before)
    for old, new in zip(fitted, placed, strict=True):
        assert_array_equal(labels[cdist(new, old).argmin(axis=1)], labels[120:])


@pytest.mark.parametrize("clusters", [2, 7])
def test_an_unconnected_graph_gets_a_finite_layout_with_its_parts_apart(backend, clusters):
    points, labels = blobs(8 * clusters, clusters=clusters, apart=1000)
    (fit,) = project([points], [2], [0], neighbors=6, backend=backend)
    (layout,) = to_host(fit.layouts[2])
    gaps = cdist(layout, layout) + np.diag(np.full(len(points), np.inf))
    assert len(set(fit.parts)) == clusters
    assert_array_equal(labels[gaps.argmin(axis=1)], labels)


def test_one_point_many_times_gives_a_finite_repeatable_layout(backend):
    first, second = layouts([np.ones((140, 4))] * 2, [0], backend, transform=True)
    assert np.isfinite(first).all()
    assert_array_equal(first, second)


def test_tiny_clusters_are_as_wide_as_umap_learn_makes_them(backend):
    """0.641 is the mean distance under umap-learn 0.6.1, with these 64 seeds."""
    points, labels = blobs(20, clusters=2, apart=3)
    found = centroid_distances(layouts([points], range(64), backend)[0], labels, backend=backend)
    assert found.mean() == pytest.approx(0.641, rel=0.03)


@cache
def dispersions(backend, transform):
    points, labels = blobs(120, seed=3, apart=0.8)
    return centroid_distances(
        layouts([points], range(24), backend, transform=transform)[0], labels, backend=backend
    )


@pytest.mark.slow
@pytest.mark.parametrize("transform", [False, True])
def test_dispersion_agrees_with_umap_learn_as_well_as_its_own_seeds_do(backend, transform):
    pytest.importorskip("umap")
    theirs, ours = dispersions(Backend("reference", threads=1), transform), dispersions(backend, transform)
    between_halves = np.corrcoef(theirs[:12].mean(axis=0), theirs[12:].mean(axis=0))[0, 1]
    assert np.corrcoef(ours.mean(axis=0), theirs.mean(axis=0))[0, 1] > between_halves > 0.9
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.05)
    assert ours.std(axis=0).mean() == pytest.approx(theirs.std(axis=0).mean(), rel=0.15)
