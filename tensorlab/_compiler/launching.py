"""Calling a written kernel: on one thread, on several, or on a GPU."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from tensorlab._compiler.kernel_files import compiled
from tensorlab._compiler.schedule import Group, work_of
from tensorlab._core import gpu
from tensorlab._kernels import Array
from tensorlab._kernels.cpu.entry_points import entry_point
from tensorlab._kernels.cpu.threads import WORK_PER_THREAD, split
from tensorlab._kernels.shared.instructions import CACHE_LINE

MOST_BLOCKS = 8
TOTALS_SHARE = 16  # A block does at least so much work for each total that it keeps.


class Retry(Exception):
    """An op met values that it refuses. Running the ops one by one will raise its error."""


def launcher(group: Group) -> Callable[..., Any]:
    """A function of the kernel's buffers, which says whether an op refused its operands."""
    kernel, device = group.kernel, group.loops[0].device
    function = compiled(kernel.name, kernel.source)
    if device.kind == "GPU":
        return gpu.fused(device, function, kernel.turns, kernel.refuses)
    samples = [np.empty(2, slot._dtype._numpy) for slot in kernel.arguments]
    if not group.threaded:
        return entry_point(function, samples)
    (loop,), direct = group.loops, entry_point(function, (0, 0, *samples))
    totals = {kernel.arguments.index(x): ufunc for x, ufunc in loop.totals_across(0).items()}
    if totals:
        # What is added up across the outer loop is added up block by block, whatever the threads.
        largest, work = max(kernel.arguments[at].size for at in totals), work_of(loop)
        blocks = min(
            MOST_BLOCKS, kernel.turns, work // max(WORK_PER_THREAD, TOTALS_SHARE * largest)
        )
        return partial(_in_blocks, direct, kernel.turns, work, max(blocks, 1), totals)
    share = partial(split, direct, kernel.turns, work_of(loop))
    return lambda *buffers: any(share(*buffers))


def _in_blocks(
    kernel: Any, count: int, work: int, blocks: int, totals: dict[int, Any], *buffers: Array
) -> bool:
    if blocks == 1:
        return kernel(0, count, *buffers)
    partials = {}
    for at in totals:  # With a gap after each, so that no two threads write to one cache line.
        size = buffers[at].size
        partials[at] = np.empty((blocks, size + CACHE_LINE), buffers[at].dtype)[:, :size]
        partials[at][:] = buffers[at]

    def run(first: int, last: int) -> bool:
        own, refused = list(buffers), False
        for block in range(first, last):
            for at, rows in partials.items():
                own[at] = rows[block]
            refused |= bool(kernel(count * block // blocks, count * (block + 1) // blocks, *own))
        return refused

    refused = any(split(run, blocks, work))
    with np.errstate(all="ignore"):
        for at, ufunc in totals.items():
            ufunc.reduce(partials[at], out=buffers[at])
    return refused


def taker(places: Sequence[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """``itemgetter``, but it gives a sequence for one place or none too."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))
