"""Putting values on the diagonals of matrices, and reading them off."""

from typing import Any

from tensorlab._core.convert import convert
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.operand import Operand
from tensorlab._core.rules import NUMBERS, check_kind, checked_sizes, common_dtype
from tensorlab._core.settings import integer, integers
from tensorlab._core.shape import is_known
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import diagonals as kernels
from tensorlab._kernels.matrices import diagonal_length
from tensorlab._ops import constants, joining, reductions, shapes

_ALIGNMENTS = ("RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT")


def _check_band(op: str, x: Tensor, padding: Tensor, k: Any, align: str, rank: int) -> None:
    common_dtype(op, x, padding)
    if x.ndim is not None and x.ndim < rank:
        raise invalid(f"{op} got shape {x._shape}, and needs at least {rank} axes. Use x[None].")
    if padding._shape:
        raise invalid(f"{op} got a padding_value of shape {padding._shape}. Pass a scalar.")
    if align not in _ALIGNMENTS:
        raise invalid(f"{op} got align={align!r}. Use one of {', '.join(_ALIGNMENTS)}.")
    if is_known(k) and (len(k) not in (1, 2) or k[0] > k[-1]):
        raise invalid(f"{op} got k={list(k)}. Give one diagonal, or the lowest and the highest.")


def _matrix_sides(length: int, low: int, high: int, rows: int, columns: int) -> tuple[int, int]:
    """A side of -1 is the least that fits; with two, the matrix is square."""
    least = (length - min(high, 0), length + max(low, 0))
    if rows == columns == -1:
        return max(least), max(least)
    sides = (least[0] if rows == -1 else rows, least[1] if columns == -1 else columns)
    if diagonal_length(*sides, low, high) != length or sides[0] < least[0] or sides[1] < least[1]:
        raise invalid(
            f"diag got num_rows={rows} and num_cols={columns} for a diagonal of length {length}. "
            f"It needs at least {least[0]} rows and {least[1]} columns, and only one may be more."
        )
    return sides


def _diag_rule(x: Tensor, padding: Tensor, k: Any, align: str, rows: Any, columns: Any) -> Spec:
    _check_band("diag", x, padding, k, align, 1)
    if x._shape is None or not is_known(k):
        return None, x._dtype
    (*batch, length), low, high = x._shape, k[0], k[-1]
    if low < high and (not batch or batch.pop() not in (None, high - low + 1)):
        raise invalid(
            f"diag got shape {x._shape} for the {high - low + 1} diagonals from k={low} to {high}. "
            "Give one row for each, the highest first."
        )
    if None in (length, rows, columns):
        sides: Any = [side if side is not None and side >= 0 else None for side in (rows, columns)]
    else:
        sides = _matrix_sides(length, low, high, rows, columns)
    return checked_sizes("diag", (*batch, *sides)), x._dtype


def _diag_part_rule(x: Tensor, padding: Tensor, k: Any, align: str) -> Spec:
    _check_band("diag_part", x, padding, k, align, 2)
    if x._shape is None or not is_known(k):
        return None, x._dtype
    (*batch, rows, columns), low, high = x._shape, k[0], k[-1]
    length = None
    if None not in (rows, columns):
        if any(d and not -rows < d < columns for d in k):
            raise invalid(
                f"diag_part got k={list(k)}, which is out of bounds for shape {x._shape}. "
                f"Use diagonals from {min(1 - rows, 0)} to {max(columns - 1, 0)}."
            )
        length = diagonal_length(rows, columns, low, high)
    return (*batch, *[high - low + 1] * (low < high), length), x._dtype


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


# As in TensorFlow, the padding gets no gradient.
DIAG = Op("diag", "diag", _diag_rule, kernels.diag, (_diag_gradient, None), moves=(0, 1))
DIAG_PART = Op(
    "diag_part",
    "diag_part",
    _diag_part_rule,
    kernels.diag_part,
    (_diag_part_gradient, None),
    moves=(0, 1),
)


def _with_padding(value: Any, padding_value: Any) -> tuple[Tensor, Tensor]:
    x = convert(value)
    if x._dtype.is_bool and type(padding_value) is int:
        padding_value = bool(padding_value)
    return x, convert(padding_value, None if isinstance(padding_value, Operand) else x._dtype)


@public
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


@public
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


@public
def trace(x: Any, name: str | None = None) -> Tensor:
    """The sum of each matrix's main diagonal.

    >>> print(tl.linalg.trace([[1, 2], [3, 4]]))
    tl.Tensor(5, shape=(), dtype=int32)
    """
    matrices = convert(x)
    check_kind("trace", matrices._dtype, NUMBERS)
    return reductions.reduce_sum(diag_part(matrices), -1, name=name or "Trace")


@public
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
