"""Random numbers. A thread works out the counters for its own four elements, so none waits."""

from typing import Any

import numpy as np
from numba import cuda
from numba.extending import overload, register_jitable

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import named
from tensorlab._kernels.cpu.random import integer_range
from tensorlab._kernels.cpu.storage import HALF, SINGLE
from tensorlab._kernels.cuda import elementwise
from tensorlab._kernels.cuda.access import Four, store_four
from tensorlab._kernels.cuda.constants import Launcher, as_dtype
from tensorlab._kernels.cuda.memory import CardArray, empty, from_host, words
from tensorlab._kernels.cuda.numbers import Scalar, rounded_product, rounded_sum
from tensorlab._kernels.cuda.runtime import launch_fours
from tensorlab._kernels.shared.distributions import (
    COUNTERS_PER_TRUNCATED_DRAW,
    CUT_OFF,
    careful_pair_32,
    multiply_add,
    near_cut_off,
    normal_pair_32,
    normal_pair_64,
    uniform_32,
    uniform_64,
)
from tensorlab._kernels.shared.philox import HALF as SHIFT
from tensorlab._kernels.shared.philox import LOW, philox
from tensorlab._kernels.streams import COUNTERS_PER_ELEMENT, Start, Stream


@overload(multiply_add, target="cuda")
def _never_fused(x, y, z):  # type: ignore[no-untyped-def]
    return lambda x, y, z: rounded_sum(rounded_product(x, y), z)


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


@register_jitable
def judged_pair(first: Any, second: Any) -> tuple[Any, Any]:
    x, y = normal_pair_32(first, second)
    return careful_pair_32(first, second) if near_cut_off(x) or near_cut_off(y) else (x, y)


@register_jitable
def candidates_32(first: Start, skip: int) -> Four:
    a, b, c, d = four_short(first, skip)
    return judged_pair(a, b) + judged_pair(c, d)


@register_jitable
def candidates_64(first: Start, skip: int) -> tuple[Any, Any]:
    low, high = long_words(first, skip)
    return normal_pair_64(low, high)


def _truncated(bits: int, candidates: Scalar) -> Any:
    group = 128 // bits  # The elements that share a run of counters.

    @cuda.jit
    @named(f"truncated_normal_groups_{bits}")
    def groups(first: Start, scale: Any, shift: Any, out: Array) -> None:
        """Draw until the thread's group of elements is full of draws inside the cut-off."""
        for start in range(group * cuda.grid(1), out.size, group * cuda.gridsize(1)):
            at, end, skip = start, min(start + group, out.size), start * COUNTERS_PER_TRUNCATED_DRAW
            while at < end:
                for draw in candidates(first, skip):
                    if at < end and abs(draw) < CUT_OFF:
                        out[at] = multiply_add(draw, scale, shift)
                        at += 1
                skip += 1

    return groups


def _launcher(name: str, single: Any, double: Any) -> Launcher:
    def draw(shape: Sizes, dtype: np.dtype, stream: Stream, scale: Any, shift: Any) -> CardArray:
        out, kernel = empty(shape, dtype), single if dtype == SINGLE else double
        first = stream.reserve(out.size * COUNTERS_PER_ELEMENT)
        launch_fours(kernel, out.size, first, dtype.type(scale), dtype.type(shift), out.ravel())
        return out

    def halves(shape: Sizes, stream: Stream, scale: float, shift: float) -> CardArray:
        """float16 goes through float32, and rounds after every step."""
        # A float16 fraction is the low 10 bits of the word, where float32's is the low 23.
        draws = draw(shape, SINGLE, stream, 2**13 if name == "uniform" else 1, 0)
        if name == "uniform":
            draws = elementwise.floormod(shape, SINGLE, draws, from_host(np.ones((), SINGLE)))
        with np.errstate(over="ignore"):
            factor, term = (from_host(np.array(each, HALF)) for each in (scale, shift))
        scaled = elementwise.multiply(shape, HALF, as_dtype(draws, HALF), factor)
        return elementwise.add(shape, HALF, scaled, term)

    @named(name)
    def launcher(
        shape: Sizes, dtype: np.dtype, stream: Stream, scale: float, shift: float, **_: Any
    ) -> CardArray:
        if dtype == HALF:
            return halves(shape, stream, scale, shift)
        return draw(shape, dtype, stream, scale, shift)

    return launcher


uniform = _launcher(
    "uniform", _uniform(32, four_short, uniform_32), _uniform(64, four_long, uniform_64)
)
normal = _launcher(
    "normal", _normal(32, four_short, normal_pair_32), _normal(64, four_long, normal_pair_64)
)
truncated_normal = _launcher(
    "truncated_normal", _truncated(32, candidates_32), _truncated(64, candidates_64)
)
integer_fours_32, integer_fours_64 = _integers(32, four_short), _integers(64, four_long)


def uniform_integers(
    shape: Sizes, dtype: np.dtype, minval: CardArray, maxval: CardArray, stream: Stream, **_: Any
) -> CardArray:
    out = empty(shape, dtype)
    span, low = integer_range(out.size, int(minval.to_host()), int(maxval.to_host()), dtype)
    first, target = stream.reserve(out.size * COUNTERS_PER_ELEMENT), words(out)
    kernel, word = integer_fours_32 if dtype.itemsize == 4 else integer_fours_64, target.dtype.type
    launch_fours(kernel, out.size, first, word(span), word(low), target)
    return out
