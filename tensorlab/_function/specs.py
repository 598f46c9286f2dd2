"""Specs: what is known of a function's arguments before there are any."""

from typing import Any, Self

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.operand import Operand
from tensorlab._core.shape import Shape, TensorShape, compatible
from tensorlab._function.tracer import Tracer
from tensorlab._ops.ragged.tensor import RaggedTensor
from tensorlab._ops.sparse.tensor import SparseTensor, assemble


class Spec:
    _signature = None  # Unlike a tensor, it is the key of no call.
    _kind: type  # Of the values that it stands for.

    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self._shape, self._dtype = TensorShape(shape)._dims, as_dtype(dtype)

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._shape)

    @property
    def dtype(self) -> DType:
        return self._dtype

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether one tensor could fit both this and the other."""
        other: Any = spec_or_value
        if not isinstance(spec_or_value, type(self) | self._kind):
            return False
        return self._dtype is other.dtype and compatible(self._shape, other.shape._dims)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((self._shape, self._dtype))

    def __repr__(self) -> str:
        rest = "".join(f", {key[1:]}={value!r}" for key, value in list(vars(self).items())[1:])
        return f"{type(self).__name__}(shape={self.shape}{rest})"


class TensorSpec(Spec):
    """A shape and a dtype, which stand for any tensor that has them. ``None`` is any size.

    >>> spec = tl.TensorSpec([None, 2], tl.int32)
    >>> spec.is_compatible_with(tl.constant([[1, 2], [3, 4]]))
    True
    """

    __module__ = "tensorlab"
    _kind = Operand

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        super().__init__(shape, dtype)
        self._name = name

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> Self:
        """The spec that ``tensor`` has."""
        if not isinstance(tensor, Operand):
            raise ValueError(f"from_tensor takes a tensor, and got a {type(tensor).__name__}.")
        return cls(tensor.shape, tensor._dtype, name)  # type: ignore[attr-defined]

    @classmethod
    def from_spec(cls, spec: "TensorSpec", name: str | None = None) -> Self:
        """The same spec, perhaps under another name."""
        return cls(spec.shape, spec.dtype, name or spec.name)

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether one tensor could fit both this and the other."""
        return super().is_compatible_with(spec_or_tensor)

    @property
    def name(self) -> str | None:
        return self._name


class SparseTensorSpec(Spec):
    """Stands for any sparse tensor of this dense shape and dtype.

    >>> tl.SparseTensorSpec([None, 2]).is_compatible_with(tl.sparse.eye(2))
    True
    """

    __module__ = "tensorlab"
    _kind = SparseTensor

    def _example(self, blank: Any) -> SparseTensor:
        rank = self.shape.rank
        indices, sizes = blank((None, rank), dtypes.int64), blank((rank,), dtypes.int64)
        return assemble(indices, blank((None,), self._dtype), sizes, self._shape, {})


class RaggedTensorSpec(Spec):
    """Stands for any ragged tensor like this. By default, all axes but the first are ragged.

    >>> tl.RaggedTensorSpec([None, None], tl.int32).is_compatible_with(tl.ragged.constant([[1], []]))
    True
    """

    __module__ = "tensorlab"
    _kind = RaggedTensor

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
        flat_values_spec: None = None,
    ) -> None:
        if flat_values_spec is not None:
            raise ValueError(
                "flat_values_spec= is for TensorFlow's extension types, which tensorlab lacks. "
                "Give shape and dtype instead."
            )
        super().__init__(shape, dtype)
        rank = self.shape.rank
        if ragged_rank is None and rank is None:
            raise ValueError(
                "RaggedTensorSpec needs a shape, such as [None, None], or a ragged_rank."
            )
        self._ragged_rank = len(self._shape) - 1 if ragged_rank is None else ragged_rank
        if self._ragged_rank < 0 or (rank is not None and self._ragged_rank >= rank):
            raise ValueError(f"Shape {self.shape} cannot have {self._ragged_rank} ragged axes.")
        self._row_splits_dtype = as_dtype(row_splits_dtype)

    @property
    def ragged_rank(self) -> int:
        return self._ragged_rank

    @property
    def row_splits_dtype(self) -> DType:
        return self._row_splits_dtype

    def _example(self, blank: Any) -> Any:
        shape, count = self._shape, self._ragged_rank
        if not count:
            return blank(shape, self._dtype)
        value = blank(shape and (None, *shape[count + 1 :]), self._dtype)
        for axis in reversed(range(count)):
            rows = shape[0] if shape and axis == 0 else None
            splits = blank((None if rows is None else rows + 1,), self._row_splits_dtype)
            value = RaggedTensor.from_row_splits(value, splits)
        return value


def example_of(value: Any) -> Any:
    """For a sparse or ragged spec, a symbolic tensor of that kind. Anything else stays as it is."""
    if not isinstance(value, SparseTensorSpec | RaggedTensorSpec):
        return value
    tracer = Tracer("a spec")

    def blank(shape: Shape, dtype: DType) -> Any:
        return tracer.argument(shape, dtype, "spec")

    return tracer.run(value._example, blank)
