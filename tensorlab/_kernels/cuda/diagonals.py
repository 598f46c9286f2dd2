"""A diagonal is a straight walk through the flat buffer, so these launchers only copy blocks."""

from typing import Any

import numpy as np

from tensorlab._kernels import Sizes
from tensorlab._kernels.cuda.constants import fill
from tensorlab._kernels.cuda.copying import copy_blocks
from tensorlab._kernels.cuda.memory import CardArray
from tensorlab._kernels.matrices import band_blocks, unband_blocks


def diag(
    shape: Sizes, dtype: np.dtype, x: CardArray, padding: CardArray, k: Sizes, align: str, **_: Any
) -> CardArray:
    pieces = unband_blocks(x, shape, k, align) if x.size else []
    return copy_blocks(fill(shape, dtype, padding, shape), pieces)


def diag_part(
    shape: Sizes, dtype: np.dtype, x: CardArray, padding: CardArray, k: Sizes, align: str
) -> CardArray:
    return copy_blocks(fill(shape, dtype, padding, shape), band_blocks(x, x.shape, k, align))
