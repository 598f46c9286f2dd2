"""Planning a walk over strided arrays of any rank, as a list of two-dimensional tiles.

An array is a flat buffer with one *step* for each axis: how far the next element along that axis
lies. Transposing swaps steps, reversing negates one, and broadcasting sets one to 0.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tensorlab._kernels import Array, Sizes

TILE_ELEMENTS = 4096
TILE_SIDE = 64
SHORT_AXIS = 8
# A smaller result is left to the general kernel: it would never repay compiling a special one.
FEWEST_FOR_SPECIAL = 512


class Axis(NamedTuple):
    size: int
    steps: Sizes  # One for each array.


class Walk(NamedTuple):
    plan: Array  # Kernels read it through shared/tiles.py.
    tiles: int
    along: Sizes  # Each array's step in the inner loop.
    transposes: bool  # Square tiles, read down their columns and written along their rows.


@lru_cache(maxsize=1024)
def steps_of(shape: Sizes) -> Sizes:
    """The steps of a row-major array."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def broadcast_steps(shape: Sizes, rank: int) -> Sizes:
    """The steps that read an array as if it were stretched to a shape of this rank."""
    own = (0 if size == 1 else step for size, step in zip(shape, steps_of(shape), strict=True))
    return (0,) * (rank - len(shape)) + tuple(own)


def fold(sizes: Sizes, *steps: Sizes) -> list[Axis]:
    """The same walk in the fewest axes: neighbours merge where every array runs straight on."""
    axes: list[Axis] = []
    for size, *axis_steps in zip(sizes, *steps, strict=True):
        if size == 1:
            continue
        if axes and axes[-1].steps == tuple(step * size for step in axis_steps):
            size *= axes.pop().size
        axes.append(Axis(size, tuple(axis_steps)))
    return axes


@lru_cache(maxsize=1024)
def plan_walk(sizes: Sizes, *steps: Sizes) -> Walk:
    """Cut ``sizes`` into tiles that fit the fastest cache, keeping the first array's reads close."""
    axes = fold(sizes, *steps)
    axes = [Axis(1, (0,) * len(steps))] * (2 - len(axes)) + axes
    # The inner loop takes the last axis, unless that is too short to be worth starting a loop for.
    along = max(range(len(axes)), key=lambda axis: (min(axes[axis].size, SHORT_AXIS), axis))
    others = [axis for axis in range(len(axes)) if axis != along]
    down = min(others, key=lambda axis: (abs(axes[axis].steps[0]) or math.inf, -axis))
    rows, columns = max(axes[down].size, 1), max(axes[along].size, 1)

    strided = any(abs(step) > 1 for step in axes[along].steps)
    width = min(columns, TILE_ELEMENTS // min(rows, TILE_SIDE) if strided else TILE_ELEMENTS)
    height = min(rows, TILE_ELEMENTS // width)

    plan = [(columns, width, 0, *axes[along].steps), (rows, 0, height, *axes[down].steps)]
    for axis, (size, axis_steps) in reversed(list(enumerate(axes))):
        jump = width if axis == along else height if axis == down else 1
        corner = (width * (axis == along), height * (axis == down))
        plan.append((-(-size // jump), *corner, *(step * jump for step in axis_steps)))
    crossing = axes[down].steps[0] == axes[along].steps[-1] == 1
    transposes = crossing and height == width == TILE_SIDE
    tiles = math.prod(line[0] for line in plan[2:])
    return Walk(np.array(plan, np.int64), tiles, axes[along].steps, transposes)


@lru_cache(maxsize=1024)
def plan_broadcast(shape: Sizes, *operand_shapes: Sizes) -> Walk:
    """A walk over a result (array 0) and operands that are stretched to its shape (1, 2, ...)."""
    operand_steps = (broadcast_steps(operand, len(shape)) for operand in operand_shapes)
    return plan_walk(shape, steps_of(shape), *operand_steps)
