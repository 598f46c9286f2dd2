"""Quicker ways to the same number, for some dtypes and some operands."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tensorlab._kernels.cache import named
from tensorlab._kernels.shared.elementary import inlined

HIGHEST_FIXED_POWER = 8


def is_fixed_power(exponent: Any, dtype: np.dtype) -> bool:
    """Whether ``fixed_power`` serves. In float64, x ** 2 can overflow where x ** -2 is not yet 0."""
    lowest = -HIGHEST_FIXED_POWER if dtype == np.float32 else -1 if dtype.kind == "f" else 0
    is_inside = dtype.kind != "c" and lowest <= exponent <= HIGHEST_FIXED_POWER
    return is_inside and exponent != 0 and exponent % 0.5 == 0


@cache
def fixed_power(exponent: float, is_float: bool) -> Callable[..., Any]:
    """``x ** exponent`` by multiplying, for a whole or half exponent other than 0."""
    times, has_root, inverts = int(abs(exponent)), exponent % 1 != 0, exponent < 0

    def by_products(x: Any) -> Any:
        result = x
        for _ in range(times - 1):
            result = result * x
        return result

    def of_float(x: Any) -> Any:
        if has_root:  # Unlike sqrt, a power drops the sign of -0 and of -inf.
            x = abs(x) if (x == 0) | (x == -np.inf) else x
        # In float64 only the last rounding counts. After one step, the compiler sees no need for it.
        result = np.float64(np.sqrt(x) if has_root else x)
        for _ in range(times if has_root else times - 1):
            result = result * x
        return 1 / result if inverts else result

    name = f"power_{exponent:g}".replace("-", "minus_").replace(".", "_")
    is_short = not is_float or exponent in (2, 3, 4)  # So few roundings need no wider float.
    return inlined(named(name + "_whole" * (not is_float))(by_products if is_short else of_float))


@inlined
def short_floordiv(x: Any, y: Any) -> Any:
    """``x // y`` up to 32 bits. No processor divides integers in vectors, so this uses float64.

    Half a step keeps the quotient clear of whole numbers. With one ``y``, ``1 / y`` is found once.
    """
    quotient = np.floor((x + np.copysign(0.5, np.float64(y))) * (1 / np.float64(y)))
    return np.int32(np.float64(quotient + 1.5 * 2**52).view(np.int64))  # Its lowest bits hold it.


@inlined
def short_floormod(x: Any, y: Any) -> Any:
    return x - short_floordiv(x, y) * y


@inlined
def near_floormod(x: Any, y: Any) -> Any:
    """``x % y`` in float32, without long division. It is exact while ``x / y`` is below 2**27."""
    rest = x - np.floor(np.float64(x) / y) * y
    return np.copysign(np.float32(rest), y)
