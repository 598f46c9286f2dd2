"""What the table of cases leaves out: making ragged tensors from lists, printing, and mistakes."""

import pickle

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab import learn
from tensorlab._core import errors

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
        ([[[1], [2, 3]], [], [[]]], {}, [3, None, None], tl.int32),
        ([[[[1, 2]], []]], {"ragged_rank": 2}, [1, None, None, 2], tl.int32),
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


def test_shape_keeps_the_rows_and_is_padded_only_with_a_warning(rows):
    shape = tl.shape(rows)
    assert (shape.static_lengths(), int(shape[0])) == ([3, (2, 0, 3)], 3)
    assert tl.reshape(tl.range(1, 6), shape).to_list() == ROWS
    assert (int(tl.size(rows)), int(tl.rank(rows))) == (5, 2)
    with pytest.warns(UserWarning, match="bounding_shape"):
        assert shape.numpy().tolist() == rows.bounding_shape().numpy().tolist() == [3, 3]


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
        (lambda x: tl.argmax(x), TypeError, "to_tensor"),
        (lambda x: tl.reduce_sum([1], axis=x), TypeError, "to_tensor"),
        (lambda x: tl.reshape([1], x), TypeError, "to_tensor"),
        (lambda x: x + x[::-1], INVALID, r"lengths \[2, 0, 3\] and \[3, 0, 2\]"),
        (lambda x: tl.add(x, [1, 2, 3]), INVALID, "pass a column"),
        (lambda x: tl.concat([x, x[1:]], 1), INVALID, r"\[3, 2\] rows"),
        (lambda x: tl.gather(x, [0], axis=1), INVALID, "0 items"),
        (lambda x: tl.shape(x)[1], ValueError, "bounding_shape"),
        (lambda x: np.asarray(x), TypeError, "to_list"),
        (lambda x: x.with_values([1]), ValueError, "5 values"),
        (lambda x: x.row_lengths(2), ValueError, "from -2 to 1"),
        (lambda x: x.to_tensor(shape=[3]), INVALID, "every axis"),
        (lambda x: x.to_tensor([0, 0]), INVALID, "one value"),
        (lambda x: x.from_row_splits([1, 2], [0, 3, 2], validate=False), INVALID, "row 1"),
        (lambda x: x.from_row_lengths([1, 2], [1]), INVALID, "add up to 1 for 2"),
        (lambda x: tl.ragged.constant([[1], 2]), ValueError, "same depth"),
        (lambda x: tl.ragged.constant([[1]], ragged_rank=2), ValueError, "nest 2 deep"),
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


def test_several_axes_and_a_uniform_one_survive_pickling():
    x = tl.RaggedTensor.from_uniform_row_length(tl.ragged.constant([[[1], []], [[2, 3]]]), 2)
    loaded = pickle.loads(pickle.dumps(x))
    assert (loaded.shape, loaded.to_list()) == ([1, 2, None, None], [[[[1], []], [[2, 3]]]])


def test_a_list_that_stands_in_too_many_places_is_refused():
    lists = [0]
    for _ in range(60):
        lists = [lists, lists]
    with pytest.raises(tl.errors.ResourceExhaustedError):
        tl.ragged.constant(lists)


def test_a_range_whose_working_would_not_fit_is_refused():
    with pytest.raises(tl.errors.ResourceExhaustedError, match=r"ragged\.range"):
        tl.ragged.range([2**40, 1])


def test_a_dense_call_never_asks_for_a_stand_in(monkeypatch, rows):
    asked = []
    monkeypatch.setattr(
        errors, "DISPATCHERS", [lambda op, *_: asked.append(op), *errors.DISPATCHERS]
    )
    tl.reduce_sum(tl.concat([[1], [2]], 0))
    assert asked == []
    assert int(tl.reduce_sum(rows)) == 15 and asked == [tl.reduce_sum]


@pytest.mark.parametrize("column", [[[10], [20], [30]], [[10]]])
def test_a_size_that_a_graph_does_not_know_may_stretch(rows, column):
    expected = (rows + column).to_list()
    with tf.Graph().as_default(), tf.Session() as session:
        fed = tf.placeholder(tf.int32, [None, None])
        total = tl.ragged.constant(ROWS) + fed
        assert session.run(total, {fed: column}).to_list() == expected
        with pytest.raises(INVALID, match="Cannot broadcast"):
            session.run(total, {fed: [[1], [2]]})


def test_a_tape_gives_a_gradient_with_the_sources_rows():
    x = tl.ragged.constant([[[1.0, 2.0], []], [[3.0]]])
    with tl.GradientTape() as tape:
        tape.watch(x)
        y = tl.reduce_mean(x * x)
    assert (tape.gradient(y, x) * 3).to_list() == [[[2, 4], []], [[6]]]


def test_several_ragged_axes_are_drawn_and_explained():
    x = tl.ragged.constant([[[1, 2], [3]], [[4]]])
    text = str(learn.draw(x=x, show_buffer=True))
    assert "x: (2, None, None) int32, ragged" in text and "nested_row_splits[1]: 0 2 3 4" in text
    picture = learn.explain(lambda x: tl.reduce_sum(x, 1), x)
    assert picture._sources["result[0, 0]"] == ["x[0, 0, 0]", "x[0, 1, 0]"]
