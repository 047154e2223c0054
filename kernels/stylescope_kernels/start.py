"""Where a layout starts: the graph's Laplacian eigenmap. It is the same for every seed."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.gpu import firsts_of
from stylescope_kernels.graph_cuda import Graphs, connected_parts, upload_graphs
from stylescope_kernels.resident import Points
from stylescope_kernels.spectral import DENSE_UP_TO, by_block_width, leading_eigenvectors
from stylescope_kernels.spectral_cuda import eigenvectors_cuda

_SPAN = 10.0
_ROWS_FOR_A_MEAN = 2000

Maps = dict[int, Array]  # positions (n, dim) by their dimension


def spectral_starts(
    graph: csr_array, points: Points, dims: Collection[int], *, backend: Backend
) -> tuple[Maps, Array]:
    """Positions (n, dim) for each dimension, from 0 to 10 on each axis; and each vertex's part, from 0."""
    if backend.gpu:
        return starts_cuda(upload_graphs(backend.gpu, [graph]), [points], dims, backend)[0]
    # In a symmetric graph the strong components are the same, and are found without a transposed copy.
    members = _members(connected_components(graph, connection="strong")[1])
    maps = [_eigenmaps(block, dims, backend) for block in _blocks(graph, members)]
    return _arranged(maps, members, points), _parts(members)


def starts_cuda(
    graphs: Graphs, datasets: Sequence[Points], dims: Collection[int], backend: Backend
) -> list[tuple[Maps, Array]]:
    """The `spectral_starts` of graphs on the device, where all but their smallest parts are solved."""
    assert backend.gpu
    firsts, labels = firsts_of(graphs.sizes), connected_parts(backend.gpu, graphs)
    members = [_members(labels[first:last]) for first, last in pairwise(firsts)]
    parts = [(graph, part) for graph, own in enumerate(members) for part in range(len(own))]
    maps: list[list[Maps]] = [[{} for _ in own] for own in members]
    on_host = cache(graphs.to_host)
    for width, wanted in by_block_width(dims).items():
        large = [(graph, part) for graph, part in parts if len(members[graph][part]) > DENSE_UP_TO * width]
        vertices = [firsts[graph] + members[graph][part] for graph, part in large]
        found = eigenvectors_cuda(backend.gpu, graphs, vertices, width, wanted) if large else []
        for (graph, part), vectors in zip(large, found, strict=True):
            maps[graph][part] |= {dim: _upright(vectors[dim]) for dim in wanted}
        for graph, own in enumerate(members):
            if small := [part for part, rows in enumerate(own) if len(rows) <= DENSE_UP_TO * width]:
                blocks = _blocks(on_host()[graph], [own[part] for part in small])
                for part, block in zip(small, blocks, strict=True):
                    maps[graph][part] |= _eigenmaps(block, wanted, backend)
    return [
        (_arranged(found, own, points), _parts(own))
        for found, own, points in zip(maps, members, datasets, strict=True)
    ]


def _members(labels: Array) -> list[Array]:
    """The vertices that have each label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def _parts(members: list[Array]) -> Array:
    """Each vertex's place in the list of `_members`."""
    sizes = [len(rows) for rows in members]
    parts = np.empty(sum(sizes), np.int32)
    parts[np.concatenate(members)] = np.repeat(np.arange(len(members)), sizes)
    return parts


def _blocks(graph: csr_array, members: list[Array]) -> Iterator[csr_array]:
    """The graph of each part alone."""
    if len(members[0]) == graph.shape[0]:
        yield graph
        return
    order = np.concatenate(members)
    blocks = graph[order][:, order]
    for first, last in pairwise(firsts_of([len(rows) for rows in members])):
        yield blocks[first:last, first:last]


def _arranged(maps: list[Maps], members: list[Array], points: Points) -> Maps:
    """One start from those of a graph's parts, which are set apart."""
    if len(members) == 1:
        return {dim: _stretched(start) for dim, start in maps[0].items()}
    from scipy.spatial import KDTree

    starts = {dim: np.empty((len(points), dim)) for dim in maps[0]}
    for dim, start in starts.items():
        centres = _part_centres(points, members, dim)
        distinct = KDTree(np.unique(centres, axis=0))
        radii = np.minimum(distinct.query(centres, k=2)[0][:, 1], 2.0) / 2
        for rows, centre, radius, own in zip(members, centres, radii, maps, strict=True):
            start[rows] = centre + own[dim] * (radius / np.abs(own[dim]).max())
    return {dim: _stretched(start) for dim, start in starts.items()}


def _stretched(start: Array) -> Array:
    span = np.ptp(start, axis=0)
    return (_SPAN * (start - start.min(axis=0)) / np.where(span > 0, span, 1)).astype(np.float32)


def _part_centres(points: Points, members: list[Array], dims: int) -> Array:
    """A few parts go to the ends of the axes, as in umap-learn; more go by their principal components."""
    if len(members) <= 2 * dims:
        axes = np.eye(dims)[: -(-len(members) // 2)]
        return np.vstack([axes, -axes])[: len(members)]
    samples = (rows[:: -(-len(rows) // _ROWS_FOR_A_MEAN)] for rows in members)
    means = np.array([points[rows].mean(axis=0, dtype=np.float64) for rows in samples])
    left, strengths, _ = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)
    centres = np.zeros((len(members), dims))
    centres[:, : len(strengths)] = (left * strengths)[:, :dims]
    return centres / (np.abs(centres).max() or 1.0)


def _eigenmaps(graph: csr_array, dims: Collection[int], backend: Backend) -> Maps:
    n = graph.shape[0]
    solvable = [dim for dim in dims if n >= max(2 * dim, dim + 2)]
    maps = {dim: np.random.default_rng(0).uniform(-1, 1, (n, dim)) for dim in dims if dim not in solvable}
    if solvable:
        for dim, vectors in leading_eigenvectors(graph, solvable, backend=backend).items():
            maps[dim] = _upright(vectors)
    return maps


def _upright(vectors: Array) -> Array:
    """The eigenvectors, each with the sign that makes its largest entry positive."""
    return vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
