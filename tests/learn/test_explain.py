"""Sources are checked against their definitions, on values that would hide them: zeros and ties."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab import learn
from tensorlab._core.context import context


def sources(fn, *tensors):
    return list(learn.explain(fn, *tensors)._sources.values())


def cells(name, indices):
    return [f"{name}{list(map(int, index))}" for index in indices]


@pytest.mark.parametrize(
    ("ours", "numpys"),
    [
        (lambda x: tl.transpose(x), np.transpose),
        (lambda x: x[::-1, 1:], lambda x: x[::-1, 1:]),
        (lambda x: tl.tile(x, [2, 1]), lambda x: np.tile(x, [2, 1])),
        (lambda x: tl.gather(x, [2, 2, 0], axis=1), lambda x: x[:, [2, 2, 0]]),
        (lambda x: tl.pad(x, [[1, 0], [0, 2]]), lambda x: np.pad(x, [[1, 0], [0, 2]])),
        (
            lambda x: tl.pad(x, [[1, 0], [0, 2]], "REFLECT"),
            lambda x: np.pad(x, [[1, 0], [0, 2]], "reflect"),
        ),
        (lambda x: tl.concat([x, tl.reshape(x, [-1, 3])[:1]], 0), lambda x: np.vstack([x, x[:1]])),
        (lambda x: tl.linalg.diag_part(x), np.diagonal),
    ],
)
def test_moved_cells_are_followed(ours, numpys):
    names = [[], *([name] for name in cells("x", np.ndindex(2, 3)))]
    expected = [names[number] for number in numpys(np.arange(1, 7).reshape(2, 3)).flat]
    assert sources(ours, tl.zeros([2, 3])) == expected


@pytest.mark.parametrize("dtype", [tl.float32, tl.int32])
@pytest.mark.parametrize(
    "op", [tl.reduce_sum, tl.reduce_prod, tl.reduce_max, tl.reduce_min, tl.reduce_mean, tl.argmax]
)
def test_a_reduction_reads_its_whole_row(op, dtype):
    expected = [cells("x", [(i, j) for j in range(3)]) for i in range(2)]
    assert sources(lambda x: op(x, 1), tl.zeros([2, 3], dtype)) == expected


@pytest.mark.parametrize("op", [tl.reduce_any, tl.reduce_all])
def test_a_settled_truth_still_reads_every_cell(op):
    assert sources(lambda x: op(x), [True, True, False, False]) == [cells("x", np.ndindex(4))]


@pytest.mark.parametrize("dtype", [tl.float32, tl.int32])
def test_matmul_reads_a_row_and_a_column(dtype):
    expected = [
        cells("a", [(i, k) for k in range(3)]) + cells("b", [(k, j) for k in range(3)])
        for i, j in np.ndindex(2, 2)
    ]
    assert sources(lambda a, b: a @ b, tl.zeros([2, 3], dtype), tl.zeros([3, 2], dtype)) == expected


def test_broadcasting_and_the_same_tensor_twice():
    v = tl.zeros([2])
    expected = [[f"x[{i}]", f"y[{j}]"] for i, j in np.ndindex(2, 2)]
    assert sources(lambda x, y: x[:, None] * y, v, v) == expected


def test_a_running_sum_looks_only_backwards():
    assert sources(lambda x: tl.cumsum(x), [0.0] * 3) == [
        cells("x", np.ndindex(n)) for n in (1, 2, 3)
    ]


def test_a_softmax_reads_its_row_even_when_it_is_saturated():
    found = sources(lambda x: tl.nn.softmax(x), [[0.0, 1e4], [0.0, 0.0]])
    assert found == [cells("x", [(i, 0), (i, 1)]) for i in (0, 0, 1, 1)]


def test_indices_and_masks_are_sources_too():
    assert sources(lambda x, i: tl.gather(x, i), [0, 0, 0], [2, 0]) == [
        ["x[2]", "i[0]"],
        ["x[0]", "i[1]"],
    ]
    found = sources(lambda m, x, y: tl.where(m, x, y), [True, False], [0, 0], [0, 0])
    assert found == [["m[0]", "x[0]"], ["m[1]", "y[1]"]]
    found = sources(lambda i, u: tl.scatter_nd(i, u, [3]), [[1], [1]], [0, 0])
    assert found == [[], ["i[0, 0]", "i[1, 0]", "u[0]", "u[1]"], []]
    assert sources(lambda i: tl.one_hot(i, 2), [1, 0]) == [["i[0]"], ["i[0]"], ["i[1]"], ["i[1]"]]


def test_values_are_followed_through_a_sparse_product():
    def product(v, x):
        matrix = tl.sparse.SparseTensor([[0, 1], [1, 0]], v, [2, 2])
        return tl.sparse.sparse_dense_matmul(matrix, x)

    assert sources(product, [0.0, 0.0], [[0.0], [0.0]]) == [
        ["v[0]", "x[1, 0]"],
        ["v[1]", "x[0, 0]"],
    ]


def test_a_shuffle_is_explained_by_the_draw_that_was_shown():
    picture = learn.explain(lambda x: tl.random.shuffle(x), tl.range(8))
    shown = str(picture).splitlines()[3].split()
    assert list(picture._sources.values()) == [[f"x[{value}]"] for value in shown]


def test_a_shape_reads_no_cell_and_an_empty_result_is_drawn():
    assert sources(lambda x: tl.shape(x), [1, 2]) == [[]]
    assert "no elements" in str(learn.explain(lambda x: x[:0], [1, 2], show_buffer=True))


def test_what_cannot_be_drawn_is_refused_clearly():
    with pytest.raises(ValueError, match="up to 256 elements"):
        learn.explain(tl.identity, tl.zeros([10**4, 10**4]))
    with pytest.raises(ValueError, match="steps of up to"):
        learn.explain(lambda x: tl.tile(x, [10**4])[0], [1])
    with pytest.raises(ValueError, match="cannot pick"):
        learn.explain(tl.identity, [1], pick=3)
    with pytest.raises(TypeError, match="returns tensors"):
        learn.explain(lambda x: x.numpy(), [1])
    assert context.recorders == ()


def test_a_sparse_input_is_drawn_in_its_shape():
    s = tl.SparseTensor([[0, 1], [1, 0], [1, 1]], [5, 7, 2], [2, 3])
    picture = learn.explain(lambda s: tl.sparse.reduce_sum(s, 0), s)
    assert str(picture).splitlines()[:3] == ["s: (2, 3) int32, 3 stored", ". 5 .", "7 2 ."]
    assert list(picture._sources.values()) == [["s[1, 0]"], ["s[0, 1]", "s[1, 1]"], []]
    picture = learn.explain(lambda s: tl.sparse.transpose(s), s, pick=(0, 1), show_buffer=True)
    assert str(picture).endswith("result[0, 1] (offset 0) is a copy of s[1, 0] (offset 1).")


def test_repeated_or_far_flung_entries_are_listed():
    twice = tl.SparseTensor([[0, 1], [0, 1]], [5, 7], [2, 2])
    assert sources(lambda s: tl.sparse.coalesce(s), twice) == [["s.values[0]", "s.values[1]"]]
    vast = tl.SparseTensor([[0, 10**9], [7, 0]], [5, 7], [10**9 + 1] * 2)
    picture = learn.explain(lambda s: tl.sparse.transpose(s), vast)
    assert "0,7 1000000000,0" in str(picture)
    assert list(picture._sources.values()) == [["s.values[1]"], ["s.values[0]"]]


def test_a_ragged_input_is_drawn_in_its_rows():
    rows = tl.ragged.constant([["a"], [], ["b", "c"]])
    assert sources(lambda r: r.to_tensor(), rows) == [
        ["r[0, 0]"],
        *[[]] * 3,
        ["r[2, 0]"],
        ["r[2, 1]"],
    ]
    pairs = tl.ragged.constant([[[1, 2]], [[3, 4], [5, 6]]], ragged_rank=1)
    assert learn.explain(lambda r: r[1:], pairs)._sources["result[0, 1, 0]"] == ["r[1, 1, 0]"]


@pytest.mark.parametrize(
    "empty",
    [
        lambda: tl.sparse.from_dense([[0, 0]]),
        lambda: tl.SparseTensor(tl.zeros([0, 0], tl.int64), [], []),
        lambda: tl.ragged.constant([[], []]),
    ],
)
def test_nothing_stored_is_still_drawn(empty):
    assert sources(lambda x: x * 2, empty()) == []


def test_a_mask_is_the_source_of_what_it_lets_through():
    found = sources(lambda x, m: tl.boolean_mask(x, m), [0, 0, 0], [True, False, True])
    assert found == [["x[0]", "m[0]"], ["x[2]", "m[2]"]]
    found = sources(lambda x: tl.sparse.reduce_sum(tl.sparse.from_dense(x), 0), [[1, 2], [0, 3]])
    assert found == [["x[0, 0]"], ["x[0, 1]", "x[1, 1]"]]


def test_an_entrys_index_goes_where_its_value_goes():
    def column_sums(i, v):
        return tl.sparse.reduce_sum(tl.SparseTensor(i, v, [2, 2]), 0)

    assert sources(column_sums, np.array([[0, 1], [1, 0]], np.int64), [0, 0]) == [
        ["i[1, 0]", "i[1, 1]", "v[1]"],
        ["i[0, 0]", "i[0, 1]", "v[0]"],
    ]


def test_row_lengths_are_followed_through_their_check():
    def lengths(n):
        return tl.RaggedTensor.from_row_lengths([7, 8, 9], n).row_splits

    assert sources(lengths, [1, 2]) == [[], ["n[0]"], ["n[0]", "n[1]"]]


@pytest.mark.parametrize("op", [tl.tensor_scatter_nd_max, tl.tensor_scatter_nd_min])
def test_an_index_is_a_source_even_where_its_update_ties(op):
    assert sources(lambda i: op([0] * 4, i, [0]), [[1]]) == [[], ["i[0, 0]"], [], []]


def test_the_picked_cell_survives_the_cut():
    picture = learn.explain(lambda x: x[::-1], tl.range(200), pick=100)
    assert "cut short" in picture._alt
    assert {("result", (100,)), ("x", (99,))} <= set(picture._figure.boxes)


def test_indices_are_followed_through_sorting_and_reshaping():
    def in_order(i):
        return tl.sparse.reorder(tl.SparseTensor(i, [7, 8, 9], [3, 3])).indices

    found = sources(in_order, np.array([[2, 0], [0, 1], [1, 1]], np.int64))
    assert found == [[f"i[{entry}, {axis}]"] for entry in (1, 2, 0) for axis in (0, 1)]

    def flattened(x):
        return tl.sparse.to_dense(tl.sparse.reshape(tl.sparse.from_dense(x), [4]))

    assert sources(flattened, [[1, 0], [2, 3]]) == [["x[0, 0]"], [], ["x[1, 0]"], ["x[1, 1]"]]
