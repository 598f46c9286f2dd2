"""Shuffles that follow Python's ``random`` module, so that ``random.seed`` repeats them."""

import random
from collections.abc import Iterable
from typing import Any

import numpy as np

from tensorlab._kernels import Array
from tensorlab._kernels.cpu.batching import deal


class Shuffler:
    """A private generator, begun from a seed, a saved state, or the present state of ``random``."""

    def __init__(self, start: Any = None) -> None:
        if isinstance(start, int | np.integer):
            self._generator = random.Random(int(start))
        else:
            self._generator = random.Random(0)
            self.random_state = random.getstate() if start is None else start

    @property
    def random_state(self) -> Any:
        return self._generator.getstate()

    @random_state.setter
    def random_state(self, state: Any) -> None:
        self._generator.setstate(state)

    def __call__(self, items: Iterable[Any]) -> list[Any]:
        listed = list(items)
        return self._generator.sample(listed, len(listed))

    def permutation(self, count: int) -> Array:
        """What calling it on ``range(count)`` gives, without a Python call for each element."""
        pool, order, dealt = np.arange(count), np.empty(count, np.int64), 0
        # Each element takes at least one word, so no round draws a word too many.
        while left := count - dealt:
            bits = self._generator.getrandbits(32 * left).to_bytes(4 * left, "little")
            dealt = deal(np.frombuffer(bits, "<u4"), pool, dealt, order)
        return order
