"""The plain kernels of the ops that move elements. Each thread works out where its cell comes from."""

from typing import Any

from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.registry import CUDA
from tensorlab._kernels.shared.diagonals import band_place


@CUDA.plain("transpose")
@cuda.jit
def transpose(x: Array, shape: Sizes, strides: Sizes, out: Array) -> None:
    """The CPU's loop, shared among threads. ``strides`` are x's, in the order of the result's axes."""
    for offset in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, source = offset, 0
        for axis in range(len(shape) - 1, -1, -1):
            source += rest % shape[axis] * strides[axis]
            rest //= shape[axis]
        out[offset] = x[source]


@CUDA.plain("reverse", "tile", "broadcast_to", "slice", "split", "unstack")
@cuda.jit
def copy_strided(x: Array, start: int, shape: Sizes, strides: Sizes, out: Array) -> None:
    """A negative stride reads backwards, a longer one skips, and 0 reads the same element again."""
    for offset in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, source = offset, start
        for axis in range(len(shape) - 1, -1, -1):
            source += rest % shape[axis] * strides[axis]
            rest //= shape[axis]
        out[offset] = x[source]


@CUDA.plain("roll")
@cuda.jit
def roll(x: Array, width: int, shift: int, out: Array) -> None:
    """In each run of ``width`` elements, read from ``shift`` places back, going round its end."""
    for offset in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        column = offset % width
        out[offset] = x[offset - column + (column - shift) % width]


@CUDA.plain("repeat")
@cuda.jit
def repeat(x: Array, ends: Array, out: Array) -> None:
    """Each cell looks for the first row whose copies end after it, by a binary search."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, j = divmod(cell, out.shape[1])
        low, high = 0, ends.size - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if ends[middle] > row else (middle + 1, high)
        out[row, j] = x[low, j]


@CUDA.plain("unslice")
@cuda.jit
def unslice(x: Array, start: int, shape: Sizes, strides: Sizes, out: Array) -> None:
    """A slice's gradient. Each cell looks for an element that the slice took from it."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[cell] = 0
        for offset in range(x.size):
            rest, target = offset, start
            for axis in range(len(shape) - 1, -1, -1):
                target += rest % shape[axis] * strides[axis]
                rest //= shape[axis]
            if target == cell:
                out[cell] = x[offset]


@CUDA.plain("concat", "stack")
@cuda.jit
def concat(part: Array, start: int, out: Array) -> None:
    """Copy one part to the columns from ``start`` on. This is launched once for each part."""
    for cell in range(cuda.grid(1), part.size, cuda.gridsize(1)):
        i, j = divmod(cell, part.shape[1])
        out[i, start + j] = part[i, j]


@CUDA.plain("pad")
@cuda.jit
def pad(x: Array, value: Any, x_shape: Sizes, before: Sizes, shape: Sizes, out: Array) -> None:
    """Each cell looks for its element of ``x``, ``before`` places back on each axis."""
    for offset in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, source, stride, inside = offset, 0, 1, True
        for axis in range(len(shape) - 1, -1, -1):
            position = rest % shape[axis] - before[axis]
            inside &= 0 <= position < x_shape[axis]
            source += position * stride
            stride *= x_shape[axis]
            rest //= shape[axis]
        out[offset] = x[source] if inside else value


@CUDA.plain("mirror_pad")
@cuda.jit
def mirror_pad(
    x: Array, skip: int, x_shape: Sizes, before: Sizes, shape: Sizes, out: Array
) -> None:
    """A position past an edge is folded back. ``skip`` is 1 to leave the edge out of the image."""
    for offset in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, source, stride = offset, 0, 1
        for axis in range(len(shape) - 1, -1, -1):
            position = rest % shape[axis] - before[axis]
            if position < 0:
                position = skip - 1 - position
            elif position >= x_shape[axis]:
                position = 2 * x_shape[axis] - skip - 1 - position
            source += position * stride
            stride *= x_shape[axis]
            rest //= shape[axis]
        out[offset] = x[source]


@CUDA.plain("padded_concat")
@cuda.jit
def padded_concat(
    part: Array, part_shape: Sizes, box: Sizes, start: int, strides: Sizes, out: Array
) -> None:
    """Fill one part's box in ``out``: with its elements where it reaches, and zeros beyond."""
    cells = 1
    for size in box:
        cells *= size
    for offset in range(cuda.grid(1), cells, cuda.gridsize(1)):
        rest, source, stride, target, inside = offset, 0, 1, start, True
        for axis in range(len(box) - 1, -1, -1):
            position = rest % box[axis]
            inside &= position < part_shape[axis]
            source += position * stride
            target += position * strides[axis]
            stride *= part_shape[axis]
            rest //= box[axis]
        out[target] = part[source] if inside else out.dtype.type(0)


@CUDA.plain("diag")
@cuda.jit
def diag(band: Array, padding: Any, high: int, right: Any, out: Array) -> None:
    """Cell ``(i, j)`` lies on diagonal ``j - i``. The band's rows hold those from ``high`` down."""
    _, rows, columns = out.shape
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, j = divmod(cell, columns)
        n, i = divmod(rest, rows)
        out[n, i, j] = padding
        if 0 <= high - (j - i) < band.shape[1]:
            first, _ = band_place(j - i, rows, columns, band.shape[2], right)
            out[n, i, j] = band[n, high - (j - i), first + min(i, j)]


@CUDA.plain("diag_part")
@cuda.jit
def diag_part(x: Array, padding: Any, high: int, right: Any, out: Array) -> None:
    """Each row of ``out`` is one diagonal of a matrix, from ``high`` down."""
    _, count, longest = out.shape
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, k = divmod(cell, longest)
        n, row = divmod(rest, count)
        d = high - row
        first, length = band_place(d, x.shape[1], x.shape[2], longest, right)
        out[n, row, k] = padding
        if 0 <= k - first < length:
            out[n, row, k] = x[n, k - first + max(-d, 0), k - first + max(d, 0)]
