"""What stands between a ragged tensor's square brackets."""

from typing import Any

import numpy as np

from tensorlab._core.dtypes import int64
from tensorlab._core.errors import invalid
from tensorlab._ops import constants, gathering, logic
from tensorlab._ops.ragged.nested import Nested, between, expanded, rearranged, take
from tensorlab._ops.ragged.partitions import Partition, count_to, of_lengths
from tensorlab._tensor.keys import key_of
from tensorlab._tensor.settings import computable
from tensorlab._tensor.tensor import Tensor, convert

_FAR = 2**62  # Past the end of any row, and safe to add a length to.


class _PastTheEnd(IndexError, ValueError):
    """An IndexError, as TensorFlow's is, that is reported like any other bad argument."""


def _number(value: Any) -> Any:
    """A part of a key as ``None``, an int, or an int64 tensor that a graph computes."""
    if value is ...:
        return None
    if isinstance(value, int):
        return max(-_FAR, min(value, _FAR))
    return constants.cast(computable(value), int64)


def _is_plain(picked: slice) -> bool:
    return not any(isinstance(each, Tensor) for each in (picked.start, picked.stop, picked.step))


def _row(x: Nested, index: Any) -> Nested:
    partition = x.partitions[0]
    count, splits = partition.nrows, partition.splits
    if isinstance(index, Tensor) or isinstance(count, Tensor):
        return between(x.below(), partition.starts[index], splits[1:][index])
    if not -count <= index < count:
        message = f"Row {index} is out of range for a ragged tensor of {count} rows."
        raise invalid(message) if index < 0 else _PastTheEnd(message)
    return between(x.below(), splits[index % count], splits[index % count + 1])


def _rows(x: Nested, picked: slice) -> Nested:
    if _is_plain(picked) and picked.step == 1 and isinstance(x.nrows, int):
        rows = range(x.nrows)[picked]
        return between(x, rows.start, rows.start + len(rows))
    return take(x, count_to(x.nrows)[picked])


def _of_each_row(x: Nested, axis: int, index: Any) -> Nested:
    partition = x.partitions[axis - 1]
    if partition.width is None:
        raise ValueError(
            f"Cannot index into ragged axis {axis}, as some rows may be too short. "
            "Take a slice, as in x[:, :1], or pad first with .to_tensor()."
        )
    picks = partition.starts + count_to(partition.width)[index]
    return take(x.below(axis), picks).under(*x.partitions[: axis - 1])


def _sliced_rows(partition: Partition, picked: slice) -> tuple[Partition, Tensor]:
    """Python's rules for a slice, applied to every row at once."""
    lengths, step = partition.lengths, convert(picked.step, int64)
    backwards = step < 0
    low = -constants.cast(backwards, int64)
    high = lengths + low

    def bound(given: Any, at_the_end: Tensor) -> Tensor:
        if given is None:
            return logic.select(at_the_end, high, low)
        given = convert(given, int64)
        return logic.minimum(
            logic.maximum(logic.select(given < 0, given + lengths, given), low), high
        )

    start, stop = bound(picked.start, backwards), bound(picked.stop, ~backwards)
    is_uniform = isinstance(partition.width, int) and _is_plain(picked)
    width = len(range(partition.width)[picked]) if is_uniform else None
    result = of_lengths(logic.maximum(-((start - stop) // step), 0), width)
    rows, places = result.positions()
    return result, gathering.gather(partition.starts + start, rows) + places * step


def _without_ellipsis(x: Nested, key: list[Any]) -> list[Any]:
    ellipses = [at for at, entry in enumerate(key) if entry is ...]
    if len(ellipses) > 1:
        raise invalid("An index can hold only one `...`. Write `:` for the other axes.")
    if not ellipses or key[-1] is ...:
        return key[: len(key) - len(ellipses)]
    spare = x.rank - sum(entry is not None and entry is not ... for entry in key)
    return key[: ellipses[0]] + [slice(None)] * spare + key[ellipses[0] + 1 :]


def indexed(x: Nested, key: Any) -> Nested:
    if isinstance(key, list | np.ndarray) and np.ndim(key):
        raise TypeError(
            f"A ragged tensor takes one row or a slice of rows, and got {key}. Use tl.gather."
        )
    entries = _without_ellipsis(x, list(key) if isinstance(key, tuple) else [key])
    axis = 0
    for at, entry in enumerate(entries):
        if axis > x.depth or not x.partitions:
            return x.holding(x.flat[(slice(None),) * (axis - x.depth) + tuple(entries[at:])])
        ((kind, *parts),) = key_of((entry,))
        numbers = [_number(each) for each in parts]
        if kind == "index":
            x = _of_each_row(x, axis, *numbers) if axis else _row(x, *numbers)
            continue
        if kind == "new":
            x = expanded(x, axis)
        elif isinstance(numbers[2], int) and numbers[2] == 0:
            raise invalid("A slice's step cannot be 0. Leave it out to take every value.")
        elif parts != [..., ..., 1]:
            picked = slice(*numbers)
            if axis:
                x = rearranged(x, axis, *_sliced_rows(x.partitions[axis - 1], picked))
            else:
                x = _rows(x, picked)
        axis += 1
    return x
