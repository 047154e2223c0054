"""Launches `layout.cu`: every graph and seed of a batch, and all epochs, at once."""

from collections.abc import Sequence

import numpy as np

from stylescope_kernels.backend import Array
from stylescope_kernels.gpu import DeviceArray, Gpu
from stylescope_kernels.schedule import FULL_RATE, NEGATIVES, SOFTENING, STEP_LIMIT, A, B, Schedule

_PHASES = 4
_MOST_THREADS = 512
_WARP = 32


def layout_constants(dims: int, in_shared: bool = False) -> dict[str, object]:
    """The macros that `layout.cu` is compiled with."""
    return {
        "DIMS": dims,
        "IN_SHARED": int(in_shared),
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
    gpu: Gpu, plans: Sequence[Schedule], starts: Sequence[Array], seeds: Sequence[int]
) -> list[Array]:
    """Fit from `starts`, each (seeds, n, dims)."""
    longest, dims = max(start.shape[1] for start in starts), starts[0].shape[2]
    needed = longest * dims * 8  # a float position and an integer queue
    in_shared = needed <= gpu.shared_bytes
    positions = _join(gpu, starts)
    queues = gpu.empty((1 if in_shared else sum(start.size for start in starts),), np.int32)
    gpu.launch(
        "layout.fit",
        (*_batch(gpu, plans, seeds), positions, queues),
        blocks=len(plans) * len(seeds),
        threads=_threads(-(-longest // _PHASES)),
        shared_bytes=needed if in_shared else 0,
        constants=layout_constants(dims, in_shared),
    )
    return _split(gpu, positions, starts)


def transform_cuda(
    gpu: Gpu,
    plans: Sequence[Schedule],
    starts: Sequence[Array],
    fitted: Sequence[Array],
    seeds: Sequence[int],
) -> list[Array]:
    """Move `starts`, each (seeds, m, dims), among the `fitted` layouts, each (seeds, n, dims)."""
    positions = _join(gpu, starts)
    fixed_firsts = gpu.upload(_firsts([layout.shape[1] for layout in fitted]), np.int64)
    gpu.launch(
        "layout.transform",
        (*_batch(gpu, plans, seeds), positions, fixed_firsts, _join(gpu, fitted)),
        blocks=len(plans) * len(seeds),
        threads=_threads(max(start.shape[1] for start in starts)),
        constants=layout_constants(starts[0].shape[2]),
    )
    return _split(gpu, positions, starts)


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
        gpu.upload(np.concatenate([plan.rates for plan in plans]), np.uint32),
        gpu.upload(np.array([plan.epochs for plan in plans]), np.int32),
        np.float32(plans[0].learning_rate),
        gpu.upload(np.array(seeds), np.uint32),
        len(seeds),
    )


def _join(gpu: Gpu, layouts: Sequence[Array]) -> DeviceArray:
    return gpu.upload(np.concatenate([layout.ravel() for layout in layouts]), np.float32)


def _split(gpu: Gpu, joined: DeviceArray, like: Sequence[Array]) -> list[Array]:
    pieces = np.split(gpu.download(joined), _firsts([layout.size for layout in like])[1:-1])
    return [piece.reshape(layout.shape) for piece, layout in zip(pieces, like, strict=True)]
