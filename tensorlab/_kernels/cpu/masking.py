"""Finding where a mask is true."""

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.threads import split, thread_count
from tensorlab._kernels.shared.tiles import unsigned


@cached
@njit(nogil=True)
def list_true(start: int, stop: int, mask: Array, cuts: Array, firsts: Array, out: Array) -> None:
    """List the offsets of true cells. Part ``p`` of the mask fills ``firsts[p]:firsts[p + 1]``."""
    for part in range(start, stop):
        offset, found, last = cuts[part], firsts[part], firsts[part + 1]
        while found < last:
            # Write every offset, and move on only after a true one: no branch to mispredict.
            out[unsigned(found)] = offset
            found += mask[unsigned(offset)]
            offset += 1


@cached
@njit(nogil=True)
def unravel(start: int, stop: int, offsets: Array, sizes: Array, out: Array) -> None:
    """Turn each offset in the flat buffer into one coordinate for each axis."""
    for i in range(start, stop):
        rest = unsigned(offsets[i])
        for axis in range(len(sizes) - 1, 0, -1):
            rest, out[i, axis] = divmod(rest, unsigned(sizes[axis]))
        out[i, 0] = rest


def nonzero(shape: Sizes, dtype: np.dtype, x: Array) -> Array:
    mask = x.ravel().astype(bool, copy=False)
    parts = thread_count(mask.size)
    cuts = np.arange(parts + 1) * mask.size // parts
    # Counting first tells each part where in the result to begin.
    firsts = np.cumsum([0, *map(np.count_nonzero, np.split(mask, cuts[1:-1]))])
    count = int(firsts[-1])
    offsets = empty((count,), dtype)
    split(list_true, parts, mask.size, mask, cuts, firsts, offsets)
    if x.ndim == 1:
        return offsets.reshape(count, 1)
    out = empty((count, x.ndim), dtype)
    split(unravel, count, 4 * out.size, offsets, np.array(x.shape), out)
    return out


def merge_masked(shape: Sizes, dtype: np.dtype, x: Array, mask: Array, axis: int) -> Array:
    """No loop runs: the axes that the mask covers are read as one."""
    return x.reshape(shape)
