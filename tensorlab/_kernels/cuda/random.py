"""Random numbers. A thread works out the counters for its own elements, so none waits for another."""

from typing import Any

import numpy as np
from numba import cuda
from numba.extending import overload, register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda.access import Four, store_four
from tensorlab._kernels.cuda.numbers import Scalar, rounded_product, rounded_sum
from tensorlab._kernels.cuda.runtime import launch_fours
from tensorlab._kernels.registry import CUDA, Variant
from tensorlab._kernels.shared.distributions import (
    COUNTERS_PER_TRUNCATED_DRAW,
    CUT_OFF,
    WIDTHS,
    multiply_add,
)
from tensorlab._kernels.shared.philox import HALF as SHIFT
from tensorlab._kernels.shared.philox import LOW, philox
from tensorlab._kernels.streams import Start


@overload(multiply_add, target="cuda")
def _never_fused(x, y, z):  # type: ignore[no-untyped-def]
    return lambda x, y, z: rounded_sum(rounded_product(x, y), z)


@CUDA.plain_maker("uniform")
def _uniform_kernel(op: Any, dtype: np.dtype) -> Any:
    bits, word, fraction, *_ = WIDTHS[dtype.itemsize]

    @cuda.jit
    @named("uniform", f"_{bits}")
    def kernel(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Array) -> None:
        """Each word of the stream becomes a fraction, which is stretched over the range."""
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = multiply_add(fraction(word(key, lane, counter, i)), scale, shift)

    return kernel


@CUDA.plain_maker("uniform_integers")
def _integers_kernel(op: Any, dtype: np.dtype) -> Any:
    bits, word, *_ = WIDTHS[dtype.itemsize]

    @cuda.jit
    @named("uniform_integers", f"_{bits}")
    def kernel(key: Any, lane: Any, counter: Any, span: Any, low: Any, out: Array) -> None:
        """Each word's remainder by the length of the range. All is unsigned, and wraps."""
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = word(key, lane, counter, i) % span + low

    return kernel


@CUDA.plain_maker("normal")
def _normal_kernel(op: Any, dtype: np.dtype) -> Any:
    bits, word, _, normal_pair, _ = WIDTHS[dtype.itemsize]

    @cuda.jit
    @named("normal", f"_{bits}")
    def kernel(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Array) -> None:
        """Each two words of the stream become two draws, which are scaled and shifted."""
        for i in range(2 * cuda.grid(1), out.size, 2 * cuda.gridsize(1)):
            x, y = normal_pair(word(key, lane, counter, i), word(key, lane, counter, i + 1))
            out[i] = multiply_add(x, scale, shift)
            if i + 1 < out.size:
                out[i + 1] = multiply_add(y, scale, shift)

    return kernel


@CUDA.plain_maker("truncated_normal")
def _truncated_kernel(op: Any, dtype: np.dtype) -> Any:
    bits, word, _, _, normal_pair = WIDTHS[dtype.itemsize]
    group = 128 // bits

    @cuda.jit
    @named("truncated_normal", f"_{bits}")
    def kernel(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Array) -> None:
        """A thread's group of elements has its own counters, and draws until it is full of good ones."""
        for first in range(group * cuda.grid(1), out.size, group * cuda.gridsize(1)):
            own = counter + np.uint64(first * COUNTERS_PER_TRUNCATED_DRAW)
            at, end, i = first, min(first + group, out.size), 0
            while at < end:
                for draw in normal_pair(word(key, lane, own, i), word(key, lane, own, i + 1)):
                    if at < end and abs(draw) < CUT_OFF:
                        out[at] = multiply_add(draw, scale, shift)
                        at += 1
                i += 2

    return kernel


@register_jitable
def long_words(first: Start, skip: int) -> tuple[Any, Any]:
    return philox(first.key, first.lane, first.counter + np.uint64(skip))


@register_jitable
def four_short(first: Start, group: int) -> Four:
    """Four uint32 words of the stream, from one counter."""
    low, high = long_words(first, group)
    a, b = np.uint32(low & LOW), np.uint32(low >> SHIFT)
    return a, b, np.uint32(high & LOW), np.uint32(high >> SHIFT)


@register_jitable
def four_long(first: Start, group: int) -> Four:
    """Four uint64 words of the stream, from two counters."""
    return long_words(first, 2 * group) + long_words(first, 2 * group + 1)


def _uniform(bits: int, four_words: Scalar, fraction: Scalar) -> Any:
    @cuda.jit
    @named(f"uniform_fours_{bits}")
    def fours(first: Start, scale: Any, shift: Any, out: Array) -> None:
        """Each word of the stream becomes a fraction, which is stretched over the range."""
        for i in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
            a, b, c, d = four_words(first, i >> 2)
            draws = fraction(a), fraction(b), fraction(c), fraction(d)
            store_four(out, i, stretched(draws, scale, shift))

    return fours


def _normal(bits: int, four_words: Scalar, normal_pair: Scalar) -> Any:
    @cuda.jit
    @named(f"normal_fours_{bits}")
    def fours(first: Start, scale: Any, shift: Any, out: Array) -> None:
        """Each two words of the stream become two draws, which are scaled and shifted."""
        for i in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
            a, b, c, d = four_words(first, i >> 2)
            store_four(out, i, stretched(normal_pair(a, b) + normal_pair(c, d), scale, shift))

    return fours


@register_jitable
def stretched(draws: Four, scale: Any, shift: Any) -> Four:
    a, b = multiply_add(draws[0], scale, shift), multiply_add(draws[1], scale, shift)
    return a, b, multiply_add(draws[2], scale, shift), multiply_add(draws[3], scale, shift)


def _integers(bits: int, four_words: Scalar) -> Any:
    @cuda.jit
    @named(f"integer_fours_{bits}")
    def fours(first: Start, span: Any, low: Any, out: Array) -> None:
        """Each word's remainder by the length of the range. All is unsigned, and wraps."""
        for i in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
            a, b, c, d = four_words(first, i >> 2)
            store_four(out, i, (a % span + low, b % span + low, c % span + low, d % span + low))

    return fours


def _truncated(bits: int, normal_pair: Scalar) -> Any:
    group = 128 // bits  # The elements that share a run of counters.

    @register_jitable
    @named("candidates_32")
    def four_draws(first: Start, skip: int) -> Any:
        a, b, c, d = four_short(first, skip)
        return normal_pair(a, b) + normal_pair(c, d)

    @register_jitable
    @named("candidates_64")
    def two_draws(first: Start, skip: int) -> Any:
        a, b = long_words(first, skip)
        return normal_pair(a, b)

    candidates = four_draws if bits == 32 else two_draws

    @cuda.jit
    @named(f"truncated_normal_groups_{bits}")
    def groups(first: Start, scale: Any, shift: Any, out: Array) -> None:
        """As the plain kernel, but Philox runs once for each counter, and not for each word."""
        for start in range(group * cuda.grid(1), out.size, group * cuda.gridsize(1)):
            at, end, skip = start, min(start + group, out.size), start * COUNTERS_PER_TRUNCATED_DRAW
            while at < end:
                for draw in candidates(first, skip):
                    if at < end and abs(draw) < CUT_OFF:
                        out[at] = multiply_add(draw, scale, shift)
                        at += 1
                skip += 1

    return groups


@CUDA.tuned_maker("uniform", "uniform_integers", "normal", "truncated_normal")
def _in_fours(op: Any, dtype: np.dtype) -> Variant:
    bits, _, fraction, normal_pair, judged_pair = WIDTHS[dtype.itemsize]
    four_words = four_short if bits == 32 else four_long
    kernel = {
        "uniform": lambda: _uniform(bits, four_words, fraction),
        "uniform_integers": lambda: _integers(bits, four_words),
        "normal": lambda: _normal(bits, four_words, normal_pair),
        "truncated_normal": lambda: _truncated(bits, judged_pair),
    }[op.id]()

    def run(key: Any, lane: Any, counter: Any, *others: Any) -> None:
        launch_fours(kernel, others[-1].size, Start(key, lane, counter), *others)

    return Variant(run, [kernel])
