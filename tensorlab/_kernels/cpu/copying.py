"""The loops behind every op that moves elements without looking at them."""

from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.shared.diagonals import band_place
from tensorlab._kernels.shared.instructions import (
    SQUARE,
    copy_bytes,
    line_of,
    prefetch,
    transpose_square,
)
from tensorlab._kernels.shared.runs import LOOKAHEAD, copy_run, read_ahead
from tensorlab._kernels.shared.tiles import extent, place, unsigned
from tensorlab._kernels.tiling import SHORT_AXIS, TILE_SIDE

# A flat buffer, and where in it a walk starts. A walk may run backwards from there.
Buffer = tuple[Array, int]
PIXELS = 128


def _copy_tiles(step: int = 0) -> Any:
    """With a ``step``, a kernel for only rows that are read at that stride and written as runs."""

    @cached
    @njit(nogil=True, error_model="numpy")
    @named("copy_tiles", f"_{step}")
    def copy_tiles(start: int, stop: int, plan: Array, reading: Buffer, writing: Buffer) -> None:
        """Copy tiles ``start:stop``. The strides decide whether that slices, repeats or reverses."""
        (source, source_start), (target, target_start) = reading, writing
        for tile in range(start, stop):
            height, width = extent(plan, tile)
            source_at, source_down, source_along = place(plan, tile, 0)
            target_at, target_down, target_along = place(plan, tile, 1)
            if step:  # The same numbers, but as constants, with which the loop vectorises.
                source_along, target_along = step, 1
            for i in range(height):
                read = source_start + source_at + i * source_down
                write = target_start + target_at + i * target_down
                for j in range(width):
                    value = source[unsigned(read + j * source_along)]
                    target[unsigned(write + j * target_along)] = value

    return copy_tiles


def _part_channels(channels: int) -> Any:
    @cached
    @njit(nogil=True, error_model="numpy", _nrt=True)
    @named("part_channels", f"_{channels}")
    def part_channels(start: int, stop: int, plan: Array, reading: Buffer, writing: Buffer) -> None:
        """The same, where a tile's few rows lie interleaved in one run, as an image's colours do."""
        (source, source_start), (target, target_start) = reading, writing
        runs = np.empty(channels * PIXELS, source.dtype)
        for tile in range(start, stop):
            width, source_at = extent(plan, tile)[1], source_start + place(plan, tile, 0)[0]
            target_at, target_down, _ = place(plan, tile, 1)
            for first in range(0, width, PIXELS):
                count, read = min(PIXELS, width - first), source_at + first * channels
                read_ahead(source, read, count * channels, target)
                for j in range(count):  # With no element passed over, this vectorises.
                    for c in range(channels):
                        runs[unsigned(c * PIXELS + j)] = source[unsigned(read + j * channels + c)]
                for c in range(channels):
                    write = target_start + target_at + c * target_down + first
                    copy_run(runs, c * PIXELS, target, write, count, PIXELS)

    return part_channels


@cached
@njit(nogil=True, error_model="numpy")
def copy_runs(start: int, stop: int, plan: Array, reading: Buffer, writing: Buffer) -> None:
    """The same, where each row of a tile is written as a run, from a run or from one value."""
    (source, source_start), (target, target_start) = reading, writing
    for tile in range(start, stop):
        height, width = extent(plan, tile)
        source_at, source_down, source_along = place(plan, tile, 0)
        target_at, target_down, _ = place(plan, tile, 1)
        for i in range(height):
            read = source_start + source_at + i * source_down
            write = target_start + target_at + i * target_down
            if source_along:
                copy_run(source, read, target, write, width, target_down)
            else:
                value = source[read]
                for j in range(width):
                    target[unsigned(write + j)] = value


@cached
@njit(nogil=True, _nrt=True)
def transpose_tiles(start: int, stop: int, plan: Array, reading: Buffer, writing: Buffer) -> None:
    """Transpose tiles ``start:stop``, reading and writing main memory only in straight runs."""
    (source, source_start), (target, target_start) = reading, writing
    # The spare columns keep the cells of one column from competing for the same cache slots.
    pitch = TILE_SIDE + line_of(source)
    scratch = np.empty((TILE_SIDE, pitch), source.dtype)
    runs = np.empty((SQUARE, pitch), source.dtype)
    for tile in range(start, stop):
        height, width = extent(plan, tile)
        source_at, _, source_along = place(plan, tile, 0)
        target_at, target_down, _ = place(plan, tile, 1)
        for j in range(width):
            read = source_start + source_at + j * source_along
            for i in range(0, height, line_of(source)):  # The processor cannot foresee the jumps.
                prefetch(source, read + LOOKAHEAD * source_along + i)
            for i in range(height):
                scratch[j, i] = source[unsigned(read + i)]
        for i in range(height):
            if source.itemsize != 4:
                for j in range(width):
                    runs[i % SQUARE, j] = scratch[j, i]
            elif i % SQUARE == 0:  # Several runs at once. What lies past an edge goes unused.
                for j in range(0, width, SQUARE):
                    transpose_square(scratch, j * pitch + i, pitch, runs, j, pitch)
            write = target_start + target_at + i * target_down
            copy_run(runs[i % SQUARE], 0, target, write, width, target_down)


@cached
@njit(nogil=True, error_model="numpy")
def transpose_squares(start: int, stop: int, plan: Array, reading: Buffer, writing: Buffer) -> None:
    """The same for 32-bit words that are in the cache already, where moving each alone is the cost."""
    (source, source_start), (target, target_start) = reading, writing
    for tile in range(start, stop):
        height, width = extent(plan, tile)
        source_at, _, across = place(plan, tile, 0)
        target_at, down, _ = place(plan, tile, 1)
        read, write = source_start + source_at, target_start + target_at
        rows, columns = height - height % SQUARE, width - width % SQUARE
        for i in range(0, rows, SQUARE):
            for j in range(0, columns, SQUARE):
                transpose_square(
                    source, read + j * across + i, across, target, write + i * down + j, down
                )
        for i in range(0 if columns < width else rows, height):  # The edges.
            for j in range(columns if i < rows else 0, width):
                target[unsigned(write + i * down + j)] = source[unsigned(read + j * across + i)]


@cached
@njit(nogil=True, _nrt=True)
def pad_rows(start: int, stop: int, x: Array, first: int, out: Array) -> None:
    """Write planes ``start:stop`` of ``out`` in one sweep. Those of ``x`` go at ``first`` onwards."""
    (planes, rows, width), (_, height, length) = x.shape, out.shape
    source, target, zeros = x.reshape(-1), out.reshape(-1), np.zeros(length, out.dtype)
    for i in range(start, stop):
        for j in range(height):
            count = width if i - first < planes and j < rows else 0
            read, write = ((i - first) * rows + j) * width, (i * height + j) * length
            read_ahead(source, read, count, target)
            copy_run(source, read, target, write, count, length)
            copy_run(zeros, 0, target, write + count, length - count, length)


@cached
@njit(nogil=True)
def copy_columns(part: Array, first: int, out: Array) -> None:
    """Copy each row of ``part`` into that row of ``out``, from column ``first`` on."""
    rows, width = part.shape
    if width < SHORT_AXIS:  # Then a column at a time, with no call for each row.
        for j in range(width):
            for i in range(rows):
                out[i, unsigned(first + j)] = part[i, j]
        return
    for i in range(rows):
        copy_bytes(part, i * width, out, i * out.shape[1] + first, width * part.itemsize)


@cached
@njit(nogil=True)
def repeat_runs(start: int, stop: int, width: int, x: Array, ends: Array, out: Array) -> None:
    """Write rows ``start:stop``, all the copies of one row of ``x`` at a time."""
    for i in range(ends.size):
        end = max(start, min(ends[i], stop))
        if width == 1:
            value = x[i]
            for row in range(unsigned(start), unsigned(end)):
                out[row] = value
        else:
            for row in range(start, end):
                copy_bytes(x, i * width, out, row * width, width * x.itemsize)
        start = end


@cached
@njit(nogil=True)
def write_band(band: Array, high: int, right: Any, out: Array) -> None:
    """All else has been filled already."""
    (batch, count, longest), (_, rows, columns) = band.shape, out.shape
    for n in range(batch):
        for row in range(count):
            d = high - row
            first, length = band_place(d, rows, columns, longest, right)
            for k in range(length):
                out[n, k + max(-d, 0), k + max(d, 0)] = band[n, row, first + k]


copy_tiles = _copy_tiles()
# By the strides along a row, in source and result.
BY_STRIDES: dict[Sizes, Any] = {(step, 1): _copy_tiles(step) for step in (-1, 2, 3)}
BY_CHANNELS = {channels: _part_channels(channels) for channels in (2, 3, 4)}
LOOPS = [copy_tiles, copy_runs, transpose_tiles, transpose_squares]
LOOPS += [*BY_STRIDES.values(), *BY_CHANNELS.values()]
BY_STRIDES |= {(1, 1): copy_runs, (0, 1): copy_runs}
