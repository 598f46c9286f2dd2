"""compat.v1's variables, scopes, layers, losses and metrics, live against TensorFlow's."""

import numpy as np
import pytest

from tests.oracle.test_v1 import ours, theirs

RANDOM = np.random.default_rng(0)
ROWS, IMAGES = (RANDOM.normal(size=shape).astype(np.float32) for shape in [(4, 3), (2, 5, 6, 3)])
ONE_HOT = np.eye(3, dtype=np.float32)[[0, 2, 1, 1]]


def assert_alike(mine, original):
    if isinstance(original, list | tuple):
        assert isinstance(mine, list | tuple) and len(mine) == len(original), (mine, original)
        for pair in zip(mine, original, strict=True):
            assert_alike(*pair)
    elif isinstance(original, np.ndarray | np.number):
        np.testing.assert_allclose(mine, original, 2e-4, 2e-5, strict=True)
    else:
        assert mine == original


def compare(script, *args, fails=False):
    def ending(tf):
        with tf.Graph().as_default(), tf.Session() as session:
            try:
                return script(tf, session, *args)
            except Exception as error:
                if not fails:
                    raise
                return type(error).__name__

    original = ending(theirs)
    assert not fails or str(original).endswith("Error")
    assert_alike(ending(ours), original)


def after(tf, node, build):
    with tf.control_dependencies([node]):
        return build()


def descent(tf, loss):
    return tf.train.GradientDescentOptimizer(0.25).minimize(loss)


# Only what TensorFlow orders for both kinds of variable. The rest is a race there.
FETCHES = {
    "under a dependency": lambda tf, w: after(tf, w.assign_add(1), lambda: [w + 5, tf.identity(w)]),
    "after a step": lambda tf, w: after(tf, descent(tf, w * w), lambda: w * 1),
    "after a group": lambda tf, w: after(tf, tf.group(w.assign(7), tf.no_op()), lambda: w * 2),
    "a loss beside its step": lambda tf, w: [loss := w * w, descent(tf, loss)],
    "before an assignment": lambda tf, w: [old := w * 2, after(tf, old, lambda: w.assign(9))],
    "a chain": lambda tf, w: after(tf, w.assign_add(1), lambda: w.assign(w * 10)),
    "read_value": lambda tf, w: after(tf, w.assign_add(1), w.read_value),
}
IN_PLACE = {
    "beside its step": lambda tf, w: [descent(tf, w * w), w],
    "before its step": lambda tf, w: [w, w.name, descent(tf, w * w)],
    "a view": lambda tf, w: [tf.reshape(tf.identity(w), [1]), descent(tf, w * w)],
    "two assignments": lambda tf, w: [w.assign_add(1), w.assign_add(10), w],
    "with its assignment": lambda tf, w: w.assign_add(1) + w,
}


def fetched_twice(tf, session, build, use_resource):
    w = tf.Variable(3.0, use_resource=use_resource)
    fetches = build(tf, w)
    session.run(w.initializer)
    return session.run(fetches), session.run(fetches), session.run(w)


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("name", FETCHES)
def test_a_read_sees_the_assignments_that_it_waits_for(name, use_resource):
    compare(fetched_twice, FETCHES[name], use_resource)


@pytest.mark.parametrize("name", IN_PLACE)
def test_an_old_variable_changes_in_place(name):
    compare(fetched_twice, IN_PLACE[name], False)


def test_a_branch_assigns_only_when_it_is_taken():
    def build(tf, w):
        return after(tf, tf.cond(w < 4, lambda: w.assign_add(2) + 0, lambda: w + 0), lambda: w + 0)

    compare(fetched_twice, build, True)


def names(variables):
    return [each.name for each in variables]


def _nested_scopes(tf, s):
    with tf.variable_scope("a", initializer=tf.ones_initializer()) as a, tf.name_scope("ops"):
        w = tf.get_variable("w", [2])
        with tf.variable_scope("b", dtype=tf.float64) as b:
            seen = [tf.get_variable("w", []).dtype.base_dtype.name, tf.constant(1).name]
        tf.Variable(1, name="w")
    with tf.variable_scope("a", reuse=True), tf.variable_scope("b", reuse=False) as again:
        seen += [again.reuse, again.name, again.original_name_scope, tf.constant(1).name]
    with tf.variable_scope("c"), tf.variable_scope(b, reuse=tf.AUTO_REUSE):
        seen += [tf.get_variable("v", 2) is tf.get_variable("v"), tf.constant(1).name]
    with tf.variable_scope(a) as scope:
        scope.reuse_variables()
        seen += [tf.get_variable("w") is w, a.reuse, tf.get_variable_scope().reuse]
    s.run(tf.global_variables_initializer())
    return seen, names(tf.global_variables()), names(a.trainable_variables()), s.run(w)


def _default_names(tf, s):
    def block():
        for _ in range(2):
            with tf.variable_scope(None, "layer"):
                tf.get_variable("w", [])

    for reuse in (False, True):
        with tf.variable_scope("net", reuse=reuse):
            block()
    block()
    with tf.variable_scope(tf.get_variable_scope(), reuse=tf.AUTO_REUSE):
        block()
    return names(tf.global_variables())


def _collections(tf, s):
    tf.get_variable("count", [], tf.int32, trainable=False)
    tf.get_variable("w", initializer=[1.0, 2.0], regularizer=tf.nn.l2_loss)
    tf.get_variable("odd", [1], collections=["mine"], trainable=False)
    tf.Variable(1.0, collections=[tf.GraphKeys.LOCAL_VARIABLES], name="local")
    tf.add_to_collection("mine", "no name")
    s.run(tf.global_variables_initializer())
    lists = tf.global_variables(), tf.trainable_variables(), tf.local_variables()
    penalty = tf.losses.get_regularization_loss()
    return *map(names, lists), names(tf.get_collection("mine", "o")), s.run([penalty, *lists[0]])


def _custom_getter(tf, s):
    def doubled(getter, name, *args, **kwargs):
        return 2 * getter(name, *args, **kwargs)

    with (
        tf.variable_scope("a", custom_getter=doubled),
        tf.variable_scope("b", custom_getter=doubled),
    ):
        w = tf.get_variable("w", initializer=3.0)
    s.run(tf.global_variables_initializer())
    return s.run(w)


def _scatters(tf, s):
    w = tf.Variable(ROWS, use_resource=False)
    steps = [
        tf.scatter_update(w, [2, 0], ROWS[:2]),
        tf.scatter_update(w, 1, [7, 8, 9]),
        tf.scatter_add(w, [[1, 1]], 2.0),
        tf.scatter_max(w, [3], ROWS[:1]),
        tf.scatter_nd_sub(w, [[0, 1]], [5.0]),
        [tf.scatter_add(w, [0], ROWS[:1]), tf.scatter_sub(w, [0], ROWS[1:2])],
    ]
    w.load(ROWS * 2, s)
    return list(map(s.run, steps))


def _metrics(tf, s):
    labels, guesses = tf.placeholder(tf.int64, [None]), tf.placeholder(tf.int32, [None, 1])
    pairs = tf.metrics.accuracy(labels, guesses), tf.metrics.accuracy(labels, guesses, [0.5, 2])
    values, updates = zip(*pairs, tf.metrics.mean(labels), strict=True)
    s.run(tf.local_variables_initializer())
    seen = [s.run(values)]
    for batch in ([1, 2], [0, 2], [0, 1]):
        seen.append(s.run(updates, {labels: batch, guesses: [[1], [2]]}))
    return seen, s.run(values), names(tf.local_variables()), names(values), tf.global_variables()


@pytest.mark.parametrize(
    "script", [_nested_scopes, _default_names, _collections, _custom_getter, _scatters, _metrics]
)
def test_a_script_with_variables_ends_the_same_way(script):
    compare(script)


def reusing(tf, *args, **kwargs):
    tf.get_variable("w", [2])
    tf.get_variable_scope().reuse_variables()
    return tf.get_variable(*args, **kwargs)


MISTAKES = {
    "made twice": lambda tf, s: [tf.get_variable("w", []) for _ in "12"],
    "never made": lambda tf, s: reusing(tf, "v", [2]),
    "another shape": lambda tf, s: reusing(tf, "w", [3]),
    "another dtype": lambda tf, s: reusing(tf, "w", dtype=tf.int32),
    "no shape": lambda tf, s: tf.get_variable("w"),
    "an unknown size": lambda tf, s: tf.get_variable("w", [None, 2]),
    "a shape and a value": lambda tf, s: tf.get_variable("w", [1], initializer=[1.0]),
    "a dtype unlike the value's": lambda tf, s: tf.get_variable("w", None, tf.float32, [1]),
    "too many values": lambda tf, s: tf.constant_initializer([1, 2, 3])([2]),
    "a tensor as a constant": lambda tf, s: tf.constant_initializer(tf.ones([2])),
    "no name": lambda tf, s: tf.variable_scope(None),
    "a dependency on a number": lambda tf, s: tf.control_dependencies([1]),
    "a group of None": lambda tf, s: tf.group(None),
    "an unknown width": lambda tf, s: tf.layers.dense(tf.placeholder(tf.float32, [2, None]), 1),
    "integers": lambda tf, s: tf.layers.dense(tf.ones([2, 2], tf.int32), 1),
    "a layer named twice": lambda tf, s: [
        tf.layers.dense(tf.ones([1, 1]), 1, name="a") for _ in "12"
    ],
    "an image with no batch": lambda tf, s: tf.layers.conv2d(tf.ones([4, 4, 1]), 1, 3),
    "a loss of unlike shapes": lambda tf, s: tf.losses.mean_squared_error(ROWS[:, 0], ROWS[:, :1]),
    "weights of another rank": lambda tf, s: tf.losses.mean_squared_error(ROWS, ROWS, ROWS[0]),
    "a metric never initialised": lambda tf, s: s.run(tf.metrics.accuracy([1], [1])[0]),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_raises_the_same_class(name):
    compare(MISTAKES[name], fails=True)


INITIALISERS = [
    *(
        "zeros()",
        "ones()",
        "constant([1, 2])",
        "random_normal(1, 2, 3)",
        "truncated_normal(seed=3)",
    ),
    *("random_uniform(-1, 2, 3)", "glorot_uniform(3)", "glorot_normal(3)", "he_normal(3)"),
    *("he_uniform(3)", "lecun_normal(3)", "lecun_uniform(3)", "uniform_unit_scaling(2, 3)"),
    *("variance_scaling(2, 'fan_out', 'untruncated_normal', 3)", "orthogonal(2, 3)", "identity(2)"),
]


@pytest.mark.parametrize("call", INITIALISERS)
def test_an_initialiser_gives_the_same_numbers(call):
    shapes = [[2, 3], [3, 2], [2, 2, 3, 2], [3]][
        : {"identity(2)": 2, "orthogonal(2, 3)": 3}.get(call)
    ]
    compare(lambda tf, s: s.run(list(map(eval(call, dict(vars(tf.initializers))), shapes))))


LAYERS = {
    "dense": lambda tf, x, on: tf.layers.dense(
        tf.layers.dense(tf.layers.flatten(x), 4, tf.tanh), 2
    ),
    "dense, shared": lambda tf, x, on: tf.layers.dense(tf.layers.dense(x, 3), 3, reuse=True),
    "dense, penalised": lambda tf, x, on: tf.layers.dense(
        x,
        2,
        "relu",
        False,
        kernel_regularizer=tf.norm,
        activity_regularizer=tf.nn.l2_loss,
        name="a",
    ),
    "conv1d": lambda tf, x, on: tf.layers.max_pooling1d(tf.layers.conv1d(x[:, 0], 2, 2), 2, 1),
    "conv2d": lambda tf, x, on: tf.layers.conv2d(x, 2, [2, 3], 2, "SAME", activation=tf.nn.elu),
    "conv2d, dilated": lambda tf, x, on: tf.layers.conv2d(x, 2, 2, dilation_rate=2),
    "conv2d_transpose": lambda tf, x, on: tf.layers.conv2d_transpose(
        tf.layers.conv2d_transpose(x, 2, [3, 1], 2), 1, 3, (1, 2), "same"
    ),
    "pooling": lambda tf, x, on: tf.layers.average_pooling2d(
        tf.layers.max_pooling2d(tf.layers.dense(x, 2), 2, 2, "same"), [2, 1], 1
    ),
    "dropout": lambda tf, x, on: tf.layers.dropout(tf.layers.dense(x, 2), 0.3, seed=5, training=on),
    "normalised images": lambda tf, x, on: tf.layers.batch_normalization(x, -1, 0.6, training=on),
    "normalised rows": lambda tf, x, on: tf.layers.batch_normalization(x[:, 0, 0], training=True),
    "normalised along 1": lambda tf, x, on: tf.layers.batch_normalization(
        x[:, 0], 1, 0.5, scale=False, training=on
    ),
    "normalised along two": lambda tf, x, on: tf.layers.batch_normalization(x, [1, 3], training=on),
}


def trained(tf, session, build):
    x, on = tf.placeholder(tf.float32, [None, 5, 6, 3]), tf.placeholder_with_default(False, None)
    with tf.variable_scope("net", initializer=tf.random_uniform_initializer(-0.3, 0.3, 1)):
        y = build(tf, x, on)
    tf.losses.mean_squared_error(tf.ones_like(y), y)
    with tf.control_dependencies(tf.get_collection(tf.GraphKeys.UPDATE_OPS)):
        step = descent(tf, tf.losses.get_total_loss() / 8)
    session.run(tf.global_variables_initializer())
    for _ in range(2):
        session.run(y, {x: IMAGES})
        session.run(step, {x: IMAGES, on: True})
    variables = tf.global_variables()
    shown = y.shape.as_list(), names(variables), names(tf.trainable_variables())
    return shown, session.run([y, variables], {x: IMAGES})


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_names_and_trains_its_variables_the_same_way(name):
    compare(trained, LAYERS[name])


LOSSES = {
    **dict.fromkeys(
        ["mean_squared_error", "absolute_difference", "huber_loss"], (ONE_HOT, ROWS, {})
    ),
    "hinge_loss": (ONE_HOT, ROWS, {}),
    "log_loss": (ONE_HOT, 1 / (1 + np.exp(ROWS)), {}),
    "sigmoid_cross_entropy": (ONE_HOT, ROWS, {"label_smoothing": 0.1}),
    "softmax_cross_entropy": (ONE_HOT.astype(int), ROWS, {"label_smoothing": 0.1}),
    "sparse_softmax_cross_entropy": (ONE_HOT.argmax(1)[:, None], ROWS, {}),
}


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_weighs_and_reduces_the_same_way(name):
    labels, outputs, options = LOSSES[name]
    by_row = np.array([2, 0, 1, 0.5]).reshape([4] if "softmax" in name else [4, 1])

    def script(tf, session):
        x, kinds = tf.constant(outputs), tf.losses.Reduction
        losses = [
            getattr(tf.losses, name)(labels, x, weights, reduction=reduction, **options)
            for weights in (1.0, 0.0, by_row)
            for reduction in (
                kinds.NONE,
                kinds.SUM,
                kinds.MEAN,
                kinds.SUM_OVER_BATCH_SIZE,
                kinds.SUM_BY_NONZERO_WEIGHTS,
            )
        ]
        return session.run([losses, tf.gradients(losses[-1], x)]), len(tf.losses.get_losses())

    compare(script)
