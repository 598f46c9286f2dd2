"""Many elements in, one out.

A first stage leaves a few partial results for each output, and a second combines those. The cuts
depend only on the shape, and no atomics are used, so a sum comes out the same on every run.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda.access import divided, load_four
from tensorlab._kernels.cuda.constants import Launcher, as_dtype, full, widens_half
from tensorlab._kernels.cuda.memory import CardArray, empty
from tensorlab._kernels.cuda.numbers import Scalar
from tensorlab._kernels.cuda.runtime import BUSY, THREADS, TILE, launch, launch_blocks
from tensorlab._kernels.folding import highest, lowest, reduction_passes, stretched_axes, wide
from tensorlab._kernels.shared import scalars


def _rows(combine: Scalar) -> Any:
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
                    totals[me] = combine(totals[me], totals[me + half])
                half //= 2
            if me == 0:
                out[job] = totals[0]
            cuda.syncthreads()

    return rows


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
    """How many threads share a column: enough to busy the card, if each gets several rows."""
    return max(1, min(BUSY // (outer * inner), count // TILE))


def _reducer(combine: Scalar) -> Scalar:
    rows, columns = _rows(combine), _columns(combine)

    def one_pass(x: CardArray, outer: int, count: int, inner: int, initial: Any) -> CardArray:
        argument = bool(initial) if initial.dtype == bool else initial
        if inner == 1 and count >= THREADS:
            parts = max(1, min(4 * BUSY // (outer * THREADS), count // (16 * THREADS)))
            out = empty((outer * parts,), initial.dtype)
            launch_blocks(rows, out.size, x.ravel(), count, parts, argument, out)
        else:
            parts = parts_of(outer, count, inner)
            out = empty((outer * parts * inner,), initial.dtype)
            launch(columns, out.size, x.ravel(), count * inner, parts * inner, argument, out)
        return out if parts == 1 else one_pass(out, outer, parts, inner, initial)

    def reduce(shape: Sizes, x: CardArray, axes: Any, initial: Any) -> CardArray:
        """The result has the dtype of ``initial``."""
        if not x.size:
            return full(shape, initial.dtype, initial)
        for sizes in reduction_passes(x.shape, axes):
            x = one_pass(x, *sizes, initial)
        return x.reshape(*shape)

    return reduce


def _launcher(name: str, reduce: Scalar, initial: Callable[[np.dtype], Any]) -> Launcher:
    @widens_half
    @named(name)
    def launcher(
        shape: Sizes, dtype: np.dtype, x: CardArray, axes: Any, keepdims: bool
    ) -> CardArray:
        return as_dtype(reduce(shape, x, axes, initial(dtype)), dtype)

    return launcher


_sum, _product = _reducer(scalars.add), _reducer(scalars.multiply)

reduce_sum = _launcher("reduce_sum", _sum, lambda dtype: wide(dtype).type(0))
reduce_prod = _launcher("reduce_prod", _product, lambda dtype: wide(dtype).type(1))
reduce_max = _launcher("reduce_max", _reducer(scalars.maximum), lowest)
reduce_min = _launcher("reduce_min", _reducer(scalars.minimum), highest)
reduce_any = _launcher("reduce_any", _reducer(scalars.bitwise_or), lambda _: np.False_)
reduce_all = _launcher("reduce_all", _reducer(scalars.bitwise_and), lambda _: np.True_)


@cuda.jit
def average_floats(totals: Array, count: Any) -> None:
    for i in range(cuda.grid(1), totals.size, cuda.gridsize(1)):
        totals[i] = totals[i] / count


@cuda.jit
def average_integers(totals: Array, count: Any) -> None:
    """An integer mean rounds towards zero, where ``//`` rounds down."""
    for i in range(cuda.grid(1), totals.size, cuda.gridsize(1)):
        total = totals[i]
        totals[i] = (total + count - totals.dtype.type(1) if total < 0 else total) // count


@widens_half
def reduce_mean(
    shape: Sizes, dtype: np.dtype, x: CardArray, axes: Any, keepdims: bool
) -> CardArray:
    totals = _sum(shape, x, axes, wide(dtype).type(0))
    count = x.size // max(totals.size, 1)
    if dtype.kind in "iu":
        launch(average_integers, totals.size, totals.ravel(), totals.dtype.type(max(count, 1)))
    else:
        parts = totals.view(np.float64)  # Of a complex number, both.
        launch(average_floats, parts.size, parts, np.float64(count))
    return as_dtype(totals, dtype)


def sum_to_shape(shape: Sizes, dtype: np.dtype, x: CardArray, sizes: Sizes) -> CardArray:
    return reduce_sum(shape, dtype, x, axes=stretched_axes(x.shape, shape), keepdims=False)
