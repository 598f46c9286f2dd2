"""How a scatter combines what a cell holds with an update, besides adding and subtracting."""

from typing import Any

from numba.extending import register_jitable


@register_jitable
def replace(old: Any, new: Any) -> Any:
    return new


@register_jitable
def keep_larger(old: Any, new: Any) -> Any:
    return new if new > old else old  # As in TensorFlow, a NaN update changes nothing.


@register_jitable
def keep_smaller(old: Any, new: Any) -> Any:
    return new if new < old else old
