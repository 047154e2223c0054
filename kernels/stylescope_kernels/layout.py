"""UMAP's gradient descent, for many graphs and seeds at once."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.gpu import to_host
from stylescope_kernels.lanes import WIDTH
from stylescope_kernels.layout_cpu import descend_cpu
from stylescope_kernels.layout_cuda import Descents
from stylescope_kernels.schedule import JITTER, Schedule, schedule

Advance = Callable[[int], None]


def fit_layouts(
    plans: Sequence[Schedule],
    starts: Sequence[Array],
    seeds: Sequence[int],
    *,
    backend: Backend,
    advance: Advance = lambda fits: None,
) -> list[Array]:
    """Lay out each graph from its start (n, dims), once for each seed: (seeds, n, dims) a graph.

    A fit depends on its graph, start and seed alone, not on what shares its batch.
    """
    if [len(start) for start in starts] != [plan.graph.shape[0] for plan in plans]:
        raise ValueError("Each graph needs a start with one row a vertex.")
    if backend.gpu:
        return [to_host(fits) for fits in Descents.of(backend.gpu, plans, seeds, True).fit(starts)]
    jitter = {shape: _jitter(shape, seeds, backend) for shape in {start.shape for start in starts}}
    layouts = [start.astype(np.float32) + jitter[start.shape] for start in starts]
    del jitter
    _descend(plans, layouts, None, seeds, backend, advance)
    return layouts


def _jitter(shape: tuple[int, ...], seeds: Sequence[int], backend: Backend) -> Array:
    noise = np.empty((len(seeds), *shape), np.float32)

    def draw(lanes: slice) -> None:
        for seed, lane in zip(seeds[lanes], noise[lanes], strict=True):
            np.random.default_rng(seed).standard_normal(dtype=np.float32, out=lane)
            lane *= JITTER

    backend.map(draw, backend.slices(len(seeds)))
    return noise


def transform_layouts(
    graphs: Sequence[csr_array], fitted: Sequence[Array], seeds: Sequence[int], *, backend: Backend
) -> list[Array]:
    """Place queries in layouts that stay fixed.

    Takes each `query_graph` (m, n) and its fitted layouts (seeds, n, dims); gives (seeds, m, dims).
    """
    if [layout.shape[:2] for layout in fitted] != [(len(seeds), graph.shape[1]) for graph in graphs]:
        raise ValueError("Each graph needs a fitted layout for each seed, with one row a column.")
    plans = [schedule(graph, transform=True) for graph in graphs]
    if backend.gpu:
        return [to_host(fits) for fits in Descents.of(backend.gpu, plans, seeds, False).transform(fitted)]
    layouts = [_among_neighbors(graph, layout) for graph, layout in zip(graphs, fitted, strict=True)]
    _descend(plans, layouts, fitted, seeds, backend, lambda fits: None)
    return layouts


def _among_neighbors(graph: csr_array, fitted: Array) -> Array:
    """A query starts on the first point that equals it, or else at its neighbours' weighted mean."""
    entries = graph.tocoo()
    equal = entries.data == 1
    rows, first = np.unique(entries.row[equal], return_index=True)
    totals = np.maximum(graph.sum(axis=1), np.finfo(np.float32).tiny)[:, None]
    starts = np.array([graph @ layout / totals for layout in fitted], np.float32)
    starts[:, rows] = fitted[:, entries.col[equal][first]]
    return starts


def _descend(
    plans: Sequence[Schedule],
    layouts: list[Array],
    fitted: Sequence[Array] | None,
    seeds: Sequence[int],
    backend: Backend,
    advance: Advance,
) -> None:
    def run(task: tuple[int, slice]) -> None:
        graph, lanes = task
        fixed = None if fitted is None else fitted[graph][lanes]
        layouts[graph][lanes] = descend_cpu(plans[graph], layouts[graph][lanes], fixed, seeds[lanes], width)
        advance(len(seeds[lanes]))

    width = _lanes(len(seeds), len(plans), backend.threads)
    blocks = [slice(first, first + width) for first in range(0, len(seeds), width)]
    backend.map(run, [(graph, lanes) for graph in range(len(plans)) for lanes in blocks])


def _lanes(seeds: int, graphs: int, threads: int) -> int:
    """How many seeds a thread takes at once: fewer if lanes or threads would be idle."""
    if seeds == 1:
        return 1
    narrow = WIDTH // 2
    return narrow if seeds <= narrow or graphs * -(-seeds // narrow) <= threads else WIDTH
