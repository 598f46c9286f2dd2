"""Numbering distinct values with a hash table."""

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.memory import zeros
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import words

GOLDEN = unsigned(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio.


@cached
@njit(nogil=True)
def number_by_hash(x: Array, bits: Array, shift: int, slots: Array, out: Array) -> None:
    """A slot holds 1 more than a value's first position. If another has it, the next is tried."""
    count, last = 0, unsigned(slots.size - 1)
    for i in range(x.size):
        # Multiplying twice mixes every bit into the top ones, so even steps do not pile up.
        mixed = unsigned(bits[i]) * GOLDEN
        slot = (mixed ^ mixed >> unsigned(32)) * GOLDEN >> unsigned(shift)
        while slots[slot] and x[unsigned(slots[slot] - 1)] != x[i]:
            slot = (slot + unsigned(1)) & last
        if slots[slot]:
            out[i] = out[unsigned(slots[slot] - 1)]
        else:
            out[i], count = count, count + 1
            if x[i] == x[i]:  # Nothing will ever equal a NaN.
                slots[slot] = i + 1


@CPU.tuned("unique", loops=[number_by_hash])
@np.errstate(all="ignore")
def unique(x: Array, out: Array) -> None:
    places = min((3 * x.size // 2).bit_length(), 8 * x.itemsize + 1)
    bits = words(x + 0 if x.dtype.kind == "f" else x)  # Adding 0 gives -0.0 the bits of 0.0.
    number_by_hash(x, bits, 64 - places, zeros((1 << places,), out.dtype), out)
