"""Random numbers, a block at a time: one loop makes the bits, and a second turns them into numbers.

Both vectorise, and a block stays in the fastest cache between them. A block's counters follow from
its position alone, so threads change nothing.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.options import LongLoopCompiler, tuned_helper
from tensorlab._kernels.registry import CPU, Variant
from tensorlab._kernels.shared.distributions import (
    COUNTERS_PER_TRUNCATED_DRAW,
    CUT_OFF,
    WIDTHS,
    careful_pair_32,
    near_cut_off,
)
from tensorlab._kernels.shared.philox import philox
from tensorlab._kernels.shared.runs import copy_run
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import WORDS
from tensorlab._kernels.streams import Start

Kernel = Callable[..., Any]

COUNTERS = 512  # In a block. Each gives 16 bytes.
SIDE_BY_SIDE = 32  # Counters in one turn of a vectorised loop.


@tuned_helper(LongLoopCompiler)  # Each round waits for the last, and other counters fill the wait.
def fill_bits(bits: Array, count: int, first: Start, skip: int) -> None:
    """Fill ``bits`` from enough counters for ``count`` elements, ``skip`` counters into the draw."""
    pairs = bits.view(np.uint64)
    for i in range(-(-count * bits.itemsize // 16)):
        counter = first.counter + np.uint64(skip + i)
        pairs[2 * i], pairs[2 * i + 1] = philox(first.key, first.lane, counter)


@tuned_helper(LongLoopCompiler)
def fill_groups(bits: Array, groups: Array, stride: int, first: Start, skip: int) -> None:
    """The same from one counter for each of the groups, whose own lie ``stride`` apart."""
    pairs = bits.view(np.uint64)
    for i in range(groups.size):
        counter = first.counter + np.uint64(skip + groups[i] * stride)
        pairs[2 * i], pairs[2 * i + 1] = philox(first.key, first.lane, counter)


def _uniform(word: Any, fraction: Kernel) -> Kernel:
    @cached
    @njit(nogil=True, _nrt=True)
    @named(f"uniform_blocks_{8 * word().itemsize}")
    def blocks(start: int, stop: int, first: Start, scale: Any, shift: Any, out: Array) -> None:
        """Each word of the stream becomes a fraction, which is stretched over the range."""
        size = COUNTERS * 16 // out.itemsize
        bits, draws = np.empty(size, word), np.empty(size, out.dtype)
        for block in range(start, stop):
            count = min(size, out.size - block * size)
            fill_bits(bits, count, first, block * COUNTERS)
            for j in range(count):
                draws[j] = fraction(bits[j]) * scale + shift
            copy_run(draws, 0, out, block * size, count, size)

    return blocks


@cached
@njit(nogil=True, error_model="numpy", _nrt=True)
def integer_blocks(start: int, stop: int, first: Start, span: Any, low: Any, out: Array) -> None:
    """Each word's remainder by the length of the range. All is unsigned, and wraps."""
    bits = np.empty(COUNTERS * 16 // out.itemsize, out.dtype)
    for block in range(start, stop):
        target = out[block * bits.size : (block + 1) * bits.size]
        fill_bits(bits, target.size, first, block * COUNTERS)
        for j in range(target.size):
            target[j] = bits[j] % span + low


@cache
def _pair_filler(normal_pair: Kernel) -> Kernel:
    @tuned_helper(LongLoopCompiler)
    @named(f"fill_{normal_pair.__name__}")
    def fill_pairs(bits: Array, count: int, draws: Array) -> None:
        """Each two words become two draws."""
        for j in range(count // 2):
            draws[2 * j], draws[2 * j + 1] = normal_pair(bits[2 * j], bits[2 * j + 1])

    return fill_pairs


def _normal(word: Any, normal_pair: Kernel) -> Kernel:
    fill_pairs = _pair_filler(normal_pair)

    @cached
    @njit(nogil=True, _nrt=True)
    @named(f"normal_blocks_{8 * word().itemsize}")
    def blocks(start: int, stop: int, first: Start, scale: Any, shift: Any, out: Array) -> None:
        """Each two words of the stream become two draws, which are scaled and shifted."""
        size = COUNTERS * 16 // out.itemsize
        bits, draws = np.empty(size, word), np.empty(size, out.dtype)
        for block in range(start, stop):
            count = min(size, out.size - block * size)
            fill_bits(bits, count, first, block * COUNTERS)
            fill_pairs(bits, count, draws)
            for j in range(count):
                out[unsigned(block * size + j)] = draws[j] * scale + shift

    return blocks


def _truncated(word: Any, normal_pair: Kernel, careful_pair: Kernel) -> Kernel:
    group = 16 // word().itemsize  # The elements that share a run of counters.
    stride, fill_pairs = group * COUNTERS_PER_TRUNCATED_DRAW, _pair_filler(normal_pair)

    @tuned_helper()
    def candidates(
        first: Start, skip: int, groups: Array, count: int, bits: Array, draws: Array
    ) -> None:
        """One more counter's worth of normal draws for each of the first ``count`` groups."""
        # A few draws too many cost less than a last few made one at a time.
        padded, doubtful = -(-count // SIDE_BY_SIDE) * SIDE_BY_SIDE, False
        fill_groups(bits, groups[:padded], stride, first, skip)
        fill_pairs(bits, padded * group, draws)
        for j in range(count * group):
            doubtful |= near_cut_off(draws[j])
        for j in range(count * group // 2 if doubtful else 0):
            if near_cut_off(draws[2 * j]) or near_cut_off(draws[2 * j + 1]):
                draws[2 * j], draws[2 * j + 1] = careful_pair(bits[2 * j], bits[2 * j + 1])

    @tuned_helper()
    def list_spoilt(draws: Array, flags: Array, spoilt: Array) -> int:
        """List the groups that have a draw beyond the cut-off, and count them."""
        for g in range(draws.size // group):
            flag = False
            for k in range(group):
                flag |= abs(draws[g * group + k]) >= CUT_OFF
            flags[g] = flag
        count = np.uint64(0)
        for g in range(draws.size // group):
            spoilt[count], count = g, count + flags[g]
        return int(count)

    @tuned_helper()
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
    @njit(nogil=True, _nrt=True)
    @named(f"truncated_normal_blocks_{8 * word().itemsize}")
    def blocks(start: int, stop: int, first: Start, scale: Any, shift: Any, out: Array) -> None:
        """Draw for every group of elements at once, then again for those that had a reject."""
        bits, draws = np.empty(COUNTERS * group, word), np.empty(COUNTERS * group, out.dtype)
        groups, filled = np.empty(COUNTERS, np.uint32), np.empty(COUNTERS, np.uint32)
        kept, spoilt = np.empty((COUNTERS, 2 * group), out.dtype), np.empty(COUNTERS, np.uint32)
        for block in range(start, stop):
            target = out[block * bits.size : (block + 1) * bits.size]
            skip = block * COUNTERS * stride
            for g in range(COUNTERS):
                groups[g] = g
            candidates(first, skip, groups, target.size // group, bits, draws)
            for j in range(target.size):  # Most groups are right as they are.
                target[j] = draws[j] * scale + shift
            short = count = np.int64(list_spoilt(draws[: target.size], filled, spoilt))
            for i in range(count):
                g = groups[i] = spoilt[i]
                filled[g] = 0
                for k in range(group):
                    draws[i * group + k] = draws[np.uint64(g * group + k)]
            while short:
                short, skip = np.int64(keep_inside(draws, groups[:short], filled, kept)), skip + 1
                candidates(first, skip, groups, short, bits, draws)
            for g in spoilt[:count]:
                for k in range(group):
                    target[np.uint64(g * group + k)] = kept[g, k] * scale + shift

    return blocks


@cached
@njit(nogil=True, error_model="numpy", _nrt=True)
def shuffle_in_blocks(first: Start, order: Array) -> None:
    """Fisher and Yates's shuffle, with its random words made a block at a time."""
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


@CPU.tuned_maker("uniform", "uniform_integers", "normal", "truncated_normal")
def _draws(op: Any, dtype: np.dtype) -> Variant:
    word, (_, _, fraction, normal_pair, _) = WORDS[dtype.itemsize].type, WIDTHS[dtype.itemsize]
    careful_pair = careful_pair_32 if dtype.itemsize == 4 else normal_pair
    kernel, counters_per_four = {
        "uniform": lambda: (_uniform(word, fraction), dtype.itemsize // 4),
        "uniform_integers": lambda: (integer_blocks, dtype.itemsize // 4),
        "normal": lambda: (_normal(word, normal_pair), dtype.itemsize // 4),
        "truncated_normal": lambda: (
            _truncated(word, normal_pair, careful_pair),
            4 * COUNTERS_PER_TRUNCATED_DRAW,
        ),
    }[op.id]()

    def run(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Array) -> None:
        """The kernels write whole counters' worth, so up to three last elements are drawn apart."""
        fours, rest = divmod(out.size, 4)
        blocks, first = -(-out.nbytes // (16 * COUNTERS)), Start(key, lane, counter)
        split(kernel, blocks, 2 * out.size, first, scale, shift, out[: 4 * fours])
        if rest:
            last, counter = np.empty(4, dtype), counter + np.uint64(fours * counters_per_four)
            kernel(0, 1, Start(key, lane, counter), scale, shift, last)
            out[4 * fours :] = last[:rest]

    return Variant(run, [kernel])


@CPU.tuned("shuffle", loops=[shuffle_in_blocks])
def shuffle(key: Any, lane: Any, counter: Any, out: Array) -> None:
    """Each swap depends on those before it, so this runs on one thread."""
    shuffle_in_blocks(Start(key, lane, counter), out)
