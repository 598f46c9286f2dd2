"""Writing or adding rows at the places that indices name.

Two updates may name one cell, so they meet there through atomics. A negative pick is left out.
"""

import math
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes, blocks
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda import elementwise
from tensorlab._kernels.cuda.access import divided
from tensorlab._kernels.cuda.checks import check_indices
from tensorlab._kernels.cuda.constants import Launcher, as_dtype, widens_half, zeros
from tensorlab._kernels.cuda.copying import copy_blocks
from tensorlab._kernels.cuda.gathering import row_numbers
from tensorlab._kernels.cuda.memory import CardArray, empty, words
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.folding import wide
from tensorlab._kernels.indices import slabs_of

INDEX = np.dtype(np.int64)
ADD, KEEP_LARGER, KEEP_SMALLER = range(3)


@cuda.jit
def combine_rows(picks: Array, updates: Array, width: int, how: int, out: Array) -> None:
    """Combine update ``i`` into row ``picks[i]``, an element to a thread."""
    for at in range(cuda.grid(1), updates.size, cuda.gridsize(1)):
        i, j = divided(at, width)
        if picks[i] >= 0:
            cell = picks[i] * width + j
            if how == ADD:
                cuda.atomic.add(out, cell, updates[at])
            elif how == KEEP_LARGER:
                cuda.atomic.max(out, cell, updates[at])
            else:
                cuda.atomic.min(out, cell, updates[at])


@cuda.jit
def elect_last(picks: Array, winners: Array) -> None:
    """Of the updates that name one row, the last wins, whichever thread comes first."""
    for i in range(cuda.grid(1), picks.size, cuda.gridsize(1)):
        if picks[i] >= 0:
            cuda.atomic.max(winners, picks[i], winners.dtype.type(i))


@cuda.jit
def write_winners(picks: Array, winners: Array, updates: Array, width: int, out: Array) -> None:
    for at in range(cuda.grid(1), updates.size, cuda.gridsize(1)):
        i, j = divided(at, width)
        if picks[i] >= 0 and winners[picks[i]] == i:
            out[picks[i] * width + j] = updates[at]


@cuda.jit
def number_slab_rows(indices: Array, each: int, limit: int, out: Array) -> None:
    """The row that each pick of a gather came from, counting through all its tables."""
    for at in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        slab, i = divided(at, indices.shape[1])
        out[at] = slab * limit + indices[divided(slab, each)[0], i]


def replace_rows(picks: CardArray, updates: CardArray, out: CardArray) -> CardArray:
    if updates.size and out.size:
        width = updates.size // picks.size
        winners = zeros((out.size // width,), np.int32 if picks.size < 2**31 else INDEX)
        launch(elect_last, picks.size, picks, winners)
        launch(write_winners, updates.size, picks, winners, words(updates), width, words(out))
    return out


def _working(dtype: np.dtype) -> np.dtype:
    """Atomics need wide integers. Wide floats keep the order of arrival from showing in a sum."""
    return INDEX if dtype.kind == "b" else wide(dtype)


def _combine(picks: CardArray, updates: CardArray, how: int, out: CardArray) -> CardArray:
    if updates.size and out.size:
        parts = np.float64 if out.dtype.kind == "c" else out.dtype
        source = as_dtype(updates, out.dtype).view(parts)
        width = source.size // picks.size
        launch(combine_rows, source.size, picks, source, width, how, out.view(parts))
    return out


def _copy(x: CardArray, dtype: np.dtype) -> CardArray:
    if x.dtype != dtype:
        return as_dtype(x, dtype)
    return copy_blocks(empty(x.shape, dtype), [blocks.stretched(x.shape, x)])


def _sum_rows(shape: Sizes, dtype: np.dtype, picks: CardArray, updates: CardArray) -> CardArray:
    return as_dtype(_combine(picks, updates, ADD, zeros(shape, _working(dtype))), dtype)


@widens_half
def scatter_nd(
    shape: Sizes,
    dtype: np.dtype,
    indices: CardArray,
    updates: CardArray,
    sizes: Sizes,
    batch_dims: int,
    skip_bad: bool,
) -> CardArray:
    return _sum_rows(shape, dtype, row_numbers(indices, shape, batch_dims, skip_bad), updates)


@widens_half
def segment_sum(
    shape: Sizes, dtype: np.dtype, data: CardArray, ids: CardArray, count: int
) -> CardArray:
    if data.size:
        check_indices(ids, (count,), lowest=-(2**63))
    return _sum_rows(shape, dtype, as_dtype(ids.ravel(), INDEX), data)


@widens_half
def ungather(
    shape: Sizes,
    dtype: np.dtype,
    rows: CardArray,
    indices: CardArray,
    sizes: Sizes,
    axis: int,
    batch_dims: int,
) -> CardArray:
    """Add each of a gather's rows back to where it came from."""
    if not rows.size:
        return zeros(shape, dtype)
    check_indices(indices, (shape[axis],))
    batches, each, limit, _ = slabs_of(shape, indices.ndim, axis, batch_dims)
    picks = empty((each * indices.size,), INDEX)
    batched = as_dtype(indices, INDEX).reshape(batches, math.prod(indices.shape) // batches)
    launch(number_slab_rows, picks.size, batched, each, limit, picks)
    return _sum_rows(shape, dtype, picks, rows)


def scatter_update(
    shape: Sizes,
    dtype: np.dtype,
    x: CardArray,
    indices: CardArray,
    updates: CardArray,
    skip_bad: bool,
) -> CardArray:
    return replace_rows(row_numbers(indices, shape, 0, skip_bad), updates, _copy(x, dtype))


def _combining(name: str, how: int, negated: bool = False) -> Launcher:
    @widens_half
    @named(name)
    def launcher(shape: Sizes, dtype: np.dtype, *arrays: Any, skip_bad: bool) -> CardArray:
        x, indices, updates = arrays
        picks = row_numbers(indices, shape, 0, skip_bad)
        if negated:
            updates = elementwise.negative(updates.shape, dtype, updates)
        return as_dtype(_combine(picks, updates, how, _copy(x, _working(dtype))), dtype)

    return launcher


scatter_add = _combining("scatter_add", ADD)
scatter_sub = _combining("scatter_sub", ADD, negated=True)
scatter_max = _combining("scatter_max", KEEP_LARGER)
scatter_min = _combining("scatter_min", KEEP_SMALLER)
