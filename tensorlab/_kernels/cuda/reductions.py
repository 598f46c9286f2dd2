"""Many elements in, one out, along the middle axis of ``(outer, count, inner)``.

In a tuned variant, a first stage leaves a few partial results for each output, and a second combines
those. The cuts depend only on the shape, and no atomics are used, so a sum is the same on every run.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda.access import divided, load_four
from tensorlab._kernels.cuda.constants import as_dtype
from tensorlab._kernels.cuda.memory import DeviceArray, empty
from tensorlab._kernels.cuda.numbers import Scalar
from tensorlab._kernels.cuda.runtime import BUSY, THREADS, TILE, launch, launch_blocks
from tensorlab._kernels.registry import CUDA, Variant
from tensorlab._kernels.shared import scalars


@cache
def _reduce_kernel(name: str, combine: Scalar) -> Any:
    @cuda.jit
    @named(name)
    def kernel(x: Array, initial: Any, out: Array) -> None:
        """A thread to each result: it combines the elements along the middle axis."""
        for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            i, j = divmod(cell, out.shape[1])
            total = initial
            for k in range(x.shape[1]):
                total = combine(total, x[i, k, j])
            out[i, j] = out.dtype.type(total)

    return kernel


@cache
def _mean_kernel(divide: Scalar) -> Any:
    @cuda.jit
    @named("reduce_mean", f"_{divide.__name__}")
    def kernel(x: Array, zero: Any, divisor: Any, out: Array) -> None:
        """A thread to each result: it adds along the middle axis, and divides."""
        for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            i, j = divmod(cell, out.shape[1])
            total = zero
            for k in range(x.shape[1]):
                total += x[i, k, j]
            out[i, j] = out.dtype.type(divide(total, divisor))

    return kernel


CUDA.plain_maker("reduction")(lambda op, dtype: _reduce_kernel(op.id, op.scalar))
CUDA.plain_maker("reduce_mean")(lambda op, dtype: _mean_kernel(op.scalar_for(dtype)))


@cache
def _rows(combine: Scalar) -> Any:
    join = scalars.joining(combine)

    @cuda.jit
    @named(f"{combine.__name__}_rows")
    def rows(x: Array, count: int, parts: int, initial: Any, out: Array) -> None:
        """A block takes part of a row. Its threads' totals then meet in shared memory, in a tree."""
        totals, me = cuda.shared.array(THREADS, out.dtype), cuda.threadIdx.x
        for job in range(cuda.blockIdx.x, out.size, cuda.gridDim.x):
            row, part = divided(job, parts)
            first, end, total = row * count, (row + 1) * count, initial
            # Fours are loaded from multiples of 4, so those at a row's ends hold strangers.
            for i in range((first & -4) + 4 * (part * THREADS + me), end, 4 * parts * THREADS):
                four = load_four(x, i)
                for k in range(4):
                    if first <= i + k < end:
                        total = combine(total, four[k])
            totals[me], half = total, THREADS // 2
            while half:
                cuda.syncthreads()
                if me < half:
                    totals[me] = join(totals[me], totals[me + half])
                half //= 2
            if me == 0:
                out[job] = totals[0]
            cuda.syncthreads()

    return rows


@cache
def _columns(combine: Scalar) -> Any:
    @cuda.jit
    @named(f"{combine.__name__}_columns")
    def columns(x: Array, slab: int, stride: int, initial: Any, out: Array) -> None:
        """A thread goes down a column, ``stride`` elements at a time, beside its neighbours."""
        for job in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            outer, column = divided(job, stride)
            at, end, total = outer * slab + column, (outer + 1) * slab, initial
            while at + 3 * stride < end:  # Four loads are under way before the first is needed.
                a, b, c, d = x[at], x[at + stride], x[at + 2 * stride], x[at + 3 * stride]
                total = combine(combine(combine(combine(total, a), b), c), d)
                at += 4 * stride
            for i in range(at, end, stride):
                total = combine(total, x[i])
            out[job] = total

    return columns


def parts_of(outer: int, count: int, inner: int) -> int:
    """How many threads share a column: enough to busy the GPU, if each gets several rows."""
    return max(1, min(BUSY // (outer * inner), count // TILE))


def reduced(combine: Scalar, x: DeviceArray, initial: Any) -> DeviceArray:
    """The totals as ``(outer, 1, inner)``, in the dtype of ``initial``."""
    outer, count, inner = x.shape
    if inner == 1 and count >= THREADS:
        parts = max(1, min(4 * BUSY // (outer * THREADS), count // (16 * THREADS)))
        out = empty((outer, parts, 1), initial.dtype)
        launch_blocks(_rows(combine), out.size, x.ravel(), count, parts, initial, out.ravel())
    else:
        parts = parts_of(outer, count, inner)
        out = empty((outer, parts, inner), initial.dtype)
        slab, stride = count * inner, parts * inner
        launch(_columns(combine), out.size, x.ravel(), slab, stride, initial, out.ravel())
    return out if parts == 1 else reduced(scalars.joining(combine), out, initial)


@CUDA.tuned_maker("reduction")
def _reduction(op: Any, dtype: np.dtype) -> Variant:
    def run(x: DeviceArray, initial: Any, out: DeviceArray) -> DeviceArray:
        return as_dtype(reduced(op.scalar, x, initial), out.dtype)

    return Variant(run, [_rows(op.scalar), _columns(op.scalar)])


@CUDA.tuned_maker("reduce_mean")
def _mean(op: Any, dtype: np.dtype) -> Variant:
    def run(x: DeviceArray, zero: Any, divisor: Any, out: DeviceArray) -> None:
        totals = reduced(scalars.add, x, zero)
        launch(_mean_kernel(op.scalar_for(dtype)), out.size, totals, zero, divisor, out)

    return Variant(run, [_rows(scalars.add), _columns(scalars.add)])
