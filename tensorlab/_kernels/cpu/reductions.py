"""Many elements in, one out.

Long runs are cut into blocks whose size depends only on the shape, so a sum comes out the same on
any number of threads.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Launcher, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.storage import SINGLE, widens_half
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.folding import highest, lowest, reduction_passes, stretched_axes, wide
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.shared.tiles import unsigned

Scalar = Callable[..., Any]

STRIP = 4096  # Columns whose running totals stay in the cache.
SWEEP = 8  # Rows that are added to the totals at once.
LANES = 32  # Running totals along a row.
JOBS = 32  # Enough pieces to keep the threads of a laptop or a server busy.
SMALLEST_BLOCK = 1 << 16


def _rows(combine: Scalar) -> Scalar:
    @cached
    # "reassoc" lets the compiler keep several running totals at once. It leaves NaN alone.
    @njit(nogil=True, fastmath={"reassoc"})
    @named(f"{combine.__name__}_rows")
    def rows(start: int, stop: int, x: Array, block: int, initial: Any, out: Array) -> None:
        """Reduce along the last axis: ``out[i, b]`` combines block ``b`` of row ``i``."""
        blocks = out.shape[1]
        for job in range(start, stop):
            i, b = divmod(job, blocks) if blocks > 1 else (job, 0)
            values, total = x[i, b * block : (b + 1) * block], initial
            for j in range(values.size):
                total = combine(total, values[j])
            out[i, b] = total

    return rows


def _lanes(combine: Scalar) -> Scalar:
    @cached
    @njit(nogil=True)
    @named(f"{combine.__name__}_lanes")
    def lanes(start: int, stop: int, x: Array, block: int, initial: Any, out: Array) -> None:
        """The same for max and min, whose test for NaN leaves the running totals to us."""
        blocks, totals = out.shape[1], np.full(LANES, initial)
        for job in range(start, stop):
            i, b = divmod(job, blocks)
            values, total = x[i, b * block : (b + 1) * block], initial
            whole = values.size - values.size % (SWEEP * LANES)
            for first in range(0, whole, SWEEP * LANES):
                for j in range(totals.size):
                    lane = totals[j]
                    for k in range(SWEEP):
                        lane = combine(lane, values[unsigned(first + k * LANES + j)])
                    totals[j] = lane
            for j in range(whole, values.size):
                total = combine(total, values[unsigned(j)])
            for j in range(totals.size):
                total, totals[j] = combine(total, totals[j]), initial
            out[i, b] = total

    return lanes


def _four_rows(combine: Scalar) -> Scalar:
    @cached
    @njit(nogil=True, fastmath={"reassoc"})
    @named(f"{combine.__name__}_four_rows")
    def four_rows(start: int, stop: int, x: Array, initial: Any, out: Array) -> None:
        """Reduce four distant rows at once: memory serves several streams faster than one."""
        quarter, last = -(-len(x) // 4), len(x) - 1
        for i in range(start, stop):
            j, k, m = min(i + quarter, last), min(i + 2 * quarter, last), min(i + 3 * quarter, last)
            a = b = c = d = initial
            for n in range(x.shape[1]):
                a, b = combine(a, x[i, n]), combine(b, x[j, n])
                c, d = combine(c, x[k, n]), combine(d, x[m, n])
            out[i], out[j], out[k], out[m] = a, b, c, d

    return four_rows


@cached
@njit(nogil=True, fastmath={"reassoc", "contract"})
def sum_four_rows(start: int, stop: int, x: Array, one: float, out: Array) -> None:
    """The same for sums of float32, which are taken in float64."""
    quarter, last = -(-len(x) // 4), len(x) - 1
    for i in range(start, stop):
        j, k, m = min(i + quarter, last), min(i + 2 * quarter, last), min(i + 3 * quarter, last)
        a = b = c = d = 0.0
        for n in range(x.shape[1]):
            # Widening keeps the processor's adders busy. Times 1, the sum goes to its multipliers.
            a, b = a + x[i, n] * one, b + x[j, n] * one
            c, d = c + x[k, n] * one, d + x[m, n] * one
        out[i], out[j], out[k], out[m] = a, b, c, d


def _columns(combine: Scalar) -> Scalar:
    @cached
    @njit(nogil=True)
    @named(f"{combine.__name__}_columns")
    def columns(start: int, stop: int, x: Array, block: int, initial: Any, out: Array) -> None:
        """Reduce down the middle axis, a row at a time, so that memory is read in order."""
        blocks, strips = out.shape[1], -(-x.shape[2] // STRIP)
        totals = np.full(min(STRIP, x.shape[2]), initial)
        for job in range(start, stop):
            i, b, left = job // strips // blocks, job // strips % blocks, job % strips * STRIP
            result = out[i, b, left : left + STRIP]
            rows, whole = x[i, b * block : (b + 1) * block], 0
            while whole + SWEEP <= len(rows):  # The totals are read and written once for all these.
                for j in range(result.size):
                    total = totals[j]
                    for k in range(SWEEP):
                        total = combine(total, rows[unsigned(whole + k), unsigned(left + j)])
                    totals[j] = total
                whole += SWEEP
            for row in range(whole, len(rows)):
                for j in range(result.size):
                    totals[j] = combine(totals[j], rows[unsigned(row), unsigned(left + j)])
            for j in range(result.size):
                result[j], totals[j] = totals[j], initial

    return columns


@lru_cache(maxsize=1024)
def _cuts(outer: int, count: int, inner: int) -> tuple[int, int, int]:
    """How many blocks the reduced axis is cut into, their length, and how many jobs that makes."""
    pieces = outer * -(-inner // STRIP)
    most = max(1, min(JOBS // pieces, count * inner // SMALLEST_BLOCK, count // 128))
    blocks = 1 << most.bit_length() - 1  # A power of two shares out evenly.
    return blocks, -(-count // blocks), pieces * blocks


def _reducer(combine: Scalar) -> Scalar:
    rows, four_rows, columns = _rows(combine), _four_rows(combine), _columns(combine)
    lanes = _lanes(combine) if combine in (scalars.maximum, scalars.minimum) else None
    widening = sum_four_rows if combine is scalars.add else None

    def one_pass(x: Array, initial: Any, dtype: np.dtype) -> Array:
        outer, count, inner = x.shape
        blocks, block, jobs = _cuts(outer, count, inner)
        out = empty((outer, blocks, inner), dtype if blocks == 1 else initial.dtype)
        in_lanes = lanes if x.dtype.kind == "f" and count >= 8 * SWEEP * LANES else None
        if inner > 1:
            split(columns, jobs, x.size, x, block, initial, out)
        elif outer >= JOBS and x.size >= SMALLEST_BLOCK and not in_lanes:
            kernel, number = (
                (widening, 1.0) if widening and x.dtype == SINGLE else (four_rows, initial)
            )
            split(kernel, -(-outer // 4), x.size, x.reshape(outer, count), number, out.ravel())
        else:
            matrix, totals = x.reshape(outer, count), out.reshape(outer, blocks)
            split(in_lanes or rows, jobs, x.size, matrix, block, initial, totals)
        return out if blocks == 1 else one_pass(out, initial, dtype)

    def reduce(shape: Sizes, dtype: np.dtype, x: Array, axes: Any, initial: Any) -> Array:
        if not x.size:
            out = empty(shape, dtype)
            out[...] = initial
            return out
        *earlier, last = reduction_passes(x.shape, axes)
        for sizes in earlier:
            x = one_pass(x.reshape(sizes), initial, initial.dtype)
        return one_pass(x.reshape(last), initial, dtype).reshape(shape)

    return reduce


def _launcher(name: str, reduce: Scalar, initial: Callable[[np.dtype], Any]) -> Launcher:
    @widens_half
    @named(name)
    def launch(shape: Sizes, dtype: np.dtype, x: Array, axes: Any, keepdims: bool) -> Array:
        return reduce(shape, dtype, x, axes, initial(dtype))

    return launch


_sum = _reducer(scalars.add)

reduce_sum = _launcher("reduce_sum", _sum, lambda dtype: wide(dtype).type(0))
reduce_prod = _launcher(
    "reduce_prod", _reducer(scalars.multiply), lambda dtype: wide(dtype).type(1)
)
reduce_max = _launcher("reduce_max", _reducer(scalars.maximum), lowest)
reduce_min = _launcher("reduce_min", _reducer(scalars.minimum), highest)
reduce_any = _launcher("reduce_any", _reducer(scalars.bitwise_or), lambda _: np.False_)
reduce_all = _launcher("reduce_all", _reducer(scalars.bitwise_and), lambda _: np.True_)


@widens_half
def reduce_mean(shape: Sizes, dtype: np.dtype, x: Array, axes: Any, keepdims: bool) -> Array:
    totals = _sum(shape, wide(dtype), x, axes, wide(dtype).type(0))
    count = x.size // max(totals.size, 1)
    with np.errstate(all="ignore"):
        if dtype.kind in "iu":  # An integer mean rounds towards zero.
            np.floor_divide(totals - np.fmod(totals, count), count, out=totals)
        elif count or dtype.kind == "f":  # TensorFlow's complex mean of nothing is 0, not NaN.
            np.divide(totals, count, out=totals)
        return totals.astype(dtype, copy=False)


def sum_to_shape(shape: Sizes, dtype: np.dtype, x: Array, sizes: Sizes) -> Array:
    return reduce_sum(shape, dtype, x, axes=stretched_axes(x.shape, shape), keepdims=False)
