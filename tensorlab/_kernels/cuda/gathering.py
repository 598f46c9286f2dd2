"""Copying the rows that indices pick."""

from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda.access import divided, load_four, store_four
from tensorlab._kernels.cuda.memory import DeviceArray
from tensorlab._kernels.cuda.runtime import launch, launch_fours
from tensorlab._kernels.registry import CUDA
from tensorlab._kernels.storage import words


@CUDA.plain("gather")
@cuda.jit
def gather(tables: Array, indices: Array, out: Array) -> None:
    """From each table, copy the rows that the indices name. ``indices`` has a row for each batch."""
    count, picks, width = out.shape
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, j = divmod(cell, width)
        n, i = divmod(rest, picks)
        out[n, i, j] = tables[n, indices[n * indices.shape[0] // count, i], j]


@CUDA.plain("gather_nd")
@cuda.jit
def gather_nd(table: Array, picks: Array, out: Array) -> None:
    """Each index has become a row's number. A bad one that is to be ignored is -1, and gives zeros."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        i, j = divmod(cell, out.shape[1])
        out[i, j] = table[picks[i], j] if picks[i] >= 0 else out.dtype.type(0)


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


@CUDA.tuned("gather", loops=[gather_rows, gather_slabs])
def gather_words(
    tables: DeviceArray, picks: DeviceArray, out: DeviceArray, skip_bad: bool = False
) -> None:
    slabs, _, width = tables.shape
    if not skip_bad and slabs == 1 and width % 4 == 0:
        launch_fours(gather_rows, out.size, words(tables), picks.ravel(), width, words(out))
    else:
        source, target = words(tables).reshape(tables.shape), words(out).reshape(out.shape)
        launch(gather_slabs, out.size, source, picks, slabs // picks.shape[0], target)


@CUDA.tuned("gather_nd", loops=[gather_rows, gather_slabs])
def gather_nd_words(*arrays: DeviceArray, skip_bad: bool) -> None:
    table, picks, out = (each.reshape(1, *each.shape) for each in arrays)
    gather_words(table, picks, out, skip_bad)
