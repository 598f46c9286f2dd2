"""Sparse tensors. The references keep the entries in Python lists and dictionaries."""

import math
import operator

import numpy as np

from tests.cases import ANY, NUMBERS, REALS, Call, Case, Sparse


def _entries(sparse):
    return list(zip(map(tuple, sparse.indices.tolist()), sparse.values, strict=True))


def _sparse(entries, shape, dtype, ordered=True):
    entries = sorted(entries, key=lambda entry: entry[0]) if ordered else list(entries)
    indices = np.array([index for index, _ in entries], np.int64).reshape(len(entries), len(shape))
    values = np.array([value for _, value in entries]).astype(dtype) if dtype.kind != "O" else None
    if values is None:
        values = np.array([value for _, value in entries], object)
    return Sparse(indices, values, np.array(shape, np.int64))


def _merged(entries, dtype, combine=np.sum):
    groups, wide = {}, np.result_type(dtype, np.float64) if dtype.kind in "fc" else dtype
    for index, value in entries:
        groups.setdefault(index, []).append(value)
    return [(index, combine(np.array(values, wide))) for index, values in groups.items()]


def _dense(sp_input, default_value=None, validate_indices=True):
    dtype = sp_input.values.dtype
    out = np.empty(sp_input.dense_shape, dtype)
    out[...] = (b"" if dtype.kind == "O" else 0) if default_value is None else default_value
    for index, value in _entries(sp_input):
        out[index] = value
    return out


def _summed(sparse):
    dtype = sparse.values.dtype
    return _dense(_sparse(_merged(_entries(sparse), dtype), sparse.dense_shape, dtype))


def _untidy(d, shape=None, **elements):
    """Entries in any order, with repeats."""
    sparse = d.sparse(shape, ordered=False)
    picks = d.rng.integers(max(len(sparse.values), 1), size=len(sparse.values))
    return Sparse(sparse.indices[picks], d.array(picks.shape, **elements), sparse.dense_shape)


def _any_order(d, shape=None, **elements):
    return d.sparse(shape, ordered=d.flag(), **elements)


def _square(d, indices):
    return Sparse(np.array(indices, np.int64), d.array([len(indices)]), np.array([2, 2], np.int64))


def _draw_to_dense(d):
    validate = d.flag()
    sparse = d.sparse(ordered=validate)
    return Call(sparse, **d.optional(default_value=d.array(())), validate_indices=validate)


def _bad_to_dense(d):
    return Call(_square(d, d.choice([[1, 0], [0, 1]], [[0, 1], [0, 1]], [[0, 2]], [[-1, 0]])))


def _from_dense(tensor):
    stored = tensor != (b"" if tensor.dtype.kind == "O" else 0)
    return Sparse(np.argwhere(stored), tensor[stored], np.array(tensor.shape, np.int64))


def _eye(num_rows, num_columns=None, dtype=np.float32):
    shape = int(num_rows), int(num_rows if num_columns is None else num_columns)
    return _from_dense(np.eye(*shape, dtype=dtype))


def _draw_eye(d):
    return Call(d.setting(d.size()), **d.optional(num_columns=d.setting(d.size()), dtype=d.dtype))


def _reorder(sparse):
    return _sparse(_entries(sparse), sparse.dense_shape, sparse.values.dtype)


def _coalesce(sparse):
    dtype = sparse.values.dtype
    return _sparse(_merged(_entries(sparse), dtype), sparse.dense_shape, dtype)


def _draw_transpose(d):
    sparse = _any_order(d)
    perm = d.rng.permutation(len(sparse.dense_shape)).tolist()
    return Call(sparse, **d.optional(perm=d.setting(perm)))


def _transpose(sparse, perm=None):
    perm = np.arange(len(sparse.dense_shape))[::-1] if perm is None else np.array(perm)
    return _reorder(Sparse(sparse.indices[:, perm], sparse.values, sparse.dense_shape[perm]))


def _draw_reshape(d):
    sparse = _any_order(d)
    sizes = d.rng.permutation(sparse.dense_shape).tolist()
    cut = d.integer(0, len(sizes))
    shape = [*sizes[:cut], math.prod(sizes[cut:])]
    if 0 not in shape and d.flag():
        shape[d.axis(len(shape))] = -1
    return Call(sparse, d.setting(shape))


def _reshape(sparse, shape):
    shape = np.empty(sparse.dense_shape).reshape(shape).shape
    moved = [
        (np.unravel_index(np.ravel_multi_index(index, sparse.dense_shape), shape), value)
        for index, value in _entries(sparse)
    ]
    return _sparse(moved, shape, sparse.values.dtype, ordered=False)


def _draw_concat(d):
    shape, expand = list(d.shape(min_rank=1)), d.flag()
    axis, parts = d.axis(len(shape)), []
    for _ in range(d.integer(1, 3)):
        shape[d.axis(len(shape)) if expand else axis] = d.size()
        parts.append(d.sparse(tuple(shape)))
    return Call(axis, parts, expand)


def _concat(axis, parts, expand):
    shape, found = np.max([part.dense_shape for part in parts], 0), []
    shape[axis] = 0
    for part in parts:
        indices = part.indices.copy()
        indices[:, axis] += shape[axis]
        shape[axis] += part.dense_shape[axis]
        found += _entries(Sparse(indices, part.values, shape))
    return _sparse(found, shape, parts[0].values.dtype)


def _draw_slice(d):
    sparse = _any_order(d)
    start = [d.choice(0, 1, 0, 2, int(size) + 1) for size in sparse.dense_shape]
    size = [d.choice(9, 2, 1, 3, 0) for _ in start]
    return Call(sparse, *(d.choice(each, np.array(each, np.int64)) for each in (start, size)))


def _slice(sparse, start, size):
    shape, indices = np.clip(sparse.dense_shape - start, 0, size), sparse.indices - start
    inside = ((indices >= 0) & (indices < shape)).all(1)
    return Sparse(indices[inside], sparse.values[inside], shape)


def _draw_retain(d):
    sparse = _any_order(d)
    return Call(sparse, d.array(sparse.values.shape, "bool"))


def _retain(sparse, mask):
    return Sparse(sparse.indices[mask], sparse.values[mask], sparse.dense_shape)


def _draw_add(d):
    shape = d.shape(min_rank=1)
    a, b = d.sparse(shape, special=False), d.sparse(shape, special=False)
    return Call(a, b, **({} if d.smooth else d.optional(threshold=d.choice(0, 1, 3))))


def _add(a, b, threshold=0):
    shared = dict(_entries(a)).keys() & dict(_entries(b)).keys()
    dtype = a.values.dtype
    sums = [(i, np.array(v).astype(dtype)) for i, v in _merged(_entries(a) + _entries(b), dtype)]
    stays = [(i, v) for i, v in sums if i not in shared or abs(v) >= threshold]
    return _sparse(stays, a.dense_shape, dtype)


def _draw_add_dense(d):
    sparse = _untidy(d, special=False)
    return Call(*[sparse, d.array(sparse.dense_shape)][:: d.choice(1, -1)])


def _add_dense(*operands):
    return operator.add(*(_summed(each) if isinstance(each, Sparse) else each for each in operands))


def _draw_reduction(d):
    sparse = _untidy(d, special=False)
    rank = len(sparse.dense_shape)
    axis = d.axis(rank) if d.flag() else d.axes(rank)
    axis = d.choice(axis, np.array(axis, np.int32))
    return Call(sparse, **d.optional(axis=axis, keepdims=d.flag(), output_is_sparse=d.flag()))


def _reduction(combine):
    def reference(sparse, axis=None, keepdims=False, output_is_sparse=False):
        rank, dtype = len(sparse.dense_shape), sparse.values.dtype
        gone = range(rank) if axis is None else np.ravel(axis) % rank

        def reduced(numbers, filler):
            kept = [filler if i in gone else n for i, n in enumerate(numbers)]
            return tuple(n for i, n in enumerate(kept) if keepdims or i not in gone)

        found = _merged(
            [(reduced(index, 0), value) for index, value in _entries(sparse)], dtype, combine
        )
        result = _sparse(found, reduced(sparse.dense_shape, 1), dtype)
        return result if output_is_sparse else _dense(result)

    return reference


def _draw_scale(**elements):
    def draw(d):
        sparse = _any_order(d)
        factor = d.array(d.stretchable(tuple(sparse.dense_shape.tolist())), **elements)
        return Call(sparse, d.choice(factor, factor, 2))

    return draw


def _scaled(combine):
    def reference(sparse, factor):
        dtype = sparse.values.dtype
        factors = np.broadcast_to(np.asarray(factor, dtype), sparse.dense_shape)
        values = combine(sparse.values, factors[tuple(sparse.indices.T)])
        if combine is operator.truediv and dtype.kind in "iu" and dtype.itemsize <= 2:
            values = values.astype(np.float32)
        return Sparse(sparse.indices, values, sparse.dense_shape)

    return reference


def _bad_scale(d):
    return Call(_square(d, [[0, 1]]), d.array(d.choice((3,), (1, 2, 2), (2, 3))))


def _draw_twins(d):
    sparse = _any_order(d)
    return Call(sparse, Sparse(sparse.indices, d.array(sparse.values.shape), sparse.dense_shape))


def _draw_product(d):
    rows, inner, width = d.size(), d.choice(d.size(), 11), d.choice(1, d.size(), 9)
    adjoint_a, adjoint_b = d.flag(), d.flag()
    left = (rows, inner)[:: -1 if adjoint_a else 1]
    right = (inner, width)[:: -1 if adjoint_b else 1]
    # With the sparse one second, TensorFlow conjugates wrongly.
    if d.dtype.kind != "c" and d.rarely():
        operands = d.array(left, special=False), _untidy(d, right, special=False)
    else:
        make = d.choice(_untidy, _any_order)
        operands = make(d, left, special=False), d.array(right, special=False)
    return Call(*operands, adjoint_a, adjoint_b)


def _product(a, b, adjoint_a, adjoint_b):
    dtype = (a.values if isinstance(a, Sparse) else a).dtype
    wide = np.result_type(dtype, np.float64) if dtype.kind in "fc" else dtype

    def matrix(x, adjoint):
        x = (
            _summed(Sparse(x.indices, x.values.astype(wide), x.dense_shape))
            if isinstance(x, Sparse)
            else x
        )
        return x.conj().T if adjoint else x

    return (matrix(a, adjoint_a) @ matrix(b, adjoint_b)).astype(dtype)


def _bad_product(d):
    indices, shape = d.choice(
        ([[0, 1]], (3, 2)), ([[0, 1]], (2,)), ([[0, 2]], (2, 2)), ([[2, 0]], (2, 2))
    )
    return Call(_square(d, indices), d.array(shape))


def _draw_parts(d):
    return Call(*vars(_untidy(d)).values())


def _bad_parts(d):
    indices, count = d.choice(([[0, 1]], 2), ([[0]], 1), ([0, 1], 2))
    return Call(np.array(indices, np.int64), d.array([count]), [2, 2])


def _draw_with_values(d):
    sparse = _any_order(d)
    return Call(sparse, d.array(sparse.values.shape))


def _through_scipy(module, sparse):
    return module.sparse.from_scipy(module.sparse.to_scipy(sparse))


def _with_one(*arguments):
    """A bad call, on a 2 x 2 sparse tensor, with one of these as the next argument."""
    return lambda d: Call(_square(d, [[0, 1]]), d.choice(*arguments))


def _case(name, draw, reference, dtypes=ANY, bad=None, gradient=True, **options):
    name = name if name.startswith("SparseTensor") else f"sparse.{name}"
    return Case(name, draw, reference, dtypes, gradient, bad, **options)


_IN_SCIPY = ("float32", "float64", "int32", "int64", "complex64")

CASES = [
    _case("SparseTensor", _draw_parts, Sparse, bad=_bad_parts),
    _case(
        "SparseTensor.from_value",
        lambda d: Call(_untidy(d)),
        lambda sparse: sparse,
    ),
    _case(
        "SparseTensor.with_values",
        _draw_with_values,
        lambda sparse, values: Sparse(sparse.indices, values, sparse.dense_shape),
        function=lambda module, sparse, values: sparse.with_values(values),
    ),
    _case(
        "SparseTensor.__mul__",
        _draw_scale(),
        _scaled(operator.mul),
        NUMBERS,
        _bad_scale,
        function=lambda module, sparse, factor: sparse * factor,
    ),
    _case(
        "SparseTensor.__rmul__",
        _draw_scale(),
        _scaled(operator.mul),
        NUMBERS,
        function=lambda module, sparse, factor: factor * sparse,
        in_tensorflow=False,
    ),
    _case(
        "SparseTensor.__truediv__",
        _draw_scale(low=1, special=False),
        _scaled(operator.truediv),
        NUMBERS,
        _with_one(0, [0, 0], [1, 1, 1]),
        function=lambda module, sparse, divisor: sparse / divisor,
    ),
    _case("to_dense", _draw_to_dense, _dense, bad=_bad_to_dense),
    _case("from_dense", lambda d: Call(d.array(d.shape(min_rank=1))), _from_dense),
    _case("eye", _draw_eye, _eye, NUMBERS, lambda d: Call(2, -1), gradient=False),
    _case("reorder", lambda d: Call(_any_order(d)), _reorder),
    _case("coalesce", lambda d: Call(_untidy(d)), _coalesce, NUMBERS, in_tensorflow=False),
    _case("transpose", _draw_transpose, _transpose, bad=_with_one([0], [0, 2], [-1, 0])),
    _case("reshape", _draw_reshape, _reshape, bad=_with_one([3], [-1, -1], [3, -1], [0, -1])),
    _case(
        "concat",
        _draw_concat,
        _concat,
        bad=lambda d: Call(d.choice(0, 2), [d.sparse((2, 2)), d.sparse((2, 3))]),
    ),
    _case(
        "slice",
        _draw_slice,
        _slice,
        bad=lambda d: Call(_square(d, [[0, 1]]), [0, 0], d.choice([1], [1, -1])),
    ),
    _case("retain", _draw_retain, _retain, bad=_with_one([True, True], True)),
    _case("add", _draw_add, _add, NUMBERS, lambda d: Call(d.sparse((2, 2)), d.sparse((2, 3)))),
    _case("add dense", _draw_add_dense, _add_dense, NUMBERS, tolerance=4),
    _case(
        "reduce_sum", _draw_reduction, _reduction(np.sum), NUMBERS, _with_one(2, -3), tolerance=20
    ),
    _case("reduce_max", _draw_reduction, _reduction(np.max), REALS, _with_one(2, -3)),
    _case(
        "map_values",
        _draw_twins,
        lambda a, b: Sparse(a.indices, a.values * b.values, a.dense_shape),
        NUMBERS,
        lambda d: Call(_square(d, [[0, 1]]), _square(d, [[1, 0]])),
        function=lambda module, a, b: module.sparse.map_values(module.multiply, a, y=b),
    ),
    _case("sparse_dense_matmul", _draw_product, _product, NUMBERS, _bad_product, tolerance=20),
    *(
        _case(
            name,
            lambda d: Call(_untidy(d, d.shape(min_rank=2, max_rank=2))),
            _coalesce,
            _IN_SCIPY,
            gradient=False,
            function=_through_scipy,
            in_tensorflow=False,
            in_graph=False,
        )
        for name in ("to_scipy", "from_scipy")
    ),
]
