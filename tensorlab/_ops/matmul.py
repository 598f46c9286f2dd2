"""Products of matrices, or of batches of them."""

from typing import Any

from tensorlab._core.convert import convert, convert_pair
from tensorlab._core.dtypes import as_dtype
from tensorlab._core.errors import InvalidArgumentError, invalid, invalid_dtype, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import NUMBERS, broadcast_shape, check_kind, common_dtype
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import matmul as kernels
from tensorlab._ops import arithmetic, constants, reductions, shapes


def _not_matrices(a: Tensor, b: Tensor) -> str | None:
    if a.ndim not in (0, 1) and b.ndim not in (0, 1):
        return None
    return (
        f"matmul takes matrices, with at least 2 axes, and got shapes {a.shape} and {b.shape}.\n"
        "For a matrix times a vector use tl.linalg.matvec, or make the vector a column: v[:, None]."
    )


def _sides(shape: Shape, transposed: bool) -> Shape:
    return (None, None) if shape is None else shape[:-3:-1] if transposed else shape[-2:]


def _matmul_rule(a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool) -> Spec:
    dtype = common_dtype("matmul", a, b)
    check_kind("matmul", dtype, NUMBERS)
    if fault := _not_matrices(a, b):
        raise invalid(fault)
    (rows, across), (down, columns) = _sides(a._shape, transpose_a), _sides(b._shape, transpose_b)
    if across != down and None not in (across, down):
        first, second = (" transposed" * flag for flag in (transpose_a, transpose_b))
        remedy = (
            f"Did you mean transpose_b={not transpose_b}?"
            if across == columns
            else f"Did you mean transpose_a={not transpose_a}?"
            if rows == down
            else "Reshape or transpose one of them."
        )
        raise invalid(
            f"matmul cannot multiply shapes {a._shape}{first} and {b._shape}{second}: rows of "
            f"{across} meet columns of {down}.\nThe inner sizes must match, as in (m, k) @ (k, n). "
            + remedy
        )
    if a._shape is None or b._shape is None:
        return None, dtype
    try:
        return (*broadcast_shape("matmul", a._shape[:-2], b._shape[:-2]), rows, columns), dtype
    except InvalidArgumentError:
        raise invalid(
            f"matmul got shapes {a._shape} and {b._shape}, whose batch axes {a._shape[:-2]} and "
            f"{b._shape[:-2]} do not broadcast. Each pair of sizes must be equal or include a 1."
        ) from None


def product(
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
    b = arithmetic.conjugate(b)
    if transpose_a:
        return reductions.unbroadcast(product(b, grad, transpose_b, True), a)
    return reductions.unbroadcast(product(grad, b, False, not transpose_b), a)


def _right_gradient(
    grad: Tensor, out: Tensor, a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool
) -> Tensor:
    a = arithmetic.conjugate(a)
    if b.ndim == 2 and not transpose_a and (a.ndim or 0) > 2 and all(b._shape):
        # Weights shared by a batch: one tall product sums the batch, with no matrix for each item.
        inner, columns = _sides(b._shape, transpose_b)
        a, grad = shapes.reshape(a, [-1, inner]), shapes.reshape(grad, [-1, columns])
    if transpose_b:
        return reductions.unbroadcast(product(grad, a, True, transpose_a), b)
    return reductions.unbroadcast(product(a, grad, not transpose_a, False), b)


MATMUL = Op("matmul", "MatMul", _matmul_rule, kernels.matmul, (_left_gradient, _right_gradient))


@public
def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrix product ``a @ b``. Axes before the last two are a batch, and broadcast.

    ``transpose_a`` transposes each matrix of ``a`` first, and ``adjoint_a`` conjugates it too.
    8-bit integers need an ``output_type``, such as ``tl.int32``, which both sides are cast to.

    >>> print(tl.matmul([[1, 2], [3, 4]], [[10], [1]]))
    tl.Tensor(
    [[12]
     [34]], shape=(2, 1), dtype=int32)
    """
    for side, both in (("a", transpose_a and adjoint_a), ("b", transpose_b and adjoint_b)):
        if both:
            raise ValueError(
                f"matmul got both transpose_{side} and adjoint_{side}. The adjoint is already a "
                "transpose: pass only one."
            )
    x, y = convert_pair(a, b)
    if fault := _not_matrices(x, y):
        raise ValueError(fault)
    if output_type is not None:
        x, y = (constants.cast(each, as_dtype(output_type)) for each in (x, y))
    if x._dtype is y._dtype and x._dtype.is_integer and x._dtype.size == 1:
        raise invalid_dtype(
            f"matmul would overflow {x._dtype.name} at once. Pass output_type=tl.int32."
        )
    if (adjoint_a and x._dtype.is_bool) or (adjoint_b and y._dtype.is_bool):
        raise TypeError("matmul cannot take the adjoint of booleans. Convert them with tl.cast.")
    x = arithmetic.conjugate(x) if adjoint_a else x
    y = arithmetic.conjugate(y) if adjoint_b else y
    return product(x, y, bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b), name)


@public
def matvec(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrix ``a`` times the vector ``b``. Earlier axes are a batch, and broadcast.

    >>> print(tl.linalg.matvec([[1, 2], [3, 4]], [10, 1]))
    tl.Tensor([12 34], shape=(2,), dtype=int32)
    """
    matrix, vector = convert(a), convert(b)
    if matrix.ndim in (0, 1) or vector.ndim == 0:
        raise ValueError(
            f"matvec takes a matrix and a vector, and got shapes {matrix.shape} and {vector.shape}. "
            "For the dot product of two vectors, use tl.reduce_sum(a * b)."
        )
    column = matmul(matrix, shapes.expand_dims(vector, -1), transpose_a, adjoint_a=adjoint_a)
    return shapes.squeeze(column, -1, name)
