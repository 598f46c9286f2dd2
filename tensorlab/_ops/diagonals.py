"""Putting values on the diagonals of matrices, and reading them off."""

from typing import Any

from tensorlab._core.errors import invalid
from tensorlab._core.op import applies, composed_of
from tensorlab._core.operand import Operand
from tensorlab._core.rules import NUMBERS, check_kind
from tensorlab._core.shape import is_known
from tensorlab._ops import joining, reductions, shapes
from tensorlab._primitives.diagonals import DIAG, DIAG_PART
from tensorlab._primitives.reductions import SUM
from tensorlab._tensor.settings import integer, integers
from tensorlab._tensor.tensor import Tensor, apply, convert


def _with_padding(value: Any, padding_value: Any) -> tuple[Tensor, Tensor]:
    x = convert(value)
    if x._dtype.is_bool and type(padding_value) is int:
        padding_value = bool(padding_value)
    return x, convert(padding_value, None if isinstance(padding_value, Operand) else x._dtype)


@applies(DIAG)
def diag(
    diagonal: Any,
    name: str | None = "diag",
    k: Any = 0,
    num_rows: Any = -1,
    num_cols: Any = -1,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """A matrix for each vector, which lies on diagonal ``k``, with ``padding_value`` elsewhere.

    A positive ``k`` is above the main diagonal. ``k=(low, high)`` fills a band from the rows of a
    matrix, the highest diagonal first. ``align`` then says at which end of its row a short diagonal
    sits: the first word for those above the main one, the second for those below.

    >>> print(tl.linalg.diag([1, 2], k=1))
    tl.Tensor(
    [[0 1 0]
     [0 0 2]
     [0 0 0]], shape=(3, 3), dtype=int32)
    """
    x, padding = _with_padding(diagonal, padding_value)
    band = integers(k, "diag's k", or_scalar=True)
    if x.ndim == 1 and type(band) is tuple and len(band) == 2 and band[0] != band[1]:
        raise ValueError(
            f"diag got one vector for the band k={band}. Give a row for each diagonal."
        )
    rows, columns = integer(num_rows, "diag's num_rows"), integer(num_cols, "diag's num_cols")
    settings = {"k": band, "align": align, "rows": rows, "columns": columns}
    return apply(DIAG, (x, padding), name, settings)


@applies(DIAG_PART)
def diag_part(
    input: Any,
    name: str | None = "diag_part",
    k: Any = 0,
    padding_value: Any = 0,
    align: str = "RIGHT_LEFT",
) -> Tensor:
    """Diagonal ``k`` of each matrix, or the band ``k=(low, high)`` laid out as ``diag`` takes it.

    >>> print(tl.linalg.diag_part([[1, 2], [3, 4]]))
    tl.Tensor([1 4], shape=(2,), dtype=int32)
    """
    settings = {"k": integers(k, "diag_part's k", or_scalar=True), "align": align}
    return apply(DIAG_PART, _with_padding(input, padding_value), name, settings)


@composed_of(DIAG_PART, SUM)
def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of each matrix's main diagonal.

    >>> print(tl.linalg.trace([[1, 2], [3, 4]]))
    tl.Tensor(5, shape=(), dtype=int32)
    """
    matrices = convert(x)
    check_kind("trace", matrices._dtype, NUMBERS)
    return reductions.reduce_sum(diag_part(matrices), -1, name=name or "Trace")


@composed_of(DIAG)
def tensor_diag(diagonal: Any, name: str | None = None) -> Tensor:
    """A tensor of twice the rank, with ``diagonal[i, j]`` at ``[i, j, i, j]`` and zeros elsewhere.

    For a vector this is ``diag``. For a matrix it is not: ``diag`` makes a matrix of each row.

    >>> tl.linalg.tensor_diag([[1, 2, 3], [4, 5, 6]]).shape
    TensorShape([2, 3, 2, 3])
    """
    x = convert(diagonal)
    check_kind("tensor_diag", x._dtype, NUMBERS)
    if x.ndim == 0:
        raise invalid("tensor_diag got a scalar, and needs at least one axis. Use x[None].")
    sizes = shapes.sizes_of(x)
    twice = 2 * sizes if is_known(x._shape) else joining.concat([sizes, sizes], 0)
    return shapes.reshape(diag(shapes.reshape(x, [-1])), twice, name or "Diag")
