"""Checking, placing and merging a sparse tensor's entries. ``indices`` has one row for each."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Launcher, Refusal, Sizes, sparse_faults
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.gathering import row_numbers
from tensorlab._kernels.cpu.masking import nonzero, unravel
from tensorlab._kernels.cpu.memory import empty, zeros
from tensorlab._kernels.cpu.storage import moves_strings, widens_half, words
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.folding import lowest, wide
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.shared.tiles import unsigned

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
def find_misplaced(start: int, stop: int, indices: Array, repeats_too: bool) -> int:
    """The first entry that belongs before the one that it follows, or -1."""
    for i in range(max(start, 1), stop):
        earlier = repeats_too
        # From the last axis back, so that the first axis that differs has the last word.
        for axis in range(indices.shape[1] - 1, -1, -1):
            own = indices[unsigned(i), unsigned(axis)]
            before = indices[unsigned(i - 1), unsigned(axis)]
            earlier = (own < before) | (earlier & (own == before))
        if earlier:
            return i
    return -1


def _first(found: list[int]) -> int | None:
    return next((each for each in found if each >= 0), None)


def first_misplaced(indices: Array, repeats_too: bool) -> int | None:
    return _first(split(find_misplaced, len(indices), indices.size, indices, repeats_too))


def check_entries(
    shape: Sizes, dtype: np.dtype, indices: Array, values: Array, sizes: Sizes, ordered: bool
) -> Array:
    """The same indices, once each is known to be inside the shape and, if asked, in strict order."""
    if indices.size:
        limits = np.array(sizes, np.uint64)[None].repeat(min(len(indices), RUN), 0).ravel()
        runs = -(-indices.size // limits.size)
        fault = _first(split(find_outside, runs, indices.size, words(indices), limits))
        if fault is not None:
            raise sparse_faults.outside(indices, fault // len(sizes), sizes)
    if ordered and (fault := first_misplaced(indices, True)) is not None:
        raise sparse_faults.misplaced(indices, fault)
    return indices


def check_same(shape: Sizes, dtype: np.dtype, first: Array, second: Array, what: str) -> Array:
    if not np.array_equal(first, second):
        raise Refusal(
            f"got sparse tensors whose {what} differ. It pairs values by their place in the list, "
            "so all need the same entries in the same order. To add unlike ones, use tl.sparse.add."
        )
    return first


def check_divisor(shape: Sizes, dtype: np.dtype, divisor: Array) -> Array:
    if not divisor.all():
        raise Refusal(
            "cannot divide a sparse tensor's stored value by zero. "
            "Replace the divisor's zeros first, as in tl.where(d == 0, 1.0, d)."
        )
    return divisor


def planned(
    shape: Sizes, dtype: np.dtype, plan: Callable[..., Any], arguments: tuple[Any, ...], **_: Any
) -> Array:
    """Sizes or axes that Python works out, once a graph knows the shapes that they depend on."""
    return np.array(plan(*arguments), dtype)


@cached
@njit(nogil=True)
def place_values(offsets: Array, values: Array, out: Array) -> None:
    """Write each stored value at its offset in the dense buffer. Of repeats, the last stays."""
    for i in range(offsets.size):
        out[unsigned(offsets[i])] = values[i]


@moves_strings
def to_dense(
    shape: Sizes, dtype: np.dtype, indices: Array, values: Array, default: Array, sizes: Sizes
) -> Array:
    if any(default.tobytes()):
        out = empty(shape, dtype)
        out[...] = default
    else:
        out = zeros(shape, dtype)
    place_values(row_numbers(indices, shape, 0, False), words(values), words(out))
    return out


def reshape_indices(
    shape: Sizes, dtype: np.dtype, indices: Array, sizes: Sizes, new_sizes: Sizes
) -> Array:
    """Each entry keeps its offset in the dense buffer that is never made."""
    out = empty(shape, dtype)
    if out.size and math.prod(new_sizes):
        offsets = row_numbers(indices, sizes, 0, False)
        split(unravel, len(out), 4 * out.size, offsets, np.array(new_sizes, np.int64), out)
    return out


@cached
@njit(nogil=True)
def mark_changes(start: int, stop: int, indices: Array, out: Array) -> None:
    """Mark each entry whose index is not that of the entry before it."""
    for i in range(start, stop):
        changed = i == 0
        for axis in range(indices.shape[1]):
            changed |= indices[unsigned(i), axis] != indices[unsigned(max(i - 1, 0)), axis]
        out[i] = changed


def run_starts(shape: Sizes, dtype: np.dtype, indices: Array) -> Array:
    """Where each run of equal indices begins."""
    changes = empty((len(indices),), np.dtype(bool))
    split(mark_changes, len(indices), indices.size, indices, changes)
    return nonzero(shape, dtype, changes).reshape(-1)


def _merger(name: str, combine: Callable[..., Any], initial: Callable[..., Any]) -> Launcher:
    @cached
    @njit(nogil=True)
    @named(f"{combine.__name__}_runs")
    def runs(start: int, stop: int, values: Array, starts: Array, first: Any, out: Array) -> None:
        """Combine the values of each run of equal indices into one."""
        for run in range(start, stop):
            end, total = starts[run + 1] if run + 1 < starts.size else values.size, first
            for i in range(unsigned(starts[run]), unsigned(end)):
                total = combine(total, values[i])
            out[run] = total

    @widens_half
    @named(name)
    def launch(shape: Sizes, dtype: np.dtype, values: Array, starts: Array) -> Array:
        out = empty(shape, dtype)
        split(runs, out.size, values.size, values, starts, initial(dtype), out)
        return out

    return launch


sum_runs = _merger("sum_runs", scalars.add, lambda dtype: wide(dtype).type(0))
max_runs = _merger("max_runs", scalars.maximum, lowest)
