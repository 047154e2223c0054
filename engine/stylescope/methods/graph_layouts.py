"""Where the nodes of an unrooted tree, or of a network, go on the page."""

from collections import defaultdict

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

_ROUNDS = 150
_APART = 1.3  # how far unconnected parts lie from each other, in lengths of the longest path


def equal_angles(parents: np.ndarray, is_leaf: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Return the direction of the edge to each node, in radians (Felsenstein's equal-angle algorithm).

    Node 0 is the centre, and a node comes after its parent. Every leaf gets an equal wedge of its own.
    Sister branches come in the order of the least of their leaves' `ranks`.
    """
    sizes, first = is_leaf.astype(int), np.full(len(parents), np.inf)
    first[is_leaf] = ranks
    children = defaultdict(list)
    for node in range(len(parents) - 1, 0, -1):
        sizes[parents[node]] += sizes[node]
        first[parents[node]] = min(first[parents[node]], first[node])
        children[parents[node]].append(node)
    starts = np.zeros(len(parents))
    for node in sorted(children):
        ordered = sorted(children[node], key=first.__getitem__)
        starts[ordered] = starts[node] + sizes[ordered].cumsum() - sizes[ordered]
    return 2 * np.pi * (starts + sizes / 2) / sizes[0]


def stress_layout(weights: csr_array) -> np.ndarray:
    """Return positions (nodes, 2) in which heavy edges are short, with the longer side across.

    Distances on the page follow the shortest paths, by stress majorisation from classical scaling.
    """
    lengths = weights.astype(float).power(-0.5)
    paths = shortest_path(lengths, directed=False)
    paths[np.isinf(paths)] = _APART * paths[np.isfinite(paths)].max()
    n = len(paths)
    centring = np.eye(n) - 1 / n
    values, vectors = eigh(-centring @ paths**2 @ centring / 2, subset_by_index=(n - 2, n - 1))
    # Nodes that start on one spot would stay there.
    jitter = np.random.default_rng(0).normal(0, 0.01 * lengths.data.min(), (n, 2))
    spots = vectors * np.sqrt(values.clip(0)) + jitter

    pulls = np.divide(1, paths**2, out=np.zeros((n, n)), where=paths > 0)
    solver = np.linalg.inv(np.diag(pulls.sum(axis=1)) - pulls + 1 / n)
    for _ in range(_ROUNDS):
        pushes = pulls * paths / np.maximum(cdist(spots, spots), 1e-12)
        spots = solver @ (pushes.sum(axis=1)[:, None] * spots - pushes @ spots)
    return spots @ eigh(spots.T @ spots)[1][:, ::-1]
