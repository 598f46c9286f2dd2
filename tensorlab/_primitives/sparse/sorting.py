"""Sorting entries row by row, and merging those that then share an index.

The low bits of a sort key say where its entry was. Entries that are in order get no keys at all.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.shape import Shape, compatible
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.sorting import position_bits
from tensorlab._kernels.cpu.sparse import first_misplaced
from tensorlab._kernels.folding import lowest, wide_zero
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype, widens_half
from tensorlab._primitives.indices import as_table
from tensorlab._primitives.masking import NONZERO
from tensorlab._primitives.sparse.entries import check_parts, entry_count


def _sorting(id: str, name: str, node: str, rule: Any, plan: Any, **fields: Any) -> Op:
    return Op(id, node, Kind.SPARSE, rule, plan, name=name, **fields)


def _on_runs(id: str, node: str, rule: Any, plan: Any, **fields: Any) -> Op:
    why = "One run of repeats may hold every entry, and a GPU would leave it to one thread."
    return _sorting(id, "coalesce", node, rule, plan, on_host=why, **fields)


def _sort_keys_rule(indices: TensorBase, sizes: Shape) -> Spec:
    check_parts("reorder", indices, None, sizes)
    return (None,), dtypes.int64


def _sorted_rule(entries: TensorBase, keys: TensorBase, **_: Any) -> Spec:
    if keys._shape != (0,) and not compatible(keys._shape, (entry_count(entries),)):
        raise invalid(f"reorder has {keys._shape[0]} entries, and was fed shape {entries._shape}.")
    return entries._shape, entries._dtype


@CPU.plain("sort_entries")
@cached
@njit(nogil=True)
def sort_entries(indices: Array, out: Array) -> None:
    """An insertion sort: ``out`` lists the entries' old positions, with repeats in their old order."""
    for i in range(len(indices)):
        place = i
        while place > 0:
            other, axis = out[place - 1], 0
            while axis < indices.shape[1] - 1 and indices[i, axis] == indices[other, axis]:
                axis += 1
            if indices[i, axis] >= indices[other, axis]:  # The first axis that differs decides.
                break
            out[place] = other
            place -= 1
        out[place] = i


def _plan_sort_keys(on: Target, out: Layout, indices: Layout, sizes: Sizes) -> Run:
    keys = Layout(indices.shape[:1], out.dtype)
    launch = on.launcher(keys, views=(indices.shape, keys.shape), work=indices.size, sizes=sizes)
    no_keys = on.allocator(0, out.dtype)

    def run(buffer: Any) -> Any:
        table = buffer.reshape(indices.shape)
        in_order = (
            not on.any_misplaced(table) if on.is_gpu else first_misplaced(table, False) is None
        )
        return no_keys() if in_order else launch(buffer)

    return run


@CPU.plain("sorted_indices", "sorted_values")
@cached
@njit(nogil=True)
def follow_order(entries: Array, keys: Array, mask: int, out: Array) -> None:
    """Fetch each row from the old position that its key remembers."""
    for i in range(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = entries[keys[i] & mask, j]


@moves_any_dtype
def _plan_sorted(on: Target, out: Layout, entries: Layout, keys: Layout, **hints: Any) -> Run:
    if not keys.size:
        return lambda entries, keys: entries
    rows, mask = as_table(out.shape, 1), (1 << position_bits(keys.size)) - 1
    return on.launcher(out, mask, views=(rows, None, rows), **hints)


SORT_KEYS = _sorting(
    "sort_entries", "reorder", "SortKeys", _sort_keys_rule, _plan_sort_keys, trusted=True
)
SORTED_INDICES = _sorting("sorted_indices", "reorder", "SparseReorder", _sorted_rule, _plan_sorted)
SORTED_VALUES = _sorting(
    "sorted_values", "reorder", "SparseReorder", _sorted_rule, _plan_sorted, moves=(0,)
)


@CPU.plain("run_starts")
@cached
@njit(nogil=True)
def mark_run_starts(indices: Array, out: Array) -> None:
    """Mark each entry whose index is not that of the entry before it."""
    for i in range(len(out)):
        out[i] = i == 0
        for axis in range(indices.shape[1]):
            out[i] |= indices[i, axis] != indices[max(i - 1, 0), axis]


def _run_starts_rule(indices: TensorBase) -> Spec:
    return (None,), dtypes.int64


def _plan_run_starts(on: Target, out: Layout, indices: Layout) -> Run:
    marks = Layout(indices.shape[:1], np.dtype(bool))
    mark, find = (
        on.launcher(marks, views=(indices.shape, marks.shape)),
        on.plan(NONZERO, out, marks),
    )
    return lambda indices: find(mark(indices))


RUN_STARTS = _on_runs("run_starts", "RunStarts", _run_starts_rule, _plan_run_starts, trusted=True)


def _runs_rule(values: TensorBase, starts: TensorBase) -> Spec:
    return (entry_count(starts),), values._dtype


@cache
def _merge_kernel(name: str, combine: Any) -> Any:
    @cached
    @njit(nogil=True)
    @named(name)
    def kernel(values: Array, starts: Array, initial: Any, out: Array) -> None:
        """Combine the values of each run of equal indices into one."""
        for run in range(starts.size):
            end, total = starts[run + 1] if run + 1 < starts.size else values.size, initial
            for i in range(starts[run], end):
                total = combine(total, values[i])
            out[run] = total

    return kernel


CPU.plain_maker("merge")(lambda op, dtype: _merge_kernel(op.id, op.scalar))


def _merging(id: str, node: str, combine: Any, initial: Callable[..., Any]) -> Op:
    @widens_half
    def plan(on: Target, out: Layout, values: Layout, starts: Layout) -> Run:
        return on.launcher(out, initial(out.dtype), work=values.size)

    return _on_runs(id, node, _runs_rule, plan, family="merge", scalar=combine)


SUM_RUNS = _merging("sum_runs", "SegmentSum", scalars.add, wide_zero)
MAX_RUNS = _merging("max_runs", "SegmentMax", scalars.maximum, lowest)
