"""Walks along one axis in which order matters: running totals, and the first extreme."""

from functools import cache
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda.access import divided
from tensorlab._kernels.cuda.constants import as_dtype, zeros
from tensorlab._kernels.cuda.memory import DeviceArray, empty
from tensorlab._kernels.cuda.numbers import Scalar
from tensorlab._kernels.cuda.reductions import parts_of
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.folding import wide
from tensorlab._kernels.registry import CUDA, Variant


@cache
def _scan_kernel(name: str, combine: Any) -> Any:
    @cuda.jit
    @named(name)
    def kernel(x: Array, initial: Any, exclusive: bool, reverse: bool, out: Array) -> None:
        """A thread to each line along the middle axis, writing down the total at every step."""
        outer, count, inner = x.shape
        for line in range(cuda.grid(1), outer * inner, cuda.gridsize(1)):
            i, j = divmod(line, inner)
            total = initial
            for step in range(count):
                k = count - 1 - step if reverse else step
                before, total = total, combine(total, x[i, k, j])
                out[i, k, j] = out.dtype.type(before if exclusive else total)

    return kernel


CUDA.plain_maker("scan")(lambda op, dtype: _scan_kernel(op.id, op.scalar))


@cache
def _search_kernel(name: str, beats: Scalar) -> Any:
    @cuda.jit
    @named(name)
    def kernel(x: Array, worst: Any, out: Array) -> None:
        """A thread to each line along the middle axis. NaN beats nothing, so it is passed over."""
        for line in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            i, j = divmod(line, out.shape[1])
            leader, found = worst, 0
            for k in range(x.shape[1]):
                if beats(x[i, k, j], leader):
                    leader, found = x[i, k, j], k
            out[i, j] = found

    return kernel


CUDA.plain_maker("search")(lambda op, dtype: _search_kernel(op.id, op.scalar))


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


@CUDA.tuned("cumsum", loops=[chunk_totals, running_totals])
def scan(
    x: DeviceArray, zero: Any, exclusive: bool, reverse: bool, out: DeviceArray
) -> DeviceArray:
    """No thread waits for another's total: the runs' totals are scanned first, in the same way."""
    (outer, count, inner), dtype = x.shape, wide(x.dtype)
    chunk = -(-count // parts_of(outer, count, inner))
    if chunk == count:
        carried = zeros((outer, 1, inner), dtype)
    else:
        totals = empty((outer, -(-count // chunk), inner), dtype)
        launch(chunk_totals, totals.size, x, chunk, totals)
        carried = scan(totals, zero, True, reverse, empty(totals.shape, dtype))
    launch(running_totals, carried.size, x, chunk, carried, exclusive, reverse, out)
    return out


@cache
def _search(name: str, beats: Scalar) -> Variant:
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

    def run(x: DeviceArray, worst: Any, out: DeviceArray) -> DeviceArray:
        found = empty((0, 1, 1), np.int64)
        while not found.size or x.shape[1] > 1:
            sizes = (x.shape[0], parts_of(*x.shape), x.shape[2])
            leaders, places = empty(sizes, x.dtype), empty(sizes, np.int64)
            launch(positions, places.size, x, found, worst, leaders, places)
            x, found = leaders, places
        return as_dtype(found, out.dtype)

    return Variant(run, [positions])


CUDA.tuned_maker("search")(lambda op, dtype: _search(op.id, op.scalar))
