"""More float32 functions in plain arithmetic, so that loops over them vectorise.

As in ``elementary.py``, every ``if`` compiles to no branch, and all are within 4 units in the last place.
"""

import math
from typing import Any

import numpy as np

from tensorlab._kernels.shared.elementary import (
    HALF,
    HIGHEST_LOG,
    INF,
    LOG_2_HEAD,
    LOG_2_TAIL,
    ONE,
    TWO,
    ZERO,
    doubled,
    exp,
    inlined,
    log,
    nearest_doublings,
    series,
    small_expm1,
    two_to,
)

PI, HALF_PI, QUARTER_PI = (np.float32(math.pi / n) for n in (1, 2, 4))
TAN_22_5 = np.float32(math.tan(math.pi / 8))
HALF_E_SQUARED = np.float32(math.exp(2) / 2)
FAR = np.float32(17)  # Beyond it, 1 is lost beside exp(x).
# The first 196 bits of 1 / (2 * pi), in pieces so short that a float32 times one is exact in float64.
_TURNS = 0x28BE60DB9391054A7F09D5F47D4D377036D8A5664F10E4107
TURNS_PER_RADIAN = tuple((_TURNS >> 196 - n) % 2**28 / 2**n for n in range(28, 197, 28))
# Two pieces do for any angle below MODEST.
FEW_TURNS_PER_RADIAN, MODEST = (TURNS_PER_RADIAN[0], sum(TURNS_PER_RADIAN[1:])), np.float32(2**16)

# Series in x**2, highest power first: (sin(x) - x) / x**3, (atan(x) - x) / x**3 and erf(x) / x - 1.
SINE_SERIES = tuple(np.float32((-1) ** n / math.factorial(2 * n + 1)) for n in range(6, 0, -1))
ATAN_SERIES = tuple(np.float32((-1) ** n / (2 * n + 1)) for n in range(8, 0, -1))
ERF_SERIES = tuple(
    np.float32(2 / math.sqrt(math.pi) * (-1) ** n / math.factorial(n) / (2 * n + 1) - (n == 0))
    for n in range(10, -1, -1)
)
# log(1 - erf(x)) from 1 to 4, in powers of x - 1: a least-squares fit, weighted by 1 - erf(x).
_FIT = 0.000171555517, -0.00177275914, 0.00981756798, -0.0414558941, -0.84313046, -2.63896558
ERF_TAIL = tuple(map(np.float32, (*_FIT, -1.84960555)))


@inlined
def log1p(x: Any) -> Any:
    """``log(1 + x)``, plus what the sum rounded away times the logarithm's slope."""
    rounded = ONE + x
    lost = (x - (rounded - ONE)) / rounded
    return x if rounded == ONE else log(rounded) + (lost if abs(lost) < ONE else ZERO)


@inlined
def expm1(x: Any) -> Any:
    inside = -TWO * FAR if x < -TWO * FAR else HIGHEST_LOG if x > HIGHEST_LOG else x
    whole, k = nearest_doublings(inside)
    rise = small_expm1(inside - whole * LOG_2_HEAD - whole * LOG_2_TAIL)
    return x if x == ZERO else doubled(rise + (ONE - two_to(-min(k, 30))), k)


@inlined
def sinh(x: Any) -> Any:
    """Far out it is ``exp(x - 2) * (e**2 / 2)``, since ``exp(x)`` would overflow too soon."""
    is_far = abs(x) > TWO * FAR
    rise = expm1(abs(x) - TWO if is_far else abs(x))
    return np.copysign(rise * HALF_E_SQUARED if is_far else HALF * (rise + rise / (rise + ONE)), x)


@inlined
def cosh(x: Any) -> Any:
    is_far = abs(x) > FAR
    power = exp(abs(x) - TWO if is_far else abs(x))
    return power * HALF_E_SQUARED if is_far else HALF * power + HALF / power


@inlined
def erf(x: Any) -> Any:
    size = np.float32(4) if abs(x) > np.float32(4) else abs(x)
    near, far = size + size * series(size * size, ERF_SERIES), exp(series(size - ONE, ERF_TAIL))
    return np.copysign(near if size < ONE else ONE - far, x)


@inlined
def turns(x: Any, pieces: Any) -> Any:
    """An angle as a float64 share of a full turn, from -1/2 to 1/2."""
    share = 0.0
    for piece in pieces:
        share += x * piece
        share -= np.rint(share)
    return share


@inlined
def small_sine(share: Any) -> Any:
    """Of up to a quarter of a turn."""
    angle = np.float32(share * math.tau)
    return series(angle * angle, SINE_SERIES) * (angle * angle) * angle + angle


@inlined
def sin(x: Any, pieces: Any = TURNS_PER_RADIAN) -> Any:
    share = turns(x, pieces)
    folded = np.copysign(0.5, share) - share if abs(share) > 0.25 else share
    return x if x == ZERO else small_sine(folded)


@inlined
def cos(x: Any, pieces: Any = TURNS_PER_RADIAN) -> Any:
    return small_sine(0.25 - abs(turns(x, pieces)))


@inlined
def tan(x: Any, pieces: Any = TURNS_PER_RADIAN) -> Any:
    return sin(x, pieces) / cos(x, pieces)


@inlined
def atan2(y: Any, x: Any) -> Any:
    """Mirror the point into the first eighth of the circle, find its angle, and mirror that back."""
    is_steep = abs(y) > abs(x)
    low, high = (abs(x), abs(y)) if is_steep else (abs(y), abs(x))
    slope = (ONE if high == INF else ZERO) if (low == high) & (low + low == low) else low / high
    is_turned = slope > TAN_22_5  # Then it is measured from the diagonal.
    t = (slope - ONE) / (slope + ONE) if is_turned else slope
    angle = series(t * t, ATAN_SERIES) * (t * t) * t + t + (QUARTER_PI if is_turned else ZERO)
    angle = HALF_PI - angle if is_steep else angle
    return np.copysign(PI - angle if np.copysign(ONE, x) < ZERO else angle, y)


@inlined
def atan(x: Any) -> Any:
    return atan2(x, ONE)


@inlined
def asin(x: Any) -> Any:
    return atan2(x, np.sqrt((ONE - x) * (ONE + x)))


@inlined
def acos(x: Any) -> Any:
    return atan2(np.sqrt((ONE - x) * (ONE + x)), x)
