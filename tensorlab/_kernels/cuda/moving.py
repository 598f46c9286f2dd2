"""Launchers for the ops that rearrange elements."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlab._kernels import Sizes, blocks
from tensorlab._kernels.cuda.constants import zeros
from tensorlab._kernels.cuda.copying import copy_blocks
from tensorlab._kernels.cuda.memory import CardArray, check_shape, empty, from_host
from tensorlab._kernels.keys import Key, spans_of


def view(shape: Sizes, dtype: np.dtype, x: CardArray, /, **_: Any) -> CardArray:
    """No kernel runs: the result is the same buffer, read with another shape."""
    check_shape(shape, dtype)
    return x.reshape(*shape)


def transpose(shape: Sizes, dtype: np.dtype, x: CardArray, perm: Any) -> CardArray:
    perm = tuple(reversed(range(x.ndim))) if perm is ... else perm
    return copy_blocks(empty(shape, dtype), [blocks.transposed(shape, x, perm)])


def broadcast_to(shape: Sizes, dtype: np.dtype, x: CardArray, sizes: Sizes) -> CardArray:
    return copy_blocks(empty(shape, dtype), [blocks.stretched(shape, x)])


def tile(shape: Sizes, dtype: np.dtype, x: CardArray, multiples: Sizes) -> CardArray:
    return copy_blocks(empty(shape, dtype), [blocks.tiled(x, multiples)])


def strided_slice(shape: Sizes, dtype: np.dtype, x: CardArray, key: Key) -> CardArray:
    return copy_blocks(empty(shape, dtype), [blocks.sliced(x, spans_of(key, x.shape))])


def unslice(shape: Sizes, dtype: np.dtype, x: CardArray, key: Key, sizes: Sizes) -> CardArray:
    return copy_blocks(zeros(shape, dtype), [blocks.placed(shape, x, spans_of(key, shape))])


def reverse(shape: Sizes, dtype: np.dtype, x: CardArray, axes: Sizes) -> CardArray:
    spans = [range(size) for size in shape]
    for axis in axes:
        spans[axis] = spans[axis][::-1]
    return copy_blocks(empty(shape, dtype), [blocks.sliced(x, spans)])


def concat(shape: Sizes, dtype: np.dtype, *parts: CardArray, axis: int) -> CardArray:
    return copy_blocks(empty(shape, dtype), blocks.joined(shape, parts, axis))


def stack(shape: Sizes, dtype: np.dtype, *parts: CardArray, axis: int) -> CardArray:
    slab = list(shape)
    slab[axis] = 1
    slabs = [part.reshape(*slab) for part in parts]
    return copy_blocks(empty(shape, dtype), blocks.joined(shape, slabs, axis))


def pad(
    shape: Sizes, dtype: np.dtype, x: CardArray, fill: CardArray, paddings: Sequence[Sizes]
) -> CardArray:
    return copy_blocks(empty(shape, dtype), blocks.padded(shape, x, fill, paddings))


def mirror_pad(
    shape: Sizes, dtype: np.dtype, x: CardArray, paddings: Sequence[Sizes], mode: str
) -> CardArray:
    skip = int(mode == "REFLECT")
    return copy_blocks(empty(shape, dtype), blocks.mirrored(shape, x, paddings, skip))


def padded_concat(
    shape: Sizes, dtype: np.dtype, *parts: CardArray, sizes: Any, axis: int
) -> CardArray:
    lengths = tuple((part.shape if sizes is ... else sizes)[axis] for part in parts)
    zero = from_host(np.zeros((), dtype))
    pieces = blocks.padded_and_joined(shape, parts, zero, axis % len(shape), lengths)
    return copy_blocks(empty(shape, dtype), pieces)
