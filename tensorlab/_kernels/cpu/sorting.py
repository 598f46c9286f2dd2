"""Sorting a sparse tensor's entries, as packed keys.

From the high bits down, a key holds each coordinate and then the entry's position in the list. So
sorted keys give the entries row by row, with repeats in their old order, and say where each was.
Where the coordinates do not fit, the keys hold only the positions.

One pass deals the keys into buckets by their top bits, and each bucket is then sorted within the
cache. Counting sorts over the whole array lost: every pass of theirs goes out to main memory.
"""

import numpy as np
from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.gathering import gather
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.threads import split, thread_count
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.instructions import line_of, prefetch
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import words

BUCKET_BITS = 13  # A bucket should hold about 2**13 keys.
DIGIT_BITS = 11  # At most: the counts for a longer digit would crowd the fastest cache.
KEY_BITS = 63
LOOKAHEAD = 64  # Keys: about as many as are handled while a value arrives from memory.

# The indices, each axis's bits, the bits below a bucket's number, and where each part starts.
Entries = tuple[Array, Array, int, Array]


@register_jitable(forceinline=True)
def packed(indices: Array, i: int, widths: Array) -> int:
    """Entry ``i``'s coordinates, side by side in one integer."""
    if widths.size == 2:  # A matrix, with no loop to set up.
        return indices[i, 0] << widths[1] | indices[i, 1]
    key = 0
    for axis in range(widths.size):
        key = key << widths[axis] | indices[i, axis]
    return key


@cached
@njit(nogil=True)
def count_buckets(start: int, stop: int, entries: Entries, counts: Array) -> None:
    """Count how many of each part's entries belong in each bucket."""
    indices, widths, shift, cuts = entries
    last = counts.shape[1] - 1
    for part in range(start, stop):
        for i in range(unsigned(cuts[part]), unsigned(cuts[part + 1])):
            counts[part, unsigned(packed(indices, i, widths) >> shift & last)] += 1


@cached
@njit(nogil=True)
def deal_keys(
    start: int, stop: int, entries: Entries, places: Array, low: int, keys: Array
) -> None:
    """Write each entry's key at the next free place in its bucket."""
    indices, widths, shift, cuts = entries
    last = places.shape[1] - 1
    for part in range(start, stop):
        for i in range(unsigned(cuts[part]), unsigned(cuts[part + 1])):
            key = packed(indices, i, widths)
            bucket = unsigned(key >> shift & last)
            place = places[part, bucket]
            # Too many buckets fill at once for the processor to see where each is heading.
            prefetch(keys, place + 2 * line_of(keys))
            keys[unsigned(place)], places[part, bucket] = key << low | np.int64(i), place + 1


@register_jitable
def sort_by_digit(source: Array, target: Array, shift: int, places: Array) -> None:
    """A counting sort by the digit at ``shift``. Keys with equal digits keep their order."""
    last, total = places.size - 1, 0
    for d in range(places.size):
        places[d] = 0
    for i in range(source.size):
        places[unsigned(source[i] >> shift & last)] += 1
    for d in range(places.size):
        places[d], total = total, total + places[d]
    for i in range(source.size):
        key = source[i]
        digit = unsigned(key >> shift & last)
        place = places[digit]
        target[unsigned(place)], places[digit] = key, place + 1


@cached
@njit(nogil=True, _nrt=True)
def sort_buckets(
    start: int, stop: int, keys: Array, edges: Array, shifts: Array, base: int
) -> None:
    """Radix-sort each bucket that begins in ``start:stop``, from the lowest digit to the highest."""
    spare, places = np.empty(0, np.int64), np.empty(base, np.int64)
    for bucket in range(edges.size - 1):
        own = keys[edges[bucket] : edges[bucket + 1]]
        if own.size > 1 and start <= edges[bucket] < stop:
            if spare.size < own.size:
                spare = np.empty(own.size, np.int64)
            source, target = own, spare[: own.size]
            for shift in shifts:
                sort_by_digit(source, target, shift, places)
                source, target = target, source
            for i in range(own.size if shifts.size % 2 else 0):
                own[i] = source[i]


def _sorted_keys(indices: Array, widths: Array, keys: Array) -> Array:
    count, bits = len(indices), int(widths.sum())
    low = position_bits(count)
    # A bucket's keys share their top bits, so those that overflow a key are not missed.
    top = min(max(low - BUCKET_BITS, bits + low - KEY_BITS, 0), DIGIT_BITS, bits)
    shift, parts = bits - top, thread_count(indices.size)
    cuts, counts = np.arange(parts + 1) * count // parts, np.zeros((parts, 1 << top), np.int64)
    entries = indices, widths, shift, cuts
    split(count_buckets, parts, indices.size, entries, counts)
    # Within a bucket the parts follow each other, which keeps repeats in order.
    edges = np.concatenate([[0], np.cumsum(counts.sum(0))])
    places = edges[:-1] + np.cumsum(counts, 0) - counts
    split(deal_keys, parts, indices.size, entries, places, low, keys)
    if shift:
        digit_bits = -(-shift // -(-shift // DIGIT_BITS))
        shifts = np.arange(low, low + shift, digit_bits)
        split(sort_buckets, count, count * shifts.size, keys, edges, shifts, 1 << digit_bits)
    return keys


@cached
@njit(nogil=True)
def unpack_keys(start: int, stop: int, keys: Array, widths: Array, low: int, out: Array) -> None:
    """Read the coordinates back out of each key."""
    if widths.size == 2:  # A matrix: this loop vectorises.
        width, flat = int(widths[1]), out.reshape(-1)[2 * start : 2 * stop]
        for i in range(stop - start):
            key = unsigned(keys[unsigned(start + i)]) >> low
            flat[2 * i], flat[2 * i + 1] = key >> width, key & (1 << width) - 1
        return
    for i in range(unsigned(start), unsigned(stop)):
        rest = keys[i] >> low
        for axis in range(widths.size - 1, -1, -1):
            out[i, axis], rest = rest & (1 << widths[axis]) - 1, rest >> widths[axis]


@cached
@njit(nogil=True)
def follow_keys(start: int, stop: int, values: Array, keys: Array, mask: int, out: Array) -> None:
    """Fetch each value from the old position that its key remembers."""
    for i in range(unsigned(start), unsigned(stop)):
        prefetch(values, keys[min(i + unsigned(LOOKAHEAD), unsigned(stop - 1))] & mask)
        out[i] = values[unsigned(keys[i] & mask)]


def position_bits(count: int) -> int:
    return max(count - 1, 0).bit_length()


def axis_bits(sizes: Sizes) -> Array:
    return np.array([position_bits(size) for size in sizes], np.int64)


def coordinates_fit(sizes: Sizes, count: int) -> bool:
    return sum(map(position_bits, (*sizes, count))) <= KEY_BITS


def _rows(array: Array, order: Array) -> Array:
    out = empty(array.shape, array.dtype)
    gather(array.reshape(1, len(array), -1), order[None], out.reshape(1, len(array), -1))
    return out


@CPU.tuned("sort_entries", loops=[count_buckets, deal_keys, sort_buckets])
def sort_keys(indices: Array, out: Array, sizes: Sizes) -> Array:
    count, widths = len(indices), axis_bits(sizes)
    if coordinates_fit(sizes, count):
        return _sorted_keys(indices, widths, out)
    low = position_bits(count)
    room, positions = KEY_BITS - max(low - DIGIT_BITS, 0), (1 << low) - 1
    if widths.sum() <= room:
        return np.bitwise_and(_sorted_keys(indices, widths, out), positions, out=out)
    # Sort by as many bits as do fit, starting with the lowest of the last axis.
    order = np.arange(count, dtype=out.dtype)
    for axis in reversed(range(len(sizes))):
        for shift in range(0, widths[axis], room):
            piece = _rows(indices, order)[:, axis : axis + 1] >> shift & (1 << room) - 1
            keys = _sorted_keys(piece, np.array([min(room, widths[axis] - shift)]), out)
            order = _rows(order, keys & positions)
    return order


@CPU.tuned("sorted_indices", loops=[unpack_keys])
def sorted_indices(indices: Array, keys: Array, mask: int, out: Array, sizes: Sizes) -> None:
    if coordinates_fit(sizes, keys.size):
        split(unpack_keys, keys.size, out.size, keys, axis_bits(sizes), mask.bit_length(), out)
    else:
        gather(indices[None], keys[None], out[None])


@CPU.tuned("sorted_values", loops=[follow_keys])
def sorted_values(values: Array, keys: Array, mask: int, out: Array) -> None:
    split(follow_keys, keys.size, 2 * keys.size, words(values), keys, mask, words(out))
