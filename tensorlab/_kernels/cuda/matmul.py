"""Matrix products."""

import math

from numba import cuda

from tensorlab._kernels import Array
from tensorlab._kernels.cuda.access import Walk, broadcast_walks, divided, offset
from tensorlab._kernels.cuda.copying import transposed_matrices
from tensorlab._kernels.cuda.memory import DeviceArray
from tensorlab._kernels.cuda.runtime import THREADS, launch_blocks
from tensorlab._kernels.registry import CUDA

SIDE = math.isqrt(THREADS)


@CUDA.plain("matmul")
@cuda.jit
def matmul(a: Array, b: Array, out: Array) -> None:
    """A thread to a cell: a row of ``a`` times a column of ``b``, summed. The first axis is the batch."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, j = divmod(cell, out.shape[2])
        n, i = divmod(rest, out.shape[1])
        total = out.dtype.type(0)
        for k in range(a.shape[2]):
            total += a[n, i, k] * b[n, k, j]
        out[n, i, j] = total


@cuda.jit
def multiply_tiles(a: Array, a_walk: Walk, b: Array, b_walk: Walk, out: Array) -> None:
    """Each thread fetches one element of two tiles, and then uses a row and a column of them."""
    left = cuda.shared.array((SIDE, SIDE), out.dtype)
    right = cuda.shared.array((SIDE, SIDE), out.dtype)
    (count, rows, columns), inner, zero = out.shape, a.shape[2], out.dtype.type(0)
    across, down = (columns + SIDE - 1) // SIDE, (rows + SIDE - 1) // SIDE
    y, x = divided(cuda.threadIdx.x, SIDE)
    for job in range(cuda.blockIdx.x, count * down * across, cuda.gridDim.x):
        rest, tile_column = divided(job, across)
        n, tile_row = divided(rest, down)
        i, j, total = tile_row * SIDE + y, tile_column * SIDE + x, zero
        p, q = offset(a_walk, n), offset(b_walk, n)  # Broadcasting names one matrix many times.
        for k in range(0, inner, SIDE):
            left[y, x] = a[p, i, k + x] if i < rows and k + x < inner else zero
            right[y, x] = b[q, k + y, j] if k + y < inner and j < columns else zero
            cuda.syncthreads()
            for step in range(SIDE):
                total = out.dtype.type(total + left[y, step] * right[step, x])
            cuda.syncthreads()
        if i < rows and j < columns:
            out[n, i, j] = total


def stacked(x: DeviceArray) -> DeviceArray:
    return x.reshape(math.prod(x.shape[:-2]), *x.shape[-2:])


@CUDA.tuned("matmul", loops=[multiply_tiles])
def matmul_in_tiles(
    a: DeviceArray, b: DeviceArray, out: DeviceArray, transposes: tuple[bool, bool]
) -> None:
    """Unlike the plain kernel, this gets each side in its own shape, and not yet transposed."""
    a, b = (
        transposed_matrices(x) if flag else x for x, flag in zip((a, b), transposes, strict=True)
    )
    *batch, rows, columns = out.shape
    a_walk, b_walk = broadcast_walks(tuple(batch), a.shape[:-2], b.shape[:-2])
    tiles = math.prod(batch) * -(-rows // SIDE) * -(-columns // SIDE)
    launch_blocks(multiply_tiles, tiles, stacked(a), a_walk, stacked(b), b_walk, stacked(out))
