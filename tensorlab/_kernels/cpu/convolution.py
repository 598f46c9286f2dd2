"""Convolution as a matrix product: copy out a block of windows, then multiply it by the filters.

A block is small enough to stay in the cache, so the matrix of all windows never exists. The product
is our own and not BLAS's, so that one kernel can go from block to block without the GIL.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.options import tuned_helper
from tensorlab._kernels.registry import CPU, Variant
from tensorlab._kernels.shared.instructions import copy_bytes
from tensorlab._kernels.shared.products import (
    PRODUCTS_PER_MOVE,
    TILE_BYTES,
    TILE_ROWS,
    add_product,
    as_panels,
    clear,
    rounded_up,
)
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import words

BLOCK_BYTES = 1 << 17
# The filters' gradient is summed in parts, whose number does not depend on the threads'.
FEWEST_PARTS, MOST_PARTS, PARTS_BYTES = 2, 32, 1 << 22
FEW_CHANNELS = 8  # With fewer, a loop over one pixel's channels is too short to pay for itself.
# For convolve_lines: channels in and out, the width of a result, and pixels in a band.
FEW_FILTERS, SHORTEST_LINE, LINE = 4, 16, 2048
LONGEST_HALO = 32  # Rows, which each band copies again.


@register_jitable
def taps(start: int, stop: int, shape: Any, walk: Any, pitch: int) -> Any:
    """For each line of windows in ``start:stop``, and each pixel of a window, where that pixel lies.

    It yields an offset in the images; one in the windows, which lie ``pitch`` apart; and which of
    the line's windows, ``low:high``, have that pixel inside the image.
    """
    down, across, window, strides, dilations, before = walk
    (_, height, width, channels), first = shape, start
    while first < stop:
        n, i, j = first // across // down, first // across % down, first % across
        count, at = min(across - j, stop - first), (first - start) * pitch
        for p in range(window[0]):
            for q in range(window[1]):
                row = i * strides[0] + p * dilations[0] - before[0]
                column = j * strides[1] + q * dilations[1] - before[1]
                low = min(max(-(column // strides[1]), 0), count)
                high = min(max(-((column - width) // strides[1]), low), count)
                pixel = ((n * height + row) * width + column) * channels
                yield pixel, at, low, (high if 0 <= row < height else low)
                at += channels
        first += count


@tuned_helper()
def copy_windows(start: int, stop: int, x: Array, walk: Any, out: Array) -> None:
    """Windows ``start:stop``, end to end in flat ``out``."""
    pixels, channels = x.reshape(-1), x.shape[3]
    stride, pitch = walk[3][1] * channels, walk[2][0] * walk[2][1] * channels
    clear(out[: (stop - start) * pitch])
    for read, write, low, high in taps(start, stop, x.shape, walk, pitch):
        if channels < FEW_CHANNELS:
            for c in range(channels):
                for j in range(low, high):
                    out[unsigned(write + j * pitch + c)] = pixels[unsigned(read + j * stride + c)]
        else:
            for j in range(low, high):
                copy_bytes(x, read + j * stride, out, write + j * pitch, channels * x.itemsize)


@tuned_helper()
def add_windows(start: int, windows: Array, walk: Any, x: Array) -> None:
    """``copy_windows`` the other way, from the rows of ``windows``. Where they overlap, they add up."""
    pixels, cells, channels = x.reshape(-1), windows.reshape(-1), x.shape[3]
    stride, pitch = walk[3][1] * channels, windows.shape[1]
    for write, read, low, high in taps(start, start + len(windows), x.shape, walk, pitch):
        if channels < FEW_CHANNELS:
            for c in range(channels):
                for j in range(low, high):
                    pixels[unsigned(write + j * stride + c)] += cells[
                        unsigned(read + j * pitch + c)
                    ]
        else:
            for j in range(low, high):
                for c in range(channels):
                    pixels[unsigned(write + j * stride + c)] += cells[
                        unsigned(read + j * pitch + c)
                    ]


@cached
@njit(nogil=True, _nrt=True)
def patch_rows(start: int, stop: int, x: Array, walk: Any, block: int, out: Array) -> None:
    """Each window goes to its row of ``out``, a block at a time so that those stay in the cache."""
    for first in range(start, stop, block):
        copy_windows(first, min(first + block, stop), x, walk, out[first:].reshape(-1))


@cached
@njit(nogil=True, _nrt=True)
def convolve_blocks(
    start: int, stop: int, x: Array, panels: Array, walk: Any, block: int, out: Array
) -> None:
    """A block of windows, as the rows of a matrix, times the filters gives as many rows of ``out``."""
    (count, inner, width), made = panels.shape, out.shape[1]
    windows, sums = np.zeros(block * inner, x.dtype), np.empty((block, count * width), x.dtype)
    for first in range(start, stop, block):
        rows = min(block, stop - first)
        copy_windows(first, first + rows, x, walk, windows)
        clear(sums)
        add_product(windows, rows, inner, 1, panels, sums)
        for row in range(rows):
            copy_bytes(sums, row * count * width, out, (first + row) * made, made * x.itemsize)


@cached
@njit(nogil=True, fastmath={"contract"}, _nrt=True)
def convolve_lines(start: int, stop: int, x: Array, filters: Array, walk: Any, out: Array) -> None:
    """A few filters would leave a tile nearly empty, so here the vectors run along the image.

    A band of it is laid out as padded planes: one for each channel, and each place within a stride.
    Each weight then multiplies one long run of a plane. The padding's own results go unused.
    """
    down, across, window, (leap, step), dilations, before = walk
    (_, height, width, channels), made = x.shape, out.shape[1]
    halo = (window[0] - 1) * dilations[0] // leap
    pitch = across + (window[1] - 1) * dilations[1] // step
    band = max(LINE // pitch, 1)
    planes = np.zeros((leap * step * channels, (band + halo + 1) * pitch), x.dtype)
    sums, pixels = np.empty(band * pitch, x.dtype), x.reshape(-1)
    while start < stop:
        n, top = divmod(start, down)
        rows = min(band, down - top, stop - start)
        for i in range(rows + halo):
            for plane in range(len(planes)):
                phase, c = divmod(plane, channels)
                row, left = (top + i) * leap + phase // step - before[0], phase % step - before[1]
                low, high = max(-(left // step), 0), min(-((left - width) // step), pitch)
                line = planes[plane, i * pitch + low : i * pitch + max(high, low)]
                read = ((n * height + row) * width + left + low * step) * channels + c
                clear(line)
                for j in range(line.size if 0 <= row < height else 0):
                    line[j] = pixels[unsigned(read + j * step * channels)]
        for m in range(made):
            clear(sums)
            for tap in range(len(filters)):
                p, q = divmod(tap // channels, window[1])
                (i, p), (j, q) = divmod(p * dilations[0], leap), divmod(q * dilations[1], step)
                run = planes[(p * step + q) * channels + tap % channels, i * pitch + j :]
                weight = filters[tap, m]
                for j in range(rows * pitch):
                    sums[j] += weight * run[j]
            for i in range(rows):
                for j in range(across):
                    out[unsigned((start + i) * across + j), m] = sums[unsigned(i * pitch + j)]
        start += rows


@cached
@njit(nogil=True, _nrt=True)
def stamp_blocks(
    start: int, stop: int, y: Array, panels: Array, walk: Any, block: int, out: Array
) -> None:
    """A block of ``y`` times the transposed filters gives windows, which add up to images."""
    (count, made, width), each = panels.shape, walk[0] * walk[1]
    cells, windows = np.zeros(block * made, y.dtype), np.empty((block, count * width), y.dtype)
    for n in range(start, stop):  # Windows overlap, so an image belongs to one thread.
        clear(out[n])
        for first in range(n * each, (n + 1) * each, block):
            rows = min(block, (n + 1) * each - first)
            copy_bytes(y, first * made, cells, 0, rows * made * y.itemsize)
            clear(windows[:rows])
            add_product(cells, rows, made, 1, panels, windows)
            add_windows(first, windows[:rows], walk, out)


@cached
@njit(nogil=True, _nrt=True)
def correlate_blocks(
    start: int, stop: int, x: Array, grad: Array, walk: Any, block: int, parts: Array
) -> None:
    """A block of windows, transposed, times its rows of ``grad`` adds to one part of the total."""
    inner = x.shape[3] * walk[2][0] * walk[2][1]
    windows = np.zeros(block * inner + TILE_ROWS, x.dtype)
    for part in range(start, stop):
        end = len(grad) * (part + 1) // len(parts)
        for first in range(len(grad) * part // len(parts), end, block):
            last = min(first + block, end)
            copy_windows(first, last, x, walk, windows)
            add_product(windows, inner, 1, inner, as_panels(grad[first:last]), parts[part])


@cached
@njit(nogil=True, _nrt=True)
def pack_filters(matrix: Array) -> Array:
    return as_panels(matrix)


def _walk(windows: Any, window: Any, *sliding: Array) -> Any:
    """How many windows go down and across; then their size, strides, dilations and padding."""
    return (*windows[1:3], tuple(window), *(tuple(each.tolist()) for each in sliding))


def _blocks(filters: Array, results: Array) -> tuple[int, int]:
    """The windows to a block, and the cost of the whole job."""
    inner, made = filters[..., 0].size, filters.shape[3]
    rows = BLOCK_BYTES // (
        inner * filters.itemsize + rounded_up(made * filters.itemsize, TILE_BYTES)
    )
    work = results.size // made * inner * (1 + made // PRODUCTS_PER_MOVE)
    return rounded_up(min(max(rows, 48), 192), TILE_ROWS), work


def _goes_by_lines(filters: Array, strides: Array, dilations: Array, out: Array) -> bool:
    """Not if the planes would hold much that no window reads: mostly padding, or pixels passed over."""
    window, (down, across) = np.array(filters.shape[:2]), out.shape[1:3]
    reach = (window - 1) * dilations // strides
    is_close = (
        (strides <= window).all() and reach[0] <= min(down, LONGEST_HALO) and reach[1] <= across
    )
    return bool(is_close) and max(filters.shape[2:]) <= FEW_FILTERS and across >= SHORTEST_LINE


def _convolve(x: Array, filters: Array, *others: Array) -> None:
    *sliding, out = others
    walk, (block, work) = _walk(out.shape, filters.shape[:2], *sliding), _blocks(filters, out)
    rows, matrix = out.reshape(-1, out.shape[3]), filters.reshape(-1, out.shape[3])
    if _goes_by_lines(filters, sliding[0], sliding[1], out):
        split(convolve_lines, len(rows) // out.shape[2], work, x, matrix, walk, rows)
    else:
        split(convolve_blocks, len(rows), work, x, pack_filters(matrix), walk, block, rows)


def _stamp(y: Array, filters: Array, *others: Array) -> None:
    *sliding, out = others
    if not y.size:
        out.fill(0)
        return
    strides, dilations, before = sliding
    if strides.max() == 1 and _goes_by_lines(filters, strides, dilations, out):
        # It is a convolution too, by the filters turned round.
        turned = np.ascontiguousarray(filters[::-1, ::-1].mT)
        reach = np.subtract(filters.shape[:2], 1) * dilations
        _convolve(y, turned, strides, dilations, reach - before, out)
        return
    walk, (block, work) = _walk(y.shape, filters.shape[:2], *sliding), _blocks(filters, y)
    panels = pack_filters(np.ascontiguousarray(filters.reshape(-1, y.shape[3]).T))
    split(stamp_blocks, len(out), work, y, panels, walk, block, out)


@np.errstate(all="ignore")
def _correlate(x: Array, grad: Array, *others: Array) -> None:
    *sliding, out = others
    walk, (block, work) = _walk(grad.shape, out.shape[:2], *sliding), _blocks(out, grad)
    rows, total = grad.reshape(-1, out.shape[3]), out.reshape(-1, out.shape[3])
    shape = rounded_up(len(total), TILE_ROWS), rounded_up(out.shape[3], TILE_BYTES // x.itemsize)
    count = min(PARTS_BYTES // (shape[0] * shape[1] * x.itemsize), MOST_PARTS, len(rows) // block)
    parts = np.zeros((max(count, FEWEST_PARTS), *shape), x.dtype)
    split(correlate_blocks, len(parts), work, x, rows, walk, block, parts)
    parts[:, : len(total), : out.shape[3]].sum(0, out=total)


def _for_floats(run: Callable[..., None], loops: Any, op: Any, dtype: np.dtype) -> Variant | None:
    return Variant(run, loops) if dtype.kind == "f" else None


CPU.tuned_maker("conv2d")(partial(_for_floats, _convolve, [convolve_blocks, convolve_lines]))
CPU.tuned_maker("conv2d_transpose")(partial(_for_floats, _stamp, [stamp_blocks, convolve_lines]))
CPU.tuned_maker("conv2d_filter_gradient")(partial(_for_floats, _correlate, [correlate_blocks]))


@CPU.tuned("extract_patches", loops=[patch_rows])
def _patches(x: Array, *others: Array) -> None:
    *sliding, out = others
    rows = words(out).reshape(-1, out[0, 0, 0].size)
    walk, block = _walk(out.shape, out.shape[3:5], *sliding), BLOCK_BYTES // rows[0].nbytes + 1
    split(patch_rows, len(rows), out.size, words(x).reshape(x.shape), walk, block, rows)
