"""All that differs between a card and Numba's simulator: sizes, raw memory, and launching."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cpu import memory as host_memory
from tensorlab._kernels.tiling import steps_of

SIMULATED: bool = cuda.to_device.__module__.startswith("numba.cuda.simulator")

# The simulator gives each CUDA thread a Python thread, so it gets a few. Every kernel loops over
# its work in strides of the grid, which makes any grid right.
THREADS = 4 if SIMULATED else 256  # In each block.
TILE = 4 if SIMULATED else 32  # The side of a square of shared memory.
BUSY = 16 if SIMULATED else 1 << 18  # So many threads keep the whole card at work.
# Numba warns of a grid below 128 blocks. Spare blocks find no work, and end at once.
FEWEST_BLOCKS, MOST_BLOCKS = (1, 2) if SIMULATED else (128, 1 << 16)

_simulator = threading.RLock()  # It can run only one kernel at a time.


class _Current(threading.local):
    card = 0


current = _Current()


def count() -> int:
    return len(cuda.gpus) if cuda.is_available() else 0


@contextmanager
def using(card: int) -> Iterator[None]:
    """Allocate, copy and launch on this card."""
    previous, current.card = current.card, card
    try:
        with cuda.gpus[card]:
            yield
    finally:
        current.card = previous


def allocate(size: int) -> Any:
    """``size`` bytes on the current card, at an address that is a multiple of 256."""
    if SIMULATED:
        return host_memory.empty((size,), np.dtype(np.uint8))
    try:
        return cuda.device_array(size, np.uint8)
    except cuda.cudadrv.driver.CudaAPIError as error:
        if error.code != cuda.cudadrv.driver.binding.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            raise
        raise MemoryError(f"the card has no room for {size:,} more bytes") from None


def typed(raw: Any, shape: Sizes, dtype: np.dtype) -> Any:
    """The start of an allocation, as an array that a kernel can take."""
    if SIMULATED:
        return np.ndarray(shape, dtype, raw)
    strides = tuple(step * dtype.itemsize for step in steps_of(shape))
    return cuda.cudadrv.devicearray.DeviceNDArray(shape, strides, dtype, gpu_data=raw.gpu_data)


def send(values: Array, target: Any) -> None:
    if SIMULATED:
        target[...] = values
    else:
        target.copy_to_device(values)


def fetch(source: Any) -> Array:
    return source.copy() if SIMULATED else source.copy_to_host()


def address(raw: Any) -> int:
    return raw.__cuda_array_interface__["data"][0]


def _shared_array(block: Any, shape: Any, dtype: Any) -> Array:
    """The simulator's own looks and then stores, so two threads can each end up with an array."""
    return block._allocations.setdefault(sys._getframe(1).f_lineno, np.empty(shape, dtype))


def start(kernel: Any, blocks: int, arguments: list[Any]) -> None:
    if not SIMULATED:
        kernel[blocks, THREADS](*arguments)
        return
    from unittest.mock import patch

    one_for_each_block = patch("numba.cuda.simulator.kernelapi.FakeCUDAShared.array", _shared_array)
    with _simulator, one_for_each_block, warnings.catch_warnings():
        # There the arithmetic is NumPy's, which warns of the overflows that a card passes over.
        warnings.simplefilter("ignore", RuntimeWarning)
        # It also spins while it waits for its threads, which then each wait 5 ms for their turn.
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1e-5)
        try:
            kernel[blocks, THREADS](*arguments)
        finally:
            sys.setswitchinterval(interval)


def launch_blocks(kernel: Any, jobs: int, *arguments: Any) -> None:
    """Start a kernel in which a whole block of threads works on each of ``jobs`` jobs."""
    if jobs:
        blocks = min(max(jobs, FEWEST_BLOCKS), MOST_BLOCKS)
        ready = [each.for_kernel() if hasattr(each, "for_kernel") else each for each in arguments]
        start(kernel, blocks, ready)


def launch(kernel: Any, jobs: int, *arguments: Any) -> None:
    """Start a kernel in which one thread works on each of ``jobs`` jobs."""
    launch_blocks(kernel, -(-jobs // THREADS), *arguments)


def launch_fours(kernel: Any, size: int, *arguments: Any) -> None:
    """Start a kernel in which a thread takes four of ``size`` elements at a time."""
    launch(kernel, -(-size // 4), *arguments)
