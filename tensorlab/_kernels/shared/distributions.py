"""Turning random bits into numbers, as TensorFlow does, on either device.

A 4-byte element is made from a uint32 word of the stream and an 8-byte one from a uint64. The
logarithm, sine and cosine are Taylor series: calls to the C library would stop the loops around
them from vectorising, and give other digits on other systems.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from tensorlab._kernels.shared.philox import word_32, word_64

inlined = register_jitable(forceinline=True, error_model="numpy")

SMALLEST_UNIFORM = 1e-7  # Keeps log away from 0, so no draw exceeds 5.68.
CUT_OFF = 2  # Of truncated_normal, in standard deviations.
# A truncated draw owns this many counters, and uses the first one or two.
COUNTERS_PER_TRUNCATED_DRAW = 64

# Highest power first, in x * x, and with the leading 1 left out.
_ATANH = tuple(1 / n for n in range(21, 1, -2))
_SINE = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(17, 1, -2))
_COSINE = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(16, 0, -2))
_ATANH_32, _SINE_32, _COSINE_32 = (
    tuple(map(np.float32, series[-4:])) for series in (_ATANH, _SINE, _COSINE)
)
_LOG_2 = math.log(2)  # Inside a kernel, a GPU would work it out again in every thread.
_ROOT_HALF_32 = np.float32(0.5**0.5).view(np.int32)
_ROOT_HALF_64 = np.float64(0.5**0.5).view(np.int64)
# A right angle in two parts. The first is short, so its multiples are exact.
_RIGHT_ANGLE, _RIGHT_ANGLE_REST = 1.5703125, 4.8382679489661923e-4


@inlined
def multiply_add(x: Any, y: Any, z: Any) -> Any:
    """Rounds twice. Fusing the two steps, as only some processors can, would change the digits."""
    return x * y + z


@inlined
def _series(x: Any, coefficients: Any) -> Any:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = multiply_add(total, x, coefficient)
    return total


@inlined
def _log(mantissa: Any, exponent: Any, real: Any, atanh: Any) -> Any:
    """``log(mantissa * 2**exponent)``, for a mantissa near 1."""
    ratio = (mantissa - real(1)) / (mantissa + real(1))
    half = multiply_add(_series(ratio * ratio, atanh), ratio * ratio * ratio, ratio)
    return multiply_add(real(exponent), real(_LOG_2), half + half)


@inlined
def _sine_cosine(angle: Any, real: Any, sines: Any, cosines: Any) -> tuple[Any, Any]:
    """Take off whole right angles, sum the series for what is left, and turn the result back."""
    turns = np.int32(multiply_add(angle, real(2 / math.pi), real(0.5)))
    x = multiply_add(real(turns), real(-_RIGHT_ANGLE), angle)
    x = multiply_add(real(turns), real(-_RIGHT_ANGLE_REST), x)
    sine = multiply_add(_series(x * x, sines), x * x * x, x)
    cosine = multiply_add(_series(x * x, cosines), x * x, real(1))
    sine, cosine = (cosine, -sine) if turns & 1 else (sine, cosine)
    return (-sine, -cosine) if turns & 2 else (sine, cosine)


@inlined
def _log_32(x: Any) -> Any:
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(np.int32(bits - _ROOT_HALF_32) >> 23)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    return _log(mantissa, exponent, np.float32, _ATANH_32)


@inlined
def _log_64(x: Any) -> Any:
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_64) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    return _log(mantissa, np.int32(exponent), np.float64, _ATANH)


@inlined
def uniform_32(word: Any) -> Any:
    """The low 23 bits, as a fraction."""
    return np.float32(np.int32(word & np.uint32(0x7FFFFF))) * np.float32(2.0**-23)


@inlined
def uniform_64(word: Any) -> Any:
    """52 bits, set behind the point of 1.0. TensorFlow takes the word's low half first."""
    fraction = ((word & np.uint64(0xFFFFF)) << np.uint64(32)) | (word >> np.uint64(32))
    return np.uint64(fraction | np.uint64(0x3FF << 52)).view(np.float64) - 1.0


@inlined
def _polar_32(first: Any, second: Any) -> tuple[Any, Any]:
    angle = np.float32(2 * math.pi * np.float64(uniform_32(second)))
    return max(uniform_32(first), np.float32(SMALLEST_UNIFORM)), angle


@inlined
def normal_pair_32(first: Any, second: Any) -> tuple[Any, Any]:
    """Box and Muller's method: one word gives a distance, the other an angle; take x and y."""
    uniform, angle = _polar_32(first, second)
    distance = np.float32(math.sqrt(np.float32(-2) * _log_32(uniform)))
    sine, cosine = _sine_cosine(angle, np.float32, _SINE_32, _COSINE_32)
    return distance * sine, distance * cosine


@inlined
def normal_pair_64(first: Any, second: Any) -> tuple[Any, Any]:
    """Box and Muller's method, in float64."""
    distance = math.sqrt(-2.0 * _log_64(max(uniform_64(first), SMALLEST_UNIFORM)))
    sine, cosine = _sine_cosine(2 * math.pi * uniform_64(second), np.float64, _SINE, _COSINE)
    return distance * sine, distance * cosine


@inlined
def near_cut_off(draw: Any) -> Any:
    """Whether float32's errors could put a draw on the wrong side of the cut-off."""
    return abs(abs(draw) - np.float32(CUT_OFF)) < np.float32(2e-6)


@inlined
def careful_pair_32(first: Any, second: Any) -> tuple[Any, Any]:
    """``normal_pair_32`` with each step worked in float64 and then rounded, as TensorFlow's are."""
    uniform, angle = _polar_32(first, second)
    distance = np.float32(math.sqrt(-2.0 * np.float64(np.float32(_log_64(uniform)))))
    sine, cosine = _sine_cosine(np.float64(angle), np.float64, _SINE, _COSINE)
    return distance * np.float32(sine), distance * np.float32(cosine)


@inlined
def judged_pair_32(first: Any, second: Any) -> tuple[Any, Any]:
    """``normal_pair_32``, worked again with care if it falls right at the cut-off."""
    x, y = normal_pair_32(first, second)
    return careful_pair_32(first, second) if near_cut_off(x) or near_cut_off(y) else (x, y)


class Width(NamedTuple):
    """The functions that make elements of one size."""

    bits: int
    word: Any
    fraction: Any
    normal_pair: Any
    judged_pair: Any


WIDTHS = {
    4: Width(32, word_32, uniform_32, normal_pair_32, judged_pair_32),
    8: Width(64, word_64, uniform_64, normal_pair_64, normal_pair_64),
}
