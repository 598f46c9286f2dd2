"""SparseTensor: a list of entries, and the shape that they lie in."""

from typing import Any, NoReturn

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import invalid, reported
from tensorlab._core.op import SymbolicSetting
from tensorlab._core.operand import Operand
from tensorlab._core.pickling import reduced, saved_parts
from tensorlab._core.rules import NUMBERS, check_kind
from tensorlab._core.shape import Shape, TensorShape, is_known
from tensorlab._core.tensor import Composite
from tensorlab._kernels import Sizes
from tensorlab._ops import constants, gathering, logic, reductions, shapes
from tensorlab._ops.sparse.sizes import as_tensor, planned
from tensorlab._primitives.checks import CHECK_DIVISOR
from tensorlab._primitives.sparse.entries import check_entries, parts_misfit
from tensorlab._tensor.settings import integers
from tensorlab._tensor.tensor import Tensor, apply, convert, true_divide


class SparseTensor(Composite):
    """A tensor that is zero except for ``values[i]`` at each ``indices[i]``.

    ``indices`` has one row of coordinates for each value. They may come in any order and may
    repeat; they are checked against ``dense_shape`` by the first op that uses them. ``*`` and
    ``/`` scale the values by a number, or by a dense tensor that broadcasts to the shape.

    >>> s = tl.SparseTensor([[0, 1], [1, 2]], [5, 7], dense_shape=[2, 3])
    >>> print(tl.sparse.to_dense(s * 10))
    tl.Tensor(
    [[ 0 50  0]
     [ 0  0 70]], shape=(2, 3), dtype=int32)
    """

    __module__ = "tensorlab"
    __slots__ = ("__weakref__", "_indices", "_known", "_shape", "_sizes", "_values")
    _how_to_densify = (
        "Use the ops in tl.sparse, such as sparse_dense_matmul, or tl.sparse.to_dense if it fits."
    )
    _indices: Tensor
    _values: Tensor
    _sizes: Tensor
    _shape: Shape
    # What has been found out about the indices. Tensors that differ only in values share it.
    _known: dict[Any, Any]

    @reported("SparseTensor")
    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        if isinstance(indices, Operand) and indices._dtype is not dtypes.int64:
            raise TypeError(
                f"SparseTensor takes int64 indices, and got {indices._dtype.name}. "
                "Convert them with tl.cast(indices, tl.int64)."
            )
        self._indices = constants.convert_to_tensor(indices, dtypes.int64, name="indices")
        self._values = constants.convert_to_tensor(values, name="values")
        self._sizes = constants.convert_to_tensor(dense_shape, dtypes.int64, name="dense_shape")
        shapes = [part._shape for part in self._components()]
        if misfit := parts_misfit(*shapes):
            not_a_list = self._sizes._data is not None and self._sizes.ndim != 1
            raise (TypeError if not_a_list else ValueError)(f"SparseTensor {misfit}")
        if self._sizes._data is not None:
            self._shape = tuple(self._sizes._host().tolist())
        else:
            rank = shapes[0] and shapes[0][1]
            sizes = integers(self._sizes, "dense_shape")
            known = sizes.tensor._static_setting(sizes) if type(sizes) is SymbolicSetting else sizes
            self._shape = (None,) * rank if known is None and rank is not None else known
        if any(size is not None and size < 0 for size in self._shape or ()):
            raise ValueError(
                f"SparseTensor got dense_shape {list(self._shape)}, and a size cannot be "
                "negative. Give each size in full."
            )
        self._known = {}

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> "SparseTensor":
        """A sparse tensor from another, or from the tuple of arrays that a session returns.

        >>> tl.SparseTensor.from_value(tl.sparse.eye(2)).shape
        TensorShape([2, 2])
        """
        value = as_sparse("from_value", sparse_tensor_value)
        return cls(*value._components())

    @property
    def indices(self) -> Tensor:
        return self._indices

    @property
    def values(self) -> Tensor:
        return self._values

    @property
    def dense_shape(self) -> Tensor:
        return self._sizes

    @property
    def dtype(self) -> DType:
        return self._values._dtype

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._shape)

    def get_shape(self) -> TensorShape:
        return self.shape

    def with_values(self, new_values: Any) -> "SparseTensor":
        """The same indices with other values, of any dtype.

        >>> print(tl.sparse.eye(2).with_values([3, 4]).values)
        tl.Tensor([3 4], shape=(2,), dtype=int32)
        """
        values = constants.convert_to_tensor(new_values, name="values")
        shapes = self._indices._shape, values._shape, self._sizes._shape
        if values._shape != self._values._shape and (misfit := parts_misfit(*shapes)):
            raise ValueError(f"with_values {misfit}")
        return assemble(self._indices, values, self._sizes, self._shape, self._known)

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Run a graph's sparse tensor in a session, for its indices, values and dense shape."""
        if self._values._data is not None:
            return self._values.eval()
        return self._values._evaluate(self, feed_dict, session)  # type: ignore[attr-defined]

    def _dense_shape(self) -> Tensor:
        return self._sizes

    def _size(self) -> Tensor:
        if is_known(self._shape):
            return constants.constant(self.shape.num_elements(), dtypes.int64)
        return reductions.reduce_prod(self._sizes)

    def _components(self) -> tuple[Tensor, ...]:
        return self._indices, self._values, self._sizes

    def _with_components(self, *components: Tensor) -> "SparseTensor":
        result = SparseTensor(*components)
        if result._sizes._data is None:
            result._shape = self._shape
        return result

    def _structure(self) -> Any:
        return SparseTensor, self._shape

    @reported()
    def __mul__(self, other: Any) -> "SparseTensor":
        return _scale("multiply", self, other)

    __rmul__ = __mul__

    @reported()
    def __truediv__(self, other: Any) -> "SparseTensor":
        return _scale("divide", self, other)

    @reported()
    def __add__(self, other: Any) -> NoReturn:
        raise TypeError(
            f"unsupported operand type(s) for + or -: 'SparseTensor' and {type(other).__name__!r}.\n"
            "Adding to every element would leave no zeros. Use tl.sparse.add for two tensors,\n"
            "or tl.sparse.map_values(tl.add, s, 1) to change only the stored values."
        )

    __radd__ = __sub__ = __rsub__ = __add__

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self._indices!s}, values={self._values!s}, "
            f"dense_shape={self._sizes!s})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(SparseTensor, *map(np.asarray, self._components()))

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        SparseTensor.__init__(self, *map(convert, saved_parts(self, state)))


def assemble(
    indices: Tensor, values: Tensor, sizes: Tensor, shape: Shape, known: dict[Any, Any]
) -> SparseTensor:
    """A sparse tensor from parts that are known to fit."""
    result = object.__new__(SparseTensor)
    result._indices, result._values, result._sizes = indices, values, sizes
    result._shape, result._known = shape, known
    return result


def is_sparse(value: Any) -> bool:
    return isinstance(value, SparseTensor) or (
        isinstance(value, tuple) and hasattr(value, "dense_shape")
    )


def as_sparse(op: str, value: Any) -> SparseTensor:
    if isinstance(value, SparseTensor):
        return value
    if is_sparse(value):
        return SparseTensor(value.indices, value.values, value.dense_shape)
    raise TypeError(
        f"{op} takes a SparseTensor, and got a {type(value).__name__}. Make one with "
        "tl.sparse.from_dense, tl.sparse.from_scipy or tl.SparseTensor."
    )


INSIDE = "inside"  # In a sparse tensor's `_known`: its indices have been found inside its shape.
SORTED = "sorted"  # And in order too.
ORDERED = "ordered"  # And in order, with no repeats.


def sizes_of(sparse: SparseTensor) -> Any:
    """The dense shape, as a setting."""
    return sparse._shape if is_known(sparse._shape) else integers(sparse._sizes, "dense_shape")


def is_eager(sparse: SparseTensor) -> bool:
    return not (
        context.graph is not None
        or sparse._indices._data is None
        or sparse._values._data is None
        or sparse._sizes._data is None
    )


def checked_indices(op: str, sparse: SparseTensor, ordered: bool = False) -> Tensor:
    """The indices, once they are known to lie inside the shape. Errors name ``op``."""
    eager = is_eager(sparse)
    if eager and (ORDERED if ordered else INSIDE) in sparse._known:
        return sparse._indices
    settings = {"sizes": sizes_of(sparse), "ordered": ordered}
    indices = apply(check_entries(op), (sparse._indices, sparse._values), None, settings)
    if eager:
        sparse._known |= dict.fromkeys((INSIDE, ORDERED) if ordered else (INSIDE,), True)
    return indices


def _lined_up(sizes: Sizes, dense: Sizes) -> Any:
    """The dense operand's shape, with as many axes as the sparse one's."""
    padded = (1,) * (len(sizes) - len(dense)) + dense
    if len(padded) > len(sizes) or any(
        n not in (1, size) for n, size in zip(padded, sizes, strict=True)
    ):
        raise invalid(
            f"A sparse tensor of shape {sizes} cannot be scaled by shape {dense}. Only the dense "
            "side broadcasts: from the right, each of its sizes must match or be 1."
        )
    return padded


def _scale(op: str, sparse: SparseTensor, other: Any) -> SparseTensor:
    if is_sparse(other):
        raise ValueError(
            f"{op} got two sparse tensors, and one must be dense. If they have the same indices, "
            f"use tl.sparse.map_values(tl.{op}, a, b)."
        )
    factor = convert(other, sparse.dtype)
    check_kind(op, sparse.dtype, NUMBERS)
    indices = checked_indices(op, sparse)
    if factor._shape != ():
        sizes = planned(
            _lined_up, sizes_of(sparse), shapes.size_setting(factor), length=sparse.shape.rank
        )
        places = logic.minimum(indices, as_tensor(sizes) - 1)  # 0 along an axis that stretches.
        factor = gathering.picked(shapes.reshape(factor, sizes), places)
    if op == "multiply":
        return sparse.with_values(sparse._values * factor)
    divisor = factor if sparse._values._shape == (0,) else apply(CHECK_DIVISOR, (factor,))
    return sparse.with_values(true_divide(sparse._values, divisor))
