"""The leading eigenvectors of a sparse graph, by subspace iteration with Chebyshev filters.

Nearly all the work is products of the graph with a block of vectors, which need nothing from the host
in between. The rounds are the same whichever dimensions are asked for; each takes the first that will do.
This is the CPU's twin of `spectral_cuda`.
"""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from stylescope_kernels.backend import Array, Backend, twin_in_place
from stylescope_kernels.lanes import WIDTH, aligned_zeros, blank, fma, load, store
from stylescope_kernels.schedule import LARGE

SHARED_FROM = LARGE  # vertices, from which several threads repay their overhead
RESIDUAL = 1e-5
ROUNDS = 20
FIRST_CUT, LEAST_CUT, GREATEST_CUT = 0.5, -0.5, 1 - 1e-5  # the eigenvalue up to which a round damps
DENSE_UP_TO = 8  # vertices for each vector of the block; so small a graph is solved directly

_LANES = (0,) * WIDTH
_SPARE_VECTORS = 5
_MOST_DEGREE = 150
_MOST_GAIN = 1e3  # of the first vector over the last, in a round: more would cost float32 too many digits

Step = tuple[float, float, float]  # next = scale * (graph @ last - shift * last) - memory * before
Filter = Callable[[Array, list[Step]], Array]


def by_block_width(dims: Collection[int]) -> dict[int, set[int]]:
    """The numbers of vectors that are iterated, each with the dimensions that it serves."""
    widths = {dim: -(-(dim + 1 + _SPARE_VECTORS) // WIDTH) * WIDTH for dim in dims}
    return {width: {dim for dim in dims if widths[dim] == width} for width in widths.values()}


def leading_eigenvectors(graph: csr_array, dims: Collection[int], *, backend: Backend) -> dict[int, Array]:
    """For each count in `dims`, so many eigenvectors (n, count) of the normalised graph, after the first."""
    degrees = np.sqrt(graph.sum(axis=1, dtype=np.float64))
    weights = graph.data / np.repeat(degrees, np.diff(graph.indptr)) / degrees[graph.indices]
    matrix = csr_array((weights.astype(np.float32), graph.indices, graph.indptr), graph.shape)
    found: dict[int, Array] = {}
    for width, wanted in by_block_width(dims).items():
        if len(degrees) <= DENSE_UP_TO * width:
            vectors = np.linalg.eigh(matrix.toarray().astype(np.float64))[1][:, ::-1]
            found |= {dim: vectors[:, 1 : dim + 1] for dim in wanted}
        else:
            found |= _iterate(_filter(matrix, backend), degrees, width, wanted)
    return found


def _iterate(apply: Filter, first: Array, width: int, wanted: set[int]) -> dict[int, Array]:
    block = np.random.default_rng(0).standard_normal((len(first), width), np.float32)
    block[:, 0] = first
    found: dict[int, Array] = {}
    cut = FIRST_CUT
    for rounds_left in reversed(range(ROUNDS)):
        vectors = _orthonormal(apply(block, _chebyshev_steps(cut)))
        images = apply(vectors.astype(np.float32), [(1.0, 0.0, 0.0)]).astype(np.float64)
        values, turn = np.linalg.eigh(vectors.T @ images)
        values, turn = values[::-1], turn[:, ::-1].copy()
        block, leading = (vectors @ turn).astype(np.float32), slice(max(wanted) + 1)
        errors = images @ turn[:, leading] - block[:, leading] * values[leading]
        residuals = np.sqrt(np.einsum("ij,ij->j", errors, errors))
        for dim in wanted - set(found):
            if residuals[1 : dim + 1].max() < RESIDUAL or not rounds_left:
                found[dim] = block[:, 1 : dim + 1].astype(np.float64)
        if len(found) == len(wanted):
            break
        cut = float(np.clip(values[-1], LEAST_CUT, GREATEST_CUT))
    return found


def _orthonormal(block: Array) -> Array:
    block = block.astype(np.float64)
    strengths, axes = np.linalg.eigh(block.T @ block)
    return block @ (axes / np.sqrt(np.maximum(strengths, 1e-15 * strengths[-1])))


def chebyshev(cut: Any) -> tuple[Any, Any, Any]:
    """The polynomial that stays small for eigenvalues from -1 to `cut`, and grows fastest beyond.

    Gives that range's middle and radius, and the degree. `cut` may be an array.
    """
    middle, radius = (cut - 1) / 2, (cut + 1) / 2
    degree = np.minimum(_MOST_DEGREE, np.arccosh(_MOST_GAIN) / np.arccosh((1 - middle) / radius))
    return middle, radius, degree.astype(np.int32)


def _chebyshev_steps(cut: float) -> list[Step]:
    middle, radius, degree = chebyshev(cut)
    return [(1 / radius, middle, 0.0)] + [(2 / radius, middle, 1.0)] * (int(degree) - 1)


def _filter(matrix: csr_array, backend: Backend) -> Filter:
    arrays = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data

    def apply(block: Array, steps: list[Step]) -> Array:
        last, before = aligned_zeros(block.shape), aligned_zeros(block.shape)
        last[:] = block
        table = np.array(steps, np.float32)
        if len(block) > SHARED_FROM and backend.threads > 1:
            for step in range(len(steps)):
                pair, one = (before, last) if step % 2 else (last, before), table[step : step + 1]
                calls = [(*arrays, *pair, one, rows.start, rows.stop) for rows in backend.slices(len(block))]
                backend.map(lambda arguments: _recur(*arguments), calls)
        else:
            _recur(*arrays, last, before, table, 0, len(block))
        return before if len(steps) % 2 else last

    return apply


@twin_in_place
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
    parts, zero = last.shape[1] // WIDTH, blank(_LANES)
    for step in range(len(steps)):
        scale, shift, memory = steps[step, 0], steps[step, 1], steps[step, 2]
        for vertex in range(start, stop):
            for part in range(parts):
                total = zero
                for edge in range(np.uint64(firsts[vertex]), np.uint64(firsts[vertex + 1])):
                    total = fma(weights[edge], load(last, tails[edge] * parts + part, zero), total)
                row = vertex * parts + part
                total = (total - load(last, row, zero) * shift) * scale
                store(before, row, total - load(before, row, zero) * memory)
        last, before = before, last
