"""Cheap elementwise loops whose result is too large for the cache.

Each works out a short run in scratch memory and streams it to ``out``. That spares reading the
result's memory before writing it, which is a third of all the traffic for ``-x``.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.shared import runs
from tensorlab._kernels.shared.runs import copy_run, read_ahead
from tensorlab._kernels.shared.tiles import extent, place, unsigned

Scalar = Callable[..., Any]

RUN = 128  # Elements. Runs end at multiples of this, and so fill whole cache lines.


def is_streamed(out: Array, width: int) -> bool:
    """It takes twice the size that a move does: the next op of a chain reads the result at once."""
    return out.nbytes >= 2 * runs.SMALLEST_STREAMED and width >= 2 * RUN


def streamed_each(function: Scalar) -> Scalar:
    @cached
    @njit(nogil=True, error_model="numpy", _nrt=True)
    @named(f"{function.__name__}_streamed")
    def streamed(start: int, stop: int, x: Array, out: Array) -> None:
        """Apply ``function`` along the flat buffer, a run at a time."""
        scratch = np.empty(RUN, out.dtype)
        while start < stop:
            count = min(RUN - start % RUN, stop - start)
            read_ahead(x, start, count, out)
            for j in range(count):
                scratch[j] = function(x[unsigned(start + j)])
            copy_run(scratch, 0, out, start, count, RUN)
            start += count

    return streamed


def streamed_broadcast(function: Scalar, strides: Sizes) -> Scalar:
    """A kernel for only these strides along a row of the result, ``x`` and ``y``."""
    _, x_along, y_along = strides

    @cached
    @njit(nogil=True, error_model="numpy", _nrt=True)
    @named(f"{function.__name__}_streamed", f"_{x_along}{y_along}")
    def streamed(start: int, stop: int, plan: Array, x: Array, y: Array, out: Array) -> None:
        """Combine ``x`` and ``y`` with broadcasting, a run of each row at a time."""
        scratch = np.empty(RUN, out.dtype)
        for tile in range(start, stop):
            height, width = extent(plan, tile)
            out_at, out_down, _ = place(plan, tile, 0)
            x_at, x_down, _ = place(plan, tile, 1)
            y_at, y_down, _ = place(plan, tile, 2)
            for i in range(height):
                write, done = out_at + i * out_down, 0
                while done < width:
                    count = min(RUN - (write + done) % RUN, width - done)
                    read_ahead(x, x_at + i * x_down + done, count * x_along, out)
                    read_ahead(y, y_at + i * y_down + done, count * y_along, out)
                    for j in range(count):
                        left = x[unsigned(x_at + i * x_down + (done + j) * x_along)]
                        right = y[unsigned(y_at + i * y_down + (done + j) * y_along)]
                        scratch[j] = function(left, right)
                    copy_run(scratch, 0, out, write + done, count, RUN)
                    done += count

    return streamed
