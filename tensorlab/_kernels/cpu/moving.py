"""The tuned variants of the ops that move elements: which loop of ``copying.py`` each one runs."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.blocks import (
    Block,
    mirrored,
    padded,
    padded_parts,
    register_moves,
    rolled,
    side_by_side,
    swapped,
)
from tensorlab._kernels.cpu.constants import fill, fill_with
from tensorlab._kernels.cpu.copying import (
    BY_CHANNELS,
    BY_STRIDES,
    LOOPS,
    copy_columns,
    copy_tiles,
    pad_rows,
    repeat_runs,
    transpose_squares,
    transpose_tiles,
    write_band,
)
from tensorlab._kernels.cpu.entry_points import entry_point
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.threads import WORK_PER_THREAD, divided, split, thread_count
from tensorlab._kernels.registry import CPU, Each, Flat, Prepared
from tensorlab._kernels.shared.runs import SMALLEST_STREAMED
from tensorlab._kernels.storage import WORDS, words
from tensorlab._kernels.tiling import SHORT_AXIS, as_sizes, plan_walk, strides_of

LONGEST_PADDED_ROW = 1 << 14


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


def _walk(
    out: Array, sizes: Sizes, source_strides: Sizes, target_strides: Sizes
) -> tuple[Any, Array, int]:
    """The kernel that suits these strides, its plan, and how many tiles that has."""
    walk = plan_walk(sizes, source_strides, target_strides)
    in_squares = out.itemsize == 4 and out.nbytes < SMALLEST_STREAMED
    transposing = transpose_squares if in_squares else transpose_tiles
    kernel = transposing if walk.transposes else BY_STRIDES.get(walk.along, copy_tiles)
    rows, _, _, source_down, _ = walk.plan[1].tolist()
    if source_down == 1 and walk.along == (rows, 1):
        kernel = BY_CHANNELS.get(rows, kernel)
    return kernel, walk.plan, walk.tiles


def _copier(out: Array, blocks: Sequence[Block]) -> Callable[[Sequence[Array], Array], None]:
    """A function that copies blocks like these, given the source of each, and ``out``."""
    walks: list[Any] = []
    shares, like = thread_count(out.size), (words(out), 0)
    for number, (_, sizes, source_strides, target_strides, *starts) in enumerate(blocks):
        if 0 not in sizes:
            kernel, plan, tiles = _walk(out, sizes, source_strides, target_strides)
            walks.append(
                (entry_point(kernel, (0, 0, plan, like, like)), plan, tiles, number, *starts)
            )

    def copy_share(start: int, stop: int, sources: Sequence[Array], out: Array) -> None:
        # Each thread takes its share of every block, so blocks of unequal size stay balanced.
        for kernel, plan, tiles, number, read, write in walks:
            first, last = tiles * start // shares, tiles * stop // shares
            kernel(first, last, plan, (sources[number], read), (out, write))

    def copy(sources: Sequence[Array], out: Array) -> None:
        split(copy_share, shares, out.size, sources, out)

    return copy


def copy_blocks(out: Array, blocks: Iterable[Block]) -> Array:
    """Copy the blocks into ``out``, and return it."""
    if out.size:
        listed = list(blocks)
        _copier(out, listed)([words(block.source) for block in listed], words(out))
    return out


def transposed_matrices(x: Array) -> Array:
    return copy_blocks(empty(x.mT.shape, x.dtype), [swapped(x)])


register_moves(CPU, copy_blocks, fill, np.asarray, LOOPS)
CPU.tuned_maker("diag_part")(lambda op, dtype: None)  # The plain kernel cannot be bettered.
# The commonest moves take the place of their general forms, to have less to do at each call.


def _strided(x: Array, sizes: Sizes, strides: Sizes, out: Array) -> Callable[..., None]:
    kernel, plan, tiles = _walk(out, sizes, strides, strides_of(sizes))
    return partial(divided(kernel, tiles, out.size, plan, (words(x), 0), (words(out), 0)), plan)


@CPU.tuned("reverse", "tile", "broadcast_to", "slice", loops=LOOPS)
@Prepared
def copy_strided(x: Array, start: int, shape: Array, strides: Array, out: Array) -> Any:
    run = _strided(x, as_sizes(shape), as_sizes(strides), out)
    return Flat(run, 1, lambda x, out: ((x, start), (out, 0)))


@CPU.tuned("split", "unstack", loops=LOOPS)
@Prepared
def copy_piece(x: Array, start: int, shape: Array, strides: Array, out: Array) -> Any:
    """Pieces of one size share a launcher, and each has its own start."""
    run = _strided(x, as_sizes(shape), as_sizes(strides), out)
    return lambda x, start, shape, strides, out: run((x, start), (out, 0))


@CPU.tuned("transpose", loops=LOOPS)
@Prepared
def transpose(x: Array, shape: Array, strides: Array, out: Array) -> Any:
    return copy_strided.prepare(x, 0, shape, strides, out)


@CPU.tuned("repeat", loops=[repeat_runs])
@Prepared
def repeat(x: Array, ends: Array, out: Array) -> Flat:
    rows, width = out.shape
    run = divided(repeat_runs, rows, out.size, width, words(x), ends, words(out))
    return Flat(partial(run, width), 2)


@CPU.tuned("concat", "stack", loops=[copy_columns, *LOOPS])
@Prepared
def concat(calls: Sequence[Any]) -> Any:
    if calls[0][-1].size < 2 * WORK_PER_THREAD:
        return Each(copy_columns)
    copy = _copier(calls[0][-1], list(side_by_side(calls)))
    return lambda calls: copy([words(part) for part, *_ in calls], words(calls[0][-1]))


def _planned(out: Array, blocks: Iterable[Block]) -> Callable[..., None]:
    """``copy_blocks`` as a function of ``x``, ``out`` and ``margin``, the source of blocks with none."""
    listed = list(blocks)
    copy, are_margins = _copier(out, listed), [block.source is None for block in listed]
    return lambda x, out, margin=None: copy([margin if each else x for each in are_margins], out)


@CPU.tuned("roll", loops=LOOPS)
@Prepared
def roll(x: Array, width: int, shift: int, out: Array) -> Flat:
    return Flat(_planned(out, rolled(x, width, shift)), 1)


@CPU.tuned("pad", loops=LOOPS)
@Prepared
def pad(x: Array, value: Any, x_shape: Array, before: Array, shape: Array, out: Array) -> Any:
    sizes, inside = as_sizes(shape), x.reshape(as_sizes(x_shape))
    run = _planned(out, padded(strides_of(sizes), 0, sizes, inside, as_sizes(before), None))
    return lambda x, value, *others: run(x, others[-1], np.array([value]))


@CPU.tuned("mirror_pad", loops=LOOPS)
@Prepared
def mirror_pad(x: Array, skip: int, x_shape: Array, before: Array, shape: Array, out: Array) -> Any:
    blocks = mirrored(x.reshape(as_sizes(x_shape)), as_sizes(before), as_sizes(shape), skip)
    return Flat(_planned(out, blocks), 1)


@CPU.tuned("diag", loops=[fill_with, write_band])
def diag(band: Array, padding: Any, high: int, right: Any, out: Array) -> Array:
    out = fill(padding, out)
    write_band(band, high, right, out)
    return out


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
