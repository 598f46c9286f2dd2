"""The loops behind every op that moves elements without looking at them."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.blocks import Block
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.storage import words
from tensorlab._kernels.cpu.threads import split, thread_count
from tensorlab._kernels.shared.tiles import extent, place, unsigned
from tensorlab._kernels.tiling import TILE_SIDE, plan_walk


@cached
@njit(nogil=True)
def copy_tiles(
    start: int,
    stop: int,
    plan: Array,
    source: Array,
    source_start: int,
    target: Array,
    target_start: int,
) -> None:
    """Copy tiles ``start:stop``. The steps decide whether that slices, repeats, reverses or pads."""
    for tile in range(start, stop):
        height, width = extent(plan, tile)
        source_at, source_down, source_along = place(plan, tile, 0)
        target_at, target_down, target_along = place(plan, tile, 1)
        for row in range(height):
            read = source_start + source_at + row * source_down
            write = target_start + target_at + row * target_down
            # Steps of 1 and 0 get loops of their own, which the compiler can vectorise.
            if target_along == 1 and source_along == 1:
                for j in range(width):
                    target[unsigned(write + j)] = source[unsigned(read + j)]
            elif target_along == 1 and source_along == 0:
                value = source[read]
                for j in range(width):
                    target[unsigned(write + j)] = value
            else:
                for j in range(width):
                    value = source[unsigned(read + j * source_along)]
                    target[unsigned(write + j * target_along)] = value


@cached
@njit(nogil=True)
def transpose_tiles(
    start: int,
    stop: int,
    plan: Array,
    source: Array,
    source_start: int,
    target: Array,
    target_start: int,
) -> None:
    """Transpose tiles ``start:stop``, reading and writing main memory only in straight runs."""
    # The spare column keeps the cells of one column from competing for the same cache slots.
    scratch = np.empty((TILE_SIDE, TILE_SIDE + 1), source.dtype)
    for tile in range(start, stop):
        height, width = extent(plan, tile)
        source_at, _, source_along = place(plan, tile, 0)
        target_at, target_down, _ = place(plan, tile, 1)
        for j in range(width):
            read = source_start + source_at + j * source_along
            for i in range(height):
                scratch[j, i] = source[unsigned(read + i)]
        for i in range(height):
            write = target_start + target_at + i * target_down
            for j in range(width):
                target[unsigned(write + j)] = scratch[j, i]


@cached
@njit(nogil=True)
def pad_rows(start: int, stop: int, x: Array, out: Array) -> None:
    """Write planes ``start:stop`` of ``out`` in one sweep: a row of ``x``, then zeros to its end."""
    for i in range(start, stop):
        for j in range(out.shape[1]):
            width = x.shape[2] if i < x.shape[0] and j < x.shape[1] else 0
            for k in range(width):
                out[i, j, k] = x[i, j, k]
            for k in range(unsigned(width), unsigned(out.shape[2])):
                out[i, j, k] = 0


def pad_batches(out: Array, parts: Sequence[Array], lengths: Sizes) -> Array:
    """Pad batches of vectors or matrices into ``out``, one after another."""

    def planes(array: Array) -> Array:
        return words(array).reshape(len(array), math.prod(array.shape[1:-1]), array.shape[-1])

    target, sources, edges = planes(out), list(map(planes, parts)), [0, *accumulate(lengths)]

    def pad_share(start: int, stop: int) -> None:
        for x, (first, last) in zip(sources, pairwise(edges), strict=True):
            if first < stop and start < last:
                pad_rows(max(start - first, 0), min(stop, last) - first, x, target[first:last])

    split(pad_share, len(out), out.size)
    return out


def copy_blocks(out: Array, blocks: Iterable[Block]) -> Array:
    """Copy the blocks into ``out``, and return it."""
    if not out.size:
        return out
    target, copies = words(out), []
    for source, sizes, source_steps, target_steps, source_start, target_start in blocks:
        if 0 not in sizes:
            walk = plan_walk(sizes, source_steps, target_steps)
            kernel = transpose_tiles if walk.transposes else copy_tiles
            # A walk may run backwards, so it starts at an offset into the whole buffer.
            copies.append((kernel, walk, words(source), source_start, target_start))
    shares = thread_count(out.size)

    def copy_share(start: int, stop: int) -> None:
        # Each thread takes its share of every block, so blocks of unequal size stay balanced.
        for kernel, (plan, tiles, _, _), source, read, write in copies:
            kernel(
                tiles * start // shares, tiles * stop // shares, plan, source, read, target, write
            )

    split(copy_share, shares, out.size)
    return out
