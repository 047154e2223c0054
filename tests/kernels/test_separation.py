import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from stylescope_kernels import gpu
from stylescope_kernels.backend import Backend
from stylescope_kernels.conformance.styles import separation_by_triples
from stylescope_kernels.gpu import DeviceError
from stylescope_kernels.separation import MOST_FOLDS, MOST_TEXTS, Labels, separation
from support.emulator import backend_on, emulated_device


def sample(sizes, folds=4):
    """Vectors of 16 signs, which tie often, and which rounding leaves as they are."""
    rng, n = np.random.default_rng(0), sum(sizes)
    styles, contents = rng.integers(3, size=n), rng.integers(2 * folds, size=n)
    labels = Labels(np.repeat(range(len(sizes)), sizes), styles, contents, contents % folds)
    return [np.sign(rng.normal(size=(n, 16)) + pull * np.eye(16)[styles]) for pull in (0, 3)], labels


@pytest.mark.parametrize("sizes", [[1], [2, 31, 0, 33], [64], [257]])
def test_the_shares_match_a_count_of_every_triple(backend, sizes):
    models, labels = sample(sizes)
    found = separation(models, labels, backend=backend)
    assert_allclose(found, separation_by_triples(models, labels), atol=1e-6)


def test_the_first_share_is_the_mean_area_under_each_texts_roc_curve():
    vectors, styles = np.random.default_rng(0).normal(size=(40, 50)), np.arange(40) % 2
    vectors[:, 0] += 3 * styles
    cosines = vectors @ vectors.T / np.linalg.norm(vectors, axis=1)
    areas = [roc_auc_score(np.delete(styles == styles[i], i), np.delete(cosines[i], i)) for i in range(40)]
    found = separation([vectors], Labels(0 * styles, styles, np.arange(40), styles), backend=Backend())
    assert found[0, 0, -1] == pytest.approx(np.mean(areas), abs=1e-3)
    assert np.isnan(found[0, 1]).all()


def test_equal_vectors_and_zeros_tie(backend):
    contents, styles = np.divmod(np.arange(33), 3)
    topics = np.random.default_rng(0).normal(size=(11, 301)).astype(np.float32)[contents]
    found = separation([topics, 0 * topics], Labels(0 * styles, styles, contents, contents), backend=backend)
    assert_allclose(found[..., -1], [[0.5, 0], [0.5, 0.5]])


@pytest.mark.parametrize("memory_bytes", [10**9, 50_000])
def test_a_gpu_of_any_size_gives_the_cpus_bits_with_one_transfer_each_way(emulated, memory_bytes):
    labels = sample([50, 90], MOST_FOLDS)[1]
    models = [np.random.default_rng(0).normal(size=(140, dims)) for dims in (3, 500)]
    device = emulated_device(memory_bytes=memory_bytes)
    found = separation(models, labels, backend=backend_on(device))
    assert_array_equal(found, separation(models, labels, backend=Backend(threads=1)))
    assert device.traffic["uploads"] == device.traffic["downloads"] == (memory_bytes == 10**9)


def test_a_gpu_that_has_gone_wrong_is_caught(emulated, monkeypatch):
    fault = "under[0] + seen[0]", "2 * seen[0]"
    monkeypatch.setattr(gpu, "source", lambda stem, source=gpu.source: source(stem).replace(*fault))
    with pytest.raises(DeviceError, match="style scores"):
        separation(*sample([40]), backend=emulated())


def test_a_block_that_is_too_large_is_refused():
    with pytest.raises(ValueError, match="4097"):
        separation(*sample([MOST_TEXTS + 1]), backend=Backend())
