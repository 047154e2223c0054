from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import block_diag, csr_array, diags_array
from scipy.sparse.csgraph import connected_components, laplacian
from scipy.spatial.distance import cdist

from stylescope_kernels import spectral
from stylescope_kernels.backend import Backend
from stylescope_kernels.graph import fuzzy_graph
from stylescope_kernels.neighbors import nearest_neighbors
from stylescope_kernels.start import spectral_starts


def cloud(n):
    points = np.random.default_rng(0).normal(size=(n, 3)) * [3, 2, 1]
    return fuzzy_graph(*nearest_neighbors(points, 15, backend=Backend()), backend=Backend()), points


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(spectral, "SHARED_FROM", 0)


@pytest.mark.parametrize(("n", "dims"), [(60, 3), (300, 3), (300, 10), (400, 12)])
def test_the_start_is_the_laplacian_eigenmap(backend, as_if_large, n, dims):
    graph, points = cloud(n)
    starts, parts = spectral_starts(graph, points, [dims], backend=backend)
    expected = np.linalg.eigh(laplacian(graph.toarray().astype(float), normed=True))[1][:, 1 : dims + 1]
    assert_allclose(abs(np.corrcoef(starts[dims].T, expected.T).diagonal(dims)), 1, atol=1e-4)
    assert_allclose(
        [starts[dims].min(axis=0), starts[dims].max(axis=0)], [[0] * dims, [10] * dims], atol=1e-5
    )
    assert not parts.any()


def test_a_long_chain_with_close_eigenvalues_gives_its_cosines(backend):
    """The worst case for an iteration: the first gap is 1e-6."""
    n = 2000
    chain = csr_array(diags_array([np.ones(n - 1)] * 2, offsets=[-1, 1]))
    found = spectral_starts(chain, np.zeros((n, 1)), [2], backend=backend)[0][2]
    expected = np.cos(np.pi * np.outer([1, 2], np.linspace(0, 1, n)))
    assert abs(np.corrcoef(found.T, expected).diagonal(2)).min() > 0.99


def test_a_start_does_not_depend_on_the_other_dimensions_or_the_threads(backend, as_if_large):
    graph, points = cloud(300)
    alone, _ = spectral_starts(graph, points, [2], backend=replace(backend, threads=1))
    among, _ = spectral_starts(graph, points, [10, 2, 12], backend=replace(backend, threads=3))
    assert_array_equal(alone[2], among[2])


def test_parts_of_all_sizes_each_start_at_their_own_eigenmap(backend):
    graphs = [cloud(n)[0] for n in (300, 40, 150)]
    order = np.random.default_rng(2).permutation(490)
    mixed = csr_array(block_diag(graphs))[order][:, order].sorted_indices()
    starts, parts = spectral_starts(mixed, np.zeros((490, 1)), [2], backend=backend)
    assert len(set(zip(parts, connected_components(mixed)[1], strict=True))) == parts.max() + 1 == 3
    for graph, found in zip(graphs, np.split(starts[2][np.argsort(order)], [300, 340]), strict=True):
        expected = np.linalg.eigh(laplacian(graph.toarray().astype(float), normed=True))[1][:, 1:3]
        assert_allclose(abs(np.corrcoef(found.T, expected.T).diagonal(2)), 1, atol=1e-4)


def test_hundreds_of_parts_start_apart(backend):
    rng = np.random.default_rng(1)
    labels = rng.permutation(np.arange(1500) % 300)
    points = 1e5 * rng.normal(size=(300, 2))[labels] + rng.normal(size=(1500, 2))
    graph = fuzzy_graph(*nearest_neighbors(points, 5, backend=Backend()), backend=Backend())
    starts, parts = spectral_starts(graph, points, [2], backend=backend)
    centres = np.array([starts[2][labels == part].mean(axis=0) for part in range(300)])
    assert parts.max() + 1 == 300
    assert (cdist(starts[2], centres).argmin(axis=1) == labels).mean() > 0.9
