"""Inverses, determinants and linear systems of small matrices, a matrix to a thread."""

from typing import Any

import numpy as np
from numba import cuda
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda.memory import DeviceArray, empty
from tensorlab._kernels.cuda.numbers import divide
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.folding import wide
from tensorlab._kernels.registry import CUDA
from tensorlab._kernels.shared.elimination import EPSILON, LARGEST_ELIMINATED, eliminate

ROWS, COLUMNS = LARGEST_ELIMINATED, LARGEST_ELIMINATED + 1


@CUDA.plain("solve", "inv")
@cuda.jit
def solve(a: Array, b: Array, singular: Array, out: Array) -> None:
    """Solve ``a[n] @ out[n] = b[n]``, a column at a time. For an inverse, the one ``b`` is the identity."""
    work, size = cuda.local.array((ROWS, COLUMNS), out.dtype), a.shape[1]
    for n in range(cuda.grid(1), a.shape[0], cuda.gridsize(1)):
        for column in range(b.shape[2]):
            for i in range(size):
                for j in range(size + 1):
                    work[i, j] = a[n, i, j] if j < size else b[n % b.shape[0], i, column]
            singular[n] = eliminate(work, size, size + 1)[1]
            for i in range(size - 1, -1, -1):  # The last row has one unknown left. Work upwards.
                for k in range(i + 1, size):
                    work[i, size] -= work[i, k] * out[n, k, column]
                out[n, i, column] = work[i, size] / work[i, i]


@CUDA.plain("det")
@cuda.jit
def det(a: Array, out: Array) -> None:
    """The determinant is the product of the pivots, with a change of sign for each swap."""
    work, size = cuda.local.array((ROWS, ROWS), out.dtype), a.shape[1]
    for n in range(cuda.grid(1), a.shape[0], cuda.gridsize(1)):
        for i in range(size):
            for j in range(size):
                work[i, j] = a[n, i, j]
        out[n] = eliminate(work, size, size)[0] + 0  # Adding 0 turns -0.0 into 0.0.


@register_jitable
def factorise(work: Array, order: Array, size: int) -> bool:
    """Eliminate in place, noting where each row went. Say whether a pivot was zero."""
    singular = False
    for i in range(size):
        order[i] = i
    for c in range(size):
        for r in range(c + 1, size):
            if abs(work[r, c]) > abs(work[c, c]):
                order[c], order[r] = order[r], order[c]
                for j in range(size):
                    work[c, j], work[r, j] = work[r, j], work[c, j]
        noise = 0.0  # A pivot within the rounding error of the subtractions that made it is zero.
        for k in range(c):
            noise += abs(work[c, k] * work[k, c])
        if abs(work[c, c]) <= size * EPSILON * noise and noise < np.inf:
            singular, work[c, c] = True, 1
        for r in range(c + 1, size):
            work[r, c] = divide(work[r, c], work[c, c])
            for j in range(c + 1, size):
                work[r, j] -= work[r, c] * work[c, j]
    return singular


@register_jitable
def substitute(work: Array, column: Array, size: int) -> None:
    """Turn a right-hand side into the answer: downwards, and then upwards."""
    for c in range(size):
        for r in range(c + 1, size):
            column[r] -= work[r, c] * column[c]
    for c in range(size - 1, -1, -1):
        column[c] = divide(column[c], work[c, c])
        for r in range(c):
            column[r] -= work[r, c] * column[c]


def _solver(room: int) -> Any:
    @cuda.jit
    @named(f"solve_up_to_{room}")
    def solve_each(a: Array, b: Array, like: Array, singular: Array, out: Array) -> None:
        """Eliminate once for all the columns, in the dtype of ``like``."""
        work = cuda.local.array((room, room), like.dtype)
        column = cuda.local.array(room, like.dtype)
        order, size = cuda.local.array(room, np.int32), a.shape[1]
        for n in range(cuda.grid(1), a.shape[0], cuda.gridsize(1)):
            for i in range(size):
                for j in range(size):
                    work[i, j] = a[n, i, j]
            singular[n] = factorise(work, order, size)
            for j in range(out.shape[2]):
                for i in range(size):
                    column[i] = b[n % b.shape[0], order[i], j]
                substitute(work, column, size)
                for i in range(size):
                    out[n, i, j] = column[i]

    return solve_each


solve_up_to_4, solve_up_to_16 = _solver(4), _solver(LARGEST_ELIMINATED)


@CUDA.tuned("solve", "inv", loops=[solve_up_to_4, solve_up_to_16])
def solve_in_registers(
    a: DeviceArray, b: DeviceArray, singular: DeviceArray, out: DeviceArray
) -> None:
    kernel = solve_up_to_4 if a.shape[-1] <= 4 else solve_up_to_16
    launch(kernel, a.shape[0], a, b, empty((0,), wide(a.dtype)), singular, out)
