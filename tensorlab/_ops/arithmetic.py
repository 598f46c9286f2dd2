"""Arithmetic, element by element."""

from collections.abc import Iterable
from typing import Any

from tensorlab._core.context import context
from tensorlab._core.op import applies
from tensorlab._ops.elementwise import apply_each
from tensorlab._primitives.arithmetic import (
    ABS,
    ADD,
    CONJUGATE,
    DIVIDE,
    FLOORDIV,
    FLOORMOD,
    MULTIPLY,
    NEGATIVE,
    POW,
    SUBTRACT,
)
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
