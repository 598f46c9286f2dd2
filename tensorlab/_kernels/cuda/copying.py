"""The kernels behind every op that moves elements without looking at them."""

import math
from collections.abc import Iterable

from numba import cuda

from tensorlab._kernels import Array
from tensorlab._kernels.blocks import Block, register_moves, swapped
from tensorlab._kernels.cuda.access import (
    IN_A_ROW,
    Walk,
    divided,
    offset,
    read_four,
    store_four,
    walks,
)
from tensorlab._kernels.cuda.constants import fill_in_fours
from tensorlab._kernels.cuda.memory import DeviceArray, empty, from_host
from tensorlab._kernels.cuda.runtime import THREADS, TILE, launch, launch_blocks, launch_fours
from tensorlab._kernels.registry import CUDA
from tensorlab._kernels.storage import words
from tensorlab._kernels.tiling import strides_of

ROWS = THREADS // TILE  # A block covers so many rows of a tile at a time.
PADDED = TILE + 1  # The spare column spreads a column's cells over all the memory banks.


@cuda.jit
def copy_ones(source: Array, reading: Walk, target: Array, writing: Walk) -> None:
    """Copy one element at a time. The strides decide whether that slices, repeats, reverses or pads."""
    for i in range(cuda.grid(1), writing.last + 1, cuda.gridsize(1)):
        target[offset(writing, i)] = source[offset(reading, i)]


@cuda.jit
def copy_fours(source: Array, reading: Walk, target: Array, writing: Walk) -> None:
    """The same, where the targets lie four in a row."""
    for i in range(4 * cuda.grid(1), writing.last + 1, 4 * cuda.gridsize(1)):
        store_four(target, offset(writing, i), read_four(source, reading, i))


@cuda.jit
def transpose_tiles(
    source: Array, reading: Walk, along: int, target: Array, writing: Walk, down: int,
    height: int, width: int,
) -> None:  # fmt: skip
    """Turn each tile in shared memory, so that neighbouring threads read and write neighbours."""
    tile = cuda.shared.array((TILE, PADDED), source.dtype)
    y, x = divided(cuda.threadIdx.x, TILE)
    across, deep = (width + TILE - 1) // TILE, (height + TILE - 1) // TILE
    for job in range(cuda.blockIdx.x, (reading.last + 1) * deep * across, cuda.gridDim.x):
        rest, left = divided(job, across)
        matrix, top = divided(rest, deep)
        left, top = left * TILE, top * TILE
        read, write = offset(reading, matrix) + top + x, offset(writing, matrix) + left + x
        for k in range(0, TILE, ROWS):
            if left + y + k < width and top + x < height:
                tile[y + k, x] = source[read + (left + y + k) * along]
        cuda.syncthreads()
        for k in range(0, TILE, ROWS):
            if top + y + k < height and left + x < width:
                target[write + (top + y + k) * down] = tile[x, y + k]
        cuda.syncthreads()  # Nobody may refill the tile while another thread still reads it.


def _turning_axis(reading: Walk, writing: Walk) -> int | None:
    """The axis along which the source runs straight, if the target runs along another."""
    if writing.strides[-1] != 1 or abs(reading.strides[-1]) <= 1 or 1 not in reading.strides:
        return None
    axis = reading.strides.index(1)
    return axis if min(reading.sizes[axis], reading.sizes[-1]) >= TILE // 2 else None


def _transpose(
    source: DeviceArray, reading: Walk, out: DeviceArray, writing: Walk, axis: int
) -> None:
    height, width = reading.sizes[axis], reading.sizes[-1]
    others = (*reading.sizes[:axis], 1, *reading.sizes[axis + 1 : -1], 1)
    first, second = walks(
        others, (reading.strides, reading.start), (writing.strides, writing.start)
    )
    tiles = math.prod(others) * -(-height // TILE) * -(-width // TILE)
    along, down = reading.strides[-1], writing.strides[axis]
    launch_blocks(transpose_tiles, tiles, source, first, along, out, second, down, height, width)


def copy_blocks(out: DeviceArray, blocks: Iterable[Block]) -> DeviceArray:
    """Copy the blocks into ``out``, and return it."""
    if not out.size:
        return out
    target = words(out)
    for source, sizes, source_strides, target_strides, source_start, target_start in blocks:
        if 0 in sizes:
            continue
        reading, writing = walks(
            sizes, (source_strides, source_start), (target_strides, target_start)
        )
        size, axis = writing.last + 1, _turning_axis(reading, writing)
        if axis is not None:
            _transpose(words(source), reading, target, writing, axis)
        elif size == out.size and writing.strides == strides_of(writing.sizes):
            # All of the result, in order: fours may straddle its rows, and spill past its end.
            whole = Walk((size,), (1,), 0, size - 1, IN_A_ROW)
            launch_fours(copy_fours, size, words(source), reading, target, whole)
        elif writing.fours == IN_A_ROW and size % 4 == 0:
            launch_fours(copy_fours, size, words(source), reading, target, writing)
        else:
            launch(copy_ones, size, words(source), reading, target, writing)
    return out


def transposed_matrices(x: DeviceArray) -> DeviceArray:
    block = swapped(x)
    return copy_blocks(empty(block.sizes, x.dtype), [block])


register_moves(
    CUDA, copy_blocks, fill_in_fours, from_host, [copy_ones, copy_fours, transpose_tiles]
)
