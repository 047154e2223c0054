"""Launches `layout.cu`, on as many graphs and seeds at once as the device has memory for."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from stylescope_kernels.backend import Array
from stylescope_kernels.gpu import DeviceArray, Gpu
from stylescope_kernels.schedule import FULL_RATE, LARGE, NEGATIVES, SOFTENING, STEP_LIMIT, A, B, Schedule

_PHASES = 4
_MOST_THREADS = 512
_GRID_THREADS = 128
_SETTLED_BY_THREAD = 16
_WARP = 32
_UNDAMPED_PULLS = 32  # on a vertex in an epoch


def layout_constants(dims: int) -> dict[str, object]:
    """The macros that `layout.cu` is compiled with."""
    return {
        "DIMS": dims,
        "PHASES": _PHASES,
        "MOST_THREADS": _MOST_THREADS,
        "CURVE_A": f"{A}f",
        "CURVE_B": f"{B}f",
        "NEGATIVES": NEGATIVES,
        "STEP_LIMIT": f"{STEP_LIMIT}f",
        "SOFTENING": f"{SOFTENING}f",
        "FULL_RATE": f"{FULL_RATE}u",
    }


def fit_cuda(
    gpu: Gpu,
    plans: Sequence[Schedule],
    layouts: Sequence[Array],
    seeds: Sequence[int],
    advance: Callable[[int], None],
) -> None:
    """Fit `layouts`, each (seeds, n, dims), in place. Both kernels make the same moves."""
    needs = [2 * layout[0].nbytes for layout in layouts]  # positions and a queue
    small = [
        graph
        for graph, layout in enumerate(layouts)
        if needs[graph] <= gpu.shared_bytes and layout.shape[1] <= LARGE
    ]
    large = sorted(set(range(len(plans))) - set(small))
    for fit, together in [(_fit_in_blocks, small), *((_fit_on_grid, [graph]) for graph in large)]:
        for graphs, lanes in _launches(gpu, together, plans, needs, len(seeds)):
            starts = [layouts[graph][lanes] for graph in graphs]
            positions = _join(gpu, starts)
            fit(gpu, [plans[graph] for graph in graphs], seeds[lanes], positions, starts[0].shape[2])
            _copy_back(gpu, positions, starts)
            del positions
            advance(len(graphs) * len(starts[0]))


def _fit_in_blocks(
    gpu: Gpu, plans: Sequence[Schedule], seeds: Sequence[int], positions: DeviceArray, dims: int
) -> None:
    longest = max(plan.graph.shape[0] for plan in plans)
    gpu.launch(
        "layout.fit",
        (*_batch(gpu, plans, seeds), positions),
        blocks=len(plans) * len(seeds),
        threads=_threads(-(-longest // _PHASES)),
        shared_bytes=longest * dims * 8,
        constants=layout_constants(dims),
    )


def _fit_on_grid(
    gpu: Gpu, plans: Sequence[Schedule], seeds: Sequence[int], positions: DeviceArray, dims: int
) -> None:
    (plan,), batch, constants = plans, _batch(gpu, plans, seeds), layout_constants(dims)
    n = plan.graph.shape[0]
    size = len(seeds) * n * dims
    queues = gpu.upload(np.zeros(size, np.int32), np.int32)
    for epoch in range(1, plan.epochs):
        for phase in range(_PHASES):
            gpu.launch(
                "layout.grid_move",
                (*batch, positions, queues, epoch, phase),
                blocks=len(seeds) * -(-n // (_PHASES * _GRID_THREADS)),
                threads=_GRID_THREADS,
                constants=constants,
            )
            gpu.launch(
                "layout.grid_settle",
                (positions, queues, np.int64(size)),
                blocks=-(-size // (_SETTLED_BY_THREAD * _GRID_THREADS)),
                threads=_GRID_THREADS,
                constants=constants,
            )


def transform_cuda(
    gpu: Gpu,
    plans: Sequence[Schedule],
    layouts: Sequence[Array],
    fitted: Sequence[Array],
    seeds: Sequence[int],
) -> None:
    """Move `layouts`, each (seeds, m, dims), in place among the `fitted` ones, each (seeds, n, dims)."""

    def launch(graphs: list[int], lanes: slice) -> None:
        starts, fixed = ([arrays[graph][lanes] for graph in graphs] for arrays in (layouts, fitted))
        batch, positions = _batch(gpu, [plans[graph] for graph in graphs], seeds[lanes]), _join(gpu, starts)
        fixed_firsts = gpu.upload(_firsts([layout.shape[1] for layout in fixed]), np.int64)
        pieces = -(-max(start.shape[1] for start in starts) // _GRID_THREADS)
        gpu.launch(
            "layout.transform",
            (*batch, positions, fixed_firsts, _join(gpu, fixed), pieces),
            blocks=len(graphs) * len(starts[0]) * pieces,
            threads=_GRID_THREADS,
            constants=layout_constants(starts[0].shape[2]),
        )
        _copy_back(gpu, positions, starts)

    needs = [layout[0].nbytes + fixed[0].nbytes for layout, fixed in zip(layouts, fitted, strict=True)]
    for graphs, lanes in _launches(gpu, range(len(plans)), plans, needs, len(seeds)):
        launch(graphs, lanes)


def _launches(
    gpu: Gpu, graphs: Sequence[int], plans: Sequence[Schedule], needs: Sequence[int], seeds: int
) -> Iterator[tuple[list[int], slice]]:
    """Graphs and seeds that together fill at most half the free memory. A fit takes `needs[graph]` bytes."""
    if not graphs:
        return
    budget, need = gpu.free_bytes() // 2, max(needs[graph] for graph in graphs)
    edges = max(8 * (plans[graph].graph.nnz + plans[graph].graph.shape[0]) for graph in graphs)
    lanes = min(seeds, max(1, (budget - edges) // need))
    step = max(1, budget // (edges + lanes * need))
    for first in range(0, len(graphs), step):
        for lane in range(0, seeds, lanes):
            yield list(graphs[first : first + step]), slice(lane, lane + lanes)


def _threads(vertices: int) -> int:
    return min(_MOST_THREADS, -(-vertices // _WARP) * _WARP)


def _firsts(sizes: Sequence[int] | Array) -> Array:
    return np.concatenate([[0], np.cumsum(sizes)])


def _batch(
    gpu: Gpu, plans: Sequence[Schedule], seeds: Sequence[int]
) -> tuple[DeviceArray | int | np.generic, ...]:
    """The graphs end to end, as the BATCH arguments of `layout.cu`."""
    return (
        gpu.upload(_firsts([plan.graph.shape[0] for plan in plans]), np.int64),
        gpu.upload(_firsts(np.concatenate([np.diff(plan.graph.indptr) for plan in plans])), np.int64),
        gpu.upload(np.concatenate([plan.graph.indices for plan in plans]), np.int32),
        gpu.upload(np.concatenate([_damped_rates(plan) for plan in plans]), np.uint32),
        gpu.upload(np.array([plan.epochs for plan in plans]), np.int32),
        np.float32(plans[0].learning_rate),
        gpu.upload(np.array(seeds), np.uint32),
        len(seeds),
    )


def _damped_rates(plan: Schedule) -> Array:
    """Each edge's rate and, in the bits above it, one less than the number that divides its tail's move.

    A phase's pulls on a vertex are all measured from one position. On a hub, which is a neighbour of
    hundreds, their plain sum would overshoot, and the hub would no longer hold those neighbours together.
    """
    pulls = np.bincount(plan.graph.indices, plan.rates) / FULL_RATE
    damping = np.minimum(pulls // _UNDAMPED_PULLS, 2**32 // (2 * FULL_RATE) - 1).astype(np.uint32)
    return plan.rates + damping[plan.graph.indices] * np.uint32(2 * FULL_RATE)


def _join(gpu: Gpu, layouts: Sequence[Array]) -> DeviceArray:
    return gpu.upload(np.concatenate([layout.ravel() for layout in layouts]), np.float32)


def _copy_back(gpu: Gpu, joined: DeviceArray, layouts: Sequence[Array]) -> None:
    pieces = np.split(gpu.download(joined), _firsts([layout.size for layout in layouts])[1:-1])
    for piece, layout in zip(pieces, layouts, strict=True):
        layout[:] = piece.reshape(layout.shape)
