"""Vectors of 32 integers for Numba kernels.

They are built from LLVM's portable operations, so they become AVX2, NEON or whatever the CPU has.
`+` and `-` saturate, `<` gives a mask for `where`, and a plain number stands for 32 of itself.
Loads and stores take a flat index into a contiguous array, and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from playdepth.runtime.kernels import kernel

LANES = 32
_INT32 = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        self.bits = 1 if element == types.boolean else element.bitwidth
        self.llvm = ir.VectorType(ir.IntType(self.bits), LANES)
        super().__init__(f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    overloaded = f"llvm.{name}.v{LANES}i{args[0].type.element.width}"
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, overloaded), args)


def _shuffle(builder: Any, low: Any, high: Any, order: Any) -> Any:
    return builder.shuffle_vector(low, high, ir.Constant(ir.VectorType(_INT32, LANES), list(order)))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    scalar = context.cast(builder, value, given, wanted.element)
    first = builder.insert_element(ir.Constant(wanted.llvm, None), scalar, _INT32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(
        builder.gep(data, [index]), Vector(signature.args[0].dtype).llvm.as_pointer()
    )


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return Vector(array.dtype)(array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return types.none(array, index, Vector(array.dtype)), emit


def _conversion(element: Any) -> Any:
    """Makes vectors of `element` from a number, or from a vector whose values fit."""
    wanted = Vector(element)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = signature.args[0]
        if not isinstance(given, Vector):
            return _as_vector(context, builder, args[0], given, wanted)
        return (builder.zext if given.bits < wanted.bits else builder.trunc)(args[0], wanted.llvm)

    return intrinsic(lambda typing, value: (wanted(value), emit))


as_bytes = _conversion(types.uint8)
as_words = _conversion(types.uint16)


def _binary(build: Callable[[Any, Any, Any], Any], gives_mask: bool = False) -> Any:
    def typed(typing: Any, first: Any, second: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return build(builder, args[0], _as_vector(context, builder, args[1], second, first))

        return (Vector(types.boolean) if gives_mask else first)(first, second), emit

    return intrinsic(typed)


def _named(name: str) -> Any:
    return _binary(lambda builder, a, b: _call(builder, name, a.type, a, b))


def _compared(relation: str) -> Any:
    return _binary(lambda builder, a, b: builder.icmp_unsigned(relation, a, b), gives_mask=True)


def _mean(builder: Any, a: Any, b: Any) -> Any:
    wide = ir.VectorType(ir.IntType(2 * a.type.element.width), LANES)
    one = ir.Constant(wide, [1] * LANES)
    total = builder.add(builder.add(builder.zext(a, wide), builder.zext(b, wide)), one)
    return builder.trunc(builder.lshr(total, one), a.type)


minimum = _named("umin")
maximum = _named("umax")
mean = _binary(_mean)  # rounds up
distance = _binary(
    lambda builder, a, b: builder.sub(
        _call(builder, "umax", a.type, a, b), _call(builder, "umin", a.type, a, b)
    )
)
# For consecutive vectors: the second moved up by one lane, and the first moved down by one.
shifted_up = _binary(lambda builder, a, b: _shuffle(builder, a, b, range(LANES - 1, 2 * LANES - 1)))
shifted_down = _binary(lambda builder, a, b: _shuffle(builder, a, b, range(1, LANES + 1)))


def _overload(symbol: Any, operation: Any) -> None:
    @overload(symbol, strict=False)
    def _(first: Any, second: Any) -> Any:
        if isinstance(first, Vector):
            return lambda first, second: operation(first, second)
        return None


for _symbols, _operation in {
    (operator.add, operator.iadd): _named("uadd.sat"),
    (operator.sub, operator.isub): _named("usub.sat"),
    (operator.mul,): _binary(ir.IRBuilder.mul),
    (operator.lshift,): _binary(ir.IRBuilder.shl),
    (operator.xor,): _binary(ir.IRBuilder.xor),
    (operator.or_, operator.ior): _binary(ir.IRBuilder.or_),
    (operator.and_,): _binary(ir.IRBuilder.and_),
    (operator.rshift,): _binary(ir.IRBuilder.lshr),
    (operator.lt,): _compared("<"),
    (operator.le,): _compared("<="),
    (operator.eq,): _compared("=="),
}.items():
    for _symbol in _symbols:
        _overload(_symbol, _operation)


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        other = _as_vector(context, builder, args[2], otherwise, chosen)
        return builder.select(args[0], args[1], other)

    return chosen(mask, chosen, otherwise), emit


@intrinsic
def mirrored(typing: Any, vector: Any) -> Any:
    order = range(LANES - 1, -1, -1)
    return vector(vector), lambda _, builder, __, args: _shuffle(builder, args[0], args[0], order)


@intrinsic
def count_bits(typing: Any, value: Any) -> Any:
    """The set bits in each lane of a vector, or in one integer."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(value, Vector):
            return _call(builder, "ctpop", value.llvm, *args)
        return builder.ctpop(*args)

    return value(value), emit


@intrinsic
def smallest(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "vector.reduce.umin", vector.llvm.element, *args)

    return vector.element(vector), emit


@intrinsic
def smallest_everywhere(typing: Any, vector: Any) -> Any:
    """The least value, in every lane. It never leaves the vector, so it is ready sooner."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        least = args[0]
        for step in (16, 8, 4, 2, 1):
            exchanged = _shuffle(builder, least, least, (lane ^ step for lane in range(LANES)))
            least = _call(builder, "umin", least.type, least, exchanged)
        return least

    return vector(vector), emit


@intrinsic
def first_lane(typing: Any, mask: Any) -> Any:
    """The first lane that is set, or LANES if none is."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(1)(0))

    return types.int32(mask), emit


@kernel
def find(row: Any, start: int, stop: int, wanted: int) -> int:
    """The first index from `start` that holds `wanted`, or `stop`. It reads a vector past that."""
    for x in range(start, stop, LANES):
        lane = first_lane(load(row, x) == wanted)
        if lane < LANES:
            return min(x + lane, stop)
    return stop
