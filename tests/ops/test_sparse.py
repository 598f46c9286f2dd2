"""Sparse tensors: untidy entries, huge shapes, graphs, and the ways in and out."""

import pickle

import numpy as np
import pytest
import scipy.io
import scipy.sparse

import tensorlab as tl
import tensorlab.compat.v1 as v1
from tensorlab.errors import InvalidArgumentError, ResourceExhaustedError

S, VAST = tl.sparse, 10**12


def entries(s):
    return s.indices.numpy().tolist(), s.values.numpy().tolist()


def dense(s):
    return S.to_dense(s).numpy().tolist()


def test_a_first_sparse_tensor():
    s = tl.SparseTensor([[0, 1], [1, 0]], [1.0, 2.0], dense_shape=[2, 3])
    assert dense(s) == [[0, 1, 0], [2, 0, 0]]
    assert s.indices.dtype == s.dense_shape.dtype == tl.int64
    assert (s.shape, s.dtype, tl.is_tensor(s)) == ([2, 3], tl.float32, True)
    assert (tl.shape(s).numpy().tolist(), int(tl.size(s)), int(tl.rank(s))) == ([2, 3], 6, 2)
    assert S.sparse_dense_matmul(s, [[1.0], [10.0], [100.0]]).numpy().tolist() == [[10], [2]]
    assert repr(s).startswith("SparseTensor(indices=tl.Tensor(")


def test_it_scales_from_either_side_and_does_not_shift():
    s = tl.SparseTensor([[1]], [3.0], [2])
    for scaled in (s * 2.0, 2.0 * s, np.float32([5, 2]) * s, tl.constant(2.0) * s, s / 0.5):
        assert dense(scaled) == [0, 6]
    for shift in (lambda: s + 1, lambda: 1 - s, lambda: tl.ones([2]) + s):
        with pytest.raises(TypeError, match=r"(?s)unsupported operand type.*map_values"):
            shift()


def test_only_a_zero_that_meets_a_stored_value_cannot_divide():
    s = tl.SparseTensor([[1]], [3.0], [2])
    assert dense(s / [0.0, 3.0]) == [0, 1]
    with pytest.raises(InvalidArgumentError, match="by zero"):
        s / [3.0, 0.0]


def test_entries_out_of_order_name_the_entry_and_reorder():
    s = tl.SparseTensor([[1, 0], [0, 1]], [7, 5], [2, 2])
    with pytest.raises(InvalidArgumentError, match=r"(?s)entry 1\b.*out of order.*reorder"):
        S.to_dense(s)
    assert dense(S.reorder(s)) == [[0, 5], [7, 0]]


def test_a_repeated_index_names_coalesce_and_adds_up():
    s = tl.SparseTensor([[0, 1], [0, 1]], [4.0, 5.0], [1, 2])
    with pytest.raises(InvalidArgumentError, match=r"(?s)\[0, 1\].*repeated.*coalesce"):
        S.to_dense(s)
    assert dense(S.coalesce(s)) == S.sparse_dense_matmul(s, tl.eye(2)).numpy().tolist() == [[0, 9]]
    assert S.to_dense(s, validate_indices=False).numpy().tolist() == [[0, 5]]
    assert dense(S.coalesce(s.with_values([False, True]))) == [[False, True]]


USES = {
    "to_dense": lambda s: S.to_dense(s, validate_indices=False),
    "reorder": S.reorder,
    "coalesce": S.coalesce,
    "transpose": S.transpose,
    "reshape": lambda s: S.reshape(s, [-1]),
    "concat": lambda s: S.concat(0, [s, s]),
    "slice": lambda s: S.slice(s, [0, 0], [1, 1]),
    "retain": lambda s: S.retain(s, [True, False]),
    "add": lambda s: S.add(s, s),
    "add dense": lambda s: S.add(tl.ones([2, 2]), s),
    "reduce_sum": S.reduce_sum,
    "reduce_max": lambda s: S.reduce_max(s, 0),
    "map_values": lambda s: S.map_values(tl.abs, s),
    "sparse_dense_matmul": lambda s: S.sparse_dense_matmul(s, tl.ones([2, 2])),
    "to_scipy": S.to_scipy,
    "multiply": lambda s: s * tl.ones([2]),
}


@pytest.mark.parametrize("use", USES)
def test_an_index_outside_the_shape_is_refused_by_every_op(use):
    for index in ([0, 2], [2, 0], [-1, 0], [0, 2**32], [0, -(2**63)]):
        s = tl.SparseTensor([[0, 0], index], [1.0, 2.0], [2, 2])
        for _ in range(2):  # A failed check must not be remembered as a pass.
            with pytest.raises(InvalidArgumentError, match=rf"{use.split()[0]}.*entry 1\b.*bounds"):
                USES[use](s)


def test_a_shape_past_int32_reshapes_and_comes_back():
    s = tl.SparseTensor([[0, 1], [49_999, 49_999]], [1, 2], [50_000, 50_000])
    flat = S.reshape(s, [-1])
    assert flat.shape == [2_500_000_000] and entries(flat)[0] == [[1], [2_499_999_999]]
    assert entries(S.reshape(flat, [50_000, -1])) == entries(s)


def test_a_vast_shape_costs_only_its_entries():
    last = VAST - 1
    s = tl.SparseTensor([[last, 0], [5, last], [5, 2]], [1.0, 2.0, 3.0], [VAST, VAST])
    assert entries(S.reorder(s)) == ([[5, 2], [5, last], [last, 0]], [3, 2, 1])
    assert entries(S.transpose(s)) == ([[0, last], [2, 5], [last, 5]], [1, 3, 2])
    assert entries(S.add(s, s * 2.0))[1] == [9, 6, 3]
    assert entries(S.slice(s, [5, 3], [1, VAST])) == ([[0, last - 3]], [2])
    assert entries(S.concat(1, [s, s]))[0][-1] == [last, VAST]
    assert entries(S.reduce_sum(s, 1, output_is_sparse=True)) == ([[5], [last]], [5, 1])
    assert float(S.reduce_max(s)) == 3
    for too_many in (S.to_dense, lambda s: S.reshape(s, [-1])):
        with pytest.raises(InvalidArgumentError, match=r"2\*\*63"):
            too_many(S.reorder(s))
    with pytest.raises(ResourceExhaustedError):
        S.reduce_sum(s, 1)
    with pytest.raises(InvalidArgumentError, match="columns meet"):
        S.sparse_dense_matmul(s, tl.ones([2, 2]))


def test_sums_of_entries_do_not_drift():
    s = tl.SparseTensor([[0, 0], [0, 1], [0, 2]], [16777216.0, 1.0, 1.0], [1, 3])
    assert float(S.reduce_sum(s)) == S.sparse_dense_matmul(s, tl.ones([3, 1]))[0, 0] == 16777218


def test_add_orders_its_result_and_keeps_a_nan():
    a = tl.SparseTensor([[2], [0], [2]], [1.0, np.nan, 2.0], [3])
    total = S.add(a, tl.SparseTensor([[0], [1]], [1.0, 0.1], [3]), threshold=0.5)
    np.testing.assert_equal(entries(total), ([[0], [1], [2]], [np.nan, float(np.float32(0.1)), 3]))


def test_a_dense_times_a_sparse_matrix_is_the_plain_product():
    a, b = np.complex64([[1j, 2]]), np.complex64([[0, 3j], [1 + 1j, 0]])
    np.testing.assert_array_equal(S.sparse_dense_matmul(a, S.from_dense(b)), a @ b)


def test_an_empty_axis_scales_like_any_other():
    assert (S.from_dense(tl.zeros([2, 0])) * tl.ones([2, 1])).shape == [2, 0]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tl.SparseTensor([], [], [3, 4]), ValueError, r"zeros\(\[0, rank\]"),
        (lambda: tl.SparseTensor([[0]], [1], [-1]), ValueError, "negative"),
        (lambda: tl.SparseTensor(tl.constant([[0]]), [1], [1]), TypeError, "tl.cast"),
        (lambda: S.transpose(S.eye(2), [0, 0]), InvalidArgumentError, "once"),
        (lambda: S.eye(tl.constant(2.5)), InvalidArgumentError, "integer"),
        (lambda: S.reshape(S.eye(2), [4.0]), TypeError, "integers"),
        (lambda: S.reorder(tl.eye(2)), TypeError, "from_dense"),
        (lambda: S.sparse_dense_matmul(S.eye(2), S.eye(2)), TypeError, "to_dense"),
        (lambda: tl.matmul(S.eye(2), tl.eye(2)), (TypeError, ValueError), "sparse_dense_matmul"),
        (lambda: S.from_scipy(np.eye(2)), TypeError, "from_dense"),
        (lambda: S.to_scipy(S.from_dense(["a"])), ValueError, "strings"),
    ],
)
def test_errors_say_what_to_do(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_compressed_rows_are_shared_and_values_are_not():
    s, x = tl.SparseTensor([[1, 0], [0, 1]], [2.0, 3.0], [2, 2]), tl.constant([[1.0], [10.0]])
    for factor in (1.0, 5.0, 1.0):
        for each in [s if factor == 1 else s * factor] * 2:
            assert S.sparse_dense_matmul(each, x)[:, 0].numpy().tolist() == [
                30 * factor,
                2 * factor,
            ]
    with tl.GradientTape() as tape:
        tape.watch(s.values)
        total = tl.reduce_sum(S.sparse_dense_matmul(s, x))
    assert tape.gradient(total, s.values).numpy().tolist() == [1, 10]


def test_a_pickle_names_only_the_public_class():
    s = tl.SparseTensor([[1, 0], [0, 1]], ["a", "b"], [2, 3])
    data = pickle.dumps(s)
    copy = pickle.loads(data)
    assert entries(copy) == entries(s) and copy.shape == [2, 3]
    assert b"tensorlab._" not in data


@pytest.mark.parametrize("kind", ["coo", "csr", "csc", "lil", "dok", "dia", "bsr"])
def test_every_scipy_format_comes_in_and_goes_back(kind):
    array = np.float32([[0, 2, 0], [3, 0, 4]])
    for make in (scipy.sparse.coo_array, scipy.sparse.coo_matrix):
        s = S.from_scipy(make(array).asformat(kind))
        assert dense(s) == S.to_scipy(s).toarray().tolist() == array.tolist()


def test_scipy_and_tensorlab_share_no_memory():
    matrix = scipy.sparse.coo_array(np.float32([[0, 2]]))
    s = S.from_scipy(matrix)
    for each in (matrix, S.to_scipy(s)):
        each.data[:], each.coords[1][:] = 9, 0
    assert dense(s) == [[0, 2]]


def test_a_symmetric_matrix_market_file(tmp_path):
    path = tmp_path / "triangle.mtx"
    path.write_text("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n")
    assert dense(S.from_scipy(scipy.io.mmread(path))) == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("use", [use for use in USES if use != "to_scipy"])
def test_a_graph_takes_entries_of_a_shape_that_it_does_not_know(use):
    def as_dense(result):
        return result if isinstance(result, tl.Tensor) else S.to_dense(S.reorder(result))

    fed = ([[1, 0], [0, 1]], [-2.0, 3.0], [2, 2])
    expected = as_dense(USES[use](tl.SparseTensor(*fed)))
    with tl.Graph().as_default(), v1.Session() as session:
        s = v1.sparse_placeholder(tl.float32)
        result = as_dense(USES[use](s))
        np.testing.assert_array_equal(session.run(result, {s: fed}), expected)
        for bad in ([[1, 0], [0, 9]], fed[1], fed[2]), (fed[0], [1.0], fed[2]), (*fed[:2], [2]):
            with pytest.raises(InvalidArgumentError):
                session.run(result, {s: bad})


def test_a_graph_knows_a_constant_shape():
    with tl.Graph().as_default(), v1.Session():
        s = tl.SparseTensor([[0, 2]], [5], tl.constant([2, 3], tl.int64))
        assert S.to_dense(S.transpose(s)).shape == [3, 2]
        assert S.transpose(s).eval().indices.tolist() == [[2, 0]]


@pytest.mark.parametrize("combiner", ["sum", "mean", "sqrtn"])
def test_large_bags_of_embeddings_give_the_same_with_a_tape_and_without(combiner):
    rng = np.random.default_rng(0)
    table, lengths = tl.Variable(rng.normal(size=(50, 512)).astype("f")), np.arange(70) % 37
    ids = tl.RaggedTensor.from_row_lengths(rng.integers(50, size=lengths.sum()), lengths)
    weights = ids.with_values(rng.uniform(0, 2, lengths.sum()).astype("f"))
    for given in None, weights:
        with tl.GradientTape():
            expected = tl.nn.embedding_lookup_sparse(table, ids, given, combiner)
        found = tl.nn.embedding_lookup_sparse(table, ids.to_sparse(), given, combiner)
        np.testing.assert_allclose(found, expected, atol=2e-5, strict=True)
    with pytest.raises(tl.errors.InvalidArgumentError, match=r"= 50, which is not in \[0, 50\)"):
        tl.nn.embedding_lookup_sparse(table, ids + 1, None, combiner)
