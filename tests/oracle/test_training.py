"""Optimisers, losses, custom gradients, Jacobians and checkpoints, live against TensorFlow's."""

import inspect
import os
import warnings
from functools import wraps
from operator import attrgetter

import numpy as np
import pytest
import tensorflow

import tensorlab
import tensorlab.compat.v1
from tests.oracle.test_surface import parameters

RANDOM = np.random.default_rng(0)
X, W = RANDOM.normal(size=(5, 3)).astype("f"), RANDOM.normal(size=(3, 2)).astype("f")
LOOKUPS = [[0, 2], [1], [1, 1], [0]]


def plain(value):
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return np.asarray(value.numpy()) if hasattr(value, "numpy") else value


def assert_alike(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        assert_alike([ours[key] for key in theirs], list(theirs.values()))
    elif isinstance(theirs, list) and isinstance(ours, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif isinstance(theirs, np.ndarray | np.number) and theirs.dtype.kind in "fc":
        np.testing.assert_allclose(ours, theirs, rtol=3e-5, atol=2e-6, strict=True)
    else:
        np.testing.assert_equal(ours, theirs)


@pytest.fixture
def agree(tmp_path, monkeypatch, tally):
    """Run ``script(tf)`` with each library, in a folder of its own. It fails only if it should."""

    def run(script, fails=False):
        endings = []
        for tf in (tensorlab, tensorflow):
            (tmp_path / tf.__name__).mkdir()
            monkeypatch.chdir(tmp_path / tf.__name__)
            with warnings.catch_warnings(action="ignore"):
                if fails:
                    with pytest.raises(Exception) as caught:
                        script(tf)
                    endings.append(caught.type.__name__)
                else:
                    endings.append(plain(script(tf)))
        assert_alike(*endings)
        tally["same error" if fails else "same script"] += 1

    return run


def in_graph(script):
    @wraps(script)
    def run(tf):
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            return script(tf.compat.v1, session)

    return run


def scripts(*functions):
    return pytest.mark.parametrize("script", functions, ids=lambda each: each.__name__)


SIGNATURES = [
    *(
        f"{part}.{name}"
        for part in ("optimizers", "losses", "train")
        for name in getattr(tensorlab, part).__all__
    ),
    *(f"train.Checkpoint.{name}" for name in ("save", "write", "read", "restore")),
    *("train.CheckpointManager.save", "optimizers.Adam.apply_gradients", "optimizers.Adam.apply"),
    *(f"compat.v1.train.{name}" for name in ("Saver.save", "Saver.restore")),
    "compat.v1.train.ExponentialMovingAverage.apply",
]


@pytest.mark.parametrize("name", SIGNATURES)
def test_the_signature_is_tensorflows(name):
    found = (attrgetter(name)(library) for library in (tensorlab, tensorflow))
    ours, theirs = (parameters(x.__init__ if inspect.isclass(x) else x) for x in found)
    assert ours == theirs


OPTIMIZERS = [
    ("SGD", {}),
    ("SGD", {"learning_rate": lambda: 0.05, "momentum": 0.9}),
    ("SGD", {"momentum": 0.5, "nesterov": True, "clipvalue": 0.1}),
    ("SGD", {"learning_rate": 0.1, "use_ema": True, "ema_overwrite_frequency": 4}),
    ("Adam", {}),
    ("Adam", {"learning_rate": 0.3, "beta_2": 0.5, "amsgrad": True, "clipnorm": 0.5}),
    ("Adam", {"learning_rate": 0.1, "weight_decay": 0.3, "gradient_accumulation_steps": 2}),
    ("RMSprop", {}),
    ("RMSprop", {"learning_rate": 0.02, "momentum": 0.5, "centered": True, "epsilon": 0.1}),
    ("Adagrad", {"loss_scale_factor": 4.0}),
    ("Adagrad", {"learning_rate": 0.5, "initial_accumulator_value": 2.0, "global_clipnorm": 0.7}),
]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "settings"), OPTIMIZERS)
def test_an_optimiser_takes_the_same_steps(name, settings, dtype, agree):
    def script(tf):
        w = tf.Variable(W.astype(dtype), constraint=lambda x: tf.maximum(x, -0.7))
        b, optimizer = tf.Variable(0.5, dtype=dtype), getattr(tf.optimizers, name)(**settings)

        def step():
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.losses.MSE(X[:, :2], X.astype(dtype) @ w + b))
            optimizer.apply_gradients(zip(tape.gradient(loss, [w, b]), [w, b], strict=True))
            return loss

        losses = [step() for _ in range(6)]
        return losses, w, b, optimizer.iterations, len(optimizer.variables)

    agree(script)


def a_rate_that_is_set(tf):
    w, idle, optimizer = tf.Variable([1.0]), tf.Variable(1.0), tf.optimizers.Adam(0.1)
    count = optimizer.apply_gradients([(w * 2, w), (None, idle)])
    optimizer.learning_rate = 0.5
    optimizer.apply([np.ones(1), 3.0])
    optimizer.learning_rate.assign(0.25)
    return w, idle, count, optimizer.get_config() | {"name": None}, optimizer.built


def averages_and_exclusions(tf):
    v, w = tf.Variable(1.0), tf.Variable(1.0, name="bias")
    optimizer = tf.optimizers.SGD(0.1, weight_decay=0.5, use_ema=True, ema_momentum=0.5)
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    for _ in range(3):
        optimizer.apply_gradients([(v * 2, v), (w * 2, w)])
    optimizer.finalize_variable_values([v, w])
    return v, w


def an_embedding(tf):
    table, optimizer = tf.Variable(W), tf.optimizers.Adam(0.1)
    for ids in ([0, 2], [1], [0]):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.nn.embedding_lookup(table, ids) ** 2)
        optimizer.apply_gradients([(tape.gradient(loss, table), table)])
    return table


def losses(tf):
    labels, cross = np.eye(3, dtype=int)[[0, 2, 1, 1, 0]], tf.losses.categorical_crossentropy
    return [
        *(tf.losses.MSE(X, X * 2), tf.losses.mse([1, 2], [1, 3]), tf.losses.MSE([1.5, 2], [1, 3])),
        *(tf.losses.MSE([[1.0], [2.0]], [1.0, 3.0]), tf.losses.MSE([1, 3], np.ones((2, 1)))),
        *(cross(labels, abs(X)), cross(labels, X, True), cross(labels, X, True, 0.2)),
        *(cross(labels, abs(X), axis=0, label_smoothing=0.1), cross([[1, 0]], [[0.0, 1.0]])),
    ]


def a_stable_log1pexp_to_second_order(tf):
    @tf.custom_gradient
    def log1pexp(x):
        e = tf.exp(x)
        return tf.math.log(1 + e), lambda upstream: upstream * (1 - 1 / (1 + e))

    x = tf.Variable([0.5, 100.0])
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            y = log1pexp(x) * 3
        slope = inner.gradient(y, x)
    return slope, outer.gradient(slope, x)[0]


def several_results_and_variables(tf):
    w, outside = tf.Variable(2.0), tf.constant(7.0)

    class Layer:
        @tf.custom_gradient
        def __call__(self, x, pair, scale=1.0):
            def gradient(count, first, second, variables=None):
                return (first * scale, [None, second + 10]), [first * 100 * v for v in variables]

            return {"b": x * w * outside, "c": pair[1], "a": tf.constant(1)}, gradient

    x, y, z = (tf.constant(value) for value in (1.0, 2.0, 3.0))
    with tf.GradientTape() as tape:
        tape.watch([x, y, z, outside])
        out = Layer()(x, [y, z], scale=5.0)
    return out, tape.gradient(out["b"], [x, y, z, w, outside])


def a_custom_gradient_of_a_custom_gradient(tf):
    @tf.custom_gradient
    def outer_rule(x):
        @tf.custom_gradient
        def inner_rule(x):
            return 2 * x, lambda upstream: upstream * 42

        return x * x, lambda upstream: upstream * inner_rule(x)

    x = tf.constant(3.0)
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = outer_rule(x)
        slope = inner.gradient(y, x)
    return slope, outer.gradient(slope, x)


def custom_gradients_and_traces(tf):
    w = tf.Variable([1.0, 2.0])

    @tf.custom_gradient
    def rounded(x):
        half = x * w / 2
        return x // 1, lambda upstream, variables: (upstream * half, [upstream * 9])

    def slopes(f, x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = f(x) ** 2
        return tape.gradient(y, [x, w])

    x = tf.constant([1.5, 2.5])
    return tf.function(lambda x: slopes(lambda x: rounded(x), x))(x), slopes(
        tf.function(lambda x: rounded(x * 3)), x
    )


@in_graph
def a_custom_gradient_in_a_graph(tf, session):
    @tf.custom_gradient
    def scaled(x):
        e = tf.exp(x)
        return x * 1, lambda upstream: upstream * e

    x = tf.placeholder(tf.float32, [None])
    first = tf.gradients(scaled(x) ** 2, x)
    return session.run([first, tf.gradients(first, x)], {x: X[0]})


def jacobians(tf):
    x, w, idle = tf.constant(X), tf.Variable(W), tf.Variable([1.0, 2.0])
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = tf.tanh(x @ w)
        total, whole = tf.reduce_sum(y), tf.cast(y, tf.int32)
        apart = tf.ones([5, 2]) * idle
    return [
        *(tape.jacobian(y, {"x": x, "w": [w, idle]}), tape.jacobian(y, idle, "zero")),
        *(tape.jacobian(total, w), tape.jacobian(whole, w)),
        *(tape.batch_jacobian(y, x), tape.batch_jacobian(apart, x), tape.jacobian(w, w)),
    ]


def a_hessian(tf):
    w = tf.Variable(W)
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            loss = tf.reduce_sum(tf.sin(X @ w))
        slope = inner.gradient(loss, w)
    return outer.jacobian(slope, w)


def the_gradient_of_a_traced_batch_jacobian(tf):
    w = tf.Variable(W)

    @tf.function(input_signature=[tf.TensorSpec([None, 3])])
    def penalty(x):
        with tf.GradientTape() as outer:
            with tf.GradientTape() as inner:
                inner.watch(x)
                y = tf.tanh(x @ w)
            rows = inner.batch_jacobian(y, x)
            size = tf.reduce_sum(rows**2)
        return rows, outer.gradient(size, w)

    return penalty(X)


def checkpoints_in_a_folder(tf):
    step = tf.Variable(0)
    checkpoint = tf.train.Checkpoint(step=step)
    manager = tf.train.CheckpointManager(
        checkpoint, "./runs", 2, step_counter=step, checkpoint_interval=2
    )
    said = [manager.latest_checkpoint, manager.restore_or_initialize()]
    for _ in range(6):
        said += [manager.save(), int(step.assign_add(1))]
    again = tf.train.CheckpointManager(tf.train.Checkpoint(step=step), "./runs", 2)
    said += [
        again.checkpoints,
        again.restore_or_initialize(),
        int(step),
        again.save(),
        again.save(40),
    ]
    said += [
        again.checkpoints,
        checkpoint.save("a/b"),
        checkpoint.write("c"),
        checkpoint.save_counter,
    ]
    return said, tf.train.latest_checkpoint("a"), str(tf.train.get_checkpoint_state("a"))


def restoring_later(tf):
    saved = tf.train.Checkpoint(listed=[tf.Variable(1.0), tf.Variable(2.0)], layer=tf.Module())
    saved.mapped, saved.layer.w = {"one": saved.listed[0], "two": saved.listed[1]}, tf.Variable(3.0)
    late, (one, two, w) = tf.train.Checkpoint(), (tf.Variable(0.0) for _ in range(3))
    late.mapped = {"two": two}
    status = late.restore(saved.save("saved")).assert_existing_objects_matched()
    late.listed, late.layer = [], tf.Module()
    late.listed.append(one)
    late.layer.w = w
    status.assert_consumed()
    return one, two, w


@scripts(
    *(a_rate_that_is_set, averages_and_exclusions, an_embedding, losses),
    *(a_stable_log1pexp_to_second_order, several_results_and_variables),
    *(a_custom_gradient_of_a_custom_gradient, custom_gradients_and_traces),
    *(a_custom_gradient_in_a_graph, jacobians, a_hessian, the_gradient_of_a_traced_batch_jacobian),
    *(checkpoints_in_a_folder, restoring_later),
)
def test_a_script_gives_the_same(script, agree):
    agree(script)


OLD_OPTIMIZERS = [
    ("GradientDescent", (0.1,), {}),
    ("Momentum", (0.1, 0.9), {}),
    ("Momentum", (0.1, 0.5), {"use_nesterov": True}),
    ("Adagrad", (0.3,), {}),
    ("Adadelta", (1.0, 0.5, 0.01), {}),
    ("RMSProp", (0.1,), {}),
    ("RMSProp", (0.1, 0.8, 0.5, 0.1), {"centered": True}),
    ("Adam", (0.1,), {}),
    ("Adam", (0.1, 0.5, 0.6, 0.1), {"name": "other", "use_own_namescope_for_non_slot_vars": True}),
]


def lookup_loss(tf, tables, ids):
    """TensorFlow's gradients of the first two tables are sparse, and that of the third dense."""
    rows = [tf.nn.embedding_lookup(tables[0], ids), tf.gather(tables[0], ids[:1])]
    rows += [tf.gather(tables[1] + 1, ids), tf.gather(tables[2], ids) + tf.reduce_mean(tables[2])]
    return sum(tf.reduce_sum(tf.sin(each)) for each in rows)


@pytest.mark.parametrize(("name", "args", "settings"), OLD_OPTIMIZERS)
def test_an_old_optimiser_in_a_graph(name, args, settings, agree):
    @in_graph
    def script(tf, session):
        with tf.name_scope("model"):
            tables, ids = (
                [tf.Variable(W, name="table") for _ in "123"],
                tf.placeholder(tf.int32, [None]),
            )
        steps = tf.train.get_or_create_global_step()
        rate = tf.train.exponential_decay(args[0], steps, 2, 0.5, staircase=name == "Adam")
        with tf.name_scope("train"):
            optimizer = getattr(tf.train, name + "Optimizer")(rate, *args[1:], **settings)
            step = optimizer.minimize(lookup_loss(tf, tables, ids), steps)
        session.run(tf.global_variables_initializer())
        ran = [session.run(step, {ids: each}) for each in LOOKUPS]
        slots = {key: optimizer.get_slot(tables[0], key).name for key in optimizer.get_slot_names()}
        values = [(each.name, session.run(each)) for each in tf.global_variables()]
        return ran, slots, values, step.name, [each.name for each in optimizer.variables()]

    agree(script)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "args", "settings"), OLD_OPTIMIZERS)
def test_an_old_optimiser_in_eager_mode(name, args, settings, dtype, agree):
    def script(tf):
        train, tables = tf.compat.v1.train, [tf.Variable(W.astype(dtype)) for _ in "123"]
        steps = tf.Variable(0)
        rate = train.exponential_decay(args[0], steps, 3, 0.5)
        optimizer = getattr(train, name + "Optimizer")(rate, *args[1:], **settings)
        for ids in LOOKUPS:
            optimizer.minimize(lambda ids=ids: lookup_loss(tf, tables, ids), steps)
        return tables, steps

    agree(script)


@pytest.mark.parametrize("settings", [{}, {"num_updates": 3}, {"zero_debias": True}])
def test_moving_averages(settings, agree):
    @in_graph
    def script(tf, session):
        w, x = tf.Variable([1.0, 2.0], name="w"), tf.placeholder(tf.float32, [2], name="x")
        ema = tf.train.ExponentialMovingAverage(0.8, **settings)
        with tf.control_dependencies([w.assign_add(x)]):
            step = ema.apply([w, x])
        session.run(tf.global_variables_initializer())
        for row in X:
            session.run(step, {x: row[:2]})
        averages, named = [ema.average(w), ema.average(x)], ema.variables_to_restore()
        names = [each.name for each in (*averages, named[ema.average_name(w)])]
        return session.run(averages), names, len(named), ema.average(w + 1)

    agree(script)


def test_a_saver(agree):
    @in_graph
    def script(tf, session):
        w, words = tf.Variable(W, name="w"), tf.Variable(["a", "b\0"])
        steps, saver = tf.train.get_or_create_global_step(), tf.train.Saver(max_to_keep=2)
        session.run(tf.global_variables_initializer())
        said = [saver.save(session, "runs/model.ckpt", number) for number in (5, steps, 9, 9)]
        said += [tf.train.checkpoint_exists(each) for each in said]
        said += [saver.last_checkpoints, str(tf.train.get_checkpoint_state("runs"))]
        said += [tf.train.Saver([w], pad_step_number=True).save(session, "w", 3, "other")]
        said += [tf.train.latest_checkpoint("."), tf.train.latest_checkpoint(".", "other")]
        flat = tf.Variable(tf.zeros([6]))
        with tf.Session() as second:
            saver.restore(second, tf.train.latest_checkpoint("runs/"))
            tf.train.Saver({"w": flat}, reshape=True).restore(second, said[2])
            return said, second.run([w, words, flat]), tf.train.list_variables("runs")

    agree(script)


def taped(tf, f, ask="gradient"):
    x = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as tape:
        y = f(x)
    return tape, y, x, getattr(tape, ask)(y, x)


def restored(tf, value):
    path = tf.train.Checkpoint(w=tf.Variable([1.0, 2.0]), b=tf.Variable(0)).save("saved")
    return tf.train.Checkpoint(w=tf.Variable(value)).restore(path)


def saver_restores(name, value, path="saved"):
    @in_graph
    def script(tf, session):
        session.run(tf.Variable([1.0, 2.0], name="w").initializer)
        tf.train.Saver().save(session, os.path.abspath("saved"))
        tf.train.Saver({name: tf.Variable(value, use_resource=False)}).restore(session, path)

    return script


def stepped(tf, *steps):
    optimizer = tf.optimizers.SGD()
    for grad, value in steps:
        optimizer.apply_gradients([(grad, tf.Variable(value))])


def reading(variable):
    return lambda x: (x * variable, lambda upstream: upstream)


MISTAKES = {
    "lr=": lambda tf: tf.optimizers.Adam(lr=0.1),
    "an integer rate": lambda tf: tf.optimizers.SGD(1),
    "too much momentum": lambda tf: tf.optimizers.SGD(momentum=1.5),
    "two clips": lambda tf: tf.optimizers.SGD(clipnorm=1.0, clipvalue=1.0),
    "groups of one": lambda tf: tf.optimizers.SGD(gradient_accumulation_steps=1),
    "a bad average": lambda tf: tf.optimizers.SGD(use_ema=True, ema_momentum=2.0),
    "no pairs": lambda tf: tf.optimizers.SGD().apply_gradients([]),
    "no gradients": lambda tf: stepped(tf, (None, 1.0)),
    "a second model": lambda tf: stepped(tf, (1.0, 1.0), (1.0, 1.0)),
    "a gradient's shape": lambda tf: stepped(tf, ([1.0, 2.0], [1.0])),
    "class numbers": lambda tf: tf.losses.categorical_crossentropy([1], [[0.5, 0.5]]),
    "too many gradients": lambda tf: taped(tf, tf.custom_gradient(lambda x: (x, lambda g: (g, g)))),
    "no variables=": lambda tf: tf.custom_gradient(reading(tf.Variable(1.0)))(1.0),
    "keywords in a trace": lambda tf: tf.function(
        lambda: tf.custom_gradient(reading(2.0))(x=1.0)
    )(),
    "a spent tape": lambda tf: (t := taped(tf, tf.sin, "jacobian"))[0].jacobian(t[1], t[2]),
    "no batch": lambda tf: taped(tf, tf.sin, "batch_jacobian"),
    "a number in a checkpoint": lambda tf: tf.train.Checkpoint(step=1),
    "no file": lambda tf: tf.train.Checkpoint().restore("nothing"),
    "a folder": lambda tf: (os.mkdir("folder"), tf.train.Checkpoint().restore("folder")),
    "None": lambda tf: tf.train.Checkpoint().restore(None).assert_consumed(),
    "another shape": lambda tf: restored(tf, [1.0]),
    "another dtype": lambda tf: restored(tf, [1, 2]),
    "values left over": lambda tf: restored(tf, [0.0, 0.0]).assert_consumed(),
    "keeping none": lambda tf: tf.train.CheckpointManager(tf.train.Checkpoint(), "runs", 0),
    "Saver: another shape": saver_restores("w", [1.0]),
    "Saver: another dtype": saver_restores("w", [1, 2]),
    "Saver: another name": saver_restores("v", [1.0, 2.0]),
    "Saver: no file": saver_restores("w", [1.0, 2.0], "nothing"),
    "Saver: None": saver_restores("w", [1.0, 2.0], None),
    "Saver: no variables": in_graph(lambda tf, s: tf.train.Saver()),
    "Saver: no session": in_graph(lambda tf, s: tf.train.Saver([tf.Variable(1)]).save(None, "a")),
    "Saver: no values": in_graph(lambda tf, s: tf.train.Saver([tf.Variable(1)]).save(s, "./a")),
    "Saver: eager": lambda tf: tf.compat.v1.train.Saver(),
    "an empty accumulator": lambda tf: tf.compat.v1.train.AdagradOptimizer(0.1, 0.0),
    "no step": lambda tf: tf.compat.v1.train.exponential_decay(0.1, None, 10, 0.5)(),
    "an average of integers": lambda tf: tf.compat.v1.train.ExponentialMovingAverage(0.5).apply(
        [tf.Variable(1)]
    ),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_gets_the_same_class_of_error(name, agree):
    agree(MISTAKES[name], fails=True)


def test_tensorflows_own_checkpoint_is_found_and_refused(tmp_path):
    path = tensorflow.train.Checkpoint(w=tensorflow.Variable(1.0)).save(str(tmp_path / 'a "猫"'))
    w = tensorlab.Variable(0.0)
    assert tensorlab.train.latest_checkpoint(str(tmp_path)) == path
    with pytest.raises(tensorlab.errors.DataLossError, match="TensorFlow's own"):
        tensorlab.train.Checkpoint(w=w).restore(path)
    assert float(w) == 0


def test_a_repeated_lookup_is_still_a_difference():
    def after_a_step(tf, densify):
        table = tf.Variable([1.0, 2.0])
        with tf.GradientTape() as tape:
            loss = tf.gather(table, [0, 0])
        grad = densify(tape.gradient(loss, table))
        tf.optimizers.Adam(0.1).apply_gradients([(grad, table)])
        return float(table[0])

    ours = after_a_step(tensorlab, lambda grad: grad)
    assert ours == pytest.approx(after_a_step(tensorflow, tensorflow.convert_to_tensor))
    assert ours != pytest.approx(after_a_step(tensorflow, lambda grad: grad))


LET_THROUGH = {
    "a missing variable": lambda tf: tf.train.Checkpoint(v=tf.Variable(1)).restore(
        tf.train.Checkpoint(w=tf.Variable(1)).save("saved")
    ),
    "a gradient's shape": lambda tf: taped(
        tf, tf.custom_gradient(lambda x: (tf.reduce_sum(x), lambda upstream: upstream))
    ),
}


@pytest.mark.parametrize("name", LET_THROUGH)
def test_what_is_refused_here_still_passes_in_tensorflow(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LET_THROUGH[name](tensorflow)
    with pytest.raises((tensorlab.errors.NotFoundError, ValueError), match=r"not found|has shape"):
        LET_THROUGH[name](tensorlab)
