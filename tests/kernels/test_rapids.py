"""`backend=rapids` on stand-ins, and its calls against the real packages, which import without a GPU."""

import inspect
import pkgutil
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from stylescope import Corpus, run_study
from stylescope.text.counts import count_ngrams
from stylescope_kernels import selection
from stylescope_kernels.forest import Forest, classify
from stylescope_kernels.kmeans import kmeans
from stylescope_kernels.projection import project
from stylescope_kernels.rapids import ngrams, rapids_neighbors, search
from stylescope_kernels.selection import open_backend
from stylescope_kernels.tsne import tsne
from support import rapids as stand_ins
from support.rapids import calls_of, install_rapids
from support.writers import novels, table, taste, write


@pytest.fixture
def rapids(monkeypatch, emulated):
    install_rapids(monkeypatch)
    return open_backend("rapids")


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_neighbours_of_a_read_only_map_are_exact_in_any_blocks(rapids, monkeypatch, tmp_path, dtype):
    points = normal(203, 9)
    points[::4] = points[0]  # more equal rows than faiss is asked for
    np.save(tmp_path / "points.npy", points.astype(dtype))
    points = np.load(tmp_path / "points.npy", mmap_mode="r")
    truth = cdist(points, points)
    for block_bytes, calls in ((1 << 30, 1), (20_000, 16)):
        monkeypatch.setattr(search, "_BLOCK_BYTES", block_bytes)
        stand_ins.calls.clear()
        indices, distances = rapids_neighbors(points, 10, rapids)
        assert len(calls_of("knn_gpu")) == calls
        assert_array_equal(indices[:, 0], np.arange(203))
        assert np.diff(np.sort(indices)).all()
        assert_allclose(distances, np.sort(truth)[:, :10], rtol=1e-5)
        assert_allclose(distances, np.take_along_axis(truth, indices, 1), rtol=1e-5)


def test_more_neighbours_than_faiss_finds_at_once(rapids, monkeypatch):
    monkeypatch.setattr(search, "_MOST_FOUND", 32)
    points = normal(90, 3)
    assert_array_equal(rapids_neighbors(points, 50, rapids)[0], cdist(points, points).argsort()[:, :50])
    assert max(arguments[3] for arguments, _ in calls_of("knn_gpu")) == 32


def test_nan_is_refused(rapids):
    with pytest.raises(ValueError, match="NaN"):
        rapids_neighbors(np.full((20, 3), np.nan), 5, rapids)


@pytest.mark.parametrize("transform", [False, True])
def test_all_seeds_and_dimensions_share_one_search_and_one_graph(rapids, transform):
    points, fits = normal(60, 5) + 1000 * (np.arange(60) % 2)[:, None], []
    points[:20] = points[20:40]
    options = {"neighbors": 8, "transform": transform, "backend": rapids}
    (found,) = project([points], [2, 3], [4, 9], advance=fits.append, **options)
    assert (len(calls_of("knn_gpu")), len(calls_of("fuzzy_simplicial_set")), sum(fits)) == (1, 1, 4)
    assert len(calls_of("UMAP.transform" if transform else "simplicial_set_embedding")) == 4
    assert (found.parts.max() + 1, found.layouts[3].shape) == (2, (2, 60, 3))
    assert_array_equal(project([points], [2], [9], **options)[0].layouts[2][0], found.layouts[2][1])


def test_k_means_does_not_depend_on_the_unit_and_takes_equal_points(rapids):
    points = normal(200, 2)
    labels = kmeans(np.array([points, 1e-4 * points + 1e4, 0 * points]), 4, backend=rapids)
    assert adjusted_rand_score(labels[0], labels[1]) == 1
    assert not labels[2].any()


@settings(derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck))
@given(
    st.lists(st.text(list("aAİΣé\u0301語😀?\ud800\0 \n\u00a0"), max_size=12), max_size=6), st.integers(1, 40)
)
def test_ngrams_are_those_of_the_cpu_in_any_batches(rapids, monkeypatch, texts, room):
    monkeypatch.setattr(ngrams, "_MOST_CHARACTERS", room)
    found, expected = count_ngrams(texts, (2, 5), rapids), count_ngrams(texts, (2, 5))
    assert list(found) == list(expected)
    for size, counts in expected.items():
        assert list(found[size].terms) == list(counts.terms)
        assert_array_equal(found[size].matrix.toarray(), counts.matrix.toarray(), strict=True)


def test_a_study_uses_every_library_and_agrees_with_the_cpu(rapids, monkeypatch):
    monkeypatch.setattr(selection, "device_fault", lambda *_: None)
    texts = table([*novels(2, 5), write([taste(1)], 6, seed=7, author="Ann", generator="twin")])
    group = (texts["author"] + "_" + texts["generator"]).str.removesuffix("_")
    vectors = {"toy": normal(len(texts), 8) + 9 * np.eye(8)[pd.factorize(group)[0]]}
    corpus = Corpus(texts.assign(group=group, strategy="", source=""), "Toy", language="en", vectors=vectors)
    settings = {"analyses": ["purity", "transfer", "attribution"], "seeds": 2, "cache": None}
    settings |= {"attribution": {"sets": ["amnp"], "trees": 3, "folds": 2}, "transfer": {"folds": 2}}
    found, expected = (run_study(corpus, backend=name, **settings) for name in ("rapids", "cpu"))
    assert (found.run["backend"], found.run["device"]) == ("rapids", "emulated GPU")
    for name in (
        "knn_gpu",
        "simplicial_set_embedding",
        "KMeans.fit_predict",
        "TSNE.fit_transform",
        "Classifier.fit",
    ):
        assert calls_of(name)
    assert {arguments[1] for arguments, _ in calls_of("character_ngrams")} == {2, 3, 4, 5}
    for name in ("purity", "transfer_texts", "attribution_texts", "attribution_features"):
        pd.testing.assert_frame_equal(found.tables[name], expected.tables[name])


@pytest.mark.skipif(
    not find_spec("cuml"), reason="needs cuML, cuDF and faiss-gpu: install the extra 'rapids'"
)
def test_the_real_packages_take_every_call_that_we_make(emulated):
    with pytest.MonkeyPatch.context() as patch:
        install_rapids(patch)
        backend, points = open_backend("rapids"), normal(40, 4)
        points[:20] = points[0]
        for transform in (False, True):
            project([points], [2], [2**32 - 1], transform=transform, backend=backend)
        kmeans(points[None], np.int64(3), backend=backend)
        tsne(points, seed=0, backend=backend)
        classify(points, np.arange(40) % 2, points, Forest(2, 30, 2**32 - 1), backend)
        count_ngrams(["a banana"], [2], backend)
    made = list(stand_ins.calls)
    assert {name for name, _, _ in made} == stand_ins.NAMES

    for name, arguments, keywords in made:
        function = pkgutil.resolve_name(name)
        bound = inspect.signature(function).bind(*arguments, **keywords)
        assert not bound.arguments.get("kwargs"), name
        if name.startswith("cuml") and name.endswith(".__init__"):
            model = pkgutil.resolve_name(name.removesuffix(".__init__"))(**keywords)
            assert keywords.keys() <= model.get_params().keys()
        elif name.endswith(".set_params"):
            model.set_params(**keywords)
        elif name.endswith(("UMAP.fit", "KMeans.fit_predict")):
            # Without its wrapper, which needs a device at once, `fit` first checks settings and neighbours.
            try:
                inspect.unwrap(type(model).fit)(model, stand_ins.float32(arguments[1]))
            except RuntimeError as error:
                assert type(error).__name__ == "CUDARuntimeError"
    _, keywords = calls_of("simplicial_set_embedding")[0]
    assert_allclose(
        (keywords["a"], keywords["b"]), pkgutil.resolve_name("cuml.manifold.umap.find_ab_params")()
    )
