"""Launchers for the ops that rearrange elements."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlab._kernels import Array, Sizes, blocks
from tensorlab._kernels.cpu.copying import copy_blocks, pad_batches
from tensorlab._kernels.cpu.memory import beyond_limits, empty, zeros
from tensorlab._kernels.cpu.storage import moves_strings
from tensorlab._kernels.keys import Key, spans_of
from tensorlab._kernels.tiling import SHORT_AXIS

LONGEST_PADDED_ROW = 1 << 14


def view(shape: Sizes, dtype: np.dtype, x: Array, /, **_: Any) -> Array:
    """No loop runs: the result is the same buffer, read with another shape."""
    try:
        return x.reshape(shape)
    except ValueError as error:
        raise beyond_limits(shape) from error


@moves_strings
def transpose(shape: Sizes, dtype: np.dtype, x: Array, perm: Any) -> Array:
    perm = tuple(reversed(range(x.ndim))) if perm is ... else perm
    return copy_blocks(empty(shape, dtype), [blocks.transposed(shape, x, perm)])


@moves_strings
def broadcast_to(shape: Sizes, dtype: np.dtype, x: Array, sizes: Sizes) -> Array:
    return copy_blocks(empty(shape, dtype), [blocks.stretched(shape, x)])


@moves_strings
def tile(shape: Sizes, dtype: np.dtype, x: Array, multiples: Sizes) -> Array:
    return copy_blocks(empty(shape, dtype), [blocks.tiled(x, multiples)])


@moves_strings
def strided_slice(shape: Sizes, dtype: np.dtype, x: Array, key: Key) -> Array:
    spans = spans_of(key, x.shape)
    if spans == list(map(range, x.shape)):  # As in x[:, None], which only adds an axis.
        return view(shape, dtype, x)
    return copy_blocks(empty(shape, dtype), [blocks.sliced(x, spans)])


@moves_strings
def unslice(shape: Sizes, dtype: np.dtype, x: Array, key: Key, sizes: Sizes) -> Array:
    return copy_blocks(zeros(shape, dtype), [blocks.placed(shape, x, spans_of(key, shape))])


@moves_strings
def reverse(shape: Sizes, dtype: np.dtype, x: Array, axes: Sizes) -> Array:
    spans = [range(size) for size in shape]
    for axis in axes:
        spans[axis] = spans[axis][::-1]
    return copy_blocks(empty(shape, dtype), [blocks.sliced(x, spans)])


@moves_strings
def concat(shape: Sizes, dtype: np.dtype, *parts: Array, axis: int) -> Array:
    return copy_blocks(empty(shape, dtype), blocks.joined(shape, parts, axis))


@moves_strings
def stack(shape: Sizes, dtype: np.dtype, *parts: Array, axis: int) -> Array:
    slabs = [np.expand_dims(part, axis) for part in parts]
    return copy_blocks(empty(shape, dtype), blocks.joined(shape, slabs, axis))


@moves_strings
def pad(shape: Sizes, dtype: np.dtype, x: Array, fill: Array, paddings: Sequence[Sizes]) -> Array:
    return copy_blocks(empty(shape, dtype), blocks.padded(shape, x, fill, paddings))


@moves_strings
def mirror_pad(
    shape: Sizes, dtype: np.dtype, x: Array, paddings: Sequence[Sizes], mode: str
) -> Array:
    skip = int(mode == "REFLECT")
    return copy_blocks(empty(shape, dtype), blocks.mirrored(shape, x, paddings, skip))


@moves_strings
def padded_concat(shape: Sizes, dtype: np.dtype, *parts: Array, sizes: Any, axis: int) -> Array:
    lengths = tuple((part.shape if sizes is ... else sizes)[axis] for part in parts)
    # Margins as blocks of their own take a second sweep, which suits only very short or long rows.
    in_one_sweep = len(shape) in (2, 3) and SHORT_AXIS <= shape[-1] <= LONGEST_PADDED_ROW
    if in_one_sweep and axis % len(shape) == 0 and 0 not in shape:
        out = empty(shape, dtype)
        if len(shape) == 3:
            return pad_batches(out, parts, lengths)
        pad_batches(out[:, None], [part[:, None] for part in parts], lengths)
        return out
    pieces = blocks.padded_and_joined(shape, parts, np.zeros((), dtype), axis % len(shape), lengths)
    return copy_blocks(empty(shape, dtype), pieces)
