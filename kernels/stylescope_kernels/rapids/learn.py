"""cuML's UMAP, k-means, t-SNE and forests, set to follow umap-learn and scikit-learn."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.neighbors import normalized
from stylescope_kernels.rapids.search import rapids_neighbors
from stylescope_kernels.schedule import JITTER, A, B
from stylescope_kernels.start import spectral_starts

_MOST_SERIAL_DIMS = 512
_MOST_BINS = 128


def rapids_umap(
    datasets: Sequence[Array],
    dims: Sequence[int],
    seeds: Sequence[int],
    neighbors: int,
    transform: bool,
    backend: Backend,
    advance: Callable[[int], None],
) -> list[tuple[dict[int, Array], Array]]:
    """Each dataset's layouts by dimension, and its points' parts. All seeds share neighbours and start."""
    import cuml

    with cuml.using_output_type("numpy"):
        return [_project(points, dims, seeds, neighbors, transform, backend, advance) for points in datasets]


def _project(
    points: Array,
    dims: Sequence[int],
    seeds: Sequence[int],
    neighbors: int,
    transform: bool,
    backend: Backend,
    advance: Callable[[int], None],
) -> tuple[dict[int, Array], Array]:
    from cuml.manifold.umap import UMAP, simplicial_set_embedding

    assert backend.gpu
    found = _for_cuml(*rapids_neighbors(points, neighbors, backend))
    graph, on_host = _graph(*found)
    # cuML would find its own start again for every seed, and does not set unconnected parts apart.
    with threadpool_limits(1, "blas"):
        starts, parts = spectral_starts(on_host, points, dims, backend=backend)
    rows = backend.gpu.upload(normalized(points, None, backend)[0], np.float32) if transform else None
    layouts = {dim: np.empty((len(seeds), len(points), dim), np.float32) for dim in dims}
    for dim, (lane, seed) in product(dims, enumerate(seeds)):
        start = starts[dim] + np.random.default_rng(seed).normal(0, JITTER, starts[dim].shape)
        options = {
            "n_components": dim,
            "a": A,
            "b": B,
            "init": start.astype(np.float32),  # on the host: an array on the device is overwritten
            "random_state": int(seed),
            # It keeps points from flying off, and cuML turns it on only for a start of its own.
            "force_serial_epochs": dim <= _MOST_SERIAL_DIMS,
        }
        if transform:
            # Only the estimator can transform. With hash_input it would hand back the fit.
            model = UMAP(n_neighbors=neighbors, precomputed_knn=found, hash_input=False, **options).fit(rows)
            layouts[dim][lane] = model.set_params(force_serial_epochs=None).transform(rows)
        else:
            layouts[dim][lane] = simplicial_set_embedding(_no_data(len(points)), graph, **options)
        advance(1)
    return layouts, parts


def rapids_graph(indices: Array, distances: Array) -> csr_array:
    """As `fuzzy_graph`, for the neighbours that `rapids_neighbors` gives."""
    return _graph(*_for_cuml(indices, distances))[1]


def _for_cuml(indices: Array, distances: Array) -> tuple[Array, Array]:
    # The weights do not depend on the unit of distance. With a mean of 1, float32 holds them.
    return indices, (distances / (distances.mean() or 1.0)).astype(np.float32)


def _graph(indices: Array, distances: Array) -> tuple[Any, csr_array]:
    """The fuzzy graph on the device, and a copy on the host."""
    from cuml.manifold.umap import fuzzy_simplicial_set

    n, count = indices.shape
    graph = fuzzy_simplicial_set(_no_data(n), count, random_state=0, knn_indices=indices, knn_dists=distances)
    on_host = csr_array(graph.get())
    on_host.eliminate_zeros()
    return graph, on_host


def _no_data(n: int) -> Array:
    """Given neighbours or a graph, cuML reads only the data's length, but would still upload all of it."""
    return np.zeros((n, 1), np.float32)


def rapids_kmeans(points: Array, clusters: int, starts: int, seed: int, backend: Backend) -> Array:
    """Labels (problems, n) for points (problems, n, dims)."""
    from cuml.cluster import KMeans

    labels = np.zeros(points.shape[:2], np.int32)
    for problem, rows in enumerate(points):
        rows = normalized(rows, None, backend)[0]
        # scikit-learn takes its tolerance as a share of the mean variance, and cuML as it stands.
        if variance := float(np.einsum("ij,ij->i", rows, rows).sum(dtype=np.float64)) / rows.size:
            rows /= variance**0.5
            model = KMeans(
                n_clusters=int(clusters),
                init="k-means++",
                n_init=starts,
                random_state=seed,
                output_type="numpy",
            )
            labels[problem] = model.fit_predict(rows)
    return labels


def rapids_tsne(points: Array, perplexity: float, iterations: int, seed: int) -> Array:
    """A map (n, 2) of points (n, dims)."""
    from cuml.manifold import TSNE

    model = TSNE(
        perplexity=perplexity,
        max_iter=iterations,
        init="pca",
        method="fft",  # barnes_hut can hang, and does not repeat itself
        # The default, "adaptive", would overwrite the next two. The rate is scikit-learn's, in cuML's unit.
        learning_rate_method="none",
        learning_rate=max(len(points) / 12, 200.0),
        n_neighbors=min(len(points), int(3 * perplexity) + 2),
        random_state=seed,
        output_type="numpy",
    )
    return model.fit_transform(points.astype(np.float32))


def rapids_forest(
    known: Array, classes: Array, asked: Array, trees: int, drawn: int, seed: int
) -> tuple[Array, Array]:
    """The class of each asked text, and each feature's importance. cuML cuts only between quantiles."""
    from cuml.ensemble import RandomForestClassifier

    model = RandomForestClassifier(
        n_estimators=trees,
        class_weight="balanced",
        max_samples=drawn / len(known),
        n_bins=min(len(known), _MOST_BINS),
        n_streams=1,  # With more, a seed need not give the same trees.
        random_state=seed,
        output_type="numpy",
    ).fit(known, classes.astype(np.int32))
    return model.predict(asked), np.nan_to_num(np.asarray(model.feature_importances_, float))
