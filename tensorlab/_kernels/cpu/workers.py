"""Handing part of a job to another thread, and getting its result back, in a few microseconds.

A sleeping thread takes longer to wake than many ops take to run. So a thread with nothing to do
first watches a counter for a moment, without the GIL, and sleeps only if that stands still. The
counters are only hints: the locks alone decide who runs a part and when it is done.
"""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.shared.instructions import peek

# Cells of a worker's counters, a cache line or two apart.
OFFERS, ROUNDS, UNWATCHED = 0, 16, 32
# In looks at a counter, of which a microsecond holds two or three thousand.
PATIENCE = 0 if numba.config.DISABLE_JIT else 600_000
GRACE = 0 if numba.config.DISABLE_JIT else 8_000


@cached
@njit(nogil=True)
def watch(counters: Array, own: int, other: int, seen: int, patience: int, grace: int) -> bool:
    """Raise one counter, then wait for the other to move on from ``seen``. Say whether it did."""
    counters[own] += 1
    for _ in range(patience):
        if peek(counters, other) != seen:
            for _ in range(grace):  # Asking for the GIL while it is held would mean sleeping.
                peek(counters, other)
            return True
    return False


class Part:
    """A call that is made once, by whichever thread gets to it first."""

    __slots__ = ("_arguments", "_claim", "_error", "_kernel", "_result", "_unfinished", "counters")
    counters: Array  # Of the worker that it was offered to.

    def __init__(self, kernel: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._kernel, self._arguments = kernel, arguments
        self._claim, self._unfinished = threading.Lock(), threading.Lock()
        self._error: BaseException | None = None
        self._unfinished.acquire()

    def attempt(self) -> None:
        if self._claim.acquire(False):
            try:
                self._result = self._kernel(*self._arguments)
            except BaseException as error:
                self._error = error
            finally:
                # They hold arrays, and a worker's queue may still hold this part.
                del self._kernel, self._arguments
                self._unfinished.release()

    def result(self) -> Any:
        seen = self.counters.item(ROUNDS)
        if self._unfinished.locked():
            watch(self.counters, UNWATCHED, ROUNDS, seen, PATIENCE, 0)
        self._unfinished.acquire()
        if self._error is not None:
            raise self._error
        return self._result


class Worker:
    """A queue of parts, which one of the pool's threads serves for as long as they keep coming."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool, self._counters = pool, np.zeros(UNWATCHED + 1, np.int64)
        self._parts: deque[Part] = deque()
        self._shift: Future[None] | None = None
        self._serving = False  # Quicker to read than the shift's state.

    def offer(self, part: Part) -> None:
        part.counters = self._counters
        self._parts.append(part)
        if not self._serving and (self._shift is None or self._shift.done()):
            # It compiles here, so that no fork can find another thread holding the compiler's lock.
            watch(self._counters, UNWATCHED, OFFERS, 0, 0, 0)
            with suppress(RuntimeError):  # The interpreter is shutting down, and the pool with it.
                self._shift = self._pool.submit(self._serve)
        self._counters[OFFERS] += 1

    def _serve(self) -> None:
        called = self._serving = True
        while called or self._parts:
            seen = self._counters.item(OFFERS)
            while self._parts:
                self._parts.popleft().attempt()
            called = watch(self._counters, ROUNDS, OFFERS, seen, PATIENCE, GRACE)
        self._serving = False
