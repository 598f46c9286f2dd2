"""Convolution and its two gradients.

All three visit the same triples of a pixel, a weight and a result, and each finds one from the other
two. So the gradients of any of them are the other two. Filters have the axes (height, width, channels
in, channels out).
"""

import math
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import (
    REALS,
    check_gradient_fits,
    check_kind,
    checked_sizes,
    common_dtype,
)
from tensorlab._core.shape import Shape, compatible, merged
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import widens_half
from tensorlab._primitives.windows import image_shape, kernel_arguments, window_counts


def _convolved(op: str, images: Shape, filters: Shape, **sliding: Any) -> tuple[Any, ...]:
    """The shape that ``conv2d`` gives."""
    batch, *sides, channels = image_shape(op, images)
    if filters is not None and (len(filters) != 4 or 0 in filters[:3]):
        raise invalid(
            f"{op} got filters of shape {filters}. Give them the 4 axes (height, width, channels "
            "in, channels out), with no 0 among the first three.\n"
            "For one filter on one channel, write filters[:, :, None, None]."
        )
    *window, taken, made = filters or (None,) * 4
    if channels != taken and None not in (channels, taken):
        raise invalid(
            f"{op} got filters of shape {filters}, which are for {taken} channels, and images "
            f"that have {channels}.\nThe filters' axis 2 must match the images' channels. Filters "
            "in PyTorch's order need tl.transpose(filters, [2, 3, 1, 0])."
        )
    return (batch, *window_counts(op, sides, window, **sliding), made)


def _conv2d_rule(x: TensorBase, filters: TensorBase, **sliding: Any) -> Spec:
    check_kind("conv2d", common_dtype("conv2d", x, filters), REALS)
    return _convolved("conv2d", x._shape, filters._shape, **sliding), x._dtype


@CPU.plain("conv2d")
@cached
@njit(nogil=True)
def conv2d(
    x: Array, filters: Array, strides: Array, dilations: Array, before: Array, out: Array
) -> None:
    """Each cell is a window of the image times a filter, summed. Outside the image lies 0."""
    for n, i, j, k in np.ndindex(out.shape):
        total = out.dtype.type(0)
        for p, q, c in np.ndindex(filters.shape[:3]):
            row = i * strides[0] + p * dilations[0] - before[0]
            column = j * strides[1] + q * dilations[1] - before[1]
            inside = 0 <= row < x.shape[1] and 0 <= column < x.shape[2]
            total += (x[n, row, column, c] if inside else 0) * filters[p, q, c, k]
        out[n, i, j, k] = total


def _transpose_rule(y: TensorBase, filters: TensorBase, sizes: Shape, **sliding: Any) -> Spec:
    op = "conv2d_transpose"
    check_kind(op, common_dtype(op, y, filters), REALS)
    expected = _convolved(op, checked_sizes(op, sizes), filters._shape, **sliding)
    if not compatible(image_shape(op, y._shape), expected):
        raise invalid(
            f"{op} got an input of shape {y._shape}, but conv2d with these filters and strides "
            f"turns output_shape {sizes} into {expected}.\nMake those two agree: with "
            'padding="SAME", multiply the height and the width by their strides.'
        )
    batch, channels = image_shape(op, y._shape)[0], (filters._shape or (None,) * 4)[2]
    return merged(sizes, (batch, None, None, channels)), y._dtype


@CPU.plain("conv2d_transpose")
@cached
@njit(nogil=True)
def conv2d_transpose(
    y: Array, filters: Array, strides: Array, dilations: Array, before: Array, out: Array
) -> None:
    """``conv2d``'s loop, the other way: each cell of ``y`` adds a filter to its window of ``out``."""
    out[:] = 0
    for n, i, j, k in np.ndindex(y.shape):
        for p, q, c in np.ndindex(filters.shape[:3]):
            row = i * strides[0] + p * dilations[0] - before[0]
            column = j * strides[1] + q * dilations[1] - before[1]
            if 0 <= row < out.shape[1] and 0 <= column < out.shape[2]:
                out[n, row, column, c] += y[n, i, j, k] * filters[p, q, c, k]


def _filter_gradient_rule(x: TensorBase, grad: TensorBase, sizes: Shape, **sliding: Any) -> Spec:
    check_gradient_fits(grad._shape, _convolved("conv2d", x._shape, sizes, **sliding))
    return sizes or (None,) * 4, common_dtype("conv2d", x, grad)


@CPU.plain("conv2d_filter_gradient")
@cached
@njit(nogil=True)
def conv2d_filter_gradient(
    x: Array, grad: Array, strides: Array, dilations: Array, before: Array, out: Array
) -> None:
    """Each weight's gradient: every pixel that it met, times the gradient of the cell they made."""
    for p, q, c, k in np.ndindex(out.shape):
        total = out.dtype.type(0)
        for n, i, j in np.ndindex(grad.shape[:3]):
            row = i * strides[0] + p * dilations[0] - before[0]
            column = j * strides[1] + q * dilations[1] - before[1]
            inside = 0 <= row < x.shape[1] and 0 <= column < x.shape[2]
            total += (x[n, row, column, c] if inside else 0) * grad[n, i, j, k]
        out[p, q, c, k] = total


def _planner(roles: tuple[int, int, int]) -> Any:
    """``roles`` finds the images, the filters and the convolved images among the kernel's arrays."""

    def plan(
        on: Target, out: Layout, a: Layout, b: Layout, sizes: Sizes = (), **sliding: Any
    ) -> Run:
        shapes = a.shape, b.shape, out.shape
        images, filters, results = (shapes[at] for at in roles)
        arguments = kernel_arguments(on, images[1:3], filters[:2], **sliding)
        products = math.prod(results) * math.prod(filters[:3])
        return on.launcher(out, *arguments, views=shapes, work=products // 8)

    return widens_half(plan)


CONV2D = Op("conv2d", "Conv2D", Kind.OTHER, _conv2d_rule, _planner((0, 1, 2)))
CONV2D_TRANSPOSE = Op(
    "conv2d_transpose", "Conv2DBackpropInput", Kind.OTHER, _transpose_rule, _planner((2, 1, 0))
)
CONV2D_FILTER_GRADIENT = Op(
    "conv2d_filter_gradient",
    "Conv2DBackpropFilter",
    Kind.OTHER,
    _filter_gradient_rule,
    _planner((0, 2, 1)),
)
