"""Walks along one axis in which order matters: running totals, and the first extreme."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.threads import divided, threaded
from tensorlab._kernels.registry import CPU, Prepared, Variant
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.shared.extremes import extreme_of
from tensorlab._kernels.shared.tiles import unsigned

BLOCK = 512
SHORT_ROW = 32


def _running(name: str, combine: Callable[..., Any]) -> Callable[..., None]:
    @cached
    @njit(nogil=True, _nrt=True)
    @named(name)
    def running(
        start: int, stop: int, x: Array, initial: Any, exclusive: bool, reverse: bool, out: Array
    ) -> None:
        """Combine along the middle axis, writing the total at every step."""
        _, count, inner = x.shape
        totals = np.full(inner, initial)
        for i in range(start, stop):
            total, totals[:] = initial, initial
            for step in range(count):
                row = unsigned(count - 1 - step if reverse else step)
                if inner == 1:  # A single total stays in a register.
                    before, total = total, combine(total, x[i, row, 0])
                    out[i, row, 0] = before if exclusive else total
                    continue
                for j in range(inner):
                    before, totals[j] = totals[j], combine(totals[j], x[i, row, j])
                    out[i, row, j] = before if exclusive else totals[j]

    return running


running_totals = _running("running_totals", scalars.add)
running_products = _running("running_products", scalars.multiply)
CPU.tuned("cumprod", loops=[running_products])(threaded(running_products))


@cached
@njit(nogil=True)
def four_running_totals(start: int, stop: int, x: Array, zero: Any, out: Array) -> None:
    """Along four rows at once, since in one row each addition must wait for the last."""
    last = len(x) - 1
    for i in range(4 * start, 4 * stop, 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a = b = c = d = zero
        for n in range(x.shape[1]):
            a, b, c, d = a + x[i, n, 0], b + x[j, n, 0], c + x[k, n, 0], d + x[m, n, 0]
            out[i, n, 0], out[j, n, 0], out[k, n, 0], out[m, n, 0] = a, b, c, d


@CPU.tuned("cumsum", loops=[running_totals, four_running_totals])
@Prepared
def cumsum(x: Array, zero: Any, exclusive: bool, reverse: bool, out: Array) -> Any:
    if exclusive or reverse or x.shape[2] > 1 or len(x) < 4:
        return threaded(running_totals).prepare(x, zero, exclusive, reverse, out)
    run = divided(four_running_totals, -(-len(x) // 4), 2 * x.size, x, zero, out)
    return lambda x, zero, exclusive, reverse, out: run(x, zero, out)


@cache
def _along_rows(dtype: np.dtype, largest: bool) -> Callable[..., None]:
    extreme = extreme_of(dtype, largest)

    @cached
    @njit(nogil=True)
    @named("argmax_rows" if largest else "argmin_rows", f"_{dtype}")
    def rows(start: int, stop: int, x: Array, worst: Any, out: Array) -> None:
        """Find the block with the extreme, and then its first place there. Both vectorise."""
        flat, count = x.reshape(-1), x.shape[1]
        for i in range(start, stop):
            row, leader, home = flat[i * count : (i + 1) * count], worst, 0
            for first in range(0, count, BLOCK):
                block = row[first : first + BLOCK]
                best = extreme(block)
                if best != best:  # A NaN beats nothing, so it must be passed over.
                    best = worst
                    for value in block:
                        best = value if (value > best if largest else value < best) else best
                if best > leader if largest else best < leader:
                    leader, home = best, first
            block, found = row[home : home + BLOCK], np.int32(BLOCK)
            for j in range(block.size):
                found = min(found, np.int32(j) if block[j] == leader else np.int32(BLOCK))
            out[i, 0] = 0 if leader == worst else home + found

    return rows


@cache
def _down_columns(name: str, beats: Callable[..., Any]) -> Callable[..., None]:
    @cached
    @njit(nogil=True, _nrt=True)
    @named(f"{name}_columns")
    def columns(start: int, stop: int, x: Array, worst: Any, out: Array) -> None:
        """Find the first extreme along the middle axis. NaN beats nothing, so it is passed over."""
        _, count, inner = x.shape
        leaders = np.full(inner, worst)
        for i in range(start, stop):
            if inner == 1:  # A single leader stays in a register.
                leader, found = worst, 0
                for row in range(count):
                    if beats(x[i, row, 0], leader):
                        leader, found = x[i, row, 0], row
                out[i, 0] = found
                continue
            leaders[:], out[i] = worst, 0
            for row in range(count):
                for j in range(inner):
                    if beats(x[i, row, j], leaders[j]):
                        leaders[j], out[i, j] = x[i, row, j], row

    return columns


@CPU.tuned_maker("search")
def _search(op: Any, dtype: np.dtype) -> Variant:
    """``dtype`` is that of the positions, so the loop for ``x`` is found later."""
    rows = {np.dtype(code): _along_rows(np.dtype(code), op.id == "argmax") for code in "bhiqBHIQfd"}
    columns = _down_columns(op.id, op.scalar)

    def prepare(x: Array, worst: Any, out: Array) -> Any:
        kernel = rows[x.dtype] if x.shape[2] == 1 and x.shape[1] >= SHORT_ROW else columns
        return threaded(kernel).prepare(x, worst, out)

    return Variant(Prepared(prepare), [*rows.values(), columns])
