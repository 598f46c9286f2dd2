"""Reducing a ragged tensor's axes. Along each, only the values that are there take part."""

from collections.abc import Callable
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.rules import BOOLEANS, FLOATS, REALS, check_kind
from tensorlab._ops import (
    constants,
    functions,
    gathering,
    logic,
    networks,
    order,
    reductions,
    scans,
    scattering,
    segments,
    shapes,
)
from tensorlab._ops.ragged.nested import Nested, coordinates, deepened, expanded
from tensorlab._ops.ragged.padding import padded
from tensorlab._ops.ragged.partitions import common, count_to, of_lengths, of_rowids
from tensorlab._ops.ragged.rearranging import fixed_axes
from tensorlab._ops.ragged.tensor import assembled, nested_of, splits_dtype
from tensorlab._tensor.tensor import Tensor

BySegment = Callable[[Tensor, Tensor, Any], Tensor]  # Of the values, their ids, and a count.


def _product(values: Tensor, ids: Tensor, count: Any) -> Tensor:
    rows = Nested(gathering.gather(values, order.sorting_order(ids)), (of_rowids(ids, count),))
    return reductions.reduce_prod(padded(rows, constants.one(values._dtype)), 1)


def _any(flags: Tensor, ids: Tensor, count: Any) -> Tensor:
    check_kind("reduce_any", flags._dtype, BOOLEANS)
    return scattering.unsorted_segment_sum(constants.cast(flags, dtypes.int64), ids, count) > 0


def _all(flags: Tensor, ids: Tensor, count: Any) -> Tensor:
    check_kind("reduce_all", flags._dtype, BOOLEANS)
    return ~_any(~flags, ids, count)


BY_SEGMENT: dict[Callable[..., Tensor], BySegment] = {
    reductions.reduce_sum: scattering.unsorted_segment_sum,
    reductions.reduce_prod: _product,
    reductions.reduce_max: segments.unsorted_segment_max,
    reductions.reduce_min: segments.unsorted_segment_min,
    reductions.reduce_any: _any,
    reductions.reduce_all: _all,
}


def _combined(by_segment: BySegment, x: Nested, ids: Tensor, count: Any) -> Nested:
    """Rows that share an id become one, as long as the longest of them."""
    partitions = []
    for old in x.partitions:
        new = of_lengths(logic.maximum(segments.unsorted_segment_max(old.lengths, ids, count), 0))
        ids, count = old.counting_from(gathering.gather(new.splits, ids)), new.splits[-1]
        partitions.append(new)
    return Nested(by_segment(x.flat, ids, count), tuple(partitions))


def per_segment(dense: BySegment, data: Any, segment_ids: Any, count: Any, name: Any) -> Any:
    """An ``unsorted_segment_`` op, whose ids have the shape of the data's first axes."""
    x, ids = nested_of(data), nested_of(segment_ids)
    if not 0 < ids.rank <= x.rank:
        raise ValueError(f"segment_ids has rank {ids.rank}, and needs the data's first axes.")
    x, ids = deepened(x, ids.rank - 1), deepened(ids, ids.rank - 1)
    same = tuple(map(common, x.in_one_row().partitions, ids.in_one_row().partitions))
    flat_ids = gathering.gather(ids.flat, count_to(same[-1].splits[-1]))
    result = _combined(dense, x.below(ids.depth), flat_ids, count)
    return assembled(result, splits_dtype(data, segment_ids))


def _along(dense: Callable[..., Tensor], x: Nested, axis: int) -> Nested:
    if axis > x.depth or not x.partitions:
        return x.holding(dense(x.flat, axis - x.depth))
    if axis == 0:
        first = _along(dense, x.in_one_row(), 1)
        return first.below() if first.partitions else Nested(first.flat[0])
    rows = x.partitions[axis - 1]
    result = _combined(BY_SEGMENT[dense], x.below(axis), rows.rowids(), rows.nrows)
    return result.under(*x.partitions[: axis - 1])


def reduce(dense: Callable[..., Tensor], input: Any, axis: Any, keepdims: bool, name: Any) -> Any:
    x = nested_of(input)
    if axis is None:
        total = dense(x.flat, name=name)
        return shapes.reshape(total, [1] * x.rank) if keepdims else total
    axes = sorted(map(x.axis, fixed_axes(axis, "A reduction's axis")))
    if len(set(axes)) < len(axes):
        raise invalid(f"Axes {axes} name an axis twice. List each one once.")
    for at in reversed(axes):
        x = _along(dense, x, at)
    for at in axes if keepdims else ():
        x = expanded(x, at)
    return assembled(x, splits_dtype(input))


def reduce_mean(input: Any, axis: Any, keepdims: bool, name: str | None) -> Any:
    """As in TensorFlow, integers give floats here, and an empty row gives NaN."""
    total = reductions.reduce_sum(input, axis, keepdims)
    counts = reductions.reduce_sum(constants.ones_like(input, dtypes.int64), axis, keepdims)
    return total / constants.cast(counts, total.dtype)


def reduce_variance(input: Any, axis: Any, keepdims: bool, name: str | None) -> Any:
    check_kind("reduce_variance", input.dtype, REALS)
    wide = constants.cast(input, dtypes.float64)  # The two means below nearly cancel.
    mean, of_squares = (reduce_mean(x, axis, keepdims, name) for x in (wide, wide * wide))
    variance = logic.maximum(of_squares - mean * mean, 0)
    return constants.cast(variance, input.dtype) if input.dtype.is_floating else variance


def reduce_std(input: Any, axis: Any, keepdims: bool, name: str | None) -> Any:
    return functions.sqrt(reduce_variance(input, axis, keepdims, name))


def softmax(logits: Any, axis: Any, name: str | None) -> Any:
    check_kind("softmax", logits.dtype, FLOATS)
    x = nested_of(logits)
    at = x.axis(-1 if axis is None else axis)
    if at > x.depth:
        return logits.with_flat_values(networks.softmax(x.flat, at - x.depth, name))
    largest = reductions.reduce_max(constants.stop_gradient(logits), at, keepdims=True)
    weights = functions.exp(logits - largest)
    return weights / reductions.reduce_sum(weights, at, keepdims=True)


def cumsum(input: Any, axis: Any, exclusive: bool, reverse: bool, name: str | None) -> Any:
    x = nested_of(input)
    at = x.axis(axis)
    if at > x.depth:
        return input.with_flat_values(scans.cumsum(x.flat, at - x.depth, exclusive, reverse, name))
    # Differences of one running total would lose small rows' digits to the large ones before them.
    totals = scans.cumsum(padded(x), at, exclusive, reverse, name)
    flat = shapes.reshape_like(gathering.picked(totals, coordinates(x)), x.flat)
    return assembled(x.holding(flat), splits_dtype(input))
