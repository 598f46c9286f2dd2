"""compat.v1's signatures, names and errors, live against TensorFlow's."""

import inspect
from operator import attrgetter
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as today
import tensorflow.compat.v1 as v1
from tf_keras.api._v1.keras.__internal__ import legacy

import tensorlab as tl
import tensorlab.compat.v1 as ours

PARTS = [
    *("math", "linalg", "nn", "random", "sparse", "ragged", "train", "image", "debugging", "manip"),
    *("initializers", "layers", "losses", "metrics", "app", "errors", "dtypes", "config"),
]
NAMES = ours.__all__ + [f"{part}.{name}" for part in PARTS for name in getattr(ours, part).__all__]
# TensorFlow serves these only if told to take tf_keras for all of its Keras, which other tests use.
theirs = SimpleNamespace(**vars(v1) | {"layers": legacy.layers})
METHODS = [
    "Session.run",
    "Graph.get_collection",
    "Graph.control_dependencies",
    "zeros_initializer.__call__",
    "GradientTape.gradient",
    "GradientTape.watch",
    "train.GradientDescentOptimizer.minimize",
    "train.GradientDescentOptimizer.compute_gradients",
    "train.GradientDescentOptimizer.apply_gradients",
]
NOT_IN_TENSORFLOW_1 = {
    *("pack", "unpack", "mul", "sub", "neg", "padded_reshape", "padded_concat", "random.set_seed"),
    *("select", "batch_matmul", "nn.gelu", "linalg.eig", "linalg.eigvals", "eig", "eigvals"),
    *("sparse.coalesce", "sparse.from_scipy", "sparse.to_scipy", "sparse.map_values"),
}
# Classes that users do not construct, or whose constructor is not plain Python in TensorFlow.
UNCONSTRUCTED = {
    "Tensor",
    "DType",
    "RaggedTensor",
    "UnconnectedGradients",
    "Operation",
    "Dimension",
}
UNCONSTRUCTED |= {"ConfigProto", "GPUOptions", "GraphOptions", "OptimizerOptions", "dtypes.DType"}
# These defaults belong to subsystems that tensorlab lacks.
OTHER_DEFAULTS = {"synchronization", "aggregation", "keyword_required"}


def parameters(function):
    function = function.__init__ if inspect.isclass(function) else function

    def shown(each):
        if each.name.endswith("_initializer"):
            return type(each.default).__name__
        return None if each.name in OTHER_DEFAULTS else getattr(each.default, "name", each.default)

    return [(each.name, shown(each)) for each in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", sorted(set(NAMES + METHODS) - NOT_IN_TENSORFLOW_1 - UNCONSTRUCTED))
def test_a_name_has_tensorflow_1s_signature(name):
    mine, original = (attrgetter(name)(module) for module in (ours, theirs))
    if name == "device":  # TensorFlow 1 also took a function, and named the argument for both.
        assert len(parameters(mine)) == len(parameters(original))
    elif callable(mine):
        assert parameters(mine) == parameters(original)


def test_each_of_our_functions_is_here_under_every_name_that_tensorflow_1_has_for_it():
    def functions(library, parts):
        modules = {"": library} | {
            f"{x}.": getattr(library, x) for x in parts if hasattr(library, x)
        }
        return {
            prefix + name: getattr(module, name)
            for prefix, module in modules.items()
            for name in getattr(module, "__all__", dir(module))
            if name[0] != "_" and name not in ("compat", "learn", "text")
        }

    def origin(function):  # TensorFlow wraps a function once more for each name that it deprecates.
        return id(inspect.unwrap(function))

    parts = [part for part in PARTS if part not in ("layers", "app")]
    old, new = functions(v1, parts), functions(today, parts[: parts.index("manip")])
    here = functions(ours, parts)
    wanted = {origin(old[name]) for name in here if inspect.isfunction(old.get(name))}
    wanted |= {
        origin(new[name]) for name in functions(tl, parts) if inspect.isfunction(new.get(name))
    }
    aliases = {name for name, x in old.items() if inspect.isfunction(x) and origin(x) in wanted}
    assert len(aliases) > 400 and aliases - here.keys() == set()


def _scopes(tf, s, x):
    with tf.name_scope("a"), tf.name_scope("b") as inner:
        names = [tf.constant(1).name, tf.Variable(1, name="const").name]
    with tf.name_scope("a"), tf.name_scope(inner):
        return [*names, tf.constant(1).name, tf.constant(1, name="x/y").name]


def _descent(tf, s, x):
    w, steps = tf.Variable([[0.5], [-1.0]]), tf.Variable(0, trainable=False)
    loss = tf.reduce_mean(tf.square(tf.tanh(x @ w) - 1))
    step = tf.train.GradientDescentOptimizer(0.1).minimize(loss, steps)
    s.run(tf.global_variables_initializer())
    for _ in range(20):
        s.run(step, {x: [[1, 2], [3, -1]]})
    return np.round(s.run(w).astype(float), 4).tolist(), int(s.run(steps))


def _names(tf, s, x):
    built = [
        *(x + 1, x - 1, x * 2, x / 2, x**2, -x, x @ tf.transpose(x), x[0], x > 0, tf.add(x, x)),
        *(tf.multiply(x, x), tf.matmul(x, x), tf.reshape(x, [-1]), tf.concat([x, x], 0)),
        *(tf.stack([x]), tf.reduce_sum(x), tf.reduce_mean(x), tf.square(x), tf.nn.relu(x)),
        *(tf.nn.softmax(x), tf.sigmoid(x), tf.cast(x, tf.int32), tf.shape(x), tf.argmax(x, 1)),
        *(tf.gather(x, [0]), tf.identity(x), tf.expand_dims(x, 0), tf.tile(x, [1, 1])),
    ]
    return [(each.name, each.op.type) for each in built]


SCRIPTS = {
    "scopes": _scopes,
    "descent": _descent,
    "names and types": _names,
    "printing": lambda tf, s, x: [str(x), str(tf.placeholder(tf.string)), str(tf.zeros([]))],
    "a feed is cast": lambda tf, s, x: s.run(k := tf.placeholder(tf.int32), {k: [1.9]}).tolist(),
    "a feed overflows": lambda tf, s, x: s.run(k := tf.placeholder(tf.int32), {k: 2**40}),
    "a feed of the wrong shape": lambda tf, s, x: s.run(x, {x: [1, 2]}),
    "a symbolic feed": lambda tf, s, x: s.run(x, {x: x}),
    "an unknown name fed": lambda tf, s, x: s.run(x, {"no:0": 1}),
    "an unknown name fetched": lambda tf, s, x: s.run("no:0"),
    "an operation fetched": lambda tf, s, x: s.run(tf.constant(1).op),
    "None fetched": lambda tf, s, x: s.run(None),
    "a number fetched": lambda tf, s, x: s.run(1),
    "unfed": lambda tf, s, x: s.run(x + 1),
    "uninitialised": lambda tf, s, x: s.run(tf.Variable(1) + 1),
    "closed": lambda tf, s, x: (s.close(), s.run(x)),
    "no default session": lambda tf, s, x: x.eval(),
    "a static shape is not fetched": lambda tf, s, x: s.run(
        tf.shape(tf.placeholder(tf.int32, [2]))
    ).tolist(),
    "shapes clash early": lambda tf, s, x: x + tf.ones([3]),
    "shapes clash late": lambda tf, s, x: s.run(x + tf.ones([3, 2]), {x: np.ones((2, 2))}),
    "dtypes clash": lambda tf, s, x: x + tf.constant(1),
    "a bad axis": lambda tf, s, x: tf.split(x, 2, 5),
    "a bad assignment": lambda tf, s, x: tf.assign(tf.Variable([1.0]), x),
    "nothing to optimise": lambda tf, s, x: tf.train.GradientDescentOptimizer(1).minimize(x),
    "a short constant": lambda tf, s, x: s.run(tf.constant([1, 2], shape=[2, 3])).tolist(),
    "where by rows": lambda tf, s, x: s.run(
        tf.where([True, False], x, -x), {x: [[1, 2], [3, 4]]}
    ).tolist(),
    "where does not broadcast": lambda tf, s, x: tf.where(x > 0, x, 0.0),
    "a seeded stream": lambda tf, s, x: (
        tf.set_random_seed(3),
        r := tf.random_uniform([2], seed=4),
        [s.run(r).tolist() for _ in "12"],
    )[2],
    "a sparse placeholder": lambda tf, s, x: tf.sparse_placeholder(
        tf.int32, [None, 3]
    ).shape.as_list(),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_ends_the_same_way(name, tally):
    def ending(tf):
        with tf.Graph().as_default():
            try:
                return SCRIPTS[name](tf, tf.Session(), tf.placeholder(tf.float32, [None, 2]))
            except Exception as error:
                return type(error).__name__

    assert ending(ours) == ending(theirs)
    tally["same script"] += 1
