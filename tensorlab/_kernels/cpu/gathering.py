"""Copying the rows that indices pick."""

import math

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.memory import empty, zeros
from tensorlab._kernels.cpu.storage import moves_strings, words
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.indices import check_picks, outside_shape, slabs_of
from tensorlab._kernels.shared.instructions import CACHE_LINE
from tensorlab._kernels.shared.runs import LOOKAHEAD, copy_run, prefetch_row
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.tiling import FEWEST_FOR_SPECIAL

SHORT_ROW = 8


@cached
@njit(nogil=True)
def gather_rows(start: int, stop: int, table: Array, picks: Array, out: Array) -> None:
    """Copy row ``picks[i]`` of ``table`` to row ``i`` of ``out``; picks are already in range."""
    width, source, target = table.shape[1], table.reshape(-1), out.reshape(-1)
    for i in range(start, stop):
        # The processor cannot guess which row comes next, so ask for a later one now.
        prefetch_row(table, picks[unsigned(min(i + LOOKAHEAD, stop - 1))])
        copy_run(source, picks[unsigned(i)] * width, target, i * width, width, width)


@cached
@njit(nogil=True)
def gather_slabs(start: int, stop: int, tables: Array, picks: Array, out: Array) -> None:
    """Pick rows from many tables. Each batch of picks serves a run of neighbouring tables."""
    count, width, each = picks.shape[1], tables.shape[2], len(tables) // len(picks)
    for slab in range(start // count, -(-stop // count)):
        table, chosen, target = tables[slab], picks[slab // each], out[slab]
        first, last = max(start - slab * count, 0), min(stop - slab * count, count)
        if width == 1:  # Starting a loop would cost more than the one element that it copies.
            for i in range(unsigned(first), unsigned(last)):
                target[i, 0] = table[unsigned(chosen[i]), 0]
        elif width <= SHORT_ROW:  # A fixed count unrolls, which leaves no loop to set up either.
            for i in range(unsigned(first), unsigned(last)):
                row = unsigned(chosen[i])
                for j in range(SHORT_ROW):
                    if j >= width:
                        break
                    target[i, j] = table[row, j]
        else:
            for i in range(unsigned(first), unsigned(last)):
                row = unsigned(chosen[i])
                for j in range(width):
                    target[i, j] = table[row, j]


@cached
@njit(nogil=True)
def number_rows(start: int, stop: int, indices: Array, limits: Array, each: int, out: Array) -> int:
    """Turn coordinates into row numbers, with -1 for those out of range, and count those."""
    faults = 0
    for i in range(start, stop):
        row, inside = i // each if each < len(out) else 0, True  # Counting starts at the batch.
        for axis in range(len(limits)):
            inside &= 0 <= indices[i, axis] < limits[axis]
            row = row * limits[axis] + indices[i, axis]
        out[i] = row if inside else -1
        faults += not inside
    return faults


def row_numbers(indices: Array, shape: Sizes, batch_dims: int, skip_bad: bool) -> Array:
    """The row that each set of coordinates names, once the axes that they index are merged."""
    count, depth = math.prod(indices.shape[:-1]), indices.shape[-1]
    rows = empty((count,), np.dtype(np.int64))
    limits = np.array(shape[batch_dims : batch_dims + depth], np.int64)
    each, coordinates = math.prod(indices.shape[batch_dims:-1]), indices.reshape(count, depth)
    faults = split(number_rows, count, indices.size, coordinates, limits, each, rows)
    if any(faults) and not skip_bad:
        raise outside_shape(indices, shape, batch_dims)
    return rows


def _pick(tables: Array, picks: Array, out: Array) -> Array:
    slabs, _, width = tables.shape
    count = picks.shape[1]
    work = out.size + 2 * slabs * count  # Jumping to a row costs more than reading on.
    if slabs == 1 and width * out.itemsize >= CACHE_LINE // 2 and out.size >= FEWEST_FOR_SPECIAL:
        split(gather_rows, count, work, tables[0], picks[0], words(out).reshape(count, width))
    else:
        target = words(out).reshape(slabs, count, width)
        split(gather_slabs, slabs * count, work, tables, picks, target)
    return out


@moves_strings
def gather(
    shape: Sizes, dtype: np.dtype, params: Array, indices: Array, axis: int, batch_dims: int
) -> Array:
    out = empty(shape, dtype)
    if not out.size:
        return out
    check_picks(indices, params.shape, axis)
    batches, each, rows, width = slabs_of(params.shape, indices.ndim, axis, batch_dims)
    tables = words(params).reshape(batches * each, rows, width)
    return _pick(tables, indices.reshape(batches, -1), out)


@moves_strings
def gather_nd(
    shape: Sizes, dtype: np.dtype, params: Array, indices: Array, batch_dims: int, skip_bad: bool
) -> Array:
    picks = row_numbers(indices, params.shape, batch_dims, skip_bad)
    if not params.size or not picks.size:
        return zeros(shape, dtype)
    out = empty(shape, dtype)
    table = words(params).reshape(1, -1, out.size // picks.size)
    if not skip_bad:
        return _pick(table, picks[None], out)
    _pick(table, np.maximum(picks, 0)[None], out).reshape(picks.size, -1)[picks < 0] = 0
    return out
