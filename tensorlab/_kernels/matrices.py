"""What both devices need to know about batches of matrices: diagonals, and singular ones."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from tensorlab._kernels import Refusal, Sizes
from tensorlab._kernels.blocks import Block

# Larger matrices go to LAPACK, whose blocking then outweighs the cost of calling it.
LARGEST_ELIMINATED = 16
EPSILON = float(np.finfo(np.float64).eps)


def not_invertible(number: int, batch: Sizes) -> Refusal:
    """The error for singular matrix ``number`` of a batch."""
    at = f" at [{', '.join(map(str, np.unravel_index(number, batch)))}]" if batch else ""
    return Refusal(
        f"got a singular matrix{at}, which is not invertible: its rows depend on one another.\n"
        "Drop the repeated equation or feature, or add a small multiple of tl.eye to the matrix."
    )


def diagonal_length(rows: int, columns: int, low: int, high: int) -> int:
    """The longest of diagonals ``low`` to ``high``. Positive ones lie above the main diagonal."""
    return min(rows + min(high, 0), columns - max(low, 0))


def band_blocks(x: Any, matrices: Sizes, k: Sizes, align: str) -> Iterator[Block]:
    """Blocks that copy diagonals ``k`` out of ``x``, to rows of one length, the highest first."""
    (rows, columns), low, high = matrices[-2:], k[0], k[-1]
    longest = diagonal_length(rows, columns, low, high)
    above, below = align.split("_")
    for d in range(low, high + 1):
        length = max(diagonal_length(rows, columns, d, d), 0)
        indent = longest - length if (above if d >= 0 else below) == "RIGHT" else 0
        yield Block(
            x,
            sizes=(math.prod(matrices[:-2]), length),
            source_steps=(rows * columns, columns + 1),  # One row down and one column along.
            target_steps=((high - low + 1) * longest, 1),
            source_start=max(d, 0) + max(-d, 0) * columns,
            target_start=(high - d) * longest + indent,
        )


def unband_blocks(x: Any, matrices: Sizes, k: Sizes, align: str) -> Iterator[Block]:
    """The opposite of ``band_blocks``: the rows of ``x`` go to the diagonals."""
    for _, sizes, in_matrix, in_rows, matrix_start, row_start in band_blocks(x, matrices, k, align):
        yield Block(x, sizes, in_rows, in_matrix, row_start, matrix_start)
