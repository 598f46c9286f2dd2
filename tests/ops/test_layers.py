"""Dropout, sampling and the losses, where a comparison of values says too little."""

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab._ops.losses import _log_uniform_sample
from tensorlab._ops.seeds import fresh_streams
from tensorlab.errors import InvalidArgumentError
from tests.cases import assert_same


@pytest.fixture(autouse=True)
def seeded():
    with fresh_streams():
        tl.random.set_seed(1)
        yield


def gradient(function, values):
    x = tl.Variable(values)
    with tl.GradientTape() as tape:
        y = function(x)
    return tape.gradient(y, x).numpy()


def test_dropout_keeps_what_tensorflow_keeps():
    """The masks are TensorFlow 2.22's, with and without a seed of the op's own."""
    for seed, dropped in [(4, [3, 6]), (None, [0, 4])]:
        out = tl.nn.dropout(tl.ones([9]), 0.3, seed=seed).numpy()
        assert np.flatnonzero(out == 0).tolist() == dropped
        np.testing.assert_allclose(out[out != 0], 1 / 0.7, 1e-6)


def test_the_gradient_of_dropout_has_its_mask():
    x = tl.Variable(tl.ones([50, 4]))
    with tl.GradientTape() as tape:
        out = tl.nn.dropout(x, 0.5, [None, 1])
    assert_same(tape.gradient(out, x), out, 0)
    assert set(out.numpy().sum(1)) == {0, 8}


def test_a_session_drops_afresh_at_the_rate_that_it_is_fed():
    with tf.Graph().as_default(), tf.Session() as session:
        tl.random.set_seed(1)
        x, rate = tf.placeholder(tl.float32, [None, 4]), tf.placeholder(tl.float32)
        out, ones = tl.nn.dropout(x, rate), np.ones((500, 4))
        first, second, all_kept = (session.run(out, {x: ones, rate: r}) for r in (0.75, 0.75, 0))
    assert out.shape.as_list() == [None, 4]
    assert set(first.ravel()) == {0, 4} and abs(first.mean() - 1) < 0.2
    assert (first != second).any() and (all_kept == 1).all()


@pytest.mark.parametrize("rate", [1.0, -0.1, None, [0.5], float("nan"), 10**400], ids=type)
def test_dropout_refuses_a_rate_that_is_no_share(rate):
    with pytest.raises(ValueError, match="keep_prob"):
        tl.nn.dropout([1.0], rate)


def test_a_session_checks_a_bias_that_the_graph_could_not():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tl.float32, [None, None])
        with pytest.raises(InvalidArgumentError):
            session.run(tl.nn.bias_add(x, [1.0]), {x: np.ones((2, 3))})


def test_candidates_are_tensorflows():
    sampled, of_labels, of_sampled = _log_uniform_sample(tl.constant([[1], [7]]), 5, 20)
    assert sampled.numpy().tolist() == [1, 0, 10, 3, 4]
    np.testing.assert_allclose(np.ravel(of_labels), [0.8200484, 0.3771571], 1e-6)
    np.testing.assert_allclose(of_sampled[:3], [0.8200484, 0.9549564, 0.2938672], 1e-6)


def test_every_class_can_be_sampled_and_no_more():
    assert sorted(_log_uniform_sample(tl.constant([[0]]), 300, 300)[0].numpy()) == [*range(300)]
    with pytest.raises(InvalidArgumentError, match="4 distinct classes out of 3"):
        tl.nn.nce_loss(tl.ones([3, 2]), tl.ones([3]), [[0]], tl.ones([1, 2]), 4, 3)


def test_nce_loss_teaches_each_word_its_neighbour():
    words = tl.range(30)
    table, weights = (tl.Variable(tl.random.normal([30, 16], stddev=0.1)) for _ in "tw")
    biases, neighbours = tl.Variable(tl.zeros([30])), (words + 1) % 30
    variables = [table, weights, biases]
    for _ in range(150):
        with tl.GradientTape() as tape:
            loss = tl.nn.nce_loss(weights, biases, neighbours[:, None], table, 8, 30)
        for variable, grad in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(0.1 * grad)
    guesses = tl.argmax(tl.matmul(table, weights, transpose_b=True) + biases, 1)
    assert np.mean(guesses.numpy() == neighbours.numpy()) > 0.9


def test_cross_entropy_has_its_true_gradient_for_labels_that_do_not_sum_to_one():
    found = gradient(lambda x: tl.nn.softmax_cross_entropy_with_logits([3.0, 1.0], x), [0.0, 0.0])
    np.testing.assert_allclose(found, [-1, 1], 1e-6)


def test_weighted_cross_entropy_has_its_true_gradient_at_zero():
    found = gradient(lambda x: tl.nn.weighted_cross_entropy_with_logits([1, 0], x, 2), [0.0, 0.0])
    assert found.tolist() == [-1, 0.5]


def test_a_tiny_loss_keeps_its_digits():
    losses = tl.nn.sigmoid_cross_entropy_with_logits([1.0, 0.0], [30.0, -30.0])
    np.testing.assert_allclose(losses, np.exp(-30), 1e-5)


def test_the_slopes_at_kinks():
    assert gradient(tl.nn.relu6, [0.0, 3.0, 6.0]).tolist() == [0, 1, 0]
    assert gradient(tl.nn.elu, [0.0]).tolist() == [1]
    assert gradient(lambda x: tl.nn.leaky_relu(x, 0.25), [0.0]).tolist() == [0.25]


def test_moments_keep_their_digits_and_their_axes():
    mean, variance = tl.nn.moments(np.float32([[10_000, 10_002]]), [1])
    assert (float(mean[0]), float(variance[0])) == (10_001, 1)
    assert tl.nn.moments(tl.ones([1, 2]), [])[0].shape == (1, 2)


def test_labels_are_stretched_to_the_logits_along_any_axis():
    loss, logits = tl.nn.softmax_cross_entropy_with_logits, tl.zeros([2, 3])
    np.testing.assert_allclose(loss([[1.0], [0.0]], logits, axis=-2), [np.log(2)] * 3, 1e-6)
    np.testing.assert_allclose(loss([tl.eye(2, 3)], logits), [np.log(3)] * 2, 1e-6)
    with pytest.raises(InvalidArgumentError, match="a probability for each logit"):
        loss(logits, logits[0])


def test_nce_loss_takes_flat_labels_and_counts_its_own_sample():
    table, sample = tl.zeros([5, 2]), ([3, 4], [[1.0]], [1.0, 1.0])
    loss = tl.nn.nce_loss(table, table[:, 0], [0], table[:1], 99, 5, sampled_values=sample)
    np.testing.assert_allclose(loss, [3 * np.log(2)], 1e-6)
    with pytest.raises(InvalidArgumentError, match="cast"):
        tl.nn.nce_loss(tl.cast(table, tl.int32), table[:, 0], [[0]], table[:1], 2, 5)
