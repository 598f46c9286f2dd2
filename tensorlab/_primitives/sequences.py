"""Tensors whose elements follow from their position."""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import (
    INTEGERS,
    REALS,
    check_kind,
    checked_axis,
    checked_sizes,
    common_dtype,
    common_shape,
)
from tensorlab._core.shape import MAX_RANK, Shape
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.folding import around
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype, widens_half
from tensorlab._primitives.rearranging import plan_swap


def _range_rule(start: TensorBase, limit: TensorBase, delta: TensorBase) -> Spec:
    for role, end in (("start", start), ("limit", limit), ("delta", delta)):
        if end._shape:
            raise invalid(
                f"range takes one number for {role}, and got shape {end._shape}. Pass a scalar."
            )
    check_kind("range", start._dtype, REALS)
    return (None,), common_dtype("range", start, limit, delta)


def range_length(first: Any, limit: Any, delta: Any) -> int:
    """The arguments are NumPy scalars: a float length is rounded in their dtype, as TensorFlow's is."""
    if delta == 0:
        raise Refusal(f"cannot step from {first} to {limit} by 0. Give a delta other than 0.")
    if first > limit if delta > 0 else first < limit:
        raise Refusal(
            f"never gets from {first} to {limit} in steps of {delta}. "
            "Swap start and limit, or change the sign of delta."
        )
    if first.dtype.kind in "iu":
        return -((int(first) - int(limit)) // int(delta))
    with np.errstate(all="ignore"):
        steps = abs((limit - first) / delta)
    if not steps < 2**63:
        raise Refusal(
            f"cannot count the steps from {first} to {limit} by {delta}. "
            "Give finite ends and a larger delta."
        )
    return math.ceil(steps)


@CPU.plain("range")
@cached
@njit(nogil=True)
def count_up(start: Any, delta: Any, out: Array) -> None:
    """Each element comes from its own index, so rounding errors do not pile up."""
    for i in range(out.size):
        out[i] = start + out.dtype.type(np.int64(i)) * delta


@widens_half
def _plan_range(on: Target, out: Layout, *ends: Layout) -> Run:
    @lru_cache(maxsize=16)
    def launcher(length: int) -> Run:
        return on.launcher(Layout((length,), out.dtype))

    def run(*ends: Any) -> Any:
        start, limit, delta = map(on.scalar, ends)
        return launcher(range_length(start, limit, delta))(start, delta)

    return run


RANGE = Op("range", "range", Kind.OTHER, _range_rule, _plan_range)


def _check_count(op: str, role: str, count: int | None) -> None:
    if count is not None and count < 0:
        raise invalid(f"{op} got {role}={count}. It is a count, so use 0 or more.")


def _with_axis(op: str, shape: Shape, axis: int, size: int | None) -> Shape:
    if shape is None:
        return None
    at = checked_axis(op, axis, shape, extra=1)
    return (*shape[:at], size, *shape[at:])


def _linspace_rule(start: TensorBase, stop: TensorBase, num: int | None, axis: int) -> Spec:
    _check_count("linspace", "num", num)
    shape = common_shape("linspace", (start, stop), "Give ends that broadcast together.")
    return _with_axis("linspace", shape, axis, num), common_dtype("linspace", start, stop)


@CPU.plain("linspace")
@cached
@njit(nogil=True)
def linspace(start: Array, stop: Array, out: Array) -> None:
    """Row ``n`` of ``out`` runs from ``start[n]`` to ``stop[n]``. Scalar ends make one row."""
    number, last = out.dtype.type, out.shape[1] - 1
    for n in range(len(out)):
        delta = (stop[n] - start[n]) / number(max(last, 1))
        for i in range(1, last):
            out[n, i] = start[n] + delta * number(i)
        out[n, last] = stop[n]  # Both ends are copied, so that rounding cannot move them.
        out[n, 0] = start[n]


@widens_half
def _plan_linspace(
    on: Target, out: Layout, start: Layout, stop: Layout, num: int, axis: int
) -> Run:
    outer, _, inner = around(out.shape, axis)
    launch = on.launcher(out, views=(None, None, (start.size, num)))
    if inner == 1:
        return launch
    rows_to_axis = plan_swap(on, Layout((outer, inner, num), out.dtype))
    return lambda start, stop: rows_to_axis(launch(start, stop))


LINSPACE = Op("linspace", "linspace", Kind.OTHER, _linspace_rule, _plan_linspace)


def _one_hot_rule(
    indices: TensorBase, on_value: TensorBase, off_value: TensorBase, depth: int | None, axis: int
) -> Spec:
    check_kind("one_hot", indices._dtype, INTEGERS, "indices")
    _check_count("one_hot", "depth", depth)
    for value in (on_value, off_value):
        if value._shape:
            raise invalid(
                f"one_hot takes scalars for on_value and off_value, and got shape {value._shape}."
            )
    if axis < -1 or axis > (MAX_RANK if indices.ndim is None else indices.ndim):
        raise invalid(
            f"one_hot got axis {axis} for indices of shape {indices.shape}. Use -1, or 0 to the rank."
        )
    shape = _with_axis("one_hot", indices._shape, axis, depth)
    return shape, common_dtype("one_hot", on_value, off_value)


@CPU.plain("one_hot")
@cached
@njit(nogil=True)
def one_hot(indices: Array, on_value: Any, off_value: Any, out: Array) -> None:
    """The new axis is the middle one of ``out``. An index outside it switches nothing on."""
    cells = out.reshape(-1)
    for offset in range(cells.size):
        cells[offset] = off_value
    outer, depth, inner = out.shape
    for i in range(outer):
        for j in range(inner):
            if 0 <= indices[i, j] < depth:
                out[i, indices[i, j], j] = on_value


@moves_any_dtype
def _plan_one_hot(on: Target, out: Layout, *inputs: Layout, depth: int, axis: int) -> Run:
    outer, _, inner = sizes = around(out.shape, axis)
    launch = on.launcher(out, views=((outer, inner), None, None, sizes))
    return lambda indices, *values: launch(indices, *map(on.scalar, values))


ONE_HOT = Op("one_hot", "one_hot", Kind.OTHER, _one_hot_rule, _plan_one_hot, moves=(1, 2))


def _eye_rule(one: TensorBase, rows: int | None, columns: int | None, batch: Shape) -> Spec:
    _check_count("eye", "num_rows", rows)
    _check_count("eye", "num_columns", columns)
    shape = None if batch is None else (*checked_sizes("eye", batch), rows, columns)
    return shape, one._dtype


@CPU.plain("eye")
@cached
@njit(nogil=True)
def eye(one: Any, out: Array) -> None:
    """Each matrix of ``out`` is zero, but for where the row's number is the column's."""
    batch, rows, columns = out.shape
    for n in range(batch):
        for i in range(rows):
            for j in range(columns):
                out[n, i, j] = 0
            if i < columns:
                out[n, i, i] = one


@moves_any_dtype
def _plan_eye(on: Target, out: Layout, one: Layout, rows: int, columns: int, batch: Sizes) -> Run:
    launch = on.launcher(out, views=(None, (math.prod(batch), rows, columns)))
    return lambda one: launch(on.scalar(one))


EYE = Op("eye", "eye", Kind.OTHER, _eye_rule, _plan_eye)
