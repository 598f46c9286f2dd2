"""Sharing one kernel's range among threads.

Numba's own ``parallel=True`` is avoided: one of its threading layers kills forked children, and
another aborts when two Python threads call at once. A ``nogil`` kernel on a plain pool survives both.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar

import numba

Result = TypeVar("Result")

# Read from the configuration, because numba.get_num_threads() would start a threading layer.
THREADS: int = numba.config.NUMBA_NUM_THREADS
# Waking a thread takes about as long as moving this many elements.
WORK_PER_THREAD = 1 << 17

_pool: ThreadPoolExecutor


def _renew_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max(THREADS - 1, 1), thread_name_prefix="tensorlab")


_renew_pool()
if hasattr(os, "register_at_fork"):  # A forked child inherits the pool, but not its threads.
    os.register_at_fork(after_in_child=_renew_pool)


def thread_count(work: int) -> int:
    """How many threads are worth waking to handle ``work`` elements."""
    return max(1, min(THREADS, work // WORK_PER_THREAD))


def split(kernel: Callable[..., Result], count: int, work: int, *arguments: Any) -> list[Result]:
    """Run ``kernel(start, stop, *arguments)`` over ``0:count``; return each part's result in order.

    ``work`` is the whole job's cost, in elements moved. No result may depend on where the cuts fall.
    """
    if work < 2 * WORK_PER_THREAD or count < 2:
        return [kernel(0, count, *arguments)]
    parts = min(thread_count(work), count)
    first, *others = pairwise(count * part // parts for part in range(parts + 1))
    offers = [_offer(kernel, *span, *arguments) for span in others]
    results = [kernel(*first, *arguments)]
    for span, offer in zip(others, offers, strict=True):
        # A part that no thread has begun is done here, rather than waited for.
        if offer is None or offer.cancel():
            results.append(kernel(*span, *arguments))
        else:
            results.append(offer.result())
    return results


def _offer(kernel: Callable[..., Result], *arguments: Any) -> Future[Result] | None:
    try:
        return _pool.submit(kernel, *arguments)
    except RuntimeError:  # The interpreter is shutting down, and the pool with it.
        return None
