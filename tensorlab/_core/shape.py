"""TensorShape: what is known of a tensor's sizes."""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

from tensorlab._core.dimension import Dimension, checked_size

# Inside the package a shape is a plain tuple. In a graph a size, or the whole shape, may be None.
Shape: TypeAlias = Any


def compatible(a: Shape, b: Shape) -> bool:
    """Whether one tensor could have both shapes."""
    if a is None or b is None or a == b:
        return True
    return len(a) == len(b) and all(
        x is None or y is None or x == y for x, y in zip(a, b, strict=True)
    )


def merged(a: Shape, b: Shape) -> Shape:
    """All that two compatible shapes tell."""
    if a is None or b is None:
        return b if a is None else a
    return tuple(y if x is None else x for x, y in zip(a, b, strict=True))


def is_known(shape: Shape) -> bool:
    return shape is not None and None not in shape


class TensorShape:
    """The size of each axis. In a graph a size, or even the rank, may be unknown (``None``).

    >>> shape = tl.zeros([2, 3]).shape
    >>> shape, shape.rank, shape[-1], shape.num_elements()
    (TensorShape([2, 3]), 2, 3, 6)
    """

    __module__ = "tensorlab"
    __slots__ = ("_dims",)

    def __init__(self, dims: Any) -> None:
        self._dims: Shape
        if isinstance(dims, TensorShape):
            self._dims = dims._dims
        elif dims is None:
            self._dims = None
        elif hasattr(dims, "__iter__") and getattr(dims, "ndim", 1) != 0:
            self._dims = tuple(map(checked_size, dims))
        else:
            self._dims = (checked_size(dims),)

    @property
    def rank(self) -> int | None:
        return None if self._dims is None else len(self._dims)

    ndims = rank

    @property
    def dims(self) -> list[Any] | None:
        """The sizes, each with a ``value``; None if the rank is unknown."""
        return None if self._dims is None else list(map(Dimension, self._dims))

    def _ranked(self) -> tuple[int | None, ...]:
        if self._dims is None:
            raise ValueError(
                "The rank of this shape is unknown until the graph runs. "
                "Give the placeholder a shape, or use tl.shape(x) to get the sizes as a tensor."
            )
        return self._dims

    def as_list(self) -> list[Any]:
        return list(self._ranked())

    def num_elements(self) -> int | None:
        return math.prod(self._dims) if is_known(self._dims) else None

    def is_fully_defined(self) -> bool:
        return is_known(self._dims)

    def is_compatible_with(self, other: Any) -> bool:
        return compatible(self._dims, TensorShape(other)._dims)

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are incompatible.")

    def assert_has_rank(self, rank: int) -> None:
        if self.rank not in (None, rank):
            raise ValueError(f"Shape {self} has rank {self.rank}, and must have rank {rank}.")

    def merge_with(self, other: Any) -> "TensorShape":
        self.assert_is_compatible_with(other)
        return TensorShape(merged(self._dims, TensorShape(other)._dims))

    def with_rank(self, rank: int) -> "TensorShape":
        self.assert_has_rank(rank)
        return self.merge_with([None] * rank)

    def concatenate(self, other: Any) -> "TensorShape":
        tail = TensorShape(other)._dims
        return TensorShape(None if self._dims is None or tail is None else self._dims + tail)

    def __add__(self, other: Any) -> "TensorShape":
        return self.concatenate(other)

    def __radd__(self, other: Any) -> "TensorShape":
        return TensorShape(other).concatenate(self)

    def __len__(self) -> int:
        return len(self._ranked())

    def __iter__(self) -> Iterator[Any]:
        return iter(self._ranked())

    def __bool__(self) -> bool:
        return self._dims is not None

    def __getitem__(self, key: int | slice) -> Any:
        picked = None if self._dims is None else self._dims[key]
        return TensorShape(picked) if isinstance(key, slice) else picked

    def __eq__(self, other: object) -> bool:
        try:
            return self._dims == TensorShape(other)._dims
        except (TypeError, ValueError):
            return False

    def __hash__(self) -> int:
        return hash(self._dims)

    def __repr__(self) -> str:
        return f"TensorShape({None if self._dims is None else list(self._dims)})"

    def __str__(self) -> str:
        return "<unknown>" if self._dims is None else str(self._dims)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._dims,)


MAX_RANK = 64

LARGEST = 2**63 - 1  # The most that a size, or a count of elements, can be.
