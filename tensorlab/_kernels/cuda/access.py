"""How a thread finds its elements, and reads and writes four at a time.

A GPU reaches its full bandwidth only with many bytes in flight, and one instruction can move 16.
The compiler uses it only where it knows that the address is a multiple of 16, which Numba cannot
say in Python. So ``load_four`` and ``store_four`` each have a compiled form that says it.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic, overload, register_jitable

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.tiling import broadcast_strides, fold

Four = tuple[Any, Any, Any, Any]

# How four neighbours of a walk lie in the array.
SCATTERED, IN_A_ROW, ALL_THE_SAME = 0, 1, 2


def load_four(x: Array, at: int) -> Four:
    """``x[at : at + 4]``, where ``at`` is a multiple of 4. What lies past the end is arbitrary."""
    last = x.size - 1
    return x[at], x[min(at + 1, last)], x[min(at + 2, last)], x[min(at + 3, last)]


def store_four(out: Array, at: int, values: Four) -> None:
    """The opposite of ``load_four``. What falls past the end is lost in the block's padding."""
    for k in range(min(4, out.size - at)):
        out[at + k] = out.dtype.type(values[k])


def _four_places(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    """The address of each of four elements, and the alignment that it is known to have."""
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    width = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    for k, elements in enumerate((4, 1, 2, 1)):
        yield builder.gep(first, [at.type(k)]), min(elements * width, 16)


@intrinsic
def _load_aligned(typing_context: Any, x: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = _four_places(context, builder, x, *arguments)
        values = [context.unpack_value(builder, x.dtype, *place) for place in places]
        return context.make_tuple(builder, signature.return_type, values)

    return types.UniTuple(x.dtype, 4)(x, types.int64), generate


@intrinsic
def _store_aligned(typing_context: Any, out: Any, at: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        for k, place in enumerate(_four_places(context, builder, out, *arguments[:2])):
            value = builder.extract_value(arguments[2], k)
            value = context.cast(builder, value, values[k], out.dtype)
            context.pack_value(builder, out.dtype, value, *place)
        return context.get_dummy_value()

    return types.void(out, types.int64, values), generate


@overload(load_four)
def _compiled_load(x, at):  # type: ignore[no-untyped-def]
    return lambda x, at: _load_aligned(x, at)


@overload(store_four)
def _compiled_store(out, at, values):  # type: ignore[no-untyped-def]
    return lambda out, at, values: _store_aligned(out, at, values)


@register_jitable
def divided(i: int, size: int) -> tuple[int, int]:
    """``divmod`` of numbers that are not negative, which spares the fixing of signs."""
    quotient: Any = np.int64(np.uint64(i) // np.uint64(size))
    return quotient, i - quotient * size


class Walk(NamedTuple):
    """A route through a flat array. It reaches a kernel as plain arguments, with nothing uploaded."""

    sizes: Sizes
    strides: Sizes
    start: int
    last: int  # The number of the last element visited.
    fours: int  # SCATTERED, IN_A_ROW or ALL_THE_SAME.


@register_jitable
def offset(walk: Walk, i: int) -> int:
    """Where the walk's element number ``i`` lies."""
    at = walk.start
    for axis in range(len(walk.sizes) - 1, 0, -1):
        i, position = divided(i, walk.sizes[axis])
        at += position * walk.strides[axis]
    return at + i * walk.strides[0]


@register_jitable
def read_four(x: Array, walk: Walk, i: int) -> Four:
    """The walk's elements ``i`` to ``i + 3``, in one load where they lie in a row."""
    at = offset(walk, i)
    if walk.fours == IN_A_ROW:
        return load_four(x, at)
    first = x[at]
    if walk.fours == ALL_THE_SAME:
        return first, first, first, first
    second = x[offset(walk, min(i + 1, walk.last))]
    third = x[offset(walk, min(i + 2, walk.last))]
    return first, second, third, x[offset(walk, min(i + 3, walk.last))]


def _walk(sizes: Sizes, strides: Sizes, start: int) -> Walk:
    fours = SCATTERED
    if len(sizes) == 1 or sizes[-1] % 4 == 0:  # Then no four straddle two rows.
        if strides[-1] == 0:
            fours = ALL_THE_SAME
        elif strides[-1] == 1 and not any(each % 4 for each in (start, *strides[:-1])):
            fours = IN_A_ROW
    return Walk(sizes, strides, start, int(np.prod(sizes)) - 1, fours)


@lru_cache(maxsize=1024)
def walks(sizes: Sizes, *routes: tuple[Sizes, int]) -> tuple[Walk, ...]:
    """For each array's strides and first offset, its walk over ``sizes``, in the fewest axes."""
    axes = fold(sizes, *(strides for strides, _ in routes))
    folded = tuple(axis.size for axis in axes) or (1,)
    return tuple(
        _walk(folded, tuple(axis.strides[k] for axis in axes) or (0,), start)
        for k, (_, start) in enumerate(routes)
    )


@lru_cache(maxsize=1024)
def broadcast_walks(shape: Sizes, *operand_shapes: Sizes) -> tuple[Walk, ...]:
    return walks(shape, *((broadcast_strides(each, len(shape)), 0) for each in operand_shapes))
