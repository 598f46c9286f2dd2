"""Looking for values that an op refuses. The host waits for the answer."""

from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda.access import divided
from tensorlab._kernels.cuda.constants import zeros
from tensorlab._kernels.cuda.memory import DeviceArray
from tensorlab._kernels.cuda.runtime import launch


@cuda.jit
def find_outside(x: Array, limits: Sizes, alarm: Array) -> None:
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        if not 0 <= np.int64(x[i]) < limits[divided(i, len(limits))[1]]:
            cuda.atomic.max(alarm, 0, 1)


@cuda.jit
def find_between(x: Array, lowest: Any, highest: Any, alarm: Array) -> None:
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        if lowest <= x[i] <= highest:
            cuda.atomic.max(alarm, 0, 1)


@cuda.jit
def find_misplaced(indices: Array, alarm: Array) -> None:
    """Look for an entry that does not come strictly after the one before it."""
    for i in range(1 + cuda.grid(1), indices.shape[0], cuda.gridsize(1)):
        earlier = True
        # From the last axis back, so that the first axis that differs has the last word.
        for axis in range(indices.shape[1] - 1, -1, -1):
            own, before = indices[i, axis], indices[i - 1, axis]
            earlier = own < before or (earlier and own == before)
        if earlier:
            cuda.atomic.max(alarm, 0, 1)


def sounds_alarm(kernel: Any, x: DeviceArray, *arguments: Any) -> bool:
    """The alarm is one cell, which any thread that meets a bad value sets to 1."""
    alarm = zeros((1,), np.int32)
    launch(kernel, x.size, x, *arguments, alarm)
    return bool(alarm.to_host()[0])


def any_outside(indices: DeviceArray, limits: Sizes) -> bool:
    known = indices.known()
    if known is None:
        return sounds_alarm(find_outside, indices.ravel(), limits)
    return int(known.min()) < 0 or bool((known.reshape(-1, len(limits)).max(0) >= limits).any())


def any_between(x: DeviceArray, lowest: int, highest: int) -> bool:
    known = x.known()
    if known is None:
        return sounds_alarm(find_between, x.ravel(), x.dtype.type(lowest), x.dtype.type(highest))
    return bool(((lowest <= known) & (known <= highest)).any())
