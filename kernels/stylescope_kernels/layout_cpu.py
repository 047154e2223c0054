"""The layout's Numba twin. Seeds are the vector lanes: positions are stored [vertex, axis, seed].

All seeds follow one edge schedule, so a pull is a few whole-vector operations. Negative samples differ
by seed, and gathering each lane by lane would cost more than all the arithmetic. So every seed walks
its vertices in a shuffled order of its own and copies them into a small ring, the pool. One random row
of the pool is then a different, uniformly drawn vertex in every lane, read in a single load.

Two shortcuts look harmless and are not. A pool renewed only once an epoch, or pushes all measured from
one position, changes how far small clusters drift, and with it the dispersion.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from stylescope_kernels.backend import Array, twin
from stylescope_kernels.lanes import (
    WIDTH,
    clamp,
    fma,
    from_bits,
    load,
    mantissa,
    registers,
    spread,
    store,
    to_bits,
    zero_where_equal,
)
from stylescope_kernels.schedule import FULL_RATE, NEGATIVES, SOFTENING, STEP_LIMIT, A, B, Schedule

_inline = numba.njit(forceinline=True, error_model="numpy")

_OCTAVE = 1 << 23  # what doubling a float adds to its bits
_BIAS = _OCTAVE * (127 * (1 - B) + float(np.log2(A)))
# Parabolas, constant term first, for log2(m) - (m - 1) and 2 ** (m - 1) / m where 1 <= m < 2.
_LOG = tuple(_OCTAVE * B * term for term in (-0.66403, 1.00936, -0.33975))
_EXP = (1.44661, -0.6792, 0.22862)
_CACHE_LINE = 64
_POOL_ROWS = 128
_PULLS_PER_RENEWAL = 4


def descend_cpu(plan: Schedule, starts: Array, fixed: Array | None, seeds: Sequence[int]) -> Array:
    """Descend from `starts` (up to WIDTH seeds, n, dims), towards one another or a `fixed` layout."""
    heads = _into_lanes(starts)
    tails = heads if fixed is None else _into_lanes(fixed)
    orders = np.zeros((len(tails), WIDTH), np.uint32)
    for lane, seed in enumerate(seeds):
        orders[:, lane] = np.random.default_rng([seed, 1]).permutation(len(tails))
    edges = np.column_stack(plan.graph.tocoo().coords).astype(np.uint32)
    dims = starts.shape[2]
    pool, axes = _aligned((_POOL_ROWS, dims + 1, WIDTH)), (0,) * dims
    _descend(
        heads, tails, pool, orders, edges, plan.rates, plan.epochs, plan.learning_rate, fixed is None, axes
    )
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
    """A * x ** B to within 1%. A float's bits are nearly its log2; parabolas mend the rest."""
    m = mantissa(x)
    rough = from_bits(fma(m, fma(m, _LOG[2], _LOG[1]), fma(to_bits(x), B, _LOG[0] + _BIAS)))
    m = mantissa(rough)
    return fma(m, fma(m, _EXP[2], _EXP[1]), _EXP[0]) * rough


@_inline
def _offset(here: Any, others: Array, first: int, offset: Any, dims: int) -> Any:
    """Store the vector from another point to this one, and give its squared length."""
    square = spread(1e-20)
    for axis in range(dims):
        step = load(here, axis) - load(others, first + axis)
        store(offset, axis, step)
        square = fma(step, step, square)
    return square


@_inline
def _renew(pool: Array, tails: Array, orders: Array, turn: int, dims: int) -> None:
    """Put each seed's next vertex in the oldest row of the pool: its position, then its number."""
    row, place = turn % _POOL_ROWS, turn % len(orders)
    for lane in range(WIDTH):
        vertex = orders[place, lane]
        for axis in range(dims):
            pool[row, axis, lane] = tails[vertex, axis, lane]
        pool[row, dims, lane] = vertex


@twin
def _descend(
    heads: Array,
    tails: Array,
    pool: Array,
    orders: Array,
    edges: Array,
    rates: Array,
    epochs: int,
    learning_rate: float,
    fitting: bool,
    axes: tuple[int, ...],
) -> None:
    dims = len(axes)  # a tuple's length is part of its type, so the loops over axes unroll
    here, offset = registers(axes), registers(axes)
    due = np.empty(len(edges) + 1, np.uint32)
    state = np.uint64(0x9E3779B97F4A7C15)
    for turn in range(_POOL_ROWS):
        _renew(pool, tails, orders, turn, dims)
    turn = _POOL_ROWS
    for epoch in range(1, epochs):
        count = np.uint64(0)
        for edge in range(len(edges)):
            due[count] = edge
            count += np.uint64((epoch * rates[edge]) & (FULL_RATE - 1) < rates[edge])

        alpha = spread(learning_rate * (1 - (epoch - 1) / epochs))
        tail_alpha = alpha * (-1.0 if fitting else 0.0)
        for place in range(np.int64(count)):
            if place % _PULLS_PER_RENEWAL == 0:
                _renew(pool, tails, orders, turn, dims)
                turn += 1
            head, tail = np.int64(edges[due[place], 0]), np.int64(edges[due[place], 1])
            for axis in range(dims):
                store(here, axis, load(heads, head * dims + axis))

            square = _offset(here, tails, tail * dims, offset, dims)
            power = scaled_power(square)
            pull = (power * (-2 * B)) / fma(power, square, square)
            for axis in range(dims):
                move = clamp(pull * load(offset, axis), STEP_LIMIT)
                store(here, axis, fma(move, alpha, load(here, axis)))
                store(tails, tail * dims + axis, fma(move, tail_alpha, load(tails, tail * dims + axis)))

            itself = spread(head if fitting else -1)  # a vertex does not flee its own copy
            for _ in range(NEGATIVES):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                first = np.int64((state >> np.uint64(32)) * np.uint64(_POOL_ROWS) >> np.uint64(32)) * (
                    dims + 1
                )
                square = _offset(here, pool, first, offset, dims)
                soft = square + SOFTENING
                strength = zero_where_equal(2 * B, load(pool, first + dims), itself)
                push = strength / fma(scaled_power(square), soft, soft)
                for axis in range(dims):
                    move = clamp(push * load(offset, axis), STEP_LIMIT)
                    store(here, axis, fma(move, alpha, load(here, axis)))

            for axis in range(dims):
                store(heads, head * dims + axis, load(here, axis))
