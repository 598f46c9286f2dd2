"""The shape of a ragged tensor, which is its row partitions and the shape of its flat values."""

import warnings
from typing import Any

import numpy as np

from tensorlab._core.dtypes import DType, int32, int64
from tensorlab._core.errors import invalid, reported
from tensorlab._kernels import Array
from tensorlab._ops import constants, rearranging, reductions, shapes
from tensorlab._ops.ragged import checking
from tensorlab._ops.ragged.broadcasting import broadcast
from tensorlab._ops.ragged.nested import Nested, flat_sizes
from tensorlab._ops.ragged.partitions import Partition, as_vector, common, of_lengths, uniform
from tensorlab._ops.ragged.tensor import assembled, index_dtype, nested_of
from tensorlab._tensor.settings import integers
from tensorlab._tensor.tensor import Tensor


class RowPartition:
    """How a run of values is cut into rows.

    >>> tl.experimental.RowPartition.from_row_lengths([2, 0, 1])
    tl.RowPartition(row_splits=[0 2 2 3])
    """

    __module__ = "tensorlab.experimental"
    _partition: Partition

    @classmethod
    def _of(cls, partition: Partition) -> "RowPartition":
        result = object.__new__(cls)
        result._partition = partition
        return result

    @classmethod
    @reported()
    def from_row_lengths(cls, row_lengths: Any) -> "RowPartition":
        """Rows of these lengths."""
        lengths = as_vector(row_lengths, "row_lengths")
        count = constants.cast(reductions.reduce_sum(lengths), int64)
        return cls._of(checking.by_lengths(count, lengths))

    @classmethod
    @reported()
    def from_row_splits(cls, row_splits: Any) -> "RowPartition":
        """Rows that start at these offsets. The last says where the last row ends."""
        splits = as_vector(row_splits, "row_splits")
        return cls._of(checking.by_splits(constants.cast(splits[-1], int64), splits))

    def row_splits(self) -> Tensor:
        """Where each row starts, and then where the last one ends."""
        return self._partition.splits

    def row_lengths(self) -> Tensor:
        """The length of each row."""
        return self._partition.lengths

    def __repr__(self) -> str:
        splits = self.row_splits()
        return f"tl.RowPartition(row_splits={splits if splits._data is None else splits.numpy()})"


class DynamicRaggedShape:
    """What ``tl.shape`` gives for a ragged tensor: a size for each axis, or a length for each row.

    ``zeros``, ``ones``, ``fill``, ``reshape`` and ``broadcast_to`` take one. For the shape that
    padding would give, use the tensor's ``bounding_shape()``.

    >>> shape = tl.shape(tl.ragged.constant([[1, 2], [], [3]]))
    >>> shape
    <DynamicRaggedShape lengths=[3, (2, 0, 1)] num_row_partitions=1>
    >>> tl.fill(shape, 7)
    <tl.RaggedTensor [[7, 7], [], [7]]>
    """

    __module__ = "tensorlab.experimental"
    _partitions: tuple[Partition, ...]
    _inner: list[Any]  # The flat values' sizes. Those that a graph does not know are tensors.
    _dtype: DType

    @reported()
    def __init__(self, row_partitions: Any, inner_shape: Any, dtype: Any = None) -> None:
        self._dtype = index_dtype(dtype or int64)
        self._inner = list(constants.cast(as_vector(inner_shape, "inner_shape"), int64))
        self._inner = [size if size._data is None else int(size) for size in self._inner]
        if len(self._inner) < bool(row_partitions):
            raise ValueError("inner_shape starts with the number of flat values, and is empty.")
        self._partitions = ()
        for each in reversed(row_partitions):
            splits, width = each._partition
            splits = checking.by_splits(self._sizes()[0], constants.cast(splits, int64)).splits
            self._partitions = (Partition(splits, width), *self._partitions)

    @classmethod
    def _of(cls, partitions: Any, inner: list[Any], dtype: DType) -> "DynamicRaggedShape":
        result = object.__new__(cls)
        result._partitions, result._inner, result._dtype = tuple(partitions), inner, dtype
        return result

    @classmethod
    @reported()
    def from_lengths(
        cls, lengths: Any, num_row_partitions: int | None = None, dtype: Any = int64
    ) -> "DynamicRaggedShape":
        """From an int for each uniform axis, and a tuple of row lengths for each ragged one."""
        if not all(isinstance(each, int | tuple) for each in lengths):
            raise ValueError(f"from_lengths takes ints and tuples of ints, and got {lengths}.")
        ragged = [axis for axis, each in enumerate(lengths) if isinstance(each, tuple)]
        depth = max([num_row_partitions or 0, *ragged])
        if 0 in ragged or (depth and depth >= len(lengths)):
            raise ValueError("Only the axes after the first can have row partitions.")
        partitions, count = [], lengths[0] if lengths else None
        for each in lengths[1 : depth + 1]:
            if isinstance(each, tuple) and len(each) != count:
                raise ValueError(f"from_lengths got {len(each)} lengths for {count} rows.")
            is_uniform = isinstance(each, int)
            row = uniform(count, each) if is_uniform else of_lengths(as_vector(each, "lengths"))
            partitions.append(RowPartition._of(row))
            count = count * each if is_uniform else sum(each)
        return cls(partitions, [count, *lengths[depth + 1 :]] if lengths else [], dtype)

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def rank(self) -> int:
        return len(self._partitions) + len(self._inner)

    @property
    def num_row_partitions(self) -> int:
        return len(self._partitions)

    @property
    def row_partitions(self) -> tuple[RowPartition, ...]:
        """One for each partitioned axis, the outermost first."""
        return tuple(
            RowPartition._of(Partition(constants.cast(splits, self._dtype), width))
            for splits, width in self._partitions
        )

    @property
    def inner_shape(self) -> Tensor:
        """The shape of the flat values."""
        return constants.cast(constants.convert_to_tensor(self._inner, int64), self._dtype)

    def _sizes(self) -> list[Any]:
        """With ``None`` for a ragged axis."""
        if not self._partitions:
            return self._inner
        widths = [each.width for each in self._partitions]
        return [self._partitions[0].nrows, *widths, *self._inner[1:]]

    def static_lengths(self, ragged_lengths: bool = True) -> list[Any]:
        """What ``from_lengths`` takes, with ``None`` for whatever a graph does not know."""
        lengths: list[Any] = [size if isinstance(size, int) else None for size in self._sizes()]
        for axis, (splits, width) in enumerate(self._partitions, 1):
            if ragged_lengths and width is None and splits._data is not None:
                lengths[axis] = tuple(np.diff(splits).tolist())
        return lengths

    @reported()
    def __getitem__(self, key: int | slice) -> Any:
        sizes = self._sizes()
        if isinstance(key, slice):
            start, stop, step = key.indices(self.rank)
            if (start, step) == (0, 1) and stop > 1 and self._partitions:
                above, below = self._partitions[: stop - 1], self._partitions[stop - 1 :]
                inner = [below[0].nrows] if below else self._inner[: stop - len(above)]
                return self._of(above, inner, self._dtype)
            return self._of(
                (), [self._size(axis) for axis in range(start, stop, step)], self._dtype
            )
        if not -len(sizes) <= key < len(sizes):
            raise IndexError(f"Axis {key} is out of range for a shape of rank {len(sizes)}.")
        return constants.cast(constants.convert_to_tensor(self._size(key), int64), self._dtype)

    def _size(self, axis: int) -> Any:
        if (size := self._sizes()[axis]) is None:
            raise ValueError(
                f"Index {axis} is not uniform: that axis is ragged. For its longest row use "
                f"x.bounding_shape({axis}), and for every row x.row_lengths({axis})."
            )
        return size

    def numpy(self) -> Array:
        """The bounding shape, with a warning, for programs that took ``tl.shape`` to be that."""
        message = "This pads a ragged shape to its longest rows. Use x.bounding_shape() for that."
        warnings.warn(message, stacklevel=2)
        sizes = (max(n, default=0) if type(n) is tuple else n for n in self.static_lengths())
        return np.array(list(sizes), self._dtype._numpy)

    def __repr__(self) -> str:
        count = self.num_row_partitions
        return f"<DynamicRaggedShape lengths={self.static_lengths()} num_row_partitions={count}>"

    def _holding(self, flat: Tensor) -> Any:
        return assembled(Nested(flat, self._partitions), self._dtype)


def shape(input: Any, out_type: Any, name: str | None) -> DynamicRaggedShape:
    x = nested_of(input)
    return DynamicRaggedShape._of(x.partitions, flat_sizes(x), index_dtype(out_type or int32))


def rank(input: Any, name: str | None) -> Tensor:
    x = nested_of(input)
    return shapes.rank(x.flat, name) + x.depth


def _as_ragged_shape(value: Any) -> DynamicRaggedShape:
    if isinstance(value, DynamicRaggedShape):
        return value
    return DynamicRaggedShape._of((), integers(value, "The shape"), int64)


def fill(dims: Any, value: Any, name: str | None, layout: Any) -> Any:
    target = _as_ragged_shape(dims)
    return target._holding(constants.fill(target._inner, value, name, layout))


def reshape(tensor: Any, shape: Any, name: str | None) -> Any:
    target = _as_ragged_shape(shape)
    return target._holding(shapes.reshape(nested_of(tensor).flat, target._inner, name))


def broadcast_to(input: Any, shape: Any, name: str | None) -> Any:
    target, x = _as_ragged_shape(shape), nested_of(input)
    model = Nested(constants.zeros(target._inner, "bool"), target._partitions)
    if x.rank > model.rank or x.depth > model.depth:
        raise invalid("broadcast_to cannot drop an axis, or make a ragged one dense.")
    (flat, _), partitions = broadcast([x, model])
    same = tuple(map(common, target._partitions, partitions))
    stretched = rearranging.broadcast_to(flat, target._inner, name)
    return assembled(Nested(stretched, same), target._dtype)
