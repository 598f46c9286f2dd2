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
from tensorlab._kernels.cpu.entry_points import entry_point
from tensorlab._kernels.cpu.memory import zeros
from tensorlab._kernels.cpu.threads import WORK_PER_THREAD, divided
from tensorlab._kernels.folding import wide_zero
from tensorlab._kernels.registry import CPU, Flat, Prepared, Variant
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.shared.instructions import copy_bytes
from tensorlab._kernels.shared.tiles import unsigned

SHORTEST_CHAINED_ROW = 16  # For shorter ones, following a chain costs more than it saves.


@cache
def _scattered(combine: Callable[..., Any]) -> Any:
    @cached
    @njit(nogil=True)
    @named(f"{combine.__name__}_scattered")
    def scattered(picks: Array, updates: Array, out: Array) -> None:
        """Combine update ``i`` into row ``picks[i]``, unless that is negative."""
        if out.shape[1] == 1:  # Setting up a loop for each row would cost more.
            terms, totals = updates.reshape(-1), out.reshape(-1)
            for i in range(len(picks)):
                if picks[i] >= 0:
                    cell = unsigned(picks[i])
                    totals[cell] = combine(totals[cell], terms[i])
            return
        for i in range(len(picks)):
            row = unsigned(picks[i])
            for j in range(out.shape[1] if picks[i] >= 0 else 0):
                out[row, j] = combine(out[row, j], updates[i, j])

    return scattered


@cached
@njit(nogil=True)
def place_apart(picks: Array, updates: Array, out: Array) -> bool:
    """Add single elements to zeros, which is exact. Give up, with False, as soon as two meet."""
    for i in range(len(picks)):
        if picks[i] >= 0:
            if out[unsigned(picks[i]), 0] != 0:
                return False
            out[unsigned(picks[i]), 0] += updates[i, 0]
    return True


@cached
@njit(nogil=True)
def chain_picks(picks: Array, firsts: Array, nexts: Array) -> None:
    """Link each row to its first update, and each update to the row's next; -1 ends a chain."""
    firsts[:] = -1
    for i in range(len(picks) - 1, -1, -1):
        if picks[i] >= 0:
            nexts[i], firsts[picks[i]] = firsts[picks[i]], i


@cache
def _chained(combine: Callable[..., Any]) -> Any:
    @cached
    @njit(nogil=True, _nrt=True)
    @named(f"{combine.__name__}_chained")
    def chained(
        start: int, stop: int, table: Array, chains: Any, updates: Array, zero: Any, out: Array
    ) -> None:
        """Finish a row at a time, in ``zero``'s dtype. A table of one row serves for them all."""
        (firsts, nexts), totals = chains, np.full(out.shape[1], zero)
        for row in range(start, stop):
            old, i = table[min(row, len(table) - 1)], firsts[row]
            if i < 0:
                copy_bytes(old, 0, out, row * old.size, old.size * old.itemsize)
                continue
            for j in range(old.size):
                totals[j] = combine(totals.dtype.type(old[j]), updates[i, j])
            while nexts[i] >= 0:
                i = nexts[i]
                for j in range(old.size):
                    totals[j] = combine(totals[j], updates[i, j])
            for j in range(old.size):
                out[row, j] = totals[j]

    return chained


@cached
@njit(nogil=True, _nrt=True)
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
    dtype = _zero(out).dtype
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


@cached
@njit(nogil=True, _nrt=True)
def sum_elements(picks: Array, terms: Array, zero: Any, out: Array) -> None:
    """Add single elements to zeros, in ``zero``'s dtype."""
    totals = np.full(out.size, zero)
    for i in range(len(picks)):
        if picks[i] >= 0:
            totals[unsigned(picks[i])] += terms[i]
    for cell in range(out.size):
        out[cell] = totals[cell]


@cached
@njit(nogil=True)
def count_elements(picks: Array, terms: Array, zero: Any, out: Array) -> None:
    """The same for integers, which need no wider totals."""
    for cell in range(out.size):
        out[cell] = zero
    for i in range(len(picks)):
        if picks[i] >= 0:
            out[unsigned(picks[i])] += terms[i]


def _by_chains(
    combine: Callable[..., Any], zero: Any, table: Array, picks: Array, updates: Array, out: Array
) -> Callable[..., None]:
    def unlinked() -> tuple[Array, Array]:
        return np.empty(rows, np.int64), np.empty(count, np.int64)

    rows, count, work = len(out), len(picks), out.size + updates.size
    link = entry_point(chain_picks, (picks, *unlinked()))
    finish = divided(_chained(combine), rows, work, table, unlinked(), updates, zero, out)

    def run(table: Array, picks: Array, updates: Array, out: Array) -> None:
        link(picks, *(chains := unlinked()))
        finish(table, chains, updates, zero, out)

    return run


def _into_table(combine: Callable[..., Any], *arguments: Array) -> Callable[..., Any]:
    out, is_sum = arguments[-1], combine in (scalars.add, scalars.subtract)
    if out.shape[1] >= SHORTEST_CHAINED_ROW:
        return _by_chains(combine, _zero(out) if is_sum else out.dtype.type(0), *arguments)

    def run(table: Array, picks: Array, updates: Array, out: Array) -> None:
        def update(picks: Array, out: Array) -> None:
            _scattered(combine)(picks, updates, out)

        np.copyto(out, table)
        if is_sum:
            add_widely(update, picks, updates.size, out, cleared=False)
        else:
            update(picks, out)

    return run


def _zero(out: Array) -> Any:
    return wide_zero(out.dtype) if out.dtype.kind in "fc" else out.dtype.type(0)


def _add_to_zeros(picks: Array, updates: Array, out: Array) -> Array:
    out = fill(out.dtype.type(0), out)
    if out.dtype.kind == "f" and out.shape[1] == 1 and len(picks) <= len(out):
        if place_apart(picks, updates, out):
            return out
        out = fill(out.dtype.type(0), out)
    add = _scattered(scalars.add)
    add_widely(lambda picks, out: add(picks, updates, out), picks, updates.size, out, cleared=True)
    return out


def _into_zeros(picks: Array, updates: Array, out: Array) -> Callable[..., Any]:
    (rows, width), zero = out.shape, _zero(out)
    if width >= SHORTEST_CHAINED_ROW and 8 * len(picks) > rows:
        blank = np.zeros((1, width), out.dtype)
        return partial(_by_chains(scalars.add, zero, blank, picks, updates, out), blank)
    is_exact = out.dtype.kind in "iu"
    if width == 1 and rows <= (
        WORK_PER_THREAD if is_exact else min(4 * len(picks), WORK_PER_THREAD)
    ):
        kernel = count_elements if is_exact else sum_elements
        run = entry_point(kernel, (picks, updates.ravel(), zero, out.ravel()))
        return Flat(run, 2, lambda picks, terms, out: (picks, terms, zero, out))
    return _add_to_zeros


def _variant(combine: Callable[..., Any], prepare: Any, *loops: Any) -> Variant:
    return Variant(Prepared(prepare), [_scattered(combine), chain_picks, _chained(combine), *loops])


CPU.tuned_maker("scatter")(lambda op, dtype: _variant(op.scalar, partial(_into_table, op.scalar)))
CPU.tuned_maker("scatter_nd", "unsorted_segment_sum", "ungather")(
    lambda op, dtype: _variant(scalars.add, _into_zeros, place_apart, sum_elements, count_elements)
)
