"""Ragged tensors of any depth: drawing them, and going to and from nested lists."""

from itertools import chain, pairwise

import numpy as np

from tests.cases import Case, Ragged


class RankedCase(Case):
    """As in TensorFlow, most ragged ops cannot be built in a graph without their inputs' ranks."""

    def run(self, module, call, tensors=None):
        tensors = tensors and [
            module.ensure_shape(each, [None] * array.ndim) if each.shape.rank is None else each
            for each, array in zip(tensors, call.arrays, strict=True)
        ]
        return super().run(module, call, tensors)


def method(name):
    return lambda module, x, *args, **kwargs: getattr(x, name)(*args, **kwargs)


def deep(d, depth=None, inner=None, nrows=None, **elements):
    """With one or two ragged axes, and perhaps a dense one."""
    count, all_splits = d.size() if nrows is None else nrows, []
    for _ in range(depth or d.choice(1, 2)):
        all_splits.append(np.cumsum([0, *d.rng.integers(0, 4, count)], dtype=np.int64))
        count = all_splits[-1][-1]
    x = d.array([count, *(d.choice((), (), (2,)) if inner is None else inner)], **elements)
    for splits in reversed(all_splits):
        x = Ragged(x, splits)
    return x


def flat(x):
    return flat(x.values) if isinstance(x, Ragged) else x


def depth_of(x):
    return 1 + depth_of(x.values) if isinstance(x, Ragged) else 0


def rank_of(x):
    return depth_of(x) + flat(x).ndim


def holding(x, values):
    return Ragged(holding(x.values, values), x.row_splits) if isinstance(x, Ragged) else values


def lists(x):
    """Lists down to the last ragged axis, and arrays beneath that."""
    if not isinstance(x, Ragged):
        return [x[i, ...] for i in range(len(x))]
    values = lists(x.values)
    return [values[start:stop] for start, stop in pairwise(x.row_splits)]


def built(rows, depth, like):
    """The reverse. The flat values take the dtype and the inner shape of the array ``like``."""
    if depth == 0:
        return np.concatenate([like[:0], *(np.asarray(x, like.dtype)[None] for x in rows)])
    splits = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    return Ragged(built(list(chain.from_iterable(rows)), depth - 1, like), splits)


def at_axis(axis, change, *nested):
    """``change`` applied to each list along ``axis``, of one nest or of several together."""
    if axis == 0:
        return change(*nested)
    return [at_axis(axis - 1, change, *rows) for rows in zip(*nested, strict=True)]


def changed(x, axis, change):
    return built(at_axis(axis, change, lists(x)), depth_of(x), flat(x))


def cells(rows, at=()):
    """Each element of nested lists and arrays, with its coordinates."""
    if not isinstance(rows, list) and not np.ndim(rows):
        return [(at, rows[()] if isinstance(rows, np.ndarray) else rows)]
    return [cell for i, row in enumerate(rows) for cell in cells(row, (*at, i))]
