"""Refusing bad indices, before any kernel follows one."""

import math
from typing import Any

import numpy as np

from tensorlab._core.errors import invalid_dtype
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal, Sizes
from tensorlab._kernels.target import Layout, Run, Target

_INDEX_DTYPES = ("int32", "int64", "int16")


def check_indices(op: str, indices: TensorBase, argument: str = "indices") -> None:
    if indices._dtype._name not in _INDEX_DTYPES:
        remedy = (
            "To pick by a mask, use tl.boolean_mask."
            if indices._dtype.is_bool
            else f"Convert them with tl.cast({argument}, tl.int32)."
        )
        raise invalid_dtype(
            f"{op} takes int32 or int64 {argument}, and got {indices._dtype.name}. {remedy}"
        )


def first_fault(name: str, indices: Array, faults: Array) -> str:
    """The first index at fault with its position, as in ``indices[0, 2] = 7``."""
    at = np.unravel_index(faults.argmax(), faults.shape)
    position = f"[{', '.join(map(str, at))}]" if at else ""
    return f"{name}{position} = {indices[at].tolist()}"


def check_picks(on: Target, buffer: Any, indices: Layout, shape: Sizes, axis: int) -> None:
    """Every index must lie on ``axis`` of ``shape``."""
    limit = shape[axis]
    if on.any_outside(buffer, (limit,)):
        picks = on.to_host(buffer).reshape(indices.shape)
        remedy = f"Use values from 0 to {limit - 1}" if limit else "There is nothing to pick"
        raise Refusal(
            f"got {first_fault('indices', picks, (picks < 0) | (picks >= limit))}, which is not "
            f"in [0, {limit}), the range of axis {axis % len(shape)} of shape {shape}.\n"
            f"{remedy}; a negative one does not count from the end."
        )


def plan_rows(
    on: Target, indices: Layout, shape: Sizes, batch_dims: int = 0, skip_bad: bool = False
) -> Run:
    """From coordinates to the row that each names, once the axes that they index are merged."""
    count, depth = math.prod(indices.shape[:-1]), indices.shape[-1]
    limits, each = shape[batch_dims : batch_dims + depth], math.prod(indices.shape[batch_dims:-1])
    number = on.plan_row_numbers(count, limits, each, skip_bad)

    def run(buffer: Any) -> Any:
        rows = number(buffer)
        if rows is None:
            picks = on.to_host(buffer).reshape(indices.shape)
            faults = np.asarray(((picks < 0) | (picks >= limits)).any(-1))
            raise Refusal(
                f"got {first_fault('indices', picks, faults)}, which does not index into shape "
                f"{shape[batch_dims:]}.\nEach coordinate must be at least 0 and below its axis's size."
            )
        return rows

    return run


def as_table(shape: Sizes, indexed: int) -> Sizes:
    """A shape as rows and their width, when its first ``indexed`` axes pick a row."""
    return math.prod(shape[:indexed]), math.prod(shape[indexed:])
