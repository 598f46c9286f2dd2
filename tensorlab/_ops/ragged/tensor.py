"""RaggedTensor: one flat buffer of values, and where each row starts."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NoReturn

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import invalid, public
from tensorlab._core.operand import Operand
from tensorlab._core.pickling import reduced, saved_parts
from tensorlab._core.shape import TensorShape, compatible
from tensorlab._core.tensor import Composite
from tensorlab._kernels import Array
from tensorlab._kernels.target import Layout
from tensorlab._ops import (
    constants,
    gathering,
    joining,
    logic,
    masking,
    rearranging,
    reductions,
    sequences,
    shapes,
    slicing,
)
from tensorlab._ops.ragged import cuts
from tensorlab._ops.sparse.tensor import SparseTensor
from tensorlab._primitives.checks import CHECK_LENGTHS, CHECK_SPLITS
from tensorlab._primitives.plans import check_room
from tensorlab._tensor.tensor import Tensor, convert

MOST_PRINTED = 1000


class _PastTheEnd(IndexError, ValueError):
    """An IndexError, as TensorFlow's is, that is reported like any other bad argument."""


def _assemble(values: Tensor, splits: Tensor) -> "RaggedTensor":
    ragged = object.__new__(RaggedTensor)
    ragged._values, ragged._splits = values, splits
    return ragged


def _with_a_scalar(method: str) -> Any:
    """One of Python's operators, applied to every value."""

    def operator(self: "RaggedTensor", other: Any) -> Any:
        if other is None or (method in ("__eq__", "__ne__") and self._is_symbolic()):
            return NotImplemented
        if isinstance(other, Composite) or convert(other).ndim != 0:
            raise TypeError(
                "A ragged tensor's operators take one scalar. For anything else, work on the "
                "values, as in x.with_values(x.values + y.values), or pad with x.to_tensor()."
            )
        return self.with_values(getattr(self._values, method)(other))

    return operator


class RaggedTensor(Composite):
    """Rows of different lengths. Row ``i`` is ``values[row_splits[i]:row_splits[i + 1]]``.

    Make one with ``tl.ragged.constant``, ``from_row_splits`` or ``from_row_lengths``. Index it by
    a row or a slice of rows. Arithmetic and comparisons with a scalar apply to every value.

    >>> rows = tl.ragged.constant([[1, 2], [], [3, 4, 5]])
    >>> rows.shape, rows.row_splits.numpy()
    (TensorShape([3, None]), array([0, 2, 2, 5]))
    >>> print(rows[2])
    tl.Tensor([3 4 5], shape=(3,), dtype=int32)
    """

    __module__ = "tensorlab"
    __slots__ = ("_splits", "_values")
    _how_to_densify = (
        "Pad it with .to_tensor(), or work on its elements with x.with_values(op(x.values))."
    )
    _values: Tensor
    _splits: Tensor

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
        return _assemble(*cuts.checked(CHECK_SPLITS, values, row_splits, name))

    @classmethod
    @public
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> "RaggedTensor":
        """Cut ``values`` into rows of the given lengths. They are checked whatever ``validate`` is.

        >>> tl.RaggedTensor.from_row_lengths([1, 2, 3], [2, 0, 1])
        <tl.RaggedTensor [[1, 2], [], [3]]>
        """
        values, lengths = cuts.checked(CHECK_LENGTHS, values, row_lengths, name)
        return _assemble(values, cuts.splits_of(lengths))

    @property
    def values(self) -> Tensor:
        """Every row, end to end."""
        return self._values

    @property
    def row_splits(self) -> Tensor:
        """Where each row starts in ``values``, and then where the last one ends."""
        return self._splits

    @property
    def dtype(self) -> DType:
        return self._values._dtype

    @property
    def shape(self) -> TensorShape:
        """The number of rows, ``None`` for the ragged axis, and then the shape of one value."""
        return TensorShape([self._row_count(), None]) + self._values.shape[1:]

    def _row_count(self) -> Any:
        (count,) = self._splits._shape or (None,)
        return None if count is None else count - 1

    @public
    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        """The length of each row. Axis 0 gives the number of rows.

        >>> print(tl.ragged.constant([[1, 2], [], [3]]).row_lengths())
        tl.Tensor([2 0 1], shape=(3,), dtype=int64)
        """
        rank, dtype = self.shape.rank, self._splits._dtype
        if axis not in (0, 1):
            if rank is None or not -rank <= axis < rank:
                raise ValueError(f"Axis {axis} is out of range for shape {self.shape}. Use axis=1.")
            axis %= rank
        if axis == 0:
            return shapes.shape(self._splits, dtype)[0] - 1
        if axis == 1:
            return self._splits[1:] - self._splits[:-1]
        sizes = shapes.shape(self._values, dtype)
        return self.with_values(constants.fill(sizes[: axis - 1], sizes[axis - 1]))

    @public
    def with_values(self, new_values: Any) -> "RaggedTensor":
        """The same rows, holding other values.

        >>> rows = tl.ragged.constant([[1, 2], [3]])
        >>> rows.with_values(rows.values * 10)
        <tl.RaggedTensor [[10, 20], [30]]>
        """
        values = constants.convert_to_tensor(new_values)
        if not compatible(values.shape[:1]._dims, self._values.shape[:1]._dims):
            raise ValueError(
                f"These rows hold {self._values.shape[0]} values, and got shape {values.shape}. "
                "Give one new value for each."
            )
        if (values._shape or (None,))[0] is None:
            return RaggedTensor.from_row_splits(values, self._splits)
        return _assemble(values, self._splits)

    @public
    def to_tensor(
        self, default_value: Any = None, name: str | None = None, shape: Any = None
    ) -> Tensor:
        """A dense tensor, with short rows padded by ``default_value`` (zero unless given).

        ``shape`` pads or crops the first two axes; ``None`` for a size means "as needed".

        >>> print(tl.ragged.constant([[1, 2], [], [3]]).to_tensor(-1))
        tl.Tensor(
        [[ 1  2]
         [-1 -1]
         [ 3 -1]], shape=(3, 2), dtype=int32)
        """
        height, width = self._padded_sizes(shape)
        if isinstance(height, int) and not self._is_symbolic() and isinstance(width, int):
            check_room("to_tensor", Layout((height, width), np.dtype(np.int64)), context.device)
        splits = constants.cast(self._splits, dtypes.int64)
        edges = splits[:, None]
        if shape is not None:  # Rows past the last are empty: they start and end where it ends.
            rows = sequences.range(height + 1, dtype=dtypes.int64)
            edges = gathering.gather(
                edges, logic.minimum(rows, shapes.size(splits, dtypes.int64) - 1)
            )
        places = edges[:-1] + sequences.range(width, dtype=dtypes.int64)
        # The padding is one more value at the end of the buffer, which every empty cell picks.
        table = joining.concat([self._values, self._padding(default_value)], 0)
        return gathering.gather(
            table, masking.where(places < edges[1:], places, splits[-1]), name=name
        )

    def _padding(self, default_value: Any) -> Tensor:
        given = constants.zero(self.dtype) if default_value is None else default_value
        value, inner = convert(given, self.dtype), self._values.shape[1:]
        if None not in (value.ndim, inner.rank) and len(value.shape) > len(inner):
            raise invalid(
                f"to_tensor got a default_value of shape {value.shape}, and each value has shape "
                f"{inner}. Give one value to pad with."
            )
        sizes = shapes.shape(self._values)[1:] if inner.num_elements() is None else inner
        return rearranging.broadcast_to(value, sizes)[None]

    def _padded_sizes(self, shape: Any) -> tuple[Any, Any]:
        wanted: Any = (None, None)
        if isinstance(shape, Operand):
            known = convert(shape)
            if known._data is None:
                sizes = constants.cast(known[:2], dtypes.int64)
                sizes = masking.where(logic.equal(sizes, -1), self._dense_shape()[:2], sizes)
                return sizes[0], sizes[1]
            shape = [None if size == -1 else size for size in known._host().tolist()]
        if shape is not None and (asked := TensorShape(shape)).rank is not None:
            if len(asked) < 2 or not asked[2:].is_compatible_with(self.shape[2:]):
                raise invalid(
                    f"to_tensor got shape {asked} for a ragged tensor of shape {self.shape}. "
                    "Give a size or None for every axis; only the first two can change."
                )
            wanted = asked.as_list()[:2]
        height = self._row_count() if wanted[0] is None else wanted[0]
        return (
            self._dense_shape()[0] if height is None else height,
            self._dense_shape()[1] if wanted[1] is None else wanted[1],
        )

    @public
    def to_sparse(self, name: str | None = None) -> SparseTensor:
        """A sparse tensor with one entry for each element, zeros included.

        >>> tl.ragged.constant([[7, 8], [], [9]]).to_sparse().indices.numpy().tolist()
        [[0, 0], [0, 1], [2, 0]]
        """
        indices = joining.stack(cuts.positions(self._splits), 1)
        if self._values.ndim != 1:
            cells = masking.where(constants.ones_like(self._values, dtypes.bool))
            indices = joining.concat([gathering.gather(indices, cells[:, 0]), cells[:, 1:]], 1)
        return SparseTensor(indices, shapes.reshape(self._values, [-1], name), self._dense_shape())

    def to_list(self) -> list[Any]:
        """The rows as Python lists.

        >>> tl.ragged.constant([[1, 2], [3]]).to_list()
        [[1, 2], [3]]
        """
        return [row.tolist() for row in self._host_rows("to_list")]

    def _is_symbolic(self) -> bool:
        return self._values._data is None or self._splits._data is None

    def _host_rows(self, caller: str) -> list[Array]:
        if self._is_symbolic():
            raise ValueError(
                f"{caller} needs values, and this ragged tensor is part of a graph. "
                "Run it in a session first."
            )
        values = self._values._host()
        return [values[start:stop] for start, stop in pairwise(self._splits._host().tolist())]

    @public
    def __getitem__(self, key: Any) -> Any:
        first, *rest = (key or (...,)) if isinstance(key, tuple) else (key,)
        if first is None or first is ... or isinstance(first, slice):
            if first is None or any(not _is_everything(each) for each in rest):
                raise ValueError(
                    "A ragged tensor is indexed by a row, as in x[2] or x[2, :3], or by a slice of "
                    "rows. To index across rows, pad it first with .to_tensor()."
                )
            return self if first is ... else self._take_rows(first)
        count = self._row_count()
        if isinstance(first, Operand) and convert(first)._data is not None:
            first = convert(first).numpy()
        if (
            isinstance(first, int | np.integer)
            and count is not None
            and not -count <= first < count
        ):
            message = f"Row {first} is out of range for a ragged tensor of {count} rows."
            raise invalid(message) if first < 0 else _PastTheEnd(message)
        if isinstance(first, list | np.ndarray) and np.ndim(first):
            raise TypeError(f"A ragged tensor takes one row or a slice of rows, and got {first}.")
        if isinstance(first, int | np.integer) and not isinstance(first, bool) and count:
            start = int(first) % count  # The slices below would copy all the splits for each row.
            row = self._values[self._splits[start] : self._splits[start + 1]]
        else:
            row = self._values[self._splits[:-1][first] : self._splits[1:][first]]
        return row[tuple(rest)] if rest else row

    def _take_rows(self, picked: slice) -> "RaggedTensor":
        count, bounds = self._row_count(), (picked.start, picked.stop, picked.step)
        if (
            count
            and all(type(each) in (int, type(None)) for each in bounds)
            and picked.step in (None, 1)
        ):
            rows = range(count)[picked]  # Neighbouring rows cost only their own length.
            splits = self._splits[rows.start : rows.start + len(rows) + 1]
            return _assemble(self._values[splits[0] : splits[-1]], splits - splits[0])
        splits = cuts.splits_of(self.row_lengths()[picked])
        owners, places = cuts.positions(splits)
        starts = constants.cast(self._splits[:-1][picked], dtypes.int64)
        return _assemble(
            gathering.gather(self._values, gathering.gather(starts, owners) + places), splits
        )

    def __iter__(self) -> Iterator[Tensor]:
        if self._row_count() is None:
            raise TypeError("The number of rows is unknown until the graph runs, so no loop can.")
        # Each slice's gradient would be as large as all the values.
        if context.recorders and self._splits._data is not None and self._row_count():
            return iter(slicing.split(self._values, np.diff(self._splits)))
        return (self[i] for i in range(self._row_count()))

    __add__, __radd__ = _with_a_scalar("__add__"), _with_a_scalar("__radd__")
    __sub__, __rsub__ = _with_a_scalar("__sub__"), _with_a_scalar("__rsub__")
    __mul__, __rmul__ = _with_a_scalar("__mul__"), _with_a_scalar("__rmul__")
    __truediv__, __rtruediv__ = _with_a_scalar("__truediv__"), _with_a_scalar("__rtruediv__")
    __floordiv__, __mod__ = _with_a_scalar("__floordiv__"), _with_a_scalar("__mod__")
    __pow__ = _with_a_scalar("__pow__")
    __lt__, __le__ = _with_a_scalar("__lt__"), _with_a_scalar("__le__")
    __gt__, __ge__ = _with_a_scalar("__gt__"), _with_a_scalar("__ge__")
    __eq__, __ne__ = _with_a_scalar("__eq__"), _with_a_scalar("__ne__")
    __hash__ = object.__hash__

    def __neg__(self) -> "RaggedTensor":
        return self.with_values(-self._values)

    def __bool__(self) -> NoReturn:
        raise TypeError("A ragged tensor is neither true nor false. Test its .values or .shape.")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NoReturn:
        raise TypeError("A NumPy array cannot be ragged. Use .to_tensor() or .to_list() first.")

    def __repr__(self) -> str:
        if self._is_symbolic():
            return f"tl.RaggedTensor(values={self._values}, row_splits={self._splits})"
        values, splits = self._values._host(), self._splits._host()
        is_long = max(values.size, splits.size) > MOST_PRINTED

        def listed(count: int, show: Any) -> str:
            shown = (0, 1, 2, None, count - 3, count - 2, count - 1)
            picks = shown if is_long and count > 6 else range(count)
            return "[" + ", ".join("..." if i is None else show(i) for i in picks) + "]"

        def text(part: Any) -> str:
            if isinstance(part, np.ndarray):
                return listed(len(part), lambda i: text(part[i]))
            return str(part)

        rows = listed(len(splits) - 1, lambda i: text(values[splits[i] : splits[i + 1]]))
        return f"<tl.RaggedTensor {rows}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(RaggedTensor, *self._components())

    def __setstate__(self, state: tuple[int, Tensor, Tensor]) -> None:
        self._values, self._splits = saved_parts(self, state)

    def _dense_shape(self) -> Tensor:
        """The shape that ``to_tensor`` gives."""
        lengths = constants.cast(self.row_lengths(), dtypes.int64)
        longest = logic.maximum(reductions.reduce_max(lengths, keepdims=True), 0)
        inner = shapes.shape(self._values, dtypes.int64)[1:]
        return joining.concat([shapes.shape(lengths, dtypes.int64), longest, inner], 0)

    def _size(self) -> Tensor:
        return shapes.size(self._values, dtypes.int64)

    def _components(self) -> tuple[Tensor, ...]:
        return self._values, self._splits

    def _with_components(self, *components: Tensor) -> "RaggedTensor":
        return _assemble(*components)


def _is_everything(entry: Any) -> bool:
    return entry is ... or (isinstance(entry, slice) and entry == slice(None))
