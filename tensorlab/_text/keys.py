"""Sort keys: making one from two lengths, and remembering any as small integers."""

import reprlib
from itertools import pairwise
from typing import Any

import numpy as np

from tensorlab._core.operand import Operand
from tensorlab._kernels import Array
from tensorlab._kernels.cpu.batching import interleave, spread_bits
from tensorlab._kernels.cpu.threads import split
from tensorlab._tensor.tensor import wrap

LIMIT = 2**31
# A sort_key calls interleave_keys once for each example, so short lengths are looked up.
_SHORT = 512
_SPREAD = [spread_bits(length) for length in range(_SHORT)]


def interleave_keys(a: Any, b: Any) -> Any:
    """One sort key from two lengths: their bits zipped together, with those of ``a`` higher.

    Pairs that are close in both lengths get close keys. Both must be from 0 to 2**31 - 1. Two
    arrays give an array of keys, and tensors a tensor.

    >>> from tensorlab import text
    >>> bin(text.interleave_keys(0b11, 0b00))
    '0b1010'
    >>> text.interleave_keys([1, 0, 3], [0, 1, 5])
    array([ 2,  1, 27])
    """
    if type(a) is int and type(b) is int:
        if 0 <= a < _SHORT and 0 <= b < _SHORT:
            return _SPREAD[a] << 1 | _SPREAD[b]
        if 0 <= a < LIMIT and 0 <= b < LIMIT:
            return spread_bits(a) << 1 | spread_bits(b)
    first, second = _lengths(a), _lengths(b)
    try:
        shape = np.broadcast_shapes(first.shape, second.shape)
    except ValueError:
        raise ValueError(
            f"interleave_keys got shapes {first.shape} and {second.shape}. Give one b for each a."
        ) from None
    keys = np.empty(shape, np.int64)
    flat = [np.broadcast_to(each, shape).astype(np.int64).ravel() for each in (first, second)]
    split(interleave, keys.size, keys.size, *flat, keys.reshape(-1))
    if isinstance(a, Operand) or isinstance(b, Operand):
        return wrap(keys)
    return keys if shape else int(keys)


def _lengths(value: Any) -> Array:
    array = np.asarray(value)
    are_huge = array.dtype.hasobject and all(type(each) is int for each in array.flat)
    if array.size and array.dtype.kind not in "biu" and not are_huge:
        raise TypeError(
            f"interleave_keys takes integers, and got {reprlib.repr(value)}. "
            "Pass lengths, as in interleave_keys(len(x.src), len(x.trg))."
        )
    for extreme in (int(array.min()), int(array.max())) if array.size else ():
        if not 0 <= extreme < LIMIT:
            raise ValueError(
                f"interleave_keys takes integers from 0 to 2**31 - 1, and got {extreme}. "
                "To sort from long to short, negate the key rather than the lengths."
            )
    return array


def ranks_of(keys: list[Any]) -> Array:
    """Integers that sort as ``keys`` do, ties included, in the narrowest dtype: it sorts fastest."""
    try:
        distinct = set(keys)
    except TypeError:  # Lists, say, which sort but do not hash.
        order = sorted(range(len(keys)), key=keys.__getitem__)
        ranks = np.zeros(len(keys), np.int64)
        ranks[order[1:]] = np.cumsum([bool(keys[i] < keys[j]) for i, j in pairwise(order)])
        return ranks
    rank = {key: i for i, key in enumerate(sorted(distinct))}
    return np.fromiter(map(rank.__getitem__, keys), np.min_scalar_type(len(rank)), len(keys))
