"""A Numba type for WIDTH floats that are computed as one, whatever the processor's vector width.

Every lane goes through the same instructions, so a value does not depend on the lane that holds it.
Numba does not watch this file: after a change here, also change the files that import it, or its
cache goes stale.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from stylescope_kernels.backend import Array

WIDTH = 16
STREAMS = 4  # independent rows that a kernel works on in turn, so that none waits for its last result

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...]) -> Array:
    """Zeros whose rows of lanes each fill one cache line."""
    size = int(np.prod(shape))
    spare = np.zeros(size + _CACHE_LINE, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + size].reshape(shape)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = Lanes()


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _FLOATS)


def _widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Lanes as they are; a number copied into every lane."""
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_widen(context, builder, *pair) for pair in zip(kinds, values, strict=True)))

    return _LANES(*kinds), generate


def _define_operator(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, x: Any, y: Any) -> Any:
        return _lanewise(lambda builder, x, y: getattr(builder, instruction)(x, y), x, y)

    @overload(symbol)
    def choose(x, y):  # type: ignore[no-untyped-def]  # Numba wants it spelt as the lambda is.
        return (lambda x, y: apply(x, y)) if _LANES in (x, y) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def spread(_: Any, x: Any) -> Any:
    """A number in every lane."""
    return _lanewise(lambda builder, x: x, x)


@intrinsic
def fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x * y + z."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{WIDTH}f32")
        return builder.call(function, values)

    return _lanewise(emit, x, y, z)


@intrinsic
def clamp(_: Any, x: Any, limit: Any) -> Any:
    """x, kept between -limit and limit."""

    def emit(builder: Any, x: Any, high: Any) -> Any:
        low = builder.fneg(high)
        x = builder.select(builder.fcmp_ordered("<", x, high), x, high)
        return builder.select(builder.fcmp_ordered(">", x, low), x, low)

    return _lanewise(emit, x, limit)


@intrinsic
def zero_where_equal(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x, but zero in the lanes where y equals z."""
    return _lanewise(
        lambda builder, x, y, z: builder.select(builder.fcmp_ordered("==", y, z), _FLOATS(None), x), x, y, z
    )


@intrinsic
def to_bits(_: Any, x: Any) -> Any:
    """The number that each float's bits spell as an integer."""
    return _lanewise(lambda builder, x: builder.sitofp(builder.bitcast(x, _INTEGERS), _FLOATS), x)


@intrinsic
def scratch(_: Any, axes: Any) -> Any:
    """STREAMS rows of lanes on the stack for each item of a tuple."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = cgutils.alloca_once(builder, ir.ArrayType(_FLOATS, STREAMS * len(axes)))
        return builder.bitcast(rows, ir.FloatType().as_pointer())

    return types.CPointer(types.float32)(axes), generate


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, base = signature.args[0], values[0]
    if isinstance(kind, types.Array):
        base = context.make_array(kind)(context, builder, base).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(base, _FLOATS.as_pointer()), [row], source_etype=_FLOATS)


@intrinsic
def load(_: Any, rows: Any, row: Any) -> Any:
    """A row of `scratch`, or of a contiguous float32 array read as (rows, WIDTH). Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)

    return _LANES(rows, row), generate


@intrinsic
def store(_: Any, rows: Any, row: Any, x: Any) -> Any:
    """The inverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.none(rows, row, _LANES), generate


@intrinsic
def prefetch(_: Any, rows: Any, row: Any) -> Any:
    """Start fetching a row that will soon be loaded."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = ir.IntType(32)
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return types.none(rows, row), generate
