"""The relatives of ``relu``. At a kink, each has the slope that TensorFlow gives it."""

import math
import numbers
import reprlib
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.op import MAKEUPS, applies, composed_of
from tensorlab._core.rules import FLOATS, REALS
from tensorlab._ops import arithmetic, constants, functions, logic
from tensorlab._ops.elementwise import elementwise
from tensorlab._primitives.arithmetic import MULTIPLY
from tensorlab._tensor.tensor import Tensor, convert

# Rounded to single precision whatever the dtype, as TensorFlow's are.
CUBIC, ROOT_HALF = float(np.float32(0.044715)), float(np.float32(math.sqrt(0.5)))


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


@composed_of(MULTIPLY)
def gelu(features: Any, approximate: bool = False, name: str | None = None) -> Tensor:
    """``features`` times the chance that a normal draw lies below it: a smooth ``relu``.

    With ``approximate``, that chance is worked out by ``tanh`` in place of ``erf``.

    >>> tl.nn.gelu([-1.0, 0.0, 1.0]).numpy().round(3)
    array([-0.159,  0.   ,  0.841], dtype=float32)
    """
    x = convert(features)
    if not x._dtype.is_floating:
        raise ValueError(f"gelu takes floats, and got {x._dtype.name}. Convert it with tl.cast.")
    if approximate:
        s_curve = functions.tanh(math.sqrt(2 / math.pi) * x * (1 + CUBIC * x * x))
    else:
        s_curve = functions.erf(x * ROOT_HALF)
    return arithmetic.multiply(0.5 * x, 1 + s_curve, name)
