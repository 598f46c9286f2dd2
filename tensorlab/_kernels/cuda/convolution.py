"""Convolution, its gradients, and patches. Neighbouring threads take neighbouring channels."""

from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.registry import CUDA


@CUDA.plain("extract_patches")
@cuda.jit
def extract_patches(x: Array, strides: Sizes, dilations: Sizes, before: Sizes, out: Array) -> None:
    """A thread to a cell of a window. Whatever lies outside the image is 0."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, c = divmod(cell, out.shape[5])
        rest, q = divmod(rest, out.shape[4])
        rest, p = divmod(rest, out.shape[3])
        rest, j = divmod(rest, out.shape[2])
        n, i = divmod(rest, out.shape[1])
        row = i * strides[0] + p * dilations[0] - before[0]
        column = j * strides[1] + q * dilations[1] - before[1]
        inside = 0 <= row < x.shape[1] and 0 <= column < x.shape[2]
        out[n, i, j, p, q, c] = x[n, row, column, c] if inside else out.dtype.type(0)


@CUDA.plain("conv2d")
@cuda.jit
def conv2d(
    x: Array, filters: Array, strides: Sizes, dilations: Sizes, before: Sizes, out: Array
) -> None:
    """A thread to a cell: a window of the image times a filter, summed. Outside the image lies 0."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, k = divmod(cell, out.shape[3])
        rest, j = divmod(rest, out.shape[2])
        n, i = divmod(rest, out.shape[1])
        total = zero = out.dtype.type(0)
        for p in range(filters.shape[0]):
            for q in range(filters.shape[1]):
                row = i * strides[0] + p * dilations[0] - before[0]
                column = j * strides[1] + q * dilations[1] - before[1]
                inside = 0 <= row < x.shape[1] and 0 <= column < x.shape[2]
                for c in range(filters.shape[2]):
                    total += (x[n, row, column, c] if inside else zero) * filters[p, q, c, k]
        out[n, i, j, k] = total


@CUDA.plain("conv2d_transpose")
@cuda.jit
def conv2d_transpose(
    y: Array, filters: Array, strides: Sizes, dilations: Sizes, before: Sizes, out: Array
) -> None:
    """A thread to a pixel. It seeks out the windows that cover it, so no two threads write one cell."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, c = divmod(cell, out.shape[3])
        rest, column = divmod(rest, out.shape[2])
        n, row = divmod(rest, out.shape[1])
        total = out.dtype.type(0)
        for p in range(filters.shape[0]):
            for q in range(filters.shape[1]):
                i, between_rows = divmod(row + before[0] - p * dilations[0], strides[0])
                j, between_columns = divmod(column + before[1] - q * dilations[1], strides[1])
                if (
                    between_rows == between_columns == 0
                    and 0 <= i < y.shape[1]
                    and 0 <= j < y.shape[2]
                ):
                    for k in range(filters.shape[3]):
                        total += y[n, i, j, k] * filters[p, q, c, k]
        out[n, row, column, c] = total


@CUDA.plain("conv2d_filter_gradient")
@cuda.jit
def conv2d_filter_gradient(
    x: Array, grad: Array, strides: Sizes, dilations: Sizes, before: Sizes, out: Array
) -> None:
    """A thread to a weight: every pixel that it met, times the gradient of the cell they made."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, k = divmod(cell, out.shape[3])
        rest, c = divmod(rest, out.shape[2])
        p, q = divmod(rest, out.shape[1])
        total = zero = out.dtype.type(0)
        for n in range(grad.shape[0]):
            for i in range(grad.shape[1]):
                for j in range(grad.shape[2]):
                    row = i * strides[0] + p * dilations[0] - before[0]
                    column = j * strides[1] + q * dilations[1] - before[1]
                    inside = 0 <= row < x.shape[1] and 0 <= column < x.shape[2]
                    total += (x[n, row, column, c] if inside else zero) * grad[n, i, j, k]
        out[p, q, c, k] = total
