"""Matrix products by BLAS, on our threads.

After each product OpenBLAS's own threads spin for a tenth of a second, and keep the cores from ours.
So it is held to one thread meanwhile, and each of ours gives it a block of the result.
"""

import ctypes
import math
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from tensorlab._kernels import Array
from tensorlab._kernels.cpu.threads import split, thread_count

PRODUCTS_PER_MOVE = 8  # BLAS does about this many in the time that moving an element takes.
FEWEST_THREADED = 1 << 18  # Products. With fewer, OpenBLAS keeps to one thread by itself.
OWN_THREADS = 1  # One way to build OpenBLAS. With OpenMP, each thread has its own count.

_matmul = np.errstate(all="ignore")(np.matmul)


@cache
def _thread_setting() -> tuple[Any, Any] | None:
    """The functions that get and set OpenBLAS's count of threads. None if NumPy has another BLAS."""
    library = ctypes.PyDLL(np._core._multiarray_umath.__file__)  # type: ignore[attr-defined]
    for prefix, suffix in product(("scipy_", ""), ("64_", "")):
        names = "get_parallel", "get_num_threads", "set_num_threads"
        kind, get, put = (getattr(library, f"{prefix}openblas_{x}{suffix}", None) for x in names)
        if kind and kind() == OWN_THREADS:
            return get, put
    return None


def _cuts(size: int, parts: int) -> list[slice]:
    return [slice(size * part // parts, size * (part + 1) // parts) for part in range(parts)]


def _blocks(shape: tuple[int, ...], count: int) -> list[tuple[slice, slice]]:
    """As square as can be, since each block packs its own rows and columns before it multiplies."""
    rows, columns = shape[-2:]
    divisors = (each for each in range(1, count + 1) if count % each == 0)
    down = min(divisors, key=lambda each: rows / each + columns * each / count)
    return list(product(_cuts(rows, down), _cuts(columns, count // down)))


def _multiply_blocks(start: int, stop: int, calls: list[Any]) -> None:
    for call in calls[start:stop]:
        _matmul(*call)


def multiplier(inner: int, shape: tuple[int, ...]) -> Callable[[Array, Array, Array], Any]:
    """``multiply(a, b, out)``, for a result of this shape."""
    products, setting = inner * math.prod(shape), _thread_setting()
    if setting is None or products < FEWEST_THREADED:
        return _matmul
    # A thin product waits on memory, and not on arithmetic.
    work = max(products // PRODUCTS_PER_MOVE, products // min(shape[-2:]))
    (get_threads, set_threads), blocks = setting, _blocks(shape, thread_count(work))

    def multiply(a: Array, b: Array, out: Array) -> None:
        if a.strides == b.mT.strides and a.shape == b.mT.shape and np.may_share_memory(a, b):
            _matmul(a, b, out)  # Of a matrix times its transpose, NumPy works out only half.
            return
        calls = [(a[..., i, :], b[..., j], out[..., i, j]) for i, j in blocks]
        threads = get_threads()
        if threads == 1:  # Perhaps for another thread's product, which will put it back.
            split(_multiply_blocks, len(calls), work, calls)
            return
        try:
            set_threads(1)
            split(_multiply_blocks, len(calls), work, calls)
        finally:
            set_threads(threads)

    return multiply
