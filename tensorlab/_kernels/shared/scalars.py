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
    return np.divide(x, y)  # Numba's own / raises at a complex zero.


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
def complex_power(x: Any, y: Any) -> Any:
    """In complex64, Numba's ``**`` would make NaN of a part beside an infinite one."""
    return np.complex128(x) ** np.complex128(y)


@register_jitable
def maximum(x: Any, y: Any) -> Any:
    return x if (x > y) | (x != x) else y  # NaN wins, whichever side it is on.


@register_jitable
def minimum(x: Any, y: Any) -> Any:
    return x if (x < y) | (x != x) else y


@register_jitable
def clip(x: Any, lowest: Any, highest: Any) -> Any:
    return maximum(minimum(x, highest), lowest)


@register_jitable
def multiply_add(x: Any, factor: Any, shift: Any) -> Any:
    return x * factor + shift


@register_jitable
def add_square(total: Any, x: Any) -> Any:
    return total + x * x


def joining(combine: Any) -> Any:
    """What makes one total of two, for a reduction that takes in elements by ``combine``."""
    return add if combine is add_square else combine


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
def logical_not(x: Any) -> Any:
    return not x


@register_jitable
def float_floordiv(x: Any, y: Any) -> Any:
    return np.floor(x / y)  # TensorFlow floors the rounded quotient: 1.0 // 0.1 is 10, not 9.


@register_jitable
def conjugate(x: Any) -> Any:
    return x.conjugate()


@register_jitable
def mean(total: Any, count: Any) -> Any:
    return total / count


@register_jitable
def integer_mean(total: Any, count: Any) -> Any:
    """It rounds towards zero, where ``//`` rounds down."""
    return (total + count - type(count)(1) if total < 0 else total) // count


@register_jitable
def replace(old: Any, new: Any) -> Any:
    return new


@register_jitable
def keep_larger(old: Any, new: Any) -> Any:
    return new if new > old else old  # As in TensorFlow, a NaN update changes nothing.


@register_jitable
def keep_smaller(old: Any, new: Any) -> Any:
    return new if new < old else old
