"""Making a partition of ``count`` values from what a user gives, once that is known to fit them."""

from typing import Any

import numpy as np

from tensorlab._core.dtypes import int32, int64
from tensorlab._core.errors import InvalidArgumentError, invalid
from tensorlab._core.shape import compatible
from tensorlab._kernels import Array
from tensorlab._ops import constants, logic, reductions, shapes
from tensorlab._ops.ragged import partitions
from tensorlab._ops.ragged.partitions import Partition, as_vector, checked
from tensorlab._ops.sparse.tensor import SparseTensor, checked_indices
from tensorlab._primitives.checks import CHECK_LENGTHS, CHECK_SPLITS
from tensorlab._tensor.settings import computable, integer
from tensorlab._tensor.tensor import Tensor, apply, convert


def no_rows_in_a_scalar() -> InvalidArgumentError:
    return invalid("A scalar cannot be cut into rows. Give a list of values.")


def by_splits(count: Any, row_splits: Any, name: str | None = None) -> Partition:
    if isinstance(row_splits, list | tuple | range) and not row_splits:
        raise ValueError("row_splits cannot be empty. For no rows at all, pass [0].")
    splits = as_vector(row_splits, "row_splits")
    return Partition(apply(CHECK_SPLITS, (splits, convert(count, int64)), name))


def by_lengths(count: Any, row_lengths: Any, name: str | None = None) -> Partition:
    lengths = as_vector(row_lengths, "row_lengths")
    return partitions.of_lengths(apply(CHECK_LENGTHS, (lengths, convert(count, int64)), name))


def _size(value: Any, what: str) -> Any:
    """An int, or an int64 tensor that a graph computes."""
    size = computable(integer(value, what))
    if isinstance(size, int) and size < 0:
        raise ValueError(f"{what} cannot be negative, and is {size}.")
    return size if isinstance(size, int) else constants.cast(size, int64)


def _check_rowids(rowids: Array, count: Array, nrows: Array) -> None:
    if rowids.shape != (count,):
        raise invalid(f"from_value_rowids got {rowids.size} ids for {count} values. Give one each.")
    wrong = np.flatnonzero((np.diff(rowids, prepend=0) < 0) | (rowids >= nrows))
    if wrong.size:
        raise invalid(
            f"from_value_rowids got id {rowids[wrong[0]]} for value {wrong[0]}. The ids must be in "
            "order, from 0 and below nrows: sort the values by them first, with tl.argsort."
        )


def by_rowids(count: Any, value_rowids: Any, nrows: Any) -> Partition:
    given = as_vector(value_rowids, "value_rowids")
    if isinstance(count, int) and not compatible(given._shape, (count,)):
        raise ValueError(f"value_rowids has shape {given.shape} for {count} values. Give one each.")
    rowids = constants.cast(given, int64)
    needed = logic.maximum(reductions.reduce_max(rowids), -1) + 1
    nrows = needed if nrows is None else _size(nrows, "nrows")
    if isinstance(nrows, int) and rowids._data is not None and (rowids._host()[-1:] >= nrows).any():
        raise ValueError(f"nrows is {nrows}, and the last id is {int(rowids[-1])}. Leave it out.")
    splits = partitions.of_rowids(checked(_check_rowids, rowids, count, nrows), nrows).splits
    return Partition(constants.cast(splits, given._dtype))


def by_width(count: Any, length: Tensor, nrows: Any) -> Partition:
    if length._dtype not in (int32, int64):
        raise ValueError(f"uniform_row_length must be int32 or int64, and is {length._dtype.name}.")
    width = _size(length, "uniform_row_length")
    if nrows is not None:
        nrows = _size(nrows, "nrows")
    else:
        nrows = count // (max(width, 1) if isinstance(width, int) else logic.maximum(width, 1))
    if isinstance(total := nrows * width, int) and isinstance(count, int) and total != count:
        raise ValueError(
            f"{nrows} rows of length {width} hold {total} values, and there are {count}. "
            "Give a length that divides their number."
        )
    splits = by_splits(count, partitions.uniform(nrows, width).splits).splits
    return Partition(constants.cast(splits, length._dtype), width)


def _check_no_gaps(indices: Array) -> None:
    if indices.shape[1] != 2:
        raise invalid(f"from_sparse takes a matrix, and got rank {indices.shape[1]}.")
    rows, columns = indices.T
    wrong = np.flatnonzero(columns != np.arange(len(rows)) - np.searchsorted(rows, rows))
    if wrong.size:
        raise invalid(
            f"from_sparse found a gap before the entry at {indices[wrong[0]].tolist()}. To close the "
            "gaps, use tl.RaggedTensor.from_value_rowids(s.values, s.indices[:, 0])."
        )


def by_entries(sparse: SparseTensor) -> Partition:
    if sparse.shape.rank not in (None, 2):
        raise ValueError(
            f"from_sparse takes a matrix, and got shape {sparse.shape}. Use tl.sparse.reshape."
        )
    indices = checked(_check_no_gaps, checked_indices("from_sparse", sparse, ordered=True))
    nrows = sparse._sizes[0] if sparse.shape[0] is None else sparse.shape[0]
    return partitions.of_rowids(shapes.reshape(indices[:, 0], [-1]), nrows)
