"""What a traced kernel sees under the name ``cuda``."""

import math
import operator
import threading
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from tensorlab._learn.tracing.arrays import Watched
from tensorlab._learn.tracing.memory import Memory
from tensorlab._learn.tracing.numbers import as_compiled, cast, without_errors

_ATOMICS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "and_": operator.and_,
    "or_": operator.or_,
    "xor": operator.xor,
    "max": max,
    "min": min,
    "nanmax": np.fmax,
    "nanmin": np.fmin,
    "exch": lambda old, new: new,
    "cas": lambda old, expected, new: new if old == expected else old,
    "inc": lambda old, limit: 0 if old >= limit else old + 1,
    "dec": lambda old, limit: limit if old == 0 or old > limit else old - 1,
}


def _atomic(change: Callable[..., Any]) -> Callable[..., Any]:
    def atomic(array: Any, index: Any, *values: Any) -> Any:
        if not isinstance(array, Watched):
            raise TypeError(
                "An atomic takes the array and the index apart, as in add(total, 0, 1)."
            )
        operands = [as_compiled(cast(each, array.dtype.type)) for each in values]
        return array._update(index, lambda old: change(old, *operands))

    return atomic


def _bits(value: Any) -> str:
    width = 8 * getattr(value, "itemsize", 8)
    return format(int(value) % 2**width, f"0{width}b")


class Cuda:
    warpsize = 32
    cbrt = staticmethod(without_errors(np.cbrt))

    def __init__(self, grid: Any) -> None:
        self._grid, self.gridDim, self.blockDim = grid, grid.blocks, grid.threads
        self.threadIdx, self.blockIdx = SimpleNamespace(), SimpleNamespace()
        self.shared, self.local = (SimpleNamespace(array=f) for f in (self._shared, self._local))
        self.const = SimpleNamespace(array_like=lambda ndarray: ndarray)
        self.atomic = SimpleNamespace(**{name: _atomic(each) for name, each in _ATOMICS.items()})
        self.atomic.compare_and_swap = lambda array, old, new: self.atomic.cas(array, 0, old, new)
        # One thread runs at a time, so each write is seen at once and a fence has nothing to do.
        self.threadfence = self.threadfence_block = self.threadfence_system = lambda: None
        self.nanosleep = lambda nanoseconds: None
        self.fma = lambda a, b, c: a * b + c
        self.selp = lambda condition, a, b: a if condition else b
        self.popc = lambda value: _bits(value).count("1")
        self.clz = lambda value: (_bits(value) + "1").index("1")
        self.ffs = lambda value: _bits(value)[::-1].find("1") + 1
        self.brev = lambda value: type(value)(int(_bits(value)[::-1], 2))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"trace_cuda has no cuda.{name}. It has grid, gridsize, threadIdx, blockIdx, blockDim, "
            "gridDim, syncthreads, shared, local, const and atomic, and no warp operations."
        )

    def _enter(self, thread: int) -> None:
        block, self._in_block = divmod(thread, math.prod(self.blockDim))
        vars(self.threadIdx).update(self.blockDim.place_of(self._in_block)._asdict())
        vars(self.blockIdx).update(self.gridDim.place_of(block)._asdict())

    @property
    def laneid(self) -> int:
        return self._in_block % self.warpsize

    def grid(self, ndim: int) -> Any:
        blocks, threads = vars(self.blockIdx).values(), vars(self.threadIdx).values()
        axes = zip(blocks, self.blockDim, threads, strict=True)
        return _first(ndim, [block * size + thread for block, size, thread in axes])

    def gridsize(self, ndim: int) -> Any:
        return _first(ndim, list(map(operator.mul, self.gridDim, self.blockDim)))

    def _barrier(self, vote: Any = False) -> list[bool]:
        thread: Any = threading.current_thread()
        thread.wait(self._grid.site(), bool(vote))
        return self._grid.votes

    def syncthreads(self) -> None:
        self._barrier()

    def syncthreads_count(self, predicate: Any) -> int:
        return sum(self._barrier(predicate))

    def syncthreads_and(self, predicate: Any) -> int:
        return int(all(self._barrier(predicate)))

    def syncthreads_or(self, predicate: Any) -> int:
        return int(any(self._barrier(predicate)))

    def _shared(self, shape: Any, dtype: Any, alignment: Any = None) -> Watched:
        grid = self._grid
        block, site = grid.who.block, grid.site()
        if (block, site) not in grid.shared:
            space, name = "shared", site.assigned_name or f"shared_{site.line.number}"
            if np.shape(shape) in ((), (1,)) and not np.any(shape):
                # All the dynamic arrays of a block start at the same byte.
                if block not in grid.dynamic:
                    grid.dynamic[block] = self._allocate(grid.shared_bytes, np.uint8)
                dtype = _dtype(dtype)
                values = np.ndarray(grid.shared_bytes // dtype.itemsize, dtype, grid.dynamic[block])
                space = "dynamic"
            else:
                values = self._allocate(shape, dtype)
            grid.shared[block, site] = Memory(name, values, space, block)
        return Watched(grid.shared[block, site], grid)

    def _local(self, shape: Any, dtype: Any, alignment: Any = None) -> Watched:
        grid = self._grid
        thread, site = grid.who.thread, grid.site()
        if (thread, site) not in grid.local:
            name = site.assigned_name or f"local_{site.line.number}"
            grid.local[thread, site] = Memory(name, self._allocate(shape, dtype), "local")
        return Watched(grid.local[thread, site], grid)

    def _allocate(self, shape: Any, dtype: Any) -> Any:
        sizes, dtype = shape if isinstance(shape, tuple) else (shape,), _dtype(dtype)
        self._grid.spend("bytes", math.prod(map(operator.index, sizes)) * dtype.itemsize)
        return np.zeros(sizes, dtype)


def _first(ndim: int, sizes: list[int]) -> Any:
    if ndim not in (1, 2, 3):
        raise ValueError(f"A grid has 1, 2 or 3 axes, and not {ndim}.")
    return sizes[0] if ndim == 1 else tuple(sizes[:ndim])


def _dtype(dtype: Any) -> np.dtype:
    if type(dtype).__module__.startswith("numba."):  # Such as numba.boolean, or a record's type.
        return np.dtype(getattr(dtype, "dtype", str(dtype)))
    return np.dtype(dtype)
