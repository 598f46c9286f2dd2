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
SHORT_ROW, FEW_COLUMNS = 32, 3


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
        first, step = (count - 1, -1) if reverse else (0, 1)
        for i in range(start, stop):
            for j in range(inner if inner <= FEW_COLUMNS else 0):  # A total stays in a register.
                total = initial
                for k in range(count):
                    row = unsigned(first + k * step)
                    before, total = total, combine(total, x[i, row, j])
                    out[i, row, j] = before if exclusive else total
            for k in range(count if inner > FEW_COLUMNS else 0):
                row = unsigned(first + k * step)
                for j in range(inner):
                    before = totals[j] if k else initial
                    totals[j] = combine(before, x[i, row, j])
                    out[i, row, j] = before if exclusive else totals[j]

    return running


def _four_running(name: str, combine: Callable[..., Any]) -> Callable[..., None]:
    @cached
    @njit(nogil=True)
    @named(f"four_{name}")
    def four_running(start: int, stop: int, x: Array, initial: Any, out: Array) -> None:
        """Along four rows at once, since in one row each step must wait for the last."""
        last = len(x) - 1
        for i in range(4 * start, 4 * stop, 4):
            j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            a = b = c = d = initial
            for n in range(x.shape[1]):
                a, b = combine(a, x[i, n, 0]), combine(b, x[j, n, 0])
                c, d = combine(c, x[k, n, 0]), combine(d, x[m, n, 0])
                out[i, n, 0], out[j, n, 0], out[k, n, 0], out[m, n, 0] = a, b, c, d

    return four_running


def _register_scan(op: str, name: str, combine: Callable[..., Any]) -> None:
    running, four_running = _running(name, combine), _four_running(name, combine)

    @CPU.tuned(op, loops=[running, four_running])
    @Prepared
    def scan(x: Array, initial: Any, exclusive: bool, reverse: bool, out: Array) -> Any:
        if exclusive or reverse or x.shape[2] > 1 or len(x) < 4:
            return threaded(running).prepare(x, initial, exclusive, reverse, out)
        run = divided(four_running, -(-len(x) // 4), 2 * x.size, x, initial, out)
        return lambda x, initial, exclusive, reverse, out: run(x, initial, out)


_register_scan("cumsum", "running_totals", scalars.add)
_register_scan("cumprod", "running_products", scalars.multiply)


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
