"""Arithmetic, element by element."""

from collections.abc import Iterable
from typing import Any

from numba.extending import register_jitable

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.op import applies, composed_of
from tensorlab._core.rules import NUMBERS
from tensorlab._ops.elementwise import apply_each, elementwise
from tensorlab._primitives.arithmetic import (
    ABS,
    ADD,
    CONJUGATE,
    DIVIDE,
    DIVIDE_NO_NAN,
    FLOORDIV,
    FLOORMOD,
    MULTIPLY,
    NEGATIVE,
    POW,
    SUBTRACT,
)
from tensorlab._primitives.constants import CAST
from tensorlab._primitives.elementwise import ADD_N
from tensorlab._tensor.convert import convert_all, convert_pair
from tensorlab._tensor.tensor import Tensor, apply, convert, true_divide


def conjugate(x: Tensor) -> Tensor:
    """Real tensors pass unchanged. As in TensorFlow, gradients use the derivative's conjugate."""
    return apply(CONJUGATE, (x,)) if x._dtype.is_complex else x


@applies(ADD)
def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x + y``, with broadcasting. Strings are joined.

    >>> print(tl.add([1, 2], 10))
    tl.Tensor([11 12], shape=(2,), dtype=int32)
    """
    if context.graph is not None:
        return apply(ADD, convert_pair(x, y), name)
    x = convert(x)  # Unlike its other ops, TensorFlow's add lets even a plain x set the dtype.
    return apply(ADD, (x, convert(y, hint=x._dtype)), name)


@applies(SUBTRACT)
def subtract(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x - y``, with broadcasting.

    >>> print(tl.subtract([1, 2], 10))
    tl.Tensor([-9 -8], shape=(2,), dtype=int32)
    """
    return apply(SUBTRACT, convert_pair(x, y), name)


@applies(MULTIPLY)
def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x * y`` element by element, with broadcasting. The matrix product is ``matmul``.

    >>> print(tl.multiply([1, 2], [3, 4]))
    tl.Tensor([3 8], shape=(2,), dtype=int32)
    """
    return apply(MULTIPLY, convert_pair(x, y), name)


@applies(DIVIDE)
def divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x / y``, with broadcasting. Integers give floats: float64, or float32 up to 16 bits.

    >>> print(tl.divide([1, 3], 2))
    tl.Tensor([0.5 1.5], shape=(2,), dtype=float64)
    """
    return true_divide(*convert_pair(x, y), name)


def _dividend_first(op: str, x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """Here even a plain ``x`` sets the dtype, as in TensorFlow."""
    x = convert(x)
    y = convert(y, hint=x._dtype)
    if x._dtype is not y._dtype or not x._dtype.is_numeric:
        raise TypeError(
            f"{op} takes numbers of one dtype, and got {x._dtype.name} and {y._dtype.name}. "
            "Convert them with tl.cast, as in tl.cast(x, tl.float32)."
        )
    return x, y


@composed_of(DIVIDE)
def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x / y``, as ``divide`` has it.

    >>> print(tl.truediv([1, 3], 2))
    tl.Tensor([0.5 1.5], shape=(2,), dtype=float64)
    """
    return true_divide(*_dividend_first("truediv", x, y), name)


@applies(DIVIDE_NO_NAN)
def divide_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x / y``, but 0 where ``y`` is 0. The gradient there is 0 too.

    >>> print(tl.math.divide_no_nan([1.0, 3.0], [0.0, 2.0]))
    tl.Tensor([0.  1.5], shape=(2,), dtype=float32)
    """
    x, y = _dividend_first("divide_no_nan", x, y)
    if x._dtype.is_integer:
        exact = {"to": dtypes.float32 if x._dtype.size <= 2 else dtypes.float64}
        x, y = apply(CAST, (x,), None, exact), apply(CAST, (y,), None, exact)
    return apply(DIVIDE_NO_NAN, (x, y), name)


@register_jitable
def squared_distance(z: Any, w: Any) -> Any:
    return (z - w) * (z - w).conjugate()


@elementwise(NUMBERS, c=squared_distance)
def squared_difference(x: Any, y: Any) -> Any:
    """``abs(x - y) ** 2``, with broadcasting.

    >>> print(tl.math.squared_difference([1, 5], 2))
    tl.Tensor([1 9], shape=(2,), dtype=int32)
    """
    return (x - y) * (x - y)


@applies(FLOORDIV)
def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x // y``: the quotient, rounded down. Dividing integers by zero is an error.

    >>> print(tl.math.floordiv([7, -7], 2))
    tl.Tensor([ 3 -4], shape=(2,), dtype=int32)
    """
    return apply(FLOORDIV, convert_pair(x, y), name)


@applies(FLOORMOD)
def floormod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x % y``: the remainder, with the sign of ``y``.

    >>> print(tl.math.floormod([7, -7], 3))
    tl.Tensor([1 2], shape=(2,), dtype=int32)
    """
    return apply(FLOORMOD, convert_pair(x, y), name)


@applies(POW)
def pow(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x ** y``, with broadcasting. Integers cannot take a negative power.

    >>> print(tl.pow([2, 3], 3))
    tl.Tensor([ 8 27], shape=(2,), dtype=int32)
    """
    return apply(POW, convert_pair(x, y), name)


@applies(NEGATIVE)
def negative(x: Any, name: str | None = None) -> Tensor:
    """``-x``.

    >>> print(tl.negative([1, -2]))
    tl.Tensor([-1  2], shape=(2,), dtype=int32)
    """
    return apply_each(NEGATIVE, x, name, keeps_zero=True)


@applies(ABS)
def abs(x: Any, name: str | None = None) -> Tensor:
    """The distance from zero. Complex numbers give real ones.

    >>> print(tl.abs([1, -2]))
    tl.Tensor([1 2], shape=(2,), dtype=int32)
    """
    return apply_each(ABS, x, name, keeps_zero=True)


@applies(ADD_N)
def add_n(inputs: Any, name: str | None = None) -> Tensor:
    """The sum of a list of tensors of one shape.

    >>> print(tl.add_n([[1, 2], [10, 20], [100, 200]]))
    tl.Tensor([111 222], shape=(2,), dtype=int32)
    """
    terms = list(inputs) if isinstance(inputs, Iterable) else []
    if not terms:
        raise ValueError(
            "add_n takes a list of at least one tensor. To sum within one, use tl.reduce_sum."
        )
    return apply(ADD_N, convert_all(terms), name)
