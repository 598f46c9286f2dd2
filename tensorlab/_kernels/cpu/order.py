"""Sorting rows by NumPy's vectorised quicksort, with the rows shared among threads.

That sort is not stable, and NumPy's ``argsort`` is several times slower than its ``sort``. So each
element's position is packed below its key in one integer: no two are then equal, and sorting them
also sorts the positions.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.sorting import position_bits
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.tiles import unsigned

SORT_COST = 8  # For each element, in elements moved.
BATCH = 1 << 15  # Rows are sorted about so many elements at a time, which stay in the cache.
FEW = 16  # To keep so few of a long row, one pass over it beats any sort.
SEARCHES = 256  # At once.


def _batches(start: int, stop: int, count: int) -> list[slice]:
    rows = max(BATCH // count, 1)
    return [slice(first, min(first + rows, stop)) for first in range(start, stop, rows)]


@cached
@njit(nogil=True)
def copy_and_find(bits: Array, wanted: int, out: Array) -> bool:
    """Copy the elements, and say whether one of them has the wanted bits."""
    found = False
    for i in range(bits.size):
        out[i] = bits[i]
        found |= bits[i] == wanted
    return found


def _sort_rows(start: int, stop: int, x: Array, descending: bool, out: Array) -> None:
    word, minus_zero = np.dtype(f"i{x.itemsize}"), -(256**x.itemsize // 2)
    for batch in _batches(start, stop, x.shape[1]):
        source, target = x[batch], out[batch]
        found = copy_and_find(source.ravel().view(word), minus_zero, target.ravel().view(word))
        target.sort()
        if descending:
            target[...] = target[:, ::-1]
        if found and x.dtype.kind == "f":  # 0.0 and -0.0 are equal, so they keep their order.
            target[target == 0] = source[source == 0]


@CPU.tuned("sort", loops=[copy_and_find], library="NumPy")
def sort(x: Array, descending: bool, out: Array) -> None:
    # Between NumPy's calls threads queue for the GIL, so it takes more work for them to pay.
    split(_sort_rows, len(x), SORT_COST * x.size // 2, x, descending, out)


@register_jitable(forceinline=True)
def key_of(bits: Any, magnitudes: int, infinity: int, flip: int) -> int:
    """An int64 that sorts as the element with these bits does. ``infinity`` is 0 for integers.

    A float is a sign and a magnitude, which grows with its bits. Those past infinity's are NaN.
    """
    key: Any = np.int64(bits)
    if infinity:
        magnitude = key & magnitudes
        key = infinity + 1 if magnitude > infinity else -magnitude if key < 0 else magnitude
    return key ^ flip


@cached
@njit(nogil=True)
def pack_rows(bits: Array, coding: Any, low: int, packed: Array) -> bool:
    """Put each key above ``low`` bits of position. Say whether any lost its last bits to make room."""
    lossy = False
    for row in range(len(bits)):
        least = most = key_of(bits[row, 0], *coding)
        for i in range(bits.shape[1]):
            key = key_of(bits[row, i], *coding)
            least, most = min(least, key), max(most, key)
        dropped = 0
        while unsigned(most - least) >> unsigned(dropped) >> unsigned(63 - low):
            dropped, lossy = dropped + 1, True
        for i in range(bits.shape[1]):
            above = unsigned(key_of(bits[row, i], *coding) - least) >> unsigned(dropped)
            packed[row, i] = np.int64(above) << low | i
    return lossy


@cached
@njit(nogil=True)
def fetch_keys(bits: Array, coding: Any, order: Array, keys: Array) -> None:
    """The whole keys, in the given order."""
    for row in range(len(bits)):
        for i in range(bits.shape[1]):
            keys[row, i] = key_of(bits[row, unsigned(order[row, i])], *coding)


def _argsort_rows(start: int, stop: int, bits: Array, coding: Any, out: Array) -> None:
    count, kept = bits.shape[1], out.shape[1]
    low = position_bits(count)
    for batch in _batches(start, stop, count):
        packed = np.empty(bits[batch].shape, np.int64)
        lossy = pack_rows(bits[batch], coding, low, packed)
        if not lossy and kept < count // 2:
            packed.partition(kept)
            packed = packed[:, :kept]
        packed.sort()
        packed &= (1 << low) - 1
        if lossy:  # The order is nearly right, which is where NumPy's stable sort is quick.
            keys = np.empty_like(packed)
            fetch_keys(bits[batch], coding, packed, keys)
            if (keys[:, 1:] < keys[:, :-1]).any():
                packed = np.take_along_axis(packed, keys.argsort(kind="stable"), 1)
        out[batch] = packed[:, :kept]


@cached
@njit(nogil=True, _nrt=True)
def keep_first(start: int, stop: int, bits: Array, coding: Any, out: Array) -> None:
    """An insertion sort into a short list. Most elements meet only the last on it, and lose."""
    kept = out.shape[1]
    keys = np.empty(kept, np.int64)
    for row in range(start, stop):
        last = 0
        for i in range(bits.shape[1]):
            key = key_of(bits[row, i], *coding)
            if i < kept or key < last:
                place = min(i, kept - 1)
                while place > 0 and key < keys[place - 1]:
                    keys[place], out[row, place] = keys[place - 1], out[row, place - 1]
                    place -= 1
                keys[place], out[row, place] = key, i
                last = keys[min(i, kept - 1)]


@CPU.tuned("argsort", loops=[pack_rows, fetch_keys, keep_first], library="NumPy")
def argsort(x: Array, descending: bool, out: Array) -> None:
    bits, infinity, flip = x, 0, -int(descending)  # To flip every bit reverses the order.
    if x.dtype.kind == "f":
        bits = x.view(f"i{x.itemsize}")
        infinity = x.dtype.type(np.inf).view(bits.dtype).item()
    elif x.dtype == np.uint64:  # Its upper half would read as negative.
        flip ^= -(2**63)
    coding = 256**x.itemsize // 2 - 1, infinity, flip
    is_few = out.shape[1] <= FEW and out.shape[1] ** 2 <= x.shape[1]
    loop, cost = (keep_first, 2) if is_few else (_argsort_rows, SORT_COST)
    split(loop, len(x), cost * x.size, bits, coding, out)


@register_jitable(forceinline=True)
def place_of(line: Array, value: Any, right: bool) -> int:
    low, high = 0, len(line)
    while low < high:
        middle = (low + high) // 2
        is_after = not value < line[middle] if right else line[middle] < value
        low, high = (middle + 1, high) if is_after else (low, middle)
    return low


@cached
@njit(nogil=True, _nrt=True)
def search_together(
    start: int, stop: int, sequence: Array, values: Array, right: bool, out: Array
) -> None:
    """Many searches take each halving together, with no branch, so none waits for its last load."""
    count, places = values.shape[1], np.empty(SEARCHES, np.uint64)
    while start < stop:
        row, first = divmod(start, count)
        size = min(SEARCHES, count - first, stop - start)
        line, wanted, left = sequence[row], values[row, first:], sequence.shape[1] + 1
        lowest, rises = 0, True
        for i in range(size - 1):
            rises &= wanted[i] <= wanted[i + 1]
        if rises:  # Then all lie between the places of the first and the last.
            lowest = place_of(line, wanted[0], right)
            left = place_of(line, wanted[size - 1], right) - lowest + 1
        for i in range(size):
            places[i] = lowest
        while left > 1:  # So many places are still possible, from places[i] on.
            half = unsigned(left // 2)
            for i in range(size):
                other = line[places[i] + half - unsigned(1)]
                places[i] += half * unsigned(not wanted[i] < other if right else other < wanted[i])
            left -= left // 2
        for i in range(size):
            out[row, first + i] = places[i]
        start += size


@CPU.tuned("searchsorted", loops=[search_together])
def searchsorted(sequence: Array, values: Array, right: bool, out: Array) -> None:
    work = out.size * sequence.shape[1].bit_length()
    split(search_together, out.size, work, sequence, values, right, out)
