"""RaggedTensor: one flat buffer of values, and where each row starts."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.context import context, is_tracer
from tensorlab._core.dtypes import DType, as_dtype, int32, int64
from tensorlab._core.errors import InvalidArgumentError, public, reported
from tensorlab._core.pickling import reduced, saved_parts
from tensorlab._core.shape import TensorShape, compatible
from tensorlab._core.tensor import Composite
from tensorlab._kernels import Array
from tensorlab._ops import constants, gathering, logic, shapes, slicing
from tensorlab._ops.ragged import checking, nested
from tensorlab._ops.ragged.broadcasting import broadcast
from tensorlab._ops.ragged.nested import Nested
from tensorlab._ops.ragged.padding import bounding_shape, padded, unpadded
from tensorlab._ops.ragged.partitions import Partition
from tensorlab._ops.ragged.slicing import indexed
from tensorlab._ops.sparse.tensor import SparseTensor, as_sparse
from tensorlab._tensor.tensor import Tensor, convert


def _in_dtype(x: Nested, dtype: DType) -> Nested:
    cast = [Partition(constants.cast(splits, dtype), width) for splits, width in x.partitions]
    return Nested(x.flat, tuple(cast))


def nested_of(value: Any, hint: DType | None = None) -> Nested:
    """Any tensor as ragged ops see it, with its splits in int64."""
    if isinstance(value, RaggedTensor):
        return _in_dtype(value._nested, int64)
    return Nested(convert(value, hint=hint))


def assembled(x: Nested, row_splits_dtype: Any = int64) -> Any:
    """The reverse: a ragged tensor, or a dense one if no partition is left."""
    if not x.partitions:
        return x.flat
    known = (Partition(splits, w if type(w) is int else None) for splits, w in x.partitions)
    result = object.__new__(RaggedTensor)
    result._nested = _in_dtype(Nested(x.flat, tuple(known)), index_dtype(row_splits_dtype))
    return result


def index_dtype(dtype: Any) -> DType:
    if (found := as_dtype(dtype)) not in (int32, int64):
        raise ValueError(f"Row splits are int32 or int64, and cannot be {found.name}.")
    return found


def splits_dtype(*values: Any) -> DType:
    """The dtype of the row splits that the ragged ones among ``values`` share."""
    found = {each.row_splits._dtype for each in values if isinstance(each, RaggedTensor)}
    if len(found) > 1:
        raise ValueError(
            "These ragged tensors have row splits of int32 and of int64. "
            "Give them one dtype with .with_row_splits_dtype(tl.int64)."
        )
    return found.pop() if found else int64


def elementwise(function: Callable[..., Tensor], *operands: Any) -> Any:
    """``function`` of the flat values, once they are broadcast. Python's numbers stay as they are."""
    hint = next((x.dtype for x in operands[::-1] if isinstance(x, RaggedTensor)), None)
    dtype = splits_dtype(*operands)
    flats, partitions = broadcast([nested_of(x, hint) for x in operands])
    given = (x if np.isscalar(x) else flat for x, flat in zip(operands, flats, strict=True))
    return assembled(Nested(function(*given), partitions), dtype)


def _operator(method: str) -> Any:
    """One of Python's operators, applied to the values."""

    @reported()
    def operator(self: "RaggedTensor", *other: Any) -> Any:
        if any(each is None for each in other):
            return NotImplemented
        return elementwise(getattr(Tensor, method), self, *other)

    return operator


def _cut(values: Any, make: Callable[..., Partition], *arguments: Any) -> "RaggedTensor":
    """``values`` under the partition that ``make`` gives for their number."""
    inner = nested_of(
        values if isinstance(values, Composite) else constants.convert_to_tensor(values)
    )
    if not inner.partitions and inner.flat.ndim == 0:
        raise checking.no_rows_in_a_scalar()
    partition = make(inner.nrows, *arguments)
    result = assembled(Nested(inner.flat, (partition,)), partition.splits._dtype)
    return assembled(inner.under(partition), splits_dtype(values, result))


class RaggedTensor(Composite):
    """Rows of different lengths. Row ``i`` is ``values[row_splits[i]:row_splits[i + 1]]``.

    The values may be ragged in turn, for rows of rows. Make one with ``tl.ragged.constant`` or a
    ``from_`` method. It takes slices, Python's operators, and most ops that make sense for it.

    >>> rows = tl.ragged.constant([[1, 2], [], [3, 4, 5]])
    >>> rows.shape, rows.row_splits.numpy()
    (TensorShape([3, None]), array([0, 2, 2, 5]))
    >>> print(rows[2])
    tl.Tensor([3 4 5], shape=(3,), dtype=int32)
    >>> rows[:, :2] * [[10], [100], [1000]]
    <tl.RaggedTensor [[10, 20], [], [3000, 4000]]>
    """

    __module__ = "tensorlab"
    __slots__ = ("_nested",)
    _how_to_densify = (
        "Pad it with .to_tensor(), or work on its elements with tl.ragged.map_flat_values."
    )
    _nested: Nested

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise ValueError(
            "Make a ragged tensor with tl.ragged.constant, tl.RaggedTensor.from_row_splits or "
            "tl.RaggedTensor.from_row_lengths."
        )

    @classmethod
    @public
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> "RaggedTensor":
        """Cut ``values`` at the offsets in ``row_splits``. They are checked whatever ``validate`` is.

        >>> tl.RaggedTensor.from_row_splits([1, 2, 3], [0, 2, 2, 3])
        <tl.RaggedTensor [[1, 2], [], [3]]>
        """
        return _cut(values, checking.by_splits, row_splits, name)

    @classmethod
    @public
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> "RaggedTensor":
        """Cut ``values`` into rows of the given lengths. They are checked whatever ``validate`` is.

        >>> tl.RaggedTensor.from_row_lengths([1, 2, 3], [2, 0, 1])
        <tl.RaggedTensor [[1, 2], [], [3]]>
        """
        return _cut(values, checking.by_lengths, row_lengths, name)

    @classmethod
    @public
    def from_value_rowids(
        cls,
        values: Any,
        value_rowids: Any,
        nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> "RaggedTensor":
        """Put each value in the row that its id names. The ids must be in order.

        >>> tl.RaggedTensor.from_value_rowids([1, 2, 3], [0, 0, 2], nrows=4)
        <tl.RaggedTensor [[1, 2], [], [3], []]>
        """
        return _cut(values, checking.by_rowids, value_rowids, nrows)

    @classmethod
    @public
    def from_uniform_row_length(
        cls,
        values: Any,
        uniform_row_length: Any,
        nrows: Any = None,
        validate: bool = True,
        name: str | None = None,
    ) -> "RaggedTensor":
        """Cut ``values`` into rows of one length: a uniform axis, which may stand above ragged ones.

        >>> tl.RaggedTensor.from_uniform_row_length(tl.ragged.constant([[1], [2, 3]]), 2).shape
        TensorShape([1, 2, None])
        """
        is_plain = isinstance(uniform_row_length, int)
        width = convert(uniform_row_length, splits_dtype(values) if is_plain else None)
        return _cut(values, checking.by_width, width, nrows)

    @classmethod
    @public
    def from_nested_row_splits(
        cls,
        flat_values: Any,
        nested_row_splits: Any,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """``from_row_splits`` for each ragged axis. The outermost splits come first.

        >>> tl.RaggedTensor.from_nested_row_splits([1, 2, 3], [[0, 2], [0, 1, 3]])
        <tl.RaggedTensor [[[1], [2, 3]]]>
        """
        return _cut_each(flat_values, checking.by_splits, nested_row_splits)

    @classmethod
    @public
    def from_nested_row_lengths(
        cls,
        flat_values: Any,
        nested_row_lengths: Any,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """``from_row_lengths`` for each ragged axis. The outermost lengths come first.

        >>> tl.RaggedTensor.from_nested_row_lengths([1, 2, 3], [[2], [1, 2]])
        <tl.RaggedTensor [[[1], [2, 3]]]>
        """
        return _cut_each(flat_values, checking.by_lengths, nested_row_lengths)

    @classmethod
    @public
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> "RaggedTensor":
        """A dense tensor's rows, cut to ``lengths`` or rid of the ``padding`` at their ends.

        With several ragged axes that applies to the last, unless ``lengths`` has a list for each.

        >>> tl.RaggedTensor.from_tensor([[1, 0, 2], [3, 0, 0]], padding=0)
        <tl.RaggedTensor [[1, 0, 2], [3]]>
        """
        return assembled(unpadded(convert(tensor), lengths, padding, ragged_rank), row_splits_dtype)

    @classmethod
    @public
    def from_sparse(
        cls, st_input: Any, name: str | None = None, row_splits_dtype: Any = dtypes.int64
    ) -> "RaggedTensor":
        """The rows of a sparse matrix, each of which must fill its first columns with no gap.

        >>> tl.RaggedTensor.from_sparse(tl.SparseTensor([[0, 0], [0, 1], [2, 0]], [7, 8, 9], [3, 5]))
        <tl.RaggedTensor [[7, 8], [], [9]]>
        """
        sparse = as_sparse("from_sparse", st_input)
        return assembled(Nested(sparse._values, (checking.by_entries(sparse),)), row_splits_dtype)

    @property
    def values(self) -> Any:
        """Every row, end to end. With several ragged axes, this is ragged too."""
        return assembled(self._nested.below(), self.row_splits._dtype)

    @property
    def flat_values(self) -> Tensor:
        """The dense tensor beneath all the ragged axes."""
        return self._nested.flat

    @property
    def row_splits(self) -> Tensor:
        """Where each row starts in ``values``, and then where the last one ends."""
        return self._nested.partitions[0].splits

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        """The row splits of each ragged axis, the outermost first."""
        return tuple(each.splits for each in self._nested.partitions)

    @property
    def ragged_rank(self) -> int:
        """The number of axes that have row splits."""
        return self._nested.depth

    @property
    def uniform_row_length(self) -> Tensor | None:
        """The length of every row if axis 1 was made uniform, and otherwise ``None``."""
        width = self._nested.partitions[0].width
        return None if width is None else constants.constant(width, self.row_splits._dtype)

    @property
    def dtype(self) -> DType:
        return self.flat_values._dtype

    @property
    def shape(self) -> TensorShape:
        """The size of each axis, with ``None`` for the ragged ones."""
        (count,) = self.row_splits._shape or (None,)
        widths = [each.width for each in self._nested.partitions]
        return TensorShape([count and count - 1, *widths]) + self.flat_values.shape[1:]

    def get_shape(self) -> TensorShape:
        return self.shape

    @public
    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        """The number of rows.

        >>> print(tl.ragged.constant([[1, 2], [], [3]]).nrows())
        tl.Tensor(3, shape=(), dtype=int64)
        """
        return shapes.size(self.row_splits, out_type or self.row_splits._dtype) - 1

    @public
    def row_starts(self, name: str | None = None) -> Tensor:
        """Where each row starts in ``values``."""
        return self.row_splits[:-1]

    @public
    def row_limits(self, name: str | None = None) -> Tensor:
        """Where each row ends in ``values``."""
        return self.row_splits[1:]

    @public
    def value_rowids(self, name: str | None = None) -> Tensor:
        """The row of each of the ``values``.

        >>> print(tl.ragged.constant([[1, 2], [], [3]]).value_rowids())
        tl.Tensor([0 0 2], shape=(3,), dtype=int64)
        """
        return constants.cast(nested_of(self).partitions[0].rowids(), self.row_splits._dtype)

    @public
    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        """The length of each row along ``axis``. Axis 0 gives the number of rows.

        >>> print(tl.ragged.constant([[1, 2], [], [3]]).row_lengths())
        tl.Tensor([2 0 1], shape=(3,), dtype=int64)
        """
        x, dtype = self._nested, self.row_splits._dtype
        axis = x.axis(axis)
        if axis == 0:
            return self.nrows()
        if axis <= x.depth:
            return assembled(
                Nested(x.partitions[axis - 1].lengths, x.partitions[: axis - 1]), dtype
            )
        sizes, at = shapes.shape(x.flat, dtype), axis - x.depth
        return assembled(x.holding(constants.fill(sizes[:at], sizes[at])), dtype)

    @public
    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor, ...]:
        """The row lengths of each ragged axis, the outermost first."""
        return tuple(each.lengths for each in self._nested.partitions)

    @public
    def bounding_shape(
        self, axis: Any = None, name: str | None = None, out_type: Any = None
    ) -> Tensor:
        """The smallest dense shape that holds every row, or its sizes at ``axis``.

        >>> print(tl.ragged.constant([[1, 2], [], [3]]).bounding_shape())
        tl.Tensor([3 2], shape=(2,), dtype=int64)
        """
        sizes = bounding_shape(nested_of(self))
        sizes = constants.cast(sizes, out_type or self.row_splits._dtype)
        return sizes if axis is None else gathering.gather(sizes, axis)

    @public
    def with_values(self, new_values: Any) -> "RaggedTensor":
        """The same rows, holding other values.

        >>> rows = tl.ragged.constant([[1, 2], [3]])
        >>> rows.with_values(rows.values * 10)
        <tl.RaggedTensor [[10, 20], [30]]>
        """
        is_ragged = isinstance(new_values, RaggedTensor)
        values = new_values if is_ragged else constants.convert_to_tensor(new_values)
        old, new = self.values.shape[:1], values.shape[:1]
        if not compatible(new._dims, old._dims):
            raise ValueError(
                f"These rows hold {old[0]} values, and got shape {values.shape}. "
                "Give one new value for each."
            )
        inner, partition = nested_of(values), self._nested.partitions[0]
        if new[0] is None:
            partition = checking.by_splits(inner.nrows, partition.splits)._replace(
                width=partition.width
            )
        return assembled(inner.under(partition), splits_dtype(self, values))

    @public
    def with_flat_values(self, new_values: Any) -> "RaggedTensor":
        """The same rows on every ragged axis, holding other flat values."""
        deeper = self.ragged_rank > 1
        return self.with_values(self.values.with_flat_values(new_values) if deeper else new_values)

    @public
    def with_row_splits_dtype(self, dtype: Any) -> "RaggedTensor":
        """The same tensor, with its row splits in int32 or int64."""
        return assembled(self._nested, dtype)

    @public
    def merge_dims(self, outer_axis: int, inner_axis: int) -> Any:
        """The axes from ``outer_axis`` to ``inner_axis``, both included, as one.

        >>> tl.ragged.constant([[[1, 2], [3]], [[4]]]).merge_dims(1, 2)
        <tl.RaggedTensor [[1, 2, 3], [4]]>
        """
        x = nested_of(self)
        outer, inner = x.axis(outer_axis), x.axis(inner_axis)
        if outer > inner:
            raise ValueError(f"merge_dims got axes {outer} and {inner}. Give the outer one first.")
        for _ in range(outer, inner):
            x = nested.merged(x, outer)
        return assembled(x, self.row_splits._dtype)

    @public
    def to_tensor(
        self, default_value: Any = None, name: str | None = None, shape: Any = None
    ) -> Tensor:
        """A dense tensor, with short rows padded by ``default_value`` (zero unless given).

        ``shape`` pads or crops the first axis and the ragged ones; ``None`` means "as needed".

        >>> print(tl.ragged.constant([[1, 2], [], [3]]).to_tensor(-1))
        tl.Tensor(
        [[ 1  2]
         [-1 -1]
         [ 3 -1]], shape=(3, 2), dtype=int32)
        """
        return padded(nested_of(self), default_value, shape, name)

    @public
    def to_sparse(self, name: str | None = None) -> SparseTensor:
        """A sparse tensor with one entry for each element, zeros included.

        >>> tl.ragged.constant([[7, 8], [], [9]]).to_sparse().indices.numpy().tolist()
        [[0, 0], [0, 1], [2, 0]]
        """
        x = nested_of(self)
        values = shapes.reshape(x.flat, [-1], name)
        return SparseTensor(nested.coordinates(x), values, bounding_shape(x))

    def to_list(self) -> list[Any]:
        """The rows as Python lists.

        >>> tl.ragged.constant([[1, 2], [3]]).to_list()
        [[1, 2], [3]]
        """
        rows = self._host_values("to_list").tolist()
        for splits in reversed(self.nested_row_splits):
            rows = [rows[start:stop] for start, stop in pairwise(splits._host().tolist())]
        return rows

    def numpy(self) -> Array:
        """A copy as an array of arrays. An axis whose rows are of one length is an ordinary one.

        >>> tl.ragged.constant([[1, 2], [3]]).numpy()
        array([array([1, 2], dtype=int32), array([3], dtype=int32)], dtype=object)
        """
        rows = self._host_values("numpy").copy()
        for splits in reversed(self.nested_row_splits):
            edges = splits._host()
            lengths = np.diff(edges)
            if (lengths == (longest := lengths.max(initial=0))).all():
                rows = rows.reshape(len(lengths), longest, *rows.shape[1:])
            else:
                rows = np.fromiter(np.split(rows, edges[1:-1]), object)
        return rows

    def _is_symbolic(self) -> bool:
        return any(part._data is None for part in self._components())

    def _host_values(self, caller: str) -> Array:
        if self._is_symbolic():
            raise ValueError(
                f"{caller} needs values, and this ragged tensor is part of a graph. "
                "Run it in a session first."
            )
        return self.flat_values._host()

    @public
    def __getitem__(self, key: Any) -> Any:
        return assembled(indexed(nested_of(self), key), self.row_splits._dtype)

    def __iter__(self) -> Iterator[Any]:
        count = self._nested.nrows
        if not isinstance(count, int):
            raise TypeError("The number of rows is unknown until the graph runs, so no loop can.")
        # Each slice's gradient would be as large as all the values.
        if context.recorders and count and self.ragged_rank == 1 and not self._is_symbolic():
            return iter(slicing.split(self.flat_values, np.diff(self.row_splits)))
        return (self[i] for i in range(count))

    __add__, __radd__ = _operator("__add__"), _operator("__radd__")
    __sub__, __rsub__ = _operator("__sub__"), _operator("__rsub__")
    __mul__, __rmul__ = _operator("__mul__"), _operator("__rmul__")
    __truediv__, __rtruediv__ = _operator("__truediv__"), _operator("__rtruediv__")
    __floordiv__, __rfloordiv__ = _operator("__floordiv__"), _operator("__rfloordiv__")
    __mod__, __rmod__ = _operator("__mod__"), _operator("__rmod__")
    __pow__, __rpow__ = _operator("__pow__"), _operator("__rpow__")
    __and__, __rand__ = _operator("__and__"), _operator("__rand__")
    __or__, __ror__ = _operator("__or__"), _operator("__ror__")
    __xor__, __rxor__ = _operator("__xor__"), _operator("__rxor__")
    __lt__, __le__ = _operator("__lt__"), _operator("__le__")
    __gt__, __ge__ = _operator("__gt__"), _operator("__ge__")
    __neg__, __abs__ = _operator("__neg__"), _operator("__abs__")
    __invert__ = _operator("__invert__")
    __hash__ = object.__hash__

    def _compare(self, function: Callable[..., Tensor], other: Any, when_unlike: bool) -> Any:
        # A graph's tensors compare by identity, so that they can be the keys of a feed.
        graphs = [part.graph for part in self._components() if part._data is None]  # type: ignore[attr-defined]
        if other is None or isinstance(other, SparseTensor) or not all(map(is_tracer, graphs)):
            return NotImplemented
        try:
            return elementwise(function, self, other)
        except InvalidArgumentError as error:
            if error._about_dtype:
                raise
            return when_unlike

    @reported()
    def __eq__(self, other: object) -> Any:
        return self._compare(logic.equal, other, when_unlike=False)

    @reported()
    def __ne__(self, other: object) -> Any:
        return self._compare(logic.not_equal, other, when_unlike=True)

    def __bool__(self) -> NoReturn:
        raise TypeError("A ragged tensor is neither true nor false. Test its .values or .shape.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("A NumPy array cannot be ragged. Use .to_tensor() or .to_list() first.")

    def __repr__(self) -> str:
        if self._is_symbolic():
            return f"tl.RaggedTensor(values={self.values}, row_splits={self.row_splits})"
        return f"<tl.RaggedTensor {_text(self.numpy())}>"

    def __reduce__(self) -> tuple[Any, ...]:
        width = self._nested.partitions[0].width
        return reduced(RaggedTensor, self.values, self.row_splits, *[width] * (width is not None))

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        values, *partition = saved_parts(self, state)
        inner = values._nested if isinstance(values, RaggedTensor) else Nested(values)
        self._nested = inner.under(Partition(*partition))

    @property
    def _stored(self) -> Tensor:
        return self.flat_values

    def _with_stored(self, stored: Any) -> "RaggedTensor":
        return self.with_flat_values(stored)

    def _size(self) -> Tensor:
        return shapes.size(self.flat_values, int64)

    def _components(self) -> tuple[Tensor, ...]:
        return self.flat_values, *self.nested_row_splits

    def _with_components(self, *components: Tensor) -> "RaggedTensor":
        flat, *splits = components
        partitions = map(Partition, splits, self._structure()[1:])
        return assembled(Nested(flat, tuple(partitions)), splits[0]._dtype)

    def _structure(self) -> Any:
        return RaggedTensor, *(each.width for each in self._nested.partitions)


def _text(value: Any) -> str:
    """NumPy lays the rows out, and cuts long ones short."""
    if not isinstance(value, np.ndarray):
        return str(value)
    if not value.size:
        return str(value.tolist())
    return np.array2string(value, separator=", ", formatter={"all": _text})


def _cut_each(values: Any, make: Callable[..., Partition], each_axis: Sequence[Any]) -> Any:
    if not isinstance(each_axis, list | tuple):
        raise TypeError(
            f"This takes a list with one vector for each ragged axis, and got a "
            f"{type(each_axis).__name__}. For one axis, put it in a list."
        )
    for vector in reversed(each_axis):
        values = _cut(values, make, vector)
    return values
