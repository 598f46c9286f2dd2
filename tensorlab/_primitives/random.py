"""Random numbers. Each element follows from its position in Philox's stream, and from nothing else."""

from typing import Any

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import invalid, invalid_dtype
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_sizes
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.distributions import COUNTERS_PER_TRUNCATED_DRAW, CUT_OFF, WIDTHS
from tensorlab._kernels.shared.philox import word_32
from tensorlab._kernels.storage import WORDS
from tensorlab._kernels.streams import COUNTERS_PER_ELEMENT, Stream
from tensorlab._kernels.target import Layout, Run, Target


@CPU.plain_maker("uniform")
def _uniform_kernel(op: Op, dtype: np.dtype) -> Any:
    bits, word, fraction, *_ = WIDTHS[dtype.itemsize]

    @cached
    @njit(nogil=True)
    @named("uniform", f"_{bits}")
    def kernel(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Array) -> None:
        """Each word of the stream becomes a fraction, which is stretched over the range."""
        for i in range(out.size):
            out[i] = fraction(word(key, lane, counter, i)) * scale + shift

    return kernel


@CPU.plain_maker("uniform_integers")
def _integers_kernel(op: Op, dtype: np.dtype) -> Any:
    bits, word, *_ = WIDTHS[dtype.itemsize]

    @cached
    @njit(nogil=True)
    @named("uniform_integers", f"_{bits}")
    def kernel(key: Any, lane: Any, counter: Any, span: Any, low: Any, out: Array) -> None:
        """Each word's remainder by the length of the range. All is unsigned, and wraps."""
        for i in range(out.size):
            out[i] = word(key, lane, counter, i) % span + low

    return kernel


@CPU.plain_maker("normal")
def _normal_kernel(op: Op, dtype: np.dtype) -> Any:
    bits, word, _, normal_pair, _ = WIDTHS[dtype.itemsize]

    @cached
    @njit(nogil=True)
    @named("normal", f"_{bits}")
    def kernel(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Array) -> None:
        """Each two words of the stream become two draws, which are scaled and shifted."""
        for i in range(0, out.size, 2):
            x, y = normal_pair(word(key, lane, counter, i), word(key, lane, counter, i + 1))
            out[i] = x * scale + shift
            if i + 1 < out.size:
                out[i + 1] = y * scale + shift

    return kernel


@CPU.plain_maker("truncated_normal")
def _truncated_kernel(op: Op, dtype: np.dtype) -> Any:
    bits, word, _, _, normal_pair = WIDTHS[dtype.itemsize]

    @cached
    @njit(nogil=True)
    @named("truncated_normal", f"_{bits}")
    def kernel(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Array) -> None:
        """Each group of elements has its own counters, and draws until it is full of good ones."""
        group = 16 // out.itemsize
        for first in range(0, out.size, group):
            own = counter + np.uint64(first * COUNTERS_PER_TRUNCATED_DRAW)
            at, end, i = first, min(first + group, out.size), 0
            while at < end:
                for draw in normal_pair(word(key, lane, own, i), word(key, lane, own, i + 1)):
                    if at < end and abs(draw) < CUT_OFF:
                        out[at] = draw * scale + shift
                        at += 1
                i += 2

    return kernel


def _plan_draws(on: Target, out: Layout, stream: Stream, scale: Any, shift: Any, **_: Any) -> Run:
    launch = on.launcher(out, out.dtype.type(scale), out.dtype.type(shift))
    counters = out.size * COUNTERS_PER_ELEMENT
    return lambda: launch(*stream.reserve(counters))


def _distribution(name: str, node: str) -> Op:
    """An op with no inputs. It multiplies each draw by ``scale``, then adds ``shift``."""

    def rule(sizes: Shape, of: DType, **_: Any) -> Spec:
        if not of.is_floating:
            raise invalid_dtype(
                f"{name} draws floats, and got dtype={of.name}. Draw in tl.float32, then tl.cast."
            )
        return checked_sizes(name, sizes), of

    return Op(name, node, Kind.RANDOM, rule, _plan_draws)


UNIFORM = _distribution("uniform", "random_uniform")
NORMAL = _distribution("normal", "random_normal")
TRUNCATED_NORMAL = _distribution("truncated_normal", "truncated_normal")


def _integers_rule(minval: TensorBase, maxval: TensorBase, sizes: Shape, **_: Any) -> Spec:
    if minval._shape or maxval._shape:
        raise invalid(
            f"uniform draws integers from one range, and got a minval of shape {minval.shape} and "
            f"a maxval of shape {maxval.shape}. Give two scalars, or draw floats and cast them."
        )
    return checked_sizes("uniform", sizes), minval._dtype


def span_and_low(on: Target, out: Layout, minval: Any, maxval: Any) -> tuple[Any, Any]:
    """The length and the start of a range of integers, as unsigned words."""
    word, low, high = WORDS[out.dtype.itemsize].type, int(on.scalar(minval)), int(on.scalar(maxval))
    if out.size and low >= high:
        raise Refusal(
            f"got minval {low} and maxval {high}, which leave no integer to draw. "
            "maxval itself is never drawn, so make it at least minval + 1."
        )
    return word(max(high - low, 1)), word(low % 256**out.dtype.itemsize)


def _plan_integers(on: Target, out: Layout, *ends: Layout, stream: Stream, **_: Any) -> Run:
    launch = on.launcher(Layout(out.shape, WORDS[out.dtype.itemsize]))

    def run(*ends: Any) -> Any:
        words = span_and_low(on, out, *ends)
        return launch(*stream.reserve(out.size * COUNTERS_PER_ELEMENT), *words).view(out.dtype)

    return run


UNIFORM_INTEGERS = Op(
    "uniform_integers",
    "random_uniform",
    Kind.RANDOM,
    _integers_rule,
    _plan_integers,
    name="uniform",
)


def _permutation_rule(value: TensorBase, **_: Any) -> Spec:
    return (value._shape[0] if value._shape else None,), dtypes.int64


@CPU.plain("shuffle")
@cached
@njit(nogil=True)
def shuffle_positions(key: Any, lane: Any, counter: Any, out: Array) -> None:
    """Fisher and Yates's shuffle: each position in turn swaps with itself or a later one."""
    for i in range(out.size):
        out[i] = i
    for i in range(out.size - 1):
        other = i + int(word_32(key, lane, counter, i)) % (out.size - i)
        out[i], out[other] = out[other], out[i]


def _plan_permutation(on: Target, out: Layout, value: Layout, stream: Stream) -> Run:
    launch, swaps = on.launcher(out), out.size - 1 if value.size else 0
    return lambda value: launch(*stream.reserve(-(-swaps // 4)))


PERMUTATION = Op(
    "shuffle",
    "RandomShuffle",
    Kind.RANDOM,
    _permutation_rule,
    _plan_permutation,
    on_host="Each swap depends on those before it. The rows themselves move on the GPU.",
)
