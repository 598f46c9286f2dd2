"""Reducing the rows that share an id, and counting how often each id occurs."""

import math
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.dtypes import as_dtype
from tensorlab._core.errors import invalid
from tensorlab._core.op import Op, applies, composed_of
from tensorlab._core.rules import NUMBERS, REALS, check_kind
from tensorlab._core.shape import compatible
from tensorlab._core.shortcuts import with_shortcuts
from tensorlab._ops import (
    arithmetic,
    constants,
    joining,
    logic,
    rounding,
    scattering,
    sequences,
    shapes,
)
from tensorlab._ops.matrix_parts import shaped_like
from tensorlab._ops.reductions import reduce_max, reduce_prod
from tensorlab._ops.scattering import unsorted_segment_sum
from tensorlab._primitives.scattering import SCATTER_ND, SEGMENT_SUM
from tensorlab._primitives.segments import CHECK_CLASSES, CHECK_SORTED, SEGMENT_MAX, SEGMENT_MIN
from tensorlab._tensor.settings import computable, integer
from tensorlab._tensor.tensor import Tensor, apply, convert


@with_shortcuts
def count_for(ids: Tensor) -> Tensor:
    """One more than the largest id; 0 if there is none."""
    return logic.maximum(constants.cast(reduce_max(ids), dtypes.int64), -1) + 1


def _sorted(segment_ids: Any) -> tuple[Tensor, Tensor]:
    ids = apply(CHECK_SORTED, (convert(segment_ids),))
    return ids, count_for(ids)


def _populations(ids: Tensor, count: Any, result: Tensor) -> Tensor:
    """How many rows each segment has, in a shape that broadcasts against ``result``."""
    counts = unsorted_segment_sum(constants.ones_like(ids, dtypes.int64), ids, count)
    if result.ndim is not None:
        return shapes.reshape(counts, [shapes.size_along(result, 0)] + [1] * (result.ndim - 1))
    sizes = shapes.shape(result)
    return shapes.reshape(counts, joining.concat([sizes[:1], constants.ones_like(sizes[1:])], 0))


def _extreme(op: Op, data: Any, ids: Any, count: Any, name: str | None, finite: bool) -> Tensor:
    x = convert(data)
    check_kind(op.name, x._dtype, REALS)
    start = (x._dtype.min if op is SEGMENT_MAX else x._dtype.max) + 0
    if x._dtype.is_floating and not finite:
        start = math.copysign(math.inf, start)
    settings = {"count": integer(count, f"{op.name}'s num_segments"), "start": start}
    return apply(op, (x, convert(ids)), name, settings)


def _sorted_extreme(op: Op, data: Any, segment_ids: Any, name: str | None) -> Tensor:
    ids, count = _sorted(segment_ids)
    found = _extreme(op, data, ids, count, None, finite=False)
    return logic.select(_populations(ids, count, found) > 0, found, 0, name)


@applies(SEGMENT_MAX)
def unsorted_segment_max(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The largest of the rows with each id; with none, the dtype's lowest. Negative ids are left out.

    >>> print(tl.math.unsorted_segment_max([1, 2, 3], [1, 0, 1], num_segments=2))
    tl.Tensor([2 3], shape=(2,), dtype=int32)
    """
    return _extreme(SEGMENT_MAX, data, segment_ids, num_segments, name, finite=True)


@applies(SEGMENT_MIN)
def unsorted_segment_min(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The smallest of the rows with each id; with none, the dtype's highest. Negative ids are left out.

    >>> print(tl.math.unsorted_segment_min([1, 2, 3], [1, 0, 1], num_segments=2))
    tl.Tensor([2 1], shape=(2,), dtype=int32)
    """
    return _extreme(SEGMENT_MIN, data, segment_ids, num_segments, name, finite=True)


@composed_of(SEGMENT_SUM)
def unsorted_segment_mean(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The mean of the rows with each id, or 0 if there are none. Integers give floats.

    >>> print(tl.math.unsorted_segment_mean([1.0, 5.0, 3.0], [1, 0, 1], num_segments=3))
    tl.Tensor([5. 2. 0.], shape=(3,), dtype=float32)
    """
    ids = convert(segment_ids)
    totals = unsorted_segment_sum(data, ids, num_segments)
    counts = logic.maximum(_populations(ids, num_segments, totals), 1)
    return arithmetic.divide(totals, constants.cast(counts, totals._dtype), name)


@composed_of(SEGMENT_SUM)
def segment_sum(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The sum of each run of rows with one id. The ids must be sorted; one that is skipped gives 0.

    >>> print(tl.math.segment_sum([1, 2, 4], [0, 0, 2]))
    tl.Tensor([3 0 4], shape=(3,), dtype=int32)
    """
    return unsorted_segment_sum(data, *_sorted(segment_ids), name or "SegmentSum")


@composed_of(SEGMENT_SUM)
def segment_mean(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """As ``segment_sum``, but the mean. For integers it is an integer, rounded towards zero.

    >>> print(tl.math.segment_mean([1.0, 2.0, 4.0], [0, 0, 2]))
    tl.Tensor([1.5 0.  4. ], shape=(3,), dtype=float32)
    """
    ids, count = _sorted(segment_ids)
    totals = unsorted_segment_sum(data, ids, count)
    counts = constants.cast(logic.maximum(_populations(ids, count, totals), 1), totals._dtype)
    if totals._dtype.is_integer:
        return arithmetic.floordiv(
            logic.select(totals < 0, totals + counts - 1, totals), counts, name
        )
    return arithmetic.divide(totals, counts, name)


@composed_of(SEGMENT_MAX)
def segment_max(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """As ``segment_sum``, but the largest element.

    >>> print(tl.math.segment_max([1, 2, -4], [0, 0, 2]))
    tl.Tensor([ 2  0 -4], shape=(3,), dtype=int32)
    """
    return _sorted_extreme(SEGMENT_MAX, data, segment_ids, name)


@composed_of(SEGMENT_MIN)
def segment_min(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """As ``segment_sum``, but the smallest element.

    >>> print(tl.math.segment_min([1, 2, 4], [0, 0, 2]))
    tl.Tensor([1 0 4], shape=(3,), dtype=int32)
    """
    return _sorted_extreme(SEGMENT_MIN, data, segment_ids, name)


def _as_ids(value: Any) -> Tensor:
    ids = convert(value)
    return ids if ids._dtype is dtypes.int32 else constants.cast(ids, dtypes.int64)


def _classes(ids: Tensor, argument: str, count: Any = ...) -> Tensor:
    """A graph cannot see constants through this check, so sizes are taken from the ids before it."""
    return apply(CHECK_CLASSES, (ids,), None, {"argument": argument, "count": count})


def _bin_count(ids: Tensor, minlength: Any, maxlength: Any) -> Any:
    least, most = (
        None if each is None else computable(integer(each, f"bincount's {argument}"))
        for each, argument in ((minlength, "minlength"), (maxlength, "maxlength"))
    )
    if type(least) is type(most) is int and most < least:
        raise ValueError(f"bincount got minlength={least}, which is above maxlength={most}.")
    count = count_for(ids)
    for bound, limit in ((logic.maximum, least), (logic.minimum, most)):
        count = count if limit is None else bound(count, constants.cast(limit, dtypes.int64))
    return count


def _sums_by_row(weights: Tensor, ids: Tensor, count: Tensor) -> Tensor:
    """Each row's bins follow those of the row before."""
    if ids.ndim is not None and ids.ndim > 2:
        raise invalid(f"bincount with axis=-1 takes a vector or a matrix, not shape {ids.shape}.")
    batch = shapes.shape(ids, dtypes.int64)[:-1]
    rows = reduce_prod(batch)
    firsts = shapes.reshape(sequences.range(rows) * count, joining.concat([batch, [1]], 0))
    sums = unsorted_segment_sum(weights, logic.select(ids < 0, ids, firsts + ids), rows * count)
    return shapes.reshape(sums, joining.concat([batch, [count]], 0))


@composed_of(SEGMENT_SUM)
def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    axis: Any = None,
    binary_output: bool = False,
) -> Tensor:
    """How often each of 0, 1, 2 and so on occurs, or the sum of its weights. ``axis=-1``: in each row.

    Values from ``maxlength`` up are left out. With ``binary_output``, no count goes above 1.

    >>> print(tl.math.bincount([1, 3, 1]))
    tl.Tensor([0 2 0 1], shape=(4,), dtype=int32)
    """
    if axis not in (None, 0, -1) or (binary_output and weights is not None):
        raise ValueError(
            "bincount takes an axis of 0 or -1, and weights or binary_output, not both."
        )
    given = _as_ids(arr)
    ids, count = _classes(given, "arr"), _bin_count(given, minlength, maxlength)
    weights = constants.ones_like(ids, dtype) if weights is None else convert(weights)
    weights = shaped_like(
        weights, ids, "bincount got weights of shape {got} for values of {wanted}."
    )
    by_row = axis == -1 and ids.ndim not in (0, 1)
    if by_row or maxlength is not None:
        ids = constants.cast(ids, dtypes.int64)
    ids = ids if maxlength is None else logic.select(ids < count, ids, -1)
    sums = (
        _sums_by_row(weights, ids, count) if by_row else unsorted_segment_sum(weights, ids, count)
    )
    if axis != -1 and sums.ndim is None:
        sums = shapes.reshape(sums, [count])
    return constants.identity(rounding.sign(sums) if binary_output else sums, name or "bincount")


def _without_spare_axis(x: Tensor, other: Tensor) -> Tensor:
    is_column = other.ndim is not None and x.ndim == other.ndim + 1 and x._shape[-1] in (1, None)
    return shapes.squeeze(x, -1) if is_column else x


@composed_of(SCATTER_ND)
def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    weights: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Cell ``(i, j)`` counts the examples of class ``i`` that were taken for ``j``, or sums their weights.

    >>> tl.math.confusion_matrix([0, 1, 1], [0, 0, 1]).numpy().tolist()
    [[1, 0], [1, 1]]
    """
    count = ... if num_classes is None else integer(num_classes, "confusion_matrix's num_classes")
    given = [constants.cast(convert(each), dtypes.int64) for each in (labels, predictions)]
    true, guessed = _classes(given[0], "labels", count), _classes(given[1], "predictions", count)
    true, guessed = _without_spare_axis(true, guessed), _without_spare_axis(guessed, true)
    complaint = "confusion_matrix needs one of each for every example; got {wanted} and {got}."
    weights = constants.ones_like(guessed) if weights is None else convert(weights)
    if true.ndim == 0 or not compatible(guessed._shape, weights._shape):
        raise ValueError(complaint.format(wanted=true.shape, got=weights.shape))
    pairs = joining.stack([true, shaped_like(guessed, true, complaint)], -1)
    check_kind("confusion_matrix", as_dtype(dtype), NUMBERS, "its dtype")
    count = (
        logic.maximum(count_for(given[0]), count_for(given[1]))
        if count is ...
        else computable(count)
    )
    weights = constants.cast(weights, dtype)
    return scattering.spread(pairs, weights, [count, count], name=name or "confusion_matrix")
