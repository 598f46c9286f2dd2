"""Fills, sequences and casts."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from numba import cuda
from numba.extending import register_jitable

from tensorlab._kernels import Array, Sizes, blocks
from tensorlab._kernels.cache import named
from tensorlab._kernels.cpu.storage import HALF, SINGLE, WORDS
from tensorlab._kernels.cuda import numbers
from tensorlab._kernels.cuda.access import load_four, store_four
from tensorlab._kernels.cuda.copying import copy_blocks
from tensorlab._kernels.cuda.memory import CardArray, empty, from_host, words
from tensorlab._kernels.cuda.runtime import launch, launch_fours
from tensorlab._kernels.sequences import range_length

Launcher = Callable[..., CardArray]


def shape_of(shape: Sizes, dtype: np.dtype, x: CardArray, out_type: Any) -> CardArray:
    """No kernel runs: the host keeps a tensor's shape."""
    return from_host(np.array(x.shape, dtype))


def size_of(shape: Sizes, dtype: np.dtype, x: CardArray, out_type: Any) -> CardArray:
    """No kernel runs: the size is the product of the shape."""
    return from_host(np.array(x.size, dtype))


def rank_of(shape: Sizes, dtype: np.dtype, x: CardArray) -> CardArray:
    """No kernel runs: the rank is the length of the shape."""
    return from_host(np.array(x.ndim, dtype))


@cuda.jit
def fill_with(word: Any, out: Array) -> None:
    """Write one value all along the flat buffer; the shape plays no part."""
    for i in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
        store_four(out, i, (word, word, word, word))


def full(shape: Sizes, dtype: Any, value: Any) -> CardArray:
    out = empty(shape, dtype)
    word = np.array(value, dtype).reshape(1).view(WORDS[out.dtype.itemsize])[0]
    launch_fours(fill_with, out.size, word, words(out))
    return out


def zeros(shape: Sizes, dtype: Any) -> CardArray:
    return full(shape, dtype, 0)


def fill(shape: Sizes, dtype: np.dtype, value: CardArray, sizes: Sizes) -> CardArray:
    known = value.known()
    if known is not None:
        return full(shape, dtype, known)
    return copy_blocks(empty(shape, dtype), [blocks.stretched(shape, value.reshape())])


@cuda.jit
def count_up_floats(first: Any, delta: Any, out: Array) -> None:
    """Each element comes from its own index, so no thread needs another's."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = first + numbers.rounded_product(out.dtype.type(i), delta)


@cuda.jit
def count_up_integers(first: Any, delta: Any, out: Array) -> None:
    """The same in unsigned words, which wrap around to the right bits for any integer dtype."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = out.dtype.type(first + np.uint64(i) * delta)


def sequence(shape: Any, dtype: np.dtype, *bounds: CardArray) -> CardArray:
    """The host reads the start, limit and delta, since they decide the length."""
    working = SINGLE if dtype == HALF else dtype
    first, limit, delta = (bound.to_host().astype(working)[()] for bound in bounds)
    out = empty((range_length(first, limit, delta),), working)
    if dtype.kind == "f":
        launch(count_up_floats, out.size, first, delta, out)
    else:
        launch(count_up_integers, out.size, np.uint64(first), np.uint64(delta), words(out))
    return as_dtype(out, dtype)


def each_kernel(function: numbers.Scalar) -> Any:
    @cuda.jit
    @named(f"{function.__name__}_each")
    def each(x: Array, out: Array) -> None:
        """Apply ``function`` along the flat buffer, to four elements at a time."""
        for i in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
            a, b, c, d = load_four(x, i)
            store_four(out, i, (function(a), function(b), function(c), function(d)))

    return each


def mapped(kernel: Any, x: CardArray, dtype: Any, *arguments: Any) -> CardArray:
    """Run ``kernel(x, *arguments, out)`` over flat buffers, with float16 as its bits."""
    out = empty(x.shape, dtype)
    source, target = (words(each) if each.dtype == HALF else each.ravel() for each in (x, out))
    launch_fours(kernel, out.size, source, *arguments, target)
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
from_half_each, to_half_each = each_kernel(numbers.from_half), each_kernel(numbers.to_half)


@cuda.jit
def truncate(x: Array, lowest: Any, highest: Any, out: Array) -> None:
    """Floats to integers: drop the fraction, stop at the ends of the range, and make NaN 0."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        value = np.float64(x[i])
        if lowest < value < highest:
            out[i] = out.dtype.type(value)
        elif value != value:
            out[i] = 0
        else:
            out[i] = highest if value > 0 else lowest


def as_dtype(x: CardArray, dtype: np.dtype) -> CardArray:
    """``x`` converted, or itself if it has that dtype."""
    if x.dtype == dtype:
        return x
    if x.dtype == HALF:
        return as_dtype(mapped(from_half_each, x, SINGLE), dtype)
    if x.dtype.kind == "c" and dtype.kind != "c":
        return as_dtype(mapped(real_each, x, np.finfo(x.dtype).dtype), dtype)
    if dtype == HALF:  # Integers large enough for float32 to round them overflow float16 anyway.
        return mapped(to_half_each, x if x.dtype.kind == "f" else as_dtype(x, SINGLE), HALF)
    if dtype.kind == "b":
        return mapped(nonzero_each, x, dtype)
    if x.dtype.kind == "f" and dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return mapped(truncate, x, dtype, dtype.type(limits.min), dtype.type(limits.max))
    return mapped(convert_each, x.view(np.uint8).reshape(*x.shape) if x.dtype == bool else x, dtype)


def cast(shape: Sizes, dtype: np.dtype, x: CardArray, to: Any) -> CardArray:
    return as_dtype(x, dtype)


def widens_half(launcher: Launcher) -> Launcher:
    """Compute float16 through float32, as the CPU does."""

    @wraps(launcher)
    def launch(shape: Sizes, dtype: np.dtype, *arrays: CardArray, **settings: Any) -> CardArray:
        widened = [as_dtype(array, SINGLE) if array.dtype == HALF else array for array in arrays]
        result = launcher(shape, SINGLE if dtype == HALF else dtype, *widened, **settings)
        return as_dtype(result, dtype)

    return launch
