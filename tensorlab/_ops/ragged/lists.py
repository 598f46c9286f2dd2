"""Making a ragged tensor from nested lists."""

from collections import Counter
from itertools import chain
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.context import HOST
from tensorlab._core.op import composed_of
from tensorlab._core.operand import Operand
from tensorlab._core.shape import MAX_RANK
from tensorlab._kernels.target import Layout
from tensorlab._ops import constants, shapes
from tensorlab._ops.ragged.nested import Nested
from tensorlab._ops.ragged.partitions import Partition
from tensorlab._ops.ragged.tensor import assembled
from tensorlab._primitives.plans import check_room


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or bool(getattr(value, "ndim", 0))


def _depth(pylist: Any) -> tuple[int, bool]:
    """How deep the lists go, and whether anything is at the bottom."""
    level, uses = [pylist], Counter({id(pylist): 1})
    for depth in range(MAX_RANK + 1):
        nested = {id(item): item for item in level if _is_nested(item)}
        if not nested:
            return depth, bool(level)
        if not all(map(_is_nested, level)):
            raise ValueError(
                f"These lists hold both lists and single values {depth} deep. "
                "Put every value at the same depth."
            )
        # One list may stand in many places. It is read once, and counted for each.
        rows = [(list(_items(item)), uses[key]) for key, item in nested.items()]
        count = sum(len(row) * times for row, times in rows)
        check_room("ragged.constant", Layout((count,), np.dtype(object)), HOST)
        level, uses = list(chain.from_iterable(row for row, _ in rows)), Counter()
        if level and _is_nested(level[0]):
            for row, times in rows:
                for item in row:
                    uses[id(item)] += times
    raise ValueError(f"These lists nest more than {MAX_RANK} deep, the most axes a tensor has.")


def _items(row: Any) -> Any:
    return np.asarray(row) if isinstance(row, Operand) else row


@composed_of()
def constant(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> Any:
    """A ragged tensor from nested lists. A flat list, or ``ragged_rank=0``, gives a dense tensor.

    Every axis but the first is ragged. For rows of vectors, pass ``ragged_rank=1`` or their
    ``inner_shape``.

    >>> tl.ragged.constant([["to", "be"], ["or"]])
    <tl.RaggedTensor [[b'to', b'be'], [b'or']]>
    """
    depth, has_values = _depth(pylist)
    if ragged_rank is None:
        least = 0 if has_values or inner_shape is None else 1
        ragged_rank = max(least, depth - 1 - (0 if inner_shape is None else len(inner_shape)))
    if ragged_rank == 0:
        return constants.constant(pylist, dtype, inner_shape or None, name)
    if not 0 < ragged_rank < (depth if has_values else MAX_RANK):
        raise ValueError(
            f"ragged_rank={ragged_rank} does not suit lists that nest {depth} deep. It counts the "
            "ragged axes, which come after the first. Put each row in a list of its own."
        )
    flat, all_splits = list(_items(pylist)), []
    for _ in range(ragged_rank):
        all_splits.append(np.cumsum([0, *map(len, flat)]))
        flat = list(chain.from_iterable(map(_items, flat)))
    sizes = None if inner_shape is None else [len(flat), *inner_shape]
    values = constants.constant(flat, dtype, name=name)
    if sizes is not None and values.shape != sizes:
        if flat:
            raise ValueError(
                f"inner_shape is {tuple(inner_shape)}, and each value has shape {values.shape[1:]}. "
                f"Leave it out and pass ragged_rank={ragged_rank}."
            )
        values = shapes.reshape(values, sizes)
    partitions = tuple(Partition(constants.constant(splits)) for splits in all_splits)
    return assembled(Nested(values, partitions), row_splits_dtype)
