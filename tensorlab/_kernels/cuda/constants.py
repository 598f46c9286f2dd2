"""Fills, sequences and casts."""

from functools import cache
from typing import Any

import numpy as np
from numba import cuda
from numba.extending import register_jitable

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda.access import load_four, store_four
from tensorlab._kernels.cuda.memory import DeviceArray, empty
from tensorlab._kernels.cuda.numbers import Scalar, from_half, rounded_product, to_half
from tensorlab._kernels.cuda.runtime import launch, launch_fours
from tensorlab._kernels.registry import CUDA
from tensorlab._kernels.storage import HALF, SINGLE, words


@CUDA.plain("fill")
@cuda.jit
def fill(value: Any, out: Array) -> None:
    """Each thread writes its own cells of the flat buffer; the shape plays no part."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = value


@CUDA.plain("range")
@cuda.jit
def count_up(start: Any, delta: Any, out: Array) -> None:
    """Each element comes from its own index, so no thread needs another's."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = start + rounded_product(out.dtype.type(np.int64(i)), delta)


@CUDA.plain("linspace")
@cuda.jit
def linspace(start: Array, stop: Array, out: Array) -> None:
    """Row ``n`` of ``out`` runs from ``start[n]`` to ``stop[n]``, and both ends are exact."""
    last = out.shape[1] - 1
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        n, i = divmod(cell, out.shape[1])
        if 0 < i < last:
            delta = (stop[n] - start[n]) / out.dtype.type(last)
            out[n, i] = start[n] + rounded_product(delta, out.dtype.type(i))
        else:
            out[n, i] = stop[n] if i else start[n]


@CUDA.plain("one_hot")
@cuda.jit
def one_hot(indices: Array, on_value: Any, off_value: Any, out: Array) -> None:
    """The new axis is the middle one of ``out``. A cell is on if its place there is the index."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, j = divmod(cell, out.shape[2])
        i, k = divmod(rest, out.shape[1])
        out[i, k, j] = on_value if indices[i, j] == k else off_value


@CUDA.plain("eye")
@cuda.jit
def eye(one: Any, out: Array) -> None:
    """Each matrix of ``out`` is zero, but for where the row's number is the column's."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, j = divmod(cell, out.shape[2])
        n, i = divmod(rest, out.shape[1])
        out[n, i, j] = one if i == j else out.dtype.type(0)


@CUDA.plain("cast")
@cuda.jit
def cast(x: Array, clamp: bool, lowest: Any, highest: Any, out: Array) -> None:
    """From floats to integers, ``clamp`` stops at the ends of the range, and makes NaN 0."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        value = x[i]
        if not clamp or lowest < np.float64(value) < highest:
            out[i] = out.dtype.type(value)
        elif value != value:
            out[i] = 0
        else:
            out[i] = highest if value > 0 else lowest


@cuda.jit
def fill_with(word: Any, out: Array) -> None:
    """Write one value all along the flat buffer; the shape plays no part."""
    for i in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
        store_four(out, i, (word, word, word, word))


@CUDA.tuned("fill", loops=[fill_with])
def fill_in_fours(value: Any, out: DeviceArray) -> DeviceArray:
    launch_fours(fill_with, out.size, words(np.array([value], out.dtype))[0], words(out))
    return out


def zeros(shape: Sizes, dtype: Any) -> DeviceArray:
    return fill_in_fours(0, empty(shape, dtype))


@cache
def each_kernel(function: Scalar) -> Any:
    @cuda.jit
    @named(f"{function.__name__}_each")
    def each(x: Array, out: Array) -> None:
        """Apply ``function`` along the flat buffer, to four elements at a time."""
        for i in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
            a, b, c, d = load_four(x, i)
            store_four(out, i, (function(a), function(b), function(c), function(d)))

    return each


def mapped(kernel: Any, x: DeviceArray, dtype: Any) -> DeviceArray:
    """Run ``kernel(x, out)`` over flat buffers, with float16 as its bits."""
    out = empty(x.shape, dtype)
    source, target = (words(each) if each.dtype == HALF else each.ravel() for each in (x, out))
    launch_fours(kernel, out.size, source, target)
    return out


@register_jitable
def unchanged(x: Any) -> Any:
    return x  # Storing it converts it.


@register_jitable
def real_part(x: Any) -> Any:
    return x.real


@register_jitable
def nonzero(x: Any) -> Any:
    return x != 0


convert_each, real_each, nonzero_each = map(each_kernel, (unchanged, real_part, nonzero))
from_half_each, to_half_each = each_kernel(from_half), each_kernel(to_half)


def as_dtype(x: DeviceArray, dtype: np.dtype) -> DeviceArray:
    """``x`` converted, or itself if it has that dtype. Floats must fit an integer dtype."""
    if x.dtype == dtype:
        return x
    if x.dtype == HALF:
        return as_dtype(mapped(from_half_each, x, SINGLE), dtype)
    if dtype.kind == "b":
        return mapped(nonzero_each, x, dtype)
    if x.dtype.kind == "c" and dtype.kind != "c":
        return as_dtype(mapped(real_each, x, np.finfo(x.dtype).dtype), dtype)
    if dtype == HALF:  # Integers large enough for float32 to round them overflow float16 anyway.
        return mapped(to_half_each, x if x.dtype.kind == "f" else as_dtype(x, SINGLE), HALF)
    return mapped(convert_each, x.view(np.uint8).reshape(x.shape) if x.dtype == bool else x, dtype)


@CUDA.tuned("cast", loops=[convert_each, nonzero_each, to_half_each])
def cast_in_fours(
    x: DeviceArray, clamp: bool, lowest: Any, highest: Any, out: DeviceArray
) -> DeviceArray:
    if not clamp:
        return as_dtype(x, out.dtype)
    launch(cast, out.size, x, clamp, lowest, highest, out)
    return out
