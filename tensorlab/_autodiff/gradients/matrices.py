"""The gradients of matrix products, linear systems and diagonals."""

from typing import Any

from tensorlab._autodiff.gradients.common import unbroadcast
from tensorlab._ops import constants, elimination, matmul, shapes
from tensorlab._ops.arithmetic import conjugate
from tensorlab._primitives.diagonals import DIAG, DIAG_PART
from tensorlab._primitives.elimination import DET, INV, SOLVE
from tensorlab._primitives.matmul import MATMUL, _sides
from tensorlab._tensor.settings import integer
from tensorlab._tensor.tensor import Tensor, apply


def _product(
    a: Tensor,
    b: Tensor,
    transpose_a: bool = False,
    transpose_b: bool = False,
    name: str | None = None,
) -> Tensor:
    return apply(MATMUL, (a, b), name, {"transpose_a": transpose_a, "transpose_b": transpose_b})


def _left_gradient(
    grad: Tensor, out: Tensor, a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool
) -> Tensor:
    b = conjugate(b)
    if transpose_a:
        return unbroadcast(_product(b, grad, transpose_b, True), a)
    return unbroadcast(_product(grad, b, False, not transpose_b), a)


def _right_gradient(
    grad: Tensor, out: Tensor, a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool
) -> Tensor:
    a = conjugate(a)
    if b.ndim == 2 and not transpose_a and (a.ndim or 0) > 2 and all(b._shape):
        # Weights shared by a batch: one tall product sums the batch, with no matrix for each item.
        inner, columns = _sides(b._shape, transpose_b)
        a, grad = shapes.reshape(a, [-1, inner]), shapes.reshape(grad, [-1, columns])
    if transpose_b:
        return unbroadcast(_product(grad, a, True, transpose_a), b)
    return unbroadcast(_product(a, grad, not transpose_a, False), b)


def _matrix_gradient(of_rhs: Tensor, solution: Tensor, adjoint: bool) -> Tensor:
    """Changing ``a`` by ``d`` in ``a @ x = b`` acts like changing ``b`` by ``-d @ x``."""
    first, second = (solution, of_rhs) if adjoint else (of_rhs, solution)
    return -matmul.matmul(first, second, adjoint_b=True)


def _solve_gradients(
    grad: Tensor, out: Tensor, matrix: Tensor, rhs: Tensor, adjoint: bool
) -> list[Tensor]:
    of_rhs = elimination.solve(matrix, grad, not adjoint)
    return [_matrix_gradient(of_rhs, out, adjoint), of_rhs]


def _inv_gradient(grad: Tensor, out: Tensor, x: Tensor, adjoint: bool) -> Tensor:
    return _matrix_gradient(matmul.matmul(out, grad, adjoint_a=True), out, adjoint)


def _det_gradient(grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
    return (grad * conjugate(out))[..., None, None] * elimination.inv(x, adjoint=True)


def _read(x: Tensor, k: Any, align: str) -> Tensor:
    return apply(DIAG_PART, (x, constants.zero(x._dtype)), None, {"k": k, "align": align})


def _diag_gradient(
    grad: Tensor, out: Tensor, x: Tensor, padding: Tensor, k: Any, align: str, **sides: Any
) -> Tensor:
    return _read(grad, k, align)


def _diag_part_gradient(
    grad: Tensor, out: Tensor, x: Tensor, padding: Tensor, k: Any, align: str
) -> Tensor:
    rows, columns = (integer(shapes.size_along(x, axis), "A size") for axis in (-2, -1))
    settings = {"k": k, "align": align, "rows": rows, "columns": columns}
    return apply(DIAG, (grad, constants.zero(x._dtype)), None, settings)


RULES: dict[Any, Any] = {
    MATMUL: (_left_gradient, _right_gradient),
    INV: (_inv_gradient,),
    DET: (_det_gradient,),
    SOLVE: _solve_gradients,
    # As in TensorFlow, the padding gets no gradient.
    DIAG: (_diag_gradient, None),
    DIAG_PART: (_diag_part_gradient, None),
}
