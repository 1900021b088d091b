"""SIMD values for Numba: eight numbers that load, store and compute as one.

Numba leaves short loops over clusters scalar, and vectorises sums only if it may reorder them. Explicit vectors
are fast and add in one fixed order. LLVM lowers them for any processor. A whole row of a table can be one vector too,
for `times`, `total`, `largest`, `maximum`, `widen`, `narrow`, `odd` and the operators.

Each function under `_primitive` emits LLVM instructions. Compiled code calls it with the arguments of the lambda
above it, which gives the type of its result: `load(array, index)`, `total(value)`. Lanes also have + - * and /.

Numba's cache does not notice changes to this file: after editing it, delete `__pycache__` here.
"""

import operator
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel import models
from numba.extending import intrinsic, overload, register_model

WIDTH = 8


class Lanes(types.Type):
    """The Numba type of `WIDTH` numbers of one dtype, or of a multiple of that."""

    def __init__(self, dtype: types.Type, width: int = WIDTH) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    """The data model that makes Numba hold `Lanes` as an LLVM vector."""

    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width))  # type: ignore[no-untyped-call]


def _primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Make a Numba function from `emit(context, builder, signature, arguments)` and its result's type."""

    def define(emit: Callable[..., Any]) -> Any:
        by_arity: list[Callable[..., Any]] = [
            lambda _, a: (result(a)(a), emit),
            lambda _, a, b: (result(a, b)(a, b), emit),
            lambda _, a, b, c: (result(a, b, c)(a, b, c), emit),
        ]
        return intrinsic(by_arity[result.__code__.co_argcount - 1])

    return define


def _constant(kind: Any, value: float, width: int = WIDTH) -> Any:
    """Return an LLVM vector with one constant in every lane."""
    return ir.Constant(ir.VectorType(kind, width), [value] * width)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, row: Any = None) -> Any:
    """Return a pointer to `WIDTH` items of a contiguous array, from a flat index on. Bounds are not checked.

    Given the LLVM type of a `row`, the index counts rows, and the pointer is to a whole one.
    """
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if row is None:
        row = context.get_value_type(Lanes(signature.args[0].dtype))
    else:
        index = builder.mul(index, index.type(row.count))
    return builder.bitcast(builder.gep(data, [index]), row.as_pointer())


@_primitive(lambda array, index: Lanes(array.dtype))
def load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Load `WIDTH` items of an array, from a flat index on."""
    return builder.load(_address(context, builder, signature, arguments), align=4)


@_primitive(lambda array, index, value: types.void)
def store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Write a vector to an array, from a flat index on."""
    builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
    return context.get_dummy_value()


@_primitive(lambda table, row, vectors: Lanes(table.dtype, WIDTH * len(vectors)))
def load_row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Load a whole row of a table. The length of the tuple `vectors` is that of a row, in units of `WIDTH`."""
    vector = context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature, arguments, vector), align=4)


@_primitive(lambda table, row, value: types.void)
def store_row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Write a vector over a whole row of a table."""
    builder.store(arguments[2], _address(context, builder, signature, arguments, arguments[2].type), align=4)
    return context.get_dummy_value()


@_primitive(lambda array, index: array.dtype)
def item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Load one number at a flat index, without Numba's test for a negative index."""
    kind = context.get_value_type(signature.return_type)
    return builder.load(builder.bitcast(_address(context, builder, signature, arguments), kind.as_pointer()))


@_primitive(lambda array, index: types.void)
def prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Prefetch the cache line at a flat index. An index past the array's end does no harm."""
    pointer = builder.bitcast(_address(context, builder, signature, arguments), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [pointer, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep close, data
    return context.get_dummy_value()


@_primitive(lambda scalar: Lanes(scalar))
def broadcast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return a vector with one number in every lane."""
    return _spread(builder, arguments[0], WIDTH)


def _spread(builder: Any, scalar: Any, width: int) -> Any:
    first = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, width), None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _constant(cgutils.int32_t, 0, width))


@_primitive(lambda value, scalar: value)
def times(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return a vector multiplied by one number."""
    scalar = context.cast(builder, arguments[1], signature.args[1], signature.return_type.dtype)
    return builder.fmul(arguments[0], _spread(builder, scalar, signature.return_type.width))


@_primitive(lambda value: Lanes(types.float64, value.width))
def widen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Convert a float32 vector to float64."""
    return builder.fpext(arguments[0], context.get_value_type(signature.return_type))


@_primitive(lambda value: Lanes(types.float32, value.width))
def narrow(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Convert a float64 vector to float32."""
    return builder.fptrunc(arguments[0], context.get_value_type(signature.return_type))


@_primitive(lambda value: value)
def odd(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Set the lowest mantissa bit in each lane of a float64 vector."""
    ones = _constant(ir.IntType(64), 1, arguments[0].type.count)
    return builder.bitcast(builder.or_(builder.bitcast(arguments[0], ones.type), ones), arguments[0].type)


def _fold(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine all lanes into one number, pairwise and in a fixed order."""

    def chosen(vector: Any, lanes: Iterable[int]) -> Any:
        return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(cgutils.int32_t, WIDTH), list(lanes)))

    value = reduce(combine, (chosen(value, range(at, at + WIDTH)) for at in range(0, value.type.count, WIDTH)))
    for shift in (4, 2, 1):
        value = combine(value, chosen(value, (lane ^ shift for lane in range(WIDTH))))
    return builder.extract_element(value, cgutils.int32_t(0))


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@_primitive(lambda value: value.dtype)
def total(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the sum of a vector's lanes."""
    return _fold(builder, arguments[0], builder.fadd)


@_primitive(lambda value: value.dtype)
def largest(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the maximum of a vector's lanes."""
    return _fold(builder, arguments[0], lambda first, second: _larger(builder, first, second))


@_primitive(lambda first, second: first)
def maximum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the elementwise maximum of two vectors."""
    return _larger(builder, *arguments)


@_primitive(lambda first, second: first)
def minimum(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the elementwise minimum of two vectors."""
    return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)


@_primitive(lambda first, second, value: value)
def multiply_add(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return `first * second + value`, in one instruction if the processor has it."""
    kind, bits = arguments[0].type, signature.return_type.dtype.bitwidth
    name = f"llvm.fmuladd.v{WIDTH}f{bits}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind] * 3), name), arguments
    )


@_primitive(lambda first, second, value: value)
def at_least(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return `value` in the lanes where `first` >= `second`, and 0 in the others."""
    first, second, value = arguments
    return builder.select(builder.fcmp_ordered(">=", first, second), value, _constant(value.type.element, 0.0))


@_primitive(lambda value: value)
def exp(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the exponential of a float32 vector, to about 1e-7. Inputs must be at most 80, and are clamped at -80."""
    whole, real, kind = cgutils.int32_t, ir.FloatType(), arguments[0].type
    x = _larger(builder, arguments[0], _constant(real, -80.0))
    # x = octaves * log 2 + rest. Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the lowest bits.
    large = _constant(real, 1.5 * 2**23)
    shifted = builder.fadd(builder.fmul(x, _constant(real, 1.4426950408889634)), large)
    octaves = builder.bitcast(shifted, ir.VectorType(whole, WIDTH))
    for part in (0.693359375, -2.1219444005469057e-4):  # log 2, split so that its product is exact
        x = builder.fsub(x, builder.fmul(builder.fsub(shifted, large), _constant(real, part)))
    # exp(rest) by its Taylor series, and 2^octaves by writing a float's exponent bits.
    series = _constant(real, 1 / 5040)
    for factorial in (720, 120, 24, 6, 2, 1, 1):
        series = builder.fadd(builder.fmul(series, x), _constant(real, 1 / factorial))
    scale = builder.shl(builder.add(octaves, _constant(whole, 127)), _constant(whole, 23))
    return builder.fmul(series, builder.bitcast(scale, kind))


@_primitive(lambda value: value)
def log(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Return the logarithm of a float32 vector, to about 1e-7. Zero gives -88, so that 0 * log(0) is 0."""
    whole, real = cgutils.int32_t, ir.FloatType()
    # x = 2^exponent * mantissa, with the mantissa in [sqrt(1/2), sqrt(2)).
    bits = builder.bitcast(arguments[0], ir.VectorType(whole, WIDTH))
    exponent = builder.ashr(builder.sub(bits, _constant(whole, 0x3F3504F3)), _constant(whole, 23))
    mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, _constant(whole, 23))), arguments[0].type)
    # log m = 2 atanh(s) = 2 (s + s^3/3 + ...), for s = (m - 1) / (m + 1).
    one = _constant(real, 1.0)
    s = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
    square, series = builder.fmul(s, s), _constant(real, 2 / 7)
    for power in (5, 3, 1):
        series = builder.fadd(builder.fmul(series, square), _constant(real, 2 / power))
    octaves = builder.fmul(builder.sitofp(exponent, arguments[0].type), _constant(real, 0.6931471805599453))
    return builder.fadd(octaves, builder.fmul(series, s))


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    """Make a Python operator work lane by lane, as one LLVM instruction."""
    apply = _primitive(lambda first, second: first)(
        lambda context, builder, signature, arguments: getattr(builder, instruction)(*arguments)
    )
    overload(function)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, Lanes) and a == b else None)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
