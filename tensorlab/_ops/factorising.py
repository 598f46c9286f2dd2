"""Factorisations and least squares, for a matrix or a batch of them."""

from typing import Any, NamedTuple

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import applies, composed_of
from tensorlab._core.rules import INEXACT, check_kind, common_dtype
from tensorlab._ops import (
    constants,
    functions,
    joining,
    logic,
    matmul,
    rearranging,
    sequences,
    shapes,
)
from tensorlab._ops.matrix_parts import sides_of
from tensorlab._primitives.factorising import CHOLESKY, EIG, EIGH, PINV, QR, SVD
from tensorlab._primitives.matmul import MATMUL, not_matrices
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.tensor import Tensor, apply, convert


class Qr(NamedTuple):
    q: Tensor
    r: Tensor


@applies(CHOLESKY)
def cholesky(input: Any, name: str | None = None) -> Tensor:
    """The lower triangular ``L`` for which ``L`` times its transpose is the symmetric ``input``.

    Only the lower triangle is read. A matrix that is not positive definite gives NaN.

    >>> print(tl.linalg.cholesky([[4.0, 2.0], [2.0, 5.0]]))
    tl.Tensor(
    [[2. 0.]
     [1. 2.]], shape=(2, 2), dtype=float32)
    """
    return apply(CHOLESKY, (convert(input),), name)


@applies(QR)
def qr(input: Any, full_matrices: bool = False, name: str | None = None) -> Qr:
    """``q``, with orthonormal columns, and the upper triangular ``r``, whose product is ``input``.

    With ``full_matrices``, ``q`` is square.

    >>> tl.linalg.qr([[3.0], [4.0]]).r.numpy().tolist()
    [[-5.0]]
    """
    return Qr(*apply(QR, (convert(input),), name, {"full_matrices": bool(full_matrices)}))


@applies(SVD)
def svd(
    tensor: Any, full_matrices: bool = False, compute_uv: bool = True, name: str | None = None
) -> Any:
    """``s, u, v`` such that ``u @ diag(s)`` times ``v``'s adjoint is ``tensor``; or ``s`` alone.

    The singular values ``s`` fall. The largest element in each column of ``v`` is positive. NumPy's
    order is ``u, s, vh``, with ``v`` already transposed.

    >>> print(tl.linalg.svd([[0.0, 2.0], [3.0, 0.0]], compute_uv=False))
    tl.Tensor([3. 2.], shape=(2,), dtype=float32)
    """
    settings = {"full_matrices": bool(full_matrices), "compute_uv": bool(compute_uv)}
    parts = apply(SVD, (convert(tensor),), name, settings)
    return parts if compute_uv else parts[0]


@applies(EIGH)
def eigh(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The rising eigenvalues of a symmetric matrix, and its eigenvectors as columns.

    Only the lower triangle is read. The largest element of each eigenvector is positive.

    >>> print(tl.linalg.eigh([[2.0, 1.0], [1.0, 2.0]])[0])
    tl.Tensor([1. 3.], shape=(2,), dtype=float32)
    """
    return apply(EIGH, (convert(tensor),), name, {"compute_v": True})


@composed_of(EIGH)
def eigvalsh(tensor: Any, name: str | None = None) -> Tensor:
    """The eigenvalues alone, as ``eigh`` gives them.

    >>> print(tl.linalg.eigvalsh([[2.0, 1.0], [1.0, 2.0]]))
    tl.Tensor([1. 3.], shape=(2,), dtype=float32)
    """
    return apply(EIGH, (convert(tensor),), name, {"compute_v": False})[0]


def _eig(op: str, tensor: Any, compute_v: bool, name: str | None) -> Any:
    x = convert(tensor)
    if x._dtype._kind not in INEXACT:
        raise ValueError(f"{op} takes floats or complex numbers, not {x._dtype.name}. Use tl.cast.")
    return apply(EIG, (x,), name, {"compute_v": compute_v})


@applies(EIG)
def eig(tensor: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The complex eigenvalues of any square matrix, and its eigenvectors as columns of length 1.

    A real matrix's come in no particular order, and a complex one's by rising size.

    >>> print(tl.linalg.eig([[2.0, 1.0], [0.0, 3.0]])[0])
    tl.Tensor([2.+0.j 3.+0.j], shape=(2,), dtype=complex64)
    """
    return _eig("eig", tensor, True, name)


@composed_of(EIG)
def eigvals(tensor: Any, name: str | None = None) -> Tensor:
    """The eigenvalues alone, as ``eig`` gives them.

    >>> print(tl.linalg.eigvals([[2.0, 1.0], [0.0, 3.0]]))
    tl.Tensor([2.+0.j 3.+0.j], shape=(2,), dtype=complex64)
    """
    return _eig("eigvals", tensor, False, name)[0]


@applies(PINV)
def pinv(a: Any, rcond: Any = None, validate_args: bool = False, name: str | None = None) -> Tensor:
    """The pseudo-inverse: the inverse if there is one, and else what solves least squares.

    A singular value counts as 0, in the gradient too, up to ``rcond`` times the largest. By default
    that is ten rounding errors for each row or column, whichever are more.

    >>> tl.linalg.pinv([[2.0, 0.0]]).numpy().tolist()
    [[0.5], [0.0]]
    """
    x = convert(a)
    if not x._dtype.is_floating:
        raise TypeError(f"pinv takes floats, and got {x._dtype.name}. Convert it with tl.cast.")
    if x.ndim in (0, 1):
        raise ValueError(f"pinv takes matrices, and got shape {x.shape}. A matrix has two axes.")
    if rcond is None:
        longer = constants.cast(logic.maximum(*sides_of("pinv", x)), dtypes.float64)
        rcond = longer * (10 * float(np.finfo(x._dtype._numpy).eps))
    return apply(PINV, (x, constants.cast(convert(rcond, hint=x._dtype), dtypes.float64)), name)


def _with_ridge(a: Tensor, strength: Tensor) -> Tensor:
    """``a`` above further equations, which ask each unknown to be 0."""
    side = shapes.size_along(a, -1)
    ridge = sequences.eye(side, dtype=a._dtype) * functions.sqrt(strength)
    sizes = joining.concat([shapes.shape(a, dtypes.int64)[:-2], [side, side]], 0)
    return joining.concat([a, rearranging.broadcast_to(ridge, sizes)], -2)


@composed_of(PINV, MATMUL)
def lstsq(
    matrix: Any, rhs: Any, l2_regularizer: Any = 0.0, fast: bool = True, name: str | None = None
) -> Tensor:
    """The ``x`` that brings ``matrix @ x`` nearest to ``rhs``; of several, the shortest.

    ``l2_regularizer`` adds that much of ``x``'s squared length to the error. As in TensorFlow,
    ``fast=False`` ignores it, and takes columns that differ only by rounding for the same.

    >>> tl.linalg.lstsq([[1.0], [1.0]], [[2.0], [4.0]]).numpy().tolist()
    [[3.0]]
    """
    a, b = convert_all([matrix, rhs])
    if not_matrices(a, b):
        message = f"lstsq takes matrices, not {a.shape} and {b.shape}. Try rhs[:, None]."
        raise ValueError(message) if fast else invalid(message)
    check_kind("lstsq", common_dtype("lstsq", a, b), INEXACT)
    rows, given = shapes.size_along(a, -2), shapes.size_along(b, -2)
    if type(rows) is type(given) is int and rows != given:
        raise invalid(f"lstsq got shapes {a.shape} and {b.shape}. Give a row of each per equation.")
    rcond = convert(max(1e-14, 0 if fast else float(np.finfo(a._dtype._numpy).eps)), dtypes.float64)
    if not fast or (isinstance(l2_regularizer, int | float) and l2_regularizer == 0):
        return matmul.matmul(apply(PINV, (a, rcond)), b, name=name)
    taller = _with_ridge(a, constants.cast(convert(l2_regularizer, hint=a._dtype), a._dtype))
    return matmul.matmul(apply(PINV, (taller, rcond))[..., :rows], b, name=name)
