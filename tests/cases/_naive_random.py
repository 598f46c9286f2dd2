"""The first draw of a seeded stream, one number at a time, in Python's integers and libm's maths."""

import math
from itertools import count, islice
from typing import NamedTuple

import numpy as np

WORD = 2**32


def philox(key, counter):
    """Four words from a key of two and a counter of four, each with its lowest word first."""
    (k0, k1), (a, b, c, d) = key, counter
    for _ in range(10):
        high_a, low_a = divmod(a * 0xD2511F53, WORD)
        high_c, low_c = divmod(c * 0xCD9E8D57, WORD)
        a, b, c, d = high_c ^ b ^ k0, low_c, high_a ^ d ^ k1, low_a
        k0, k1 = (k0 + 0x9E3779B9) % WORD, (k1 + 0xBB67AE85) % WORD
    return a, b, c, d


def _pieces(number, count):
    return [number // WORD**i % WORD for i in range(count)]


def _joined(pieces):
    return sum(piece * WORD**i for i, piece in enumerate(pieces))


class State(NamedTuple):
    """A key of 64 bits and a counter of 128. It serves wherever a global seed and an op's do."""

    key: int
    counter: int


def scrambled(seed):
    """Where a stateless op starts."""
    counter = [piece for each in seed for piece in _pieces(int(each), 2)]
    mixed = philox((0x3EC8F720, 0x02461E29), counter)
    return State(_joined(mixed[:2]), _joined(mixed[2:]) * WORD**2)


def words(seeds, first=0):
    if not isinstance(seeds, State):
        global_seed, op_seed = (seed % (2**31 - 1) for seed in seeds)
        seeds = State(global_seed, op_seed * WORD**2)
    for counter in count(seeds.counter + first):
        yield from philox(_pieces(seeds.key, 2), _pieces(counter, 4))


def whole_range(seeds, size, dtype):
    return np.array(list(islice(words(seeds), size * dtype.itemsize // 4)), np.uint32).view(dtype)


def _fractions(stream, dtype):
    for word in stream:
        if dtype.itemsize == 8:
            yield (word % 2**20 * WORD + next(stream)) / 2**52
        else:
            steps = 2 ** np.finfo(dtype).nmant
            yield word % steps / steps


def _normals(stream, dtype):
    dtype = np.result_type(dtype, np.float32)
    fractions = _fractions(stream, dtype)
    for first, second in zip(fractions, fractions, strict=True):
        distance = math.sqrt(-2 * math.log(max(first, 1e-7)))
        angle = float(dtype.type(2 * math.pi * second))
        yield from (distance * math.sin(angle), distance * math.cos(angle))


def uniform(seeds, size, dtype, first=0):
    return np.array(list(islice(_fractions(words(seeds, first), dtype), size)), dtype)


def normal(seeds, size, dtype, first=0):
    return np.array(list(islice(_normals(words(seeds, first), dtype), size)), dtype)


def truncated_normal(seeds, size, dtype, first=0):
    group, draws = 2 if dtype.itemsize == 8 else 4, []
    while len(draws) < size:
        candidates = _normals(words(seeds, first + 64 * len(draws)), dtype)
        draws += islice((draw for draw in candidates if abs(draw) < 2), group)
    return np.array(draws[:size], dtype)


def integers(seeds, size, dtype, low, high):
    stream = words(seeds)
    bits = stream if dtype.itemsize == 4 else (word + next(stream) * WORD for word in stream)
    return np.array([low + each % (high - low) for each in islice(bits, size)], dtype)


def permutation(seeds, size, first=0):
    order = list(range(size))
    for i, word in zip(range(size - 1), words(seeds, first), strict=False):
        other = i + word % (size - i)
        order[i], order[other] = order[other], order[i]
    return np.array(order, int)
