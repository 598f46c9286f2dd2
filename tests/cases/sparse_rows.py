"""Sparse ops that resize a tensor, compare two, or work row by row."""

from functools import cache

import numpy as np

from tests.cases import FLOATS, REALS, Call, Case, Sparse
from tests.cases.sparse import _any_order, _dense, _entries, _sparse


def _softmax(x):
    weights = np.exp(x.values.astype(float))
    totals = [weights[(x.indices[:, :-1] == index[:-1]).all(1)].sum() for index in x.indices]
    return Sparse(x.indices, (weights / totals).astype(x.values.dtype), x.dense_shape)


def _draw_pair(d):
    shape = d.shape(min_rank=1)
    return Call(d.sparse(shape, special=False), d.sparse(shape, special=False))


def _pairwise(choose):
    def reference(a, b):
        dense, stored = choose(_dense(a), _dense(b)), dict(_entries(a) + _entries(b))
        return _sparse([(index, dense[index]) for index in stored], a.dense_shape, a.values.dtype)

    return reference


def _draw_expand_dims(d):
    x = _any_order(d)
    return Call(x, **d.optional(axis=d.axis(len(x.dense_shape) + 1)))


def _expand_dims(x, axis=-1):
    at = axis % (len(x.dense_shape) + 1)
    return Sparse(np.insert(x.indices, at, 0, 1), x.values, np.insert(x.dense_shape, at, 1))


def _draw_reset_shape(d):
    x = _any_order(d)
    larger = [int(size) + d.integer(0, 2) for size in x.dense_shape]
    return Call(x, **d.optional(new_shape=d.setting(larger)))


def _reset_shape(x, new_shape=None):
    sizes = x.indices.max(0, initial=-1) + 1 if new_shape is None else new_shape
    return Sparse(x.indices, x.values, np.array(sizes, np.int64))


def _draw_split(d):
    x = _any_order(d, d.shape(min_rank=1, min_size=1))
    axis = d.axis(len(x.dense_shape))
    return Call(x, d.integer(1, int(x.dense_shape[axis])), axis)


def _split(x, count, axis):
    pieces = []
    for places in np.array_split(np.arange(x.dense_shape[axis]), count):
        inside, sizes = np.isin(x.indices[:, axis], places), x.dense_shape.copy()
        indices, sizes[axis] = x.indices[inside], len(places)
        indices[:, axis] -= places[0]
        pieces.append(Sparse(indices, x.values[inside], sizes))
    return pieces


def _fill_empty_rows(x, default):
    empty = ~np.isin(np.arange(x.dense_shape[0]), x.indices[:, 0])
    entries = _entries(x) + [((row, 0), default[()]) for row in np.flatnonzero(empty)]
    entries.sort(key=lambda entry: entry[0][0])
    return [_sparse(entries, x.dense_shape, x.values.dtype, ordered=False), empty]


def _ids(d, shape, limit):
    x = d.sparse(shape)
    return Sparse(x.indices, d.indices(x.values.shape, limit, "int64"), x.dense_shape)


def _to_indicator(x, vocab_size):
    out = np.zeros([*x.dense_shape[:-1], vocab_size], bool)
    for index, id in _entries(x):
        out[(*index[:-1], id)] = True
    return out


def _draw_lookup(d):
    table = d.array([d.size(1), d.size(1)], special=False)
    ids = _ids(d, (d.size(), d.size()), len(table))
    weights = Sparse(ids.indices, d.array(ids.values.shape, low=1, special=False), ids.dense_shape)
    return Call(table, ids, d.choice(weights, None), d.choice("mean", "sum", "sqrtn"))


def _lookup(table, ids, weights, combiner):
    rows = ids.indices[:, 0]
    out = np.zeros((rows.max(initial=-1) + 1, table.shape[1]), table.dtype)
    for row in set(rows):
        shares = (np.ones(len(rows)) if weights is None else weights.values)[rows == row]
        scale = {"sum": 1, "mean": shares.sum(), "sqrtn": np.linalg.norm(shares)}[combiner]
        out[row] = shares @ table[ids.values[rows == row]] / scale
    return out


def _draw_edit_distance(d):
    batch = d.shape(min_rank=1, max_rank=2, min_size=1)
    pair = (d.sparse((*batch, d.size(1)), low=0, high=1, special=False) for _ in range(2))
    return Call(*pair, **d.optional(normalize=d.flag()))


@cache
def _edits(a, b):
    if not a or not b:
        return len(a) + len(b)
    return min(_edits(a[1:], b) + 1, _edits(a, b[1:]) + 1, _edits(a[1:], b[1:]) + (a[0] != b[0]))


def _edit_distance(hypothesis, truth, normalize=True):
    out = np.zeros(truth.dense_shape[:-1], np.float32)
    for row in np.ndindex(out.shape):
        a, b = (tuple(v for at, v in _entries(x) if at[:-1] == row) for x in (hypothesis, truth))
        if edits := _edits(a, b):
            out[row] = edits / np.float32(len(b) if normalize else 1)
    return out


CASES = [
    Case(
        "sparse.softmax",
        lambda d: Call(d.sparse(d.shape(min_rank=2), special=False)),
        _softmax,
        FLOATS,
        gradient=True,
    ),
    Case("sparse.maximum", _draw_pair, _pairwise(np.maximum), REALS),
    Case("sparse.minimum", _draw_pair, _pairwise(np.minimum), REALS),
    # TensorFlow's gradient raises an error.
    Case(
        "sparse.maximum gradient",
        _draw_pair,
        _pairwise(np.maximum),
        FLOATS,
        True,
        in_tensorflow=False,
    ),
    Case("sparse.expand_dims", _draw_expand_dims, _expand_dims, gradient=True),
    Case("sparse.reset_shape", _draw_reset_shape, _reset_shape, gradient=True),
    Case("sparse.split", _draw_split, _split, gradient=True),
    Case(
        "sparse.fill_empty_rows",
        lambda d: Call(_any_order(d, (d.size(), d.size(1))), d.array(())),
        _fill_empty_rows,
        gradient=True,
    ),
    Case(
        "sparse.to_indicator",
        lambda d: Call(_ids(d, d.shape(min_rank=1), 4), 4),
        _to_indicator,
        ("int64",),
    ),
    Case("nn.embedding_lookup_sparse", _draw_lookup, _lookup, FLOATS[:2], gradient=True),
    Case(
        "edit_distance",
        _draw_edit_distance,
        _edit_distance,
        ("int32", "int64", "float32", "object"),
    ),
]
