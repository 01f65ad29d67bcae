"""A Numba type that holds one float64 for each of 16 replications, in SIMD registers.

Kernels do arithmetic on it as on a scalar. Left to itself, the compiler would vectorise each short
loop over replications apart, and pass every intermediate result through memory.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

LANES = 16
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_DOUBLES(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _define(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """Let `function` take lanes and lanes, or lanes and a number."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *operand) for operand in operands))

    type_callable(function)(lambda context: lambda a, b: _lanes if _lanes in (a, b) else None)
    for pair in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(function, *pair)(lower)


def _arithmetic(name: str) -> Callable[[Any, Any, Any], Any]:
    # "contract" allows a fused multiply-add and nothing else: NaN and infinity keep their meaning.
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=("contract",))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _arithmetic(_instruction))
    _define(getattr(operator, f"i{_name}"), _arithmetic(_instruction))
# A comparison gives 1.0 or 0.0.
_define(operator.lt, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), _DOUBLES))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # Lanes are unrolled enough. More of it slows short loops, and doubles the time to compile.
    builder.function.attributes.add("optsize")
    array_kind, index_kinds = signature.args[:2]
    array = context.make_array(array_kind)(context, builder, values[0])
    given = zip(cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True)
    index = [context.cast(builder, value, kind, types.intp) for value, kind in given]
    return cgutils.get_item_pointer(context, builder, array_kind, array, index)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The 16 entries of a C-ordered array from `index` on, along its last axis."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), LANES)
        address = builder.bitcast(_address(context, builder, signature, values), stored.as_pointer())
        loaded = builder.load(address, align=4)
        return loaded if array.dtype == types.float64 else builder.fpext(loaded, _DOUBLES)

    return (_lanes(array, index), emit) if array.layout == "C" and array.ndim == len(index) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), _DOUBLES.as_pointer())
        builder.store(_spread(context, builder, values[2], value), address, align=8)

    fits = array.layout == "C" and array.ndim == len(index) and array.dtype == types.float64
    return (types.none(array, index, value), emit) if fits else None


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _lanes(number), lambda context, builder, _, values: _spread(context, builder, values[0], number)


@intrinsic
def larger(typing: Any, first: Any, second: Any) -> Any:
    """The maximum, lane by lane; NaN where `second` is NaN."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *values), *values)

    return _lanes(_lanes, _lanes), emit


@intrinsic
def as_exponent(typing: Any, value: Any) -> Any:
    """2^(k − 1023), where k is the whole number in the lowest 11 bits of `value`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.shl(builder.bitcast(values[0], _INTEGERS), _INTEGERS([52] * LANES))
        return builder.bitcast(bits, _DOUBLES)

    return _lanes(_lanes), emit
