"""Fills, sequences and casts."""

from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.memory import empty, zeros
from tensorlab._kernels.cpu.storage import HALF, SINGLE, moves_strings, widens_half, words
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.sequences import range_length
from tensorlab._kernels.shared.tiles import unsigned


def constant(shape: Sizes, dtype: np.dtype, value: Array) -> Array:
    """No loop of ours runs: NumPy has already copied the values into a new buffer."""
    return value


def shape_of(shape: Sizes, dtype: np.dtype, x: Array, out_type: Any) -> Array:
    """No loop runs: a tensor keeps its shape beside its buffer."""
    return np.array(x.shape, dtype)


def size_of(shape: Sizes, dtype: np.dtype, x: Array, out_type: Any) -> Array:
    """No loop runs: the size is the product of the shape."""
    return np.array(x.size, dtype)


def rank_of(shape: Sizes, dtype: np.dtype, x: Array) -> Array:
    """No loop runs: the rank is the length of the shape."""
    return np.array(x.ndim, dtype)


@cached
@njit(nogil=True)
def fill_with(start: int, stop: int, value: Array, out: Array) -> None:
    """Write one value all along the flat buffer; the shape plays no part."""
    word = value[0]
    for i in range(start, stop):
        out[unsigned(i)] = word


@moves_strings
def fill(shape: Sizes, dtype: np.dtype, value: Array, sizes: Sizes) -> Array:
    """Zeros need no loop, since the system hands out cleared memory."""
    if not any(value.tobytes()):
        return zeros(shape, dtype)
    out = empty(shape, dtype)
    split(fill_with, out.size, out.size, words(value), words(out))
    return out


@cached
@njit(nogil=True)
def count_up(start: int, stop: int, first: Any, delta: Any, out: Array) -> None:
    """Each element comes from its own index, so rounding errors do not pile up."""
    for i in range(start, stop):
        out[unsigned(i)] = first + out.dtype.type(i) * delta


@widens_half
def sequence(shape: Any, dtype: np.dtype, first: Array, limit: Array, delta: Array) -> Array:
    out = empty((range_length(first[()], limit[()], delta[()]),), dtype)
    split(count_up, out.size, out.size, first[()], delta[()], out)
    return out


@cached
@njit(nogil=True)
def truncate(start: int, stop: int, x: Array, lowest: int, highest: int, out: Array) -> None:
    """Floats to integers: drop the fraction, stop at the ends of the range, and make NaN 0."""
    for i in range(start, stop):
        value = x[unsigned(i)]
        if lowest < value < highest:
            out[unsigned(i)] = value
        elif value != value:
            out[unsigned(i)] = 0
        else:
            out[unsigned(i)] = highest if value > 0 else lowest


def _convert(start: int, stop: int, x: Array, out: Array) -> None:
    with np.errstate(all="ignore"):
        np.copyto(out[start:stop], x[start:stop], casting="unsafe")


def cast(shape: Sizes, dtype: np.dtype, x: Array, to: Any) -> Array:
    """Floats to integers have a loop of their own. NumPy's converting copy does the rest."""
    out, flat = empty(shape, dtype), x.ravel()
    if x.dtype.kind == "c" and dtype.kind != "c":
        flat = flat.real.copy()
    if flat.dtype.kind == "f" and dtype.kind in "iu":
        lowest, highest = dtype.type(np.iinfo(dtype).min), dtype.type(np.iinfo(dtype).max)
        flat = flat.astype(SINGLE) if flat.dtype == HALF else flat
        split(truncate, out.size, out.size, flat, lowest, highest, out.ravel())
    else:
        split(_convert, out.size, out.size, flat, out.ravel())
    return out
