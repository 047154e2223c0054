"""Stand-ins for cuML 26.10, cuDF 26.10 and faiss-gpu that run on the CPU.

They refuse what the real packages refuse and keep their awkward habits. Every call is noted, so that where
the real packages are installed it can be made again on them. The neighbours are faiss-cpu's, k-means, t-SNE
and forests are scikit-learn's, and UMAP's descent is our CPU kernel: nothing here shows how well cuML does.
"""

import sys
from contextlib import nullcontext
from functools import wraps
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import coo_matrix
from sklearn import cluster, ensemble, manifold

from stylescope_kernels.backend import Backend
from stylescope_kernels.graph import fuzzy_graph, query_graph
from stylescope_kernels.layout import fit_layouts, transform_layouts
from stylescope_kernels.neighbors import nearest_neighbors
from stylescope_kernels.schedule import A, B, schedule
from support.device import Buffer
from support.emulator import cupy_module, emulated_device

CPU = Backend(threads=1)
NAMES = set()
calls = []


def real(name):
    """Note each call as (the real function's name, arguments, keywords)."""
    NAMES.add(name)

    def decorate(function):
        @wraps(function)
        def noted(*arguments, **keywords):
            calls.append((name, arguments, keywords))
            return function(*arguments, **keywords)

        return noted

    return decorate


def calls_of(name):
    return [(arguments, keywords) for called, arguments, keywords in calls if called.endswith(name)]


def float32(array):
    array = np.asarray(array.array if isinstance(array, Buffer) else array, np.float32)
    if array.ndim != 2 or not np.isfinite(array).all():
        raise ValueError("Expected a finite 2D array")
    return array


def graph_of(indices, distances, count):
    if indices.shape != distances.shape or indices.shape[1] < count:
        raise ValueError("Precomputed KNN data has too few neighbors")
    if (indices[:, 0] != np.arange(len(indices))).any():
        raise ValueError("Expected indices and distances to include self references")
    assert indices.min() >= 0, "cuML would read out of bounds"
    return fuzzy_graph(indices[:, :count], float32(distances)[:, :count].astype(float), backend=CPU)


class DeviceGraph:
    def __init__(self, held):
        self.held = held

    @real("cupyx.scipy.sparse.coo_matrix.get")
    def get(self):
        return coo_matrix(self.held, copy=True)


@real("cuml.manifold.umap.fuzzy_simplicial_set")
def fuzzy_simplicial_set(X, n_neighbors, random_state=None, knn_indices=None, knn_dists=None):
    assert knn_indices.shape == (len(float32(X)), n_neighbors), "cuML would read out of bounds"
    return DeviceGraph(graph_of(knn_indices, knn_dists, n_neighbors))


def descend(graph, rows, n_components, a, b, init, random_state, force_serial_epochs):
    if float32(init).shape != (rows, n_components):
        raise ValueError(f"Expected `init` with shape {(rows, n_components)}")
    if force_serial_epochs and n_components > 512:
        raise ValueError("force_serial_epochs=True is only supported for n_components <= 512")
    assert (a, b) == (A, B) and 0 <= random_state < 2**32
    (layouts,) = fit_layouts([schedule(graph)], [float32(init)], [random_state], backend=CPU)
    if isinstance(init, Buffer):
        init.array[:] = layouts[0]
    return layouts[0]


@real("cuml.manifold.umap.simplicial_set_embedding")
def simplicial_set_embedding(data, graph, **options):
    return descend(graph.held, len(float32(data)), **options)


class UMAP:
    @real("cuml.manifold.umap.UMAP.__init__")
    def __init__(self, *, n_neighbors, precomputed_knn, hash_input=False, **options):
        self.count, self.found, self.hash_input, self.options = (
            n_neighbors,
            precomputed_knn,
            hash_input,
            options,
        )

    @real("cuml.manifold.umap.UMAP.set_params")
    def set_params(self, **options):
        self.options |= options
        return self

    @real("cuml.manifold.umap.UMAP.fit")
    def fit(self, X):
        assert isinstance(self.found, tuple), "cuML would take it for a square matrix"
        self.rows = float32(X)
        self.layout = descend(graph_of(*self.found, self.count), len(self.rows), **self.options)
        return self

    @real("cuml.manifold.umap.UMAP.transform")
    def transform(self, X):
        if self.hash_input and np.array_equal(float32(X), self.rows):
            return self.layout
        found = nearest_neighbors(self.rows, self.count, queries=float32(X), backend=CPU)
        graph = query_graph(*found, len(self.rows), backend=CPU)
        return transform_layouts([graph], [self.layout[None]], [self.options["random_state"]], backend=CPU)[
            0
        ][0]


class KMeans:
    @real("cuml.cluster.KMeans.__init__")
    def __init__(self, *, n_clusters, random_state, output_type, init="scalable-k-means++", n_init="auto"):
        # One seed does not give scikit-learn's clusters.
        self.model = cluster.KMeans(n_clusters, init=init, n_init=n_init, random_state=random_state + 1)

    @real("cuml.cluster.KMeans.fit_predict")
    def fit_predict(self, X):
        # cuML's tolerance is absolute.
        return self.model.set_params(tol=1e-4 / float32(X).var(axis=0).mean()).fit_predict(float32(X))


class TSNE:
    @real("cuml.manifold.TSNE.__init__")
    def __init__(self, *, method, learning_rate_method, learning_rate, n_neighbors, output_type, **options):
        assert method == "fft" and learning_rate_method == "none" and n_neighbors > 3 * options["perplexity"]
        self.model = manifold.TSNE(learning_rate=learning_rate / 4, **options)

    @real("cuml.manifold.TSNE.fit_transform")
    def fit_transform(self, X):
        return self.model.fit_transform(float32(X))


class RandomForestClassifier:
    @real("cuml.ensemble.RandomForestClassifier.__init__")
    def __init__(self, *, max_samples, n_bins, n_streams, output_type, **options):
        assert isinstance(max_samples, float) and 0 < max_samples <= 1, "cuML takes only a share"
        self.share, self.model = max_samples, ensemble.RandomForestClassifier(**options)

    @real("cuml.ensemble.RandomForestClassifier.fit")
    def fit(self, X, y):
        self.model.set_params(max_samples=round(self.share * len(y))).fit(float32(X), y)
        self.feature_importances_ = self.model.feature_importances_
        return self

    @real("cuml.ensemble.RandomForestClassifier.predict")
    def predict(self, X):
        return self.model.predict(float32(X))


class Series:
    """Holds a pandas Series, and offers only what is known to behave the same in cuDF."""

    @real("cudf.Series.__init__")
    def __init__(self, data):
        self.held = pd.Series(pa.array(data).to_pylist(), dtype=object)

    @classmethod
    def holding(cls, series):
        made = object.__new__(cls)
        made.held = series
        return made

    @property
    def str(self):
        return Strings(self.held)

    @real("cudf.Series.reset_index")
    def reset_index(self, name):
        return DataFrame(self.held.reset_index(name=name))

    @real("cudf.Series.factorize")
    def factorize(self):
        encoded = pa.array(self.held).dictionary_encode()
        return emulated_device().holding(encoded.indices.to_numpy().astype(np.int64)), Index(
            encoded.dictionary
        )

    @real("cudf.Series.to_numpy")
    def to_numpy(self):
        return self.held.to_numpy()


class Index:
    def __init__(self, held):
        self.held = held

    @real("cudf.Index.to_arrow")
    def to_arrow(self):
        return self.held


class Strings:
    def __init__(self, held):
        self.held = held

    @real("cudf.core.accessors.string.StringMethods.character_ngrams")
    def character_ngrams(self, n):
        grams = self.held.map(lambda text: [text[at : at + n] for at in range(len(text) - n + 1)])
        if n < 2 or not grams.map(len).any():
            raise RuntimeError("Insufficient number of characters in each string to generate ngrams")
        return Series.holding(grams[grams.map(len) > 0].explode())


class DataFrame:
    def __init__(self, held):
        self.held = held

    def __getitem__(self, name):
        return Series.holding(self.held[name])

    def __setitem__(self, name, values):
        self.held[name] = values.array

    @real("cudf.DataFrame.groupby")
    def groupby(self, by):
        return GroupBy(self.held.groupby(by))


class GroupBy:
    def __init__(self, held):
        self.held = held

    @real("cudf.core.groupby.groupby.DataFrameGroupBy.size")
    def size(self):
        # Groups come in no particular order.
        return Series.holding(self.held.size().sample(frac=1, random_state=0))


def fake_faiss():
    faiss = pytest.importorskip("faiss", reason="needs faiss-cpu: install the extra 'dev'")

    @real("faiss.knn_gpu")
    def knn_gpu(res, xq, xb, k, device=-1):
        if xq.dtype != np.float32 or xb.dtype != np.float32:
            raise TypeError("xq must be f32 or f16")
        if k > 2048:
            raise RuntimeError("GPU index only supports min/max-K selection up to 2048")
        return faiss.knn(xq, xb, k)

    return {
        "knn_gpu": knn_gpu,
        "StandardGpuResources": real("faiss.StandardGpuResources")(lambda: object()),
        "get_num_gpus": real("faiss.get_num_gpus")(lambda: 1),
    }


def install(monkeypatch, contents):
    for name, members in contents.items():
        module = ModuleType(name)
        vars(module).update(members, __spec__=ModuleSpec(name, None))
        monkeypatch.setitem(sys.modules, name, module)


def install_cupy(monkeypatch, **options):
    monkeypatch.setitem(sys.modules, "cupy", cupy_module(emulated_device(**options)))
    return sys.modules["cupy"]


def install_rapids(monkeypatch, **options):
    """Put the stand-ins, and the emulator as CuPy, where an import finds them."""
    calls.clear()
    umap = {
        function.__name__: function for function in (UMAP, fuzzy_simplicial_set, simplicial_set_embedding)
    }
    contents = {
        "faiss": fake_faiss(),
        "cudf": {"Series": Series, "DataFrame": DataFrame, "Index": Index},
        "cuml": {"using_output_type": real("cuml.using_output_type")(lambda kind: nullcontext())},
        "cuml.cluster": {"KMeans": KMeans},
        "cuml.ensemble": {"RandomForestClassifier": RandomForestClassifier},
        "cuml.manifold": {"TSNE": TSNE},
        "cuml.manifold.umap": umap,
    }
    install(monkeypatch, contents)
    install_cupy(monkeypatch, **options)
