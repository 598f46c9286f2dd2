"""Reducing whole axes to one value."""

from typing import Any

from tensorlab._core.op import Op, applies
from tensorlab._primitives.reductions import ALL, ANY, MAX, MEAN, MIN, PROD, SUM
from tensorlab._tensor.convert import convert_flags
from tensorlab._tensor.settings import integers
from tensorlab._tensor.tensor import Tensor, apply, convert


def reduced(op: Op, x: Any, axis: Any, keepdims: bool, name: str | None) -> Tensor:
    axes = ... if axis is None else integers(axis, f"{op.name}'s axis", or_scalar=True)
    return apply(op, (convert(x),), name, {"axes": axes, "keepdims": bool(keepdims)})


@applies(SUM)
def reduce_sum(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The sum over ``axis``: one axis, a list, or by default all. ``keepdims`` leaves them at size 1.

    Floats accumulate in float64, so a long sum does not drift.

    >>> print(tl.reduce_sum([[1, 2], [3, 4]], axis=1))
    tl.Tensor([3 7], shape=(2,), dtype=int32)
    """
    return reduced(SUM, input_tensor, axis, keepdims, name)


@applies(MEAN)
def reduce_mean(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The mean over ``axis``. For integers it is an integer, rounded towards zero.

    >>> print(tl.reduce_mean([[1.0, 2.0], [3.0, 4.0]], axis=1))
    tl.Tensor([1.5 3.5], shape=(2,), dtype=float32)
    """
    return reduced(MEAN, input_tensor, axis, keepdims, name)


@applies(PROD)
def reduce_prod(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The product over ``axis``.

    >>> print(tl.reduce_prod([[1, 2], [3, 4]], axis=1))
    tl.Tensor([ 2 12], shape=(2,), dtype=int32)
    """
    return reduced(PROD, input_tensor, axis, keepdims, name)


@applies(MAX)
def reduce_max(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The largest element over ``axis``; NaN if any is, and the dtype's lowest if there are none.

    >>> print(tl.reduce_max([[1, 2], [3, 4]], axis=1))
    tl.Tensor([2 4], shape=(2,), dtype=int32)
    """
    return reduced(MAX, input_tensor, axis, keepdims, name)


@applies(MIN)
def reduce_min(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The smallest element over ``axis``; NaN if any is, and the dtype's highest if there are none.

    >>> print(tl.reduce_min([[1, 2], [3, 4]], axis=1))
    tl.Tensor([1 3], shape=(2,), dtype=int32)
    """
    return reduced(MIN, input_tensor, axis, keepdims, name)


@applies(ANY)
def reduce_any(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """Whether any boolean over ``axis`` is true.

    >>> print(tl.reduce_any([[True, False], [True, True]], axis=1))
    tl.Tensor([ True  True], shape=(2,), dtype=bool)
    """
    return reduced(ANY, convert_flags(input_tensor), axis, keepdims, name)


@applies(ALL)
def reduce_all(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """Whether every boolean over ``axis`` is true.

    >>> print(tl.reduce_all([[True, False], [True, True]], axis=1))
    tl.Tensor([False  True], shape=(2,), dtype=bool)
    """
    return reduced(ALL, convert_flags(input_tensor), axis, keepdims, name)
