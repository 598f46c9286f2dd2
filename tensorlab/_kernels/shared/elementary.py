"""``exp``, ``log`` and their kin, for float32 unless they say ``wide``, in plain arithmetic.

A loop that calls the C library for each element cannot vectorise; one that inlines these can. Each
splits off a power of two, which is only a move of bits, and takes a short series of what is left.
Every ``if`` chooses between two values that are at hand, so it compiles to no branch. All are within
4 units in the last place.
"""

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable

from tensorlab._kernels.options import supported

# "contract" lets a * b + c be one instruction.
inlined = register_jitable(
    **supported(forceinline=True, error_model="numpy", fastmath={"contract"})
)

ZERO, HALF, ONE, TWO, INF, NAN = map(np.float32, (0, 0.5, 1, 2, math.inf, math.nan))
LOG_2, PER_LOG_2 = math.log(2), np.float32(1 / math.log(2))
# log(2) in two parts. The first is short, so its multiples are exact.
LOG_2_HEAD, LOG_2_TAIL = np.float32(0.693359375), np.float32(LOG_2 - 0.693359375)
WIDE_LOG_2_HEAD, WIDE_LOG_2_TAIL = 0.6931471806019545, -4.2009150726810846e-11
# Adding this rounds to a whole number, which then stands in the sum's lowest bits.
ROUNDER = np.float32(1.5 * 2**23)
# Beyond these, exp is 0 and infinite.
LOWEST_LOG, HIGHEST_LOG = np.float32(-104), np.float32(89)
SMALLEST_NORMAL, ROOT_HALF_BITS = np.float32(2.0**-126), np.float32(0.5**0.5).view(np.int32)

# Series, highest power first: (exp(r) - 1 - r) / r**2, and (2 * atanh(s) / s - 2) / s**2.
EXP_SERIES = tuple(np.float32(1 / math.factorial(n)) for n in range(7, 1, -1))
WIDE_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(13, 1, -1))
WIDE_LOG_SERIES = tuple(2 / n for n in range(33, 1, -2))
LOG_SERIES, SOFTPLUS_SERIES = (tuple(map(np.float32, WIDE_LOG_SERIES[-n:])) for n in (4, 7))
POWER_SERIES = WIDE_LOG_SERIES[-5:]


@inlined
def series(x: Any, coefficients: Any) -> Any:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inlined
def two_to(k: Any) -> Any:
    return np.int32((k + 127) << 23).view(np.float32)


@inlined
def nearest_doublings(x: Any) -> tuple[Any, Any]:
    """The whole number nearest to ``x / log(2)``, as a float and as an integer."""
    rounded = np.float32(x * PER_LOG_2 + ROUNDER)
    return rounded - ROUNDER, np.int32(rounded.view(np.int32) - np.float32(ROUNDER).view(np.int32))


@inlined
def small_expm1(r: Any) -> Any:
    return series(r, EXP_SERIES) * (r * r) + r


@inlined
def doubled(x: Any, k: Any) -> Any:
    """``x * 2**k``, in two steps, since ``2**k`` itself may not fit."""
    return x * two_to(k >> 1) * two_to(k - (k >> 1))


@inlined
def exp(x: Any) -> Any:
    vanishes = x < LOWEST_LOG
    x = ZERO if vanishes else HIGHEST_LOG if x > HIGHEST_LOG else x
    whole, k = nearest_doublings(x)
    near_one = ONE + small_expm1(x - whole * LOG_2_HEAD - whole * LOG_2_TAIL)
    return ZERO if vanishes else doubled(near_one, k)


@inlined
def tanh(x: Any) -> Any:
    """From ``exp(2x) - 1``, which is summed without its 1 so that a tiny ``x`` is not lost."""
    twice = np.float32(20) if abs(x) > np.float32(10) else TWO * abs(x)
    whole, k = nearest_doublings(twice)
    rise = small_expm1(twice - whole * LOG_2_HEAD - whole * LOG_2_TAIL)
    rise = rise * two_to(k) + (two_to(k) - ONE)
    return np.copysign(rise / (rise + TWO), x)


@inlined
def sigmoid(x: Any) -> Any:
    small = exp(-abs(x))
    return (ONE if x > ZERO else small) / (ONE + small)


@inlined
def split_float(x: Any) -> tuple[Any, Any]:
    """``f`` and ``k`` such that ``x`` is ``(1 + f) * 2**k``, with ``f`` as near 0 as can be."""
    is_subnormal = x < SMALLEST_NORMAL
    bits = np.float32(x * np.float32(2**23) if is_subnormal else x).view(np.int32)
    k = np.int32(np.int32(bits - ROOT_HALF_BITS) >> 23)
    mantissa = np.int32(bits - (k << 23)).view(np.float32)
    return mantissa - ONE, np.float32(k) - (np.float32(23) if is_subnormal else ZERO)


@inlined
def small_log1p(f: Any, coefficients: Any) -> Any:
    s = f / (TWO + f)
    return f - s * (f - series(s * s, coefficients) * (s * s))


@inlined
def log_at_edges(x: Any, inside: Any) -> Any:
    edge = -INF if x == ZERO else NAN if x < ZERO else x
    return inside if (x > ZERO) & (x < INF) else edge


@inlined
def log(x: Any) -> Any:
    f, k = split_float(x)
    return log_at_edges(x, k * LOG_2_HEAD + (k * LOG_2_TAIL + small_log1p(f, LOG_SERIES)))


@inlined
def softplus(x: Any) -> Any:
    return (x if x > ZERO else ZERO) + small_log1p(exp(-abs(x)), SOFTPLUS_SERIES)


@inlined
def _exp_of_product(y: Any, logarithm: Any) -> Any:
    """The product magnifies the logarithm's error, so both are in float64."""
    t = y * logarithm
    t = LOWEST_LOG if t < LOWEST_LOG else HIGHEST_LOG if t > HIGHEST_LOG else t
    whole, doublings = nearest_doublings(np.float32(t))
    return doubled(ONE + small_expm1(np.float32(t - whole * LOG_2)), doublings)


@inlined
def _wide_log(x: Any) -> Any:
    f, k = split_float(x)
    return k * LOG_2 + small_log1p(np.float64(f), POWER_SERIES)


@inlined
def positive_power(x: Any, y: Any) -> Any:
    """``exp(y * log(x))``, for a finite ``x`` above 0."""
    return ONE if x == ONE else _exp_of_product(y, _wide_log(x))


@inlined
def power(x: Any, y: Any) -> Any:
    size = _exp_of_product(y, log_at_edges(abs(x), _wide_log(abs(x))))
    # The rest is C's rules for signs, zeros and infinities.
    size = ONE if (y == ZERO) | (x == ONE) | ((x == -ONE) & (abs(y) == INF)) else size
    is_whole = np.floor(y) == y
    signed = np.copysign(size, x) if is_whole & (np.floor(y * HALF) != y * HALF) else size
    return NAN if (x < ZERO) & (x > -INF) & (not is_whole) else signed


@inlined
def wide_exp(x: Any) -> Any:
    """``exp`` in float64: the same steps, with a longer series."""
    vanishes = x < -746
    x = 0.0 if vanishes else 710.0 if x > 710 else x
    rounded = np.float64(x * (1 / LOG_2) + 1.5 * 2**52)
    whole, k = rounded - 1.5 * 2**52, np.int32(rounded.view(np.int64))
    r = x - whole * WIDE_LOG_2_HEAD - whole * WIDE_LOG_2_TAIL
    near_one = 1 + (series(r, WIDE_EXP_SERIES) * (r * r) + r)
    for half in (k >> 1, k - (k >> 1)):
        near_one *= np.int64(np.int64(half + 1023) << 52).view(np.float64)
    return 0.0 if vanishes else near_one


@inlined
def wide_sigmoid(x: Any) -> Any:
    small = wide_exp(-abs(x))
    return (1.0 if x > 0 else small) / (1 + small)


@inlined
def wide_softplus(x: Any) -> Any:
    return (x if x > 0 else 0.0) + small_log1p(wide_exp(-abs(x)), WIDE_LOG_SERIES)


@register_jitable(forceinline=True, fastmath={"reassoc"})
def add_in_any_order(total: Any, term: Any) -> Any:
    """Lets a loop keep several totals at once. "reassoc" on the whole loop would spoil ``exp``."""
    return total + term
