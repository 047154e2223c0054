"""The layout's Numba twin. Seeds are the vector lanes: positions are stored [vertex, axis, seed].

All seeds follow one edge schedule, so a pull is a few whole-vector operations. Negative samples differ
by seed, and gathering them lane by lane would cost more than all the arithmetic. So each seed keeps a
copy of its layout in a shuffled order of its own, the pool, renewed every epoch. One random row of the
pool is then a different, uniformly drawn vertex in every lane, read in a single load.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from stylescope_kernels.backend import Array, twin
from stylescope_kernels.lanes import (
    WIDTH,
    clamp,
    floor,
    fma,
    from_bits,
    load,
    registers,
    spread,
    store,
    to_bits,
    zero_where_equal,
)
from stylescope_kernels.schedule import FULL_RATE, NEGATIVES, SOFTENING, STEP_LIMIT, A, B, Schedule

_inline = numba.njit(forceinline=True, error_model="numpy")

_LOG_A = float(np.log2(A))
_MANTISSA = float(1 << 23)
_CACHE_LINE = 64


def descend_cpu(plan: Schedule, starts: Array, fixed: Array | None, seeds: Sequence[int]) -> Array:
    """Descend from `starts` (up to WIDTH seeds, n, dims), towards one another or a `fixed` layout."""
    heads = _into_lanes(starts)
    tails = heads if fixed is None else _into_lanes(fixed)
    rows = np.zeros((len(tails), WIDTH), np.uint32)
    for lane, seed in enumerate(seeds):
        rows[:, lane] = np.random.default_rng([seed, 1]).permutation(len(tails))
    # A vertex must not repel its own copy in the pool. Queries have none.
    own_rows = rows.astype(np.float32) if fixed is None else np.full((len(heads), WIDTH), -1, np.float32)
    edges = np.column_stack([*plan.graph.tocoo().coords]).astype(np.uint32)
    pool, axes = _aligned(tails.shape), (0,) * starts.shape[2]
    for_fit = fixed is None
    _descend(heads, tails, pool, rows, own_rows, edges, plan.rates, plan.epochs, plan.learning_rate, for_fit, axes)
    return heads.transpose(2, 0, 1)[: len(seeds)]


def _aligned(shape: tuple[int, ...]) -> Array:
    """Zeros whose rows of lanes each fill one cache line."""
    size = int(np.prod(shape))
    spare = np.zeros(size + _CACHE_LINE, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + size].reshape(shape)


def _into_lanes(layouts: Array) -> Array:
    lanes = _aligned((*layouts.shape[1:], WIDTH))
    lanes[:, :, : len(layouts)] = layouts.transpose(1, 2, 0)
    return lanes


@_inline
def scaled_power(x: Any) -> Any:
    """A * x ** B to within 1%. A float's bits are its log2 but for a bow, here taken as a parabola."""
    log = to_bits(x) * (1 / _MANTISSA)
    part = log - floor(log)
    log = fma(fma(part, fma(part, -0.3466, 0.3466), log), B, 127 * (1 - B) + _LOG_A)
    part = log - floor(log)
    return from_bits(fma(part, fma(part, 0.3398, -0.3398), log) * _MANTISSA)


@_inline
def _offset(here: Any, others: Array, row: int, offset: Any, dims: int) -> Any:
    """Store the vector from another point to this one, and give its squared length."""
    square = spread(1e-20)
    for axis in range(dims):
        step = load(here, axis) - load(others, row * dims + axis)
        store(offset, axis, step)
        square = fma(step, step, square)
    return square


@twin
def _descend(
    heads: Array,
    tails: Array,
    pool: Array,
    rows: Array,
    own_rows: Array,
    edges: Array,
    rates: Array,
    epochs: int,
    learning_rate: float,
    move_tails: bool,
    axes: tuple[int, ...],
) -> None:
    dims = len(axes)  # a tuple's length is part of its type, so the loops over axes unroll
    here, offset, moves = registers(axes), registers(axes), registers(axes)
    due = np.empty(len(edges) + 1, np.uint32)
    n = np.uint64(len(tails))
    state = np.uint64(0x9E3779B97F4A7C15)
    for epoch in range(1, epochs):
        if move_tails or epoch == 1:
            for vertex in range(len(tails)):
                for lane in range(WIDTH):
                    for axis in range(dims):
                        pool[rows[vertex, lane], axis, lane] = tails[vertex, axis, lane]
        count = np.uint64(0)
        for edge in range(len(edges)):
            due[count] = edge
            count += np.uint64((epoch * rates[edge]) & (FULL_RATE - 1) < rates[edge])

        alpha = spread(learning_rate * (1 - (epoch - 1) / epochs))
        tail_alpha = alpha * (-1.0 if move_tails else 0.0)
        for place in range(count):
            head, tail = np.int64(edges[due[place], 0]), np.int64(edges[due[place], 1])
            for axis in range(dims):
                store(here, axis, load(heads, head * dims + axis))

            square = _offset(here, tails, tail, offset, dims)
            power = scaled_power(square)
            pull = (power * (-2 * B)) / fma(power, square, square)
            for axis in range(dims):
                move = clamp(pull * load(offset, axis), STEP_LIMIT)
                store(moves, axis, move)
                store(tails, tail * dims + axis, fma(move, tail_alpha, load(tails, tail * dims + axis)))

            # The pushes are measured from where the pull began, so none waits for another.
            own_row = load(own_rows, head)
            for _ in range(NEGATIVES):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                row = np.int64((state >> np.uint64(32)) * n >> np.uint64(32))
                square = _offset(here, pool, row, offset, dims)
                soft = square + SOFTENING
                push = zero_where_equal(2 * B / fma(scaled_power(square), soft, soft), own_row, row)
                for axis in range(dims):
                    store(moves, axis, load(moves, axis) + clamp(push * load(offset, axis), STEP_LIMIT))

            for axis in range(dims):
                store(heads, head * dims + axis, fma(load(moves, axis), alpha, load(here, axis)))
