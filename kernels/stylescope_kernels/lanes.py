"""A Numba type for several floats that are computed as one, whatever the processor's vector width.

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
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from stylescope_kernels.backend import Array

WIDTH = 16  # the floats in a cache line, and in the widest register
STREAMS = 4  # independent rows that a kernel works on in turn, so that none waits for its last result

_WORD = ir.IntType(32)
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...]) -> Array:
    """Zeros whose rows of lanes each fill one cache line."""
    size = int(np.prod(shape))
    spare = np.zeros(size + _CACHE_LINE, np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + size].reshape(shape)


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Lanes{width}")
        self.width = width


def _floats(lanes: Lanes) -> ir.VectorType:
    return ir.VectorType(ir.FloatType(), lanes.width)


def _in_every_lane(builder: Any, number: Any, width: int) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, width)(None), number, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_WORD, width)(None))


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _floats(lanes))


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """The signature and code of an operation on lanes. A plain number is copied into every lane."""
    lanes = next(kind for kind in kinds if isinstance(kind, Lanes))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widen(kind: Any, value: Any) -> Any:
            if kind == lanes:
                return value
            return _in_every_lane(builder, context.cast(builder, value, kind, types.float32), lanes.width)

        return emit(builder, *map(widen, kinds, values))

    return lanes(*kinds), generate


def _define_operator(symbol: Any, instruction: str) -> None:
    def emit(builder: Any, x: Any, y: Any) -> Any:
        return getattr(builder, instruction)(x, y)

    @type_callable(symbol)
    def result(_: Any) -> Any:
        return lambda x, y: next((kind for kind in (x, y) if isinstance(kind, Lanes)), None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lanewise(emit, *signature.args)[1](context, builder, signature, values)

    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(symbol, *kinds)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def blank(_: Any, items: Any) -> Any:
    """A lane of zero for each item of a tuple, whose length is known when compiling."""
    lanes = Lanes(len(items))
    return lanes(items), lambda context, builder, signature, values: _floats(lanes)(None)


@intrinsic
def spread(_: Any, x: Any, like: Any) -> Any:
    """A number in as many lanes as `like` has."""
    return _lanewise(lambda builder, x, like: x, x, like)


@intrinsic
def fma(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x * y + z."""

    def emit(builder: Any, *values: Any) -> Any:
        floats = values[0].type
        kind = ir.FunctionType(floats, [floats] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{floats.count}f32")
        return builder.call(function, values)

    return _lanewise(emit, x, y, z)


@intrinsic
def zero_where_equal(_: Any, x: Any, y: Any, z: Any) -> Any:
    """x, but zero in the lanes where y equals z."""
    return _lanewise(
        lambda builder, x, y, z: builder.select(builder.fcmp_ordered("==", y, z), x.type(None), x), x, y, z
    )


@intrinsic
def scale_bits(_: Any, x: Any, fraction: Any) -> Any:
    """The floats whose upper 16 bits are those of x times `fraction` / 2 ** 16. It takes one instruction."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves, products = (ir.VectorType(ir.IntType(bits), 2 * x.width) for bits in (16, 32))
        upper = builder.shl(context.cast(builder, values[1], fraction, types.uint32), _WORD(16))
        factors = _in_every_lane(builder, upper, x.width)
        left, right = (builder.zext(builder.bitcast(own, halves), products) for own in (values[0], factors))
        product = builder.lshr(builder.mul(left, right), products([16] * products.count))
        return builder.bitcast(builder.trunc(product, halves), _floats(x))

    return x(x, fraction), generate


@intrinsic
def scratch(_: Any, axes: Any, like: Any) -> Any:
    """STREAMS rows of lanes like these, on the stack or in registers, for each item of a tuple."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.ArrayType(_floats(like), STREAMS * len(axes)))
        return builder.bitcast(room, ir.FloatType().as_pointer())

    return types.CPointer(types.float32)(axes, like), generate


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, base = signature.args[0], values[0]
    if isinstance(kind, types.Array):
        base = context.make_array(kind)(context, builder, base).data
    row, floats = context.cast(builder, values[1], signature.args[1], types.intp), _floats(signature.args[2])
    first = builder.gep(base, [builder.mul(row, row.type(floats.count))], source_etype=floats.element)
    return builder.bitcast(first, floats.as_pointer())


@intrinsic
def load(_: Any, rows: Any, row: Any, like: Any) -> Any:
    """A row of `scratch`, or of a contiguous float32 array read as rows as wide as `like`. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_floats(like))

    return like(rows, row, like), generate


@intrinsic
def store(_: Any, rows: Any, row: Any, x: Any) -> Any:
    """The inverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)
        return context.get_dummy_value()

    return types.none(rows, row, x), generate


@intrinsic
def prefetch(_: Any, rows: Any, row: Any, like: Any) -> Any:
    """Start fetching a row that will soon be loaded."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _WORD, _WORD, _WORD])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _WORD(0), _WORD(3), _WORD(1)])
        return context.get_dummy_value()

    return types.none(rows, row, like), generate
