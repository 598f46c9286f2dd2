"""Between float32 and the bits of a float16, which Numba lacks, in arithmetic that vectorises.

A float16 has 5 bits of exponent and 10 of fraction, where a float32 has 8 and 23.
"""

from typing import Any

import numpy as np

from tensorlab._kernels.shared.elementary import HALF, inlined

SHIFT, REBIAS = 23 - 10, (127 - 15) << 23
SIGN, INFINITY, QUIET = 0x8000, 0x7C00, 0x200
SMALLEST_NORMAL, SMALLEST_STEP, TOO_LARGE = map(np.float32, (2.0**-14, 2.0**-24, 2.0**16))


@inlined
def from_half(bits: Any) -> Any:
    size = np.int32(bits & SIGN - 1)
    normal = np.int32((size << SHIFT) + (2 * REBIAS if size >= INFINITY else REBIAS))
    value = np.float32(size) * SMALLEST_STEP if size < 1 << 10 else normal.view(np.float32)
    return -value if bits & SIGN else value


@inlined
def to_half(x: Any) -> Any:
    """The nearest, or of two the even one."""
    size = np.float32(abs(x))
    bits = size.view(np.int32)
    normal = np.int32(bits - REBIAS + (1 << SHIFT - 1) - 1 + (bits >> SHIFT & 1)) >> SHIFT
    # Floats near 1/2 are SMALLEST_STEP apart, so this sum rounds to a whole number of those.
    tiny = np.float32(size + HALF).view(np.int32) - np.float32(HALF).view(np.int32)
    beyond = INFINITY if size == size else INFINITY | QUIET
    rounded = tiny if size < SMALLEST_NORMAL else normal if size < TOO_LARGE else beyond
    return np.uint16(rounded | np.float32(x).view(np.int32) >> 16 & SIGN)
