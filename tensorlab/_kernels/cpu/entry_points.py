"""Calling a kernel's machine code directly, which halves the cost of a call."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import typeof
from numba.core.registry import CPUDispatcher

COMPILED: dict[Any, Any] = {}  # What Numba knows of each entry point.
_found: dict[tuple[Any, ...], Callable[..., Any]] = {}


def _kind(value: Any) -> Any:
    """All that Numba's ``typeof`` tells apart in our arguments, in a tenth of its time."""
    if type(value) is np.ndarray:
        return value.dtype, value.ndim, value.flags.c_contiguous, value.flags.f_contiguous
    return (type(value), *map(_kind, value)) if isinstance(value, tuple) else type(value)


def entry_point(kernel: Any, arguments: Sequence[Any]) -> Callable[..., Any]:
    """The kernel as compiled for these arguments. Later ones must be of the same types.

    Of an array it checks no more than the rank and the item width. So what was compiled to move 32-bit words
    takes float32 as it is.
    """
    if type(kernel) is not CPUDispatcher:
        return kernel
    key = (kernel, *map(_kind, arguments))
    if key not in _found:
        signature = tuple(map(typeof, arguments))
        entry = kernel.compile(signature)
        COMPILED[entry], _found[key] = kernel.overloads[signature], entry
    return _found[key]
