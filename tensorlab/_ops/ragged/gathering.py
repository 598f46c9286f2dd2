"""Picking from a ragged tensor, or by one: with indices, coordinates or a mask."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.dtypes import int64
from tensorlab._core.errors import invalid
from tensorlab._core.op import composed_of
from tensorlab._core.rules import INTEGERS, check_kind
from tensorlab._kernels import Array
from tensorlab._ops import constants, gathering, masking, shapes
from tensorlab._ops.ragged.nested import (
    Nested,
    coordinates,
    deepened,
    folded,
    knowing_nrows,
    rearranged,
    take,
)
from tensorlab._ops.ragged.partitions import Partition, checked, common, count_to, of_lengths
from tensorlab._ops.ragged.slicing import indexed
from tensorlab._ops.ragged.tensor import assembled, elementwise, nested_of, splits_dtype
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.masking import NONZERO
from tensorlab._tensor.settings import fixed_integer
from tensorlab._tensor.tensor import Tensor, convert


def _check_places(places: Array, lengths: Array) -> None:
    wrong = (places < 0) | (places >= lengths)
    if wrong.any():
        raise invalid(
            f"Index {places[wrong][0]} is out of range where there are {lengths[wrong][0]} items "
            "to pick from. Each must be at least 0 and below that number."
        )


def _items(partition: Partition, rows: Tensor, places: Tensor) -> Tensor:
    """The number of the item at each place of each row."""
    check_kind("gather", places._dtype, INTEGERS, "indices")
    lengths = gathering.gather(partition.lengths, rows)
    inside = checked(_check_places, constants.cast(places, int64), lengths)
    return gathering.gather(partition.splits, rows) + inside


def _outermost_rows(partitions: tuple[Partition, ...], count: Any) -> Tensor:
    """For each of ``count`` items beneath these partitions, its row in the first of them."""
    rows = count_to(count)
    for partition in reversed(partitions):
        rows = gathering.gather(partition.rowids(), rows)
    return rows


def _gathered(x: Nested, picks: Nested, axis: int, batch_dims: int) -> Nested:
    """Each row along ``axis`` gets its batch item's indices, and picks from itself by them."""
    x, picks = deepened(x, axis).in_one_row(), _flattened(picks)
    batch = [*map(common, x.partitions[:batch_dims], picks.partitions)]
    rows = x.partitions[axis]
    owners = _outermost_rows(x.partitions[batch_dims:axis], rows.nrows)
    own = take(picks.below(batch_dims), owners)
    items = _items(rows, _outermost_rows(own.partitions, own.below(own.depth).nrows), own.flat)
    return take(x.below(axis + 1), items).under(
        *batch, *x.partitions[batch_dims:axis], *own.partitions
    )


def _flattened(x: Nested) -> Nested:
    """In one row, and with a partition for every axis."""
    if x.rank == 0:
        return Nested(x.flat[None])
    return deepened(x, x.rank - 1).in_one_row()


def gather(params: Any, indices: Any, _: Any, axis: Any, batch_dims: Any, name: Any) -> Any:
    x, picks, dtype = nested_of(params), nested_of(indices), splits_dtype(params, indices)
    batch = fixed_integer(batch_dims, "gather's batch_dims")
    batch += picks.rank if batch < 0 else 0
    at = x.axis(batch if axis is None else axis)
    if batch and not 0 < batch <= min(at, picks.rank):
        raise ValueError(
            f"gather got batch_dims={batch_dims} with axis {at} and indices of rank {picks.rank}. "
            "Use a count from 0 that is above neither."
        )
    if at == 0 and not x.partitions:
        return assembled(picks.holding(gathering.gather(x.flat, picks.flat, name=name)), dtype)
    if at > x.depth and not batch and not picks.partitions:
        return assembled(x.holding(gathering.gather(x.flat, picks.flat, axis=at - x.depth)), dtype)
    result = _gathered(x, picks, at, batch)
    result = indexed(folded(result) if at else result.without_widths(), 0)
    counts = [x.nrows] * bool(at) + ([picks.nrows] if batch or (picks.rank and not at) else [])
    return assembled(knowing_nrows(result, *counts), dtype)


def gather_nd(params: Any, indices: Any, batch_dims: Any, name: Any, policy: Any) -> Any:
    x, picks = nested_of(params), nested_of(indices)
    count = picks.flat.shape[-1] if picks.rank > picks.depth + bool(picks.depth) else None
    if batch_dims or policy or count is None or count > x.rank:
        raise ValueError(
            "With ragged tensors, gather_nd takes no batch_dims or bad_indices_policy, and the last "
            f"axis of the indices must be a dense one of at most {x.rank} coordinates."
        )
    x = deepened(x, count - 1).in_one_row()
    columns = [_flattened(picks.holding(picks.flat[..., axis])) for axis in range(count)]
    layout = _flattened(picks.holding(constants.zeros(shapes.shape(picks.flat)[:-1], int64)))
    items = layout.flat
    for partition, column in zip(x.partitions, columns, strict=False):
        items = _items(partition, items, column.flat)
    result = folded(take(x.below(count), items).under(*layout.partitions))
    return assembled(result.without_widths(), splits_dtype(params, indices))[0]


@composed_of(NONZERO, GATHER)
def boolean_mask(data: Any, mask: Any, name: str | None = None) -> Any:
    """The items of ``data`` where ``mask`` is true. Unlike ``tl.boolean_mask``, it keeps the rows.

    >>> x = tl.constant([[1, 5, 2], [7, 0, 9]])
    >>> tl.ragged.boolean_mask(x, x > 4)
    <tl.RaggedTensor [[5], [7, 9]]>
    """
    x, flags = nested_of(data), nested_of(mask, dtypes.bool)
    if flags.flat._dtype is not dtypes.bool or not 0 < flags.rank <= x.rank:
        raise ValueError(
            f"boolean_mask got a mask of {flags.flat._dtype.name} and rank {flags.rank}, for data "
            f"of rank {x.rank}. Give truth values in the shape of its first axes."
        )
    if isinstance(x.nrows, int) and isinstance(flags.nrows, int) and x.nrows != flags.nrows:
        raise ValueError(f"boolean_mask got a mask of {flags.nrows} rows for {x.nrows}.")
    axis = flags.rank
    x, flags = deepened(x, axis - 1).in_one_row(), _flattened(flags)
    *above, last = map(common, flags.partitions, x.partitions)
    kept_before = of_lengths(constants.cast(flags.flat, int64)).splits
    partition = Partition(gathering.gather(kept_before, last.splits))
    result = rearranged(
        x.below(axis - 1).under(*above), axis, partition, masking.where(flags.flat)[:, 0]
    )
    return assembled(result.below().without_widths(), splits_dtype(data, mask))


def where(condition: Any, x: Any, y: Any, name: str | None) -> Any:
    if x is None and y is None:
        mask = nested_of(condition)
        found = masking.where(shapes.reshape(mask.flat, [-1]))[:, 0]
        return gathering.gather(coordinates(mask), found, name=name)
    if x is None or y is None:
        raise ValueError(
            "where takes both x and y, to choose between, or neither, for coordinates."
        )
    flags = convert(condition, dtypes.bool) if isinstance(condition, list | tuple) else condition
    return elementwise(masking.where, flags, x, y)
