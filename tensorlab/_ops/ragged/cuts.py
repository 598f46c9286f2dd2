"""Where a buffer is cut into rows: row splits and row lengths."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import Op
from tensorlab._core.tensor import is_ragged
from tensorlab._ops import (
    constants,
    gathering,
    padding,
    scans,
    scattering,
    sequences,
    shapes,
)
from tensorlab._primitives.checks import CHECK_SPLITS
from tensorlab._tensor.tensor import Tensor, apply, convert


def checked(check: Op, values: Any, partition: Any, name: str | None) -> tuple[Tensor, Tensor]:
    """The values, and the splits or lengths once they are known to fit them."""
    if is_ragged(values):
        raise ValueError("A ragged tensor has one ragged axis. Pad the values with to_tensor().")
    values = constants.convert_to_tensor(values)
    if values.ndim == 0:
        raise invalid(f"{check.name} cuts values into rows, and got a scalar. Give it a list.")
    is_plain = isinstance(partition, list | tuple | range)
    cuts = convert(partition, hint=dtypes.int64 if is_plain else None)
    what = check.name.removeprefix("from_")
    if cuts._dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"{what} must be int32 or int64, and is {cuts._dtype.name}. Use tl.cast.")
    if cuts.ndim not in (None, 1):
        raise ValueError(f"{what} must be a flat list of integers, and has shape {cuts.shape}.")
    if check is CHECK_SPLITS and is_plain and not partition:
        raise ValueError("row_splits cannot be empty. For no rows at all, pass [0].")
    return values, apply(check, (cuts, shapes.shape(values, dtypes.int64)[0]), name)


def splits_of(lengths: Tensor) -> Tensor:
    return padding.pad(scans.cumsum(lengths), [[1, 0]])


def positions(splits: Tensor) -> tuple[Tensor, Tensor]:
    """Each value's row, and its place in that row."""
    splits = constants.cast(splits, dtypes.int64)
    ends, count = splits[1:], splits[-1]
    # A value's row is the number of rows that have ended before it.
    endings = scattering.scatter_nd(ends[:, None], constants.ones_like(ends), (count + 1)[None])
    rows = scans.cumsum(endings)[:-1]
    return rows, sequences.range(count) - gathering.gather(splits, rows)
