"""Philox 4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".

It keeps no state. It scrambles a 128-bit counter under a 64-bit key, so any thread can work out any
part of a stream.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

LOW, HALF = np.uint64(0xFFFFFFFF), np.uint64(32)
MULTIPLIER_0, MULTIPLIER_1 = np.uint64(0xD2511F53), np.uint64(0xCD9E8D57)
KEY_STEP_0, KEY_STEP_1 = np.uint64(0x9E3779B9), np.uint64(0xBB67AE85)


@register_jitable(forceinline=True)
def philox(key: Any, lane: Any, counter: Any) -> tuple[Any, Any]:
    """128 random bits as two uint64, for the counter whose halves are ``counter`` and ``lane``.

    Each 32-bit word sits in a uint64, since the rounds need both halves of every product.
    """
    a, b, c, d = counter & LOW, counter >> HALF, lane & LOW, lane >> HALF
    key_0, key_1 = key & LOW, key >> HALF
    for _ in range(10):
        first, second = (a & LOW) * MULTIPLIER_0, (c & LOW) * MULTIPLIER_1
        a, b, c, d = (second >> HALF) ^ b ^ key_0, second, (first >> HALF) ^ d ^ key_1, first
        key_0, key_1 = key_0 + KEY_STEP_0, key_1 + KEY_STEP_1
    return (a & LOW) | (b << HALF), (c & LOW) | (d << HALF)


@register_jitable
def word_32(key: Any, lane: Any, counter: Any, i: int) -> Any:
    """Word ``i`` of the stream that starts at ``counter``. Each counter gives four."""
    bits = philox(key, lane, counter + np.uint64(i // 4))[i // 2 % 2]
    return np.uint32((bits >> HALF if i % 2 else bits) & LOW)


@register_jitable
def word_64(key: Any, lane: Any, counter: Any, i: int) -> Any:
    """The same for words of 64 bits, of which each counter gives two."""
    return philox(key, lane, counter + np.uint64(i // 2))[i % 2]
