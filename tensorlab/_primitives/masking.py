"""Finding where a mask is true."""

from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import BOOLEANS, NUMBERS, check_kind
from tensorlab._core.shape import Shape, TensorShape, compatible
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype
from tensorlab._primitives.indices import as_table
from tensorlab._primitives.views import view


def _nonzero_rule(x: TensorBase) -> Spec:
    check_kind("where", x._dtype, BOOLEANS + NUMBERS)
    if x._shape == ():
        raise invalid("where cannot give coordinates in a scalar. Add an axis with x[None].")
    return (None, x.ndim), dtypes.int64


@CPU.plain("nonzero")
@cached
@njit(nogil=True)
def nonzero(mask: Array, shape: Array, out: Array) -> None:
    """List the coordinates of each true cell. They have been counted, so ``out`` has a row for each."""
    found = 0
    for offset in range(mask.size):
        if mask[offset]:
            rest = offset
            for axis in range(len(shape) - 1, -1, -1):
                out[found, axis] = rest % shape[axis]
                rest //= shape[axis]
            found += 1


def _plan_nonzero(on: Target, out: Layout, x: Layout) -> Run:
    shape = on.integers(x.shape)

    @lru_cache(maxsize=16)
    def launcher(count: int) -> Run:
        found = Layout((count, x.ndim), out.dtype)
        return on.launcher(found, shape, views=(None, found.shape), work=x.size)

    def run(values: Any) -> Any:
        mask = on.convert(values, np.dtype(bool))
        return launcher(on.count_true(mask))(mask)

    return run


NONZERO = Op("nonzero", "Where", Kind.OTHER, _nonzero_rule, _plan_nonzero, name="where")


def mask_misfit(shape: Shape, mask: Shape, axis: int) -> str | None:
    if shape is None or mask is None:
        return None
    if mask and axis >= 0 and compatible(shape[axis : axis + len(mask)], mask):
        return None
    return (
        f"boolean_mask got a mask of shape {mask} for shape {shape}. From the given axis on, "
        "the tensor's sizes must be the mask's; masks do not broadcast."
    )


def _merge_rule(x: TensorBase, mask: TensorBase, axis: int) -> Spec:
    if x._shape is None or mask._shape is None:
        return None, x._dtype
    if misfit := mask_misfit(x._shape, mask._shape, axis):
        raise invalid(misfit)
    after = axis + len(mask._shape)
    covered = TensorShape(x._shape[axis:after]).num_elements()
    return (*x._shape[:axis], covered, *x._shape[after:]), x._dtype


# The axes that a mask covers, read as one. A graph checks their sizes here, as it runs.
MERGE_MASKED = view("merge_masked", "Reshape", _merge_rule, "boolean_mask")


@moves_any_dtype
def _plan_mask_rows(on: Target, out: Layout, x: Layout, mask: Layout) -> Run:
    """``nonzero`` and then ``gather``, in one plan that serves any count."""
    rows, width = as_table(x.shape, 1)
    find = on.plan(NONZERO, Layout((rows, 1), np.dtype(np.int64)), Layout((rows,), mask.dtype))

    @lru_cache(maxsize=16)
    def launcher(count: int) -> Run:
        kept = Layout((1, count, width), out.dtype)
        return on.launcher(kept, views=((1, rows, width), (1, count), kept.shape))

    def run(x: Any, mask: Any) -> Any:
        picks = find(mask)
        return launcher(picks.size)(x, picks)

    return run


def _mask_rows_rule(x: TensorBase, mask: TensorBase) -> Spec:
    if mask.shape.num_elements() not in (None, x._shape[0]):
        raise invalid(f"boolean_mask got a mask of shape {mask.shape} for {x._shape[0]} rows.")
    return (None, *x._shape[1:]), x._dtype


MASK_ROWS = Op(
    "gather",
    "GatherV2",
    Kind.MOVE,
    _mask_rows_rule,
    _plan_mask_rows,
    name="boolean_mask",
    moves=(0,),
)
