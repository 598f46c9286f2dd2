"""Matrix products: our own loops for small matrices and for integers, BLAS for the rest."""

import math

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu import moving
from tensorlab._kernels.cpu.memory import empty, zeros
from tensorlab._kernels.cpu.storage import widens_half
from tensorlab._kernels.cpu.threads import split

# Up to this many multiplications, a product is over before a call to BLAS has begun.
SMALL_PRODUCT = 128
SHORT_ROW = 8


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


def swapped(x: Array) -> Array:
    """A copy with each matrix transposed."""
    perm = (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2)
    return moving.transpose(x.mT.shape, x.dtype, x, perm=perm)


def _stacked(x: Array, batch: Sizes) -> tuple[Array, Array]:
    """The matrices along one axis, and which of them each matrix of the result uses."""
    numbers = np.arange(math.prod(x.shape[:-2]))
    if x.shape[:-2] != batch:
        numbers = np.broadcast_to(numbers.reshape(x.shape[:-2]), batch).flatten()
    return x.reshape(-1, *x.shape[-2:]), numbers


@widens_half
def matmul(
    shape: Sizes, dtype: np.dtype, a: Array, b: Array, transpose_a: bool, transpose_b: bool
) -> Array:
    if not a.size or not b.size:
        return zeros(shape, dtype)
    out = empty(shape, dtype)
    batch, (rows, columns), inner = shape[:-2], shape[-2:], a.shape[-2 if transpose_a else -1]
    if b.ndim == 2 and not transpose_a:  # One right matrix for all: the batch is just more rows.
        batch, rows, a = (), a.size // inner, a.reshape(-1, inner)
    if dtype.kind in "fc" and rows * inner * columns > SMALL_PRODUCT:
        left, right = a.mT if transpose_a else a, b.mT if transpose_b else b
        with np.errstate(all="ignore"):
            np.matmul(left, right, out=out.reshape(*batch, rows, columns))
        return out
    lefts = _stacked(swapped(a) if transpose_a else a, batch)
    rights = _stacked(swapped(b) if transpose_b else b, batch)
    target, work = out.reshape(-1, rows, columns), out.size * inner
    if dtype.kind in "fc" or columns < SHORT_ROW:
        split(multiply_small, len(target), work, *lefts, *rights, target)
    else:
        split(multiply_rows, len(target) * rows, work, *lefts, *rights, target)
    return out
