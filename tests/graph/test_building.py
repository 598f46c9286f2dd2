"""What a graph knows and refuses before anything runs."""

import threading

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf

pytestmark = pytest.mark.usefixtures("session")


def test_a_tensor_is_symbolic_until_it_is_evaluated():
    tf.zeros((2, 2))
    second = tf.zeros((2, 2))
    assert str(second) == 'Tensor("zeros_1:0", shape=(2, 2), dtype=float32)'
    assert isinstance(second, tl.Tensor)
    assert second.eval().tolist() == [[0, 0], [0, 0]]


def test_names_are_unique_within_nested_scopes():
    names = []
    for _ in range(2):
        with tf.name_scope("tower") as tower, tf.name_scope(None, "layer"):
            names += [tf.constant(1, name="c").name, tf.Variable(1, name="C").name]
    with tf.name_scope(tower):
        names.append(tf.constant(1).name)
        with tf.name_scope(""):
            names.append(tf.constant(1, name="tower").name)
    assert names == [
        "tower/layer/c:0",
        "tower/layer/C_1:0",
        "tower_1/layer/c:0",
        "tower_1/layer/C_1:0",
        "tower_1/Const:0",
        "tower_2:0",
    ]


def test_nodes_can_be_listed_and_found_by_name():
    x = tf.placeholder(tf.float32, name="x")
    y = tf.reshape(x + 1, tf.shape(x))
    graph = tf.get_default_graph()
    assert [(op.type, [each.name for each in op.inputs]) for op in graph.get_operations()] == [
        ("Placeholder", []),
        ("Const", []),
        ("AddV2", ["x:0", "add/y:0"]),
        ("Shape", ["x:0"]),
        ("Reshape", ["add:0", "Shape:0"]),
    ]
    assert graph.get_tensor_by_name("Reshape:0") is y
    assert graph.get_operation_by_name("x").outputs[0] is x


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda x, n: tf.reshape(x, [n, 2, 3]), [None, 2, 3]),
        (lambda x, n: tf.reshape(x, [-1, tf.shape(x)[1] // 2]), [None, 3]),
        (lambda x, n: tf.zeros(tf.concat([tf.shape(x), [4]], 0)), [None, 6, 4]),
        (lambda x, n: tf.ones(tf.to_int64(tf.shape(x))[::-1] * 2), [12, None]),
        (lambda x, n: tf.range(tf.shape(x)[1]), [6]),
        (lambda x, n: tf.range(n), [None]),
        (lambda x, n: tf.range(10**9), [10**9]),
        (lambda x, n: tf.pad(x, [[0, n], [1, 1]]), [None, 8]),
        (lambda x, n: tf.reduce_sum(x, tf.rank(x) - 1), [None]),
        (lambda x, n: tf.split(x, 2, tf.constant(1))[0], [None, 3]),
        (lambda x, n: tf.tile(x, [n, 2]), [None, 12]),
        (lambda x, n: tf.zeros(tf.placeholder_with_default([2], [1])), [None]),
        (lambda x, n: tf.zeros(tf.random_shuffle([2, 3])), [None, None]),
        (lambda x, n: tf.gradients(tf.reduce_mean(x[:, :n] * x[0, :n]), x)[0], [None, 6]),
    ],
)
def test_known_sizes_pass_through_computed_shapes(build, expected):
    x = tf.placeholder(tf.float32, [None, 6])
    assert build(x, tf.shape(x)[0]).shape.as_list() == expected


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda x: x + tf.ones([3]), ValueError, "2 meets 3"),
        (lambda x: x @ tf.ones([3, 1]), ValueError, "matmul"),
        (lambda x: x + tf.constant(1), TypeError, "tl.cast"),
        (lambda x: tf.reduce_sum(x, 2), ValueError, "out of range"),
        (lambda x: tf.split(x, 2, 5), ValueError, "out of range"),
        (lambda x: tf.reshape(x, tf.constant([1.0])), TypeError, "integers"),
        (lambda x: tf.range(1, 5, -1), ValueError, "never gets"),
        (lambda x: tf.assign_add(tf.Variable([1.0]), x), ValueError, "does not broadcast"),
        (lambda x: tf.assign(x, x), AttributeError, "tf.Variable"),
        (lambda x: tf.identity(x, name="a b"), ValueError, "not a valid name"),
        (lambda x: x.set_shape([1, 3]), ValueError, "set_shape"),
        (lambda x: tf.reset_default_graph(), AssertionError, "`with` block"),
        (lambda x: tf.reshape(x, [x.shape[0], -1]), ValueError, r"tl.shape\(x\)\[axis\]"),
        (bool, TypeError, "Python `if`"),
        (len, TypeError, "tl.shape"),
        (list, TypeError, "looped over"),
        (float, TypeError, "session.run"),
        (np.array, NotImplementedError, "session.run"),
        (lambda x: x.numpy(), AttributeError, "session.run"),
    ],
)
def test_a_mistake_shows_when_the_graph_is_built(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(tf.placeholder(tf.float32, [None, 2]))


def test_two_graphs_do_not_mix():
    here = tf.placeholder(tf.int32, [1])
    with tf.Graph().as_default():
        there = tf.constant([1])
    for mix in (tf.add, lambda a, b: tf.reshape(b, a), tf.gradients):
        with pytest.raises(ValueError, match="graphs"):
            mix(here, there)


def test_a_finalized_graph_takes_no_more_nodes():
    x = tf.constant(1)
    x.graph.finalize()
    with pytest.raises(RuntimeError, match="finalized"):
        x + 1
    assert x.eval() == 1


def test_the_default_graph_and_scope_belong_to_the_thread():
    seen = []

    def elsewhere():
        seen.extend([tf.constant(1).numpy(), tf.get_default_graph()])
        with tf.Graph().as_default():
            seen.append(tf.constant(1).name)

    with tf.name_scope("mine"):
        thread = threading.Thread(target=elsewhere)
        thread.start()
        thread.join()
    assert (seen[0], seen[2]) == (1, "Const:0")
    assert seen[1] is not tf.get_default_graph()
    assert tf.get_default_graph().get_operations() == []
