"""The tangent, and the way back from a sine, cosine or tangent to its angle."""

from typing import Any

import numpy as np

from tensorlab._core.rules import FLOATS, INEXACT
from tensorlab._kernels.shared import complex_math
from tensorlab._ops.elementwise import elementwise
from tensorlab._ops.functions import rsqrt


@elementwise(INEXACT, lambda out, x: 1 + out * out, keeps_zero=True, c=complex_math.tan)
def tan(x: Any) -> Any:
    """The tangent of an angle in radians.

    >>> print(tl.round(tl.tan([0.0, np.pi / 4])))
    tl.Tensor([0. 1.], shape=(2,), dtype=float32)
    """
    return np.tan(x)


@elementwise(INEXACT, lambda out, x: rsqrt(1 - x * x), keeps_zero=True, c=complex_math.asin)
def asin(x: Any) -> Any:
    """The angle from -pi/2 to pi/2 whose sine is ``x``; NaN for a float beyond 1.

    >>> print(tl.asin([0.0, 2.0]))
    tl.Tensor([ 0. nan], shape=(2,), dtype=float32)
    """
    return np.asin(x)


@elementwise(INEXACT, lambda out, x: -rsqrt(1 - x * x), c=complex_math.acos)
def acos(x: Any) -> Any:
    """The angle from 0 to pi whose cosine is ``x``; NaN for a float beyond 1.

    >>> print(tl.acos([1.0, 2.0]))
    tl.Tensor([ 0. nan], shape=(2,), dtype=float32)
    """
    return np.acos(x)


@elementwise(INEXACT, lambda out, x: 1 / (1 + x * x), keeps_zero=True, c=complex_math.atan)
def atan(x: Any) -> Any:
    """The angle from -pi/2 to pi/2 whose tangent is ``x``.

    >>> print(tl.round(tl.atan([0.0, 1.0]) * 180 / np.pi))
    tl.Tensor([ 0. 45.], shape=(2,), dtype=float32)
    """
    return np.atan(x)


@elementwise(FLOATS, lambda out, y, x: x / (x * x + y * y), lambda out, y, x: -y / (x * x + y * y))
def atan2(y: Any, x: Any) -> Any:
    """The angle of the point ``(x, y)``, from -pi to pi. Note that ``y`` comes first.

    >>> print(tl.round(tl.atan2([1.0, -1.0], [1.0, 0.0]) * 180 / np.pi))
    tl.Tensor([ 45. -90.], shape=(2,), dtype=float32)
    """
    return np.atan2(y, x)
