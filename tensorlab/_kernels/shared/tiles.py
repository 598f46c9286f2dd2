"""Reading a plan from ``tiling.plan_walk`` inside a kernel.

Lines 0 and 1 of a plan describe a tile's columns and rows; each later line is an axis of the grid
of tiles. A line holds a size, a stride in columns, a stride in rows, and then a stride for each array.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.options import supported

# Numba checks every signed index for a negative value, and that check stops vectorising.
unsigned = np.uint64


@register_jitable(**supported(_nrt=False, error_model="numpy"))
def _corner(plan: Array, tile: int, field: int) -> int:
    offset: Any = 0
    rest, axis = unsigned(tile), 2
    while rest:  # The tile's number is written in a mixed base, with a digit for each axis.
        count = unsigned(plan[axis, 0])
        offset += np.int64(rest % count) * plan[axis, field]
        rest, axis = rest // count, axis + 1
    return offset


@register_jitable(**supported(_nrt=False, error_model="numpy"))
def extent(plan: Array, tile: int) -> tuple[int, int]:
    """A tile's height and width, which are cut short at the edges."""
    height = min(plan[1, 2], plan[1, 0] - _corner(plan, tile, 2))
    width = min(plan[0, 1], plan[0, 0] - _corner(plan, tile, 1))
    return height, width


@register_jitable(**supported(_nrt=False, error_model="numpy"))
def place(plan: Array, tile: int, array: int) -> tuple[int, int, int]:
    """Where a tile starts in one array, and that array's strides down a column and along a row."""
    return _corner(plan, tile, 3 + array), plan[1, 3 + array], plan[0, 3 + array]
