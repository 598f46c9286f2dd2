"""Pooling and its gradients. Neighbouring threads take neighbouring channels."""

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.registry import CUDA


@CUDA.plain("max_pool")
@cuda.jit
def max_pool(x: Array, window: Sizes, strides: Sizes, before: Sizes, out: Array) -> None:
    """A thread to a cell: the largest in its window, which is cut short at the image's edges."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, c = divmod(cell, out.shape[3])
        rest, j = divmod(rest, out.shape[2])
        n, i = divmod(rest, out.shape[1])
        top, left = i * strides[0] - before[0], j * strides[1] - before[1]
        peak = x[n, max(top, 0), max(left, 0), c]
        for row in range(max(top, 0), min(top + window[0], x.shape[1])):
            for column in range(max(left, 0), min(left + window[1], x.shape[2])):
                value = x[n, row, column, c]
                if value > peak or value != value:  # Only NaN differs from itself.
                    peak = value
        out[n, i, j, c] = peak


@CUDA.plain("max_pool_winners")
@cuda.jit
def max_pool_winners(x: Array, window: Sizes, strides: Sizes, before: Sizes, out: Array) -> None:
    """A thread to a window: the offset in ``x`` of its largest value. On a tie, the first one wins."""
    _, height, width, channels = x.shape
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, c = divmod(cell, channels)
        rest, j = divmod(rest, out.shape[2])
        n, i = divmod(rest, out.shape[1])
        top, left = i * strides[0] - before[0], j * strides[1] - before[1]
        best_row, best_column = max(top, 0), max(left, 0)
        for row in range(max(top, 0), min(top + window[0], height)):
            for column in range(max(left, 0), min(left + window[1], width)):
                if x[n, row, column, c] > x[n, best_row, best_column, c]:
                    best_row, best_column = row, column
        out[n, i, j, c] = ((n * height + best_row) * width + best_column) * channels + c


@CUDA.plain("avg_pool")
@cuda.jit
def avg_pool(x: Array, window: Sizes, strides: Sizes, before: Sizes, out: Array) -> None:
    """A thread to a cell: the mean of its window, which is cut short at the image's edges."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, c = divmod(cell, out.shape[3])
        rest, j = divmod(rest, out.shape[2])
        n, i = divmod(rest, out.shape[1])
        top, left = i * strides[0] - before[0], j * strides[1] - before[1]
        total, count = np.float64(0), 0
        for row in range(max(top, 0), min(top + window[0], x.shape[1])):
            for column in range(max(left, 0), min(left + window[1], x.shape[2])):
                total += x[n, row, column, c]
                count += 1
        out[n, i, j, c] = total / count


@CUDA.plain("avg_pool_gradient")
@cuda.jit
def avg_pool_gradient(
    grad: Array, window: Sizes, strides: Sizes, before: Sizes, out: Array
) -> None:
    """A thread to a pixel, which takes its share from each window that covers it."""
    _, height, width, channels = out.shape
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, c = divmod(cell, channels)
        rest, column = divmod(rest, width)
        n, row = divmod(rest, height)
        down, across, total = row + before[0], column + before[1], np.float64(0)
        first_i = max((down - window[0]) // strides[0] + 1, 0)
        first_j = max((across - window[1]) // strides[1] + 1, 0)
        for i in range(first_i, min(down // strides[0] + 1, grad.shape[1])):
            for j in range(first_j, min(across // strides[1] + 1, grad.shape[2])):
                top, left = i * strides[0] - before[0], j * strides[1] - before[1]
                rows = min(top + window[0], height) - max(top, 0)
                columns = min(left + window[1], width) - max(left, 0)
                total += grad[n, i, j, c] / (rows * columns)
        out[n, row, column, c] = total
