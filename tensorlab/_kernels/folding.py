"""What reductions share: seeing an array around one axis, and the values that they start from."""

import math
from functools import cache
from typing import Any

import numpy as np

from tensorlab._kernels import Sizes


def around(shape: Sizes, axis: int) -> tuple[int, int, int]:
    """The sizes before, of and after one axis."""
    axis %= len(shape)
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


@cache
def wide(dtype: np.dtype) -> np.dtype:
    """The dtype that sums accumulate in, so that long float32 sums do not drift."""
    return np.dtype(
        {"f": np.float64, "c": np.complex128, "i": np.int64, "u": np.uint64}[dtype.kind]
    )


@cache
def lowest(dtype: np.dtype) -> Any:
    return dtype.type(-np.inf if dtype.kind == "f" else np.iinfo(dtype).min)


@cache
def highest(dtype: np.dtype) -> Any:
    return dtype.type(np.inf if dtype.kind == "f" else np.iinfo(dtype).max)


def wide_zero(dtype: np.dtype) -> Any:
    return wide(dtype).type(0)
