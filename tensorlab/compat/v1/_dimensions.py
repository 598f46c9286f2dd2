"""Shapes as TensorFlow 1 showed them, after ``disable_v2_behavior``: ``(?, 2)``, and ``.value``."""

from collections.abc import Iterator
from typing import Any

from tensorlab._core.dimension import Dimension
from tensorlab._core.shape import TensorShape


class OldShape(TensorShape):
    __slots__ = ()

    def __iter__(self) -> Iterator[Any]:
        return map(Dimension, self._ranked())

    def __getitem__(self, key: int | slice) -> Any:
        picked = super().__getitem__(key)
        return OldShape(picked) if isinstance(key, slice) else Dimension(picked)

    def __repr__(self) -> str:
        return f"TensorShape({self.dims})"

    def __str__(self) -> str:
        return super().__str__().replace("None", "?")
