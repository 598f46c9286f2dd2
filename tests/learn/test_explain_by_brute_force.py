"""``explain`` names just those cells which, when changed, can change a cell of the result."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab import learn

ENTRIES = [[2, 1], [0, 1], [1, 0], [0, 2]]  # Out of order.
REPEATS = [[2, 1], [0, 1], [2, 1], [0, 2]]
OTHER = [[1, 0], [2, 2], [0, 0], [0, 1]]


def sparse(v, indices=ENTRIES):
    return tl.SparseTensor(indices, v, [3, 3])


def ragged(v):
    return tl.RaggedTensor.from_row_lengths(v, [1, 0, 3])


def square(v):
    return tl.reshape(v, [2, 2])


# Each takes two vectors of four values.
MOVES = {
    "to_dense": lambda v, w: tl.sparse.to_dense(tl.sparse.reorder(sparse(v)), w[0]),
    "reorder": lambda v, w: tl.sparse.reorder(sparse(v)),
    "transpose": lambda v, w: tl.sparse.transpose(sparse(v)),
    "reshape": lambda v, w: tl.sparse.reshape(sparse(v), [9]),
    "concat": lambda v, w: tl.sparse.concat(1, [sparse(v), sparse(w, OTHER)]),
    "slice": lambda v, w: tl.sparse.slice(sparse(v), [0, 1], [2, 2]),
    "retain": lambda v, w: tl.sparse.retain(sparse(v), [True, False, False, True]),
    "to_tensor": lambda v, w: ragged(v).to_tensor(w[1]),
    "to_sparse": lambda v, w: ragged(v).to_sparse(),
    "rows": lambda v, w: [ragged(v)[::-1], ragged(w)[2]],
    "split": lambda v, w: [*tl.split(v, [1, 3]), *tl.unstack(square(w), axis=1)],
    "update": lambda v, w: tl.tensor_scatter_nd_update(v, [[3], [0]], w[:2]),
    "mask": lambda v, w: tl.boolean_mask(v, [False, True, True, False]),
}
ARITHMETIC = {
    "sparse sum": lambda v, w: [tl.sparse.reduce_sum(sparse(v), axis) for axis in (0, 1, None)],
    "sparse max": lambda v, w: tl.sparse.reduce_max(sparse(v), 0, output_is_sparse=True),
    "coalesce": lambda v, w: tl.sparse.coalesce(sparse(v, REPEATS)),
    "sparse add": lambda v, w: tl.sparse.add(sparse(v), sparse(w, OTHER)),
    "dense add": lambda v, w: tl.sparse.add(sparse(v), tl.tile(w[None, :3], [3, 1])),
    "scale": lambda v, w: sparse(v) * w[:3],
    "map": lambda v, w: tl.sparse.map_values(tl.add, sparse(v), sparse(w)),
    "product": lambda v, w: tl.sparse.sparse_dense_matmul(sparse(v), w[:3, None]),
    "adjoint": lambda v, w: tl.sparse.sparse_dense_matmul(sparse(v), w[1:, None], adjoint_a=True),
    "ragged": lambda v, w: ragged(v) * w[2],
    "scatter max": lambda v, w: tl.tensor_scatter_nd_max(v, [[1], [1], [3], [0]], w),
    "scatter min": lambda v, w: tl.tensor_scatter_nd_min(v, [[1], [1], [3], [0]], w),
    "segments": lambda v, w: tl.math.unsorted_segment_sum(v, [2, 0, 2, -1], 3),
    "scans": lambda v, w: [tl.cumsum(v, exclusive=True), tl.argmin(square(w), 0)],
    "matmul": lambda v, w: tl.matmul(square(v), square(w), transpose_b=True),
    "add_n": lambda v, w: tl.add_n([v, tl.nn.relu(w[::-1])]),
}
LOGIC = {
    "coalesce": lambda v, w: tl.sparse.coalesce(sparse(v, REPEATS)),
    "any and all": lambda v, w: [tl.reduce_any(square(v), 0), tl.reduce_all(square(w), 1)],
    "count": lambda v, w: tl.sparse.reduce_sum(tl.cast(sparse(v), tl.int32), 0),
}
VALUES = {
    "int32": [-900, -2, 1, 3, 900],
    "float32": [-900, -2, 1, 3, 900],
    "bool": [False, True],
    "object": [b"", b"a"],
}
CASES = [
    pytest.param(fn, dtype, id=f"{name}-{dtype}")
    for table, dtypes in [(MOVES, VALUES), (ARITHMETIC, ["int32", "float32"]), (LOGIC, ["bool"])]
    for name, fn in table.items()
    for dtype in dtypes
]


def stored(fn, both):
    result = fn(tl.constant(both[0]), tl.constant(both[1]))
    results = result if isinstance(result, list) else [result]
    return np.array([x for each in results for x in getattr(each, "values", each).numpy().flat])


@pytest.mark.parametrize(("fn", "dtype"), CASES)
def test_sources_are_the_cells_that_matter(fn, dtype):
    values = np.array(VALUES[dtype], dtype)
    flat = np.full((2, 4), values[0], dtype)
    expected = [set() for _ in stored(fn, flat)]
    for background in (flat, np.full((2, 4), values[-1], dtype)):
        before = stored(fn, background)
        for n, i in np.ndindex(2, 4):
            for value in values:
                changed = background.copy()
                changed[n, i] = value
                for cell in np.flatnonzero(stored(fn, changed) != before):
                    expected[cell].add(f"{'vw'[n]}[{i}]")
    # Zeros hide the most.
    zeros = flat if dtype == "object" else np.zeros((2, 4), dtype)
    assert list(map(set, learn.explain(fn, *zeros)._sources.values())) == expected
