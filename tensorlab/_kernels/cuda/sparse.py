"""Checking and placing a sparse tensor's entries. ``indices`` has one row for each."""

import math

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda.checks import check_indices, heed, new_alarm
from tensorlab._kernels.cuda.constants import fill
from tensorlab._kernels.cuda.gathering import row_numbers
from tensorlab._kernels.cuda.masking import unravel
from tensorlab._kernels.cuda.memory import CardArray, empty
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.cuda.scattering import replace_rows


@cuda.jit
def find_misplaced(indices: Array, alarm: Array) -> None:
    """Look for an entry that does not come strictly after the one before it."""
    for i in range(1 + cuda.grid(1), indices.shape[0], cuda.gridsize(1)):
        earlier = True
        # From the last axis back, so that the first axis that differs has the last word.
        for axis in range(indices.shape[1] - 1, -1, -1):
            own, before = indices[i, axis], indices[i - 1, axis]
            earlier = own < before or (earlier and own == before)
        if earlier:
            cuda.atomic.max(alarm, 0, 1)


def check_entries(
    shape: Sizes,
    dtype: np.dtype,
    indices: CardArray,
    values: CardArray,
    sizes: Sizes,
    ordered: bool,
) -> CardArray:
    """The same indices, once each is known to be inside the shape and, if asked, in strict order."""
    check_indices(indices, sizes)
    if ordered and indices.shape[0] > 1:
        alarm = new_alarm()
        launch(find_misplaced, indices.shape[0], indices, alarm)
        heed(alarm)
    return indices


def to_dense(
    shape: Sizes,
    dtype: np.dtype,
    indices: CardArray,
    values: CardArray,
    default: CardArray,
    sizes: Sizes,
) -> CardArray:
    out = fill(shape, dtype, default, shape)
    return replace_rows(row_numbers(indices, shape, 0, False), values, out)


def reshape_indices(
    shape: Sizes, dtype: np.dtype, indices: CardArray, sizes: Sizes, new_sizes: Sizes
) -> CardArray:
    """Each entry keeps its offset in the dense buffer that is never made."""
    out = empty(shape, dtype)
    if out.size and math.prod(new_sizes):
        launch(unravel, shape[0], row_numbers(indices, sizes, 0, False), new_sizes, out)
    return out
