"""Placing and merging a sparse tensor's entries. ``indices`` has one row for each."""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.constants import fill
from tensorlab._kernels.cpu.threads import divided, split, threaded
from tensorlab._kernels.registry import CPU, Flat, Prepared, Variant
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import words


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


def first_misplaced(indices: Array, repeats_too: bool) -> int | None:
    found = split(find_misplaced, len(indices), indices.size, indices, repeats_too)
    return next((each for each in found if each >= 0), None)


@cached
@njit(nogil=True)
def place_values(offsets: Array, values: Array, out: Array) -> None:
    """Write each stored value at its offset in the dense buffer. Of repeats, the last stays."""
    for i in range(offsets.size):
        out[unsigned(offsets[i])] = values[i]


@CPU.tuned("to_dense", loops=[place_values])
def to_dense(offsets: Array, values: Array, default: Any, out: Array) -> Array:
    out = fill(default, out)
    place_values(offsets, words(values), words(out))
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


CPU.tuned("run_starts", loops=[mark_changes])(threaded(mark_changes))


@cache
def _with_zero_at(axis: int, rank: int) -> Any:
    @cached
    @njit(nogil=True)
    @named("with_zero", f"_{axis}_{rank}")
    def with_zero(start: int, stop: int, indices: Array, out: Array) -> None:
        """The columns are compiled in, so only the loop over the entries is left."""
        for i in range(unsigned(start), unsigned(stop)):
            row, wider = i * unsigned(rank), i * unsigned(rank + 1)
            out[wider + unsigned(axis)] = 0
            for j in range(rank):
                out[wider + unsigned(j + (j >= axis))] = indices[row + unsigned(j)]

    return with_zero


@CPU.tuned("sparse_new_axis", loops=[_with_zero_at(axis, 2) for axis in range(3)])
@Prepared
def new_axis(indices: Array, axis: int, out: Array) -> Flat:
    kernel = _with_zero_at(axis, indices.shape[1])
    return Flat(divided(kernel, len(out), out.size, indices.ravel(), out.ravel()), 1)


@cache
def _merger(combine: Callable[..., Any]) -> Variant:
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

    return Variant(threaded(runs), [runs])


CPU.tuned_maker("merge")(lambda op, dtype: _merger(op.scalar))
