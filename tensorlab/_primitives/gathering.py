"""Picking elements or slices by a tensor of indices."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_axis
from tensorlab._core.shape import Shape, compatible, merged
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype
from tensorlab._primitives.indices import as_table, check_indices, check_picks, plan_rows


class Slabs(NamedTuple):
    """A tensor seen as ``batches * each`` tables, whose rows are what one index picks."""

    batches: int
    each: int  # How many neighbouring tables share one batch of indices.
    rows: int
    width: int


@lru_cache(maxsize=1024)
def slabs_of(shape: Sizes, indices_rank: int, axis: int, batch_dims: int) -> Slabs:
    axis %= len(shape)
    batch_dims += indices_rank * (batch_dims < 0)
    batches, each = math.prod(shape[:batch_dims]), math.prod(shape[batch_dims:axis])
    return Slabs(batches, each, shape[axis], math.prod(shape[axis + 1 :]))


def _shared_batch(op: str, params: Shape, indices: Shape, batch_dims: int) -> Shape:
    if not compatible(params[:batch_dims], indices[:batch_dims]):
        raise invalid(
            f"{op} got params of shape {params} and indices of shape {indices}. With "
            f"batch_dims={batch_dims}, both must start with the same {batch_dims} size(s)."
        )
    return merged(params[:batch_dims], indices[:batch_dims])


@lru_cache(maxsize=1024)
def _gathered_shape(source: Shape, picks: Shape, axis: int | None, batch_dims: int) -> Shape:
    if source is not None and axis is not None:
        axis = checked_axis("gather", axis, source)
    if source is None or picks is None:
        return None
    batch = batch_dims + len(picks) * (batch_dims < 0)
    if not 0 <= batch <= min(len(picks), len(source) if axis is None else axis):
        raise invalid(
            f"gather got batch_dims={batch_dims} with axis {axis}, params of shape {source} and "
            f"indices of shape {picks}. Both must have the batch axes, and axis must follow them."
        )
    if axis is None:
        return (None,) * (len(source) + len(picks) - 1 - batch)
    leading = _shared_batch("gather", source, picks, batch) if batch else ()
    return (*leading, *source[batch:axis], *picks[batch:], *source[axis + 1 :])


def _gather_rule(
    params: TensorBase, indices: TensorBase, axis: int | None, batch_dims: int
) -> Spec:
    check_indices("gather", indices)
    return _gathered_shape(params._shape, indices._shape, axis, batch_dims), params._dtype


@CPU.plain("gather")
@cached
@njit(nogil=True)
def gather(tables: Array, indices: Array, out: Array) -> None:
    """From each table, copy the rows that the indices name. They are already known to be in range.

    ``tables`` is params as (axes before, the axis, axes after). ``indices`` has a row for each batch.
    """
    count, picks, width = out.shape
    for n in range(count):
        batch = n * len(indices) // count
        for i in range(picks):
            for j in range(width):
                out[n, i, j] = tables[n, indices[batch, i], j]


@moves_any_dtype
def _plan_gather(
    on: Target, out: Layout, params: Layout, indices: Layout, axis: int, batch_dims: int
) -> Run:
    if not out.size:
        return on.launcher(out)
    batches, each, rows, width = slabs_of(params.shape, indices.ndim, axis, batch_dims)
    tables, picks = batches * each, indices.size // batches
    launch = on.launcher(
        out, views=((tables, rows, width), (batches, picks), (tables, picks, width))
    )

    def run(tables: Any, picks: Any) -> Any:
        check_picks(on, picks, indices, params.shape, axis)
        return launch(tables, picks)

    return run


GATHER = Op("gather", "GatherV2", Kind.MOVE, _gather_rule, _plan_gather, moves=(0,))


def _gather_nd_rule(
    params: TensorBase, indices: TensorBase, batch_dims: int, skip_bad: bool
) -> Spec:
    check_indices("gather_nd", indices)
    source, picks = params._shape, indices._shape
    if any(shape is not None and len(shape) <= batch_dims for shape in (source, picks)):
        raise invalid(
            f"gather_nd got params of shape {params.shape} and indices of shape {indices.shape}. "
            f"Both need at least {batch_dims + 1} axis; the last of indices holds coordinates."
        )
    if source is None or picks is None or picks[-1] is None:
        return None, params._dtype
    if batch_dims + picks[-1] > len(source):
        raise invalid(
            f"gather_nd got {picks[-1]} coordinates in each index, for shape {source[batch_dims:]}. "
            "Give at most one for each axis; to pick several rows, use tl.gather."
        )
    leading = _shared_batch("gather_nd", source, picks, batch_dims)
    return (*leading, *picks[batch_dims:-1], *source[batch_dims + picks[-1] :]), params._dtype


@CPU.plain("gather_nd")
@cached
@njit(nogil=True)
def gather_nd(table: Array, picks: Array, out: Array) -> None:
    """Each index has become a row's number. A bad one that is to be ignored is -1, and gives zeros."""
    for i in range(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = table[picks[i], j] if picks[i] >= 0 else out.dtype.type(0)


@moves_any_dtype
def _plan_gather_nd(
    on: Target, out: Layout, params: Layout, indices: Layout, batch_dims: int, skip_bad: bool
) -> Run:
    rows, table = (
        plan_rows(on, indices, params.shape, batch_dims, skip_bad),
        as_table(params.shape, batch_dims + indices.shape[-1]),
    )
    launch = on.launcher(
        out, views=(table, None, (math.prod(indices.shape[:-1]), table[1])), skip_bad=skip_bad
    )
    return lambda params, indices: launch(params, rows(indices))


GATHER_ND = Op("gather_nd", "GatherNd", Kind.MOVE, _gather_nd_rule, _plan_gather_nd, moves=(0,))
