"""Sixteen scores in one vector register. numba does not vectorise loops this short by itself.

`load` and `store` see any C-contiguous array as a run of blocks of sixteen numbers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.cpython.unsafe import numbers
from numba.extending import models, overload, register_model

from ner_core.compiled import step
from ner_core.memory import intrinsic

LANES = 16
Lanes = Any
trailing_zeros: Any = numbers.trailing_zeros

_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, LANES)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    block = context.cast(builder, arguments[1], signature.args[1], types.intp)
    first = builder.mul(block, block.type(LANES))
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, first, builder.sub(array.nitems, block.type(LANES - 1)))
    element = context.get_data_type(signature.args[0].dtype)
    return builder.gep(array.data, [first]), ir.VectorType(element, LANES)


def _call(builder: Any, name: str, result: Any, value: Any) -> Any:
    kind = ir.FunctionType(result, [_VECTOR])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, [value], fastmath=("nnan",))


@intrinsic
def load(_: Any, array: Any, block: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, vector = _pointer(context, builder, signature, arguments)
        value = builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1)
        return value if array.dtype == types.float32 else builder.sitofp(value, _VECTOR)

    return _LANES(array, block), generate


@intrinsic
def store(_: Any, array: Any, block: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, vector = _pointer(context, builder, signature, arguments)
        value = arguments[2] if array.dtype == types.float32 else builder.fptosi(arguments[2], vector)
        builder.store(value, builder.bitcast(pointer, vector.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.none(array, block, lanes), generate


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], number, types.float32)
        single = builder.insert_element(_VECTOR(None), value, _INDEX(0))
        return builder.shuffle_vector(single, single, ir.VectorType(_INDEX, LANES)(None))

    return _LANES(number), generate


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    return types.float32(lanes), lambda _, builder, __, args: _call(
        builder, "vector.reduce.fmax", _FLOAT, *args
    )


@intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    return _LANES(lanes), lambda _, builder, __, args: _call(builder, "sqrt", _VECTOR, *args)


def _binary(instruction: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        return _LANES(left, right), lambda _, builder, __, args: instruction(builder, *args)

    return intrinsic(typed)


def _define(operation: Any, instruction: Callable[[Any, Any, Any], Any]) -> None:
    compiled = _binary(instruction)

    @overload(operation, jit_options={"forceinline": True})
    def _(left, right):  # type: ignore[no-untyped-def]
        return (lambda left, right: compiled(left, right)) if left == right == _LANES else None


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
higher = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
lower = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))

EXP_LIMIT = 60.0


@step
def exp(lanes: Lanes) -> Lanes:
    """e to each power, held within ±EXP_LIMIT: a short series for a 256th of it, squared eight times."""
    x = lower(higher(lanes, splat(-EXP_LIMIT)), splat(EXP_LIMIT)) * splat(1 / 256)
    power = splat(1) + x * (splat(1) + x * (splat(1 / 2) + x * (splat(1 / 6) + x * splat(1 / 24))))
    for _ in range(8):
        power = power * power
    return power
