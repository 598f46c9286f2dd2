"""Making masks, and picking by them."""

from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.errors import invalid
from tensorlab._core.op import applies, composed_of
from tensorlab._core.operand import Operand
from tensorlab._core.shape import is_known
from tensorlab._kernels.target import Layout
from tensorlab._ops import constants, logic, reductions, sequences, shapes
from tensorlab._primitives.arithmetic import LESS
from tensorlab._primitives.elementwise import SELECT
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.masking import NONZERO
from tensorlab._primitives.plans import check_room
from tensorlab._primitives.sequences import RANGE
from tensorlab._tensor.settings import fixed_integer
from tensorlab._tensor.tensor import Tensor, apply, convert, masked


@applies(SELECT, NONZERO)
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """``x`` where the condition holds and ``y`` elsewhere, with broadcasting.

    Without ``x`` and ``y``: the coordinates of each true or nonzero element, one to a row.

    >>> print(tl.where([True, False, True], [1, 2, 3], 0))
    tl.Tensor([1 0 3], shape=(3,), dtype=int32)
    >>> tl.where([[0, 5], [7, 0]]).numpy().tolist()
    [[0, 1], [1, 0]]
    """
    if x is None and y is None:
        return apply(NONZERO, (convert(condition),), name)
    if x is None or y is None:
        raise ValueError(
            "where takes both x and y, to choose between, or neither, for coordinates."
        )
    mask = condition if isinstance(condition, Operand) else convert(condition, dtypes.bool)
    return logic.select(mask, x, y, name)


@composed_of(NONZERO, GATHER)
def boolean_mask(
    tensor: Any, mask: Any, axis: Any = None, name: str | None = "boolean_mask"
) -> Tensor:
    """The elements or slices where ``mask`` is true, as in ``tensor[mask]``.

    The mask covers as many axes as it has, from ``axis`` on, and they become one.

    >>> print(tl.boolean_mask([[1, 2], [3, 4]], [[True, False], [True, True]]))
    tl.Tensor([1 3 4], shape=(3,), dtype=int32)
    """
    x, flags = convert(tensor), convert(mask)
    axis = 0 if axis is None else fixed_integer(axis, "boolean_mask's axis")
    return masked(x, flags, axis + x.ndim if axis < 0 and x.ndim is not None else axis, name)


@composed_of(RANGE, LESS)
def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    """For each length, a row that is true in that many first places. ``maxlen`` defaults to the longest.

    >>> print(tl.sequence_mask([1, 3], dtype=tl.int32))
    tl.Tensor(
    [[1 0 0]
     [1 1 1]], shape=(2, 3), dtype=int32)
    """
    counts = convert(lengths)
    width = logic.maximum(reductions.reduce_max(counts), 0) if maxlen is None else convert(maxlen)
    if width.ndim:
        raise ValueError(f"sequence_mask got maxlen of shape {width.shape}. Pass one integer.")
    if width._dtype.is_bool:
        raise TypeError(
            "sequence_mask got a boolean for maxlen. Pass one integer, or leave it out."
        )
    if width._data is not None and (limit := width.numpy()) < 0:
        raise invalid(f"sequence_mask got maxlen={limit}. Use 0 or more, or leave it out.")
    # Integers are compared in int64, so that no length wraps around.
    common = width._dtype if width._dtype.is_floating else dtypes.int64
    if width._data is not None and np.isfinite(limit) and is_known(counts._shape):
        check_room(
            "sequence_mask", Layout((*counts._shape, int(limit)), np.dtype(bool)), context.device
        )
    places = sequences.range(constants.cast(width, common))
    if width._data is not None and width._dtype.is_integer:
        places = shapes.reshape(places, [int(width)])  # Now a graph knows the size too.
    mask = logic.less(places, shapes.expand_dims(constants.cast(counts, common), -1), name)
    return mask if dtype is None else constants.cast(mask, dtype)
