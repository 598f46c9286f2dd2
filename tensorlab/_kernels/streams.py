"""A random op's place in Philox's sequence."""

import os
import threading
from typing import NamedTuple

import numpy as np

# Each call sets aside this many counters for every element, far more than it uses.
COUNTERS_PER_ELEMENT = 256

_lock: threading.Lock


def _renew_lock() -> None:
    global _lock
    _lock = threading.Lock()


_renew_lock()
if hasattr(os, "register_at_fork"):  # Another thread may have held it at the fork.
    os.register_at_fork(after_in_child=_renew_lock)


class Start(NamedTuple):
    """The arguments of ``philox`` for the first 128 bits of a draw."""

    key: np.uint64
    lane: np.uint64
    counter: np.uint64


class Stream:
    """Two seeds, and how far draws have got. With no seeds, every draw gets some from the system."""

    __slots__ = ("_counter", "_seeds")

    def __init__(self, seeds: tuple[int, int] | None) -> None:
        self._seeds, self._counter = seeds, 0

    def restarted(self) -> "Stream":
        return Stream(self._seeds)

    def reserve(self, counters: int) -> Start:
        """Take the next counters, which no other call or thread will get."""
        if self._seeds is None:
            key, lane = np.frombuffer(os.urandom(16), np.uint64)
            return Start(key, lane, np.uint64(0))
        with _lock:
            first = self._counter
            self._counter += counters
        return Start(np.uint64(self._seeds[0]), np.uint64(self._seeds[1]), np.uint64(first % 2**64))
