"""Gaussian elimination on one small matrix, on either device."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from tensorlab._kernels import Array

# Larger matrices go to LAPACK on the host, whose blocking then outweighs the cost of calling it.
LARGEST_ELIMINATED = 16
EPSILON = 2.0**-52


@register_jitable
def eliminate(work: Array, size: int, width: int) -> tuple[Any, bool]:
    """Clear each column below the diagonal. Give the determinant, and whether a pivot was zero."""
    det, singular = work.dtype.type(1), False
    for c in range(size):
        for r in range(c + 1, size):  # The largest entry left in the column becomes the pivot.
            if abs(work[r, c]) > abs(work[c, c]):
                det = -det
                for j in range(width):
                    work[c, j], work[r, j] = work[r, j], work[c, j]
        noise = 0.0  # A pivot within the rounding error of the subtractions that made it is zero.
        for k in range(c):
            noise += abs(work[c, k] * work[k, c])
        if abs(work[c, c]) <= size * EPSILON * noise < np.inf:
            det, singular, work[c, c] = det * 0, True, 1
        det *= work[c, c]
        for r in range(c + 1, size):
            work[r, c] /= work[c, c]
            for j in range(c + 1, width):
                work[r, j] -= work[r, c] * work[c, j]
    return det, singular
