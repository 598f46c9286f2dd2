"""Walking along one axis: running totals, and where the extreme is."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.dtypes import as_dtype
from tensorlab._core.op import Op, applies
from tensorlab._primitives.scans import ARGMAX, ARGMIN, CUMPROD, CUMSUM
from tensorlab._tensor.settings import integer
from tensorlab._tensor.tensor import Tensor, apply, convert


def _scan(op: Op, x: Any, axis: Any, exclusive: bool, reverse: bool, name: str | None) -> Tensor:
    settings = {
        "axis": integer(axis, f"{op.name}'s axis"),
        "exclusive": bool(exclusive),
        "reverse": bool(reverse),
    }
    return apply(op, (convert(x),), name, settings)


@applies(CUMSUM)
def cumsum(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """Running totals along ``axis``. ``exclusive`` leaves each element out of its own total.

    >>> print(tl.cumsum([1, 2, 3], exclusive=True))
    tl.Tensor([0 1 3], shape=(3,), dtype=int32)
    """
    return _scan(CUMSUM, x, axis, exclusive, reverse, name)


@applies(CUMPROD)
def cumprod(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """Running products along ``axis``. ``exclusive`` leaves each element out of its own product.

    >>> print(tl.math.cumprod([2, 3, 4]))
    tl.Tensor([ 2  6 24], shape=(3,), dtype=int32)
    """
    return _scan(CUMPROD, x, axis, exclusive, reverse, name)


def _find(op: Op, x: Any, axis: Any, output_type: Any, name: str | None) -> Tensor:
    axis = 0 if axis is None else integer(axis, f"{op.name}'s axis")
    return apply(op, (convert(x),), name, {"axis": axis, "output_type": as_dtype(output_type)})


@applies(ARGMAX)
def argmax(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The position of the first largest element along ``axis``, which is 0 by default (not all).

    >>> print(tl.argmax([[1, 9, 9], [7, 2, 3]], axis=1))
    tl.Tensor([1 0], shape=(2,), dtype=int64)
    """
    return _find(ARGMAX, input, axis, output_type, name)


@applies(ARGMIN)
def argmin(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The position of the first smallest element along ``axis``, which is 0 by default (not all).

    >>> print(tl.argmin([[1, 9, 9], [7, 2, 3]], axis=1))
    tl.Tensor([0 1], shape=(2,), dtype=int64)
    """
    return _find(ARGMIN, input, axis, output_type, name)
