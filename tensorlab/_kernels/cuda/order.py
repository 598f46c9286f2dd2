"""Sorting and searching. A thread works out where its own element belongs, so none waits or races."""

from typing import Any

import numpy as np
from numba import cuda
from numba.extending import register_jitable

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cpu.sorting import KEY_BITS, position_bits
from tensorlab._kernels.cuda.access import divided
from tensorlab._kernels.cuda.memory import DeviceArray, empty
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.registry import CUDA


@register_jitable
def goes_before(a: Any, b: Any, descending: bool) -> bool:
    """Whether ``a`` must come before ``b``. NaN, which differs from itself, is the largest."""
    low, high = (b, a) if descending else (a, b)
    return low < high or (low == low and high != high)


@register_jitable
def place_of(x: Array, row: int, i: int, descending: bool) -> int:
    """How many elements of its row go before ``x[row, i]``. Of two equal ones, the earlier does."""
    place = 0
    for j in range(i):
        place += not goes_before(x[row, i], x[row, j], descending)
    for j in range(i + 1, x.shape[1]):
        place += goes_before(x[row, j], x[row, i], descending)
    return place


@CUDA.plain("sort")
@cuda.jit
def sort(x: Array, descending: bool, out: Array) -> None:
    """A thread to an element: it counts those that go before it, which gives its place."""
    for cell in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        row, i = divmod(cell, x.shape[1])
        out[row, place_of(x, row, i, descending)] = x[row, i]


@CUDA.plain("argsort")
@cuda.jit
def argsort(x: Array, descending: bool, out: Array) -> None:
    """A thread to an element: it writes its position at its place, if ``out`` reaches that far."""
    for cell in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        row, i = divmod(cell, x.shape[1])
        place = place_of(x, row, i, descending)
        if place < out.shape[1]:
            out[row, place] = i


@CUDA.plain("searchsorted")
@cuda.jit
def searchsorted(sequence: Array, values: Array, right: bool, out: Array) -> None:
    """A thread to a value: it halves the range in which its place may lie, until one is left."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, i = divmod(cell, out.shape[1])
        value, low, high = values[row, i], 0, sequence.shape[1]
        while low < high:
            middle = (low + high) // 2
            other = sequence[row, middle]
            is_after = not value < other if right else other < value
            low, high = (middle + 1, high) if is_after else (low, middle)
        out[row, i] = low


@CUDA.plain("sort_entries")
@cuda.jit
def sort_entries(indices: Array, out: Array) -> None:
    """A thread to an entry: it counts those that go before it, and writes its position there."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        place = 0
        for j in range(out.size):
            earlier = j < i
            # From the last axis back, so that the first axis that differs has the last word.
            for axis in range(indices.shape[1] - 1, -1, -1):
                if indices[j, axis] != indices[i, axis]:
                    earlier = indices[j, axis] < indices[i, axis]
            place += earlier
        out[place] = i


@CUDA.plain("sorted_indices", "sorted_values")
@cuda.jit
def follow_order(entries: Array, keys: Array, mask: int, out: Array) -> None:
    """Fetch each row from the old position that its key remembers."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        i, j = divmod(cell, out.shape[1])
        out[i, j] = entries[keys[i] & mask, j]


@cuda.jit
def merge_runs(
    x: Array, positions: Array, run: int, descending: bool, merged: Array, moved: Array
) -> None:
    """Merge each two sorted runs of a row into one. Positions, if wanted, move with the elements.

    An element's place is its place in its own run, plus the count of those in the other run that go
    before it, which a binary search finds.
    """
    count = x.shape[1]
    for cell in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        row, i = divided(cell, count)
        value, own = x[row, i], i & -run  # A run's length is a power of two.
        other = own ^ run
        low, high = other, min(other + run, count)
        while low < high:
            middle = (low + high) >> 1
            if other < own:  # Of two equal ones, the earlier run's goes first.
                is_after = not goes_before(value, x[row, middle], descending)
            else:
                is_after = goes_before(x[row, middle], value, descending)
            low, high = (middle + 1, high) if is_after else (low, middle)
        place = min(own, other) + i - own + low - other
        merged[row, place] = value
        if moved.size:
            moved[row, place] = positions[row, i] if positions.size else i


def _merge_sorted(
    x: DeviceArray, descending: bool, positions: DeviceArray, track: bool = True
) -> tuple[DeviceArray, DeviceArray]:
    """The sorted rows, and the positions that moved with them. Empty ones stand for 0, 1, 2..."""
    for level in range(max(position_bits(x.shape[1]), 1)):
        merged = empty(x.shape, x.dtype)
        moved = empty(x.shape, positions.dtype) if track else positions
        launch(merge_runs, x.size, x, positions, 1 << level, descending, merged, moved)
        x, positions = merged, moved
    return x, positions


@CUDA.tuned("sort", loops=[merge_runs])
def merge_sort(x: DeviceArray, descending: bool, out: DeviceArray) -> DeviceArray:
    return _merge_sorted(x, descending, empty((0, 0), np.int32), track=False)[0]


@cuda.jit
def first_columns(x: Array, out: Array) -> None:
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, i = divided(cell, out.shape[1])
        out[row, i] = x[row, i]


@CUDA.tuned("argsort", loops=[merge_runs, first_columns])
def merge_argsort(x: DeviceArray, descending: bool, out: DeviceArray) -> DeviceArray:
    positions = _merge_sorted(x, descending, empty((0, 0), out.dtype))[1]
    if out.shape == x.shape:
        return positions
    launch(first_columns, out.size, positions, out)
    return out


@cuda.jit
def pack_axes(indices: Array, order: Array, first: int, widths: Sizes, keys: Array) -> None:
    """Each entry's coordinates from axis ``first`` on, side by side in one integer."""
    for i in range(cuda.grid(1), keys.size, cuda.gridsize(1)):
        entry, key = order[0, i] if order.size else i, 0
        for k in range(len(widths)):
            key = key << widths[k] | indices[entry, first + k]
        keys[0, i] = key


@CUDA.tuned("sort_entries", loops=[pack_axes, merge_runs])
def merge_sort_entries(indices: DeviceArray, out: DeviceArray, sizes: Sizes) -> DeviceArray:
    """Sort by as many of the last axes as fit in a key, and then by those before them."""
    widths, order = tuple(map(position_bits, sizes)), empty((0, 0), out.dtype)
    while widths:
        first = next(axis for axis in range(len(widths)) if sum(widths[axis:]) <= KEY_BITS)
        keys = empty((1, out.size), np.int64)
        launch(pack_axes, keys.size, indices, order, first, widths[first:], keys)
        order, widths = _merge_sorted(keys, False, order)[1], widths[:first]
    return order
