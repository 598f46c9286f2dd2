"""What the table of cases leaves out: making ragged tensors from lists, printing, and mistakes."""

import pickle

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf

ROWS = [[1, 2], [], [3, 4, 5]]
INVALID = tl.errors.InvalidArgumentError


@pytest.fixture
def rows():
    return tl.ragged.constant(ROWS)


@pytest.mark.parametrize(
    ("pylist", "options", "shape", "dtype"),
    [
        ([[], []], {}, [2, None], tl.float32),
        ([], {"ragged_rank": 1}, [0, None], tl.float32),
        ([[1], [2.5]], {}, [2, None], tl.float32),
        ([[b"a"], []], {}, [2, None], tl.string),
        ([[[1, 2]], []], {"ragged_rank": 1}, [2, None, 2], tl.int32),
        ([[[1, 2]], []], {"inner_shape": (2,)}, [2, None, 2], tl.int32),
    ],
)
def test_lists_come_back_as_they_went_in(pylist, options, shape, dtype):
    ragged = tl.ragged.constant(pylist, **options)
    assert (ragged.shape.as_list(), ragged.dtype, ragged.to_list()) == (shape, dtype, pylist)


def test_rows_may_be_arrays_or_tensors_and_a_flat_list_is_dense():
    assert tl.ragged.constant([np.arange(2), tl.range(1)]).to_list() == [[0, 1], [0]]
    assert type(tl.ragged.constant([1, 2])) is type(tl.ragged.constant([])) is tl.Tensor


def test_indexing_and_looping(rows):
    assert [row.numpy().tolist() for row in rows] == ROWS
    assert int(rows[-1, 1]) == 4 and rows[1:, :].to_list() == ROWS[1:]


def test_shape_size_and_rank_describe_the_padded_form_and_the_values(rows):
    assert (tl.shape(rows).numpy().tolist(), int(tl.size(rows)), int(tl.rank(rows))) == (
        [3, 3],
        5,
        2,
    )


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: 1 + x * 2 - 3,
        lambda x: 60 / (9 - x) / 2 > 5,
        lambda x: 2 * -(x**2) // 3 % 4 + 1,
        lambda x: x == 2,
        lambda x: x != 2,
        lambda x: x < 3,
        lambda x: x <= 3,
        lambda x: x >= 3,
    ],
)
def test_an_operator_with_a_scalar_applies_to_every_value(rows, formula):
    assert formula(rows).to_list() == [list(map(formula, row)) for row in ROWS]


def test_long_ones_print_their_ends():
    ragged = tl.ragged.constant([range(2000), [1]])
    assert str(ragged) == "<tl.RaggedTensor [[0, 1, 2, ..., 1997, 1998, 1999], [1]]>"


def test_it_pickles_under_its_public_name(rows):
    saved = pickle.dumps(rows)
    assert b"tensorlab._" not in saved and pickle.loads(saved).to_list() == ROWS


@pytest.mark.parametrize(
    ("mistake", "error", "remedy"),
    [
        (lambda x: x[3], IndexError, "3 rows"),
        (lambda x: x[-4], INVALID, "3 rows"),
        (lambda x: x[:, 0], ValueError, "to_tensor"),
        (lambda x: x[[0, 1]], TypeError, "slice of rows"),
        (lambda x: tl.reduce_sum(x), TypeError, "to_tensor"),
        (lambda x: x == x, TypeError, "with_values"),
        (lambda x: x + tl.ones([3, 1], tl.int32), TypeError, "one scalar"),
        (lambda x: np.asarray(x), TypeError, "to_list"),
        (lambda x: x.with_values([1]), ValueError, "5 values"),
        (lambda x: x.row_lengths(2), ValueError, "axis=1"),
        (lambda x: x.to_tensor(shape=[3]), INVALID, "every axis"),
        (lambda x: x.to_tensor([0, 0]), INVALID, "one value"),
        (lambda x: x.from_row_splits([1, 2], [0, 3, 2], validate=False), INVALID, "row 1"),
        (lambda x: x.from_row_lengths([1, 2], [1]), INVALID, "add up to 1 for 2"),
        (lambda x: tl.ragged.constant([[1], 2]), ValueError, "same depth"),
        (lambda x: tl.ragged.constant([[[1], [2, 3]]]), ValueError, "one ragged axis"),
    ],
)
def test_a_mistake_names_the_way_out(rows, mistake, error, remedy):
    with pytest.raises(error, match=remedy):
        mistake(rows)


def test_a_graph_checks_fed_lengths_when_it_runs():
    with tf.Graph().as_default(), tf.Session() as session:
        values, lengths = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int64, [None])
        padded = tl.RaggedTensor.from_row_lengths(values, lengths).to_tensor()
        feed = {values: [1, 2, 3], lengths: [1, 2]}
        assert session.run(padded, feed).tolist() == [[1, 0], [2, 3]]
        with pytest.raises(INVALID, match="add up to 2"):
            session.run(padded, {**feed, lengths: [1, 1]})
