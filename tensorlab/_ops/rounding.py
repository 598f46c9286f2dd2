"""Whole numbers and signs, and telling finite floats from the others."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from tensorlab._core import dtypes
from tensorlab._core.op import applies
from tensorlab._core.rules import FLOATS, NUMBERS
from tensorlab._ops.elementwise import apply_each, elementwise
from tensorlab._primitives.arithmetic import ROUND
from tensorlab._tensor.tensor import Tensor, convert


@applies(ROUND)
def round(x: Any, name: str | None = None) -> Tensor:
    """The nearest whole number, in the same dtype. A half goes to the even one. It has no gradient.

    >>> print(tl.round([0.5, 1.5, 2.6]))
    tl.Tensor([0. 2. 3.], shape=(3,), dtype=float32)
    """
    x = convert(x)
    if x._dtype.is_complex:
        raise TypeError("round takes real numbers. Round tl.math.real(x) and tl.math.imag(x).")
    return x if x._dtype.is_integer else apply_each(ROUND, x, name)


@elementwise(FLOATS)
def floor(x: Any) -> Any:
    """The largest whole number that is not above ``x``, as a float. It has no gradient.

    >>> print(tl.floor([1.7, -1.2]))
    tl.Tensor([ 1. -2.], shape=(2,), dtype=float32)
    """
    return np.floor(x)


@elementwise(FLOATS)
def ceil(x: Any) -> Any:
    """The smallest whole number that is not below ``x``, as a float. It has no gradient.

    >>> print(tl.math.ceil([1.2, -1.7]))
    tl.Tensor([ 2. -1.], shape=(2,), dtype=float32)
    """
    return np.ceil(x)


@register_jitable
def complex_sign(z: Any) -> Any:
    return z if z == 0 else type(z)(complex(z.real / abs(z), z.imag / abs(z)))


@elementwise(NUMBERS, keeps_zero=True, c=complex_sign)
def sign(x: Any) -> Any:
    """-1, 0 or 1, and NaN for NaN. For a complex number it is ``x / abs(x)``.

    >>> print(tl.sign([-7, 0, 3]))
    tl.Tensor([-1  0  1], shape=(3,), dtype=int32)
    """
    return x if x != x else type(x)(1 if x > 0 else -1 if x < 0 else 0)


@elementwise(FLOATS, result=dtypes.bool)
def is_nan(x: Any) -> Any:
    """Whether each float is NaN, the one value that is unequal to itself.

    >>> print(tl.math.is_nan([1.0, np.nan, np.inf]))
    tl.Tensor([False  True False], shape=(3,), dtype=bool)
    """
    return x != x


@elementwise(FLOATS, result=dtypes.bool)
def is_inf(x: Any) -> Any:
    """Whether each float is infinite, of either sign.

    >>> print(tl.math.is_inf([1.0, np.nan, np.inf]))
    tl.Tensor([False False  True], shape=(3,), dtype=bool)
    """
    return abs(x) == np.inf


@elementwise(FLOATS, result=dtypes.bool)
def is_finite(x: Any) -> Any:
    """Whether each float is neither infinite nor NaN.

    >>> print(tl.math.is_finite([1.0, np.nan, np.inf]))
    tl.Tensor([ True False False], shape=(3,), dtype=bool)
    """
    return abs(x) < np.inf
