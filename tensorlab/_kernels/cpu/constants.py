"""Fills and sequences."""

from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.memory import zeros
from tensorlab._kernels.cpu.threads import divided, split, threaded
from tensorlab._kernels.registry import CPU, Prepared
from tensorlab._kernels.shared.tiles import unsigned

SMALLEST_LEFT_UNTOUCHED = 1 << 25  # Bytes.


@cached
@njit(nogil=True)
def fill_with(start: int, stop: int, value: Any, out: Array) -> None:
    """Write one value all along the flat buffer; the shape plays no part."""
    for i in range(start, stop):
        out[unsigned(i)] = value


def fill(value: Any, out: Array) -> Array:
    """Vast zeros need no loop, since the system hands out cleared memory as it is touched."""
    if out.nbytes >= SMALLEST_LEFT_UNTOUCHED and not any(value.tobytes()):
        return zeros(out.shape, out.dtype)
    split(fill_with, out.size, out.size, value, out.ravel())
    return out


@CPU.tuned("fill", loops=[fill_with])
@Prepared
def _fill(value: Any, out: Array) -> Any:
    if out.nbytes >= SMALLEST_LEFT_UNTOUCHED:
        return fill
    return divided(fill_with, out.size, out.size, value, out)


@cached
@njit(nogil=True)
def count_up_part(start: int, stop: int, first: Any, delta: Any, out: Array) -> None:
    """No element needs another, so any thread can take any part."""
    for i in range(start, stop):
        out[unsigned(i)] = first + out.dtype.type(np.int64(i)) * delta


CPU.tuned("range", loops=[count_up_part])(threaded(count_up_part))


@cached
@njit(nogil=True)
def mark_diagonals(one: Any, out: Array) -> None:
    """All else has been filled already."""
    for n in range(len(out)):
        for i in range(min(out.shape[1], out.shape[2])):
            out[n, i, i] = one


@CPU.tuned("eye", loops=[fill_with, mark_diagonals])
def eye(one: Any, out: Array) -> Array:
    out = fill(out.dtype.type(0), out)
    mark_diagonals(one, out)
    return out


@cached
@njit(nogil=True)
def mark_hot(indices: Array, on_value: Any, out: Array) -> None:
    """All else has been filled already."""
    for i in range(len(out)):
        for j in range(out.shape[2]):
            if 0 <= indices[i, j] < out.shape[1]:
                out[i, indices[i, j], j] = on_value


@CPU.tuned("one_hot", loops=[fill_with, mark_hot])
def one_hot(indices: Array, on_value: Any, off_value: Any, out: Array) -> Array:
    out = fill(off_value, out)
    mark_hot(indices, on_value, out)
    return out
