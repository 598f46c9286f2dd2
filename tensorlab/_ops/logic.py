"""Comparing, combining truth values, and choosing, element by element."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.convert import convert, convert_all, convert_flags, convert_pair
from tensorlab._core.errors import public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import (
    ANYTHING,
    BOOLEANS,
    REALS,
    broadcast_shape,
    check_kind,
    common_dtype,
)
from tensorlab._core.shape import compatible
from tensorlab._core.tensor import Composite, Tensor
from tensorlab._kernels.cpu import elementwise as kernels
from tensorlab._ops import constants
from tensorlab._ops.elementwise import apply_each, binary, unary, unbroadcasting

EQUAL = binary("equal", "Equal", ANYTHING, kernels.equal, result=dtypes.bool)
NOT_EQUAL = binary("not_equal", "NotEqual", ANYTHING, kernels.not_equal, result=dtypes.bool)
LESS = binary("less", "Less", REALS, kernels.less, result=dtypes.bool)
LESS_EQUAL = binary("less_equal", "LessEqual", REALS, kernels.less_equal, result=dtypes.bool)
GREATER = binary("greater", "Greater", REALS, kernels.greater, result=dtypes.bool)
GREATER_EQUAL = binary(
    "greater_equal", "GreaterEqual", REALS, kernels.greater_equal, result=dtypes.bool
)
LOGICAL_AND = binary("logical_and", "LogicalAnd", BOOLEANS, kernels.bitwise_and)
LOGICAL_OR = binary("logical_or", "LogicalOr", BOOLEANS, kernels.bitwise_or)
LOGICAL_NOT = unary("logical_not", "LogicalNot", BOOLEANS, kernels.logical_not)
BITWISE_AND = binary("&", "and", "biu", kernels.bitwise_and)
BITWISE_OR = binary("|", "or", "biu", kernels.bitwise_or)
BITWISE_XOR = binary("^", "xor", "biu", kernels.bitwise_xor)


@public
def equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x == y`` for each element, with broadcasting.

    >>> print(tl.equal([1, 2, 3], 2))
    tl.Tensor([False  True False], shape=(3,), dtype=bool)
    """
    return apply(EQUAL, convert_pair(x, y), name)


@public
def not_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x != y`` for each element, with broadcasting.

    >>> print(tl.not_equal([1, 2, 3], 2))
    tl.Tensor([ True False  True], shape=(3,), dtype=bool)
    """
    return apply(NOT_EQUAL, convert_pair(x, y), name)


@public
def less(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x < y`` for each element, with broadcasting.

    >>> print(tl.less([1, 2, 3], 2))
    tl.Tensor([ True False False], shape=(3,), dtype=bool)
    """
    return apply(LESS, convert_pair(x, y), name)


@public
def less_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x <= y`` for each element, with broadcasting.

    >>> print(tl.less_equal([1, 2, 3], 2))
    tl.Tensor([ True  True False], shape=(3,), dtype=bool)
    """
    return apply(LESS_EQUAL, convert_pair(x, y), name)


@public
def greater(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x > y`` for each element, with broadcasting.

    >>> print(tl.greater([1, 2, 3], 2))
    tl.Tensor([False False  True], shape=(3,), dtype=bool)
    """
    return apply(GREATER, convert_pair(x, y), name)


@public
def greater_equal(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x >= y`` for each element, with broadcasting.

    >>> print(tl.greater_equal([1, 2, 3], 2))
    tl.Tensor([False  True  True], shape=(3,), dtype=bool)
    """
    return apply(GREATER_EQUAL, convert_pair(x, y), name)


@public
def logical_and(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x & y`` for booleans, with broadcasting.

    >>> print(tl.logical_and([True, False], True))
    tl.Tensor([ True False], shape=(2,), dtype=bool)
    """
    return apply(LOGICAL_AND, (convert_flags(x), convert_flags(y)), name)


@public
def logical_or(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x | y`` for booleans, with broadcasting.

    >>> print(tl.logical_or([True, False], False))
    tl.Tensor([ True False], shape=(2,), dtype=bool)
    """
    return apply(LOGICAL_OR, (convert_flags(x), convert_flags(y)), name)


@public
def logical_not(x: Any, name: str | None = None) -> Tensor:
    """``~x`` for booleans.

    >>> print(tl.logical_not([True, False]))
    tl.Tensor([False  True], shape=(2,), dtype=bool)
    """
    return apply_each(LOGICAL_NOT, x if isinstance(x, Composite) else convert_flags(x), name)


def _select_rule(mask: Tensor, x: Tensor, y: Tensor) -> Spec:
    check_kind("where", mask._dtype, BOOLEANS, "the condition")
    dtype = common_dtype("where", x, y)
    return broadcast_shape(
        "where", broadcast_shape("where", mask._shape, x._shape), y._shape
    ), dtype


def kept_where(mask: Tensor, x: Tensor) -> Tensor:
    return select(mask, x, constants.zero(x._dtype))


SELECT = Op(
    "where",
    "SelectV2",
    _select_rule,
    kernels.select,
    (
        None,
        unbroadcasting(1, lambda grad, out, mask, x, y: kept_where(mask, grad)),
        unbroadcasting(2, lambda grad, out, mask, x, y: kept_where(~mask, grad)),
    ),
    moves=(1, 2),
)


def select(mask: Any, x: Any, y: Any, name: str | None = None) -> Tensor:
    """``where`` with three arguments."""
    return apply(SELECT, (convert(mask), *convert_all([x, y])), name)


# On a tie the gradient goes to x, as TensorFlow's does.
MAXIMUM = binary(
    "maximum",
    "Maximum",
    REALS,
    kernels.maximum,
    (
        lambda grad, out, x, y: kept_where(x >= y, grad),
        lambda grad, out, x, y: kept_where(~(x >= y), grad),
    ),
)
MINIMUM = binary(
    "minimum",
    "Minimum",
    REALS,
    kernels.minimum,
    (
        lambda grad, out, x, y: kept_where(x <= y, grad),
        lambda grad, out, x, y: kept_where(~(x <= y), grad),
    ),
)


@public
def maximum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The larger of each pair, with broadcasting; NaN if either is.

    >>> print(tl.maximum([1, 5], 3))
    tl.Tensor([3 5], shape=(2,), dtype=int32)
    """
    return apply(MAXIMUM, convert_pair(x, y), name)


@public
def minimum(x: Any, y: Any, name: str | None = None) -> Tensor:
    """The smaller of each pair, with broadcasting; NaN if either is.

    >>> print(tl.minimum([1, 5], 3))
    tl.Tensor([1 3], shape=(2,), dtype=int32)
    """
    return apply(MINIMUM, convert_pair(x, y), name)


@public
def clip_by_value(
    t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None
) -> Tensor:
    """Each element brought within the two bounds, which broadcast to the shape of ``t``.

    >>> print(tl.clip_by_value([-5, 2, 9], 0, 3))
    tl.Tensor([0 2 3], shape=(3,), dtype=int32)
    """
    x = convert(t)
    clipped = maximum(minimum(x, clip_value_max), clip_value_min, name or "clip_by_value")
    if not compatible(x._shape, clipped._shape):
        raise ValueError(
            f"clip_by_value's bounds would stretch shape {x.shape} to {clipped.shape}. "
            "Give scalars, or bounds that broadcast to the tensor's own shape."
        )
    return clipped
