"""The leading eigenvectors of a sparse graph, by subspace iteration with Chebyshev filters.

Nearly all the work is products of the graph with a block of vectors, which need nothing from the host
in between. The rounds are the same whichever dimensions are asked for; each takes the first that will do.
"""

from collections.abc import Callable, Collection

import numpy as np
from scipy.sparse import csr_array

from stylescope_kernels.backend import Array, Backend, twin
from stylescope_kernels.gpu import Gpu
from stylescope_kernels.lanes import WIDTH, aligned_zeros, fma, load, spread, store
from stylescope_kernels.schedule import LARGE

SHARED_FROM = LARGE  # vertices, from which the device or several threads repay their overhead

_SPARE_VECTORS = 5
_RESIDUAL = 1e-5
_ROUNDS = 20
_MOST_DEGREE = 150
_MOST_GAIN = 1e3  # of the first vector over the last, in a round: more would cost float32 too many digits
_THREADS = 256

Step = tuple[float, float, float]  # next = scale * (graph @ last - shift * last) - memory * before
Filter = Callable[[Array, list[Step]], Array]


def leading_eigenvectors(graph: csr_array, dims: Collection[int], *, backend: Backend) -> dict[int, Array]:
    """For each count in `dims`, so many eigenvectors (n, count) of the normalised graph, after the first."""
    degrees = np.sqrt(graph.sum(axis=1, dtype=np.float64))
    weights = graph.data / np.repeat(degrees, np.diff(graph.indptr)) / degrees[graph.indices]
    matrix = csr_array((weights.astype(np.float32), graph.indices, graph.indptr), graph.shape)
    widths = {dim: -(-(dim + 1 + _SPARE_VECTORS) // WIDTH) * WIDTH for dim in dims}
    found: dict[int, Array] = {}
    for width in set(widths.values()):
        wanted = {dim for dim in dims if widths[dim] == width}
        if len(degrees) <= 8 * width:
            vectors = np.linalg.eigh(matrix.toarray().astype(np.float64))[1][:, ::-1]
            found |= {dim: vectors[:, 1 : dim + 1] for dim in wanted}
        else:
            shared = len(degrees) > SHARED_FROM
            apply = (
                _on_gpu(matrix, backend.gpu) if shared and backend.gpu else _on_cpu(matrix, shared, backend)
            )
            found |= _iterate(apply, degrees, width, wanted)
    return found


def _iterate(apply: Filter, first: Array, width: int, wanted: set[int]) -> dict[int, Array]:
    block = np.random.default_rng(0).standard_normal((len(first), width), np.float32)
    block[:, 0] = first
    found: dict[int, Array] = {}
    cut = 0.5
    for rounds_left in reversed(range(_ROUNDS)):
        vectors = _orthonormal(apply(block, _chebyshev_steps(cut)))
        images = apply(vectors.astype(np.float32), [(1.0, 0.0, 0.0)]).astype(np.float64)
        values, turn = np.linalg.eigh(vectors.T @ images)
        values, turn = values[::-1], turn[:, ::-1].copy()
        block, leading = (vectors @ turn).astype(np.float32), slice(max(wanted) + 1)
        errors = images @ turn[:, leading] - block[:, leading] * values[leading]
        residuals = np.sqrt(np.einsum("ij,ij->j", errors, errors))
        for dim in wanted - set(found):
            if residuals[1 : dim + 1].max() < _RESIDUAL or not rounds_left:
                found[dim] = block[:, 1 : dim + 1].astype(np.float64)
        if len(found) == len(wanted):
            break
        cut = float(np.clip(values[-1], -0.5, 1 - 1e-5))
    return found


def _orthonormal(block: Array) -> Array:
    block = block.astype(np.float64)
    strengths, axes = np.linalg.eigh(block.T @ block)
    return block @ (axes / np.sqrt(np.maximum(strengths, 1e-15 * strengths[-1])))


def _chebyshev_steps(cut: float) -> list[Step]:
    """The polynomial that stays small for eigenvalues from -1 to `cut`, and grows fastest beyond."""
    middle, radius = (cut - 1) / 2, (cut + 1) / 2
    degree = min(_MOST_DEGREE, int(np.arccosh(_MOST_GAIN) / np.arccosh((1 - middle) / radius)))
    return [(1 / radius, middle, 0.0)] + [(2 / radius, middle, 1.0)] * (degree - 1)


def _on_cpu(matrix: csr_array, shared: bool, backend: Backend) -> Filter:
    arrays = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data

    def apply(block: Array, steps: list[Step]) -> Array:
        last, before = aligned_zeros(block.shape), aligned_zeros(block.shape)
        last[:] = block
        table = np.array(steps, np.float32)
        if shared and backend.threads > 1:
            for step in range(len(steps)):
                pair, one = (before, last) if step % 2 else (last, before), table[step : step + 1]
                calls = [(*arrays, *pair, one, rows.start, rows.stop) for rows in backend.slices(len(block))]
                backend.map(lambda arguments: _recur(*arguments), calls)
        else:
            _recur(*arrays, last, before, table, 0, len(block))
        return before if len(steps) % 2 else last

    return apply


@twin
def _recur(
    firsts: Array,
    tails: Array,
    weights: Array,
    last: Array,
    before: Array,
    steps: Array,
    start: int,
    stop: int,
) -> None:
    parts = last.shape[1] // WIDTH
    for scale, shift, memory in steps:
        for vertex in range(start, stop):
            for part in range(parts):
                total = spread(0.0)
                for edge in range(np.uint64(firsts[vertex]), np.uint64(firsts[vertex + 1])):
                    total = fma(weights[edge], load(last, tails[edge] * parts + part), total)
                row = vertex * parts + part
                store(before, row, (total - load(last, row) * shift) * scale - load(before, row) * memory)
        last, before = before, last


def _on_gpu(matrix: csr_array, gpu: Gpu) -> Filter:
    types = (np.int64, np.int32, np.float32)
    arrays = list(map(gpu.upload, (matrix.indptr, matrix.indices, matrix.data), types))

    def apply(block: Array, steps: list[Step]) -> Array:
        last, before = gpu.upload(block, np.float32), gpu.upload(block, np.float32)
        for step in steps:
            gpu.launch(
                "spectral.chebyshev_step",
                (*arrays, last, before, *block.shape, *map(np.float32, step)),
                blocks=-(-block.size // _THREADS),
                threads=_THREADS,
            )
            last, before = before, last
        return gpu.download(last)

    return apply
