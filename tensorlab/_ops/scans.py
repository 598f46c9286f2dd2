"""Walking along one axis: running totals, and where the extreme is."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.convert import convert
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import invalid, invalid_dtype, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import NUMBERS, REALS, check_kind, checked_axis
from tensorlab._core.settings import integer
from tensorlab._core.tensor import Tensor
from tensorlab._kernels import Launcher
from tensorlab._kernels.cpu import scans as kernels


def _cumsum_rule(x: Tensor, axis: int | None, exclusive: bool, reverse: bool) -> Spec:
    check_kind("cumsum", x._dtype, NUMBERS)
    if x._shape is not None and axis is not None:
        checked_axis("cumsum", axis, x._shape)
    return x._shape, x._dtype


def _cumsum_gradient(
    grad: Tensor, out: Tensor, x: Tensor, axis: Any, exclusive: bool, reverse: bool
) -> Tensor:
    return cumsum(grad, axis, exclusive, not reverse)


CUMSUM = Op("cumsum", "Cumsum", _cumsum_rule, kernels.cumsum, (_cumsum_gradient,))


@public
def cumsum(
    x: Any, axis: Any = 0, exclusive: bool = False, reverse: bool = False, name: str | None = None
) -> Tensor:
    """Running totals along ``axis``. ``exclusive`` leaves each element out of its own total.

    >>> print(tl.cumsum([1, 2, 3], exclusive=True))
    tl.Tensor([0 1 3], shape=(3,), dtype=int32)
    """
    settings = {
        "axis": integer(axis, "cumsum's axis"),
        "exclusive": bool(exclusive),
        "reverse": bool(reverse),
    }
    return apply(CUMSUM, (convert(x),), name, settings)


def _arg_extreme(name: str, node: str, cpu: Launcher) -> Op:
    def rule(x: Tensor, axis: int | None, output_type: DType) -> Spec:
        check_kind(name, x._dtype, REALS + "b")
        if not output_type.is_integer:
            raise invalid_dtype(
                f"{name} got output_type={output_type.name}. Use tl.int32 or tl.int64."
            )
        if x._shape is None or axis is None:
            return (None if x._shape is None else (None,) * (len(x._shape) - 1)), output_type
        at = checked_axis(name, axis, x._shape)
        if x._shape[at] == 0:
            raise invalid(
                f"{name} has no element to point to: axis {axis} of shape {x._shape} is empty."
            )
        if (x._shape[at] or 0) - 1 > output_type.max:
            raise invalid(
                f"{name} cannot count to {x._shape[at]} in {output_type.name}. Use tl.int64."
            )
        return x._shape[:at] + x._shape[at + 1 :], output_type

    return Op(name, node, rule, cpu)


ARGMAX = _arg_extreme("argmax", "ArgMax", kernels.argmax)
ARGMIN = _arg_extreme("argmin", "ArgMin", kernels.argmin)


def _find(op: Op, x: Any, axis: Any, output_type: Any, name: str | None) -> Tensor:
    axis = 0 if axis is None else integer(axis, f"{op.name}'s axis")
    return apply(op, (convert(x),), name, {"axis": axis, "output_type": as_dtype(output_type)})


@public
def argmax(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The position of the first largest element along ``axis``, which is 0 by default (not all).

    >>> print(tl.argmax([[1, 9, 9], [7, 2, 3]], axis=1))
    tl.Tensor([1 0], shape=(2,), dtype=int64)
    """
    return _find(ARGMAX, input, axis, output_type, name)


@public
def argmin(
    input: Any, axis: Any = None, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """The position of the first smallest element along ``axis``, which is 0 by default (not all).

    >>> print(tl.argmin([[1, 9, 9], [7, 2, 3]], axis=1))
    tl.Tensor([0 1], shape=(2,), dtype=int64)
    """
    return _find(ARGMIN, input, axis, output_type, name)
