"""Checking a list of entries, and laying it out densely or in another shape."""

from functools import cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_axis, checked_sizes, common_dtype
from tensorlab._core.shape import Shape, compatible
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.sparse import first_misplaced
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._kernels.tiling import strides_of
from tensorlab._primitives.adapters import moves_any_dtype
from tensorlab._primitives.indices import plan_rows
from tensorlab._primitives.views import ONLY_CHECKS


def parts_misfit(indices: Shape, values: Shape, dense_shape: Shape) -> str | None:
    """What is wrong with the shapes of the three parts, if anything."""
    count, rank = indices if indices is not None and len(indices) == 2 else (None, None)
    pairs = (indices, (count, rank)), (values, (count,)), (dense_shape, (rank,))
    if all(compatible(*pair) for pair in pairs):
        return None
    remedy = (
        "For no entries, give indices of tl.zeros([0, rank], tl.int64)."
        if indices == (0,)
        else "Give one row of indices for each value, with one coordinate for each size."
    )
    return (
        f"got indices of shape {indices}, values of shape {values} and a dense_shape of shape "
        f"{dense_shape}, where it needs (n, rank), (n,) and (rank,).\n{remedy}"
    )


def entry_count(indices: TensorBase) -> int | None:
    return indices._shape[0] if indices._shape else None


def check_parts(op: str, indices: TensorBase, values: Shape, sizes: Shape) -> None:
    """A graph may be fed parts that do not fit, so rules look again."""
    if misfit := parts_misfit(indices._shape, values, None if sizes is None else (len(sizes),)):
        raise invalid(f"{op} {misfit}")
    if any(size is not None and size < 0 for size in sizes or ()):
        raise invalid(f"{op} got dense_shape {list(sizes)}. A size cannot be negative.")


def _entry(indices: Array, i: int) -> str:
    return f"entry {i}, indices[{i}] = {indices[i].tolist()},"


def outside(indices: Array, i: int, sizes: Sizes) -> Refusal:
    return Refusal(
        f"found that {_entry(indices, i)} is out of bounds for dense_shape {list(sizes)}.\n"
        "Each coordinate must be at least 0 and below its axis's size: fix the index or the shape."
    )


def misplaced(indices: Array, i: int) -> Refusal:
    """Entry ``i`` does not come after the one before it."""
    before = indices[i - 1].tolist()
    if before == indices[i].tolist():
        return Refusal(
            f"found that {_entry(indices, i)} is repeated: entry {i - 1} has the same index.\n"
            "Add the repeats together first, with tl.sparse.coalesce."
        )
    return Refusal(
        f"found that {_entry(indices, i)} is out of order: it follows {before}.\n"
        "Sort the entries row by row first, with tl.sparse.reorder."
    )


def _plan_check(
    on: Target, out: Layout, indices: Layout, values: Layout, sizes: Sizes, ordered: bool
) -> Run:
    def run(buffer: Any, values: Any) -> Any:
        rows = buffer.reshape(indices.shape)
        if on.any_outside(buffer, sizes):
            given = on.to_host(rows)
            raise outside(given, int(((given < 0) | (given >= sizes)).any(1).argmax()), sizes)
        if ordered and on.any_misplaced(rows):
            given = on.to_host(rows)
            raise misplaced(given, first_misplaced(given, True) or 0)
        return buffer

    return run


@cache
def check_entries(name: str) -> Op:
    """The same indices, once each is inside the shape and, if asked, in order. Errors say ``name``."""

    def rule(indices: TensorBase, values: TensorBase, sizes: Shape, ordered: bool) -> Spec:
        check_parts(name, indices, values._shape, sizes)
        return indices._shape or (None, None), dtypes.int64

    return Op(
        "check_entries",
        "CheckIndices",
        Kind.SPARSE,
        rule,
        _plan_check,
        name=name,
        no_kernel=ONLY_CHECKS,
    )


def _planned_rule(plan: Any, arguments: Any, length: int | None) -> Spec:
    return (length,), dtypes.int64


SPARSE_SHAPE = Op(
    "sparse_shape",
    "SparseShape",
    Kind.SPARSE,
    _planned_rule,
    lambda on, out, plan, arguments, length: lambda: np.array(plan(*arguments), out.dtype),
    name="sparse",
    no_kernel="No loop runs: Python works out a few sizes, once a graph knows those that they need.",
    on_host="It is a few integers.",
)


def _to_dense_rule(
    indices: TensorBase, values: TensorBase, default: TensorBase, sizes: Shape
) -> Spec:
    op = "sparse.to_dense"
    check_parts(op, indices, values._shape, sizes)
    if default._shape:
        raise invalid(f"{op} got a default_value of shape {default._shape}. Give one scalar.")
    return checked_sizes(op, sizes), common_dtype(op, values, default)


@CPU.plain("to_dense")
@cached
@njit(nogil=True)
def to_dense(indices: Array, values: Array, default: Any, strides: Array, out: Array) -> None:
    """Fill the flat buffer with the default, then write each stored value at its offset."""
    for offset in range(out.size):
        out[offset] = default
    for i in range(len(values)):
        offset = 0
        for axis in range(indices.shape[1]):
            offset += indices[i, axis] * strides[axis]
        out[offset] = values[i]


@moves_any_dtype
def _plan_to_dense(
    on: Target, out: Layout, indices: Layout, values: Layout, default: Layout, sizes: Sizes
) -> Run:
    rows = plan_rows(on, indices, sizes)  # It checks them again: a graph can be fed any.
    if on.is_tuned(out.dtype, max(out.size, values.size)):  # A variant starts from the offsets.
        place = on.launcher(out, work=values.size)
        return lambda indices, values, default: place(rows(indices), values, on.scalar(default))
    views = indices.shape, None, None, (out.size,)
    launch = on.launcher(out, on.integers(strides_of(sizes)), views=views)

    def run(indices: Any, values: Any, default: Any) -> Any:
        rows(indices)
        return launch(indices, values, on.scalar(default))

    return run


TO_DENSE = Op(
    "to_dense",
    "SparseToDense",
    Kind.SPARSE,
    _to_dense_rule,
    _plan_to_dense,
    name="sparse.to_dense",
    moves=(1, 2),
)


def _reshape_rule(indices: TensorBase, sizes: Shape, new_sizes: Shape) -> Spec:
    check_parts("sparse.reshape", indices, None, sizes)
    return (
        entry_count(indices),
        None if new_sizes is None else len(new_sizes),
    ), dtypes.int64


@CPU.plain("sparse_reshape")
@cached
@njit(nogil=True)
def reshape_indices(offsets: Array, shape: Array, out: Array) -> None:
    """Each entry keeps its offset in the dense buffer that is never made, and gets new coordinates."""
    for i in range(len(out)):
        rest = offsets[i]
        for axis in range(len(shape) - 1, -1, -1):
            out[i, axis] = rest % shape[axis]
            rest //= shape[axis]


def _plan_reshape(on: Target, out: Layout, indices: Layout, sizes: Sizes, new_sizes: Sizes) -> Run:
    offsets = plan_rows(on, indices, sizes)
    launch = on.launcher(out, on.integers(new_sizes), views=(None, out.shape))
    return lambda indices: launch(offsets(indices))


SPARSE_RESHAPE = Op(
    "sparse_reshape",
    "SparseReshape",
    Kind.SPARSE,
    _reshape_rule,
    _plan_reshape,
    name="sparse.reshape",
)


def _new_axis_rule(indices: TensorBase, sizes: Shape, axis: int | None) -> Spec:
    check_parts("sparse.expand_dims", indices, None, sizes)
    if sizes is not None and axis is not None:
        checked_axis("sparse.expand_dims", axis, sizes, extra=1)
    rank = indices._shape[1] if indices._shape else None
    return (entry_count(indices), None if rank is None else rank + 1), dtypes.int64


@CPU.plain("sparse_new_axis")
@cached
@njit(nogil=True)
def new_axis(indices: Array, axis: int, out: Array) -> None:
    """Every entry is at 0 on the new axis, and its later coordinates move one column along."""
    for i in range(len(out)):
        out[i, axis] = 0
        for j in range(indices.shape[1]):
            out[i, j + (j >= axis)] = indices[i, j]


def _plan_new_axis(on: Target, out: Layout, indices: Layout, sizes: Sizes, axis: int) -> Run:
    return on.launcher(out, axis % out.shape[1], views=(indices.shape, out.shape))


SPARSE_NEW_AXIS = Op(
    "sparse_new_axis",
    "SparseExpandDims",
    Kind.SPARSE,
    _new_axis_rule,
    _plan_new_axis,
    name="sparse.expand_dims",
)
