"""The buffer pool: memory for results.

The system hands out large blocks as untouched pages, and clearing them on first touch can cost
more than the kernel that fills them. So the last few large blocks are reused once their tensors
are gone. They are let go before any fresh one is taken, so they never raise the peak.
"""

import math
import os
import weakref
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tensorlab._kernels import Array, Refusal, Sizes
from tensorlab._kernels.shared.instructions import CACHE_LINE

# Linux promises more than it has, then kills the process. Windows refuses by itself.
MACHINE_BYTES = (
    os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 1 << 62
)
SMALLEST_REUSED = 1 << 20
LARGEST_REUSED = min(1 << 30, MACHINE_BYTES // 32)


class _Block(NamedTuple):
    array: Array
    address: int  # Of the first cache line in it.


class _BlockRef(weakref.ref):
    """A weak reference to a block's owner. Once that is gone, it carries the block into the pool."""

    block = _Block(np.empty(0, np.uint8), 0)  # It fits nothing, should Ctrl-C leave it in place.


_spare: deque[_BlockRef] = deque(maxlen=4)


class _Owner:
    """The owner of a result's memory. It outlives every view, and then the block becomes spare."""

    __slots__ = ("__array_interface__", "__weakref__", "_ref")

    def __init__(self, block: _Block, shape: Sizes, dtype: np.dtype) -> None:
        # The callback is built in: Python code here, such as a __del__, could swallow a Ctrl-C.
        self._ref = _BlockRef(self, _spare.append)
        self._ref.block = block
        data = block.address, False
        self.__array_interface__ = {
            "version": 3,
            "shape": shape,
            "typestr": dtype.str,
            "data": data,
        }


def release_spare_blocks() -> None:
    _spare.clear()


def _take_block(size: int) -> _Block:
    unsuited: list[_BlockRef] = []
    while True:
        try:
            unsuited.append(_spare.pop())  # Atomic, so two threads never get the same block.
        except IndexError:
            unsuited.clear()
            array = np.empty(size, np.uint8)
            return _Block(array, array.ctypes.data + -array.ctypes.data % CACHE_LINE)
        if size <= unsuited[-1].block.array.size <= size + size // 16:
            block = unsuited.pop().block
            _spare.extend(unsuited)
            return block


def _fresh(make: Callable[..., Array], shape: Sizes, dtype: np.dtype, size: int) -> Array:
    if size >= SMALLEST_REUSED:
        if size > MACHINE_BYTES:
            raise MemoryError(f"shape {shape} of {dtype} takes {size:,} bytes")
        release_spare_blocks()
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
    if 0 < size < SMALLEST_REUSED and len(shape) <= 64:
        return np.empty(shape, dtype)
    if not SMALLEST_REUSED <= size <= LARGEST_REUSED or dtype.hasobject or len(shape) > 64:
        return _fresh(np.empty, shape, dtype, size)
    return np.asarray(_Owner(_take_block(size + CACHE_LINE), shape, dtype))


def zeros(shape: Sizes, dtype: np.dtype) -> Array:
    """Zeros from the system, which clears only the pages that are touched."""
    return _fresh(np.zeros, shape, dtype, math.prod(shape) * dtype.itemsize)
