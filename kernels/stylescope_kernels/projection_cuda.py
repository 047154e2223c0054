"""UMAP from end to end on the device. Each step after the neighbours takes all datasets in one batch."""

from collections.abc import Callable, Iterator, Sequence

from stylescope_kernels.backend import Array, Backend
from stylescope_kernels.gpu import AnyArray, Gpu, to_host
from stylescope_kernels.graph_cuda import fuzzy_graphs
from stylescope_kernels.layout_cuda import Descents
from stylescope_kernels.neighbors_cuda import NeighborLists, search_cuda
from stylescope_kernels.resident import Points, nearest_copy
from stylescope_kernels.schedule import descent
from stylescope_kernels.spot_check import check_neighbors, spread_over
from stylescope_kernels.start import starts_cuda

_BYTES_A_NEIGHBOR, _BYTES_A_VERTEX = 64, 256  # at the most, from the lists to the spectral start
_MOST_VERTICES = 1 << 24  # in a batch of several datasets
_CHECKED_DATASETS, _CHECKED_QUERIES = 4, 32  # in a batch

Fit = tuple[dict[int, AnyArray], Array]


def cuda_umap(
    datasets: Sequence[Points],
    dims: Sequence[int],
    seeds: Sequence[int],
    neighbors: int,
    transform: bool,
    backend: Backend,
    advance: Callable[[int], None],
) -> list[Fit]:
    """Each dataset's layouts by dimension, and its points' parts. Layouts stay on the device if they can."""
    assert backend.gpu
    batches = _batches(backend.gpu, datasets, neighbors)
    return [
        fit for some in batches for fit in _project(some, dims, seeds, neighbors, transform, backend, advance)
    ]


def _batches(gpu: Gpu, datasets: Sequence[Points], neighbors: int) -> Iterator[list[Points]]:
    """Runs of datasets whose graphs take a quarter of the free memory at most."""
    most = min(_MOST_VERTICES, gpu.free_bytes() // 4 // (neighbors * _BYTES_A_NEIGHBOR + _BYTES_A_VERTEX))
    batch: list[Points] = []
    vertices = 0
    for points in datasets:
        if batch and vertices + len(points) > most:
            yield batch
            batch, vertices = [], 0
        batch.append(points)
        vertices += len(points)
    yield batch


def _project(
    datasets: Sequence[Points],
    dims: Sequence[int],
    seeds: Sequence[int],
    neighbors: int,
    transform: bool,
    backend: Backend,
    advance: Callable[[int], None],
) -> list[Fit]:
    gpu = backend.gpu
    assert gpu
    lists = search_cuda(gpu, [nearest_copy(points) for points in datasets], neighbors)
    _spot_check(datasets, lists)

    def plan(fitting: bool) -> Descents:
        epochs, rates = zip(
            *(descent(len(points), transform=not fitting) for points in datasets), strict=True
        )
        graphs = fuzzy_graphs(gpu, lists, [1 / count for count in epochs], symmetric=fitting)
        return Descents(gpu, graphs, epochs, rates[0], seeds, fitting)

    fits, queries = plan(True), plan(False) if transform else None
    starts = starts_cuda(fits.graphs, datasets, dims, backend)
    results: list[Fit] = [({}, parts) for _, parts in starts]
    for dim in dims:
        layouts = fits.fit([maps[dim] for maps, _ in starts])
        if queries:
            layouts = queries.transform(layouts)
        for (by_dim, _), own in zip(results, layouts, strict=True):
            by_dim[dim] = own
        gpu.wait()  # so that the progress shown, and the time of each stage, are the device's
        advance(len(datasets) * len(seeds))
    return results


def _spot_check(datasets: Sequence[Points], lists: NeighborLists) -> None:
    units, indices, squares = lists.units(), to_host(lists.indices), to_host(lists.squares)
    chosen = spread_over(len(datasets), _CHECKED_DATASETS)
    for number in chosen:
        rows = slice(*lists.firsts[number : number + 2])
        check_neighbors(
            datasets[number], indices[rows], squares[rows], units[number], _CHECKED_QUERIES // len(chosen)
        )
