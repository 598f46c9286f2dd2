"""The ops that ask for a shape, or read the same buffer with another."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import invalid, invalid_dtype
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_axis, checked_sizes
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels.target import Layout, Run, Target

IS_A_VIEW = "No loop runs: the result is the same buffer, read with another shape."
ONLY_CHECKS = "No loop makes a result: once checked, the input passes through."
_IS_KNOWN = "No loop runs: a tensor keeps its shape beside its buffer."


def _plan_view(on: Target, out: Layout, /, *inputs: Layout, **_: Any) -> Run:
    return lambda first, *others: first


def view(id: str, node: str, rule: Callable[..., Spec], name: str = "") -> Op:
    """An op whose result is its first input's buffer."""
    return Op(id, node, Kind.MOVE, rule, _plan_view, name=name, moves=(0,), no_kernel=IS_A_VIEW)


def unchanged(x: TensorBase, /, **_: Any) -> Spec:
    """The rule of an op whose result has its input's shape and dtype."""
    return x._shape, x._dtype


def _reshape_rule(x: TensorBase, sizes: Shape) -> Spec:
    if sizes is None:
        return None, x._dtype
    if sizes.count(-1) > 1:
        raise invalid(f"reshape got shape {list(sizes)}. Only one size can be -1; give the others.")
    given = checked_sizes("reshape", tuple(size for size in sizes if size != -1))
    if is_known(x._shape) and sizes.count(None) == 1 and not {-1, 0}.intersection(sizes):
        return _reshape_rule(x, tuple(-1 if size is None else size for size in sizes))
    if not is_known(x._shape) or None in given:
        return tuple(None if size == -1 else size for size in sizes), x._dtype
    count = math.prod(x._shape)
    # Zeros on both sides cancel, which leaves a -1 to be worked out from the other sizes.
    spare = math.prod(filter(None, x._shape)) if 0 in given else count
    missing = spare // math.prod(filter(None, given))
    result = tuple(missing if size == -1 else size for size in sizes)
    if math.prod(result) != count:
        holds = f"{'a multiple of ' if -1 in sizes else ''}{math.prod(given)}"
        raise invalid(
            f"reshape cannot turn shape {x._shape}, with {count} values, into {list(sizes)}, which "
            f"holds {holds}.\nThe count must stay the same; -1 stands for one size to be worked out."
        )
    return result, x._dtype


def _expand_dims_rule(x: TensorBase, axis: Shape) -> Spec:
    if x._shape is None or not is_known(axis):
        return None, x._dtype
    if len(axis) != 1:
        raise invalid(f"expand_dims adds one axis, and got {list(axis)}. Call it once for each.")
    at = checked_axis("expand_dims", axis[0], x._shape, extra=1)
    return (*x._shape[:at], 1, *x._shape[at:]), x._dtype


def _squeeze_rule(x: TensorBase, axes: Shape) -> Spec:
    if x._shape is None or not is_known(axes) or (not axes and None in x._shape):
        return None, x._dtype
    gone = {checked_axis("squeeze", axis, x._shape) for axis in axes}
    for axis in gone:
        if x._shape[axis] not in (1, None):
            raise invalid(
                f"squeeze removes only axes of size 1, and axis {axis} of shape {x._shape} has "
                f"size {x._shape[axis]}. Index or reduce that axis instead."
            )
    kept = (size for axis, size in enumerate(x._shape) if (axis not in gone if axes else size != 1))
    return tuple(kept), x._dtype


IDENTITY = view("identity", "Identity", unchanged)
STOP_GRADIENT = view("stop_gradient", "StopGradient", unchanged)
RESHAPE = view("reshape", "Reshape", _reshape_rule)
EXPAND_DIMS = view("expand_dims", "ExpandDims", _expand_dims_rule)
SQUEEZE = view("squeeze", "Squeeze", _squeeze_rule)


def _check_countable(op: str, x: TensorBase, counts: list[Any], out_type: DType) -> None:
    if out_type not in (dtypes.int32, dtypes.int64):
        raise invalid_dtype(f"{op} got out_type={out_type.name}. Use tl.int32 or tl.int64.")
    if any(count is not None and count > out_type.max for count in counts):
        raise invalid(
            f"{op} of a tensor of shape {x._shape} overflows int32. Pass out_type=tl.int64."
        )


def _shape_rule(x: TensorBase, out_type: DType) -> Spec:
    _check_countable("shape", x, list(x._shape or ()), out_type)
    return (x.ndim,), out_type


def _size_rule(x: TensorBase, out_type: DType) -> Spec:
    _check_countable("size", x, [x.shape.num_elements()], out_type)
    return (), out_type


def _question(id: str, rule: Callable[..., Spec], answer: Callable[[Layout], Any]) -> Op:
    def plan(on: Target, out: Layout, x: Layout, **_: Any) -> Run:
        values = np.array(answer(x), out.dtype).ravel()
        return lambda x: on.from_host(values)

    return Op(id, id.capitalize(), Kind.OTHER, rule, plan, no_kernel=_IS_KNOWN)


SHAPE = _question("shape", _shape_rule, lambda x: x.shape)
SIZE = _question("size", _size_rule, lambda x: x.size)
RANK = _question("rank", lambda x: ((), dtypes.int32), lambda x: x.ndim)
