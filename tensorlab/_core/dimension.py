"""One size of a shape, and the objects that ``TensorShape.dims`` gives for it."""

import operator
from typing import Any


def checked_size(value: Any) -> int | None:
    if value is None:
        return None
    try:
        size = operator.index(value)
    except TypeError:
        raise TypeError(f"A size is an integer, or None if unknown; got {value!r}.") from None
    if size < 0:
        raise ValueError(f"A size cannot be negative; got {size}. Write None for an unknown size.")
    return size


class Dimension(int):
    """A size, which old scripts ask for its ``value``. That of ``Dimension(None)`` is None."""

    def __new__(cls, value: Any) -> Any:
        if getattr(value, "value", value) is None:
            return UNKNOWN
        if operator.index(value) < 0:
            raise ValueError(
                f"A size cannot be negative; got {value}. Write None if it is unknown."
            )
        return super().__new__(cls, value)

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
