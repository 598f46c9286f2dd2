"""From one dtype to another."""

from functools import partial
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.elementwise import each_of
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.threads import divided, split
from tensorlab._kernels.options import LongLoopCompiler
from tensorlab._kernels.registry import CPU, Flat, Prepared
from tensorlab._kernels.shared.halves import from_half, to_half
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import HALF, SINGLE, words
from tensorlab._kernels.target import PLAIN_UP_TO


@partial(cached, compiler=LongLoopCompiler)
@njit(nogil=True)
def truncate(start: int, stop: int, x: Array, lowest: Any, highest: Any, out: Array) -> None:
    """Floats to integers: drop the fraction, stop at the ends of the range, and make NaN 0."""
    low, high = x.dtype.type(lowest), x.dtype.type(highest)
    for i in range(start, stop):
        value = x[unsigned(i)]
        whole = out.dtype.type(value if (low < value) & (value < high) else x.dtype.type(0))
        out[unsigned(i)] = highest if value >= high else lowest if value <= low else whole


@cached
@njit(nogil=True)
def convert(start: int, stop: int, x: Array, lowest: Any, highest: Any, out: Array) -> None:
    """Any other cast is what a store does."""
    for i in range(start, stop):
        out[unsigned(i)] = x[unsigned(i)]


_FROM_HALF, _TO_HALF = (each_of(each, is_series=True) for each in (from_half, to_half))


@np.errstate(all="ignore")
def converted(x: Array, dtype: np.dtype) -> Array:
    """NumPy's own loops between float16 and float32 take one element at a time."""
    if x.size <= PLAIN_UP_TO or {x.dtype, dtype} != {HALF, SINGLE}:
        return (x if dtype.kind in "cb" else x.real).astype(dtype)
    out = empty(x.shape, dtype)
    if dtype == HALF:
        split(_TO_HALF, x.size, x.size, x.ravel(), words(out))
    else:
        split(_FROM_HALF, x.size, x.size, words(x), out.ravel())
    return out


def copied(x: Array, dtype: np.dtype) -> Array:
    """A large copy is made on all threads, and starts on a cache line, as then its rows may."""
    out = empty(x.shape, dtype)

    @np.errstate(all="ignore")
    def copy_rows(start: int, stop: int) -> None:
        rows = np.s_[start:stop] if x.ndim else ...
        np.copyto(out[rows], x[rows], "unsafe")

    split(copy_rows, len(x) if x.ndim else 1, x.size // 4)
    return out


@CPU.tuned("cast", loops=[truncate, convert, _FROM_HALF, _TO_HALF], library="NumPy, to float16")
@Prepared
def cast(x: Array, clamp: bool, lowest: Any, highest: Any, out: Array) -> Any:
    if out.dtype == HALF:
        return lambda x, *others: converted(x, HALF)
    kernel = truncate if clamp else convert
    run = divided(kernel, out.size, out.size, x, lowest, highest, out)
    return Flat(run, 1, lambda x, out: (x, lowest, highest, out))
