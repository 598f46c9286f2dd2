"""Ragged tensors: making them, padding them, and taking rows."""

from itertools import pairwise

import numpy as np

from tests.cases import Call, Case, Ragged, Sparse


def _ragged(d):
    return d.ragged(inner=d.choice((), (), (2,), (2, 3)))


def _rows(x):
    return [x.values[start:stop] for start, stop in pairwise(x.row_splits)]


def _of_rows(rows, like):
    return Ragged(np.concatenate([like[:0], *rows]), np.cumsum([0, *map(len, rows)]))


def _method(name):
    return lambda module, x, *args, **kwargs: getattr(x, name)(*args, **kwargs)


def _draw_from_splits(d):
    x = _ragged(d)
    return Call(x.values, x.row_splits.astype(d.choice("int64", "int32")))


def _bad_splits(d):
    splits = d.choice([0, 2, 1, 3], [1, 3], [0, 2], [0, 4], [0, -1, 3], [0, 9, 3])
    return Call(d.array([3]), np.array(splits))


def _draw_from_lengths(d):
    values, splits = _draw_from_splits(d).args
    return Call(values, np.diff(splits))


def _from_lengths(values, lengths):
    return Ragged(values, np.cumsum([0, *lengths], dtype=lengths.dtype))


def _draw_to_tensor(d):
    x = _ragged(d)
    inner = x.values.shape[1:]
    shape = [d.choice(None, d.size()), d.choice(None, d.size()), *inner]
    return Call(x, **d.optional(default_value=d.array(d.choice((), inner)), shape=shape))


def _to_tensor(x, default_value=None, shape=(None, None)):
    rows = _rows(x)
    height = len(rows) if shape[0] is None else shape[0]
    width = max(map(len, rows), default=0) if shape[1] is None else shape[1]
    out = np.zeros((height, width, *x.values.shape[1:]), x.values.dtype)
    out[...] = (b"" if out.dtype == object else 0) if default_value is None else default_value
    for i, row in enumerate(rows[:height]):
        out[i, : len(row)] = row[:width]
    return out


def _to_sparse(x):
    rows, dense = _rows(x), _to_tensor(x)
    indices = [(i, *cell) for i, row in enumerate(rows) for cell in np.ndindex(row.shape)]
    indices = np.array(indices, np.int64).reshape(-1, dense.ndim)
    return Sparse(indices, x.values.ravel(), np.array(dense.shape))


def _draw_row(d):
    x = _ragged(d)
    x = Ragged(x.values, np.append(x.row_splits, len(x.values)))  # So that there is a row to take.
    return Call(x, d.setting(d.axis(len(x.row_splits) - 1)))


def _draw_slice(d):
    bounds = (d.choice(None, d.integer(-4, 4)) for _ in range(2))
    return Call(_ragged(d), slice(*bounds, d.choice(None, 1, 2, -1)))


def _draw_with_values(d):
    x = d.ragged()
    return Call(x, d.array([len(x.values), *d.shape(max_rank=1)]))


def _draw_constant(d):
    x = d.ragged(special=False)
    rows = [row.tolist() for row in _rows(x)] or [[]]
    return Call(rows, d.dtype, **d.optional(row_splits_dtype=np.dtype("int32")))


def _constant(rows, dtype, row_splits_dtype="int64"):
    x = _of_rows([np.array(row, dtype) for row in rows], np.empty(0, dtype))
    return Ragged(x.values, x.row_splits.astype(row_splits_dtype))


CASES = [
    Case("ragged.constant", _draw_constant, _constant),
    Case("RaggedTensor.from_row_splits", _draw_from_splits, Ragged, gradient=True, bad=_bad_splits),
    Case(
        "RaggedTensor.from_row_lengths",
        _draw_from_lengths,
        _from_lengths,
        gradient=True,
        bad=lambda d: Call(d.array([3]), np.array(d.choice([4, -1], [1, 1], [2, 2]))),
    ),
    Case(
        "RaggedTensor.row_lengths",
        lambda d: Call(_ragged(d), **d.optional(axis=d.choice(1, 0))),
        lambda x, axis=1: np.diff(x.row_splits) if axis else np.int64(len(x.row_splits) - 1),
        function=_method("row_lengths"),
    ),
    Case(
        "RaggedTensor.with_values",
        _draw_with_values,
        lambda x, values: Ragged(values, x.row_splits),
        function=_method("with_values"),
    ),
    Case(
        "RaggedTensor.to_tensor",
        _draw_to_tensor,
        _to_tensor,
        gradient=True,
        function=_method("to_tensor"),
    ),
    Case(
        "RaggedTensor.to_sparse",
        lambda d: Call(_ragged(d)),
        _to_sparse,
        gradient=True,
        function=_method("to_sparse"),
    ),
    Case(
        "RaggedTensor.__getitem__ row",
        _draw_row,
        lambda x, i: _rows(x)[int(i)],
        gradient=True,
        function=_method("__getitem__"),
    ),
    Case(
        "RaggedTensor.__getitem__ slice",
        _draw_slice,
        lambda x, key: _of_rows(_rows(x)[key], x.values),
        gradient=True,
        function=_method("__getitem__"),
    ),
]
