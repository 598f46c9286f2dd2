"""All that differs between a GPU and Numba's simulator: sizes, raw memory, and launching."""

import sys
import threading
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cpu import memory as host_memory
from tensorlab._kernels.interrupts import Override, compile_uninterrupted
from tensorlab._kernels.tiling import strides_of

SIMULATED: bool = cuda.to_device.__module__.startswith("numba.cuda.simulator")

# The simulator gives each CUDA thread a Python thread, so it gets a few. Every kernel loops over
# its work in strides of the grid, which makes any grid right.
THREADS = 4 if SIMULATED else 256  # In each block.
TILE = 4 if SIMULATED else 32  # The side of a square of shared memory.
BUSY = 16 if SIMULATED else 1 << 18  # So many threads keep the whole GPU at work.
# Numba warns of a grid below 128 blocks. Spare blocks find no work, and end at once.
FEWEST_BLOCKS, MOST_BLOCKS = (1, 2) if SIMULATED else (128, 1 << 16)

_simulator = threading.RLock()  # It can run only one kernel at a time.
_abandoned: list[Any] = []  # Arguments of simulated launches that Ctrl-C cut short.
_contexts: dict[int, Any] = {}  # By GPU, of those that hold any of our memory.
capacity: dict[int, int] = {}  # The same GPUs' memory, in bytes.


class _Current(threading.local):
    gpu = 0


current = _Current()


def count() -> int:
    """How many GPUs the driver has. The first call starts it, and no other thread may meanwhile."""
    try:
        return len(cuda.gpus)
    except cuda.CudaSupportError:
        return 0


def missing() -> str | None:
    """What has to be installed before a kernel can be compiled, if anything."""
    if SIMULATED:
        return None
    if getattr(cuda, "implementation", None) != "NVIDIA":
        return "the package numba-cuda"  # Numba's built-in target lists GPUs, but is too old.
    version = _major_and_minor(import_module("numba_cuda").__version__)
    if version < (0, 30):
        return "numba-cuda 0.30 or later"
    if version == (0, 30) and _major_and_minor(np.__version__) >= (2, 5):
        return "a NumPy below 2.5, for numba-cuda"
    return None if cuda.is_available() else "a CUDA toolkit"


def _major_and_minor(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")[:2]))


class _Using(Override):
    _entered: Any = None

    def __enter__(self) -> None:
        super().__enter__()
        gpu = cuda.gpus[current.gpu]
        gpu.__enter__()
        self._entered = gpu

    def _leave(self) -> None:
        gpu, self._entered = self._entered, None
        super()._leave()
        if gpu is not None:
            gpu.__exit__(None, None, None)


def using(gpu: int) -> Override:
    """Allocate, copy and launch on this GPU, for a ``with`` block."""
    return _Using(current, "gpu", gpu)


def allocate(size: int) -> Any:
    """``size`` bytes on the current GPU, at an address that is a multiple of 256."""
    if SIMULATED:
        capacity.setdefault(current.gpu, 1 << 28)  # Only the size of the buffer pool depends on it.
        return host_memory.empty((size,), np.dtype(np.uint8))
    if current.gpu not in capacity:
        _contexts[current.gpu] = context = cuda.current_context()
        capacity[current.gpu] = context.get_memory_info().total
    try:
        return cuda.device_array(size, np.uint8)
    except cuda.cudadrv.driver.CudaAPIError as error:
        if error.code != cuda.cudadrv.driver.binding.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
            raise
        raise MemoryError(f"the GPU has no room for {size:,} more bytes") from None


def finish_freeing(gpu: int) -> None:
    """Numba puts freeing off, until ten allocations or a fifth of the GPU's memory are waiting."""
    with suppress(KeyError, AttributeError):  # The simulator, or another library's memory manager.
        _contexts[gpu].memory_manager.deallocations.clear()


def wait() -> None:
    """Return once every kernel on the current GPU has finished."""
    cuda.synchronize()


def typed(raw: Any, shape: Sizes, dtype: np.dtype) -> Any:
    """The start of an allocation, as an array that a kernel can take."""
    if SIMULATED:
        return np.ndarray(shape, dtype, raw)
    strides = tuple(stride * dtype.itemsize for stride in strides_of(shape))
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
        compile_uninterrupted(kernel)
        kernel[blocks, THREADS](*arguments)
        return
    shared = import_module("numba.cuda.simulator.kernelapi").FakeCUDAShared
    with _simulator, Override(shared, "array", _shared_array), warnings.catch_warnings():
        # There the arithmetic is NumPy's, which warns of the overflows that a GPU passes over.
        warnings.simplefilter("ignore", RuntimeWarning)
        # It also spins while it waits for its threads, which then each wait 5 ms for their turn.
        interval = sys.getswitchinterval()
        try:
            sys.setswitchinterval(1e-5)
            kernel[blocks, THREADS](*arguments)
        finally:
            sys.setswitchinterval(interval)


def _ready(argument: Any) -> Any:
    if hasattr(argument, "for_kernel"):
        return argument.for_kernel()
    return bool(argument) if type(argument) is np.bool_ else argument  # numba-cuda refuses NumPy's.


def launch_blocks(kernel: Any, jobs: int, *arguments: Any) -> None:
    """Start a kernel in which a whole block of threads works on each of ``jobs`` jobs."""
    if jobs:
        blocks = min(max(jobs, FEWEST_BLOCKS), MOST_BLOCKS)
        try:
            start(kernel, blocks, list(map(_ready, arguments)))
        except KeyboardInterrupt:
            if SIMULATED:  # Its threads run on, and must not write into the next op's result.
                _abandoned.append(arguments)
            raise


def launch(kernel: Any, jobs: int, *arguments: Any) -> None:
    """Start a kernel in which one thread works on each of ``jobs`` jobs."""
    launch_blocks(kernel, -(-jobs // THREADS), *arguments)


def launch_fours(kernel: Any, size: int, *arguments: Any) -> None:
    """Start a kernel in which a thread takes four of ``size`` elements at a time."""
    launch(kernel, -(-size // 4), *arguments)
