"""Joining tensors along an axis that they have, or along a new one."""

from typing import Any

from tensorlab._core.errors import invalid
from tensorlab._core.op import applies
from tensorlab._core.operand import Operand
from tensorlab._ops import constants, slicing
from tensorlab._primitives.joining import CONCAT, STACK
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.settings import fixed_integer
from tensorlab._tensor.tensor import Tensor, apply, convert


@applies(CONCAT)
def concat(values: Any, axis: Any, name: str | None = "concat") -> Tensor:
    """The tensors end to end along ``axis``. Their other axes must match.

    >>> print(tl.concat([[1, 2], [3]], axis=0))
    tl.Tensor([1 2 3], shape=(3,), dtype=int32)
    """
    if isinstance(values, int) and isinstance(axis, list | tuple):
        raise TypeError(
            f"concat takes the tensors first: concat(values, axis={values}). The order (axis, "
            "values) is TensorFlow 0.x's, which tensorlab.compat.v1 accepts."
        )
    parts = convert_all(values if isinstance(values, list | tuple) else [values])
    axis = fixed_integer(axis, "concat's axis")
    if not parts:
        raise invalid("concat got an empty list. Give it at least one tensor.")
    if len(parts) == 1:
        return constants.identity(parts[0], name)
    return apply(CONCAT, parts, name, {"axis": axis})


@applies(STACK)
def stack(values: Any, axis: int = 0, name: str | None = "stack") -> Tensor:
    """Tensors of one shape, side by side along a new ``axis``.

    >>> print(tl.stack([[1, 4], [2, 5], [3, 6]], axis=1))
    tl.Tensor(
    [[1 2 3]
     [4 5 6]], shape=(2, 3), dtype=int32)
    """
    axis = fixed_integer(axis, "stack's axis")
    if not isinstance(values, list | tuple):
        if axis == 0:
            return constants.convert_to_tensor(values, name=name)
        if isinstance(values, Operand):
            raise TypeError("stack takes a list of tensors. To move one's axes, use tl.transpose.")
        values = slicing.unstack(convert(values))
    if not values or (axis == 0 and all(type(value) in (int, float) for value in values)):
        return constants.constant(values, name=name)
    parts = convert_all(values)
    rank = parts[0].ndim
    if rank is not None and not -rank - 1 <= axis <= rank:
        raise ValueError(
            f"stack got axis {axis} for tensors of shape {parts[0].shape}. Use {-rank - 1} to {rank}."
        )
    return apply(STACK, parts, name, {"axis": axis})
