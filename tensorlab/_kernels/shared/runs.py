"""Moving runs of neighbouring elements between main memory and the cache."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.options import supported
from tensorlab._kernels.shared.instructions import (
    CACHE_LINE,
    copy_bytes,
    line_of,
    prefetch,
    stream_line,
)
from tensorlab._kernels.shared.tiles import unsigned

# Bytes. A result this large will have left the cache before anything reads it.
SMALLEST_STREAMED = 1 << 24
FEWEST_LINES = 2
LOOKAHEAD = 8  # Runs: about as many as are copied while one arrives from main memory.
READ_AHEAD = 64  # Cache lines. Streaming disturbs the processor's own reading ahead.
PREFETCHED_LINES = 8  # Further into a row, the processor has seen the pattern.

# These allocate nothing, and Numba's memory manager (_nrt) would count their arrays at every call.
inlined = register_jitable(**supported(forceinline=True, _nrt=False))


@inlined
def prefetch_row(x: Array, row: int) -> None:
    """Ask for a row of a matrix. A fixed count of lines leaves no loop to set up."""
    for line in range(PREFETCHED_LINES):
        if line * line_of(x) >= x.shape[1]:
            break
        prefetch(x, row * x.shape[1] + line * line_of(x))
    prefetch(x, (row + 1) * x.shape[1] - 1)  # One that starts within a line reaches one more.


@inlined
def read_ahead(source: Array, read: int, count: int, target: Array) -> None:
    """Ask for what lies some way past a run, in a buffer that is read straight through."""
    for j in range(0, count if target.nbytes >= SMALLEST_STREAMED else 0, line_of(source)):
        prefetch(source, read + j + READ_AHEAD * line_of(source))


@inlined
def _to_next_line(array: Array, position: int) -> Any:
    return -(np.int64(array.ctypes.data) + position * array.itemsize) % CACHE_LINE  # In bytes.


@inlined
def copy_run(source: Array, read: int, target: Array, write: int, count: int, stride: int) -> None:
    """``target[write : write + count] = source[read : read + count]``; the next run is ``stride`` on.

    An ordinary write first fetches the cache line that it is about to replace. Streaming skips that
    fetch, but only whole lines can be streamed.
    """
    line = line_of(source)
    size, gap = CACHE_LINE // line, _to_next_line(target, write)
    if count:  # No code comes of this, but with bounds checks on it checks the whole run.
        _ = source[unsigned(read)], source[unsigned(read + count - 1)]
        _ = target[unsigned(write)], target[unsigned(write + count - 1)]
    if target.nbytes < SMALLEST_STREAMED or count < FEWEST_LINES * line or gap % size:
        copy_bytes(source, read, target, write, count * size)
        return
    for edge in (write + LOOKAHEAD * stride, write + LOOKAHEAD * stride + count):
        if _to_next_line(target, edge):  # A later run will write only part of this line.
            prefetch(target, edge)
    first = gap // size
    last = count - (count - first) % line
    for j in range(first):
        target[unsigned(write + j)] = source[unsigned(read + j)]
    for j in range(first, last, line):
        stream_line(source, read + j, target, write + j)
    for j in range(last, count):
        target[unsigned(write + j)] = source[unsigned(read + j)]
