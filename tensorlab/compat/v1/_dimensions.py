"""Shapes as TensorFlow 1 showed them, after ``disable_v2_behavior``: ``(?, 2)``, and ``.value``."""

from collections.abc import Iterator
from typing import Any

from tensorlab._core.shape import TensorShape


class Dimension(int):
    """A size, which old scripts ask for its ``value``. That of ``Dimension(None)`` is None."""

    def __new__(cls, value: Any) -> Any:
        (size,) = TensorShape([getattr(value, "value", value)])._dims
        return UNKNOWN if size is None else super().__new__(cls, size)

    def is_compatible_with(self, other: Any) -> bool:
        return Dimension(other).value in (None, self)

    @property
    def value(self) -> int:
        return int(self)

    def __repr__(self) -> str:
        return f"Dimension({int(self)})"

    def __str__(self) -> str:
        return str(int(self))


class UnknownDimension:
    value = None

    def is_compatible_with(self, other: Any) -> bool:
        return True

    def __index__(self) -> int:
        raise TypeError(
            "This size is unknown until the graph runs. Use tf.shape(x)[axis] to get it as a tensor."
        )

    def __eq__(self, other: object) -> bool:
        return other is None or other is self

    def __hash__(self) -> int:
        return hash(None)

    def __repr__(self) -> str:
        return "Dimension(None)"

    def __str__(self) -> str:
        return "?"


UNKNOWN = UnknownDimension()


class OldShape(TensorShape):
    __slots__ = ()

    @property
    def dims(self) -> list[Any] | None:
        return None if self._dims is None else list(self)

    def __iter__(self) -> Iterator[Any]:
        return map(Dimension, self._ranked())

    def __getitem__(self, key: int | slice) -> Any:
        picked = super().__getitem__(key)
        return OldShape(picked) if isinstance(key, slice) else Dimension(picked)

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"

    def __str__(self) -> str:
        return super().__str__().replace("None", "?")
