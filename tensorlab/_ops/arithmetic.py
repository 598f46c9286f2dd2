"""Arithmetic, element by element."""

from collections.abc import Iterable
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.convert import convert, convert_all, convert_pair
from tensorlab._core.errors import public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import INEXACT, NUMBERS, REALS, check_kind, common_dtype
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import elementwise as kernels
from tensorlab._ops import constants, functions, joining, logic
from tensorlab._ops.elementwise import apply_each, binary, unary

CONJUGATE = unary("conjugate", "Conj", "c", kernels.conjugate, lambda grad, out, x: conjugate(grad))


def conjugate(x: Tensor) -> Tensor:
    """Real tensors pass unchanged. As in TensorFlow, gradients use the derivative's conjugate."""
    return apply(CONJUGATE, (x,)) if x._dtype.is_complex else x


def _pow_base_gradient(grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return grad * conjugate(y * x ** (y - 1))


def _pow_exponent_gradient(grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
    has_logarithm = logic.not_equal(x, 0) if x._dtype.is_complex else x > 0
    return grad * conjugate(out * functions.log(logic.select(has_logarithm, x, 1)))


ADD = binary(
    "add", "Add", NUMBERS + "O", kernels.add, (lambda grad, *_: grad, lambda grad, *_: grad)
)
SUBTRACT = binary(
    "subtract", "Sub", NUMBERS, kernels.subtract, (lambda grad, *_: grad, lambda grad, *_: -grad)
)
MULTIPLY = binary(
    "multiply",
    "Mul",
    NUMBERS,
    kernels.multiply,
    (lambda grad, out, x, y: grad * conjugate(y), lambda grad, out, x, y: grad * conjugate(x)),
)
DIVIDE = binary(
    "divide",
    "truediv",
    INEXACT,
    kernels.divide,
    (
        lambda grad, out, x, y: grad / conjugate(y),
        lambda grad, out, x, y: -grad * conjugate(out / y),
    ),
)
FLOORDIV = binary("floordiv", "floordiv", REALS, kernels.floordiv)
FLOORMOD = binary(
    "floormod",
    "FloorMod",
    REALS,
    kernels.floormod,
    (lambda grad, *_: grad, lambda grad, out, x, y: -grad * (x // y)),
)
POW = binary("pow", "Pow", NUMBERS, kernels.power, (_pow_base_gradient, _pow_exponent_gradient))
NEGATIVE = unary("negative", "Neg", "ifc", kernels.negative, lambda grad, out, x: -grad)
SQUARE = unary(
    "square", "Square", NUMBERS, kernels.square, lambda grad, out, x: grad * conjugate(x * 2)
)


@public
def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x + y``, with broadcasting. Strings are joined.

    >>> print(tl.add([1, 2], 10))
    tl.Tensor([11 12], shape=(2,), dtype=int32)
    """
    if context.graph is not None:
        return apply(ADD, convert_pair(x, y), name)
    x = convert(x)  # Unlike its other ops, TensorFlow's add lets even a plain x set the dtype.
    return apply(ADD, (x, convert(y, hint=x._dtype)), name)


@public
def subtract(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x - y``, with broadcasting.

    >>> print(tl.subtract([1, 2], 10))
    tl.Tensor([-9 -8], shape=(2,), dtype=int32)
    """
    return apply(SUBTRACT, convert_pair(x, y), name)


@public
def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x * y`` element by element, with broadcasting. The matrix product is ``matmul``.

    >>> print(tl.multiply([1, 2], [3, 4]))
    tl.Tensor([3 8], shape=(2,), dtype=int32)
    """
    return apply(MULTIPLY, convert_pair(x, y), name)


def true_divide(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    if x._dtype is not y._dtype:
        raise TypeError(
            f"divide got {x._dtype.name} and {y._dtype.name}, and tensors are never promoted "
            "silently.\nGive both one dtype with tl.cast, as in tl.cast(x, tl.float32)."
        )
    if x._dtype.is_integer:
        exact = dtypes.float32 if x._dtype.size <= 2 else dtypes.float64
        x, y = constants.cast(x, exact), constants.cast(y, exact)
    return apply(DIVIDE, (x, y), name)


@public
def divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x / y``, with broadcasting. Integers give floats: float64, or float32 up to 16 bits.

    >>> print(tl.divide([1, 3], 2))
    tl.Tensor([0.5 1.5], shape=(2,), dtype=float64)
    """
    return true_divide(*convert_pair(x, y), name)


@public
def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x // y``: the quotient, rounded down. Dividing integers by zero is an error.

    >>> print(tl.math.floordiv([7, -7], 2))
    tl.Tensor([ 3 -4], shape=(2,), dtype=int32)
    """
    return apply(FLOORDIV, convert_pair(x, y), name)


@public
def floormod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x % y``: the remainder, with the sign of ``y``.

    >>> print(tl.math.floormod([7, -7], 3))
    tl.Tensor([1 2], shape=(2,), dtype=int32)
    """
    return apply(FLOORMOD, convert_pair(x, y), name)


@public
def pow(x: Any, y: Any, name: str | None = None) -> Tensor:
    """``x ** y``, with broadcasting. Integers cannot take a negative power.

    >>> print(tl.pow([2, 3], 3))
    tl.Tensor([ 8 27], shape=(2,), dtype=int32)
    """
    return apply(POW, convert_pair(x, y), name)


@public
def negative(x: Any, name: str | None = None) -> Tensor:
    """``-x``.

    >>> print(tl.negative([1, -2]))
    tl.Tensor([-1  2], shape=(2,), dtype=int32)
    """
    return apply_each(NEGATIVE, x, name, keeps_zero=True)


@public
def square(x: Any, name: str | None = None) -> Tensor:
    """``x * x``.

    >>> print(tl.square([2, -3]))
    tl.Tensor([4 9], shape=(2,), dtype=int32)
    """
    return apply_each(SQUARE, x, name, keeps_zero=True)


def _abs_rule(x: Tensor) -> Spec:
    check_kind("abs", x._dtype, NUMBERS)
    return x._shape, x._dtype.real_dtype


def _abs_gradient(grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
    if x._dtype.is_complex:
        return x * constants.cast(
            grad / logic.select(logic.equal(out, 0), constants.one(out._dtype), out), x._dtype
        )
    return grad * (constants.cast(x > 0, x._dtype) - constants.cast(x < 0, x._dtype))


ABS = Op("abs", "Abs", _abs_rule, kernels.absolute, (_abs_gradient,))


@public
def abs(x: Any, name: str | None = None) -> Tensor:
    """The distance from zero. Complex numbers give real ones.

    >>> print(tl.abs([1, -2]))
    tl.Tensor([1 2], shape=(2,), dtype=int32)
    """
    return apply_each(ABS, x, name, keeps_zero=True)


def _add_n_rule(*terms: Tensor) -> Spec:
    check_kind("add_n", common_dtype("add_n", *terms), NUMBERS)
    return joining.common_shape("add_n", terms, "It does not broadcast; + does."), terms[0]._dtype


ADD_N = Op(
    "add_n", "AddN", _add_n_rule, kernels.add_n, lambda grad, out, *terms: [grad] * len(terms)
)


@public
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
