"""Padding ragged rows to make a dense tensor, and trimming a dense one to make them."""

from typing import Any

import numpy as np

from tensorlab._core.context import context
from tensorlab._core.dtypes import int64
from tensorlab._core.errors import invalid
from tensorlab._core.operand import Operand
from tensorlab._core.shape import TensorShape, compatible
from tensorlab._kernels import Array
from tensorlab._kernels.target import Layout
from tensorlab._ops import constants, gathering, joining, logic, rearranging, reductions, shapes
from tensorlab._ops.ragged.nested import Nested, deepened, rearranged
from tensorlab._ops.ragged.partitions import Partition, as_vector, checked, count_to, of_lengths
from tensorlab._primitives.plans import check_room
from tensorlab._tensor.settings import fixed_integer
from tensorlab._tensor.tensor import Tensor, convert


def _longest(partition: Partition) -> Any:
    if partition.width is not None:
        return partition.width
    return logic.maximum(reductions.reduce_max(partition.lengths), 0)


def _outer_sizes(x: Nested) -> list[Any]:
    return [x.nrows, *map(_longest, x.partitions)]


def bounding_shape(x: Nested) -> Tensor:
    outer = constants.convert_to_tensor(_outer_sizes(x), int64)
    return joining.concat([outer, shapes.shape(x.flat, int64)[1:]], 0)


def _wanted_sizes(x: Nested, shape: Any) -> list[Any]:
    """The size of the first axis and of each partitioned one."""
    needed = _outer_sizes(x)
    if isinstance(shape, Operand):
        known = convert(shape)
        if known._data is None:
            sizes = constants.cast(known, int64)
            return [
                logic.select(logic.equal(sizes[axis], -1), size, sizes[axis])
                for axis, size in enumerate(needed)
            ]
        shape = [None if size == -1 else size for size in known._host().tolist()]
    if (asked := TensorShape(shape)).rank is None:
        return needed
    inner = x.flat.shape[1:]
    if len(asked) < len(needed) or not asked[len(needed) :].is_compatible_with(inner):
        raise invalid(
            f"to_tensor got shape {asked} for a ragged tensor whose values have shape {inner}. "
            f"Give a size or None for every axis; only the first {len(needed)} can change."
        )
    return [n if size is None else size for n, size in zip(needed, asked, strict=False)]


def _filler(flat: Tensor, default_value: Any) -> Tensor:
    given = constants.zero(flat._dtype) if default_value is None else default_value
    value, inner = convert(given, flat._dtype), flat.shape[1:]
    if None not in (value.ndim, inner.rank) and len(value.shape) > len(inner):
        raise invalid(
            f"to_tensor got a default_value of shape {value.shape}, and each value has shape "
            f"{inner}. Give one value to pad with."
        )
    sizes = shapes.shape(flat)[1:] if inner.num_elements() is None else inner
    return rearranging.broadcast_to(value, sizes)[None]


def padded(x: Nested, default_value: Any = None, shape: Any = None, name: Any = None) -> Tensor:
    """Each cell picks a value. Empty ones pick the padding, which is one more value at the end."""
    height, *widths = sizes = _wanted_sizes(x, shape)
    if context.graph is None and all(convert(size)._data is not None for size in sizes):
        check_room("to_tensor", Layout(tuple(map(int, sizes)), np.dtype(np.int64)), context.device)
    picks = logic.minimum(count_to(height), x.nrows)
    for partition, width in zip(x.partitions, widths, strict=True):
        splits, rows = partition.splits, picks[..., None]
        places = gathering.gather(splits, rows) + count_to(width)
        # The row past the last is empty: it starts and ends where that one ends.
        ends = gathering.gather(splits, logic.minimum(rows + 1, partition.nrows))
        picks = logic.select(places < ends, places, splits[-1])
    table = joining.concat([x.flat, _filler(x.flat, default_value)], 0)
    return gathering.gather(table, picks, name=name)


def _check_one_for_each_row(lengths: Array, nrows: Array) -> None:
    if lengths.shape != (nrows,):
        raise invalid(
            f"from_tensor got {lengths.size} lengths for {nrows} rows. Give one for each."
        )


def _trimmed(x: Nested, axis: int, lengths: Tensor) -> Nested:
    """With each row of the uniform ``axis`` cut short."""
    partition = x.partitions[axis - 1]
    if isinstance(partition.nrows, int) and not compatible(lengths._shape, (partition.nrows,)):
        raise ValueError(
            f"from_tensor got lengths of shape {lengths.shape} for {partition.nrows} rows. "
            "Give one length for each."
        )
    lengths = checked(_check_one_for_each_row, constants.cast(lengths, int64), partition.nrows)
    result = of_lengths(logic.minimum(logic.maximum(lengths, 0), partition.width))
    return rearranged(x, axis, result, result.counting_from(partition.starts))


def _unpadded_lengths(x: Nested, padding: Any) -> Tensor:
    """How long each innermost row is without the padding at its end."""
    value, last = convert(padding, x.flat._dtype), x.partitions[-1]
    if not value.shape.is_compatible_with(x.flat.shape[1:]):
        raise ValueError(
            f"from_tensor got padding of shape {value.shape}, and each value has shape "
            f"{x.flat.shape[1:]}. Give one whole value, or raise ragged_rank."
        )
    is_real = reductions.reduce_any(logic.not_equal(x.flat, value), [*range(1, x.rank - x.depth)])
    flags = shapes.reshape(constants.cast(is_real, int64), [last.nrows, last.width])
    return reductions.reduce_max(flags * (count_to(last.width) + 1), 1)


def unpadded(tensor: Tensor, lengths: Any, filler: Any, ragged_rank: int) -> Nested:
    if lengths is not None and filler is not None:
        raise ValueError("from_tensor takes lengths or padding, and got both. Leave one out.")
    is_nested = isinstance(lengths, list | tuple) and lengths and convert(lengths[0]).ndim
    each_axis = [] if lengths is None else list(lengths) if is_nested else [lengths]
    depth = fixed_integer(ragged_rank, "from_tensor's ragged_rank")
    if is_nested and depth not in (1, len(each_axis)):
        raise ValueError(
            f"from_tensor got {len(each_axis)} lists of lengths for {depth} ragged axes."
        )
    x, depth = Nested(tensor), len(each_axis) if is_nested else depth
    if not 0 < depth < x.rank:
        raise ValueError(
            f"from_tensor cannot make {depth} ragged axes from shape {tensor.shape}. "
            "Ask for at least one, and fewer than the rank."
        )
    x = deepened(x, depth)
    if filler is not None:
        each_axis = [_unpadded_lengths(x, filler)]
    for axis, each in enumerate(each_axis, depth + 1 - len(each_axis)):
        x = _trimmed(x, axis, as_vector(each, "lengths"))
    return x
