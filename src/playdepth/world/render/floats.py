"""Eight float32 lanes as one Numba value, built on generic LLVM vectors.

The type serves as eight boxes, triangles or lights at once, and also as one point or colour in
the first three lanes. `+ - * /` work lane by lane, and spread a plain number over all lanes.
`<` gives a bit mask. Loads and stores check no bounds.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from playdepth.runtime.kernels import kernel

type Floats = Any
LANES = 8

# Reference counting would cost more than the arithmetic, and these kernels allocate nothing.
hot = partial(kernel, _nrt=False, fastmath=True)
inlined = partial(hot, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
called = partial(hot, no_cpython_wrapper=True, no_cfunc_wrapper=True)

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class FloatsType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Floats")


_floats = FloatsType()


@register_model(FloatsType)
class _FloatsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(order))(order))


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors, with plain numbers spread over the lanes."""
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != _floats:
            number = context.cast(builder, value, kind, types.float32)
            value = builder.insert_element(_VECTOR(None), number, _INT(0))
            value = _shuffle(builder, value, value, [0] * LANES)
        vectors.append(value)
    return vectors


def _binary(emit: Callable[[Any, Any, Any], Any], result: Any = _floats) -> Any:
    def typer(_: Any, a: Any, b: Any) -> Any:
        return result(a, b), lambda *call: emit(call[1], *_operands(*call))

    return intrinsic(typer)


def _overload_operator(symbol: Any, emit: Callable[[Any, Any, Any], Any], result: Any) -> None:
    operation = _binary(emit, result)

    @overload(symbol, inline="never", jit_options={"forceinline": True, "_nrt": False})
    def choose(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: operation(a, b)) if _floats in (a, b) else None


def _less(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES))
    return builder.zext(bits, ir.IntType(64))


def _dot(builder: Any, a: Any, b: Any) -> Any:
    product = builder.fmul(a, b)
    x, y, z = (builder.extract_element(product, _INT(index)) for index in range(3))
    return builder.fpext(builder.fadd(builder.fadd(x, y), z), ir.DoubleType())


def _arithmetic(name: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"])


for _symbols, _name in (
    ((operator.add, operator.iadd), "fadd"),
    ((operator.sub, operator.isub), "fsub"),
    ((operator.mul, operator.imul), "fmul"),
    ((operator.truediv, operator.itruediv), "fdiv"),
):
    for _symbol in _symbols:
        _overload_operator(_symbol, _arithmetic(_name), _floats)
_overload_operator(operator.lt, _less, types.int64)
_overload_operator(operator.gt, lambda builder, a, b: _less(builder, b, a), types.int64)

minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
dot = _binary(_dot, types.float64)
join = _binary(lambda builder, a, b: _shuffle(builder, a, b, [0, 1, 2, 3, 8, 9, 10, 11]))
"""The first four lanes of each argument."""


@intrinsic
def upper(_: Any, value: Any) -> Any:
    """The halves swapped, which brings the last four lanes to the front."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _shuffle(builder, values[0], values[0], [4, 5, 6, 7, 0, 1, 2, 3])

    return _floats(value), emit


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.sqrt.v8f32")
        return builder.call(function, values)

    return _floats(value), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of all eight lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = values[0]
        for step in (4, 2, 1):
            sums = builder.fadd(sums, _shuffle(builder, sums, sums, [i ^ step for i in range(8)]))
        return builder.fpext(builder.extract_element(sums, _INT(0)), ir.DoubleType())

    return types.float64(value), emit


@intrinsic
def pack(_: Any, x: Any, y: Any, z: Any, w: Any) -> Any:
    """Four numbers in the first four lanes, and zero in the rest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _VECTOR(None)
        for index, (value, kind) in enumerate(zip(values, signature.args, strict=True)):
            number = context.cast(builder, value, kind, types.float32)
            vector = builder.insert_element(vector, number, _INT(index))
        return vector

    return _floats(x, y, z, w), emit


@intrinsic
def lane(_: Any, value: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fpext(builder.extract_element(*values), ir.DoubleType())

    return types.float64(value, types.int64), emit


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any) -> Any:
    """The address of `array[index]`, where the index may leave out trailing axes."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    if isinstance(index_type, types.BaseTuple):
        given = zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    else:
        given = zip([values[1]], [index_type], strict=True)
    indices = [context.cast(builder, value, kind, types.intp) for value, kind in given]
    indices += [context.get_constant(types.intp, 0)] * (array_type.ndim - len(indices))
    item = cgutils.get_item_pointer(context, builder, array_type, array, indices)
    return builder.bitcast(item, pointee.as_pointer())


def _loader(count: int) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        is_bytes = signature.args[0].dtype == types.uint8
        stored = ir.VectorType(ir.IntType(8) if is_bytes else _FLOAT, count)
        value = builder.load(_address(context, builder, signature, values, stored), align=1)
        value = _shuffle(builder, value, stored(None), list(range(LANES)))
        return builder.uitofp(value, _VECTOR) if is_bytes else value

    return intrinsic(lambda _, array, index: (_floats(array, index), emit))


def _storer(count: int) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _shuffle(builder, values[2], values[2], list(range(count)))
        builder.store(value, _address(context, builder, signature, values, value.type), align=1)

    return intrinsic(lambda _, array, index, value: (types.void(array, index, value), emit))


load, load4 = _loader(8), _loader(4)
"""`load(array, index)`: the numbers that start there, from float32 or uint8."""
store, store4 = _storer(8), _storer(4)


@intrinsic
def scratch(_: Any) -> Any:
    """Room for 256 integers on the machine's stack, for the calling kernel's own use."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, ir.IntType(64), size=256)

    return types.CPointer(types.int64)(), emit


@intrinsic
def float_bits(_: Any, value: Any) -> Any:
    """An integer that sorts as the positive float32 `value` does."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = context.cast(builder, values[0], signature.args[0], types.float32)
        return builder.sext(builder.bitcast(number, _INT), ir.IntType(64))

    return types.int64(value), emit


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit
