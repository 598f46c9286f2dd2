"""How a sparse entry is packed into one integer for sorting. For both devices.

From the high bits down, a key holds each coordinate and then the entry's position in the list. So
sorted keys give the entries row by row, with repeats in their old order, and say where each was.

Entries that are in order already get no keys at all. Where the coordinates do not fit, the keys
hold only the positions, in sorted order.
"""

import numpy as np

from tensorlab._kernels import Array, Sizes

KEY_BITS = 63


def position_bits(count: int) -> int:
    return max(count - 1, 0).bit_length()


def axis_bits(sizes: Sizes) -> Array:
    return np.array([position_bits(size) for size in sizes], np.int64)


def coordinates_fit(sizes: Sizes, count: int) -> bool:
    return sum(map(position_bits, (*sizes, count))) <= KEY_BITS
