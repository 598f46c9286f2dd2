"""Random numbers, a block at a time: one loop makes the bits, and a second turns them into numbers.

Both vectorise, and a block stays in the fastest cache between them. A block's counters follow from
its position alone, so threads change nothing.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array, Launcher, Refusal, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.memory import beyond_limits, empty
from tensorlab._kernels.cpu.storage import HALF, SINGLE
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.shared.distributions import (
    COUNTERS_PER_TRUNCATED_DRAW,
    CUT_OFF,
    careful_pair_32,
    near_cut_off,
    normal_pair_32,
    normal_pair_64,
    uniform_32,
    uniform_64,
)
from tensorlab._kernels.shared.philox import philox
from tensorlab._kernels.streams import COUNTERS_PER_ELEMENT, Start, Stream

Kernel = Callable[..., Any]

COUNTERS = 512  # In a block, and even. Each gives 16 bytes.
HALVES_AT_ONCE = 1 << 19


@register_jitable
def fill_bits(bits: Array, count: int, first: Start, skip: int) -> None:
    """Fill ``bits`` from enough counters for ``count`` elements, ``skip`` counters into the draw."""
    pairs = bits.view(np.uint64)
    # Two counters at a time: each round waits for the last, and the other's rounds fill the wait.
    for i in range(-(-count * bits.itemsize // 32)):
        counter = first.counter + np.uint64(skip + 2 * i)
        pairs[4 * i], pairs[4 * i + 1] = philox(first.key, first.lane, counter)
        pairs[4 * i + 2], pairs[4 * i + 3] = philox(first.key, first.lane, counter + np.uint64(1))


def _uniform(word: Any, fraction: Kernel) -> Kernel:
    @cached
    @njit(nogil=True)
    @named(f"uniform_blocks_{8 * word().itemsize}")
    def blocks(start: int, stop: int, first: Start, scale: Any, shift: Any, out: Array) -> None:
        """Each word of the stream becomes a fraction, which is stretched over the range."""
        bits = np.empty(COUNTERS * 16 // out.itemsize, word)
        for block in range(start, stop):
            target = out[block * bits.size : (block + 1) * bits.size]
            fill_bits(bits, target.size, first, block * COUNTERS)
            for j in range(target.size):
                target[j] = fraction(bits[j]) * scale + shift

    return blocks


@cached
@njit(nogil=True, error_model="numpy")
def integer_blocks(start: int, stop: int, first: Start, span: Any, low: Any, out: Array) -> None:
    """Each word's remainder by the length of the range. All is unsigned, and wraps."""
    bits = np.empty(COUNTERS * 16 // out.itemsize, out.dtype)
    for block in range(start, stop):
        target = out[block * bits.size : (block + 1) * bits.size]
        fill_bits(bits, target.size, first, block * COUNTERS)
        for j in range(target.size):
            target[j] = bits[j] % span + low


def _normal(word: Any, normal_pair: Kernel) -> Kernel:
    @cached
    @njit(nogil=True)
    @named(f"normal_blocks_{8 * word().itemsize}")
    def blocks(start: int, stop: int, first: Start, scale: Any, shift: Any, out: Array) -> None:
        """Each two words of the stream become two draws, which are scaled and shifted."""
        bits = np.empty(COUNTERS * 16 // out.itemsize, word)
        for block in range(start, stop):
            target = out[block * bits.size : (block + 1) * bits.size]
            fill_bits(bits, target.size, first, block * COUNTERS)
            for j in range(target.size // 2):
                x, y = normal_pair(bits[2 * j], bits[2 * j + 1])
                target[2 * j], target[2 * j + 1] = x * scale + shift, y * scale + shift

    return blocks


def _truncated(word: Any, normal_pair: Kernel, careful_pair: Kernel) -> Kernel:
    group = 16 // word().itemsize  # The elements that share a run of counters.
    stride = group * COUNTERS_PER_TRUNCATED_DRAW

    @register_jitable
    def candidates(first: Start, skip: int, groups: Array, bits: Array, draws: Array) -> None:
        """One more counter's worth of normal draws for each of the groups."""
        pairs, doubtful = bits.view(np.uint64), False
        for i in range(groups.size):
            counter = first.counter + np.uint64(skip + groups[i] * stride)
            pairs[2 * i], pairs[2 * i + 1] = philox(first.key, first.lane, counter)
        for j in range(groups.size * group // 2):
            draws[2 * j], draws[2 * j + 1] = normal_pair(bits[2 * j], bits[2 * j + 1])
        for j in range(groups.size * group):
            doubtful |= near_cut_off(draws[j])
        for j in range(groups.size * group // 2 if doubtful else 0):
            if near_cut_off(draws[2 * j]) or near_cut_off(draws[2 * j + 1]):
                draws[2 * j], draws[2 * j + 1] = careful_pair(bits[2 * j], bits[2 * j + 1])

    @register_jitable
    def keep_inside(draws: Array, groups: Array, filled: Array, kept: Array) -> int:
        """Add the draws inside the cut-off to their groups. Move those still short to the front."""
        short = np.uint64(0)
        for i in range(groups.size):
            g = groups[i]
            count = np.uint64(filled[g])
            for k in range(group):  # Always write, and step on only if inside: no branch to guess.
                draw = kept[g, count] = draws[np.uint64(i * group + k)]
                count += np.uint64(abs(draw) < CUT_OFF)
            filled[g], groups[short] = count, g
            short += np.uint64(count < group)
        return int(short)

    @cached
    @njit(nogil=True)
    @named(f"truncated_normal_blocks_{8 * word().itemsize}")
    def blocks(start: int, stop: int, first: Start, scale: Any, shift: Any, out: Array) -> None:
        """Draw for every group of elements at once, then again for those that had a reject."""
        bits, draws = np.empty(COUNTERS * group, word), np.empty(COUNTERS * group, out.dtype)
        groups, filled = np.empty(COUNTERS, np.uint32), np.empty(COUNTERS, np.uint32)
        kept = np.empty((COUNTERS, 2 * group), out.dtype)
        for block in range(start, stop):
            target = out[block * bits.size : (block + 1) * bits.size]
            short, skip = target.size // group, block * COUNTERS * stride
            for g in range(short):
                groups[g], filled[g] = g, 0
            while short:
                candidates(first, skip, groups[:short], bits, draws)
                short, skip = np.int64(keep_inside(draws, groups[:short], filled, kept)), skip + 1
            for g in range(target.size // group):
                for k in range(group):
                    target[g * group + k] = kept[g, k] * scale + shift

    return blocks


@cached
@njit(nogil=True, error_model="numpy")
def shuffle_positions(first: Start, order: Array) -> None:
    """Fisher and Yates's shuffle: each position in turn swaps with itself or a later one."""
    for place in range(order.size):
        order[place] = place
    bits = np.empty(4 * COUNTERS, np.uint32)
    for start in range(0, order.size - 1, bits.size):
        count = min(bits.size, order.size - 1 - start)
        fill_bits(bits, count, first, start // 4)
        for j in range(count):
            i = np.uint64(start + j)
            other = i + bits[j] % (np.uint64(order.size) - i)
            order[i], order[other] = order[other], order[i]


def _draw(
    kernel: Kernel, count: int, dtype: np.dtype, first: Start, scale: Any, shift: Any
) -> Array:
    """The kernels write whole counters' worth, so the array may go on a little past its end."""
    out = empty((count + -count % 4,), dtype)
    blocks = -(-out.nbytes // (16 * COUNTERS))
    split(kernel, blocks, 2 * count, first, dtype.type(scale), dtype.type(shift), out)
    return out[:count]


def _shaped(flat: Array, shape: Sizes) -> Array:
    try:
        return flat.reshape(shape)
    except ValueError as error:
        raise beyond_limits(shape) from error


def _launcher(name: str, single: Kernel, double: Kernel, counters_per_four: int = 1) -> Launcher:
    def halves(out: Array, first: Start, scale: float, shift: float) -> None:
        """float16 goes through float32, a piece at a time, and rounds after every step."""
        for start in range(0, out.size, HALVES_AT_ONCE):
            piece = out[start : start + HALVES_AT_ONCE]
            place = first._replace(counter=first.counter + start // 4 * counters_per_four)
            draws = _draw(single, piece.size, SINGLE, place, 1, 0)
            # A float16 fraction is the low 10 bits of the word, where float32's is the low 23.
            piece[:] = np.modf(draws * 2**13)[0] if name == "uniform" else draws
            with np.errstate(all="ignore"):
                piece *= scale
                piece += shift

    @named(name)
    def launch(
        shape: Sizes, dtype: np.dtype, stream: Stream, scale: float, shift: float, **_: Any
    ) -> Array:
        count = math.prod(shape)
        first = stream.reserve(count * COUNTERS_PER_ELEMENT)
        if dtype == HALF:
            out = empty(shape, dtype)
            halves(out.reshape(-1), first, scale, shift)
            return out
        kernel = single if dtype == SINGLE else double
        return _shaped(_draw(kernel, count, dtype, first, scale, shift), shape)

    return launch


uniform = _launcher("uniform", _uniform(np.uint32, uniform_32), _uniform(np.uint64, uniform_64))
normal = _launcher("normal", _normal(np.uint32, normal_pair_32), _normal(np.uint64, normal_pair_64))
truncated_normal = _launcher(
    "truncated_normal",
    _truncated(np.uint32, normal_pair_32, careful_pair_32),
    _truncated(np.uint64, normal_pair_64, normal_pair_64),
    4 * COUNTERS_PER_TRUNCATED_DRAW,
)


def integer_range(count: int, low: int, high: int, dtype: np.dtype) -> tuple[int, int]:
    """The length of a checked range, and its lower end as an unsigned word."""
    if count and low >= high:
        raise Refusal(
            f"got minval {low} and maxval {high}, which leave no integer to draw. "
            "maxval itself is never drawn, so make it at least minval + 1."
        )
    return max(high - low, 1), low % 256**dtype.itemsize


def uniform_integers(
    shape: Sizes, dtype: np.dtype, minval: Array, maxval: Array, stream: Stream, **_: Any
) -> Array:
    count = math.prod(shape)
    span, low = integer_range(count, int(minval), int(maxval), dtype)
    first, unsigned = stream.reserve(count * COUNTERS_PER_ELEMENT), np.dtype(f"u{dtype.itemsize}")
    return _shaped(_draw(integer_blocks, count, unsigned, first, span, low).view(dtype), shape)


def permutation(shape: Sizes, dtype: np.dtype, value: Array, stream: Stream) -> Array:
    """Each swap depends on those before it, so this runs on one thread."""
    order = empty(shape, dtype)
    swaps = order.size - 1 if value.size else 0
    shuffle_positions(stream.reserve(-(-swaps // 4)), order)
    return order
