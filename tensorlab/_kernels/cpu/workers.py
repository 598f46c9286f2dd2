"""Handing part of a job to another thread, and getting its result back, in a few microseconds.

A sleeping thread takes longer to wake than many ops take to run. So a thread with nothing to do
first watches a counter for a moment, without the GIL, and sleeps only if that stands still. The
counters are only hints: the locks alone decide who runs a part and when it is done.

Only plain locks and ``SimpleQueue`` are used, which are written in C. A Ctrl-C inside the Python of
``ThreadPoolExecutor``, ``Future`` or ``Queue`` can leave their lock held for good.
"""

import _thread
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import numba
import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.shared.instructions import give_way, peek

# Cells of a worker's counters, a cache line or two apart.
OFFERS, ROUNDS, UNWATCHED = 0, 16, 32
# In looks at a counter, of which a microsecond holds two or three thousand.
SPINS = 0 if numba.config.DISABLE_JIT else 600_000
SPINS_IN_A_ROW = 2048  # Then a thread of BLAS, which also waits by giving way, may have the core.
EXTRA_SPINS = 0 if numba.config.DISABLE_JIT else 14_000


@cached
@njit(nogil=True)
def watch(counters: Array, own: int, other: int, seen: int, spins: int, extra_spins: int) -> bool:
    """Raise one counter, then wait for the other to move on from ``seen``. Say whether it did."""
    counters[own] += 1
    for spin in range(spins):
        if spin % SPINS_IN_A_ROW == SPINS_IN_A_ROW - 1:
            give_way()
        if peek(counters, other) != seen:
            for _ in range(extra_spins):  # Asking for the GIL while it is held would mean sleeping.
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
            watch(self.counters, UNWATCHED, ROUNDS, seen, SPINS, 0)
        self._unfinished.acquire()
        if self._error is not None:
            raise self._error
        return self._result


class Worker:
    """One thread of the pool, and its queue. The thread starts with the first offer."""

    def __init__(self) -> None:
        self._counters = np.zeros(UNWATCHED + 1, np.int64)
        self._parts: SimpleQueue[Part] = SimpleQueue()
        self._threads: list[threading.Thread] = []  # More than one, if first offers came together.
        self._stopped = False

    def offer(self, part: Part) -> None:
        part.counters = self._counters
        if not self._threads and not self._stopped:
            self._start()
        if self._threads:
            self._parts.put(part)
            self._counters[OFFERS] += 1

    def stop(self) -> None:
        """Wait for the thread to end. From now on, whoever offers a part also runs it."""
        threads, self._threads, self._stopped = self._threads, [], True
        self._parts.put(Part(int, ()))  # Nothing to do, but it wakes a thread.
        for thread in threads:
            thread.join()

    def _start(self) -> None:
        # It compiles here, so that no fork can find another thread holding the compiler's lock.
        watch(self._counters, UNWATCHED, OFFERS, 0, 0, 0)
        tried: SimpleQueue[None] = SimpleQueue()

        def start() -> None:
            thread = threading.Thread(target=self._serve, name="tensorlab", daemon=True)
            with suppress(RuntimeError):  # The system has no thread to give.
                thread.start()
                self._threads.append(thread)
            tried.put(None)

        # Thread.start takes locks in Python too, so it is called where no Ctrl-C can reach it.
        with suppress(RuntimeError):
            _thread.start_new_thread(start, ())
            tried.get()

    def _serve(self) -> None:
        while not self._stopped:
            self._parts.get().attempt()
            seen = self._counters.item(OFFERS)
            if self._parts.empty():
                watch(self._counters, ROUNDS, OFFERS, seen, SPINS, EXTRA_SPINS)
        self._parts.put(Part(int, ()))  # Another thread may be asleep on this queue.
