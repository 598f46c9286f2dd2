"""Many elements in, one out.

Long runs are cut into blocks whose size depends only on the shape, so a sum comes out the same on
any number of threads.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.registry import CPU, Variant
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import SINGLE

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


@cache
def _reducer(combine: Scalar) -> Variant:
    rows, four_rows, columns = _rows(combine), _four_rows(combine), _columns(combine)
    lanes = _lanes(combine) if combine in (scalars.maximum, scalars.minimum) else None
    widening = sum_four_rows if combine is scalars.add else None

    def run(x: Array, initial: Any, out: Array) -> None:
        if not x.size:
            out[...] = initial
            return
        outer, count, inner = x.shape
        blocks, block, jobs = _cuts(outer, count, inner)
        totals = out[:, None] if blocks == 1 else empty((outer, blocks, inner), initial.dtype)
        in_lanes = lanes if x.dtype.kind == "f" and count >= 8 * SWEEP * LANES else None
        if inner > 1:
            split(columns, jobs, x.size, x, block, initial, totals)
        elif outer >= JOBS and x.size >= SMALLEST_BLOCK and not in_lanes:
            kernel, number = (
                (widening, 1.0) if widening and x.dtype == SINGLE else (four_rows, initial)
            )
            split(kernel, -(-outer // 4), x.size, x.reshape(outer, count), number, totals.ravel())
        else:
            matrix = x.reshape(outer, count)
            split(
                in_lanes or rows,
                jobs,
                x.size,
                matrix,
                block,
                initial,
                totals.reshape(outer, blocks),
            )
        if blocks > 1:
            run(totals, initial, out)

    return Variant(run, [loop for loop in (rows, columns, four_rows, lanes, widening) if loop])


CPU.tuned_maker("reduction")(lambda op, dtype: _reducer(op.scalar))


@CPU.tuned("reduce_mean", loops=_reducer(scalars.add).loops)
@np.errstate(all="ignore")
def reduce_mean(x: Array, zero: Any, divisor: Any, out: Array) -> None:
    totals = empty(out.shape, zero.dtype)
    _reducer(scalars.add).run(x, zero, totals)
    # An integer mean rounds towards zero.
    out[...] = (
        (totals - np.fmod(totals, divisor)) // divisor if x.dtype.kind in "iu" else totals / divisor
    )
