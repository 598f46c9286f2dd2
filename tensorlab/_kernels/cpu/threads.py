"""Sharing one kernel's range among threads.

Numba's own ``parallel=True`` is avoided: one of its threading layers kills forked children, and
another aborts when two Python threads call at once. A ``nogil`` kernel on a plain pool survives both.
"""

import atexit
import os
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

from tensorlab._kernels.cpu.entry_points import entry_point
from tensorlab._kernels.cpu.workers import Part, Worker
from tensorlab._kernels.registry import Prepared

Result = TypeVar("Result")

# Read from the configuration, because numba.get_num_threads() would start a threading layer.
THREADS: int = numba.config.NUMBA_NUM_THREADS
# Waking a thread takes about as long as moving this many elements.
WORK_PER_THREAD = 1 << 17
EXP_COST = 4  # In elements moved.
PIECES_PER_THREAD = 8

_workers: list[Worker]


def _renew_workers() -> None:
    global _workers
    _workers = [Worker() for _ in range(max(THREADS - 1, 1))]


@atexit.register
def _stop_workers() -> None:
    """No thread may be inside a kernel when Python frees the machine code."""
    for worker in _workers:
        worker.stop()


_renew_workers()
if hasattr(os, "register_at_fork"):  # A forked child inherits the pool, but not its threads.
    os.register_at_fork(after_in_child=_renew_workers)


def thread_count(work: int) -> int:
    """How many threads are worth waking to handle ``work`` elements."""
    return max(1, min(THREADS, work // WORK_PER_THREAD))


def split(kernel: Callable[..., Result], count: int, work: int, *arguments: Any) -> list[Result]:
    """Run ``kernel(start, stop, *arguments)`` over ``0:count``; return each part's result in order.

    ``work`` is the whole job's cost, in elements moved. No result may depend on where the cuts fall.
    """
    if work < 2 * WORK_PER_THREAD or (shares := min(THREADS, work // WORK_PER_THREAD, count)) < 2:
        return [kernel(0, count, *arguments)]
    offered = []
    for share in range(1, shares):
        part = Part(kernel, (count * share // shares, count * (share + 1) // shares, *arguments))
        _workers[(share - 1) % len(_workers)].offer(part)
        offered.append(part)
    results = [kernel(0, count // shares, *arguments)]
    for part in offered:  # One that no thread has begun is done here, rather than waited for.
        part.attempt()
    return results + [part.result() for part in offered]


def deal(kernel: Callable[..., None], count: int, work: int, *arguments: Any) -> None:
    """Like ``split``, but threads take a piece at a time, so that none waits for a slower one."""
    pieces = min(count, work // (2 * WORK_PER_THREAD), PIECES_PER_THREAD * THREADS)
    if not 1 < THREADS < pieces:
        split(kernel, count, work, *arguments)
        return
    untaken = iter(range(pieces))

    def take_pieces(*_: int) -> None:
        for piece in untaken:
            kernel(count * piece // pieces, count * (piece + 1) // pieces, *arguments)

    split(take_pieces, THREADS, work)


def divided(
    kernel: Callable[..., None], count: int, work: int, *arguments: Any
) -> Callable[..., None]:
    """``split`` as a function of the arguments alone, for any that are like these."""
    direct = entry_point(kernel, (0, count, *arguments))
    if min(thread_count(work), count) < 2:
        return partial(direct, 0, count)

    def run(*arguments: Any) -> None:
        split(direct, count, work, *arguments)

    return run


def threaded(kernel: Callable[..., None], cost: int = 1) -> Prepared:
    """A variant that shares out the first axis of ``out``. ``cost`` is the work for each element."""

    def prepare(*arguments: Any) -> Callable[..., None]:
        work = cost * max(arguments[-1].size, arguments[0].size)
        return divided(kernel, len(arguments[-1]), work, *arguments)

    return Prepared(prepare)
