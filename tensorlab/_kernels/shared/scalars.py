"""What each elementwise op and reduction does to single numbers, on either device."""

from typing import Any

import numpy as np
from numba.extending import register_jitable


@register_jitable
def add(x: Any, y: Any) -> Any:
    return x + y


@register_jitable
def subtract(x: Any, y: Any) -> Any:
    return x - y


@register_jitable
def multiply(x: Any, y: Any) -> Any:
    return x * y


@register_jitable
def divide(x: Any, y: Any) -> Any:
    return x / y


@register_jitable
def floordiv(x: Any, y: Any) -> Any:
    return x // y


@register_jitable
def floormod(x: Any, y: Any) -> Any:
    return x % y


@register_jitable
def power(x: Any, y: Any) -> Any:
    return x**y


@register_jitable
def maximum(x: Any, y: Any) -> Any:
    return x if (x > y) | (x != x) else y  # NaN wins, whichever side it is on.


@register_jitable
def minimum(x: Any, y: Any) -> Any:
    return x if (x < y) | (x != x) else y


@register_jitable
def equal(x: Any, y: Any) -> Any:
    return x == y


@register_jitable
def not_equal(x: Any, y: Any) -> Any:
    return x != y


@register_jitable
def less(x: Any, y: Any) -> Any:
    return x < y


@register_jitable
def less_equal(x: Any, y: Any) -> Any:
    return x <= y


@register_jitable
def greater(x: Any, y: Any) -> Any:
    return x > y


@register_jitable
def greater_equal(x: Any, y: Any) -> Any:
    return x >= y


@register_jitable
def bitwise_and(x: Any, y: Any) -> Any:
    return x & y


@register_jitable
def bitwise_or(x: Any, y: Any) -> Any:
    return x | y


@register_jitable
def bitwise_xor(x: Any, y: Any) -> Any:
    return x ^ y


@register_jitable
def integer_power(x: Any, y: Any) -> Any:
    """Square and multiply, wrapping as integers do. ``x**y`` would go through floats."""
    base, exponent, one = np.uint64(np.int64(x)), np.uint64(y), np.uint64(1)
    result = one
    while exponent:
        if exponent & one:
            result *= base
        base *= base
        exponent >>= one
    return result


@register_jitable
def negative(x: Any) -> Any:
    return -x


@register_jitable
def absolute(x: Any) -> Any:
    return abs(x)


@register_jitable
def square(x: Any) -> Any:
    return x * x


@register_jitable
def logical_not(x: Any) -> Any:
    return not x
