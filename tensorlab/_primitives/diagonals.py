"""Putting values on the diagonals of matrices, and reading them off."""

import math
from collections.abc import Sequence
from typing import Any

from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_sizes, common_dtype
from tensorlab._core.shape import is_known
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes, target
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.diagonals import band_place
from tensorlab._kernels.target import Layout, OfFirst, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype
from tensorlab._primitives.rearranging import plan_strided
from tensorlab._primitives.slicing import SLICE

_ALIGNMENTS = ("RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT")


def diagonal_length(rows: int, columns: int, low: int, high: int) -> int:
    """The longest of diagonals ``low`` to ``high``. Positive ones lie above the main diagonal."""
    return min(rows + min(high, 0), columns - max(low, 0))


def _check_band(op: str, x: TensorBase, padding: TensorBase, k: Any, align: str, rank: int) -> None:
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


def _diag_rule(
    x: TensorBase, padding: TensorBase, k: Any, align: str, rows: Any, columns: Any
) -> Spec:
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


def _diag_part_rule(x: TensorBase, padding: TensorBase, k: Any, align: str) -> Spec:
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


@CPU.plain("diag")
@cached
@njit(nogil=True)
def diag(band: Array, padding: Any, high: int, right: Any, out: Array) -> None:
    """Cell ``(i, j)`` lies on diagonal ``j - i``. The band's rows hold those from ``high`` down.

    ``right`` says whether a short one sits at the end of its row: above the main one, and below.
    """
    batch, rows, columns = out.shape
    for n in range(batch):
        for i in range(rows):
            for j in range(columns):
                out[n, i, j] = padding
                if 0 <= high - (j - i) < band.shape[1]:
                    first, _ = band_place(j - i, rows, columns, band.shape[2], right)
                    out[n, i, j] = band[n, high - (j - i), first + min(i, j)]


@CPU.plain("diag_part")
@cached
@njit(nogil=True)
def diag_part(x: Array, padding: Any, high: int, right: Any, out: Array) -> None:
    """Each row of ``out`` is one diagonal of a matrix, from ``high`` down.

    ``right`` says whether a short one sits at the end of its row: above the main one, and below.
    """
    (batch, rows, columns), (_, count, longest) = x.shape, out.shape
    for n in range(batch):
        for row in range(count):
            d = high - row
            first, length = band_place(d, rows, columns, longest, right)
            for k in range(longest):
                out[n, row, k] = padding
                if 0 <= k - first < length:
                    out[n, row, k] = x[n, k - first + max(-d, 0), k - first + max(d, 0)]


def _plan_band(on: Target, out: Layout, views: Sequence[Any], k: Sizes, align: str) -> Run:
    right = tuple(side == "RIGHT" for side in align.split("_"))
    launch = on.launcher(out, k[-1], right, views=(views[0], None, views[1]))
    return lambda x, padding: launch(x, on.scalar(padding))


def _band_and_matrices(band: Layout, matrices: Layout, k: Sizes) -> tuple[Sizes, Sizes]:
    batch = math.prod(matrices.shape[:-2])
    return (batch, k[-1] - k[0] + 1, band.shape[-1]), (batch, *matrices.shape[-2:])


@moves_any_dtype
def _plan_diag(
    on: Target, out: Layout, x: Layout, padding: Layout, k: Sizes, align: str, **sides: int
) -> Run:
    return _plan_band(on, out, _band_and_matrices(x, out, k), k, align)


@moves_any_dtype
def _plan_diag_part(
    on: Target, out: Layout, x: Layout, padding: Layout, k: Sizes, align: str
) -> Run:
    band, (count, rows, columns) = _band_and_matrices(out, x, k)
    if k[0] == k[-1] and out.size > target.PLAIN_UP_TO and on.replacement is None:
        start = max(k[0], -k[0] * columns)  # One diagonal is a slice of the flat matrix.
        walk = (count, band[2]), (rows * columns, columns + 1), start
        return OfFirst(plan_strided(type(on)(SLICE), out, *walk))
    return _plan_band(on, out, ((count, rows, columns), band), k, align)


DIAG = Op("diag", "diag", Kind.MOVE, _diag_rule, _plan_diag, moves=(0, 1))
DIAG_PART = Op("diag_part", "diag_part", Kind.MOVE, _diag_part_rule, _plan_diag_part, moves=(0, 1))
