"""Letting a kernel serve dtypes that it was not compiled for."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from tensorlab._kernels import Array, Launcher, Sizes

HALF, SINGLE, STRING = np.dtype(np.float16), np.dtype(np.float32), np.dtype(object)
WORDS: dict[int, np.dtype] = {
    1: np.dtype(np.uint8),
    2: np.dtype(np.uint16),
    4: np.dtype(np.uint32),
    8: np.dtype(np.uint64),
    16: np.dtype(np.complex128),
}


def words(array: Array) -> Array:
    """A flat view by item width alone: one compiled mover then serves float32, int32 and uint32."""
    return array.ravel().view(WORDS[array.itemsize])


def moves_strings(launcher: Callable[..., Array]) -> Launcher:
    """Let a launcher that only moves elements move strings, by moving their numbers in a table."""

    @wraps(launcher)
    def launch(shape: Sizes, dtype: np.dtype, *arrays: Array, **settings: Any) -> Array:
        if not dtype.hasobject:
            return launcher(shape, dtype, *arrays, **settings)
        # Number 0 is the empty string, so that padding with zeros pads with that.
        table, numbered, count = [np.array([b""], object)], [], 1
        for array in arrays:
            if array.dtype.hasobject:
                table.append(array.ravel())
                array = np.arange(count, count + array.size).reshape(array.shape)
                count += array.size
            numbered.append(array)
        numbers = launcher(shape, np.dtype(np.int64), *numbered, **settings)
        return np.concatenate(table)[numbers.ravel()].reshape(numbers.shape)

    return launch


def widens_half(launcher: Callable[..., Array]) -> Launcher:
    """Compute float16, which Numba lacks on the CPU, through float32."""

    @wraps(launcher)
    def launch(shape: Sizes, dtype: np.dtype, *arrays: Array, **settings: Any) -> Array:
        for array in arrays:
            if array.dtype == HALF:
                return through_single(launcher, shape, dtype, *arrays, **settings)
        return launcher(shape, dtype, *arrays, **settings)

    return launch


def through_single(
    launcher: Launcher, shape: Sizes, dtype: np.dtype, *arrays: Array, **settings: Any
) -> Array:
    widened = [array.astype(SINGLE) if array.dtype == HALF else array for array in arrays]
    result = launcher(shape, SINGLE if dtype == HALF else dtype, *widened, **settings)
    with np.errstate(over="ignore"):
        return result.astype(dtype, copy=False)
