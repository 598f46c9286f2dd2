"""Functions of a complex number, which give NumPy's results at zeros, infinities and overflow.

Numba's own do not: they take ``exp(100+0j)`` for ``inf+nanj``, and on a GPU ``1j ** 1j`` for 0.
These work in double precision, and follow C's rules for special values.
"""

import math
from math import inf, nan

import numpy as np
from numba.extending import register_jitable

HYPERBOLIC_LIMIT = 20.0  # Beyond it, cosh(x) and |sinh(x)| both round to exp(|x|) / 2.


@register_jitable
def _times_exp(factor: float, x: float, share: float) -> float:
    """``factor * exp(x) * share``, which overflows only if the product does. A factor of 0 stays 0."""
    if factor == 0:
        return factor
    if x < 700:
        return factor * (math.exp(x) * share)
    quarter = math.exp(x / 4)
    return factor * (quarter * share) * quarter * quarter * quarter


@register_jitable
def _times_cosh(factor: float, x: float) -> float:
    return factor * math.cosh(x) if abs(x) < HYPERBOLIC_LIMIT else _times_exp(factor, abs(x), 0.5)


@register_jitable
def _times_sinh(factor: float, x: float) -> float:
    if x == 0 and math.isnan(factor):
        return x
    if abs(x) < HYPERBOLIC_LIMIT:
        return factor * math.sinh(x)
    return _times_exp(-factor if x < 0 else factor, abs(x), 0.5)


@register_jitable
def _scale(z: complex) -> float:
    """A power of 4, times which ``|z|`` neither overflows nor is subnormal."""
    larger = max(abs(z.real), abs(z.imag))
    return 0.25 if larger > 1e300 else 4.0**54 if larger < 1e-300 else 1.0


@register_jitable
def exp(z: complex) -> complex:
    x, y = np.float64(z.real), np.float64(z.imag)
    if math.isinf(x) and not math.isfinite(y):
        return complex(inf, nan) if x > 0 else complex(0.0, 0.0)
    return complex(_times_exp(math.cos(y), x, 1.0), _times_exp(math.sin(y), x, 1.0))


@register_jitable
def sin(z: complex) -> complex:
    x, y = np.float64(z.real), np.float64(z.imag)
    if math.isinf(y) and not math.isfinite(x):
        return complex(nan, inf)
    return complex(_times_cosh(math.sin(x), y), _times_sinh(math.cos(x), y))


@register_jitable
def cos(z: complex) -> complex:
    x, y = np.float64(z.real), np.float64(z.imag)
    if math.isinf(y) and not math.isfinite(x):
        return complex(inf, nan)
    return complex(_times_cosh(math.cos(x), y), -_times_sinh(math.sin(x), y))


@register_jitable
def tanh(z: complex) -> complex:
    x, y = np.float64(z.real), np.float64(z.imag)
    if not math.isfinite(y):
        return (
            complex(math.copysign(1.0, x), 0.0)
            if math.isinf(x)
            else complex(x if x == 0 else nan, nan)
        )
    sine, cosine = math.sin(y), math.cos(y)
    if abs(x) >= HYPERBOLIC_LIMIT:
        return complex(math.copysign(1.0, x), 4 * sine * cosine * math.exp(-2 * abs(x)))
    rise = math.sinh(x)
    below = rise * rise + cosine * cosine
    return complex(rise * math.cosh(x) / below, y if y == 0 else sine * cosine / below)


@register_jitable
def sqrt(z: complex) -> complex:
    x, y, scale = np.float64(z.real), np.float64(z.imag), _scale(z)
    if math.isinf(y):
        return complex(inf, y)
    if x == 0 and y == 0:
        return complex(0.0, y)
    larger = math.sqrt((abs(x) * scale + math.hypot(x * scale, y * scale)) / 2) / math.sqrt(scale)
    smaller = abs(y) / (2 * larger)
    return (
        complex(larger, math.copysign(smaller, y))
        if x >= 0
        else complex(smaller, math.copysign(larger, y))
    )


@register_jitable
def log(z: complex) -> complex:
    x, y, scale = np.float64(z.real), np.float64(z.imag), _scale(z)
    length, angle = math.hypot(x * scale, y * scale), math.atan2(y, x)
    if 0.5 < length < 2:  # Near 1, the length has rounded away the digits that its logarithm needs.
        larger, smaller = max(abs(x), abs(y)), min(abs(x), abs(y))
        return complex(math.log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2, angle)
    return complex(math.log(length) - math.log(scale), angle)


@register_jitable
def power(z: complex, w: complex) -> complex:
    """Through polar form, as on the CPU. 0 has no power that is negative or not real."""
    if w == 0:
        return complex(1.0, 0.0)
    if w == 2:
        return z * z
    if z == 0:
        return complex(nan, nan) if w.imag != 0 or w.real < 0 else complex(0.0, 0.0)
    length, angle = math.hypot(z.real, z.imag), math.atan2(z.imag, z.real)
    new_length, new_angle = math.pow(length, w.real), angle * w.real
    if w.imag != 0:
        new_length /= math.exp(angle * w.imag)
        new_angle += w.imag * math.log(length)
    return complex(new_length * math.cos(new_angle), new_length * math.sin(new_angle))


@register_jitable
def _turned(z: complex, way: int) -> complex:
    """``z`` times ``1j`` or ``-1j``. A real product would make NaN of an infinite part."""
    return complex(-way * z.imag, way * z.real)


@register_jitable
def sinh(z: complex) -> complex:
    return _turned(sin(_turned(z, 1)), -1)


@register_jitable
def cosh(z: complex) -> complex:
    return cos(_turned(z, 1))


@register_jitable
def tan(z: complex) -> complex:
    return _turned(tanh(_turned(z, 1)), -1)


@register_jitable
def log1p(z: complex) -> complex:
    x, y = np.float64(z.real), np.float64(z.imag)
    if math.hypot(x, y) < 0.5:
        return complex(math.log1p(x * (2 + x) + y * y) / 2, math.atan2(y, 1 + x))
    return log(complex(1 + x, y))


@register_jitable
def expm1(z: complex) -> complex:
    x, y, whole = np.float64(z.real), np.float64(z.imag), exp(z)
    near = math.expm1(x) * math.cos(y) - 2 * math.sin(y / 2) ** 2
    return complex(near if abs(x) < 1 else whole.real - 1, whole.imag)


@register_jitable
def asin(z: complex) -> complex:
    """Kahan's formula, as is that of ``acos``. It keeps the side of the cut that a zero's sign gives."""
    a, b = sqrt(complex(1.0 - z.real, -z.imag)), sqrt(complex(1.0 + z.real, z.imag))
    angle = math.atan2(np.float64(z.real), a.real * b.real - a.imag * b.imag)
    return complex(angle, math.asinh(a.real * b.imag - a.imag * b.real))


@register_jitable
def acos(z: complex) -> complex:
    a, b = sqrt(complex(1.0 - z.real, -z.imag)), sqrt(complex(1.0 + z.real, z.imag))
    return complex(2 * math.atan2(a.real, b.real), math.asinh(b.real * a.imag - b.imag * a.real))


@register_jitable
def atan(z: complex) -> complex:
    twice = log1p(_turned(z, 1)) - log1p(_turned(z, -1))
    return complex(twice.imag / 2, -twice.real / 2)
