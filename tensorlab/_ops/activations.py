"""The relatives of ``relu``. At a kink, each has the slope that TensorFlow gives it."""

import math
import numbers
import reprlib
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.op import MAKEUPS, applies
from tensorlab._core.rules import FLOATS, REALS
from tensorlab._kernels.shared.activations import CUBIC, ROOT_HALF, STEEPNESS
from tensorlab._ops import constants, functions, logic
from tensorlab._ops.elementwise import elementwise
from tensorlab._tensor.tensor import Tensor, convert


@elementwise(REALS, lambda out, x: constants.cast((x > 0) & (x < 6), x.dtype))
def relu6(features: Any) -> Any:
    """``relu``, but never above 6.

    >>> print(tl.nn.relu6([-2.0, 3.0, 9.0]))
    tl.Tensor([0. 3. 6.], shape=(3,), dtype=float32)
    """
    return type(features)(0) if features <= 0 else type(features)(6) if features > 6 else features


@elementwise(FLOATS, lambda out, x: logic.minimum(out, 0) + 1)
def elu(features: Any) -> Any:
    """``features`` where it is positive, and ``exp(features) - 1`` elsewhere.

    >>> print(tl.nn.elu([-np.inf, 0.0, 3.0]))
    tl.Tensor([-1.  0.  3.], shape=(3,), dtype=float32)
    """
    return type(features)(math.expm1(features)) if features < 0 else features


@elementwise(FLOATS, lambda out, x: 1 / functions.square(1 + abs(x)))
def softsign(features: Any) -> Any:
    """``features / (1 + abs(features))``, which nears -1 and 1 more slowly than ``tanh`` does.

    >>> print(tl.nn.softsign([-1.0, 0.0, 3.0]))
    tl.Tensor([-0.5   0.    0.75], shape=(3,), dtype=float32)
    """
    return features / (type(features)(1) + abs(features))


@elementwise(
    FLOATS,
    lambda out, x, alpha: logic.select(x > 0, constants.one(x.dtype), alpha),
    lambda out, x, alpha: logic.minimum(x, 0),
)
def leak(x: Any, alpha: Any) -> Any:
    """``x`` where it is positive, and ``alpha * x`` elsewhere."""
    return x if x > 0 else x * alpha


@applies(MAKEUPS[leak].own)
def leaky_relu(features: Any, alpha: float = 0.2, name: str | None = None) -> Tensor:
    """``features`` where it is positive, and ``alpha * features`` elsewhere, so no slope is 0.

    >>> print(tl.nn.leaky_relu([-2.0, 3.0], alpha=0.25))
    tl.Tensor([-0.5  3. ], shape=(2,), dtype=float32)
    """
    x = convert(features)
    if not isinstance(alpha, numbers.Real):
        raise TypeError(
            f"leaky_relu got alpha={reprlib.repr(alpha)}. Give a Python number; for a slope that "
            "is a tensor, write tl.where(x > 0, x, alpha * x)."
        )
    x = constants.cast(x, dtypes.float32) if x._dtype.is_integer else x
    slope = float(np.float32(alpha))  # TensorFlow keeps it in single precision.
    return leak(x, convert(slope, hint=x._dtype), name or "LeakyRelu")


def _erf_gelu_slope(out: Tensor, x: Tensor) -> Tensor:
    z = x * ROOT_HALF
    return 0.5 * (1 + functions.erf(z)) + z * functions.exp(-z * z) / math.sqrt(math.pi)


@elementwise(FLOATS, _erf_gelu_slope)
def erf_gelu(x: Any) -> Any:
    """``x`` times the area under the normal bell curve up to ``x``."""
    return type(x)(0.5 * x * math.erfc(-x * ROOT_HALF))


def _tanh_gelu_slope(out: Tensor, x: Tensor) -> Tensor:
    curve = functions.tanh(STEEPNESS * x * (1 + CUBIC * x * x))
    return 0.5 * (1 + curve + x * (1 - curve * curve) * STEEPNESS * (1 + 3 * CUBIC * x * x))


@elementwise(FLOATS, _tanh_gelu_slope)
def tanh_gelu(x: Any) -> Any:
    """``x`` times an S-shaped curve that is close to that area."""
    return type(x)(0.5 * x * (1 + math.tanh(STEEPNESS * x * (1 + CUBIC * x * x))))


_GELUS: Any = [MAKEUPS[each].own for each in (erf_gelu, tanh_gelu)]


@applies(*_GELUS)
def gelu(features: Any, approximate: bool = False, name: str | None = None) -> Tensor:
    """``features`` times the chance that a normal draw lies below it: a smooth ``relu``.

    With ``approximate``, that chance is worked out by ``tanh`` in place of ``erf``.

    >>> tl.nn.gelu([-1.0, 0.0, 1.0]).numpy().round(3)
    array([-0.159,  0.   ,  0.841], dtype=float32)
    """
    x = convert(features)
    if not x._dtype.is_floating:
        raise ValueError(f"gelu takes floats, and got {x._dtype.name}. Convert it with tl.cast.")
    return (tanh_gelu if approximate else erf_gelu)(x, name or "Gelu")
