"""The layout's Numba twin. Seeds are the vector lanes: positions are stored [vertex, axis, seed].

All seeds follow one edge schedule, so a pull is a few whole-vector operations. Negative samples differ
by seed, and gathering each lane by lane would cost more than all the arithmetic. So every seed walks
its vertices in a shuffled order of its own and copies them into a small ring, the pool. One random row
of the pool is then a different, uniformly drawn vertex in every lane, read in a single load.

A vertex's pushes form one long chain, each waiting for the last. To keep the processor busy, an
epoch's edges are cut into short runs, and STREAMS neighbouring runs advance together, an edge at a time
and against the same rows of the pool. Each loop over them does only a little, so that their waits overlap.

A push stretches a vertex's offset from the negative sample. The offset from the next sample is that, plus
the hop from one sample to the next, which all runs share. So only the last push needs a position.

umap-learn clips each axis of a push, which is much of the work in many dimensions. A wider softening bounds
the whole push instead: see `_softening`. A pull never reaches the limit.

Three shortcuts look harmless and are not. A pool renewed only once an epoch, or pushes all measured from
one position, changes how far small clusters drift. Long runs stray from umap-learn's order of edges, and
change where large clusters settle. Each changes the dispersion.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from stylescope_kernels.backend import Array, twin_in_place
from stylescope_kernels.lanes import (
    STREAMS,
    aligned_zeros,
    blank,
    fma,
    load,
    prefetch,
    scale_bits,
    scratch,
    spread,
    store,
    zero_where_equal,
)
from stylescope_kernels.schedule import FULL_RATE, NEGATIVES, STEP_LIMIT, A, B, Schedule

_inline = numba.njit(
    forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
)

_EXPONENT = round(B * 2**16)
# A float's bits, over 2 ** 23, are its log2 plus 127, less 0.057 on average. Keeping 16 loses 2 ** -8 more.
_BIAS = 127 - 0.057
SCALE = 2 ** (_EXPONENT / 2**16 * (_BIAS - 2**-8) - 2**-8 - _BIAS)
_MATCHED = 0.25  # the squared distance at which a softened push is as strong as umap-learn's
_RUN = 32
_POOL_ROWS = (61, 127)  # for a graph of under _SMALL vertices, and any other. Primes, so rows are used alike.
_SMALL = 512
_RENEWALS = 4  # of the whole pool in an epoch, as far as these bounds on its rows allow:
_RENEWALS_A_STEP = (1 / 16, 1.0)
_ONE = (0,)
_WORD = 64


class _Course(NamedTuple):
    """A descent's edges, each with its tail in the upper 32 bits, and its settings."""

    edges: Array
    rates: Array
    epochs: int
    learning_rate: float
    fitting: bool
    softening: float
    floor: float


def descend_cpu(
    plan: Schedule, starts: Array, fixed: Array | None, seeds: Sequence[int], lanes: int
) -> Array:
    """Descend from `starts` (up to `lanes` seeds, n, dims), towards one another or a `fixed` layout."""
    heads = _into_lanes(starts, lanes)
    tails = heads if fixed is None else _into_lanes(fixed, lanes)
    orders = np.zeros((len(tails) - 1, lanes), np.uint32)
    for lane, seed in enumerate(seeds):
        orders[:, lane] = np.random.default_rng([seed, 1]).permutation(len(orders))
    edges = plan.graph.indices.astype(np.int64) << 32
    edges |= np.repeat(np.arange(len(heads) - 1, dtype=np.int32), np.diff(plan.graph.indptr))
    dims = starts.shape[2]
    rates = np.pad(plan.rates, (0, -len(edges) % _WORD))
    course = _Course(edges, rates, plan.epochs, plan.learning_rate, fixed is None, *_softening(dims))
    pool = aligned_zeros((_POOL_ROWS[len(orders) >= _SMALL], dims + 1, lanes))
    due = np.zeros(len(edges) + STREAMS + 1, np.int64)
    # As `scratch`, LLVM would try to hold these in too few registers.
    by_run = aligned_zeros((3, STREAMS * dims, lanes))
    # A tuple's length is part of its type, so the loops over axes and lanes unroll.
    _descend(heads, tails, orders, course, (pool, due, *by_run), ((0,) * dims, (0,) * lanes))
    return heads[:-1].transpose(2, 0, 1)[: len(seeds)]


def _into_lanes(layouts: Array, lanes: int) -> Array:
    """(n + 1, dims, lanes). The spare vertex takes the moves that fill up an epoch's last runs."""
    positions = aligned_zeros((layouts.shape[1] + 1, layouts.shape[2], lanes))
    positions[:-1, :, : len(layouts)] = layouts.transpose(1, 2, 0)
    return positions


def _softening(dims: int) -> tuple[float, float]:
    """The e and c of a push of 2 * B * d / (s * (c + A * s ** B)), where s = d ** 2 + e.

    At its peak it is as long as umap-learn's clipped push, on average over all directions, which is close to
    STEP_LIMIT times the cube root of the dimension.
    """
    softening = (B / (STEP_LIMIT * dims ** (1 / 3))) ** 2
    soft = _MATCHED + softening
    return softening, _MATCHED * (1 + A * _MATCHED**B) / soft - A * soft**B


@_inline
def rough_power(square: Any) -> Any:
    """SCALE * square ** B, with a ripple of about 6% at most that averages out whenever `square` doubles."""
    return scale_bits(square, _EXPONENT)


@_inline
def _draw(state: np.uint64, rows: int) -> tuple[np.uint64, Any]:
    """The generator's next state, and a random one of so many rows."""
    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return state, np.int64(state >> np.uint64(32)) * rows >> 32


@_inline
def _ends(due: Array, place: int) -> tuple[int, int]:
    edge = due[np.uint64(place)]
    return edge & 0xFFFFFFFF, edge >> 32


@_inline
def _renew(pool: Array, tails: Array, orders: Array, row: int, place: int, widths: Any) -> None:
    """Put each seed's next vertex in a row of the pool: its position, then its number."""
    dims, lanes, one = len(widths[0]), len(widths[1]), blank(_ONE)
    first = row * (dims + 1) * lanes
    for lane in range(lanes):
        vertex = orders[np.uint64(place), lane]
        for axis in range(dims):
            store(pool, first + axis * lanes + lane, load(tails, (vertex * dims + axis) * lanes + lane, one))
    for lane in range(lanes):
        store(pool, first + dims * lanes + lane, spread(np.int32(orders[np.uint64(place), lane]), one))


@_inline
def _list_due(edges: Array, rates: Array, epoch: int, due: Array) -> int:
    """Copy the epoch's edges to `due`, and count them. A word of bits marks those of each _WORD edges."""
    count = 0
    for first in range(0, len(rates), _WORD):
        marks = np.uint64(0)
        for bit in range(_WORD):
            rate = rates[np.uint64(first + bit)]
            marks |= np.uint64(np.uint32(epoch * rate) & np.uint32(FULL_RATE - 1) < rate) << np.uint64(bit)
        while marks:
            due[np.uint64(count)] = edges[np.uint64(first) + trailing_zeros(marks)]
            count, marks = count + 1, marks & (marks - np.uint64(1))
    return count


@twin_in_place
def _descend(
    heads: Array, tails: Array, orders: Array, course: _Course, room: tuple[Array, ...], widths: Any
) -> None:
    (pool, due, before, offset, itself), (axes, seeds) = room, widths
    dims, zero = len(axes), blank(seeds)
    force, hop = scratch(_ONE, zero), scratch(axes, zero)
    softening, floor = spread(course.softening, zero), spread(SCALE / A * course.floor, zero)
    state = np.uint64(0x9E3779B97F4A7C15)
    oldest, turn, owed = 0, 0, float(len(pool))
    for epoch in range(1, course.epochs):
        count = _list_due(course.edges, course.rates, epoch, due)
        for spare in range(count, count + STREAMS + 1):
            due[np.uint64(spare)] = (len(tails) - 1) << 32 | len(heads) - 1
        steps = -(-count // STREAMS)
        renewals = min(max(_RENEWALS * len(pool) / steps, _RENEWALS_A_STEP[0]), _RENEWALS_A_STEP[1])
        # In a tiny graph too, all of the pool is renewed: a cluster would flee its own older copies.
        renewals = max(renewals, len(pool) / steps)
        strength = 2 * B * course.learning_rate * (1 - (epoch - 1) / course.epochs)
        attraction, repulsion = spread(-strength, zero), spread(SCALE / A * strength, zero)
        for step in range(steps):
            owed += renewals
            while owed >= 1:
                _renew(pool, tails, orders, np.int64(oldest), np.int64(turn), widths)
                oldest = oldest + 1 if oldest + 1 < len(pool) else 0
                turn = turn + 1 if turn + 1 < len(orders) else 0
                owed -= 1
            begun = step // _RUN * _RUN
            place, run = begun * STREAMS + step - begun, min(_RUN, steps - begun)

            # The pull. `force` holds each run's squared distance, and then the force that it gives.
            for stream in range(STREAMS):
                head, tail = _ends(due, place + stream * run)
                coming = _ends(due, place + stream * run + 1)[1]
                square = spread(1e-20, zero)
                for axis in range(dims):
                    prefetch(tails, coming * dims + axis, zero)
                    position = load(heads, head * dims + axis, zero)
                    apart = position - load(tails, tail * dims + axis, zero)
                    store(before, stream * dims + axis, position)
                    store(offset, stream * dims + axis, apart)
                    square = fma(apart, apart, square)
                store(force, stream, square)
                # A vertex does not flee its own copy.
                store(itself, stream, spread(head if course.fitting else -1, zero))
            for stream in range(STREAMS):
                square = load(force, stream, zero)
                power = rough_power(square)
                store(force, stream, power * attraction / ((power + SCALE / A) * square))
            state, drawn = _draw(state, len(pool))
            other = drawn * (dims + 1)
            for stream in range(STREAMS):
                tail, pull = _ends(due, place + stream * run)[1], load(force, stream, zero)
                recoil, soft = pull * (-1.0 if course.fitting else 0.0), softening
                for axis in range(dims):
                    row, far = stream * dims + axis, tail * dims + axis
                    apart = load(offset, row, zero)
                    store(tails, far, fma(recoil, apart, load(tails, far, zero)))
                    apart = fma(pull, apart, load(before, row, zero) - load(pool, other + axis, zero))
                    store(offset, row, apart)
                    soft = fma(apart, apart, soft)
                store(force, stream, soft)

            for negative in range(NEGATIVES):
                for stream in range(STREAMS):
                    soft = load(force, stream, zero)
                    store(force, stream, (rough_power(soft) + floor) * soft)
                number = load(pool, other + dims, zero)
                for stream in range(STREAMS):
                    push = zero_where_equal(repulsion, number, load(itself, stream, zero))
                    store(force, stream, push / load(force, stream, zero))
                for stream in range(STREAMS):
                    store(force, stream, 1.0 + load(force, stream, zero))
                if negative == NEGATIVES - 1:
                    break
                state, drawn = _draw(state, len(pool))
                last, other = other, drawn * (dims + 1)
                for axis in range(dims):
                    store(hop, axis, load(pool, last + axis, zero) - load(pool, other + axis, zero))
                for stream in range(STREAMS):
                    stretch, soft = load(force, stream, zero), softening
                    for axis in range(dims):
                        apart = fma(stretch, load(offset, stream * dims + axis, zero), load(hop, axis, zero))
                        store(offset, stream * dims + axis, apart)
                        soft = fma(apart, apart, soft)
                    store(force, stream, soft)

            # Added, not assigned: another run may have moved this head meanwhile.
            for stream in range(STREAMS):
                head, stretch = _ends(due, place + stream * run)[0], load(force, stream, zero)
                for axis in range(dims):
                    row, near = stream * dims + axis, head * dims + axis
                    back = load(pool, other + axis, zero) - load(before, row, zero)
                    store(heads, near, load(heads, near, zero) + fma(stretch, load(offset, row, zero), back))
