"""Making a ragged tensor from nested lists."""

from itertools import chain
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.dtypes import as_dtype
from tensorlab._core.op import composed_of
from tensorlab._core.operand import Operand
from tensorlab._core.shape import MAX_RANK
from tensorlab._ops import (
    constants,
    shapes,
)
from tensorlab._ops.ragged.tensor import RaggedTensor


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or bool(getattr(value, "ndim", 0))


def _depth(pylist: Any) -> tuple[int, bool]:
    """How deep the lists go, and whether anything is at the bottom."""
    level = [pylist]
    for depth in range(MAX_RANK + 1):
        nested = {id(item): item for item in level if _is_nested(item)}
        if not nested:
            return depth, bool(level)
        if not all(map(_is_nested, level)):
            raise ValueError(
                f"These lists hold both lists and single values {depth} deep. "
                "Put every value at the same depth."
            )
        level = list(chain.from_iterable(map(_items, nested.values())))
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
    """A ragged tensor from a list of rows. A flat list, or ``ragged_rank=0``, gives a dense tensor.

    Only one axis can be ragged. For rows of vectors, pass ``ragged_rank=1`` or their ``inner_shape``.

    >>> tl.ragged.constant([["to", "be"], ["or"]])
    <tl.RaggedTensor [[b'to', b'be'], [b'or']]>
    """
    depth, has_values = _depth(pylist)
    if ragged_rank is None:
        least = 0 if has_values or inner_shape is None else 1
        ragged_rank = max(least, depth - 1 - (0 if inner_shape is None else len(inner_shape)))
    if ragged_rank not in (0, 1):
        raise ValueError(
            f"A ragged tensor has one ragged axis, and this would have {ragged_rank}. "
            "If the innermost lists are all of one length, pass ragged_rank=1."
        )
    if ragged_rank == 0:
        return constants.constant(pylist, dtype, inner_shape or None, name)
    if has_values and depth < 2:
        raise ValueError("ragged_rank=1 needs a list of rows. Put each row in a list of its own.")
    flat = list(chain.from_iterable(map(_items, pylist)))
    sizes = None if inner_shape is None else [len(flat), *inner_shape]
    values = constants.constant(flat, dtype, name=name)
    if sizes is not None and values.shape != sizes:
        if flat:
            raise ValueError(
                f"inner_shape is {tuple(inner_shape)}, and each value has shape {values.shape[1:]}. "
                "Leave it out and pass ragged_rank=1."
            )
        values = shapes.reshape(values, sizes)
    splits = np.cumsum([0, *map(len, pylist)]).astype(as_dtype(row_splits_dtype)._numpy)
    return RaggedTensor.from_row_splits(values, constants.constant(splits))
