"""The loops under tensorlab.text: sort keys, shuffling, and cutting padded batches from a buffer."""

from typing import Any

from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached


@register_jitable
def spread_bits(x: Any) -> Any:
    """Put a zero bit before each bit of ``x``: 0b111 becomes 0b010101. Each line halves the runs."""
    x = (x | x << 16) & 0x0000FFFF0000FFFF
    x = (x | x << 8) & 0x00FF00FF00FF00FF
    x = (x | x << 4) & 0x0F0F0F0F0F0F0F0F
    x = (x | x << 2) & 0x3333333333333333
    return (x | x << 1) & 0x5555555555555555


@cached
@njit(nogil=True)
def interleave(start: int, stop: int, a: Array, b: Array, out: Array) -> None:
    """Zip the bits of each pair together; both numbers are already known to be below 2**31."""
    first, second, keys = a[start:stop], b[start:stop], out[start:stop]
    for i in range(keys.size):
        keys[i] = spread_bits(first[i]) << 1 | spread_bits(second[i])


@cached
@njit(nogil=True)
def deal(random_words: Array, pool: Array, dealt: int, order: Array) -> int:
    """Move items from ``pool`` to ``order`` as Python's random.sample would; count those dealt."""
    bits = 32
    for word in random_words:
        left = pool.size - dealt
        while left < 1 << (bits - 1):
            bits -= 1
        pick = word >> (32 - bits)
        if pick < left:  # A larger one is thrown away: wrapping it round would bias the deal.
            order[dealt], pool[pick] = pool[pick], pool[left - 1]
            dealt += 1
    return dealt


@cached
@njit(nogil=True)
def longest_row(splits: Array, picks: Array) -> int:
    longest = 0
    for pick in picks:
        longest = max(longest, splits[pick + 1] - splits[pick])
    return longest


@cached
@njit(nogil=True)
def cut_batch(
    values: Array, splits: Array, picks: Array, pad_first: bool, batch_first: bool, out: Array
) -> None:
    """Copy the picked rows of a ragged buffer into ``out``. The buffer's last value is the padding."""
    out[:] = values[-1]
    width = out.shape[1] if batch_first else out.shape[0]
    for i, pick in enumerate(picks):
        row = values[splits[pick] : splits[pick + 1]]
        first = width - row.size if pad_first else 0
        target = out[i, first:] if batch_first else out[first:, i]
        for j in range(row.size):
            target[j] = row[j]
