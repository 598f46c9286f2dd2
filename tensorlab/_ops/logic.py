"""Comparing, combining truth values, and choosing, element by element."""

from typing import Any

from tensorlab._core.op import applies, composed_of
from tensorlab._core.shape import compatible
from tensorlab._core.tensor import Composite
from tensorlab._ops.elementwise import apply_each
from tensorlab._primitives.arithmetic import (
    CLIP,
    EQUAL,
    GREATER,
    GREATER_EQUAL,
    LESS,
    LESS_EQUAL,
    LOGICAL_AND,
    LOGICAL_NOT,
    LOGICAL_OR,
    LOGICAL_XOR,
    MAXIMUM,
    MINIMUM,
    NOT_EQUAL,
)
from tensorlab._primitives.elementwise import SELECT
from tensorlab._tensor.convert import convert_all, convert_flags, convert_pair
from tensorlab._tensor.tensor import Tensor, apply, convert, convert_like


@applies(EQUAL)
def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x == y`` for each element, with broadcasting.

    >>> print(tl.equal([1, 2, 3], 2))
    tl.Tensor([False  True False], shape=(3,), dtype=bool)
    """
    return apply(EQUAL, convert_pair(x, y), name)


@applies(NOT_EQUAL)
def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x != y`` for each element, with broadcasting.

    >>> print(tl.not_equal([1, 2, 3], 2))
    tl.Tensor([ True False  True], shape=(3,), dtype=bool)
    """
    return apply(NOT_EQUAL, convert_pair(x, y), name)


@applies(LESS)
def less(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x < y`` for each element, with broadcasting.

    >>> print(tl.less([1, 2, 3], 2))
    tl.Tensor([ True False False], shape=(3,), dtype=bool)
    """
    return apply(LESS, convert_pair(x, y), name)


@applies(LESS_EQUAL)
def less_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x <= y`` for each element, with broadcasting.

    >>> print(tl.less_equal([1, 2, 3], 2))
    tl.Tensor([ True  True False], shape=(3,), dtype=bool)
    """
    return apply(LESS_EQUAL, convert_pair(x, y), name)


@applies(GREATER)
def greater(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x > y`` for each element, with broadcasting.

    >>> print(tl.greater([1, 2, 3], 2))
    tl.Tensor([False False  True], shape=(3,), dtype=bool)
    """
    return apply(GREATER, convert_pair(x, y), name)


@applies(GREATER_EQUAL)
def greater_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x >= y`` for each element, with broadcasting.

    >>> print(tl.greater_equal([1, 2, 3], 2))
    tl.Tensor([False  True  True], shape=(3,), dtype=bool)
    """
    return apply(GREATER_EQUAL, convert_pair(x, y), name)


@applies(LOGICAL_AND)
def logical_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x & y`` for booleans, with broadcasting.

    >>> print(tl.logical_and([True, False], True))
    tl.Tensor([ True False], shape=(2,), dtype=bool)
    """
    return apply(LOGICAL_AND, (convert_flags(x), convert_flags(y)), name)


@applies(LOGICAL_OR)
def logical_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x | y`` for booleans, with broadcasting.

    >>> print(tl.logical_or([True, False], False))
    tl.Tensor([ True False], shape=(2,), dtype=bool)
    """
    return apply(LOGICAL_OR, (convert_flags(x), convert_flags(y)), name)


@composed_of(LOGICAL_XOR)
def logical_xor(x: Any, y: Any, name: str | None = "LogicalXor") -> Tensor:
    """``x ^ y`` for booleans, with broadcasting: whether just one of the two is true.

    >>> print(tl.math.logical_xor([True, False], True))
    tl.Tensor([False  True], shape=(2,), dtype=bool)
    """
    return apply(LOGICAL_XOR, (convert_flags(x), convert_flags(y)), name)


@applies(LOGICAL_NOT)
def logical_not(x: Any, name: str | None = None) -> Tensor:
    """``~x`` for booleans.

    >>> print(tl.logical_not([True, False]))
    tl.Tensor([False  True], shape=(2,), dtype=bool)
    """
    return apply_each(LOGICAL_NOT, x if isinstance(x, Composite) else convert_flags(x), name)


def select(mask: Any, x: Any, y: Any, name: str | None = None) -> Tensor:
    """``where`` with three arguments."""
    return apply(SELECT, (convert(mask), *convert_all([x, y])), name)


@applies(MAXIMUM)
def maximum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The larger of each pair, with broadcasting; NaN if either is.

    >>> print(tl.maximum([1, 5], 3))
    tl.Tensor([3 5], shape=(2,), dtype=int32)
    """
    return apply(MAXIMUM, convert_pair(x, y), name)


@applies(MINIMUM)
def minimum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The smaller of each pair, with broadcasting; NaN if either is.

    >>> print(tl.minimum([1, 5], 3))
    tl.Tensor([1 3], shape=(2,), dtype=int32)
    """
    return apply(MINIMUM, convert_pair(x, y), name)


@applies(CLIP)
def clip_by_value(
    t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None
) -> Tensor:
    """Each element brought within the two bounds, which broadcast to the shape of ``t``.

    >>> print(tl.clip_by_value([-5, 2, 9], 0, 3))
    tl.Tensor([0 2 3], shape=(3,), dtype=int32)
    """
    x = convert(t)
    bounds = (convert_like(each, x._dtype) for each in (clip_value_min, clip_value_max))
    clipped = apply(CLIP, (x, *bounds), name or "clip_by_value")
    if not compatible(x._shape, clipped._shape):
        raise ValueError(
            f"clip_by_value's bounds would stretch shape {x.shape} to {clipped.shape}. "
            "Give scalars, or bounds that broadcast to the tensor's own shape."
        )
    return clipped
