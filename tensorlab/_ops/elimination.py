"""Inverses, determinants and linear systems, for a matrix or a batch of them."""

from typing import Any

from tensorlab._core.convert import convert, convert_all
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import INEXACT, check_kind, common_dtype
from tensorlab._core.shape import Shape, compatible, merged
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import elimination as kernels
from tensorlab._ops import arithmetic, matmul


def _square_shape(op: str, x: Tensor) -> Shape:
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


def _solve_rule(matrix: Tensor, rhs: Tensor, adjoint: bool) -> Spec:
    dtype = common_dtype("solve", matrix, rhs)
    left, right = _square_shape("solve", matrix), rhs._shape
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


def _det_rule(x: Tensor) -> Spec:
    shape = _square_shape("det", x)
    return None if shape is None else shape[:-2], x._dtype


def _matrix_gradient(of_rhs: Tensor, solution: Tensor, adjoint: bool) -> Tensor:
    """Changing ``a`` by ``d`` in ``a @ x = b`` acts like changing ``b`` by ``-d @ x``."""
    first, second = (solution, of_rhs) if adjoint else (of_rhs, solution)
    return -matmul.matmul(first, second, adjoint_b=True)


def _solve_gradients(
    grad: Tensor, out: Tensor, matrix: Tensor, rhs: Tensor, adjoint: bool
) -> list[Tensor]:
    of_rhs = solve(matrix, grad, not adjoint)
    return [_matrix_gradient(of_rhs, out, adjoint), of_rhs]


def _inv_gradient(grad: Tensor, out: Tensor, x: Tensor, adjoint: bool) -> Tensor:
    return _matrix_gradient(matmul.matmul(out, grad, adjoint_a=True), out, adjoint)


def _det_gradient(grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return (grad * arithmetic.conjugate(out))[..., None, None] * inv(x, adjoint=True)


INV = Op(
    "inv",
    "MatrixInverse",
    lambda x, adjoint: (_square_shape("inv", x), x._dtype),
    kernels.inv,
    (_inv_gradient,),
)
DET = Op("det", "MatrixDeterminant", _det_rule, kernels.det, (_det_gradient,))
SOLVE = Op("solve", "MatrixSolve", _solve_rule, kernels.solve, _solve_gradients)


@public
def inv(input: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The inverse of each square matrix, or with ``adjoint`` of its conjugate transpose.

    It is worked out in double precision. A matrix is singular, which is an error, when a pivot is
    zero; up to 16 rows, a pivot that is within its own rounding error counts as zero.

    >>> print(tl.linalg.inv([[2.0, 0.0], [0.0, 4.0]]))
    tl.Tensor(
    [[0.5  0.  ]
     [0.   0.25]], shape=(2, 2), dtype=float32)
    """
    return apply(INV, (convert(input),), name, {"adjoint": bool(adjoint)})


@public
def det(input: Any, name: str | None = None) -> Tensor:
    """The determinant of each square matrix: the factor by which it scales volumes.

    >>> print(tl.linalg.det([[4.0, 7.0], [2.0, 6.0]]))
    tl.Tensor(10.0, shape=(), dtype=float32)
    """
    return apply(DET, (convert(input),), name)


@public
def solve(matrix: Any, rhs: Any, adjoint: bool = False, name: str | None = None) -> Tensor:
    """The ``x`` for which ``matrix @ x`` is ``rhs``. Each column of ``rhs`` is one system.

    This is quicker and more accurate than multiplying by ``inv(matrix)``, and refuses the same
    singular matrices.

    >>> print(tl.linalg.solve([[2.0, 1.0], [1.0, 3.0]], [[5.0], [10.0]]))
    tl.Tensor(
    [[1.]
     [3.]], shape=(2, 1), dtype=float32)
    """
    return apply(SOLVE, convert_all([matrix, rhs]), name, {"adjoint": bool(adjoint)})
