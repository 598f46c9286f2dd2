"""Joining tensors along an axis that they have, or along a new one."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from tensorlab._core.convert import convert, convert_all
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.operand import Operand
from tensorlab._core.rules import checked_axis, common_dtype
from tensorlab._core.settings import fixed_integer
from tensorlab._core.shape import Shape, compatible, merged
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import moving
from tensorlab._ops import constants, shapes, slicing


def _concat_rule(*parts: Tensor, axis: int) -> Spec:
    dtype = common_dtype("concat", *parts)
    ranked = [part._shape for part in parts if part._shape is not None]
    if not ranked:
        return None, dtype
    if () in ranked:
        raise invalid("concat joins along an axis, and a scalar has none. Use tl.stack.")
    at = checked_axis("concat", axis, ranked[0])
    common = (*ranked[0][:at], None, *ranked[0][at + 1 :])
    for shape in ranked:
        if not compatible(common, shape):
            raise invalid(
                f"concat cannot join shapes {ranked[0]} and {shape} along axis {axis}: every other "
                "axis must match.\nTo pad the smaller ones first, use tl.padded_concat."
            )
        common = merged(common, (*shape[:at], None, *shape[at + 1 :]))
    lengths = [shape[at] for shape in ranked]
    total = None if None in lengths or len(ranked) < len(parts) else sum(lengths)
    return (*common[:at], total, *common[at + 1 :]), dtype


def pieces(joined: Tensor, lengths: Sequence[Any], axis: int) -> list[Tensor]:
    edges = accumulate(lengths, initial=0)
    return [slicing.take(joined, slicing.between(axis, *span)) for span in pairwise(edges)]


def _concat_gradients(grad: Tensor, out: Tensor, *parts: Tensor, axis: int) -> list[Tensor]:
    return pieces(grad, [shapes.size_along(part, axis) for part in parts], axis)


CONCAT = Op("concat", "concat", _concat_rule, moving.concat, _concat_gradients, moves=...)


@public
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


def common_shape(op: str, parts: Sequence[Tensor], remedy: str) -> Shape:
    common = None
    for part in parts:
        if not compatible(common, part._shape):
            raise invalid(
                f"{op} needs tensors of one shape, and got {common} and {part._shape}. {remedy}"
            )
        common = merged(common, part._shape)
    return common


def _stack_rule(*parts: Tensor, axis: int) -> Spec:
    dtype = common_dtype("stack", *parts)
    shape = common_shape("stack", parts, "Pad them first, or use tl.ragged.constant.")
    if shape is None:
        return None, dtype
    at = checked_axis("stack", axis, shape, extra=1)
    return (*shape[:at], len(parts), *shape[at:]), dtype


STACK = Op(
    "stack",
    "stack",
    _stack_rule,
    moving.stack,
    lambda grad, out, *parts, axis: slicing.unstack(grad, len(parts), axis),
    moves=...,
)


@public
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
