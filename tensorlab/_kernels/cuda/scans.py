"""Walks along one axis in which order matters: running totals, and the first extreme."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda.access import divided
from tensorlab._kernels.cuda.constants import Launcher, as_dtype, widens_half, zeros
from tensorlab._kernels.cuda.memory import CardArray, empty
from tensorlab._kernels.cuda.numbers import Scalar
from tensorlab._kernels.cuda.reductions import parts_of
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.folding import around, highest, lowest, wide
from tensorlab._kernels.shared import scalars


@cuda.jit
def chunk_totals(x: Array, chunk: int, totals: Array) -> None:
    """Sum each run of ``chunk`` rows."""
    _, parts, inner = totals.shape
    for job in range(cuda.grid(1), totals.size, cuda.gridsize(1)):
        rest, j = divided(job, inner)
        i, part = divided(rest, parts)
        total = totals.dtype.type(0)
        for row in range(part * chunk, min((part + 1) * chunk, x.shape[1])):
            total += x[i, row, j]
        totals[i, part, j] = total


@cuda.jit
def running_totals(
    x: Array, chunk: int, carried: Array, exclusive: bool, reverse: bool, out: Array
) -> None:
    """Sum along each run of rows, from the total of the runs before it, writing at every step."""
    _, parts, inner = carried.shape
    for job in range(cuda.grid(1), carried.size, cuda.gridsize(1)):
        rest, j = divided(job, inner)
        i, part = divided(rest, parts)
        first, end, total = part * chunk, min((part + 1) * chunk, x.shape[1]), carried[i, part, j]
        for step in range(end - first):
            row = end - 1 - step if reverse else first + step
            before, total = total, total + x[i, row, j]
            out[i, row, j] = out.dtype.type(before if exclusive else total)


def _scan(x: CardArray, exclusive: bool, reverse: bool) -> CardArray:
    """No thread waits for another's total: the runs' totals are scanned first, in the same way."""
    outer, count, inner = x.shape
    chunk = -(-count // parts_of(outer, count, inner))
    if chunk == count:
        carried = zeros((outer, 1, inner), wide(x.dtype))
    else:
        totals = empty((outer, -(-count // chunk), inner), wide(x.dtype))
        launch(chunk_totals, totals.size, x, chunk, totals)
        carried = _scan(totals, True, reverse)
    out = empty(x.shape, x.dtype)
    launch(running_totals, carried.size, x, chunk, carried, exclusive, reverse, out)
    return out


@widens_half
def cumsum(
    shape: Sizes, dtype: np.dtype, x: CardArray, axis: int, exclusive: bool, reverse: bool
) -> CardArray:
    if not x.size:
        return x
    return _scan(x.reshape(*around(shape, axis)), exclusive, reverse).reshape(*shape)


def _arg_extreme(name: str, beats: Scalar, worst: Callable[[np.dtype], Any]) -> Launcher:
    @cuda.jit
    @named(f"{name}_positions")
    def positions(x: Array, origins: Array, initial: Any, leaders: Array, out: Array) -> None:
        """Find the first extreme among every ``parts``-th row. NaN beats nothing.

        After the first stage ``x`` holds leaders, and ``origins`` the rows where they were found.
        """
        _, parts, inner = out.shape
        for job in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            rest, j = divided(job, inner)
            i, part = divided(rest, parts)
            leader, found = initial, 0
            for row in range(part, x.shape[1], parts):
                value, origin = x[i, row, j], origins[i, row, j] if origins.size else row
                if beats(value, leader) or (value == leader and origin < found):
                    leader, found = value, origin
            leaders[i, part, j], out[i, part, j] = leader, found

    @widens_half
    @named(name)
    def launcher(
        shape: Sizes, dtype: np.dtype, x: CardArray, axis: int, output_type: Any
    ) -> CardArray:
        if not x.size:
            return empty(shape, dtype)
        outer, count, inner = around(x.shape, axis)
        x = (x.view(np.uint8) if x.dtype == bool else x).reshape(outer, count, inner)
        found = empty((0, 1, 1), np.int64)
        while not found.size or x.shape[1] > 1:
            sizes = (outer, parts_of(*x.shape), inner)
            leaders, out = empty(sizes, x.dtype), empty(sizes, np.int64)
            launch(positions, out.size, x, found, worst(x.dtype), leaders, out)
            x, found = leaders, out
        return as_dtype(found, dtype).reshape(*shape)

    return launcher


argmax = _arg_extreme("argmax", scalars.greater, lowest)
argmin = _arg_extreme("argmin", scalars.less, highest)
