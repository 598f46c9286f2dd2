"""Planning a walk over strided arrays of any rank, as a list of two-dimensional tiles.

An array is a flat buffer with one *stride* for each axis: how far the next element along that axis
lies. Transposing swaps strides, reversing negates one, and broadcasting sets one to 0.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tensorlab._kernels import Array, Sizes

TILE_ELEMENTS = 4096
TILE_SIDE = 64
SHORT_AXIS = 8


class Axis(NamedTuple):
    size: int
    strides: Sizes  # One for each array.


class Walk(NamedTuple):
    plan: Array  # Kernels read it through shared/tiles.py.
    tiles: int
    along: Sizes  # Each array's stride in the inner loop.
    transposes: bool  # Square tiles, read down their columns and written along their rows.


@lru_cache(maxsize=1024)
def strides_of(shape: Sizes) -> Sizes:
    """The strides of a row-major array."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def broadcast_strides(shape: Sizes, rank: int) -> Sizes:
    """The strides that read an array as if it were stretched to a shape of this rank."""
    own = (
        0 if size == 1 else stride for size, stride in zip(shape, strides_of(shape), strict=True)
    )
    return (0,) * (rank - len(shape)) + tuple(own)


def fold(sizes: Sizes, *strides: Sizes) -> list[Axis]:
    """The same walk in the fewest axes: neighbours merge where every array runs straight on."""
    axes: list[Axis] = []
    for size, *axis_strides in zip(sizes, *strides, strict=True):
        if size == 1:
            continue
        if axes and axes[-1].strides == tuple(stride * size for stride in axis_strides):
            size *= axes.pop().size
        axes.append(Axis(size, tuple(axis_strides)))
    return axes


@lru_cache(maxsize=1024)
def plan_walk(sizes: Sizes, *strides: Sizes) -> Walk:
    """Cut ``sizes`` into tiles that fit the fastest cache, keeping the first array's reads close."""
    axes = fold(sizes, *strides)
    axes = [Axis(1, (0,) * len(strides))] * (2 - len(axes)) + axes
    # The inner loop takes the last axis, unless that is too short to be worth starting a loop for.
    along = max(range(len(axes)), key=lambda axis: (min(axes[axis].size, SHORT_AXIS), axis))
    others = [axis for axis in range(len(axes)) if axis != along]
    down = min(others, key=lambda axis: (abs(axes[axis].strides[0]) or math.inf, -axis))
    rows, columns = max(axes[down].size, 1), max(axes[along].size, 1)

    strided = any(abs(stride) > 1 for stride in axes[along].strides)
    widest = TILE_ELEMENTS // min(rows, TILE_SIDE) if strided else TILE_ELEMENTS
    width = min(columns, widest - widest % TILE_SIDE)  # Tiles then meet at the ends of cache lines.
    height = min(rows, TILE_ELEMENTS // width)

    plan = [(columns, width, 0, *axes[along].strides), (rows, 0, height, *axes[down].strides)]
    for axis, (size, axis_strides) in reversed(list(enumerate(axes))):
        jump = width if axis == along else height if axis == down else 1
        corner = (width * (axis == along), height * (axis == down))
        plan.append((-(-size // jump), *corner, *(stride * jump for stride in axis_strides)))
    crossing = axes[down].strides[0] == axes[along].strides[-1] == 1
    transposes = crossing and height == width == TILE_SIDE
    tiles = math.prod(line[0] for line in plan[2:])
    return Walk(np.array(plan, np.int64), tiles, axes[along].strides, transposes)


@lru_cache(maxsize=1024)
def plan_broadcast(shape: Sizes, *operand_shapes: Sizes) -> Walk:
    """A walk over a result (array 0) and operands that are stretched to its shape (1, 2, ...)."""
    operand_strides = (broadcast_strides(operand, len(shape)) for operand in operand_shapes)
    return plan_walk(shape, strides_of(shape), *operand_strides)


def window(shape: Sizes, spans: Sequence[range]) -> tuple[Sizes, Sizes, int]:
    """The shape, strides and first offset of the elements that one range on each axis picks."""
    pairs = list(zip(spans, strides_of(shape), strict=True))
    # The stride of a single element is never taken, and may be too large for a kernel's integers.
    strides = tuple(span.step * stride * (len(span) > 1) for span, stride in pairs)
    return tuple(map(len, spans)), strides, sum(span.start * stride for span, stride in pairs)


def as_sizes(values: Any) -> Sizes:
    """A kernel's shape or strides as a tuple, which they already are on a GPU."""
    return values if type(values) is tuple else tuple(values.tolist())
