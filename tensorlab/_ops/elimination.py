"""Inverses, determinants and linear systems, for a matrix or a batch of them."""

from typing import Any

from tensorlab._core.op import applies
from tensorlab._primitives.elimination import DET, INV, SOLVE
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.tensor import Tensor, apply, convert


@applies(INV)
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


@applies(DET)
def det(input: Any, name: str | None = None) -> Tensor:
    """The determinant of each square matrix: the factor by which it scales volumes.

    >>> print(tl.linalg.det([[4.0, 7.0], [2.0, 6.0]]))
    tl.Tensor(10.0, shape=(), dtype=float32)
    """
    return apply(DET, (convert(input),), name)


@applies(SOLVE)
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
