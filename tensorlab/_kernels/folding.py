"""Seeing any reduction as passes over ``(outer, count, inner)`` arrays. Both devices use this."""

import math
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from tensorlab._kernels import Sizes


def around(shape: Sizes, axis: int) -> tuple[int, int, int]:
    """The sizes before, of and after one axis."""
    axis %= len(shape)
    return math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])


@lru_cache(maxsize=1024)
def reduction_passes(shape: Sizes, axes: Any) -> tuple[tuple[int, int, int], ...]:
    """One pass for each run of neighbouring reduced axes. ``axes`` is ``...`` for all of them."""
    reduced = range(len(shape)) if axes is ... else {axis % len(shape) for axis in axes}
    kept = [(axis in reduced, size) for axis, size in enumerate(shape) if size != 1]
    runs = [
        (flag, math.prod(size for _, size in run)) for flag, run in groupby(kept, lambda a: a[0])
    ]
    sizes, passes = [size for _, size in runs], []
    # The longest run goes first, which leaves the least for the later passes.
    for run in sorted((i for i, (flag, _) in enumerate(runs) if flag), key=lambda i: -sizes[i]):
        passes.append(around(tuple(sizes), run))
        sizes[run] = 1
    return tuple(passes) or ((1, 1, math.prod(shape)),)


def stretched_axes(shape: Sizes, original: Sizes) -> Sizes:
    """The axes of ``shape`` that broadcasting added to ``original``, or stretched in it."""
    aligned = (1,) * (len(shape) - len(original)) + original
    return tuple(axis for axis, size in enumerate(aligned) if size != shape[axis])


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
