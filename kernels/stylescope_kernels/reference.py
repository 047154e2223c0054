"""The yardstick: umap-learn and scikit-learn behind the kernels' own interfaces."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from stylescope_kernels.backend import Array


def reference_umap(
    datasets: Sequence[Array],
    dims: Sequence[int],
    seeds: Sequence[int],
    neighbors: int,
    transform: bool,
    processes: int,
    advance: Callable[[int], None],
) -> list[tuple[dict[int, Array], Array]]:
    """Each dataset's layouts by dimension, and its points' parts. A seeded fit uses a single core."""
    from joblib import Parallel, delayed

    fits = Parallel(processes, return_as="generator")(
        delayed(_fit)(points, dim, seed, neighbors, transform)
        for points, dim, seed in product(datasets, dims, seeds)
    )
    results = []
    for points in datasets:
        layouts = {dim: np.empty((len(seeds), len(points), dim), np.float32) for dim in dims}
        for dim, lane in product(dims, range(len(seeds))):
            layouts[dim][lane], parts = next(fits)
            advance(1)
        results.append((layouts, parts))
    return results


def _fit(points: Array, dims: int, seed: int, neighbors: int, transform: bool) -> tuple[Array, Array]:
    from umap import UMAP

    model = UMAP(
        n_neighbors=neighbors, n_components=dims, random_state=seed, n_jobs=1, compatibility_layout=True
    )
    layout = model.fit_transform(points)
    if transform:
        # In halves, because `transform` recognises its training matrix and hands back the fit.
        layout = np.concatenate([model.transform(half) for half in np.array_split(points, 2)])
    return layout, connected_components(model.graph_, directed=False)[1]


def reference_graph(points: Array, neighbors: int) -> csr_array:
    """The fuzzy graph that umap-learn lays out."""
    from umap import UMAP

    model = UMAP(n_neighbors=neighbors, transform_mode="graph", n_jobs=1, compatibility_layout=True)
    return csr_array(model.fit(points).graph_)


def reference_kmeans(points: Array, clusters: int, starts: int, seed: int) -> Array:
    """Labels (problems, n) for points (problems, n, dims)."""
    from sklearn.cluster import KMeans

    return np.array([KMeans(clusters, n_init=starts, random_state=seed).fit_predict(rows) for rows in points])
