"""The largest value, or the mean, of each window. Padding takes no part in either.

Windows slide along ``axis`` and the axis after it. A kernel sees all earlier axes as the batch, and
all later ones as the channels.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import FLOATS, REALS, check_gradient_fits, check_kind
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import widens_half
from tensorlab._primitives.windows import Padding, kernel_arguments, window_counts


def _pooled(
    op: str, shape: Shape, rank: int, axis: int, window: Sizes, strides: Sizes, padding: Padding
) -> Shape:
    shape = (None,) * rank if shape is None else shape
    if len(shape) != rank:
        raise invalid(f"{op} was built for an input with {rank} axes, and got shape {shape}.")
    sides = shape[axis : axis + 2]
    if not isinstance(padding, str) and any(
        max(pair) >= size or (any(pair) and side == 0)
        for pair, size, side in zip(padding, window, sides, strict=True)
    ):
        raise invalid(
            f"{op} got padding {padding} for a window of {window} on shape {shape}, so a window "
            "could hold nothing but padding. Pad by less than the window's size."
        )
    counts = window_counts(op, sides, window, strides, (1, 1), padding)
    return (*shape[:axis], *counts, *shape[axis + 2 :])


def _max_rule(x: TensorBase, **sliding: Any) -> Spec:
    check_kind("max_pool", x._dtype, REALS)
    return _pooled("max_pool", x._shape, **sliding), x._dtype


@CPU.plain("max_pool")
@cached
@njit(nogil=True)
def max_pool(x: Array, window: Array, strides: Array, before: Array, out: Array) -> None:
    """Each cell is the largest in its window, which is cut short at the image's edges."""
    for n, i, j, c in np.ndindex(out.shape):
        top, left = i * strides[0] - before[0], j * strides[1] - before[1]
        peak = x[n, max(top, 0), max(left, 0), c]
        for row in range(max(top, 0), min(top + window[0], x.shape[1])):
            for column in range(max(left, 0), min(left + window[1], x.shape[2])):
                peak = np.maximum(peak, x[n, row, column, c])
        out[n, i, j, c] = peak


def _winners_rule(x: TensorBase, **sliding: Any) -> Spec:
    return _max_rule(x, **sliding)[0], dtypes.int64


@CPU.plain("max_pool_winners")
@cached
@njit(nogil=True)
def max_pool_winners(x: Array, window: Array, strides: Array, before: Array, out: Array) -> None:
    """The offset in ``x`` of each window's largest value. On a tie, the first one wins."""
    _, height, width, channels = x.shape
    for n, i, j, c in np.ndindex(out.shape):
        top, left = i * strides[0] - before[0], j * strides[1] - before[1]
        best_row, best_column = max(top, 0), max(left, 0)
        for row in range(max(top, 0), min(top + window[0], height)):
            for column in range(max(left, 0), min(left + window[1], width)):
                if x[n, row, column, c] > x[n, best_row, best_column, c]:
                    best_row, best_column = row, column
        out[n, i, j, c] = ((n * height + best_row) * width + best_column) * channels + c


def _mean_rule(x: TensorBase, **sliding: Any) -> Spec:
    check_kind("avg_pool", x._dtype, FLOATS)
    return _pooled("avg_pool", x._shape, **sliding), x._dtype


@CPU.plain("avg_pool")
@cached
@njit(nogil=True)
def avg_pool(x: Array, window: Array, strides: Array, before: Array, out: Array) -> None:
    """Each cell is the mean of its window, which is cut short at the image's edges."""
    for n, i, j, c in np.ndindex(out.shape):
        top, left = i * strides[0] - before[0], j * strides[1] - before[1]
        total, count = 0.0, 0
        for row in range(max(top, 0), min(top + window[0], x.shape[1])):
            for column in range(max(left, 0), min(left + window[1], x.shape[2])):
                total += x[n, row, column, c]
                count += 1
        out[n, i, j, c] = total / count


def _spread_rule(grad: TensorBase, sizes: Shape, **sliding: Any) -> Spec:
    sizes = sizes or (None,) * sliding["rank"]
    check_gradient_fits(grad._shape, _pooled("avg_pool", sizes, **sliding))
    return sizes, grad._dtype


@CPU.plain("avg_pool_gradient")
@cached
@njit(nogil=True)
def avg_pool_gradient(
    grad: Array, window: Array, strides: Array, before: Array, out: Array
) -> None:
    """Each cell's gradient is shared equally among the pixels of its window."""
    out[:] = 0
    for n, i, j, c in np.ndindex(grad.shape):
        top, left = i * strides[0] - before[0], j * strides[1] - before[1]
        top, bottom = max(top, 0), min(top + window[0], out.shape[1])
        left, right = max(left, 0), min(left + window[1], out.shape[2])
        for row in range(top, bottom):
            for column in range(left, right):
                out[n, row, column, c] += grad[n, i, j, c] / ((bottom - top) * (right - left))


def _as_images(shape: Sizes, axis: int) -> Sizes:
    return (math.prod(shape[:axis]), *shape[axis : axis + 2], math.prod(shape[axis + 2 :]))


@widens_half
def _plan(
    on: Target, out: Layout, x: Layout, axis: int, window: Sizes, sizes: Sizes = (), **sliding: Any
) -> Run:
    sides = (sizes or x.shape)[axis : axis + 2]
    strides, _, before = kernel_arguments(
        on, sides, window, sliding["strides"], (1, 1), sliding["padding"]
    )
    views = _as_images(x.shape, axis), _as_images(out.shape, axis)
    return on.launcher(out, on.integers(window), strides, before, views=views, work=x.size)


MAX_POOL = Op("max_pool", "MaxPool", Kind.OTHER, _max_rule, _plan)
MAX_POOL_WINNERS = Op("max_pool_winners", "MaxPoolWithArgmax", Kind.OTHER, _winners_rule, _plan)
AVG_POOL = Op("avg_pool", "AvgPool", Kind.OTHER, _mean_rule, _plan)
AVG_POOL_GRADIENT = Op("avg_pool_gradient", "AvgPoolGrad", Kind.OTHER, _spread_rule, _plan)
