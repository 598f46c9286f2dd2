"""Looking for values that an op refuses. This is the one thing for which an op waits."""

from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda import BadValues
from tensorlab._kernels.cuda.access import divided
from tensorlab._kernels.cuda.constants import zeros
from tensorlab._kernels.cuda.memory import CardArray
from tensorlab._kernels.cuda.runtime import launch


def new_alarm() -> CardArray:
    """One cell, which any thread that meets a bad value sets to 1."""
    return zeros((1,), np.int32)


def heed(alarm: CardArray) -> None:
    if alarm.to_host()[0]:
        raise BadValues


@cuda.jit
def find_outside(x: Array, lowest: int, limits: Sizes, alarm: Array) -> None:
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        if not lowest <= np.int64(x[i]) < limits[divided(i, len(limits))[1]]:
            cuda.atomic.max(alarm, 0, 1)


@cuda.jit
def find_between(x: Array, lowest: Any, highest: Any, alarm: Array) -> None:
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        if lowest <= x[i] <= highest:
            cuda.atomic.max(alarm, 0, 1)


def check_indices(indices: CardArray, limits: Sizes, lowest: int = 0) -> None:
    """Each index must be below its limit. Several limits take turns, as along a last axis."""
    if not indices.size:
        return
    known = indices.known()
    if known is None:
        alarm = new_alarm()
        launch(find_outside, indices.size, indices.ravel(), lowest, limits, alarm)
        heed(alarm)
    elif int(known.min()) < lowest or (known.reshape(-1, len(limits)).max(0) >= limits).any():
        raise BadValues


def forbid_between(x: CardArray, lowest: int, highest: int) -> None:
    known = x.known()
    if known is None:
        alarm = new_alarm()
        launch(find_between, x.size, x.ravel(), x.dtype.type(lowest), x.dtype.type(highest), alarm)
        heed(alarm)
    elif ((lowest <= known) & (known <= highest)).any():
        raise BadValues
