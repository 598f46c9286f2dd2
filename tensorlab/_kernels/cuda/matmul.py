"""Matrix products, a tile at a time."""

import math

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda import moving
from tensorlab._kernels.cuda.access import Walk, broadcast_walks, divided, offset
from tensorlab._kernels.cuda.constants import widens_half, zeros
from tensorlab._kernels.cuda.memory import CardArray, empty
from tensorlab._kernels.cuda.runtime import THREADS, launch_blocks

SIDE = math.isqrt(THREADS)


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


def stacked(x: CardArray) -> CardArray:
    return x.reshape(math.prod(x.shape[:-2]), *x.shape[-2:])


def swapped(x: CardArray) -> CardArray:
    """A copy with each matrix transposed."""
    perm = (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2)
    return moving.transpose(tuple(x.shape[axis] for axis in perm), x.dtype, x, perm)


@widens_half
def matmul(
    shape: Sizes, dtype: np.dtype, a: CardArray, b: CardArray, transpose_a: bool, transpose_b: bool
) -> CardArray:
    if not a.size or not b.size:
        return zeros(shape, dtype)
    a, b = swapped(a) if transpose_a else a, swapped(b) if transpose_b else b
    out = empty(shape, dtype)
    a_walk, b_walk = broadcast_walks(shape[:-2], a.shape[:-2], b.shape[:-2])
    tiles = math.prod(shape[:-2]) * -(-shape[-2] // SIDE) * -(-shape[-1] // SIDE)
    launch_blocks(multiply_tiles, tiles, stacked(a), a_walk, stacked(b), b_walk, stacked(out))
    return out
