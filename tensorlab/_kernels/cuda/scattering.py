"""Writing or adding rows at the places that indices name. A negative pick is left out.

Two updates may name one cell. So a plain kernel gives each cell a thread, which reads all the picks.
A tuned one gives each update a thread, and they meet in the cell through atomics.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array
from tensorlab._kernels.blocks import Block
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda.access import divided
from tensorlab._kernels.cuda.constants import as_dtype, each_kernel, mapped, zeros
from tensorlab._kernels.cuda.copying import copy_blocks
from tensorlab._kernels.cuda.memory import DeviceArray
from tensorlab._kernels.cuda.numbers import Scalar
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.folding import wide
from tensorlab._kernels.registry import CUDA, Variant
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.storage import words

INDEX = np.dtype(np.int64)
ADD, KEEP_LARGER, KEEP_SMALLER, MAXIMUM, MINIMUM = range(5)
_HOW = {
    scalars.keep_larger: KEEP_LARGER,
    scalars.keep_smaller: KEEP_SMALLER,
    scalars.maximum: MAXIMUM,
    scalars.minimum: MINIMUM,
}


@CUDA.plain("scatter_nd", "unsorted_segment_sum", "ungather")
@cuda.jit
def sum_rows(picks: Array, updates: Array, out: Array) -> None:
    """Each cell adds up the updates that name its row."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, j = divmod(cell, out.shape[1])
        out[row, j] = 0
        for i in range(picks.size):
            if picks[i] == row:
                out[row, j] += updates[i, j]


@cache
def _scatter_kernel(name: str, combine: Scalar) -> Any:
    @cuda.jit
    @named(name)
    def kernel(table: Array, picks: Array, updates: Array, out: Array) -> None:
        """Each cell starts from the table's, and takes in the updates that name its row."""
        for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            row, j = divmod(cell, out.shape[1])
            out[row, j] = table[row, j]
            for i in range(picks.size):
                if picks[i] == row:
                    out[row, j] = combine(out[row, j], updates[i, j])

    return kernel


CUDA.plain_maker("scatter")(lambda op, dtype: _scatter_kernel(op.id, op.scalar))


@cuda.jit
def combine_rows(picks: Array, updates: Array, width: int, how: int, out: Array) -> None:
    """Combine update ``i`` into row ``picks[i]``, an element to a thread."""
    for at in range(cuda.grid(1), updates.size, cuda.gridsize(1)):
        i, j = divided(at, width)
        if picks[i] >= 0:
            cell = picks[i] * width + j
            # For the last two a NaN wins, and adding it is the way to put it there.
            if how == ADD or (how >= MAXIMUM and updates[at] != updates[at]):
                cuda.atomic.add(out, cell, updates[at])
            elif how in (KEEP_LARGER, MAXIMUM):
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


def replace_rows(picks: DeviceArray, updates: DeviceArray, out: DeviceArray) -> DeviceArray:
    if updates.size and out.size:
        width = updates.size // picks.size
        winners = zeros((out.size // width,), np.int32 if picks.size < 2**31 else INDEX)
        launch(elect_last, picks.size, picks, winners)
        launch(write_winners, updates.size, picks, winners, words(updates), width, words(out))
    return out


def _working(dtype: np.dtype) -> np.dtype:
    """Atomics need wide integers. Wide floats keep the order of arrival from showing in a sum."""
    return INDEX if dtype.kind == "b" else wide(dtype)


def _combine(picks: DeviceArray, updates: DeviceArray, how: int, out: DeviceArray) -> DeviceArray:
    if updates.size and out.size:
        parts = np.float64 if out.dtype.kind == "c" else out.dtype
        source = as_dtype(updates, out.dtype).view(parts)
        width = source.size // picks.size
        launch(combine_rows, source.size, picks, source, width, how, out.view(parts))
    return out


def _copy(x: DeviceArray, out: DeviceArray) -> DeviceArray:
    return copy_blocks(out, [Block(x, (x.size,), (1,), (1,))])


@CUDA.tuned("scatter_nd", "unsorted_segment_sum", "ungather", loops=[combine_rows])
def sum_by_atomics(picks: DeviceArray, updates: DeviceArray, out: DeviceArray) -> DeviceArray:
    return as_dtype(_combine(picks, updates, ADD, zeros(out.shape, _working(out.dtype))), out.dtype)


@CUDA.tuned("tensor_scatter_nd_update", loops=[elect_last, write_winners])
def update_by_election(
    table: DeviceArray, picks: DeviceArray, updates: DeviceArray, out: DeviceArray
) -> DeviceArray:
    return replace_rows(picks, updates, _copy(table, out))


@CUDA.tuned_maker("scatter")
def _by_atomics(op: Any, dtype: np.dtype) -> Variant:
    how = _HOW.get(op.scalar, ADD)

    def run(
        table: DeviceArray, picks: DeviceArray, updates: DeviceArray, out: DeviceArray
    ) -> DeviceArray:
        if op.scalar is scalars.subtract:
            updates = mapped(each_kernel(scalars.negative), updates, dtype)
        totals = _copy(table, out) if _working(dtype) == dtype else as_dtype(table, _working(dtype))
        return as_dtype(_combine(picks, updates, how, totals), dtype)

    return Variant(run, [combine_rows])
