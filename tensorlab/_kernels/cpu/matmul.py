"""Matrix products: our own loops for small matrices, columns, batches and integers, BLAS for the rest."""

import math
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu import blas
from tensorlab._kernels.cpu.constants import fill
from tensorlab._kernels.cpu.moving import transposed_matrices
from tensorlab._kernels.cpu.threads import divided, split
from tensorlab._kernels.registry import CPU, Flat, Prepared
from tensorlab._kernels.shared.instructions import copy_bytes
from tensorlab._kernels.shared.products import (
    PRODUCTS_PER_MOVE,
    TILE_BYTES,
    TILE_ROWS,
    add_product,
    as_panels,
    clear,
)
from tensorlab._kernels.shared.tiles import unsigned

# Up to this many multiplications, a product is over before a call to BLAS has begun.
SMALL_PRODUCT = 128
SHORT_ROW = 8
# BLAS shares each product among its threads. A batch of matrices that fit the cache is better cut up.
SMALLEST_BATCH, LARGEST_TILED, BLOCK_ROWS = (
    8,
    1 << 18,
    24,
)  # Matrices, bytes, and whole tiles' rows.


@cached
@njit(nogil=True)
def multiply_small(
    start: int, stop: int, a: Array, a_of: Array, b: Array, b_of: Array, out: Array
) -> None:
    """Each cell is a row of the left matrix times a column of the right one, summed."""
    for item in range(start, stop):
        left, right = a[a_of[item]], b[b_of[item]]  # Broadcasting names one matrix many times.
        for i in range(left.shape[0]):
            for j in range(right.shape[1]):
                total = out.dtype.type(0)
                for k in range(left.shape[1]):
                    total += left[i, k] * right[k, j]
                out[item, i, j] = total


@cached
@njit(nogil=True)
def multiply_rows(
    start: int, stop: int, a: Array, a_of: Array, b: Array, b_of: Array, out: Array
) -> None:
    """Each row is a weighted sum of the right matrix's rows, which reads memory in order."""
    for job in range(start, stop):
        item, i = divmod(job, out.shape[1])
        weights, right, total = a[a_of[item], i], b[b_of[item]], out[item, i]
        total[:] = 0
        for k in range(weights.size):
            weight, row = weights[k], right[k]
            for j in range(total.size):
                total[j] += weight * row[j]


@cached
@njit(nogil=True, _nrt=True)
def multiply_tiles(
    start: int, stop: int, a: Array, a_of: Array, b: Array, b_of: Array, out: Array
) -> None:
    """A block of the left matrix's rows at a time, against strips of the right one's columns."""
    (_, rows, inner), columns = a.shape, out.shape[2]
    block = np.zeros(BLOCK_ROWS * inner, a.dtype)
    sums = np.empty((BLOCK_ROWS, columns + TILE_BYTES // a.itemsize), a.dtype)
    for item in range(start, stop):
        panels = as_panels(b[b_of[item]])
        for first in range(0, rows, BLOCK_ROWS):
            count = min(BLOCK_ROWS, rows - first)
            copy_bytes(a, (a_of[item] * rows + first) * inner, block, 0, count * inner * a.itemsize)
            clear(sums)
            add_product(block, count, inner, 1, panels, sums)
            for row in range(count):
                write = (item * rows + first + row) * columns
                copy_bytes(sums, row * sums.shape[1], out, write, columns * a.itemsize)


@cached
@njit(nogil=True, fastmath={"reassoc", "contract"})
def multiply_column(start: int, stop: int, a: Array, column: Array, out: Array) -> None:
    """Four rows of flat ``a`` at a time, which share each read of the column."""
    inner, last = column.size, out.size - 1
    for i in range(4 * start, 4 * stop, 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        p = q = r = s = out.dtype.type(0)
        for n in range(inner):
            p, q = (
                p + a[unsigned(i * inner + n)] * column[n],
                q + a[unsigned(j * inner + n)] * column[n],
            )
            r, s = (
                r + a[unsigned(k * inner + n)] * column[n],
                s + a[unsigned(m * inner + n)] * column[n],
            )
        out[i], out[j], out[k], out[m] = p, q, r, s


def _stacked(x: Array, batch: Sizes) -> tuple[Array, Array]:
    """The matrices along one axis, and which of them each matrix of the result uses."""
    numbers = np.arange(math.prod(x.shape[:-2]))
    if x.shape[:-2] != batch:
        numbers = np.broadcast_to(numbers.reshape(x.shape[:-2]), batch).flatten()
    return x.reshape(-1, *x.shape[-2:]), numbers


def _fills_tiles(out: Array) -> bool:
    *batch, rows, columns = out.shape
    is_wide = rows >= 2 * TILE_ROWS and columns * out.itemsize >= TILE_BYTES
    return out.dtype.kind == "f" and is_wide and math.prod(batch) >= SMALLEST_BATCH


def _by_loops(a: Array, b: Array, out: Array, transposes: tuple[bool, bool]) -> None:
    batch, (rows, columns) = out.shape[:-2], out.shape[-2:]
    lefts = _stacked(transposed_matrices(a) if transposes[0] else a, batch)
    rights = _stacked(transposed_matrices(b) if transposes[1] else b, batch)
    target, work = out.reshape(-1, rows, columns), out.size * lefts[0].shape[2]
    if _fills_tiles(out):
        split(multiply_tiles, len(target), work // PRODUCTS_PER_MOVE, *lefts, *rights, target)
    elif out.dtype.kind in "fc" or columns < SHORT_ROW:
        split(multiply_small, len(target), work, *lefts, *rights, target)
    else:
        split(multiply_rows, len(target) * rows, work, *lefts, *rights, target)


@CPU.tuned(
    "matmul",
    loops=[multiply_small, multiply_column, multiply_rows, multiply_tiles],
    library="BLAS, for floats",
)
@Prepared
def matmul(a: Array, b: Array, out: Array, transposes: tuple[bool, bool]) -> Any:
    """Unlike the plain kernel, this gets each side in its own shape, and not yet transposed."""
    if not a.size or not b.size:
        return lambda a, b, out: fill(out.dtype.type(0), out)
    (flips_a, flips_b), (rows, columns) = transposes, out.shape[-2:]
    inner = a.shape[-2 if flips_a else -1]
    if b.size == inner and not flips_a and out.dtype.kind == "f" and out.size >= SHORT_ROW:
        flat = a.ravel(), b.ravel(), out.ravel()
        return Flat(divided(multiply_column, -(-out.size // 4), a.size, *flat), 2)
    if a.ndim > 2 == b.ndim and not flips_a:  # With one right matrix, a batch is just more rows.
        run = matmul.prepare(a.reshape(-1, inner), b, out.reshape(-1, columns), transposes)
        return lambda a, b, out: run(a.reshape(-1, inner), b, out.reshape(-1, columns))
    is_tiled = _fills_tiles(out) and inner * columns * out.itemsize <= LARGEST_TILED
    if is_tiled or out.dtype.kind not in "fc" or rows * inner * columns <= SMALL_PRODUCT:
        return partial(_by_loops, transposes=transposes)
    multiply = blas.multiplier(inner, out.shape)
    return lambda a, b, out: multiply(a.mT if flips_a else a, b.mT if flips_b else b, out)
