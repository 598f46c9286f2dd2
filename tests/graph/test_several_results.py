"""``split`` and ``unstack`` are one node, with a result for each piece."""

import numpy as np
import pytest

import tensorlab.compat.v1 as tf

X = np.arange(6, dtype=np.float32)


@pytest.fixture
def x(session):
    return tf.placeholder(tf.float32, [6])


def values(session, fetches, feeds):
    return [each.tolist() for each in session.run(fetches, feeds)]


def test_the_pieces_are_outputs_of_one_node(session, x):
    pieces = tf.split(x, 3)
    assert [piece.name for piece in pieces] == ["split:0", "split:1", "split:2"]
    assert pieces[2].op.outputs == pieces
    assert session.graph.get_tensor_by_name("split:1") is pieces[1]
    assert values(session, ["split:2", pieces[0]], {x: X}) == [[4, 5], [0, 1]]
    assert session.run(pieces[0].op, {x: X}) is None
    with pytest.raises(KeyError, match="split:3"):
        session.graph.get_tensor_by_name("split:3")


def test_feeding_one_piece_leaves_the_others(session, x):
    a, b = tf.split(x, [2, 4])
    assert values(session, [a, b, a * 2], {x: X, "split:0": [7, 8]}) == [
        [7, 8],
        [2, 3, 4, 5],
        [14, 16],
    ]
    assert values(session, [b, a + 1], {x: X, a: [7, 8]}) == [[2, 3, 4, 5], [8, 9]]


def test_a_fed_piece_needs_no_input_and_its_sibling_does(session, x):
    a, b = tf.split(x, 2)
    assert values(session, [b + 1], {b: [0, 0, 0]}) == [[1, 1, 1]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="Placeholder"):
        session.run(a + b, {b: [0, 0, 0]})


@pytest.mark.parametrize(
    "cut", [lambda x: tf.split(x, 3), lambda x: tf.unstack(tf.reshape(x, [3, 2]))]
)
def test_gradients_of_unused_and_stopped_pieces_are_zero(session, x, cut):
    a, b, c = cut(x)
    gradients = [
        *tf.gradients(b * b, x),
        *tf.gradients(a * tf.stop_gradient(c), x),
        *tf.gradients(a * c, x, stop_gradients=[a]),
        *tf.gradients(a * c, [c]),
    ]
    assert values(session, gradients, {x: X}) == [
        [0, 0, 4, 6, 0, 0],
        [4, 5, 0, 0, 0, 0],
        [0, 0, 0, 0, 0, 1],
        [0, 1],
    ]
    assert tf.gradients(a, [b]) == [None]


def test_an_unused_piece_of_unknown_size_gets_zeros_of_its_own_size(session):
    x = tf.placeholder(tf.float32, [None])
    _, rest = tf.split(x, [-1, 2])
    assert values(session, tf.gradients(rest * 3, x), {x: X}) == [[0, 0, 0, 0, 3, 3]]
