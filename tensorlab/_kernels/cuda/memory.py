"""Arrays on a GPU, and their buffer pool.

Asking the driver for memory is slow, and giving it back waits for every kernel. So blocks are kept
and reused. That needs no waiting: the kernel that next writes a block queues behind all that read it.
The pool keeps at most an eighth of a GPU's memory, so that other libraries can have the rest.
"""

import math
import sys
import weakref
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda import runtime

BYTE = np.dtype(np.uint8)
# Sizes are rounded up to this, so four elements can be read or written at an array's very end.
GRAIN = 512
SMALL = 64  # So many bytes travel as a kernel's argument, which, unlike a copy, never waits.
VIEWS_KEPT = 8
POOL_DIVISOR = 8


class _Block:
    def __init__(self, size: int) -> None:
        self.raw, self.size, self.gpu = runtime.allocate(size), size, runtime.current.gpu
        self._views: dict[tuple[Sizes, np.dtype], Any] = {}

    def typed(self, shape: Sizes, dtype: np.dtype) -> Any:
        """Numba takes longer to describe an array than to launch on it, so descriptions are kept."""
        view = self._views.get((shape, dtype))
        if view is None:
            if len(self._views) >= VIEWS_KEPT:
                self._views.clear()
            view = self._views[shape, dtype] = runtime.typed(self.raw, shape, dtype)
        return view


class _BlockRef(weakref.ref):
    """A weak reference to a block's owner. Once that is gone, it carries the block into the pool."""

    block: _Block | None = None
    reusable = True


_spare: defaultdict[tuple[int, int], list[_Block]] = defaultdict(list)  # By GPU and size.
_spare_bytes: defaultdict[int, int] = defaultdict(int)  # By GPU.


def release_spare_blocks(gpu: int | None = None) -> None:
    """Give the spare blocks of one GPU, or of all, back to the driver."""
    for each in list(_spare_bytes) if gpu is None else [gpu]:
        for (holder, _), blocks in list(_spare.items()):
            if holder == each:
                blocks.clear()
        _spare_bytes[each] = 0
        runtime.finish_freeing(each)


def _take_block(size: int) -> _Block:
    gpu = runtime.current.gpu
    try:
        block = _spare[gpu, size].pop()
    except IndexError:
        try:
            return _Block(size)
        except MemoryError:
            release_spare_blocks(gpu)
            return _Block(size)
    _spare_bytes[gpu] -= size
    return block


def _give_back(ref: _BlockRef, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
    """Keep a block whose arrays are gone. A full pool is emptied first, of sizes that may be stale."""
    block, ref.block = ref.block, None
    if block is None or exiting():
        return
    gpu, limit = block.gpu, runtime.capacity.get(block.gpu, 0) // POOL_DIVISOR
    if block.size > limit or not ref.reusable:
        del block
        runtime.finish_freeing(gpu)
        return
    if _spare_bytes[gpu] + block.size > limit:
        release_spare_blocks(gpu)
    _spare_bytes[gpu] += block.size
    _spare[gpu, block.size].append(block)


def _rounded(size: int) -> int:
    """One of sixteen sizes between each power of two and the next, so that near misses match."""
    grain = max(GRAIN, 1 << max(size.bit_length() - 5, 0))
    return max(-(-size // grain), 1) * grain


@cuda.jit
def put_words(values: Any, out: Array) -> None:
    """Write a tuple that came as an argument."""
    for i in range(cuda.grid(1), len(values), cuda.gridsize(1)):
        out[i] = values[i]


class _Store:
    """The bytes that an array and its views share. Values from the host move when first needed."""

    def __init__(self, size: int, known: Array | None = None) -> None:
        self.gpu, self.size, self.known = runtime.current.gpu, size, known
        self.ref: _BlockRef | None = None

    def block(self) -> _Block:
        if self.ref is None:
            known, block = self.known, _take_block(_rounded(self.size))
            if known is not None and self.size:
                self._send(known.reshape(-1).view(BYTE), block)
            ref = _BlockRef(self, _give_back)
            ref.block = block
            if self.ref is None:  # Another thread may have got there first.
                self.ref = ref
            if self.size > SMALL:
                self.known = None
        assert self.ref.block is not None
        return self.ref.block

    def _send(self, values: Array, block: _Block) -> None:
        if self.size > SMALL:
            runtime.send(values, block.typed(values.shape, BYTE))
            return
        words = np.frombuffer(values.tobytes().ljust(SMALL, b"\0"), np.uint64)
        runtime.launch(put_words, 1, tuple(words), block.typed(words.shape, words.dtype))


class DeviceArray:
    """A C-contiguous array on a GPU, with the few parts of NumPy's interface that planners use."""

    __slots__ = ("_store", "dtype", "shape", "size")

    def __init__(self, store: _Store, shape: Sizes, dtype: np.dtype) -> None:
        self._store, self.shape, self.dtype, self.size = store, shape, dtype, math.prod(shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def gpu(self) -> int:
        return self._store.gpu

    def reshape(self, *shape: Any) -> "DeviceArray":
        """The sizes come one by one, or as a tuple."""
        return DeviceArray(self._store, shape[0] if type(shape[0]) is tuple else shape, self.dtype)

    def ravel(self) -> "DeviceArray":
        return self.reshape(self.size)

    def view(self, dtype: Any) -> "DeviceArray":
        """The same bytes, as a flat array of another dtype."""
        dtype = np.dtype(dtype)
        return DeviceArray(self._store, (self._store.size // dtype.itemsize,), dtype)

    def known(self) -> Array | None:
        """The values, if the host has them without waiting for the GPU."""
        values = self._store.known
        if values is None:
            return None
        flat = values.reshape(-1)
        return (flat if flat.dtype == self.dtype else flat.view(self.dtype)).reshape(self.shape)

    def to_host(self) -> Array:
        values = self.known()
        if values is not None:
            return values
        if not self.size:
            return np.empty(self.shape, self.dtype)
        with runtime.using(self.gpu):
            values = runtime.fetch(self.view(BYTE).for_kernel())
        return values.view(self.dtype).reshape(self.shape)

    def for_kernel(self) -> Any:
        return self._store.block().typed(self.shape, self.dtype)

    def settled(self) -> "DeviceArray":
        """As a tensor keeps it: on the GPU, unless it is a few bytes that may never be wanted there."""
        if self._store.size > SMALL and not self.dtype.hasobject:
            self._store.block()
        return self

    def share(self) -> int:
        """The address, for another library. In case that writes there, the host forgets its copy."""
        with runtime.using(self.gpu):
            address = runtime.address(self._store.block().raw)
        self._store.known = None
        return address

    def keep_out_of_pool(self) -> None:
        """Have the driver free the memory, which waits for the kernels of every stream."""
        if self._store.ref is not None:
            self._store.ref.reusable = False

    def interface(self) -> dict[str, Any]:
        """Version 3 of the CUDA array interface. Stream 1 is the default one, on which all runs."""
        address = self.share() if self.size else 0
        # PyTorch refuses an array that is marked read-only.
        described = {"shape": self.shape, "typestr": self.dtype.str, "data": (address, False)}
        return described | {"strides": None, "stream": 1, "version": 3}


def empty(shape: Sizes, dtype: Any) -> DeviceArray:
    """An array that the caller must fill completely.

    It takes memory when a kernel first gets it, so an ``out`` that a variant passes over costs none.
    """
    dtype = np.dtype(dtype)
    size = math.prod(shape) * dtype.itemsize
    if size >= 2**62:
        raise MemoryError(f"shape {shape} of {dtype} takes {size:,} bytes")
    return DeviceArray(_Store(size), shape, dtype)


def from_host(values: Array) -> DeviceArray:
    """An array for the current GPU. ``values`` is C-contiguous, and nobody may change it."""
    return DeviceArray(_Store(values.nbytes, values), values.shape, values.dtype)
