"""Walks along one axis in which order matters: running totals, and the first extreme."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.threads import threaded
from tensorlab._kernels.registry import CPU, Variant
from tensorlab._kernels.shared.tiles import unsigned


@cached
@njit(nogil=True)
def running_totals(
    start: int, stop: int, x: Array, zero: Any, exclusive: bool, reverse: bool, out: Array
) -> None:
    """Sum along the middle axis, writing the total at every step."""
    _, count, inner = x.shape
    totals = np.full(inner, zero)
    for i in range(start, stop):
        total, totals[:] = zero, zero
        for step in range(count):
            row = unsigned(count - 1 - step if reverse else step)
            if inner == 1:  # A single total stays in a register.
                before, total = total, total + x[i, row, 0]
                out[i, row, 0] = before if exclusive else total
                continue
            for j in range(inner):
                before, totals[j] = totals[j], totals[j] + x[i, row, j]
                out[i, row, j] = before if exclusive else totals[j]


CPU.tuned("cumsum", loops=[running_totals])(threaded(running_totals))


@cache
def _search(name: str, beats: Callable[..., Any]) -> Variant:
    @cached
    @njit(nogil=True)
    @named(f"{name}_positions")
    def positions(start: int, stop: int, x: Array, initial: Any, out: Array) -> None:
        """Find the first extreme along the middle axis. NaN beats nothing, so it is passed over."""
        _, count, inner = x.shape
        leaders = np.full(inner, initial)
        for i in range(start, stop):
            if inner == 1:  # A single leader stays in a register.
                leader, found = initial, 0
                for row in range(count):
                    if beats(x[i, row, 0], leader):
                        leader, found = x[i, row, 0], row
                out[i, 0] = found
                continue
            leaders[:], out[i] = initial, 0
            for row in range(count):
                for j in range(inner):
                    if beats(x[i, row, j], leaders[j]):
                        leaders[j], out[i, j] = x[i, row, j], row

    return Variant(threaded(positions), [positions])


CPU.tuned_maker("search")(lambda op, dtype: _search(op.id, op.scalar))
