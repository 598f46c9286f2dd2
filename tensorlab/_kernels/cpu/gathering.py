"""Copying the rows that indices pick."""

from functools import partial
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.threads import divided, split, thread_count
from tensorlab._kernels.registry import CPU, Flat, Prepared
from tensorlab._kernels.shared.instructions import CACHE_LINE
from tensorlab._kernels.shared.runs import LOOKAHEAD, copy_run, prefetch_row
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import WORDS, words

SHORT_ROW = 8
CACHED = 1 << 19  # Bytes.
INDEX = np.dtype(np.int64)


@cached
@njit(nogil=True)
def gather_rows(start: int, stop: int, width: int, table: Array, picks: Array, out: Array) -> None:
    """Copy row ``picks[i]`` of ``table`` to row ``i`` of ``out``; picks are already in range."""
    rows = table.reshape(-1, width)
    for i in range(start, stop):
        if table.nbytes > CACHED:  # The processor cannot guess the next row, so ask ahead.
            prefetch_row(rows, picks[unsigned(min(i + LOOKAHEAD, stop - 1))])
        copy_run(table, picks[unsigned(i)] * width, out, i * width, width, width)


@cached
@njit(nogil=True)
def gather_slabs(start: int, stop: int, tables: Array, picks: Array, out: Array) -> None:
    """Pick rows from many tables. Each batch of picks serves a run of neighbouring tables."""
    count, width, each = picks.shape[1], tables.shape[2], len(tables) // len(picks)
    for slab in range(start // count, -(-stop // count)):
        table, chosen, target = tables[slab], picks[slab // each], out[slab]
        first, last = max(start - slab * count, 0), min(stop - slab * count, count)
        if width == 1:  # Starting a loop would cost more than the one element that it copies.
            for i in range(unsigned(first), unsigned(last)):
                target[i, 0] = table[unsigned(chosen[i]), 0]
        elif width <= SHORT_ROW:  # A fixed count unrolls, which leaves no loop to set up either.
            for i in range(unsigned(first), unsigned(last)):
                row = unsigned(chosen[i])
                for j in range(SHORT_ROW):
                    if j >= width:
                        break
                    target[i, j] = table[row, j]
        else:
            for i in range(unsigned(first), unsigned(last)):
                row = unsigned(chosen[i])
                for j in range(width):
                    target[i, j] = table[row, j]


@cached
@njit(nogil=True)
def gather_columns(start: int, stop: int, table: Array, picks: Array, out: Array) -> None:
    """The same few picks from every row of a matrix."""
    for i in range(unsigned(start), unsigned(stop)):
        for j in range(SHORT_ROW):  # A fixed count unrolls, which leaves no loop to set up.
            if j >= picks.size:
                break
            out[i, j] = table[i, unsigned(picks[j])]


@cached
@njit(nogil=True)
def number_rows(start: int, stop: int, indices: Array, limits: Any, each: int, out: Array) -> int:
    """Turn coordinates into row numbers, with -1 for those out of range, and count those."""
    faults = 0
    for i in range(start, stop):
        row, inside = i // each if each < len(out) else 0, True  # Counting starts at the batch.
        for axis in range(len(limits)):
            index = np.int64(indices[unsigned(i * len(limits) + axis)])
            inside &= bool(unsigned(index) < unsigned(limits[axis]))  # A negative one is huge.
            row = row * limits[axis] + index
        out[unsigned(i)] = row if inside else -1
        faults += not inside
    return faults


def plan_row_numbers(count: int, limits: Sizes, each: int, skip_bad: bool) -> Any:
    # A tuple's length is compiled in, so the loop over one or two axes disappears.
    bounds = limits if 0 < len(limits) < 3 else np.array(limits, INDEX)
    work = count * len(limits)
    is_shared = thread_count(work) > 1

    def run(indices: Array) -> Array | None:
        rows = np.empty(count, INDEX)
        if is_shared:
            faults = sum(split(number_rows, count, work, indices, bounds, each, rows))
        else:
            faults = number_rows(0, count, indices, bounds, each, rows)
        return rows if skip_bad or not faults else None

    return run


RUN = 512  # Entries that are checked at once.


@cached
@njit(nogil=True)
def find_outside(start: int, stop: int, coordinates: Array, limits: Array) -> int:
    """The first flat coordinate at or past its limit, or -1. Unsigned, a negative one is huge.

    ``limits`` is the shape many times over, so that one flat loop serves every rank.
    """
    for run in range(start, stop):
        part, faults = coordinates[run * limits.size : (run + 1) * limits.size], False
        for j in range(part.size):
            faults |= part[j] >= limits[j]
        for j in range(part.size if faults else 0):
            if part[j] >= limits[j]:
                return run * limits.size + j
    return -1


@cached
@njit(nogil=True)
def any_beyond(indices: Array, limit: int) -> bool:
    """Read as unsigned, a negative index is huge, so one test finds both kinds of fault."""
    found = False
    for i in range(indices.size):
        found |= bool(unsigned(np.int64(indices[i])) >= unsigned(limit))
    return found


@cached
@njit(nogil=True)
def any_between(x: Array, lowest: int, highest: int) -> bool:
    found = False
    for i in range(x.size):
        found |= (lowest <= x[i]) & (x[i] <= highest)
    return found


def any_outside(indices: Array, limits: Sizes) -> bool:
    if len(limits) == 1:
        return any_beyond(indices.ravel(), limits[0])
    if not indices.size:
        return False
    repeated = np.array(limits, np.uint64)[None].repeat(min(indices.size, RUN), 0).ravel()
    runs = -(-indices.size // repeated.size)
    return max(split(find_outside, runs, indices.size, words(indices), repeated)) >= 0


@CPU.tuned("gather", loops=[gather_rows, gather_columns, gather_slabs])
@Prepared
def gather(tables: Array, picks: Array, out: Array) -> Any:
    (slabs, count, width), word = out.shape, WORDS[out.itemsize]
    source, target = tables.view(word), out.view(word)
    work = out.size + 2 * slabs * count  # Jumping to a row costs more than reading on.
    if width == len(picks) == 1 and count <= SHORT_ROW:
        wide, narrow = tables.shape[:2], (slabs, count)
        run = divided(
            gather_columns, slabs, work, source.reshape(wide), picks[0], target.reshape(narrow)
        )
        return Flat(run, 2, lambda x, picks, out: (x.reshape(wide), picks, out.reshape(narrow)))
    if slabs > 1 or width * out.itemsize < CACHE_LINE // 2:
        run = divided(gather_slabs, slabs * count, work, source, picks, target)
        shapes = tables.shape, picks.shape, out.shape
        return Flat(run, 2, lambda *buffers: map(np.ndarray.reshape, buffers, shapes))
    run = divided(gather_rows, count, work, width, words(tables), picks[0], words(out))
    return Flat(partial(run, width), 2)


@CPU.tuned("gather_nd", loops=[gather_rows, gather_columns, gather_slabs])
@Prepared
def gather_nd(table: Array, picks: Array, out: Array, skip_bad: bool) -> Any:
    pick = gather.prepare(table[None], picks[None], out[None]) if table.size else None
    if pick and not skip_bad:
        return pick

    def run(table: Array, picks: Array, out: Array) -> None:
        if pick:
            pick(table, np.maximum(picks, 0), out)
        out[picks < 0] = 0

    return run
