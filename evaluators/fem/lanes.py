"""SIMD vectors for Numba kernels.

The solvers work on several load cases at once, one per lane of a vector register. Numba's
auto-vectoriser gives up on gathers and on short loops, so the kernels name their vectors:
`load` and `store` move them, and `+`, `-` and `*` combine them with each other or with scalars.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from topozoo.geometry.compiled import inlined as inlined
from topozoo.geometry.compiled import kernel as kernel

FUSED = ("contract",)  # lets a multiplication and an addition become one instruction

intrinsic: Any = extending.intrinsic  # Numba's annotation does not allow for the hidden first argument

Constant = tuple[int, ...]


def constant(count: int) -> Constant:
    """A number that kernels are compiled for: Numba types a tuple by its length, so `len` is free."""
    return (0,) * count


def whole_vector(count: int) -> int:
    """The next power of two: other widths take several instructions to load."""
    return 1 << (count - 1).bit_length()


def aligned(shape: tuple[int, ...], dtype: Any = float, allocate: Any = np.zeros) -> np.ndarray:
    """A new array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = allocate(size + 64, dtype=np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        scalar = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(scalar, lanes.width))


def _lanes(array: Any, width: Any) -> Lanes:
    return Lanes(array.dtype, len(width) if isinstance(width, types.UniTuple) else width.literal_value)


def spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """`value` as a vector: itself, or a scalar in every lane."""
    if kind == lanes:
        return value
    vector = context.get_value_type(lanes)(ir.Undefined)
    first = builder.insert_element(vector, context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(ir.IntType(32), lanes.width)(None))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [context.cast(builder, arguments[1], signature.args[1], types.intp)])


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    pointer = _pointer(context, builder, signature, arguments)
    return builder.bitcast(pointer, context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, offset: Any, width: Any) -> Any:
    """`width` (a literal or a `constant`) numbers from a flat `offset` of a contiguous array. Unchecked."""
    lanes = _lanes(array, width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes), align=4)

    return lanes(array, offset, width), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write a vector at a flat `offset` of a contiguous array. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, value), align=4)

    return types.void(array, offset, value), generate


@intrinsic
def add(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Add a vector at a flat `offset` of a contiguous array, at least as precise. Unchecked."""
    lanes = Lanes(array.dtype, value.width)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, term = _address(context, builder, signature, arguments, lanes), arguments[2]
        if lanes != value:
            term = builder.fpext(term, context.get_value_type(lanes))
        builder.store(builder.fadd(builder.load(address, align=4), term, flags=FUSED), address, align=4)

    return types.void(array, offset, value), generate


@intrinsic
def at(_: Any, array: Any, offset: Any) -> Any:
    """`array.flat[offset]`, without the test for negative indices that would slow an inner loop."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.unpack_value(builder, array.dtype, _pointer(context, builder, signature, arguments))

    return array.dtype(array, offset), generate


@intrinsic
def put(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """`array.flat[offset] = value`, likewise."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        item = context.cast(builder, arguments[2], value, array.dtype)
        context.pack_value(builder, array.dtype, item, _pointer(context, builder, signature, arguments))

    return types.void(array, offset, value), generate


@intrinsic(prefer_literal=True)
def zeros(_: Any, like: Any, width: Any) -> Any:
    """A vector of zeros in the precision of the array `like`."""
    lanes = _lanes(like, width)
    return lanes(like, width), lambda context, *_: cgutils.get_null_value(context.get_value_type(lanes))


@inlined
def doubled(array: np.ndarray) -> np.ndarray:
    """A copy with as much room again."""
    longer = np.empty(2 * len(array), dtype=array.dtype)
    for k in range(len(array)):
        put(longer, k, at(array, k))
    return longer


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def _(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) else None

    @lower_builtin(operation, Lanes, Lanes)
    @lower_builtin(operation, Lanes, types.Float)
    def _(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        right = spread(context, builder, arguments[1], signature.args[1], signature.return_type)
        return getattr(builder, instruction)(arguments[0], right, flags=FUSED)


for _name in ("add", "sub", "mul"):
    _define(getattr(operator, _name), f"f{_name}")
    _define(getattr(operator, f"i{_name}"), f"f{_name}")
