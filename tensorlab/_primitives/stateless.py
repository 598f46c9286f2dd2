"""Random draws whose place in Philox's sequence is an input, and not a hidden stream.

That input is a *state*, three int64: the low and high halves of the counter, and the key. The
kernels are those of ``random.py``.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_sizes
from tensorlab._core.shape import Shape, compatible
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.shared.distributions import COUNTERS_PER_TRUNCATED_DRAW
from tensorlab._kernels.shared.philox import philox
from tensorlab._kernels.storage import WORDS
from tensorlab._kernels.streams import COUNTERS_PER_ELEMENT
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.indices import check_indices
from tensorlab._primitives.joining import CONCAT
from tensorlab._primitives.random import (
    NORMAL,
    TRUNCATED_NORMAL,
    UNIFORM,
    UNIFORM_INTEGERS,
    span_and_low,
)
from tensorlab._primitives.shape_checks import FEW_INTEGERS

WRAP = 2**64
SEED_KEY = np.uint64(0x02461E29_3EC8F720)  # TensorFlow's key for scrambling a pair of seeds.


def _check_state(state: TensorBase) -> None:
    if not compatible(state._shape, (3,)):
        raise invalid(f"A generator's state is three integers, and this has shape {state.shape}.")


def _from_state(on: Target, out: Layout, *constants: Any, stride: int = 1) -> Run:
    """``run(state, *arguments)``. Each 16 bytes of ``out`` own ``stride`` counters."""
    launch, group = on.launcher(out, *constants), 16 // out.dtype.itemsize

    def run(state: Any, *arguments: Any) -> Any:
        counter, lane, key = on.to_host(state).view(np.uint64)
        groups = -((int(counter) - WRAP) // stride)
        if groups * group >= out.size:
            return launch(key, lane, counter, *arguments)
        # A kernel counts in the low half alone, so where that wraps round a second one goes on.
        parts = [Layout((size,), out.dtype) for size in (groups * group, out.size - groups * group)]
        later = (
            np.uint64((int(lane) + 1) % WRAP),
            np.uint64((int(counter) + groups * stride) % WRAP),
        )
        head = on.launcher(parts[0], *constants)(key, lane, counter, *arguments)
        tail = on.launcher(parts[1], *constants)(key, *later, *arguments)
        return on.plan(CONCAT, Layout((out.size,), out.dtype), *parts, axis=0)(head, tail)

    return run


def _stateless(op: Op, plan: Callable[..., Run]) -> Op:
    def rule(state: TensorBase, *inputs: TensorBase, **settings: Any) -> Spec:
        _check_state(state)
        return op.rule(*inputs, **settings)

    return replace(op, node=f"stateless_{op.node}", rule=rule, plan=plan)


def _plan_floats(on: Target, out: Layout, state: Layout, scale: Any, shift: Any, **_: Any) -> Run:
    rejects = on.op.id == TRUNCATED_NORMAL.id
    stride = 16 // out.dtype.itemsize * COUNTERS_PER_TRUNCATED_DRAW if rejects else 1
    return _from_state(on, out, out.dtype.type(scale), out.dtype.type(shift), stride=stride)


def _plan_integers(on: Target, out: Layout, *inputs: Layout, **_: Any) -> Run:
    draw = _from_state(on, Layout(out.shape, WORDS[out.dtype.itemsize]))
    return lambda state, *ends: draw(state, *span_and_low(on, out, *ends)).view(out.dtype)


def _bits_rule(state: TensorBase, sizes: Shape, of: DType) -> Spec:
    _check_state(state)
    return checked_sizes("uniform", sizes), of


def _plan_bits(on: Target, out: Layout, state: Layout, **_: Any) -> Run:
    """Whole words of the stream, one or two to an element."""
    words = Layout((out.size * out.dtype.itemsize // 4,), WORDS[4])
    draw = _from_state(on, words, np.uint64(2**32), np.uint32(0))
    return lambda state: draw(state).view(out.dtype)


STATELESS = {op: _stateless(op, _plan_floats) for op in (UNIFORM, NORMAL, TRUNCATED_NORMAL)}
STATELESS[UNIFORM_INTEGERS] = _stateless(UNIFORM_INTEGERS, _plan_integers)
RANDOM_BITS = replace(STATELESS[UNIFORM_INTEGERS], rule=_bits_rule, plan=_plan_bits)


def _seed_rule(seed: TensorBase) -> Spec:
    check_indices("A stateless op", seed, "seed")
    if not compatible(seed._shape, (2,)):
        raise invalid(
            f"A stateless op's seed is two integers, as in seed=[1, 2]; got shape {seed.shape}."
        )
    return (3,), dtypes.int64


@cached
@njit(nogil=True)
def scramble(seed: Array, state: Array) -> None:
    """Philox itself makes the key and the counter, so that similar seeds give unlike numbers."""
    key, lane = philox(SEED_KEY, np.uint64(seed[1]), np.uint64(seed[0]))
    state[0], state[1], state[2] = 0, lane, key


def _plan_seed(on: Target, out: Layout, seed: Layout) -> Run:
    def run(seed: Array) -> Array:
        state = np.empty(3, np.uint64)
        scramble(seed.astype(np.int64).view(np.uint64), state)
        return state.view(np.int64)

    return run


def _skip_rule(state: TensorBase, count: TensorBase) -> Spec:
    _check_state(state)
    if count._shape:
        raise invalid(f"skip takes one integer, and got shape {count.shape}.")
    return (3,), dtypes.int64


def _plan_skip(on: Target, out: Layout, state: Layout, count: Layout) -> Run:
    def run(state: Array, count: Array) -> Array:
        counters = count.item() * COUNTERS_PER_ELEMENT % WRAP
        carry = (state.item(0) % WRAP + counters) // WRAP
        return np.array([counters, carry, 0], np.uint64).view(np.int64)

    return run


_ON_HOST: dict[str, Any] = {"no_kernel": FEW_INTEGERS, "on_host": "It is a few integers."}
STATE_OF_SEED = Op("state_of_seed", "GetKeyCounter", Kind.OTHER, _seed_rule, _plan_seed, **_ON_HOST)
# What to add to a state, to pass over a count of elements.
SKIP_DISTANCE = Op("skip_distance", "RngSkip", Kind.OTHER, _skip_rule, _plan_skip, **_ON_HOST)
