"""Fills, sequences and casts."""

from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.memory import SMALLEST_REUSED, zeros
from tensorlab._kernels.cpu.threads import split, threaded
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import words


@cached
@njit(nogil=True)
def fill_with(start: int, stop: int, value: Array, out: Array) -> None:
    """Write one value all along the flat buffer; the shape plays no part."""
    word = value[0]
    for i in range(start, stop):
        out[unsigned(i)] = word


@CPU.tuned("fill", loops=[fill_with])
def fill(value: Any, out: Array) -> Array:
    """Large zeros need no loop, since the system hands out cleared memory."""
    if out.nbytes >= SMALLEST_REUSED and not any(value.tobytes()):
        return zeros(out.shape, out.dtype)
    split(fill_with, out.size, out.size, words(np.array([value])), words(out))
    return out


@cached
@njit(nogil=True)
def count_up_part(start: int, stop: int, first: Any, delta: Any, out: Array) -> None:
    """No element needs another, so any thread can take any part."""
    for i in range(start, stop):
        out[unsigned(i)] = first + out.dtype.type(np.int64(i)) * delta


CPU.tuned("range", loops=[count_up_part])(threaded(count_up_part))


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


@CPU.tuned("cast", loops=[truncate], library="NumPy's converting copy, but from floats to integers")
def cast(x: Array, clamp: bool, lowest: Any, highest: Any, out: Array) -> None:
    if clamp:
        split(truncate, out.size, out.size, x, lowest, highest, out)
    else:
        split(_convert, out.size, out.size, x, out)


@CPU.tuned("eye", library="the system's cleared memory")
def eye(one: Any, out: Array) -> Array:
    out, diagonal = fill(out.dtype.type(0), out), np.arange(min(out.shape[1:]))
    out[:, diagonal, diagonal] = one
    return out
