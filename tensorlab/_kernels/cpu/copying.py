"""The loops behind every op that moves elements without looking at them."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.blocks import Block, padded_parts, register_moves, swapped
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.constants import fill
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.threads import WORK_PER_THREAD, split, thread_count
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.instructions import line_of, prefetch
from tensorlab._kernels.shared.runs import LOOKAHEAD, copy_run, read_ahead
from tensorlab._kernels.shared.tiles import extent, place, unsigned
from tensorlab._kernels.storage import WORDS, words
from tensorlab._kernels.tiling import SHORT_AXIS, TILE_SIDE, as_sizes, plan_walk

LONGEST_PADDED_ROW = 1 << 14

# A flat buffer, and where in it a walk starts. A walk may run backwards from there.
Buffer = tuple[Array, int]


@cached
@njit(nogil=True, error_model="numpy", _nrt=False)
def copy_tiles(start: int, stop: int, plan: Array, reading: Buffer, writing: Buffer) -> None:
    """Copy tiles ``start:stop``. The strides decide whether that slices, repeats, reverses or pads."""
    (source, source_start), (target, target_start) = reading, writing
    for tile in range(start, stop):
        height, width = extent(plan, tile)
        source_at, source_down, source_along = place(plan, tile, 0)
        target_at, target_down, target_along = place(plan, tile, 1)
        for i in range(height):
            read = source_start + source_at + i * source_down
            write = target_start + target_at + i * target_down
            for j in range(width):
                value = source[unsigned(read + j * source_along)]
                target[unsigned(write + j * target_along)] = value


@cached
@njit(nogil=True, error_model="numpy", _nrt=False)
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
@njit(nogil=True)
def transpose_tiles(start: int, stop: int, plan: Array, reading: Buffer, writing: Buffer) -> None:
    """Transpose tiles ``start:stop``, reading and writing main memory only in straight runs."""
    (source, source_start), (target, target_start) = reading, writing
    # The spare column keeps the cells of one column from competing for the same cache slots.
    scratch = np.empty((TILE_SIDE, TILE_SIDE + 1), source.dtype)
    run = np.empty(TILE_SIDE, source.dtype)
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
            for j in range(width):
                run[j] = scratch[j, i]
            copy_run(run, 0, target, target_start + target_at + i * target_down, width, target_down)


@cached
@njit(nogil=True)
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


def pad_batches(out: Array, parts: Sequence[Array], lengths: Sizes) -> Array:
    """Pad batches of matrices into ``out``, one after another."""
    word, edges = WORDS[out.itemsize], [0, *accumulate(lengths)]
    target = out.view(word)

    def pad_share(start: int, stop: int) -> None:
        for x, (first, last) in zip(parts, pairwise(edges), strict=True):
            if first < stop and start < last:
                pad_rows(max(start, first), min(stop, last), x.view(word), first, target)

    # Between one kernel call and the next, threads queue for the GIL. Short calls stay on one.
    split(pad_share, len(out), out.size * (out.size >= len(parts) * WORK_PER_THREAD))
    return out


def copy_blocks(out: Array, blocks: Iterable[Block]) -> Array:
    """Copy the blocks into ``out``, and return it."""
    if not out.size:
        return out
    target, copies = words(out), []
    for source, sizes, source_strides, target_strides, source_start, target_start in blocks:
        if 0 not in sizes:
            walk = plan_walk(sizes, source_strides, target_strides)
            in_runs = walk.along in ((1, 1), (0, 1))
            kernel = transpose_tiles if walk.transposes else copy_runs if in_runs else copy_tiles
            copies.append((kernel, walk, (words(source), source_start), (target, target_start)))
    shares = thread_count(out.size)

    def copy_share(start: int, stop: int) -> None:
        # Each thread takes its share of every block, so blocks of unequal size stay balanced.
        for kernel, (plan, tiles, _, _), reading, writing in copies:
            kernel(tiles * start // shares, tiles * stop // shares, plan, reading, writing)

    split(copy_share, shares, out.size)
    return out


def transposed_matrices(x: Array) -> Array:
    return copy_blocks(empty(x.mT.shape, x.dtype), [swapped(x)])


LOOPS = copy_tiles, copy_runs, transpose_tiles
register_moves(CPU, copy_blocks, fill, np.asarray, LOOPS)


@CPU.tuned("padded_concat", loops=[pad_rows, *LOOPS])
def padded_concat(calls: Sequence[Any], shape: Sizes, axis: int) -> None:
    """Margins as blocks of their own take a second sweep, which suits only very short or long rows."""
    out = calls[0][-1]
    if axis or len(shape) not in (2, 3) or not SHORT_AXIS <= shape[-1] <= LONGEST_PADDED_ROW:
        copy_blocks(out, padded_parts(calls, np.zeros(1, out.dtype)))
        return

    def planes(x: Array, sizes: Sizes) -> Array:
        return x.reshape(sizes if len(sizes) == 3 else (sizes[0], 1, sizes[1]))

    parts = [planes(part, as_sizes(part_shape)) for part, part_shape, *_ in calls]
    pad_batches(planes(out, shape), parts, tuple(box.item(0) for _, _, box, *_ in calls))
