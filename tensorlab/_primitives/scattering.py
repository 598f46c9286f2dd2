"""Putting values at the places that a tensor of indices names.

A kernel sees each index as the number of a row, which is negative for one that is to be left out.
"""

import math
from functools import cache, partial
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import ANYTHING, NUMBERS, REALS, check_kind, checked_sizes, common_dtype
from tensorlab._core.shape import Shape, compatible
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import accumulating, moves_any_dtype, widens_half
from tensorlab._primitives.arithmetic import ADD
from tensorlab._primitives.gathering import _gathered_shape, slabs_of
from tensorlab._primitives.indices import (
    as_table,
    check_indices,
    check_picks,
    first_fault,
    plan_rows,
)


def _check_updates(
    op: str, shape: Shape, indices: TensorBase, updates: TensorBase, batch_dims: int = 0
) -> None:
    check_indices(op, indices)
    picks = indices._shape
    if picks == ():
        raise invalid(f"{op} got a scalar for indices. Give a list of coordinates, as in [[0]].")
    if shape is None or picks is None or picks[-1] is None:
        return
    if batch_dims + picks[-1] > len(shape):
        raise invalid(
            f"{op} got {picks[-1]} coordinates in each index, for shape {shape}. "
            "Give at most one for each axis."
        )
    wanted = (*picks[:-1], *shape[batch_dims + picks[-1] :])
    if not compatible(wanted, updates._shape):
        raise invalid(
            f"{op} needs updates of shape {wanted} for indices of shape {picks} into shape {shape}, "
            f"and got {updates._shape}.\nGive one element or slice for each index; updates do not "
            "broadcast."
        )


def _scatter_nd_rule(
    indices: TensorBase, updates: TensorBase, sizes: Shape, batch_dims: int, skip_bad: bool
) -> Spec:
    _check_updates("scatter_nd", checked_sizes("scatter_nd", sizes), indices, updates, batch_dims)
    return sizes, updates._dtype


def segments_rule(
    op: str, kinds: str, data: TensorBase, ids: TensorBase, count: int | None, **_: Any
) -> Spec:
    check_kind(op, data._dtype, kinds)
    check_indices(op, ids, "segment_ids")
    if count is not None and count < 0:
        raise invalid(f"{op} got num_segments={count}. Give one more than the largest id.")
    if data._shape is None or ids._shape is None:
        return None, data._dtype
    if not compatible(data._shape[: ids.ndim], ids._shape):
        raise invalid(
            f"{op} got data of shape {data._shape}, which does not start with the shape of "
            f"segment_ids, {ids._shape}. Give one id for each row."
        )
    return checked_sizes(op, (count, *data._shape[ids.ndim :])), data._dtype


def _ungather_rule(rows: TensorBase, indices: TensorBase, sizes: Shape, **settings: Any) -> Spec:
    wanted = _gathered_shape(checked_sizes("gather", sizes), indices._shape, **settings)
    if not compatible(wanted, rows._shape):
        raise invalid(f"gather gave shape {wanted}, and its gradient has shape {rows._shape}.")
    return sizes, rows._dtype


@CPU.plain("scatter_nd", "unsorted_segment_sum", "ungather")
@cached
@njit(nogil=True)
def sum_rows(picks: Array, updates: Array, out: Array) -> None:
    """Start from zeros, and add update ``i`` to row ``picks[i]``. Floats add up in float64."""
    rows, width = out.shape
    for row in range(rows):
        for j in range(width):
            out[row, j] = 0
    for i in range(len(picks)):
        if picks[i] >= 0:
            for j in range(width):
                out[picks[i], j] += updates[i, j]


def _plan_sum_rows(on: Target, out: Layout, updates: Layout, table: Sizes, count: int) -> Run:
    def join_strings(picks: Array, updates: Array) -> Array:
        joined, kept = np.full(table, b"", object), picks >= 0
        np.add.at(joined, picks[kept], updates.reshape(count, table[1])[kept])
        return joined.ravel()

    if out.dtype.hasobject:
        return join_strings
    return accumulating(on, out, views=(None, (count, table[1]), table), work=updates.size)


@widens_half
def _plan_scatter_nd(
    on: Target, out: Layout, indices: Layout, updates: Layout, sizes: Sizes, **how: Any
) -> Run:
    rows, table = (
        plan_rows(on, indices, sizes, **how),
        as_table(sizes, how["batch_dims"] + indices.shape[-1]),
    )
    launch = _plan_sum_rows(on, out, updates, table, math.prod(indices.shape[:-1]))
    return lambda indices, updates: launch(rows(indices), updates)


def checked_segments(on: Target, picks: Any, data: Layout, ids: Layout, count: int) -> Any:
    if on.is_gpu or on.replacement or picks.itemsize < 4:
        picks = on.convert(picks, np.dtype(np.int64))
    if data.size and on.any_between(picks, count, 2**63 - 1):
        given = on.to_host(picks).reshape(ids.shape)
        raise Refusal(
            f"got {first_fault('segment_ids', given, given >= count)}, which is out of range for "
            f"{count} segments. Raise num_segments, or use a negative id to leave a value out."
        )
    return picks


@widens_half
def _plan_segment_sum(on: Target, out: Layout, data: Layout, ids: Layout, count: int) -> Run:
    launch = _plan_sum_rows(on, out, data, as_table(out.shape, 1), ids.size)
    return lambda rows, picks: launch(checked_segments(on, picks, data, ids, count), rows)


@widens_half
def _plan_ungather(
    on: Target, out: Layout, rows: Layout, indices: Layout, sizes: Sizes, axis: int, batch_dims: int
) -> Run:
    """A gather's gradient: each of its rows is added back to where it came from."""
    if not out.size:
        return on.launcher(out)
    batches, each, limit, width = slabs_of(sizes, indices.ndim, axis, batch_dims)
    launch = _plan_sum_rows(on, out, rows, (batches * each * limit, width), each * indices.size)
    # Rows are counted straight through all the tables, so each table's picks move up by its first.
    index, count = np.dtype(np.int64), indices.size // batches
    shapes = (batches, each, count), (batches, each, 1), (batches, 1, count)
    add = on.plan(ADD, *(Layout(shape, index) for shape in shapes))

    def run(rows: Any, picks: Any) -> Any:
        check_picks(on, picks, indices, sizes, axis)
        picks = on.convert(picks, index)
        if batches * each > 1:
            picks = add(on.from_host(np.arange(batches * each, dtype=index) * limit), picks)
        return launch(picks, rows)

    return run


SCATTER_ND = Op("scatter_nd", "ScatterNd", Kind.OTHER, _scatter_nd_rule, _plan_scatter_nd)
SEGMENT_SUM = Op(
    "unsorted_segment_sum",
    "UnsortedSegmentSum",
    Kind.OTHER,
    partial(segments_rule, "unsorted_segment_sum", NUMBERS),
    _plan_segment_sum,
)
UNGATHER = Op("ungather", "UnsortedSegmentSum", Kind.OTHER, _ungather_rule, _plan_ungather)


@cache
def _scatter_kernel(name: str, combine: Any) -> Any:
    @cached
    @njit(nogil=True)
    @named(name)
    def kernel(table: Array, picks: Array, updates: Array, out: Array) -> None:
        """Copy the table, and combine update ``i`` into row ``picks[i]``."""
        rows, width = out.shape
        for row in range(rows):
            for j in range(width):
                out[row, j] = table[row, j]
        for i in range(len(picks)):
            if picks[i] >= 0:
                for j in range(width):
                    out[picks[i], j] = combine(out[picks[i], j], updates[i, j])

    return kernel


CPU.plain_maker("scatter")(lambda op, dtype: _scatter_kernel(op.id, op.scalar))


def _into_tensor(how: str, kinds: str, combine: Any, moves: Any = ()) -> Op:
    name = f"tensor_scatter_nd_{how}"

    def rule(x: TensorBase, indices: TensorBase, updates: TensorBase, skip_bad: bool) -> Spec:
        check_kind(name, common_dtype(name, x, updates), kinds)
        _check_updates(name, x._shape, indices, updates)
        return x._shape, x._dtype

    def plan(
        on: Target, out: Layout, x: Layout, indices: Layout, updates: Layout, skip_bad: bool
    ) -> Run:
        rows, table = (
            plan_rows(on, indices, x.shape, 0, skip_bad),
            as_table(x.shape, indices.shape[-1]),
        )
        views = table, None, (math.prod(indices.shape[:-1]), table[1]), table
        launcher = partial(accumulating, on) if how in ("add", "sub") else on.launcher
        launch = launcher(out, views=views, work=updates.size)
        return lambda x, indices, updates: launch(x, rows(indices), updates)

    node, adapted = f"TensorScatter{how.capitalize()}", moves_any_dtype if moves else widens_half
    return Op(
        name, node, Kind.OTHER, rule, adapted(plan), moves=moves, family="scatter", scalar=combine
    )


SCATTER_UPDATE = _into_tensor("update", ANYTHING, scalars.replace, moves=(0, 2))
SCATTER_ADD = _into_tensor("add", NUMBERS, scalars.add)
SCATTER_SUB = _into_tensor("sub", NUMBERS, scalars.subtract)
SCATTER_MAX = _into_tensor("max", REALS, scalars.keep_larger)
SCATTER_MIN = _into_tensor("min", REALS, scalars.keep_smaller)
