"""Walks along one axis in which order matters: running totals, and the first extreme."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Launcher, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.storage import widens_half
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.folding import around, highest, lowest, wide
from tensorlab._kernels.shared import scalars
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


@widens_half
def cumsum(
    shape: Sizes, dtype: np.dtype, x: Array, axis: int, exclusive: bool, reverse: bool
) -> Array:
    out, sizes, zero = empty(shape, dtype), around(shape, axis), wide(dtype).type(0)
    if out.size:
        source, target = x.reshape(sizes), out.reshape(sizes)
        split(running_totals, sizes[0], x.size, source, zero, exclusive, reverse, target)
    return out


def _arg_extreme(
    name: str, beats: Callable[..., Any], worst: Callable[[np.dtype], Any]
) -> Launcher:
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

    @widens_half
    @named(name)
    def launch(shape: Sizes, dtype: np.dtype, x: Array, axis: int, output_type: Any) -> Array:
        out, (outer, count, inner) = empty(shape, dtype), around(x.shape, axis)
        if out.size:
            values = (x.view(np.uint8) if x.dtype == bool else x).reshape(outer, count, inner)
            split(positions, outer, x.size, values, worst(values.dtype), out.reshape(outer, inner))
        return out

    return launch


argmax = _arg_extreme("argmax", scalars.greater, lowest)
argmin = _arg_extreme("argmin", scalars.less, highest)
