"""Finding where a mask is true."""

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda.memory import DeviceArray, empty
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.cuda.scans import scan
from tensorlab._kernels.cuda.sparse import reshape_indices
from tensorlab._kernels.registry import CUDA


@CUDA.plain("nonzero")
@cuda.jit
def nonzero(mask: Array, shape: Sizes, out: Array) -> None:
    """A thread with a true cell counts those before it, which says where its coordinates go."""
    for offset in range(cuda.grid(1), mask.size, cuda.gridsize(1)):
        if mask[offset]:
            rest, found = offset, 0
            for earlier in range(offset):
                found += mask[earlier]
            for axis in range(len(shape) - 1, -1, -1):
                out[found, axis] = rest % shape[axis]
                rest //= shape[axis]


@cuda.jit
def list_true(counts: Array, out: Array) -> None:
    """``counts`` is the running total of true cells: where it rises, it says which one that is."""
    for i in range(cuda.grid(1), counts.size, cuda.gridsize(1)):
        before = counts[i - 1] if i else 0
        if counts[i] > before:
            out[before] = i


@CUDA.tuned("nonzero", loops=[list_true])
def nonzero_by_scan(mask: DeviceArray, shape: Sizes, out: DeviceArray) -> None:
    flags = mask.view(np.int8).reshape(1, mask.size, 1)
    counts = scan(flags, 0, False, False, empty(flags.shape, out.dtype))
    offsets = empty(out.shape[:1], out.dtype)
    launch(list_true, mask.size, counts.ravel(), offsets)
    launch(reshape_indices, offsets.size, offsets, shape, out)
