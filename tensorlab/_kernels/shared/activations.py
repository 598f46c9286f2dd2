"""Activations and losses, for float32 unless they say ``wide``, in arithmetic that vectorises."""

from typing import Any

import numpy as np

from tensorlab._kernels.cache import named
from tensorlab._kernels.shared import elementary, special
from tensorlab._kernels.shared.elementary import HALF, ONE, ZERO, inlined

STEEPNESS = (2 / np.pi) ** 0.5
# Of gelu. As TensorFlow's are, they are rounded to single precision whatever the dtype.
CUBIC, ROOT_HALF = float(np.float32(0.044715)), float(np.float32(0.5**0.5))
# The logarithm of the bell curve's area beyond x, from 0 to its edge: a weighted least-squares fit.
_FIT = 9.2459636e-8, -2.3299451e-6, 2.3063425e-5, -9.36575e-5, -2.0191996e-4, 5.055522e-3
BELL_TAIL = tuple(map(np.float32, (*_FIT, -0.036508434, -0.31825608, -0.79789084, -0.69314706)))
BELL_EDGE, LOWEST = np.float32(6), np.finfo(np.float64).min


@inlined
def elu(x: Any) -> Any:
    return special.expm1(x) if x < 0 else x


@inlined
def erf_gelu(x: Any) -> Any:
    size = BELL_EDGE if abs(x) > BELL_EDGE else abs(x)
    tail = elementary.exp(elementary.series(size, BELL_TAIL)) if abs(x) < BELL_EDGE else ZERO
    return x * (ONE - tail if x > ZERO else tail)


@inlined
def tanh_gelu(x: Any) -> Any:
    inner = np.float32(STEEPNESS) * x * (ONE + np.float32(CUBIC) * x * x)
    return HALF * x * (ONE + elementary.tanh(inner))


@inlined
def wide_tanh_gelu(x: Any) -> Any:
    return x * elementary.wide_sigmoid(2 * STEEPNESS * x * (1 + CUBIC * x * x))


@inlined
def class_weight(logit: Any, peak: Any) -> Any:
    return elementary.wide_exp(np.float64(logit) - max(np.float64(peak), LOWEST))


def _losses(softplus: Any, real: Any) -> tuple[Any, Any]:
    zero, one, variant = real(0), real(1), f"_{real.__name__}"

    @inlined
    @named("logistic_loss", variant)
    def logistic(label: Any, logit: Any) -> Any:
        missed, mistaken = (zero, logit) if logit > zero else (-logit, zero)
        return label * missed + (one - label) * mistaken + softplus(-abs(logit))

    @inlined
    @named("weighted_loss", variant)
    def weighted(label: Any, logit: Any, weight: Any) -> Any:
        tail = softplus(-abs(logit))
        missed, mistaken = (zero, logit) if logit > zero else (-logit, zero)
        return label * (missed + tail) * weight + (one - label) * (mistaken + tail)

    return logistic, weighted


logistic_loss, weighted_loss = _losses(elementary.softplus, np.float32)
wide_logistic_loss, wide_weighted_loss = _losses(elementary.wide_softplus, np.float64)
