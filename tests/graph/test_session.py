"""Running graphs: feeds, fetches, state and gradients."""

import collections
import gc
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf


def test_a_variable_needs_initialising_and_a_placeholder_feeding(session):
    weight, x = tf.Variable([[2.0], [3.0]]), tf.placeholder(tf.float32, [None, 2], name="x")
    y = tf.matmul(x, weight)
    assert y.get_shape().as_list() == [None, 1]
    with pytest.raises(tf.errors.FailedPreconditionError, match="global_variables_initializer"):
        session.run(y, {x: [[1, 1]]})
    session.run(tf.global_variables_initializer())
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)'x'.*feed_dict"):
        session.run(y)
    assert session.run(y, {x: [[1, 1]]}).tolist() == [[5]]
    assert session.run(tf.gradients(y, weight)[0], {x: [[4, 6]]}).tolist() == [[4], [6]]


def test_fetches_keep_their_structure(session):
    Pair = collections.namedtuple("Pair", "left right")
    x = tf.constant(2, name="x")
    fetched = session.run({"a": [x, (x.op, "x:0")], "b": Pair(x + 1, tf.constant("hi")), "c": []})
    assert fetched == {"a": [2, (None, 2)], "b": (3, b"hi"), "c": []}
    assert type(fetched["b"]) is Pair
    assert type(fetched["a"][0]) is np.int32


def test_a_fetched_array_is_the_users_own(session):
    x = tf.constant([1, 2])
    session.run(x)[0] = 9
    assert session.run(x).tolist() == [1, 2]


def test_any_tensor_can_be_fed_by_itself_or_by_name(session):
    a, b = tf.placeholder(tf.int32, name="a"), tf.placeholder(tf.int32)
    total = a + b
    assert session.run(total * 2, {total: 5}) == 10
    assert session.run(total, {"a:0": 1.9, b: np.int64(2)}) == 3
    assert session.run(total, {(a, b): (3, 4)}) == 7


def test_a_node_runs_once_and_only_if_a_fetch_needs_it(session):
    count = tf.Variable(0)
    tick, idle = tf.assign_add(count, 1), tf.assign_add(count, 100)
    noise = tf.random_uniform([])
    count.initializer.run()
    assert session.run([tick, tick + tick, noise - noise, count]) == [1, 2, 0, 0]
    assert count.eval() == 1
    session.run([tick, idle])
    assert count.eval() == 102


def test_an_unfed_placeholder_stops_the_run_before_anything_changes(session):
    count = tf.Variable(0)
    tick = count.assign_add(1)
    count.initializer.run()
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run([tick, tf.placeholder(tf.int32)])
    assert count.eval() == 0


def test_each_session_has_its_own_variables_and_random_streams(session):
    v, noise = tf.Variable([1, 2, 3]), tf.random_uniform([2], seed=5)
    v.initializer.run()
    session.run([v[0].assign(7), v[tf.placeholder_with_default(2, [])].assign(9)])
    first, second = noise.eval(), noise.eval()
    with tf.Session() as other:
        v.initializer.run()
        assert other.run(v).tolist() == [1, 2, 3]
        assert noise.eval().tolist() == first.tolist() != second.tolist()
    assert v.eval().tolist() == [7, 2, 9]


def test_one_variable_can_start_from_another(session):
    w = tf.Variable(tf.random_normal([3]))
    twice = tf.Variable(w.initialized_value() * 2)
    for _ in range(2):
        tf.global_variables_initializer().run()
        assert twice.eval().tolist() == (2 * w.eval()).tolist()


def test_sparse_and_ragged_tensors_are_fed_and_fetched(session):
    s = tf.sparse_placeholder(tf.float32, [None, 2])
    product = tf.sparse_tensor_dense_matmul(s, [[1.0], [10.0]])
    ordered = session.run(tf.sparse_reorder(s), {s: ([[1, 0], [0, 1]], [3, 4], [2, 2])})
    assert (ordered.indices.tolist(), ordered.values.tolist()) == ([[0, 1], [1, 0]], [4, 3])
    assert product.eval({s: ordered}).tolist() == [[40], [3]]
    assert product.eval({s: ([], [], [1, 2])}).tolist() == [[0]]
    with pytest.raises(ValueError, match="dense_shape"):
        product.eval({s: ([], [], [1, 3])})
    assert session.run(tf.ragged.constant([[1], [2, 3]])).to_list() == [[1], [2, 3]]


def test_towers_of_unequal_shape_join(session):
    towers = [tf.placeholder(tf.float32, [2, None]) for _ in range(2)]
    with tf.name_scope("joined"):
        joined = tf.concat(axis=0, values=[tl.padded_reshape(each, [2, 3]) for each in towers])
    assert (joined.name, joined.shape) == ("joined/concat:0", [4, 3])
    feed = {towers[0]: [[1], [2]], towers[1]: [[3, 4], [5, 6]]}
    assert session.run(joined, feed).tolist() == [[1, 0, 0], [2, 0, 0], [3, 4, 0], [5, 6, 0]]


def _feed_a_shape(session, x):
    sizes = tf.constant([2])
    return session.run(tf.zeros(sizes), {sizes: [3]})


def _break_a_promise(session, x):
    y = x * 2
    y.set_shape([5, 2])
    return session.run(y, {x: [[1, 2]]})


def _feed_a_gradient_of_the_wrong_size(session, x):
    part = x[1:]
    seed = tf.placeholder(tf.float32)
    return session.run(tf.gradients(part, x, seed), {x: np.ones((3, 2)), seed: np.ones((1, 2))})


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda s, x: s.run(x, {x: [1, 2]}), ValueError, "wrap it in a list"),
        (lambda s, x: s.run(x, {x: [[1, 2, 3]]}), ValueError, r"shape \(1, 3\)"),
        (lambda s, x: s.run(x, {x: [["a", "b"]]}), ValueError, "Placeholder:0"),
        (lambda s, x: s.run(x, {x: tf.ones([1, 2])}), TypeError, "session.run first"),
        (lambda s, x: s.run(x, {"y:0": 1}), TypeError, "no operation 'y'"),
        (lambda s, x: s.run("y:0"), ValueError, "no operation 'y'"),
        (lambda s, x: s.run(np.float32(1)), TypeError, "replace the tensor"),
        (lambda s, x: s.run(tf.gradients(x, tf.ones([]))), TypeError, "unconnected"),
        (lambda s, x: (s.close(), s.run(x)), RuntimeError, "closed"),
        (lambda s, x: tf.Session(graph=tf.Graph()).run(x), RuntimeError, "empty"),
        (lambda s, x: tf.Session(config={}), TypeError, "config="),
        (lambda s, x: x[3].eval({x: [[1, 2]]}), tf.errors.InvalidArgumentError, "'strided_slice'"),
        (_feed_a_shape, ValueError, "may not be fed"),
        (_break_a_promise, tf.errors.InvalidArgumentError, "declared"),
        (_feed_a_gradient_of_the_wrong_size, tf.errors.InvalidArgumentError, "shape"),
    ],
)
def test_a_mistake_in_a_run_is_named(session, mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(session, tf.placeholder(tf.float32, [None, 2]))


def test_eager_mode_names_the_missing_line():
    for needs_a_graph in (
        lambda: tf.placeholder(tf.float32),
        lambda: tf.sparse_placeholder(tf.float32),
        lambda: tf.constant(1).eval(),
        lambda: tf.Session().run(tf.constant(1)),
        lambda: tf.gradients(tf.constant(1.0), tf.constant(1.0)),
    ):
        with pytest.raises(RuntimeError, match=r"tf\.disable_v2_behavior\(\)"):
            needs_a_graph()


def test_an_eager_tensor_becomes_a_constant_but_an_eager_variable_is_refused():
    tensor, variable = tl.constant(2), tl.Variable(2)
    with tf.Graph().as_default():
        y = tf.constant(3) * tensor
        with pytest.raises(RuntimeError, match="eager mode"):
            y * variable
    with pytest.raises(ValueError, match="no default session"):
        y.eval()
    assert (y + 1).eval(session=tf.Session(graph=y.graph)) == 7


def test_gradients_can_be_stopped_weighted_and_repeated(session):
    a = tf.placeholder_with_default(tf.constant(3.0), [])
    b = a * a
    assert session.run(tf.gradients(a + b, [a, b])) == [7, 1]
    assert session.run(tf.gradients(a + b, [a, b], stop_gradients=[b])) == [1, 1]
    assert session.run(tf.gradients([a, b], a, [10.0, None])) == [16]
    assert session.run(tf.gradients(tf.gradients(a * b, a), a.op.inputs[0])) == [18]
    assert tf.gradients(a, b) == [None]


def test_a_tape_works_in_a_graph(session):
    v = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = v * v + v
    v.initializer.run()
    assert tape.gradient(y, v).eval() == 7


def test_a_step_of_descent_uses_the_weights_from_before_it(session):
    a, b = tf.Variable(2.0), tf.Variable(3.0, constraint=lambda x: tf.maximum(x, 2.5))
    frozen, steps = tf.Variable(1.0, trainable=False), tf.Variable(0, trainable=False)
    rate, loss = tf.placeholder(tf.float32), a * b * frozen
    step = tf.train.GradientDescentOptimizer(rate).minimize(loss, steps)
    tf.global_variables_initializer().run()
    assert step.name == "GradientDescent"
    assert session.run([step, loss + 0], {rate: 0.5}) == [None, 6]
    assert session.run([a, b, frozen, steps]) == [0.5, 2.5, 1, 1]
    with pytest.raises(ValueError, match="No gradients provided"):
        tf.train.GradientDescentOptimizer(1).minimize(frozen * 2)


def test_the_optimiser_steps_at_once_in_eager_mode():
    w = tf.Variable(3.0)
    tf.train.GradientDescentOptimizer(0.25).minimize(lambda: w * w)
    assert float(w) == 1.5


def test_threads_can_share_a_session(session):
    count, x = tf.Variable(0), tf.placeholder(tf.int32, [])
    fetches = [x * 2, count.assign_add(1)]
    count.initializer.run()
    with ThreadPoolExecutor(4) as pool:
        doubles = list(pool.map(lambda i: session.run(fetches, {x: i})[0], range(400)))
    assert (doubles, count.eval()) == (list(range(0, 800, 2)), 400)


def test_a_chain_of_100_000_ops_builds_runs_differentiates_and_is_freed():
    with tf.Graph().as_default() as graph, tf.Session() as session:
        y = x = tf.placeholder(tf.float32, [])
        for _ in range(50_000):
            y = tf.identity(y + x)
        assert session.run([y, tf.gradients(y, x)[0]], {x: 2}) == [100_002, 50_001]
    graph = weakref.ref(graph)
    del session, x, y
    gc.collect()
    assert graph() is None


def test_a_size_can_come_down_a_long_chain(session):
    size = tf.constant(0)
    for _ in range(3000):
        size += 1
    assert tf.zeros([size]).shape == [3000]


def test_a_run_holds_only_the_values_still_needed_and_a_loop_gathers_none(session):
    w = tf.Variable(tf.ones([2000]))
    y = w
    for _ in range(200):
        y = y + w
    step = w.assign(y / 201)
    w.initializer.run()
    session.run(step)
    tracemalloc.start()
    try:
        for _ in range(30):
            session.run(step)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 15 * w.eval().nbytes
