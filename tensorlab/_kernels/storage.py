"""How elements are stored, for kernels that serve several dtypes."""

from typing import Any

import numpy as np

HALF, SINGLE, STRING = np.dtype(np.float16), np.dtype(np.float32), np.dtype(object)


WORDS: dict[int, np.dtype] = {
    1: np.dtype(np.uint8),
    2: np.dtype(np.uint16),
    4: np.dtype(np.uint32),
    8: np.dtype(np.uint64),
    16: np.dtype(np.complex128),
}


def words(array: Any) -> Any:
    """A flat view by item width alone: one compiled mover then serves float32, int32 and uint32."""
    return array.ravel().view(WORDS[array.dtype.itemsize])
