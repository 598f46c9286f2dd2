"""Writing or adding rows at the places that indices name.

Each thread owns a range of the result's rows and takes its updates in the order given. So no two
threads meet in one cell, and repeated indices give the same answer on any number of threads.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.constants import fill
from tensorlab._kernels.cpu.memory import zeros
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.folding import wide
from tensorlab._kernels.registry import CPU, Variant
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.shared.tiles import unsigned

# Every thread reads all the picks, which pays only when a row is at least this long.
SHORTEST_SHARED_ROW = 16


@cache
def _scattered(combine: Callable[..., Any]) -> Any:
    @cached
    @njit(nogil=True)
    @named(f"{combine.__name__}_scattered")
    def scattered(start: int, stop: int, picks: Array, updates: Array, out: Array) -> None:
        """Combine update ``i`` into row ``picks[i]``, if that is among rows ``start:stop``."""
        for i in range(len(picks)):
            if start <= picks[i] < stop:
                row = unsigned(picks[i])
                for j in range(out.shape[1]):
                    out[row, j] = combine(out[row, j], updates[i, j])

    return scattered


@cached
@njit(nogil=True)
def renumber(picks: Array, numbers: Array) -> tuple[Array, Array]:
    """The distinct rows that are picked, and each pick as a place among those. ``numbers`` is zeros."""
    rows, places, count = np.empty(picks.size, np.int64), np.empty_like(picks), 0
    for i, pick in enumerate(picks):
        if pick >= 0 and not numbers[pick]:
            rows[count], count = pick, count + 1
            numbers[pick] = count
        places[i] = numbers[pick] - 1 if pick >= 0 else -1
    return rows[:count], places


@np.errstate(all="ignore")
def add_widely(
    add: Callable[[Array, Array], Any], picks: Array, terms: int, out: Array, cleared: bool
) -> None:
    """Have ``add(picks, totals)`` work on float64 or complex128, so that long sums do not drift."""
    dtype = wide(out.dtype) if out.dtype.kind in "fc" else out.dtype
    if dtype == out.dtype:
        add(picks, out)
    elif 4 * terms >= out.size:
        totals = zeros(out.shape, dtype) if cleared else out.astype(dtype)
        add(picks, totals)
        out[...] = totals
    else:  # A few updates to a large table are not worth a second table of twice the size.
        rows, places = renumber(picks, zeros((len(out),), np.dtype(np.int64)))
        totals = out[rows].astype(dtype)
        add(places, totals)
        out[rows] = totals


def _scatter(combine: Callable[..., Any], updates: Array, picks: Array, out: Array) -> None:
    work = updates.size * (out.shape[1] >= SHORTEST_SHARED_ROW)
    split(_scattered(combine), len(out), work, picks, updates, out)


@CPU.tuned("scatter_nd", "unsorted_segment_sum", "ungather", loops=[_scattered(scalars.add)])
def sum_rows(picks: Array, updates: Array, out: Array) -> Array:
    out = fill(out.dtype.type(0), out)
    add_widely(partial(_scatter, scalars.add, updates), picks, updates.size, out, cleared=True)
    return out


@CPU.tuned_maker("scatter")
def _into_table(op: Any, dtype: np.dtype) -> Variant:
    def run(table: Array, picks: Array, updates: Array, out: Array) -> None:
        np.copyto(out, table)
        if op.scalar in (scalars.add, scalars.subtract):
            add_widely(
                partial(_scatter, op.scalar, updates), picks, updates.size, out, cleared=False
            )
        else:
            _scatter(op.scalar, updates, picks, out)

    return Variant(run, [_scattered(op.scalar)])
