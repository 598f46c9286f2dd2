"""Roots, exponentials, waves and activations. Each declaration here is the whole of its op."""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from tensorlab._core.rules import FLOATS, INEXACT, NUMBERS, REALS
from tensorlab._kernels.shared import complex_math
from tensorlab._ops.elementwise import elementwise


@elementwise(NUMBERS, lambda out, x: x * 2, keeps_zero=True)
def square(x: Any) -> Any:
    """``x * x``.

    >>> print(tl.square([2, -3]))
    tl.Tensor([4 9], shape=(2,), dtype=int32)
    """
    return x * x


@elementwise(INEXACT, lambda out, x: 0.5 / out, keeps_zero=True, c=complex_math.sqrt)
def sqrt(x: Any) -> Any:
    """The square root; NaN for a negative float.

    >>> print(tl.sqrt([4.0, 9.0]))
    tl.Tensor([2. 3.], shape=(2,), dtype=float32)
    """
    return np.sqrt(x)


@elementwise(INEXACT, lambda out, x: out, c=complex_math.exp)
def exp(x: Any) -> Any:
    """``e`` to the power ``x``.

    >>> print(tl.exp([0.0, -np.inf]))
    tl.Tensor([1. 0.], shape=(2,), dtype=float32)
    """
    return np.exp(x)


@elementwise(INEXACT, lambda out, x: 1 / x, c=complex_math.log)
def log(x: Any) -> Any:
    """The natural logarithm.

    >>> print(tl.math.log([1.0, 0.0]))
    tl.Tensor([  0. -inf], shape=(2,), dtype=float32)
    """
    return np.log(x)


@elementwise(INEXACT, lambda out, x: cos(x), c=complex_math.sin)
def sin(x: Any) -> Any:
    """The sine of an angle in radians.

    >>> print(tl.sin([0.0, np.pi / 2]))
    tl.Tensor([0. 1.], shape=(2,), dtype=float32)
    """
    return np.sin(x)


@elementwise(INEXACT, lambda out, x: -sin(x), c=complex_math.cos)
def cos(x: Any) -> Any:
    """The cosine of an angle in radians.

    >>> print(tl.cos([0.0, np.pi]))
    tl.Tensor([ 1. -1.], shape=(2,), dtype=float32)
    """
    return np.cos(x)


@elementwise(INEXACT, lambda out, x: 1 - out * out, keeps_zero=True, c=complex_math.tanh)
def tanh(x: Any) -> Any:
    """The hyperbolic tangent, which squashes every number to between -1 and 1.

    >>> print(tl.tanh([0.0, 100.0]))
    tl.Tensor([0. 1.], shape=(2,), dtype=float32)
    """
    return np.tanh(x)


@elementwise(INEXACT, lambda out, x: -out * out)
def reciprocal(x: Any) -> Any:
    """``1 / x``.

    >>> print(tl.math.reciprocal([2.0, 0.0]))
    tl.Tensor([0.5 inf], shape=(2,), dtype=float32)
    """
    return np.divide(type(x)(1), x)


@register_jitable
def complex_rsqrt(z: Any) -> Any:
    return np.divide(1, complex_math.sqrt(z))


@elementwise(INEXACT, lambda out, x: -0.5 * out * out * out, c=complex_rsqrt)
def rsqrt(x: Any) -> Any:
    """``1 / sqrt(x)``.

    >>> print(tl.math.rsqrt([4.0, 16.0]))
    tl.Tensor([0.5  0.25], shape=(2,), dtype=float32)
    """
    return type(x)(1) / np.sqrt(x)


@elementwise(INEXACT, lambda out, x: exp(x), c=complex_math.expm1)
def expm1(x: Any) -> Any:
    """``exp(x) - 1``, without losing a tiny ``x`` beside the 1.

    >>> print(tl.math.expm1([1e-10]))
    tl.Tensor([1.e-10], shape=(1,), dtype=float32)
    """
    return np.expm1(x)


@elementwise(INEXACT, lambda out, x: 1 / (1 + x), c=complex_math.log1p)
def log1p(x: Any) -> Any:
    """``log(1 + x)``, without losing a tiny ``x`` beside the 1.

    >>> print(tl.math.log1p([1e-10]))
    tl.Tensor([1.e-10], shape=(1,), dtype=float32)
    """
    return np.log1p(x)


@elementwise(INEXACT, lambda out, x: cosh(x), c=complex_math.sinh)
def sinh(x: Any) -> Any:
    """The hyperbolic sine, ``(exp(x) - exp(-x)) / 2``.

    >>> print(tl.sinh([0.0, -np.inf]))
    tl.Tensor([  0. -inf], shape=(2,), dtype=float32)
    """
    return np.sinh(x)


@elementwise(INEXACT, lambda out, x: sinh(x), c=complex_math.cosh)
def cosh(x: Any) -> Any:
    """The hyperbolic cosine, ``(exp(x) + exp(-x)) / 2``.

    >>> print(tl.cosh([0.0, -np.inf]))
    tl.Tensor([ 1. inf], shape=(2,), dtype=float32)
    """
    return np.cosh(x)


@elementwise(FLOATS, lambda out, x: 2 / math.sqrt(math.pi) * exp(-x * x), keeps_zero=True)
def erf(x: Any) -> Any:
    """The error function: the area under a bell curve from ``-x`` to ``x``, which rises to 1.

    >>> print(tl.math.erf([0.0, 10.0]))
    tl.Tensor([0. 1.], shape=(2,), dtype=float32)
    """
    return math.erf(x)


@register_jitable
def complex_sigmoid(z: Any) -> Any:
    below = 1 + complex_math.exp(-z)
    return 0j if np.isinf(below) else np.divide(1, below)  # 1 / (inf + inf j) would be NaN.


@elementwise(INEXACT, lambda out, x: out * (1 - out), c=complex_sigmoid)
def sigmoid(x: Any) -> Any:
    """``1 / (1 + exp(-x))``, which squashes every number to between 0 and 1.

    >>> print(tl.sigmoid([0.0, 100.0]))
    tl.Tensor([0.5 1. ], shape=(2,), dtype=float32)
    """
    return 1 / (1 + np.exp(-x))


@elementwise(REALS)  # Its gradient is a choice, not a product, and stands in the table.
def relu(features: Any) -> Any:
    """``maximum(features, 0)``. Its gradient at 0 is 0.

    >>> print(tl.nn.relu([-2.0, 0.0, 3.0]))
    tl.Tensor([0. 0. 3.], shape=(3,), dtype=float32)
    """
    return type(features)(0) if features <= 0 else features


@elementwise(FLOATS, lambda out, x: sigmoid(x))
def softplus(features: Any) -> Any:
    """``log(1 + exp(features))``, a smooth ``relu``, worked out so that it cannot overflow.

    >>> print(tl.nn.softplus([-1000.0, 1000.0]))
    tl.Tensor([   0. 1000.], shape=(2,), dtype=float32)
    """
    return max(features, 0) + np.log1p(np.exp(-abs(features)))
