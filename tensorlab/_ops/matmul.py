"""Products of matrices, or of batches of them."""

from typing import Any

from tensorlab._core.dtypes import as_dtype
from tensorlab._core.op import applies, composed_of
from tensorlab._ops import arithmetic, constants, shapes
from tensorlab._primitives.matmul import MATMUL
from tensorlab._tensor.convert import convert_pair
from tensorlab._tensor.tensor import Tensor, convert, matrix_product


@applies(MATMUL)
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
    if output_type is not None:
        x, y = (constants.cast(each, as_dtype(output_type)) for each in (x, y))
    if (adjoint_a and x._dtype.is_bool) or (adjoint_b and y._dtype.is_bool):
        raise TypeError("matmul cannot take the adjoint of booleans. Convert them with tl.cast.")
    x = arithmetic.conjugate(x) if adjoint_a else x
    y = arithmetic.conjugate(y) if adjoint_b else y
    return matrix_product(
        x, y, bool(transpose_a or adjoint_a), bool(transpose_b or adjoint_b), name
    )


@composed_of(MATMUL)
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
