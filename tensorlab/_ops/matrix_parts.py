"""Transposing matrices, keeping or replacing a band of them, and the cross product."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import FailedPreconditionError, invalid
from tensorlab._core.op import composed_of
from tensorlab._core.rules import REALS, check_kind, common_dtype, common_shape
from tensorlab._core.shape import is_known
from tensorlab._ops import (
    constants,
    diagonals,
    joining,
    logic,
    rearranging,
    sequences,
    shapes,
    slicing,
)
from tensorlab._primitives.arithmetic import MULTIPLY, SUBTRACT
from tensorlab._primitives.diagonals import DIAG
from tensorlab._primitives.elementwise import SELECT
from tensorlab._primitives.rearranging import TRANSPOSE
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.settings import computable, integer
from tensorlab._tensor.tensor import Tensor, convert


def sides_of(op: str, x: Tensor) -> tuple[Any, Any]:
    """How many rows and columns each matrix has."""
    if x.ndim in (0, 1):
        raise invalid(f"{op} takes matrices, and got shape {x.shape}. A matrix has two axes.")
    return shapes.size_along(x, -2), shapes.size_along(x, -1)


def shaped_like(x: Tensor, model: Tensor, complaint: str) -> Tensor:
    """``x``, whose shape must be ``model``'s."""
    if x._shape == model._shape and is_known(x._shape):
        return x
    return shapes.ensured(x, shapes.size_setting(model), complaint)


@composed_of(TRANSPOSE)
def matrix_transpose(
    a: Any, name: str | None = "matrix_transpose", conjugate: bool = False
) -> Tensor:
    """Each matrix transposed: the last two axes change places, and the batch axes stay.

    >>> tl.linalg.matrix_transpose(tl.zeros([5, 2, 3])).shape
    TensorShape([5, 3, 2])
    """
    x = convert(a)
    if x.ndim in (0, 1):
        raise ValueError(
            f"matrix_transpose takes matrices, with two axes, and got shape {x.shape}."
        )
    if x.ndim is not None:
        return rearranging.transpose(
            x, [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2], conjugate, name
        )
    axes = sequences.range(shapes.rank(x))
    return rearranging.transpose(x, joining.concat([axes[:-2], axes[:-3:-1]], 0), conjugate, name)


def _reach(count: Any, side: Any, argument: str) -> Any:
    """How many diagonals to keep. A negative count keeps them all."""
    count = computable(integer(count, f"band_part's {argument}"))
    if type(count) is not int:
        complaint = "band_part takes one number of diagonals, and got shape {got}."
        count = shapes.ensured(constants.cast(count, dtypes.int64), (), complaint)
        return logic.select(count < 0, side, count)
    if type(side) is int and count > side:
        raise invalid(f"band_part got {argument}={count} for a side of {side}. Use -1 for all.")
    return side if count < 0 else count


@composed_of(SELECT)
def band_part(input: Any, num_lower: Any, num_upper: Any, name: str | None = None) -> Tensor:
    """Each matrix with zeros outside a band: so many diagonals below and above the main one.

    -1 keeps them all, so ``band_part(x, -1, 0)`` is the lower triangle.

    >>> print(tl.linalg.band_part([[1, 2], [3, 4]], -1, 0))
    tl.Tensor(
    [[1 0]
     [3 4]], shape=(2, 2), dtype=int32)
    """
    x = convert(input)
    rows, columns = sides_of("band_part", x)
    lower, upper = _reach(num_lower, rows, "num_lower"), _reach(num_upper, columns, "num_upper")
    i, j = (sequences.range(side, dtype=dtypes.int64) for side in (rows, columns))
    inside = (shapes.expand_dims(i - lower, 1) <= j) & (j <= shapes.expand_dims(i + upper, 1))
    return logic.select(inside, x, constants.zero(x._dtype), name or "MatrixBandPart")


@composed_of(DIAG, SELECT)
def set_diag(
    input: Any, diagonal: Any, name: str | None = "set_diag", k: Any = 0, align: str = "RIGHT_LEFT"
) -> Tensor:
    """Each matrix with diagonal ``k``, or the band ``k=(low, high)``, replaced. See ``diag``.

    >>> print(tl.linalg.set_diag([[1, 2], [3, 4]], [0, 9]))
    tl.Tensor(
    [[0 2]
     [3 9]], shape=(2, 2), dtype=int32)
    """
    x, new = convert_all([input, diagonal])
    if x.ndim is None and new.ndim and type(k) is int:
        x = shapes.ensured(x, (*new._shape[:-1], None, None), "set_diag got {got} for {wanted}.")
    zero, (rows, columns) = (
        constants.zero(common_dtype("set_diag", x, new)),
        sides_of("set_diag", x),
    )
    complaint = "set_diag got a diagonal of shape {got}, and needs {wanted}, as diag_part gives."
    new = shaped_like(new, diagonals.diag_part(x, None, k, zero, align), complaint)
    placed = diagonals.diag(new, None, k, rows, columns, zero, align)
    inside = diagonals.diag(constants.ones_like(new, dtypes.bool), None, k, rows, columns, 0, align)
    return logic.select(inside, placed, x, name)


@composed_of(MULTIPLY, SUBTRACT)
def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    """The cross product of each pair of 3-vectors, which is at right angles to both.

    >>> print(tl.linalg.cross([1, 0, 0], [0, 1, 0]))
    tl.Tensor([0 0 1], shape=(3,), dtype=int32)
    """
    u, v = convert_all([a, b])
    check_kind("cross", common_dtype("cross", u, v), REALS)
    shape = common_shape("cross", (u, v), "It does not broadcast.")
    if shape is not None and (not shape or shape[-1] not in (3, None)):
        message = f"cross takes vectors of 3 numbers on the last axis, and got shape {shape}."
        raise FailedPreconditionError(None, None, message) if shape else invalid(message)
    complaint = "cross needs tensors of one shape, and got {wanted} and {got}."
    u = u if u._shape == shape else shapes.ensured(u, shape, complaint)
    v = shaped_like(v, u, complaint)
    (x, y, z), (p, q, r) = slicing.unstack(u, 3, -1), slicing.unstack(v, 3, -1)
    return joining.stack([y * r - z * q, z * p - x * r, x * q - y * p], -1, name or "Cross")
