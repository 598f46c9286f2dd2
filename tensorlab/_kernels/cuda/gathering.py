"""Copying the rows that indices pick."""

import math
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda.access import divided, load_four, store_four
from tensorlab._kernels.cuda.checks import check_indices
from tensorlab._kernels.cuda.constants import zeros
from tensorlab._kernels.cuda.memory import CardArray, empty, words
from tensorlab._kernels.cuda.runtime import launch, launch_fours
from tensorlab._kernels.indices import slabs_of


@cuda.jit
def gather_rows(table: Array, picks: Array, width: int, out: Array) -> None:
    """Copy row ``picks[i]`` to row ``i``, four elements to a thread; picks are already in range."""
    for at in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
        i, j = divided(at, width)
        store_four(out, at, load_four(table, np.int64(picks[i]) * width + j))


@cuda.jit
def gather_slabs(tables: Array, picks: Array, each: int, out: Array) -> None:
    """Each batch of picks serves ``each`` neighbouring tables. A negative pick gives zeros."""
    for at in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, j = divided(at, out.shape[2])
        slab, i = divided(rest, out.shape[1])
        row = np.int64(picks[divided(slab, each)[0], i])
        out[slab, i, j] = tables[slab, row, j] if row >= 0 else out.dtype.type(0)


@cuda.jit
def number_rows(indices: Array, limits: Sizes, depth: int, each: int, out: Array) -> None:
    """Turn coordinates into row numbers, with -1 for those out of range."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, inside = divided(i, each)[0], True  # Counting starts at the batch.
        for axis in range(depth):
            index: Any = np.int64(indices[i * depth + axis])
            inside &= 0 <= index < limits[axis]
            row = row * limits[axis] + index
        out[i] = row if inside else -1


def row_numbers(indices: CardArray, shape: Sizes, batch_dims: int, skip_bad: bool) -> CardArray:
    """The row that each set of coordinates names, once the axes that they index are merged."""
    depth, each = indices.shape[-1], math.prod(indices.shape[batch_dims:-1])
    limits = shape[batch_dims : batch_dims + depth]
    if not skip_bad:
        check_indices(indices, limits)
    rows = empty((math.prod(indices.shape[:-1]),), np.int64)
    launch(number_rows, rows.size, indices.ravel(), limits or (1,), depth, each, rows)
    return rows


def _pick(tables: CardArray, picks: CardArray, in_range: bool, out: CardArray) -> CardArray:
    (slabs, _, width), (batches, count) = tables.shape, picks.shape
    if in_range and slabs == 1 and width % 4 == 0:
        launch_fours(gather_rows, out.size, tables.ravel(), picks.ravel(), width, words(out))
    else:
        target = words(out).reshape(slabs, count, width)
        launch(gather_slabs, out.size, tables, picks, slabs // batches, target)
    return out


def gather(
    shape: Sizes, dtype: np.dtype, params: CardArray, indices: CardArray, axis: int, batch_dims: int
) -> CardArray:
    out = empty(shape, dtype)
    if not out.size:
        return out
    check_indices(indices, (params.shape[axis],))
    batches, each, rows, width = slabs_of(params.shape, indices.ndim, axis, batch_dims)
    tables = words(params).reshape(batches * each, rows, width)
    return _pick(tables, indices.reshape(batches, indices.size // batches), True, out)


def gather_nd(
    shape: Sizes,
    dtype: np.dtype,
    params: CardArray,
    indices: CardArray,
    batch_dims: int,
    skip_bad: bool,
) -> CardArray:
    picks = row_numbers(indices, params.shape, batch_dims, skip_bad)
    if not params.size or not picks.size:
        return zeros(shape, dtype)
    out = empty(shape, dtype)
    width = out.size // picks.size
    table = words(params).reshape(1, params.size // width, width)
    return _pick(table, picks.reshape(1, picks.size), not skip_bad, out)
