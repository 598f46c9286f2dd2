"""Sorting along an axis, and searching what is sorted.

Equal elements keep their order. NaN counts as larger than any number.
"""

import math
from typing import Any

from numba import njit
from numba.extending import register_jitable

from tensorlab._core.dtypes import DType
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import REALS, check_kind, checked_axis, common_dtype
from tensorlab._core.shape import is_known
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.folding import around
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import widens_half
from tensorlab._primitives.rearranging import plan_swap


@register_jitable
def goes_before(a: Any, b: Any, descending: bool) -> bool:
    """Whether ``a`` must come before ``b``. Only NaN differs from itself."""
    low, high = (b, a) if descending else (a, b)
    return low < high or (low == low and high != high)


@CPU.plain("sort")
@cached
@njit(nogil=True)
def sort(x: Array, descending: bool, out: Array) -> None:
    """An insertion sort of each row: every element in turn moves left, to where it belongs."""
    for row in range(len(x)):
        for i in range(x.shape[1]):
            place = i
            while place > 0 and goes_before(x[row, i], out[row, place - 1], descending):
                out[row, place] = out[row, place - 1]
                place -= 1
            out[row, place] = x[row, i]


@CPU.plain("argsort")
@cached
@njit(nogil=True)
def argsort(x: Array, descending: bool, out: Array) -> None:
    """An insertion sort of each row's positions. Those that move past the end of ``out`` drop off."""
    kept = out.shape[1]
    for row in range(len(x)):
        for i in range(x.shape[1]):
            place = min(i, kept)
            while place > 0 and goes_before(x[row, i], x[row, out[row, place - 1]], descending):
                if place < kept:
                    out[row, place] = out[row, place - 1]
                place -= 1
            if place < kept:
                out[row, place] = i


@widens_half
def _plan_rows(on: Target, out: Layout, x: Layout, axis: int, descending: bool, **_: Any) -> Run:
    """The kernels sort rows, so any other axis is made the last, and then moved back."""
    if not out.size:
        return on.launcher(out)
    (outer, count, inner), kept = around(x.shape, axis), out.shape[axis]
    rows = outer * inner
    launch = on.launcher(out, descending, views=((rows, count), None, (rows, kept)), work=x.size)
    if inner == 1:
        return launch
    there = plan_swap(on, Layout((outer, count, inner), x.dtype))
    back = plan_swap(on, Layout((outer, inner, kept), out.dtype))
    return lambda x: back(launch(there(x)))


def check_countable(op: str, count: int | None, to: DType) -> None:
    if count is not None and count > to.max:
        raise invalid(
            f"{op} cannot count to {count:,} in {to.name}. Use a wider dtype or less data."
        )


def _sort_rule(x: TensorBase, axis: int, descending: bool) -> Spec:
    check_kind("sort", x._dtype, REALS)
    if x._shape is not None:
        checked_axis("sort", axis, x._shape)
    return x._shape, x._dtype


def _argsort_rule(x: TensorBase, axis: int, descending: bool, to: DType) -> Spec:
    check_kind("argsort", x._dtype, REALS)
    if x._shape is not None:
        check_countable("argsort", x._shape[checked_axis("argsort", axis, x._shape)], to)
    return x._shape, to


def _top_rule(x: TensorBase, k: int | None, to: DType) -> Spec:
    check_kind("top_k", x._dtype, REALS)
    if x._shape == ():
        raise invalid("top_k looks along the last axis, and a scalar has none. Pass a vector.")
    count = None if x._shape is None else x._shape[-1]
    if k is not None and (k < 0 or (count is not None and k > count)):
        raise invalid(
            f"top_k got k={k} for shape {x.shape}. Use from 0 up to the size of the last axis."
        )
    check_countable("top_k", count and count - 1, to)
    return None if x._shape is None else (*x._shape[:-1], k), to


def _plan_top(on: Target, out: Layout, x: Layout, **_: Any) -> Run:
    return _plan_rows(on, out, x, axis=-1, descending=True)


SORT = Op("sort", "sort", Kind.OTHER, _sort_rule, _plan_rows)
ARGSORT = Op("argsort", "argsort", Kind.OTHER, _argsort_rule, _plan_rows)
TOP_POSITIONS = Op("argsort", "TopKV2", Kind.OTHER, _top_rule, _plan_top, name="top_k")


def _search_rule(sequence: TensorBase, values: TensorBase, right: bool, to: DType) -> Spec:
    check_kind("searchsorted", common_dtype("searchsorted", sequence, values), REALS)
    shapes = sequence._shape, values._shape
    leading: list[Any] = [None if shape is None else shape[:-1] for shape in shapes]
    if () in shapes or (all(map(is_known, leading)) and len(set(map(math.prod, leading))) > 1):
        raise invalid(
            f"searchsorted got a sorted_sequence of shape {sequence.shape} and values of shape "
            f"{values.shape}. Each row of values is looked up in its own row of the sequence, so "
            "both need a last axis, and the same number of rows."
        )
    check_countable("searchsorted", sequence._shape and sequence._shape[-1], to)
    return values._shape, to


@CPU.plain("searchsorted")
@cached
@njit(nogil=True)
def searchsorted(sequence: Array, values: Array, right: bool, out: Array) -> None:
    """A binary search: halve the range in which each value's place may lie, until one is left."""
    for row in range(len(values)):
        for i in range(values.shape[1]):
            value, low, high = values[row, i], 0, sequence.shape[1]
            while low < high:
                middle = (low + high) // 2
                other = sequence[row, middle]
                is_after = not value < other if right else other < value
                low, high = (middle + 1, high) if is_after else (low, middle)
            out[row, i] = low


@widens_half
def _plan_search(
    on: Target, out: Layout, sequence: Layout, values: Layout, right: bool, to: DType
) -> Run:
    rows = math.prod(values.shape[:-1])
    table = rows, values.shape[-1]
    return on.launcher(out, right, views=((rows, sequence.shape[-1]), table, None, table))


SEARCHSORTED = Op("searchsorted", "searchsorted", Kind.OTHER, _search_rule, _plan_search)
