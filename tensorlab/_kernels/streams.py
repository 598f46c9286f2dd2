"""A random op's place in Philox's sequence."""

import os
import struct
import threading
from collections.abc import Callable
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


def system_seeds() -> tuple[int, int]:
    return struct.unpack("QQ", os.urandom(16))


class Stream:
    """Two seeds, and how far draws have got; or a function that gives each draw new seeds."""

    __slots__ = ("_counter", "_seeds")

    def __init__(self, seeds: tuple[int, int] | Callable[[], tuple[int, int]]) -> None:
        self._seeds, self._counter = seeds, 0

    def restarted(self) -> "Stream":
        return Stream(self._seeds)

    def reserve(self, counters: int) -> tuple[np.uint64, np.uint64, np.uint64]:
        """Take the next counters, which no other call or thread will get. It gives a ``Start``."""
        if callable(self._seeds):
            seeds, first = self._seeds(), 0
        else:
            with _lock:
                seeds, first = self._seeds, self._counter
                self._counter += counters
        return np.uint64(seeds[0]), np.uint64(seeds[1]), np.uint64(first % 2**64)
