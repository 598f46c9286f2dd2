"""Writing or adding rows at the places that indices name.

Each thread owns a range of the result's rows and takes its updates in the order given. So no two
threads meet in one cell, and repeated indices give the same answer on any number of threads.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Launcher, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.gathering import row_numbers
from tensorlab._kernels.cpu.memory import empty, zeros
from tensorlab._kernels.cpu.storage import moves_strings, widens_half, words
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.folding import wide
from tensorlab._kernels.indices import check_picks, check_segments, slabs_of
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.shared.updates import keep_larger, keep_smaller, replace

Scalar = Callable[..., Any]

# Every thread reads all the picks, which pays only when a row is at least this long.
SHORTEST_SHARED_ROW = 16
LONG_SUM = 1024  # From this many updates on, a float32 total could drift visibly.


def _scatter(combine: Scalar) -> Callable[[Array, Array, Array], Array]:
    @cached
    @njit(nogil=True)
    @named(f"{combine.__name__}_scattered")
    def scattered(start: int, stop: int, picks: Array, updates: Array, out: Array) -> None:
        """Combine update ``i`` into row ``picks[i]``, if that is among rows ``start:stop``."""
        for i in range(len(picks)):
            if start <= picks[i] < stop:
                row = unsigned(picks[i])
                for j in range(out.shape[1]):
                    out[row, j] = combine(out[row, j], updates[i, j])

    def run(picks: Array, updates: Array, out: Array) -> Array:
        if updates.size and out.size:
            width = updates.size // picks.size
            work = updates.size * (width >= SHORTEST_SHARED_ROW)
            source, target = updates.reshape(-1, width), out.reshape(-1, width)
            split(scattered, len(target), work, picks, source, target)
        return out

    return run


_add, _replace = _scatter(scalars.add), _scatter(replace)


def _copy(x: Array) -> Array:
    out = empty(x.shape, x.dtype)
    np.copyto(out, x)
    return out


def _sum_rows(shape: Sizes, dtype: np.dtype, picks: Array, updates: Array) -> Array:
    """Zeros with each update added to its row. A negative pick is left out."""
    if dtype.hasobject:
        out = np.full(shape, b"", object)
        if updates.size:
            rows = updates.reshape(picks.size, -1)
            np.add.at(out.reshape(-1, rows.shape[1]), picks[picks >= 0], rows[picks >= 0])
        return out
    # A few updates to a large table are not worth a second table of twice the size.
    if dtype.kind in "fc" and picks.size >= LONG_SUM and 4 * updates.size >= math.prod(shape):
        with np.errstate(over="ignore"):
            return _add(picks, updates, zeros(shape, wide(dtype))).astype(dtype, copy=False)
    return _add(picks, updates, zeros(shape, dtype))


@widens_half
def scatter_nd(
    shape: Sizes,
    dtype: np.dtype,
    indices: Array,
    updates: Array,
    sizes: Sizes,
    batch_dims: int,
    skip_bad: bool,
) -> Array:
    return _sum_rows(shape, dtype, row_numbers(indices, shape, batch_dims, skip_bad), updates)


@widens_half
def segment_sum(shape: Sizes, dtype: np.dtype, data: Array, ids: Array, count: int) -> Array:
    if data.size:
        check_segments(ids, count)
    return _sum_rows(shape, dtype, ids.ravel().astype(np.int64, copy=False), data)


@widens_half
def ungather(
    shape: Sizes,
    dtype: np.dtype,
    rows: Array,
    indices: Array,
    sizes: Sizes,
    axis: int,
    batch_dims: int,
) -> Array:
    """Add each of a gather's rows back to where it came from."""
    if not rows.size:
        return zeros(shape, dtype)
    check_picks(indices, shape, axis)
    batches, each, limit, _ = slabs_of(shape, indices.ndim, axis, batch_dims)
    first_rows = np.arange(batches * each, dtype=np.int64).reshape(batches, each, 1) * limit
    return _sum_rows(shape, dtype, (first_rows + indices.reshape(batches, 1, -1)).ravel(), rows)


@moves_strings
def scatter_update(
    shape: Sizes, dtype: np.dtype, x: Array, indices: Array, updates: Array, skip_bad: bool
) -> Array:
    picks, out = row_numbers(indices, shape, 0, skip_bad), _copy(x)
    _replace(picks, words(updates), words(out))
    return out


def _combining(name: str, scatter: Callable[[Array, Array, Array], Array]) -> Launcher:
    @widens_half
    @named(name)
    def launch(
        shape: Sizes, dtype: np.dtype, x: Array, indices: Array, updates: Array, skip_bad: bool
    ) -> Array:
        return scatter(row_numbers(indices, shape, 0, skip_bad), updates, _copy(x))

    return launch


scatter_add = _combining("scatter_add", _add)
scatter_sub = _combining("scatter_sub", _scatter(scalars.subtract))
scatter_max = _combining("scatter_max", _scatter(keep_larger))
scatter_min = _combining("scatter_min", _scatter(keep_smaller))
