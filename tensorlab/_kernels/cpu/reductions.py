"""Many elements in, one out.

Long runs are cut into blocks whose size depends only on the shape, so a sum comes out the same on
any number of threads.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.entry_points import entry_point
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.threads import divided
from tensorlab._kernels.options import LongLoopCompiler
from tensorlab._kernels.registry import CPU, Flat, Prepared, Variant
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.shared.extremes import extreme_of
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import SINGLE

Scalar = Callable[..., Any]

STRIP = 4096  # Columns whose running totals stay in the cache.
SWEEP = 8  # Rows that are added to the totals at once.
JOBS = 32  # Enough pieces to keep the threads of a laptop or a server busy.
SMALLEST_BLOCK = 1 << 16
SHORT_ROW, LONG_ROW = 8, 2048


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


@cache
def _extreme_rows(dtype: np.dtype, largest: bool) -> Scalar:
    extreme = extreme_of(dtype, largest)

    @cached
    @njit(nogil=True)
    @named("largest_rows" if largest else "smallest_rows", f"_{dtype}")
    def rows(start: int, stop: int, x: Array, block: int, initial: Any, out: Array) -> None:
        """The same for the maximum or minimum of floats."""
        blocks = out.shape[1]
        for job in range(start, stop):
            i, b = divmod(job, blocks) if blocks > 1 else (job, 0)
            out[i, b] = extreme(x[i, b * block : (b + 1) * block])

    return rows


def _flag_rows(decisive: bool) -> Scalar:
    @cached
    @njit(nogil=True)
    @named("any_rows" if decisive else "all_rows")
    def rows(start: int, stop: int, x: Array, block: int, initial: Any, out: Array) -> None:
        """The same for flags, where the first strip with a decisive one settles the answer."""
        blocks = out.shape[1]
        for job in range(start, stop):
            i, b = divmod(job, blocks) if blocks > 1 else (job, 0)
            flags, found, first = x[i, b * block : (b + 1) * block], False, 0
            while first < flags.size and not found:
                for j in range(unsigned(first), unsigned(min(2 * first + 64, flags.size))):
                    found |= flags[j] == decisive
                first = 2 * first + 64
            out[i, b] = found == decisive

    return rows


def _four_rows(combine: Scalar) -> Scalar:
    @cached
    @njit(nogil=True, fastmath={"reassoc"})
    @named(f"{combine.__name__}_four_rows")
    def four_rows(start: int, stop: int, x: Array, initial: Any, out: Array) -> None:
        """Reduce four rows at once, so that no total waits for another, and one loop serves all."""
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


@partial(cached, compiler=LongLoopCompiler)
@njit(nogil=True, fastmath={"reassoc", "contract"})
def sum_long_rows(start: int, stop: int, x: Array, one: float, out: Array) -> None:
    """The same for two rows. Far apart, they are two steady streams from memory."""
    half, last = -(-len(x) // 2), len(x) - 1
    for i in range(start, stop):
        j, a, b = min(i + half, last), 0.0, 0.0
        for n in range(x.shape[1]):
            a, b = a + x[i, n] * one, b + x[j, n] * one
        out[i], out[j] = a, b


def _columns(combine: Scalar) -> Scalar:
    @cached
    @njit(nogil=True, _nrt=True)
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


def _cuts(x: Array) -> tuple[int, int, int]:
    """How many blocks the reduced axis is cut into, their length, and how many jobs that makes."""
    outer, count, inner = x.shape
    pieces = outer * -(-inner // STRIP)
    if x.dtype == bool and inner == 1:  # A row of flags is mostly settled near its start.
        return 1, count, pieces
    most = max(1, min(JOBS // pieces, count * inner // SMALLEST_BLOCK, count // 128))
    blocks = 1 << most.bit_length() - 1  # A power of two shares out evenly.
    return blocks, -(-count // blocks), pieces * blocks


def _through(sample: Array, first: Scalar, second: Scalar) -> Flat:
    """Two steps, with totals like ``sample`` between them."""
    shape, dtype = (sample.size,), sample.dtype

    def run(x: Array, out: Array) -> None:
        totals = empty(shape, dtype)
        first(x, totals)
        second(totals, out)

    return Flat(run, 1)


@cache
def _reducer(combine: Scalar) -> Variant:
    rows, four_rows, columns = _rows(combine), _four_rows(combine), _columns(combine)
    special: dict[Any, Scalar] = {}
    if combine in (scalars.maximum, scalars.minimum):
        floats = SINGLE, np.dtype(np.float64)
        special = {each: _extreme_rows(each, combine is scalars.maximum) for each in floats}
    elif combine in (scalars.bitwise_or, scalars.bitwise_and):
        special = {np.dtype(bool): _flag_rows(combine is scalars.bitwise_or)}

    def one_pass(x: Array, initial: Any, out: Array) -> Flat:
        """The middle axis of ``out`` counts blocks."""
        (outer, count, inner), (blocks, block, jobs) = x.shape, _cuts(x)
        matrix, blocked = (outer, count), (outer, blocks)
        if inner > 1:
            shape, kept = x.shape, out.shape
            run = divided(columns, jobs, x.size, x, block, initial, out)
            return Flat(
                run, 1, lambda x, out: (x.reshape(shape), block, initial, out.reshape(kept))
            )
        is_special = x.dtype in special and count >= SHORT_ROW
        if outer >= JOBS and x.size >= SMALLEST_BLOCK // 8 and not is_special:
            widens = combine is scalars.add and x.dtype == SINGLE
            kernel, number = (sum_four_rows, 1.0) if widens else (four_rows, initial)
            jobs = -(-outer // 4)
            if widens and count >= LONG_ROW:
                kernel, jobs = sum_long_rows, -(-outer // 2)
            run = divided(kernel, jobs, x.size, x.reshape(matrix), number, out.ravel())
            return Flat(run, 1, lambda x, out: (x.reshape(matrix), number, out))
        kernel = special.get(x.dtype, rows)
        run = divided(kernel, jobs, x.size, x.reshape(matrix), block, initial, out.reshape(blocked))
        return Flat(
            run, 1, lambda x, out: (x.reshape(matrix), block, initial, out.reshape(blocked))
        )

    def prepare(x: Array, initial: Any, out: Array) -> Flat:
        if not x.size:
            return Flat(lambda x, out: out.fill(initial), 1)
        (outer, _, inner), blocks = x.shape, _cuts(x)[0]
        if blocks == 1:
            return one_pass(x, initial, out[:, None])
        sample = np.empty((outer, blocks, inner), initial.dtype)
        second = _reducer(scalars.joining(combine)).run.prepare(sample, initial, out).run
        return _through(sample, one_pass(x, initial, sample).run, second)

    widening = [sum_four_rows, sum_long_rows] * (combine is scalars.add)
    return Variant(Prepared(prepare), [rows, columns, four_rows, *special.values(), *widening])


CPU.tuned_maker("reduction")(lambda op, dtype: _reducer(op.scalar))


@cache
def _quotients(divide: Scalar) -> Scalar:
    @cached
    @njit(nogil=True, error_model="numpy")
    @named(f"{divide.__name__}_of_totals")
    def quotients(divisor: Any, totals: Array, out: Array) -> None:
        """Turn sums into means."""
        for i in range(out.size):
            out[i] = divide(totals[i], divisor)

    return quotients


@CPU.tuned_maker("reduce_mean")
def _mean(op: Any, dtype: np.dtype) -> Variant:
    sums, quotients = _reducer(scalars.add), _quotients(op.scalar_for(dtype))

    def prepare(x: Array, zero: Any, divisor: Any, out: Array) -> Flat:
        sample = np.empty(out.shape, zero.dtype)
        divide = entry_point(quotients, (divisor, sample.ravel(), out.ravel()))
        return _through(sample, sums.run.prepare(x, zero, sample).run, partial(divide, divisor))

    return Variant(Prepared(prepare), [*sums.loops, quotients])
