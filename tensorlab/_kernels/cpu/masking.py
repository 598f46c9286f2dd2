"""Finding where a mask is true."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.threads import divided, split, thread_count, threaded
from tensorlab._kernels.registry import CPU, Flat, Prepared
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


def _in_parts(mask: Array, shape: Array, out: Array) -> None:
    parts = thread_count(mask.size)
    cuts = np.arange(parts + 1) * mask.size // parts
    # Counting first tells each part where in the result to begin.
    counts = [np.count_nonzero(mask[first:last]) for first, last in pairwise(cuts[:-1])]
    firsts = np.array([0, *accumulate(counts), len(out)])
    offsets = out.ravel() if len(shape) == 1 else empty((len(out),), out.dtype)
    split(list_true, parts, mask.size, mask, cuts, firsts, offsets)
    if len(shape) > 1:
        split(unravel, len(out), 4 * out.size, offsets, shape, out)


@CPU.tuned("nonzero", loops=[list_true, unravel])
@Prepared
def nonzero(mask: Array, shape: Array, out: Array) -> Any:
    if len(shape) > 1 or thread_count(mask.size) > 1:
        return _in_parts
    cuts, firsts = np.array([0, mask.size]), np.array([0, len(out)])
    run = divided(list_true, 1, mask.size, mask, cuts, firsts, out.ravel())
    return Flat(run, 1, lambda mask, out: (mask, cuts, firsts, out))


CPU.tuned("sparse_reshape", loops=[unravel])(threaded(unravel, 4))
