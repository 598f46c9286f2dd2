"""Conditionals and loops, eagerly, traced and in a graph, with their gradients."""

import importlib

import numpy as np
import pytest

X = np.array([0.5, -1.5, 2.0], np.float32)


def v1_of(tf):
    return importlib.import_module(f"{tf.__name__}.compat.v1")


def evaluate(tf, mode, function, x):
    if mode == "graph":
        with tf.Graph().as_default(), v1_of(tf).Session() as session:
            fed = v1_of(tf).placeholder(x.dtype, [None] * x.ndim)
            return session.run(function(fed), {fed: x})
    signature = [tf.TensorSpec([None] * x.ndim, x.dtype)] if mode == "unknown sizes" else None
    return (function if mode == "eager" else tf.function(function, signature))(tf.constant(x))


MODES = ["eager", "traced", "unknown sizes", "graph"]


def power(tf, x):
    return tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * x), (0, tf.ones_like(x)))[1]


def halved_or_squared(tf, x):
    return tf.map_fn(lambda e: tf.cond(e > 0, lambda: e * e * e, lambda: e / 2), x)


def chosen(tf, x):
    pairs = [(x[0] > 1, lambda: x), (x[0] > 0, lambda: x * x), (x[0] > -1, lambda: -x)]
    return tf.case(pairs, default=lambda: x * 0)


def limited(tf, x):
    return tf.while_loop(lambda y: True, lambda y: [y * y], [x], maximum_iterations=2)[0]


# Each with the same in NumPy.
PROGRAMS = {
    "cond": (lambda tf, x: tf.cond(x[0] > 0, lambda: x**3, lambda: -x), lambda x: x**3),
    "case": (chosen, lambda x: x * x),
    "while_loop": (power, lambda x: x**3),
    "maximum_iterations": (limited, lambda x: x**4),
    "map_fn": (halved_or_squared, lambda x: np.where(x > 0, x**3, x / 2)),
    "scan": (lambda tf, x: tf.scan(lambda a, e: a * e, x), np.cumprod),
    "reverse scan": (
        lambda tf, x: tf.scan(lambda a, e: a * e, x, x[0], reverse=True),
        lambda x: np.cumprod(x[::-1])[::-1] * x[0],
    ),
    "foldl": (
        lambda tf, x: tf.foldl(lambda a, e: a * a + e, x),
        lambda x: (x[0] ** 2 + x[1]) ** 2 + x[2],
    ),
    "foldr": (
        lambda tf, x: tf.foldr(lambda a, e: a * x[0] + e[0] * e[1], (x, x), 1.0),
        lambda x: ((x[0] + x[2] ** 2) * x[0] + x[1] ** 2) * x[0] + x[0] ** 2,
    ),
}


def slope(function, x, step=1e-4):
    """Of the sum, by central differences."""
    moves = np.eye(len(x)) * step
    return np.array([np.sum(function(x + d) - function(x - d)) / (2 * step) for d in moves])


def gradient(tf, function):
    def differentiated(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        return tape.gradient(y, x)

    return differentiated


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_values_and_two_orders_of_gradient(tf, name, mode):
    program, expected = PROGRAMS[name]
    function = lambda x: program(tf, x)  # noqa: E731
    for _ in range(3):
        found = evaluate(tf, mode, function, X)
        np.testing.assert_allclose(found, expected(X.astype(float)), rtol=1e-4, atol=1e-4)
        expected = lambda x, last=expected: slope(last, x)  # noqa: E731
        if mode == "graph":
            function = lambda x, last=function: v1_of(tf).gradients(last(x), x)[0]  # noqa: E731
        else:
            function = gradient(tf, function)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_tape_around_a_traced_loop(tf, name):
    program, expected = PROGRAMS[name]
    traced = tf.function(lambda x: program(tf, x))
    found = gradient(tf, gradient(tf, traced))(tf.constant(X))
    wanted = slope(lambda x: slope(expected, x), X.astype(float))
    np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-4)


def test_gradients_reach_variables_and_watched_constants_inside_a_loop(tf):
    w, c = tf.Variable(2.0), tf.constant(3.0)

    @tf.function
    def f():
        with tf.GradientTape() as tape:
            tape.watch(c)
            _, y = tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, y * w * c), (0, 1.0))
        return tape.gradient(y, [w, c])

    assert f() == [36, 24]


@pytest.mark.parametrize("mode", MODES)
def test_a_gradient_sees_the_same_random_numbers_and_does_not_print_again(tf, mode, capfd):
    def noisy(x):
        if mode != "graph":
            tf.print("turn")
        return x * tf.random.uniform([])

    def both(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.map_fn(noisy, x)
        return y, tape.gradient(y, x)

    y, grad = evaluate(tf, mode, both, X)
    np.testing.assert_allclose(y, X * grad, rtol=1e-6)
    assert len(set(np.array(grad))) == 3
    assert capfd.readouterr().err.count("turn\n") == (0 if mode == "graph" else 3)


def test_only_the_chosen_branch_assigns(tf):
    a, b = tf.Variable(0), tf.Variable(0)

    def body(i):
        tf.cond(i % 3 == 0, lambda: a.assign_add(1), lambda: b.assign_add(i))
        return [i + 1]

    f = tf.function(lambda n: (tf.while_loop(lambda i: i < n, body, [0]), a + b)[1])
    assert (f(tf.constant(5)), f(tf.constant(0)), a.numpy(), b.numpy()) == (9, 9, 2, 7)


def test_a_loop_s_condition_assigns(tf):
    v = tf.Variable(0)
    f = tf.function(lambda: tf.while_loop(lambda i: v.assign_add(1) < 3, lambda i: i + 10, [0]))
    assert f() == [20] and v.numpy() == 3


def test_a_branch_of_a_graph_assigns_when_its_result_is_fetched(tf):
    v1 = v1_of(tf)
    with tf.Graph().as_default(), v1.Session() as session:
        v, flag = tf.Variable(1.0), v1.placeholder(tf.bool, [])
        out = tf.cond(flag, lambda: tf.identity(v.assign_add(2.0)), lambda: v * 10)
        doubled = tf.function(lambda x: x * v)(tf.constant(2.0))
        session.run(v1.global_variables_initializer())
        assert [session.run(out, {flag: x}) for x in (False, True, True, False)] == [10, 3, 5, 50]
        v.load(4.0, session)
        assert session.run(doubled) == 8


@pytest.mark.parametrize("mode", MODES)
def test_a_loop_grows_a_tensor_given_shape_invariants(tf, mode):
    def grown(x):
        invariants = [tf.TensorShape([]), tf.TensorShape([None])]
        body = lambda i, y: [i + 1, tf.concat([y, y], 0)]  # noqa: E731
        return tf.while_loop(lambda i, y: i < 2, body, [tf.constant(0), x], invariants)[1]

    assert np.array_equal(evaluate(tf, mode, grown, X), np.tile(X, 4))


@pytest.mark.parametrize("mode", MODES)
def test_nests_and_other_dtypes(tf, mode):
    def f(x):
        signature = {"big": tf.bool, "sum": tf.float32}
        rows = tf.map_fn(
            lambda p: {"sum": p[0] + p[1], "big": p[0] > 1}, (x, x), fn_output_signature=signature
        )
        step = lambda s: [{"b": s["b"] * 2, "a": s["a"] + 1}]  # noqa: E731
        (state,) = tf.while_loop(lambda s: s["a"] < 2, step, [{"a": 0, "b": x}])
        return rows["big"], rows["sum"], state["b"]

    big, total, last = evaluate(tf, mode, f, X)
    assert np.array_equal(big, X > 1) and np.array_equal(total, 2 * X)
    assert np.array_equal(last, 4 * X)


@pytest.mark.parametrize("mode", MODES)
def test_no_rows(tf, mode):
    assert np.shape(evaluate(tf, mode, lambda x: tf.map_fn(tf.square, x), X[:0])) == (0,)
    assert evaluate(tf, mode, lambda x: tf.foldl(tf.add, x, 7.0), X[:0]) == 7


@pytest.mark.parametrize("traced", [False, True])
def test_ragged_rows_and_results(tf, traced):
    wrap = tf.function if traced else lambda f: f
    rows = tf.ragged.constant([[1, 2, 3], [], [4]])
    assert wrap(lambda x: tf.map_fn(tf.square, x))(rows).to_list() == [[1, 4, 9], [], [16]]
    sums = wrap(lambda x: tf.map_fn(tf.reduce_sum, x, fn_output_signature=tf.int32))(rows)
    assert sums.numpy().tolist() == [6, 0, 4]
    spec = tf.RaggedTensorSpec([None], tf.int32)
    ranges = wrap(lambda n: tf.map_fn(tf.range, n, fn_output_signature=spec))(tf.constant([2, 0]))
    assert ranges.to_list() == [[0, 1], []]
    picked = wrap(lambda p: tf.cond(p, lambda: rows, lambda: rows[:1] * 2))(tf.constant(False))
    assert picked.to_list() == [[2, 4, 6]]


@pytest.mark.parametrize("mode", MODES)
def test_case_checks_its_predicates(tf, mode):
    def pairs(x):
        return [(x[0] > 0, lambda: x), (x[2] > 0, lambda: -x)]

    with pytest.raises(tf.errors.InvalidArgumentError):
        evaluate(tf, mode, lambda x: tf.case(pairs(x), lambda: x, exclusive=True), X)
    with pytest.raises(tf.errors.InvalidArgumentError):
        evaluate(tf, mode, lambda x: tf.case(pairs(-x)), X)


MISTAKES = [
    (lambda tf, x: tf.cond(x[0] > 0, lambda: x, lambda: tf.constant(1)), TypeError),
    (lambda tf, x: tf.cond(x[0] > 0, x, x), TypeError),
    (lambda tf, x: tf.while_loop(lambda y: y[0] < 0, lambda y: [y[1:]], [x]), ValueError),
    (lambda tf, x: tf.while_loop(lambda y: y[0] < 0, lambda y: [y > 0], [x]), TypeError),
    (lambda tf, x: tf.while_loop(lambda y: y[0] < 0, lambda y: [y, y], [x]), ValueError),
    (lambda tf, x: tf.map_fn(tf.square, x[0]), ValueError),
    (lambda tf, x: tf.map_fn(lambda p: p[0], (x, x)), ValueError),
]


@pytest.mark.parametrize(("program", "error"), MISTAKES)
def test_mistakes_are_found_while_tracing(tf, program, error):
    with pytest.raises(error):
        tf.function(lambda x: program(tf, x)).get_concrete_function(tf.constant(X))
