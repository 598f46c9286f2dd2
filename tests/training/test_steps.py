"""Optimisers in traces and old graphs, and the edges of Jacobians and custom gradients."""

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf

MAKERS = {
    "SGD": lambda: tl.optimizers.SGD(0.1, 0.9, use_ema=True, gradient_accumulation_steps=2),
    "Adam": lambda: tl.optimizers.Adam(0.1, global_clipnorm=1.0),
    "RMSPropOptimizer": lambda: tf.train.RMSPropOptimizer(0.1, momentum=0.5),
}


@pytest.mark.parametrize("name", MAKERS)
def test_a_traced_step_is_the_eager_one(name):
    def trained(decorate):
        table, optimizer = tl.Variable([[1.0, 2.0], [3.0, 4.0]]), MAKERS[name]()

        @decorate
        def step(ids):
            with tl.GradientTape() as tape:
                loss = tl.gather(table, ids) ** 2
            optimizer.apply_gradients([(tape.gradient(loss, table), table)])

        for row in (0, 1, 1, 0):
            step(tl.constant([row]))
        return table.numpy()

    np.testing.assert_allclose(trained(tl.function), trained(lambda f: f), rtol=1e-5)


def test_adams_first_step_is_its_rate_whatever_the_gradient():
    w = tl.Variable([0.0, 0.0])
    tl.optimizers.Adam(0.5).apply_gradients([([1000.0, -0.1], w)])
    np.testing.assert_allclose(w, [-0.5, 0.5], rtol=1e-4)


def test_a_repeated_lookup_counts_as_the_sum_of_its_gradients():
    table = tl.Variable([0.0, 0.0])
    with tl.GradientTape() as tape:
        rows = tl.gather(table, [0, 0])
    tl.optimizers.Adagrad(1.0, 5.0).apply_gradients([(tape.gradient(rows, table), table)])
    np.testing.assert_allclose(table, [-2 / np.sqrt(5 + 2**2), 0], rtol=1e-6)


@pytest.mark.parametrize(("prepare", "moved"), [(lambda g: g, -1), (lambda g: g * 1, -1.5)])
def test_momentum_spares_other_rows_until_the_gradient_is_changed(prepare, moved):
    table, optimizer = tl.Variable([0.0, 0.0]), tf.train.MomentumOptimizer(1.0, 0.5)
    for row in (0, 1):
        ((grad, _),) = optimizer.compute_gradients(lambda row=row: tl.gather(table, [row]))
        optimizer.apply_gradients([(prepare(grad), table)])
    assert table.numpy().tolist() == [moved, -1]


def test_a_moving_average_is_made_and_updated_in_a_branch():
    with tf.Graph().as_default(), tf.Session() as session:
        x, training = tf.placeholder(tf.float32, []), tf.placeholder(tf.bool, [])
        ema, mean = tf.train.ExponentialMovingAverage(0.5), x * 1

        def update():
            with tf.control_dependencies([ema.apply([mean])]):
                return tf.identity(mean)

        used = tl.cond(training, update, lambda: ema.average(mean))
        session.run(tf.global_variables_initializer())
        seen = [session.run(used, {x: 8, training: on}) for on in (True, False, True, False, False)]
    assert seen == [8, 4, 8, 6, 6]


def test_the_jacobian_of_an_empty_target():
    x = tl.Variable([[1.0, 2.0]])
    with tl.GradientTape(persistent=True) as tape:
        y = x[:, :0]
    assert tape.jacobian(y, x).shape == (1, 0, 1, 2)
    assert tape.batch_jacobian(y, x).shape == (1, 0, 2)


def test_a_jacobian_needs_its_targets_shape():
    with tf.Graph().as_default(), tl.GradientTape() as tape:
        tape.watch(x := tf.placeholder(tf.float32, [None]))
        with pytest.raises(ValueError, match="ensure_shape"):
            tape.jacobian(x * x, x)


def test_a_custom_gradient_of_the_wrong_shape_is_refused():
    x = tl.Variable([1.0, 2.0])
    with tl.GradientTape() as tape:
        y = tl.custom_gradient(lambda x: (tl.reduce_sum(x), lambda upstream: upstream))(x)
    with pytest.raises(ValueError, match=r"shape \(\).*shape \(2,\)"):
        tape.gradient(y, x)
