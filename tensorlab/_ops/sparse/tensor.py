"""SparseTensor: a list of entries, and the shape that they lie in."""

from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.convert import convert
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import reported
from tensorlab._core.operand import OPERATORS, Operand, binary_operator
from tensorlab._core.pickling import reduced, saved_parts
from tensorlab._core.settings import Late, integers
from tensorlab._core.shape import Shape, TensorShape, compatible, is_known
from tensorlab._core.tensor import Composite, Tensor
from tensorlab._ops import constants, reductions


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
            known = OPERATORS["static"](sizes) if type(sizes) is Late else sizes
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
        if misfit := parts_misfit(self._indices._shape, values._shape, self._sizes._shape):
            raise ValueError(f"with_values {misfit}")
        return assemble(self._indices, values, self._sizes, self._shape, self._known)

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Run a graph's sparse tensor in a session, for its indices, values and dense shape."""
        if self._values._data is not None:
            return self._values.eval()
        return OPERATORS["eval"](self, feed_dict, session)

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

    # maths.py says what these do.
    __mul__ = __rmul__ = binary_operator("sparse_mul")
    __truediv__ = binary_operator("sparse_truediv")
    __add__ = __radd__ = __sub__ = __rsub__ = binary_operator("sparse_shift")

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={self._indices!s}, values={self._values!s}, "
            f"dense_shape={self._sizes!s})"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(SparseTensor, *map(np.asarray, self._components()))

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        SparseTensor.__init__(self, *map(convert, saved_parts(self, state)))


def parts_misfit(indices: Shape, values: Shape, dense_shape: Shape) -> str | None:
    """What is wrong with the shapes of the three parts, if anything."""
    count, rank = indices if indices is not None and len(indices) == 2 else (None, None)
    pairs = (indices, (count, rank)), (values, (count,)), (dense_shape, (rank,))
    if all(compatible(*pair) for pair in pairs):
        return None
    remedy = (
        "For no entries, give indices of tl.zeros([0, rank], tl.int64)."
        if indices == (0,)
        else "Give one row of indices for each value, with one coordinate for each size."
    )
    return (
        f"got indices of shape {indices}, values of shape {values} and a dense_shape of shape "
        f"{dense_shape}, where it needs (n, rank), (n,) and (rank,).\n{remedy}"
    )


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
