"""Dense ops given ragged tensors, and ragged tensors of several axes. References use nested lists."""

from itertools import chain

import numpy as np

from tests.cases import ANY, BOOL, FLOATS, Call, Ragged, Sparse
from tests.cases._nested import RankedCase as Case
from tests.cases._nested import (
    at_axis,
    built,
    cells,
    changed,
    deep,
    depth_of,
    flat,
    holding,
    lists,
    method,
    rank_of,
)

WIDE = ("float32", "float64", "int32", "int64")


def _partner(d, x):
    """Something that broadcasts against ``x``: its like, one value a row, or an inner vector."""
    nrows, values = len(x.row_splits) - 1, flat(x)
    column = d.array([nrows] + [1] * (rank_of(x) - 1), special=False)
    return d.choice(holding(x, d.array(values.shape)), column, d.array(values.shape[1:]))


def _draw_pair(d):
    x = deep(d)
    return Call(*[x, _partner(d, x)][:: d.choice(1, -1)])


def _spread(x, model):
    """``x`` for each of the flat values of ``model``."""
    if isinstance(x, Ragged) or x.ndim < rank_of(model):
        return flat(x)
    rows = [at[0] for at, _ in cells(lists(holding(model, np.zeros(len(flat(model))))))]
    return x.reshape(-1)[rows].reshape([len(rows)] + [1] * (flat(model).ndim - 1))


def _each_value(function):
    def reference(*operands):
        model = next(x for x in operands if isinstance(x, Ragged))
        return holding(model, function(*(_spread(x, model) for x in operands)))

    return reference


def _unlike_rows(d):
    values = d.array([3])
    other = d.choice(Ragged(values, np.array([0, 2, 3])), d.array([3, 1]), d.array([2, 2]))
    return Call(Ragged(values, np.array([0, 1, 3])), other)


def _draw_where(d):
    x = deep(d)
    return Call(holding(x, d.array(flat(x).shape, "bool")), x, _partner(d, x))


def _draw_reduction(d):
    x = deep(d, special=False)
    return Call(x, d.axis(rank_of(x)))


def _reduction(function, dtype=lambda own: own):
    def reference(x, axis):
        values, depth, axis = flat(x), depth_of(x), axis % rank_of(x)
        if axis > depth:
            return holding(x, function(values, axis - depth).astype(dtype(values.dtype)))

        def combined(items, levels=depth - axis):
            if not levels:
                return function(built(items, 0, values), 0)
            places = range(max(map(len, items), default=0))
            return [combined([row[i] for row in items if i < len(row)], levels - 1) for i in places]

        return built(
            at_axis(axis, combined, lists(x)), depth - 1, values.astype(dtype(values.dtype))
        )

    return reference


def _limits(x):
    return np.finfo(x.dtype) if x.dtype.kind == "f" else np.iinfo(x.dtype)


_REDUCTIONS = {
    "sum": (_reduction(np.sum), WIDE),
    "prod": (_reduction(np.prod), WIDE),
    "max": (_reduction(lambda x, axis: x.max(axis, initial=_limits(x).min)), WIDE),
    "min": (_reduction(lambda x, axis: x.min(axis, initial=_limits(x).max)), WIDE),
    "mean": (
        _reduction(
            lambda x, axis: x.sum(axis) / np.float64(x.shape[axis]),
            lambda own: own if own.kind == "f" else np.float64,
        ),
        WIDE,
    ),
    "any": (_reduction(np.any), BOOL),
    "all": (_reduction(np.all), BOOL),
}


def _draw_last_axis(d):
    x = deep(d, inner=(), special=False)
    return Call(x, depth_of(x))


def _draw_join(d):
    x = deep(d)
    axis = d.integer(0, depth_of(x))
    nrows = len(x.row_splits) - 1 if axis else None
    y = deep(d, depth_of(x), flat(x).shape[1:], nrows) if axis < 2 else x
    return Call([x, y], axis)


def _concat(values, axis):
    rows = at_axis(axis, lambda *rows: list(chain(*rows)), *map(lists, values))
    return built(rows, depth_of(values[0]), flat(values[0]))


def _stack(values, axis):
    rows = at_axis(axis, lambda *rows: list(rows), *map(lists, values))
    return built(rows, depth_of(values[0]) + 1, flat(values[0]))


def _draw_tile(d):
    x = deep(d, inner=())
    return Call(x, d.setting([d.choice(1, 2, 0) for _ in range(rank_of(x))]))


def _tile(x, multiples):
    for axis, count in enumerate(multiples):
        x = changed(x, axis, lambda row, count=count: row * int(count))
    return x


def _draw_reverse(d):
    x = deep(d)
    return Call(x, [d.integer(0, depth_of(x))])


def _draw_inner_slice(d):
    x = deep(d)
    bounds = (d.choice(None, d.integer(-4, 4), np.array(d.integer(-4, 4))) for _ in range(2))
    picked = slice(*bounds, d.choice(None, 1, 2, -1, -2))
    return Call(x, (*[slice(None)] * d.integer(1, depth_of(x)), picked))


def _indices(d, limit):
    picks = deep(d, 1, ())
    return holding(picks, d.indices(flat(picks).shape, limit))


def _draw_gather(d):
    nrows = d.size(1)
    table = d.choice(deep(d, nrows=nrows), d.array([nrows, 2]))
    dense = d.indices([d.size()], nrows)
    return Call(table, dense if isinstance(table, Ragged) and d.flag() else _indices(d, nrows))


def _gather(table, picks):
    rows = at_axis(depth_of(picks) + 1, lambda i: lists(table)[int(i)], lists(picks))
    return built(rows, depth_of(table) + depth_of(picks), flat(table))


def _draw_batch_gather(d):
    x = deep(d)
    rows = [d.rng.integers(max(len(row), 1), size=len(row) and d.size()) for row in lists(x)]
    return Call(x, built(rows, 1, np.zeros(0, np.int64)), batch_dims=1)


def _batch_gather(x, picks, batch_dims):
    rows = at_axis(1, lambda row, at: [row[int(i)] for i in at], lists(x), lists(picks))
    return built(rows, depth_of(x), flat(x))


def _draw_mask(d):
    x = deep(d)
    per_row = d.array([len(x.row_splits) - 1], "bool")
    return Call(x, d.choice(holding(x, d.array(flat(x).shape[:1], "bool")), per_row))


def _mask(x, mask):
    def kept(row, flags):
        return [item for item, flag in zip(row, flags, strict=True) if flag]

    return built(at_axis(depth_of(mask), kept, lists(x), lists(mask)), depth_of(x), flat(x))


def _draw_range(d):
    starts, limits = (d.array(d.choice([3], ()), special=False).round() for _ in range(2))
    deltas = np.array(d.choice(1, 2, -1, [1, -2, 3]), d.dtype)
    return Call(np.asarray(starts), np.asarray(limits), deltas)


def _range(*ends):
    rows = [
        np.arange(*each) for each in zip(*np.atleast_1d(*np.broadcast_arrays(*ends)), strict=True)
    ]
    return built(rows, 1, np.zeros(0, ends[0].dtype))


def _bounding_shape(x):
    rows, sizes = [lists(x)], []
    for _ in range(depth_of(x) + 1):
        sizes.append(max(map(len, rows), default=0))
        rows = list(chain(*rows))
    return np.array([*sizes, *flat(x).shape[1:]], np.int64)


def _to_tensor(x, default_value):
    out = np.full(_bounding_shape(x), default_value, flat(x).dtype)
    for at, value in cells(lists(x)):
        out[at] = value
    return out


def _to_sparse(x):
    indices = np.array([at for at, _ in cells(lists(x))], np.int64).reshape(-1, rank_of(x))
    return Sparse(indices, flat(x).ravel(), _bounding_shape(x))


def _from_sparse(sparse):
    rows = [sparse.values[sparse.indices[:, 0] == row] for row in range(sparse.dense_shape[0])]
    return built([lists(row) for row in rows], 1, sparse.values)


def _draw_from_tensor(d):
    x = d.array(d.shape(min_rank=2), low=0, high=1, special=False)
    lengths, padding = d.rng.integers(-1, 6, len(x)), d.array(x.shape[2:], None, 0, 1, False)
    return Call(x, **d.choice({"lengths": lengths}, {"padding": padding}, {}))


def _from_tensor(x, lengths=None, padding=None):
    rows = [lists(row) for row in x]
    if lengths is not None:
        rows = [row[: max(n, 0)] for row, n in zip(rows, lengths, strict=True)]
    for row in rows:
        while padding is not None and row and np.array_equal(row[-1], padding):
            row.pop()
    return built(rows, 1, np.zeros((0, *x.shape[2:]), x.dtype))


def _draw_from_rowids(d):
    x = deep(d)
    lengths = np.diff(x.row_splits)
    return Call(
        x.values, np.repeat(np.arange(len(lengths)), lengths), **d.optional(nrows=len(lengths))
    )


def _from_rowids(values, rowids, nrows=0):
    return Ragged(values, np.cumsum([0, *np.bincount(rowids, minlength=nrows)], dtype=np.int64))


def _draw_uniform(d):
    nrows, width = d.size(), d.size(1)
    return Call(deep(d, nrows=nrows * width), width)


def _draw_nested_splits(d):
    x = deep(d, 2)
    return Call(flat(x), [x.row_splits, x.values.row_splits])


def _merge_dims(x, outer, inner):
    return built(at_axis(outer, lambda rows: list(chain(*rows)), lists(x)), 1, flat(x))


def _softmax(row):
    return list(np.exp(row, dtype=float) / np.exp(row, dtype=float).sum())


CASES = [
    Case("subtract ragged", _draw_pair, _each_value(np.subtract), WIDE, True, _unlike_rows),
    Case("less ragged", _draw_pair, _each_value(np.less), WIDE, bad=_unlike_rows),
    Case("where ragged", _draw_where, _each_value(np.where), WIDE, True),
    *[
        Case(f"reduce_{name} ragged", _draw_reduction, reference, dtypes, name in ("sum", "prod"))
        for name, (reference, dtypes) in _REDUCTIONS.items()
    ],
    Case(
        "cumsum ragged",
        _draw_last_axis,
        lambda x, axis: changed(x, axis, lambda row: list(np.cumsum(row))),
        WIDE,
        True,
    ),
    Case(
        "nn.softmax ragged",
        _draw_last_axis,
        lambda x, at: changed(x, at, _softmax),
        FLOATS[:2],
        True,
    ),
    Case("concat ragged", _draw_join, _concat, gradient=True),
    Case("ragged.stack", _draw_join, _stack, gradient=True),
    Case("tile ragged", _draw_tile, _tile, gradient=True),
    Case(
        "reverse ragged",
        _draw_reverse,
        lambda x, axes: changed(x, axes[0], lambda row: row[::-1]),
        gradient=True,
    ),
    Case("gather ragged", _draw_gather, _gather, gradient=True),
    Case("gather ragged batch", _draw_batch_gather, _batch_gather, gradient=True),
    Case("ragged.boolean_mask", _draw_mask, _mask, gradient=True),
    # Not in int32, whose lowest number as a start is a size that a large machine might grant.
    Case(
        "ragged.range",
        _draw_range,
        _range,
        ("float32", "float64", "int64"),
        bad=lambda d: Call([1], [2], 0),
    ),
    Case(
        "ragged.map_flat_values",
        lambda d: Call(x := deep(d), holding(x, d.array(flat(x).shape))),
        _each_value(np.multiply),
        WIDE,
        True,
        function=lambda module, *args: module.ragged.map_flat_values(module.multiply, *args),
    ),
    Case(
        "RaggedTensor.__getitem__ inner slice",
        _draw_inner_slice,
        lambda x, key: changed(x, len(key) - 1, lambda row: row[key[-1]]),
        gradient=True,
        function=method("__getitem__"),
    ),
    Case(
        "RaggedTensor.bounding_shape",
        lambda d: Call(deep(d)),
        _bounding_shape,
        function=method("bounding_shape"),
    ),
    Case(
        "RaggedTensor.to_tensor deep",
        lambda d: Call(deep(d, 2, ()), d.array(())),
        _to_tensor,
        gradient=True,
        function=method("to_tensor"),
    ),
    Case(
        "RaggedTensor.to_sparse deep",
        lambda d: Call(deep(d, 2)),
        _to_sparse,
        gradient=True,
        function=method("to_sparse"),
    ),
    Case(
        "RaggedTensor.merge_dims",
        lambda d: Call(deep(d, 2), *d.choice((0, 1), (1, 2))),
        _merge_dims,
        gradient=True,
        function=method("merge_dims"),
    ),
    Case(
        "RaggedTensor.from_sparse",
        lambda d: Call(_to_sparse(deep(d, 1, ()))),
        _from_sparse,
        gradient=True,
        bad=lambda d: Call(Sparse(np.array([[0, 1]]), d.array([1]), np.array([1, 2]))),
    ),
    Case("RaggedTensor.from_tensor", _draw_from_tensor, _from_tensor, ANY, gradient=True),
    Case(
        "RaggedTensor.from_value_rowids",
        _draw_from_rowids,
        _from_rowids,
        gradient=True,
        bad=lambda d: Call(d.array([2]), np.array(d.choice([1, 0], [-1, 0]))),
    ),
    Case(
        "RaggedTensor.from_uniform_row_length",
        _draw_uniform,
        lambda x, width: Ragged(x, np.arange(0, len(x.row_splits), width)),
        gradient=True,
    ),
    Case(
        "RaggedTensor.from_nested_row_splits",
        _draw_nested_splits,
        lambda values, splits: Ragged(Ragged(values, splits[1]), splits[0]),
        gradient=True,
    ),
]
