"""A range of numbers in each row."""

from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.context import HOST
from tensorlab._core.dtypes import as_dtype, int64
from tensorlab._core.errors import invalid
from tensorlab._core.op import composed_of
from tensorlab._core.operand import Operand
from tensorlab._core.rules import REALS, check_kind
from tensorlab._kernels import Array
from tensorlab._kernels.target import Layout
from tensorlab._ops import constants, gathering, logic, rearranging, shapes
from tensorlab._ops.ragged.nested import Nested
from tensorlab._ops.ragged.partitions import checked, of_lengths
from tensorlab._ops.ragged.tensor import RaggedTensor, assembled
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.plans import check_room
from tensorlab._primitives.sequences import RANGE
from tensorlab._tensor.tensor import convert

_WIDENING = [dtypes.int32, int64, dtypes.float32, dtypes.float64]


def _check_ends(zero: Array, starts: Array, limits: Array, deltas: Array) -> None:
    forms = [each.shape for each in (starts, limits, deltas)]
    if len(set(forms) - {()}) > 1 or max(map(len, forms)) > 1:
        raise invalid(
            f"ragged.range got starts, limits and deltas of shapes {forms}. "
            "Give scalars, or vectors of one length."
        )
    with np.errstate(all="ignore"):
        counts = (limits.astype(float) - starts) / deltas
    if not (counts.clip(0).sum() < 2**62 and deltas.all()):
        raise invalid("ragged.range would never end. Give finite limits, and deltas other than 0.")
    # Each value needs its row, its place and the like on the way. One by one they might all fit.
    scratch = Layout((int(counts.clip(0).sum()), 8), np.dtype(np.int64))
    check_room("ragged.range", scratch, HOST)


@composed_of(RANGE, GATHER)
def range(
    starts: Any,
    limits: Any = None,
    deltas: Any = 1,
    dtype: Any = None,
    name: str | None = None,
    row_splits_dtype: Any = dtypes.int64,
) -> RaggedTensor:
    """Row ``i`` is ``tl.range(starts[i], limits[i], deltas[i])``. A scalar serves every row.

    >>> tl.ragged.range([3, 0, 2])
    <tl.RaggedTensor [[0, 1, 2], [], [0, 1]]>
    """
    if limits is None:
        starts, limits = 0, starts
    wanted = None if dtype is None else as_dtype(dtype)
    ends = [
        convert(x, None if isinstance(x, Operand) else wanted) for x in (starts, limits, deltas)
    ]
    for end in ends:
        check_kind("ragged.range", end._dtype, REALS)
    found = [end._dtype for end in ends if end._dtype in _WIDENING]
    wanted = wanted or max(found, key=_WIDENING.index, default=dtypes.int32)
    # Integers are widened, so that no difference wraps round.
    wide = int64 if wanted.is_integer else wanted
    zero = checked(_check_ends, 0, *ends)
    start, limit, delta = (constants.cast(end, wide) + constants.cast(zero, wide) for end in ends)
    if wanted.is_integer:
        counts = -((start - limit) // delta)
    else:
        counts = constants.cast(-((start - limit) / delta // 1), int64)
    lengths = shapes.reshape(logic.maximum(counts, 0), [-1])
    partition = of_lengths(lengths)
    rows, places = partition.positions()
    first, step = (
        gathering.gather(rearranging.broadcast_to(each, shapes.sizes_of(lengths)), rows)
        for each in (start, delta)
    )
    values = constants.cast(first + constants.cast(places, wide) * step, wanted, name)
    return assembled(Nested(values, (partition,)), row_splits_dtype)
