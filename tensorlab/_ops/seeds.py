"""How the global seed and an op's seed choose a stream, by TensorFlow's rules."""

import math
import operator
import random
from collections.abc import Hashable, Iterator
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from tensorlab._core.context import context
from tensorlab._core.op import composed_of
from tensorlab._kernels.interrupts import scoped
from tensorlab._kernels.streams import Stream, system_seeds

MODULUS = 2**31 - 1  # Seeds count modulo this.
DEFAULT_GLOBAL_SEED = 87654321  # Stands in where only the op has a seed.


class _Eager:
    """Everything that ``set_seed`` restarts."""

    def __init__(self, seed: float | None) -> None:
        self.seed = seed
        op_seeds = random.Random(seed)
        # For calls with no seed of their own. Each gets new seeds, and all share one plan.
        self.unseeded = Stream(
            system_seeds if seed is None else lambda: _pair(seed, op_seeds.randint(0, MODULUS))
        )
        self.streams: dict[Hashable, Stream] = {}


_eager = _Eager(None)
_op_seeds_of: WeakKeyDictionary[Any, Iterator[int]] = WeakKeyDictionary()


def _checked(seed: Any) -> Any:
    if isinstance(seed, float | np.floating) and math.isfinite(seed):
        return float(seed)  # As in TensorFlow, 1.0 is as good as 1.
    try:
        return None if seed is None else operator.index(seed)
    except TypeError:
        raise TypeError(f"A seed is one integer, such as 1234, or None; got {seed!r}.") from None


@composed_of()
def set_seed(seed: Any) -> None:
    """Set the global seed, and restart every stream. ``None`` makes draws unpredictable again.

    In a graph it sets that graph's seed, for the ops that are added afterwards.

    >>> tl.random.set_seed(1234)
    >>> print(tl.random.uniform([2]))
    tl.Tensor([0.5380393  0.36461866], shape=(2,), dtype=float32)
    """
    global _eager
    if context.graph is None:
        _eager = _Eager(_checked(seed))
    else:
        context.graph.seed = _checked(seed)  # type: ignore[attr-defined]


@scoped
def fresh_streams() -> Iterator[None]:
    """Draw as a new process would, and then carry on with the user's streams where they were."""
    global _eager
    saved, _eager = _eager, _Eager(None)
    try:
        yield
    finally:
        _eager = saved


def _pair(global_seed: float | None, op_seed: float) -> tuple[int, int]:
    key = int((DEFAULT_GLOBAL_SEED if global_seed is None else global_seed) % MODULUS)
    lane = int(op_seed % MODULUS)
    return (key, lane) if key or lane else (0, MODULUS)


def stream_for(seed: Any, *kind: Hashable) -> Stream:
    """The stream of one call. Eager calls share one if their seeds and ``kind`` are the same."""
    seed, eager = _checked(seed), _eager
    graph: Any = context.graph
    if graph is not None:
        if seed is None and graph.seed is not None:
            seed = next(_op_seeds_of.setdefault(graph, count()))
        return Stream(system_seeds if seed is None else _pair(graph.seed, seed))
    if seed is None:
        return eager.unseeded
    key = (int(seed % MODULUS), *kind)
    return eager.streams.get(key) or eager.streams.setdefault(key, Stream(_pair(eager.seed, seed)))
