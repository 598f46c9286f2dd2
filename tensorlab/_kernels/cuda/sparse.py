"""Placing a sparse tensor's entries. ``indices`` has one row for each."""

from typing import Any

from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda.constants import fill_in_fours
from tensorlab._kernels.cuda.memory import DeviceArray
from tensorlab._kernels.cuda.scattering import elect_last, replace_rows, write_winners
from tensorlab._kernels.registry import CUDA


@CUDA.plain("to_dense")
@cuda.jit
def to_dense(indices: Array, values: Array, default: Any, strides: Sizes, out: Array) -> None:
    """Each cell looks for an entry at its offset. Of repeats the last stays, and no threads race."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[cell] = default
        for i in range(values.size):
            offset = 0
            for axis in range(indices.shape[1]):
                offset += indices[i, axis] * strides[axis]
            if offset == cell:
                out[cell] = values[i]


@CUDA.tuned("to_dense", loops=[elect_last, write_winners])
def to_dense_by_election(
    offsets: DeviceArray, values: DeviceArray, default: Any, out: DeviceArray
) -> DeviceArray:
    return replace_rows(offsets, values, fill_in_fours(default, out))


@CUDA.plain("sparse_reshape")
@cuda.jit
def reshape_indices(offsets: Array, shape: Sizes, out: Array) -> None:
    """A thread to an entry: it turns an offset in the flat buffer into a coordinate for each axis."""
    for i in range(cuda.grid(1), offsets.size, cuda.gridsize(1)):
        rest = offsets[i]
        for axis in range(len(shape) - 1, -1, -1):
            out[i, axis] = rest % shape[axis]
            rest //= shape[axis]


@CUDA.plain("sparse_new_axis")
@cuda.jit
def new_axis(indices: Array, axis: int, out: Array) -> None:
    """A thread to an entry, which is at 0 on the new axis."""
    for i in range(cuda.grid(1), len(out), cuda.gridsize(1)):
        out[i, axis] = 0
        for j in range(indices.shape[1]):
            out[i, j + (j >= axis)] = indices[i, j]
