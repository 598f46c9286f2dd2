"""Inverses, determinants and linear systems, for a matrix or a batch of them."""

import math
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import INEXACT, check_kind, common_dtype
from tensorlab._core.shape import Shape, compatible, merged
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.elimination import LARGEST_ELIMINATED, eliminate
from tensorlab._kernels.target import ForTheHost, Layout, Run, Target
from tensorlab._primitives.adapters import accumulating, widens_half
from tensorlab._primitives.arithmetic import CONJUGATE
from tensorlab._primitives.rearranging import plan_swap


def square_shape(op: str, x: TensorBase) -> Shape:
    check_kind(op, x._dtype, INEXACT)
    shape = x._shape
    if shape is None:
        return None
    if len(shape) < 2 or not compatible(shape[-2:-1], shape[-1:]):
        remedy = (
            "A matrix has two axes."
            if len(shape) < 2
            else "For a least-squares fit, start from tl.matmul(a, a, transpose_a=True)."
        )
        raise invalid(f"{op} takes square matrices, and got shape {shape}. {remedy}")
    return shape[:-2] + 2 * merged(shape[-2:-1], shape[-1:])


def _solve_rule(matrix: TensorBase, rhs: TensorBase, adjoint: bool) -> Spec:
    dtype = common_dtype("solve", matrix, rhs)
    left, right = square_shape("solve", matrix), rhs._shape
    if right is None:
        return None if left is None else (*left[:-1], None), dtype
    rows = None if left is None else left[:-1]
    if len(right) < 2 or not compatible(rows, right[:-1]):
        remedy = (
            "Make the right-hand side a column, with rhs[..., None]."
            if compatible(rows, right)
            else "They must agree on every axis but the last; batch axes do not broadcast."
        )
        raise invalid(f"solve got a matrix of shape {left} and rhs of shape {right}. {remedy}")
    return (*merged(rows, right[:-1]), right[-1]), dtype


def _det_rule(x: TensorBase) -> Spec:
    shape = square_shape("det", x)
    return None if shape is None else shape[:-2], x._dtype


def _inv_rule(x: TensorBase, adjoint: bool) -> Spec:
    return square_shape("inv", x), x._dtype


def not_invertible(number: int, batch: Sizes) -> Refusal:
    """The error for singular matrix ``number`` of a batch."""
    at = f" at [{', '.join(map(str, np.unravel_index(number, batch)))}]" if batch else ""
    return Refusal(
        f"got a singular matrix{at}, which is not invertible: its rows depend on one another.\n"
        "Drop the repeated equation or feature, or add a small multiple of tl.eye to the matrix."
    )


@CPU.plain("solve", "inv")
@cached
@njit(nogil=True, _nrt=True)
def solve(a: Array, b: Array, singular: Array, out: Array) -> None:
    """Solve ``a[n] @ out[n] = b[n]``. For an inverse, the one ``b`` is the identity."""
    size, width = a.shape[1], a.shape[1] + b.shape[2]
    work = np.empty((size, width), out.dtype)
    for n in range(len(a)):
        for i in range(size):
            for j in range(width):
                work[i, j] = a[n, i, j] if j < size else b[n % len(b), i, j - size]
        singular[n] = eliminate(work, size, width)[1]
        for i in range(size - 1, -1, -1):  # The last row has one unknown left. Work upwards.
            for j in range(size, width):
                for k in range(i + 1, size):
                    work[i, j] -= work[i, k] * out[n, k, j - size]
                out[n, i, j - size] = work[i, j] / work[i, i]


@CPU.plain("det")
@cached
@njit(nogil=True, _nrt=True)
def det(a: Array, out: Array) -> None:
    """The determinant is the product of the pivots, with a change of sign for each swap."""
    size = a.shape[1]
    work = np.empty((size, size), out.dtype)
    for n in range(len(a)):
        for i in range(size):
            for j in range(size):
                work[i, j] = a[n, i, j]
        out[n] = eliminate(work, size, size)[0] + 0  # Adding 0 turns -0.0 into 0.0.


def _stacked(on: Target, a: Layout) -> Sizes:
    if on.is_gpu and a.shape[-1] > LARGEST_ELIMINATED:
        raise ForTheHost
    return math.prod(a.shape[:-2]), *a.shape[-2:]


@widens_half
def _plan_solve(on: Target, out: Layout, a: Layout, b: Layout, adjoint: bool) -> Run:
    if not out.size:
        return on.launcher(out)
    stack, sides = _stacked(on, a), b.shape[-2:]
    views = stack, (b.size // math.prod(sides), *sides), None, (stack[0], *sides)
    launch, swap = accumulating(on, out, views=views, work=a.size), plan_swap(on, a)
    conjugate = on.plan(CONJUGATE, a, a) if a.dtype.kind == "c" else lambda a: a
    new_flags = on.allocator(stack[0], np.dtype(np.uint8))

    def run(matrices: Any, right: Any) -> Any:
        singular = new_flags()
        result = launch(conjugate(swap(matrices)) if adjoint else matrices, right, singular)
        if (flags := on.to_host(singular)).any():
            raise not_invertible(int(flags.argmax()), a.shape[:-2])
        return result

    return run


@widens_half
def _plan_inv(on: Target, out: Layout, a: Layout, adjoint: bool) -> Run:
    """The inverse is what solves ``a @ x = identity``."""
    size = a.shape[-1] if a.size else 0
    solve = _plan_solve(on, out, a, Layout((size, size), a.dtype), adjoint=adjoint)
    return lambda matrices: solve(matrices, on.from_host(np.eye(size, dtype=a.dtype).ravel()))


@widens_half
def _plan_det(on: Target, out: Layout, a: Layout) -> Run:
    return accumulating(on, out, views=(_stacked(on, a), (out.size,)), work=a.size)


INV = Op("inv", "MatrixInverse", Kind.OTHER, _inv_rule, _plan_inv, writes=2)
DET = Op("det", "MatrixDeterminant", Kind.OTHER, _det_rule, _plan_det)
SOLVE = Op("solve", "MatrixSolve", Kind.OTHER, _solve_rule, _plan_solve, writes=2)
