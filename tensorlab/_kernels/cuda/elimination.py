"""Inverses, determinants and linear systems of small matrices, a matrix to a thread."""

from typing import Any

import numpy as np
from numba import cuda
from numba.extending import register_jitable

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda import ForTheHost, elementwise
from tensorlab._kernels.cuda.checks import heed, new_alarm
from tensorlab._kernels.cuda.constants import full, widens_half
from tensorlab._kernels.cuda.host import LARGEST_ON_CARD
from tensorlab._kernels.cuda.matmul import stacked, swapped
from tensorlab._kernels.cuda.memory import CardArray, empty
from tensorlab._kernels.cuda.numbers import divide
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.folding import wide
from tensorlab._kernels.matrices import EPSILON


@register_jitable
def factorise(work: Array, order: Array, size: int) -> tuple[Any, bool]:
    """Gaussian elimination in place. Give the determinant, and whether a pivot was zero."""
    det, singular = work.dtype.type(1), False
    for c in range(size):
        for r in range(c + 1, size):
            if abs(work[r, c]) > abs(work[c, c]):
                det, order[c], order[r] = -det, order[r], order[c]
                for j in range(size):
                    work[c, j], work[r, j] = work[r, j], work[c, j]
        noise = 0.0  # A pivot within the rounding error of the subtractions that made it is zero.
        for k in range(c):
            noise += abs(work[c, k] * work[k, c])
        if abs(work[c, c]) <= size * EPSILON * noise and noise < np.inf:
            det, singular, work[c, c] = det * 0, True, 1
        det *= work[c, c]
        for r in range(c + 1, size):
            work[r, c] = divide(work[r, c], work[c, c])
            for j in range(c + 1, size):
                work[r, j] -= work[r, c] * work[c, j]
    return det, singular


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
    def solve_each(a: Array, b: Array, x: Array, like: Array, dets: Array, alarm: Array) -> None:
        """Solve ``a[n] @ x[n] = b[n]``, in the dtype of ``like``. No ``b`` means the identity."""
        work, column = (
            cuda.local.array((room, room), like.dtype),
            cuda.local.array(room, like.dtype),
        )
        order, size = cuda.local.array(room, np.int32), a.shape[1]
        for n in range(cuda.grid(1), a.shape[0], cuda.gridsize(1)):
            for i in range(size):
                order[i] = i
                for j in range(size):
                    work[i, j] = a[n, i, j]
            det, singular = factorise(work, order, size)
            if dets.size:
                dets[n] = det + 0  # Adding 0 turns -0.0 into 0.0.
            elif singular:
                cuda.atomic.max(alarm, 0, 1)
            for j in range(x.shape[2]):
                for i in range(size):
                    column[i] = b[n, order[i], j] if b.size else b.dtype.type(int(order[i] == j))
                substitute(work, column, size)
                for i in range(size):
                    x[n, i, j] = column[i]

    return solve_each


solve_up_to_4, solve_up_to_16 = _solver(4), _solver(LARGEST_ON_CARD)


def _eliminate(a: CardArray, b: CardArray | None, x: CardArray, dets: CardArray) -> CardArray:
    if a.shape[-1] > LARGEST_ON_CARD:
        raise ForTheHost
    kernel = solve_up_to_4 if a.shape[-1] <= 4 else solve_up_to_16
    a, b = stacked(a), stacked(b or empty((0, 1, 1), a.dtype))
    like, alarm = empty((0,), wide(a.dtype)), new_alarm()
    launch(kernel, a.shape[0], a, b, stacked(x), like, dets.ravel(), alarm)
    return alarm


def _solved(shape: Sizes, a: CardArray, b: CardArray | None, adjoint: bool) -> CardArray:
    out = empty(shape, a.dtype)
    if out.size:
        if adjoint:
            a = swapped(a)
            a = elementwise.conjugate(a.shape, a.dtype, a) if a.dtype.kind == "c" else a
        heed(_eliminate(a, b, out, empty((0,), a.dtype)))
    return out


@widens_half
def solve(shape: Sizes, dtype: np.dtype, a: CardArray, b: CardArray, adjoint: bool) -> CardArray:
    return _solved(shape, a, b, adjoint)


@widens_half
def inv(shape: Sizes, dtype: np.dtype, a: CardArray, adjoint: bool) -> CardArray:
    """The inverse is what solves ``a @ x = identity``."""
    return _solved(shape, a, None, adjoint)


@widens_half
def det(shape: Sizes, dtype: np.dtype, a: CardArray) -> CardArray:
    """The determinant is the product of the pivots, with a change of sign for each swap."""
    if not a.size:
        return full(shape, dtype, 1)
    out = empty(shape, dtype)
    _eliminate(a, None, empty((1, 1, 0), dtype), out)
    return out
