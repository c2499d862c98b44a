"""Sixteen floats as one Numba value, with arithmetic that acts on all of them at once.

Numba vectorises a loop only when it is long, and rows of 5 to 100 links are not. These
operations are LLVM vector instructions, which any processor splits to suit its registers. A
number stands for sixteen copies of itself. They work only inside functions marked `@kernel`.
Lanes are float32, unless they come from a float64 array or from `spread_double`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)
from numpy.typing import NDArray

WIDTH = 16
ROOMY = bool(binding.get_host_cpu_features().get("avx512f"))
"""Whether the registers hold four sums of float64 lanes beside their operands, not just two."""

_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_FUSED = ("contract",)
_LOG_DEGREES = {32: 7, 64: 14}


def padded(count: int) -> int:
    """Return the first multiple of `WIDTH` that holds `count` values."""
    return -(-count // WIDTH) * WIDTH


def aligned_zeros(*shape: int, dtype: type = np.float32) -> NDArray:
    """Return zeros that start on a cache line, so that no load straddles two."""
    store: NDArray = np.zeros(math.prod(shape) + WIDTH, dtype=dtype)
    skip = -store.ctypes.data // store.itemsize % WIDTH
    return store[skip : skip - WIDTH].reshape(shape)


class _Vector(types.Type):
    def __init__(self, name: str, bits: int) -> None:
        self.bits = bits
        super().__init__(name)


_LANES, _DOUBLES, _MASK = _Vector("Lanes", 32), _Vector("Doubles", 64), _Vector("LaneMask", 1)
_ELEMENTS = {1: ir.IntType(1), 32: ir.FloatType(), 64: ir.DoubleType()}
_HOLDING = {types.float32: _LANES, types.float64: _DOUBLES}


def _precision(*kinds: Any) -> _Vector | None:
    """Return the one type of lanes among an operation's types; None if there is none, or two."""
    found = {kind for kind in kinds if kind in (_LANES, _DOUBLES)}
    return found.pop() if len(found) == 1 else None


def _layout(kind: Any) -> Any:
    return ir.VectorType(_ELEMENTS[kind.bits], WIDTH)


def _number(kind: Any) -> Any:
    return types.float64 if kind == _DOUBLES else types.float32


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _layout(kind))


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _INTEGERS(order))


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt `emit(builder, *vectors)` to Numba, spreading each number over the lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _precision(signature.return_type, *signature.args)

        def spread(value: Any, kind: Any) -> Any:
            if isinstance(kind, _Vector):
                return value
            number = context.cast(builder, value, kind, _number(lanes))
            first = builder.insert_element(_layout(lanes)(None), number, ir.IntType(32)(0))
            return _shuffle(builder, first, [0] * WIDTH)

        return emit(builder, *map(spread, values, signature.args))

    return lower


def _operator(symbol: Any, result: _Vector | None, emit: Callable[..., Any]) -> None:
    """Define an operator whose result has the type `result`, or else that of its lanes."""
    type_callable(symbol)(lambda _: lambda a, b: _precision(a, b) and (result or _precision(a, b)))
    for pair in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(symbol, *pair)(_lowering(emit))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


for _symbol in (operator.add, operator.iadd):
    _operator(_symbol, None, lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))
_operator(operator.sub, None, lambda builder, a, b: builder.fsub(a, b, flags=_FUSED))
_operator(operator.mul, None, lambda builder, a, b: builder.fmul(a, b, flags=_FUSED))
_operator(operator.truediv, None, lambda builder, a, b: builder.fdiv(a, b))
_operator(operator.gt, _MASK, lambda builder, a, b: builder.fcmp_ordered(">", a, b))
_operator(operator.lt, _MASK, lambda builder, a, b: builder.fcmp_ordered("<", a, b))


def _fold(builder: Any, vector: Any, combine: Callable[..., Any]) -> Any:
    for step in (8, 4, 2, 1):
        vector = combine(vector, _shuffle(builder, vector, [i ^ step for i in range(WIDTH)]))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    item = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(item, _layout(_HOLDING[kinds[0].dtype]).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read the lanes that start at the tuple `index` of a contiguous array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=4)

    return _HOLDING[array.dtype](array, index), lower


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write the lanes that start at the tuple `index` of a contiguous array."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature.args, values), align=4)

    return types.void(array, index, _HOLDING[array.dtype]), lower


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """Return `number` in every lane."""
    return _LANES(number), _lowering(lambda builder, lanes: lanes)


@intrinsic
def spread_double(_: Any, number: Any) -> Any:
    """Return `number` in every lane, in float64."""
    return _DOUBLES(number), _lowering(lambda builder, lanes: lanes)


@intrinsic
def where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    """Return `a` in the lanes where a comparison holds, and `b` in the others."""
    return (_precision(a, b) or _LANES)(mask, a, b), _lowering(ir.IRBuilder.select)


@intrinsic
def maximum(_: Any, a: Any, b: Any) -> Any:
    """Return the larger value in each lane, and `b` where `a` is NaN."""
    return (_precision(a, b) or _LANES)(a, b), _lowering(_larger)


@intrinsic
def minimum(_: Any, a: Any, b: Any) -> Any:
    """Return the smaller value in each lane, and `b` where `a` is NaN."""
    return (_precision(a, b) or _LANES)(a, b), _lowering(_smaller)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """Return the sum of the lanes."""
    return _number(lanes)(lanes), _lowering(lambda builder, a: _fold(builder, a, builder.fadd))


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """Return the largest of the lanes."""

    def emit(builder: Any, vector: Any) -> Any:
        return _fold(builder, vector, lambda a, b: _larger(builder, a, b))

    return _number(lanes)(lanes), _lowering(emit)


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """Return an integer whose bit n says whether a comparison holds in lane n."""

    def emit(builder: Any, vector: Any) -> Any:
        return builder.zext(builder.bitcast(vector, ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(mask), _lowering(emit)


@intrinsic
def lowest_bit(_: Any, number: Any) -> Any:
    """Return the position of the lowest bit that is set in a positive integer."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), lower


@intrinsic
def log1p(_: Any, lanes: Any) -> Any:
    """Return ln(1 + x) for x ≥ 0, to a relative 1e-6 in float32 and 1e-11 in float64."""
    layout, integers = _layout(lanes), ir.VectorType(ir.IntType(lanes.bits), WIDTH)
    half = np.array(0.5**0.5, dtype=f"float{lanes.bits}")
    polynomial = np.polynomial.Chebyshev.interpolate(
        lambda x: np.log1p(x) / x, _LOG_DEGREES[lanes.bits], domain=(0.5**0.5 - 1, 2**0.5 - 1)
    ).convert(kind=np.polynomial.Polynomial)

    def emit(builder: Any, x: Any) -> Any:
        def floats(number: float) -> Any:
            return layout([float(number)] * WIDTH)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=_FUSED), c, flags=_FUSED)

        # 1 + x = 2^exponent · (1 + rest), with 1 + rest between √½ and √2.
        root_half = integers([int(half.view(f"int{lanes.bits}"))] * WIDTH)
        fraction_bits = integers([np.finfo(half.dtype).nmant] * WIDTH)
        whole = builder.bitcast(builder.fadd(x, floats(1)), integers)
        exponent = builder.ashr(builder.sub(whole, root_half), fraction_bits)
        mantissa = builder.sub(whole, builder.shl(exponent, fraction_bits))
        rest = builder.fsub(builder.bitcast(mantissa, layout), floats(1))
        rest = builder.select(builder.fcmp_ordered("<", x, floats(0.4)), x, rest)
        series = floats(polynomial.coef[-1])
        for coefficient in polynomial.coef[-2::-1]:
            series = multiply_add(series, rest, floats(coefficient))
        octaves = builder.fmul(builder.sitofp(exponent, layout), floats(np.log(2)))
        return multiply_add(series, rest, octaves)

    return lanes(lanes), _lowering(emit)
