"""Tables that kernels read at random. They outgrow the processor's cache, so a read costs by the line."""

import math
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import DTypeLike

AHEAD = np.uint64(24)  # how many turns of a tight loop it takes to fetch a line
_LINE_BYTES = 64
_INT = ir.IntType(32)

# Type checkers would take the typing context, an intrinsic's first parameter, for an argument.
intrinsic: Any = numba.extending.intrinsic


def aligned_zeros(shape: Sequence[int], dtype: DTypeLike) -> np.ndarray:
    """Zeros that start a cache line, so that no small row lies across two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.zeros(size + _LINE_BYTES, np.uint8)
    start = -room.ctypes.data % _LINE_BYTES
    return room[start : start + size].view(dtype).reshape(shape)


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """The array, followed by zeros up to `length` rows if it has fewer."""
    if len(array) >= length:
        return array
    larger = aligned_zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to fetch an element, counted as if the array were flat. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        offset = context.cast(builder, arguments[1], index, types.intp)
        address = builder.bitcast(builder.gep(data, [offset]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.none(array, index), generate
