"""Finding where a mask is true."""

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda import moving, scans
from tensorlab._kernels.cuda.access import divided
from tensorlab._kernels.cuda.constants import as_dtype, mapped, nonzero_each
from tensorlab._kernels.cuda.memory import CardArray, empty
from tensorlab._kernels.cuda.runtime import launch


@cuda.jit
def list_true(counts: Array, out: Array) -> None:
    """``counts`` is the running total of true cells: where it rises, it says which one that is."""
    for i in range(cuda.grid(1), counts.size, cuda.gridsize(1)):
        before = counts[i - 1] if i else 0
        if counts[i] > before:
            out[before] = i


@cuda.jit
def unravel(offsets: Array, sizes: Sizes, out: Array) -> None:
    """Turn each offset in the flat buffer into one coordinate for each axis."""
    for i in range(cuda.grid(1), offsets.size, cuda.gridsize(1)):
        rest = offsets[i]
        for axis in range(len(sizes) - 1, 0, -1):
            rest, out[i, axis] = divided(rest, sizes[axis])
        out[i, 0] = rest


def nonzero(shape: Sizes, dtype: np.dtype, x: CardArray) -> CardArray:
    """The host waits for the count, since that is the result's length."""
    if not x.size:
        return empty((0, x.ndim), dtype)
    # A cast to bool would drop a complex number's imaginary part.
    mask = mapped(nonzero_each, x, bool) if x.dtype.kind == "c" else as_dtype(x, np.dtype(bool))
    flags = as_dtype(mask.ravel(), dtype)
    counts = scans.cumsum(flags.shape, dtype, flags, axis=0, exclusive=False, reverse=False)
    count = int(moving.strided_slice((), dtype, counts, key=(("index", -1),)).to_host())
    offsets, out = empty((count,), dtype), empty((count, x.ndim), dtype)
    if out.size:
        launch(list_true, x.size, counts, offsets)
        launch(unravel, count, offsets, x.shape, out)
    return out


def merge_masked(
    shape: Sizes, dtype: np.dtype, x: CardArray, mask: CardArray, axis: int
) -> CardArray:
    """No kernel runs: the axes that the mask covers are read as one."""
    return x.reshape(*shape)
