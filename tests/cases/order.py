"""Sorting and searching, against Python's own stable sort."""

from bisect import bisect_left, bisect_right
from collections import Counter

import numpy as np

from tests.cases import BOOL, REALS, Call, Case

INT32 = np.dtype("int32")


def _order_of(row, descending):
    keys = [(each != each, each if each == each else 0) for each in row.tolist()]
    return sorted(range(len(row)), key=keys.__getitem__, reverse=descending)


def argsort(values, axis=-1, direction="ASCENDING", stable=False):
    rows = np.moveaxis(values, axis, -1)
    out = np.empty(rows.shape, INT32)
    for at in np.ndindex(rows.shape[:-1]):
        out[at] = _order_of(rows[at], direction == "DESCENDING")
    return np.moveaxis(out, -1, axis)


def sort(values, axis=-1, direction="ASCENDING"):
    return np.take_along_axis(values, argsort(values, axis, direction), axis)


def top_k(input, k=1, index_type=INT32):
    indices = argsort(input, -1, "DESCENDING")[..., : int(k)]
    return [np.take_along_axis(input, indices, -1), indices.astype(index_type)]


def searchsorted(sorted_sequence, values, side="left", out_type=INT32):
    search, out = bisect_left if side == "left" else bisect_right, np.empty(values.shape, out_type)
    for at in np.ndindex(values.shape):
        out[at] = search(sorted_sequence[at[:-1]], values[at])
    return out


def unique_with_counts(x, out_idx=INT32):
    firsts = {}  # No NaN equals another, so each is a key of its own.
    origins = [firsts.setdefault(value, i) for i, value in enumerate(x.tolist())]
    counts = Counter(origins)
    numbers = {origin: n for n, origin in enumerate(counts)}
    idx = np.array([numbers[origin] for origin in origins], out_idx)
    return [x[list(counts)], idx, np.array(list(counts.values()), out_idx)]


def _index_dtype(d):
    return np.dtype(d.choice("int32", "int64"))


def _rows(d, min_size=0):
    return d.array((*d.shape(max_rank=2), d.choice(d.size(min_size), 9)))


def _sorting(d):
    x = _rows(d)
    if d.smooth and not x.size:  # TensorFlow's gradient fails on an empty tensor.
        x = d.array((2, 3))
    direction = d.choice("ASCENDING", "DESCENDING")
    return Call(x, **d.optional(axis=d.axis(x.ndim), direction=direction))


def _bad_sorting(d):
    return d.choice(Call(d.array(())), Call(d.array((2, 3)), 2), Call(np.array([True, False])))


def _top(d):
    if d.smooth:  # TensorFlow's gradient needs int32 indices, and at least one.
        x = d.array(d.shape(min_rank=1, min_size=1))
        return Call(x, d.integer(1, x.shape[-1]))
    x = _rows(d, 1)
    k = d.setting(d.integer(0, x.shape[-1]))
    return Call(x, **d.optional(k=k, index_type=_index_dtype(d)))


def _bad_top(d):
    return d.choice(Call(d.array(())), Call(d.array((2, 3)), d.choice(4, -1)))


def _search(d):
    sequence = _rows(d)
    sequence[sequence != sequence] = 0
    values = d.array((*sequence.shape[:-1], d.size()))
    options = d.optional(side=d.choice("left", "right"), out_type=_index_dtype(d))
    return Call(np.sort(sequence), values, **options)


def _bad_search(d):
    shapes = d.choice(((3,), ()), ((), (3,)), ((3,), (2, 3)), ((2, 3), (3,)))
    return Call(*map(d.array, shapes))


def _vector(d):
    return Call(d.array([d.choice(9, d.size(), 14)]), **d.optional(out_idx=_index_dtype(d)))


def _unique(name, parts):
    return Case(
        name,
        _vector,
        lambda *args, **kwargs: unique_with_counts(*args, **kwargs)[:parts],
        (*REALS, *BOOL, "object"),
        bad=lambda d: Call(d.array(d.choice((), (2, 2)))),
        tolerance=0,
    )


CASES = [
    Case("sort", _sorting, sort, REALS, gradient=True, bad=_bad_sorting, tolerance=0),
    Case("argsort", _sorting, argsort, REALS, bad=_bad_sorting),
    Case("math.top_k", _top, top_k, REALS, gradient=True, bad=_bad_top, tolerance=0),
    Case("searchsorted", _search, searchsorted, REALS, bad=_bad_search),
    _unique("unique", 2),
    _unique("unique_with_counts", 3),
]
