"""Memory for results.

The system hands out large blocks as untouched pages, and clearing them on first touch can cost
more than the kernel that fills them. So the last few large blocks are reused once their tensors
are gone. They are let go before any fresh one is taken, so they never raise the peak.
"""

import math
import os
from collections import deque
from typing import Any

import numpy as np

from tensorlab._kernels import Array, Refusal, Sizes

SMALLEST_REUSED = 1 << 20
LARGEST_REUSED = 1 << 30
CACHE_LINE = 64
# Linux promises more than it has, then kills the process. Windows refuses by itself.
MACHINE_BYTES = (
    os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 1 << 62
)

_spare: deque[Array] = deque(maxlen=4)


class _Loan:
    """The owner of a result's memory, which outlives every view and then hands the block back."""

    def __init__(self, block: Array, shape: Sizes, dtype: np.dtype) -> None:
        self._block, self._home = block, _spare
        address = block.ctypes.data
        self.__array_interface__ = {
            "version": 3,
            "shape": shape,
            "typestr": dtype.str,
            "data": (address + -address % CACHE_LINE, False),
        }

    def __del__(self) -> None:
        home = self._home
        home.append(self._block)
        if sum(block.size for block in tuple(home)) > LARGEST_REUSED:
            home.clear()


def release_spare_blocks() -> None:
    _spare.clear()


def _take_block(size: int) -> Array:
    unsuited: list[Array] = []
    while True:
        try:
            block = _spare.pop()  # Atomic, so two threads never get the same block.
        except IndexError:
            unsuited.clear()
            return np.empty(size, np.uint8)
        if size <= block.size <= size + size // 16:
            _spare.extend(unsuited)
            return block
        unsuited.append(block)


def _allocate(make: Any, shape: Sizes, dtype: np.dtype, size: int) -> Array:
    if size > MACHINE_BYTES:
        raise MemoryError(f"shape {shape} of {dtype} takes {size:,} bytes")
    try:
        return make(shape, dtype)
    except ValueError as error:
        raise beyond_limits(shape) from error


def beyond_limits(shape: Sizes) -> Refusal:
    return Refusal(
        f"cannot make shape {shape}: a tensor has at most 64 axes, and its sizes other than 0 "
        "must multiply to less than 2**63 bytes. Use fewer or shorter axes."
    )


def empty(shape: Sizes, dtype: np.dtype) -> Array:
    """An array that the caller must fill completely."""
    size = math.prod(shape) * dtype.itemsize
    if size < SMALLEST_REUSED or dtype.hasobject:
        return _allocate(np.empty, shape, dtype, size)
    return _allocate(
        lambda *_: np.asarray(_Loan(_take_block(size + CACHE_LINE), shape, dtype)),
        shape,
        dtype,
        size,
    )


def zeros(shape: Sizes, dtype: np.dtype) -> Array:
    """Zeros from the system, which clears only the pages that are touched."""
    size = math.prod(shape) * dtype.itemsize
    if size >= SMALLEST_REUSED:
        release_spare_blocks()
    return _allocate(np.zeros, shape, dtype, size)
