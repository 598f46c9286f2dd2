"""Roots, exponentials and waves, element by element."""

from typing import Any

from tensorlab._core.errors import public
from tensorlab._core.op import Op, apply
from tensorlab._core.rules import INEXACT
from tensorlab._core.tensor import Tensor
from tensorlab._kernels import Launcher
from tensorlab._kernels.cpu import elementwise as kernels
from tensorlab._ops import arithmetic
from tensorlab._ops.elementwise import apply_each, unary


def _smooth(name: str, cpu: Launcher, derivative: Any) -> Op:
    """An op whose slope is ``derivative(out, x)``."""

    def gradient(grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
        return grad * arithmetic.conjugate(derivative(out, x))

    return unary(name, name.capitalize(), INEXACT, cpu, gradient)


SQRT = _smooth("sqrt", kernels.sqrt, lambda out, x: 0.5 / out)
EXP = _smooth("exp", kernels.exp, lambda out, x: out)
LOG = _smooth("log", kernels.log, lambda out, x: 1 / x)
SIN: Op = _smooth("sin", kernels.sin, lambda out, x: apply(COS, (x,)))
COS: Op = _smooth("cos", kernels.cos, lambda out, x: -apply(SIN, (x,)))
TANH = _smooth("tanh", kernels.tanh, lambda out, x: 1 - out * out)
SIGMOID = _smooth("sigmoid", kernels.sigmoid, lambda out, x: out * (1 - out))


@public
def sqrt(x: Any, name: str | None = None) -> Tensor:
    """The square root; NaN for a negative float.

    >>> print(tl.sqrt([4.0, 9.0]))
    tl.Tensor([2. 3.], shape=(2,), dtype=float32)
    """
    return apply_each(SQRT, x, name, keeps_zero=True)


@public
def exp(x: Any, name: str | None = None) -> Tensor:
    """``e`` to the power ``x``.

    >>> print(tl.exp([0.0, -np.inf]))
    tl.Tensor([1. 0.], shape=(2,), dtype=float32)
    """
    return apply_each(EXP, x, name)


@public
def log(x: Any, name: str | None = None) -> Tensor:
    """The natural logarithm.

    >>> print(tl.math.log([1.0, 0.0]))
    tl.Tensor([  0. -inf], shape=(2,), dtype=float32)
    """
    return apply_each(LOG, x, name)


@public
def sin(x: Any, name: str | None = None) -> Tensor:
    """The sine of an angle in radians.

    >>> print(tl.sin([0.0, np.pi / 2]))
    tl.Tensor([0. 1.], shape=(2,), dtype=float32)
    """
    return apply_each(SIN, x, name)


@public
def cos(x: Any, name: str | None = None) -> Tensor:
    """The cosine of an angle in radians.

    >>> print(tl.cos([0.0, np.pi]))
    tl.Tensor([ 1. -1.], shape=(2,), dtype=float32)
    """
    return apply_each(COS, x, name)


@public
def tanh(x: Any, name: str | None = None) -> Tensor:
    """The hyperbolic tangent, which squashes every number to between -1 and 1.

    >>> print(tl.tanh([0.0, 100.0]))
    tl.Tensor([0. 1.], shape=(2,), dtype=float32)
    """
    return apply_each(TANH, x, name, keeps_zero=True)


@public
def sigmoid(x: Any, name: str | None = None) -> Tensor:
    """``1 / (1 + exp(-x))``, which squashes every number to between 0 and 1.

    >>> print(tl.sigmoid([0.0, 100.0]))
    tl.Tensor([0.5 1. ], shape=(2,), dtype=float32)
    """
    return apply_each(SIGMOID, x, name)
