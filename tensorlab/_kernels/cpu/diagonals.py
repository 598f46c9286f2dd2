"""A diagonal is a straight walk through the flat buffer, so these launchers only copy blocks."""

from typing import Any

import numpy as np

from tensorlab._kernels import Array, Sizes, blocks
from tensorlab._kernels.cpu.copying import copy_blocks
from tensorlab._kernels.cpu.memory import empty, zeros
from tensorlab._kernels.cpu.storage import moves_strings
from tensorlab._kernels.matrices import band_blocks, unband_blocks


def _filled(shape: Sizes, dtype: np.dtype, padding: Array) -> Array:
    if not any(padding.tobytes()):
        return zeros(shape, dtype)
    return copy_blocks(empty(shape, dtype), [blocks.stretched(shape, padding)])


@moves_strings
def diag(
    shape: Sizes, dtype: np.dtype, x: Array, padding: Array, k: Sizes, align: str, **sides: Any
) -> Array:
    pieces = unband_blocks(x, shape, k, align) if x.size else []
    return copy_blocks(_filled(shape, dtype, padding), pieces)


@moves_strings
def diag_part(
    shape: Sizes, dtype: np.dtype, x: Array, padding: Array, k: Sizes, align: str
) -> Array:
    return copy_blocks(_filled(shape, dtype, padding), band_blocks(x, x.shape, k, align))
