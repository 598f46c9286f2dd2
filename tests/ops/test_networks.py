"""Softmax and its relatives on long rows, large scores and kinks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tensorlab as tl

PIECE = 1 << 16  # Many of the kernels' blocks.
loss = tl.nn.sparse_softmax_cross_entropy_with_logits


def gradient_of(function, x):
    x = tl.constant(x)
    with tl.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x)


@pytest.mark.parametrize("shape", [(3, 2 * PIECE + 1), (PIECE + 1, 7)])
def test_scores_far_too_large_for_exp(shape):
    rng = np.random.default_rng(5)
    small = rng.integers(-8, 8, shape).astype(np.float64)
    logits, labels = np.float32(small + 10_000), rng.integers(shape[1], size=shape[0])
    expected = small - np.log(np.exp(small).sum(1, keepdims=True))
    assert_allclose(tl.nn.softmax(logits), np.exp(expected), rtol=2e-6)
    assert_allclose(tl.nn.log_softmax(logits.T, axis=0), expected.T, atol=4e-6)
    assert_allclose(loss(labels, logits), -expected[np.arange(shape[0]), labels], atol=4e-6)


@pytest.mark.parametrize("place", range(7))
def test_the_peak_is_found_wherever_it_stands(place):
    one_hot = np.eye(7, dtype=np.float32)[place]
    assert_array_equal(tl.nn.softmax(1000 * one_hot), one_hot)


def test_softplus_keeps_tiny_values():
    assert_allclose(tl.nn.softplus([-50.0, 100.0]), [np.exp(-50), 100], rtol=1e-6)


def test_relu_has_slope_zero_at_its_kink():
    assert_array_equal(gradient_of(tl.nn.relu, [-1.0, 0.0, 1.0]), [0, 0, 1])


def test_a_masked_class_leaves_the_gradient_finite():
    slopes = gradient_of(lambda x: loss(0, x), [0.0, 0.0, -np.inf])
    assert_array_equal(slopes, [-0.5, 0.5, 0])


def test_a_zero_embedding_has_a_gradient_under_max_norm():
    slopes = gradient_of(lambda x: tl.nn.embedding_lookup(x, [0, 0], max_norm=1), [[0.0, 0.0]])
    assert_array_equal(slopes, [[2, 2]])


def test_ragged_ids_give_ragged_embeddings():
    rows = tl.nn.embedding_lookup(
        tl.constant([[1, 2], [3, 4]]), tl.ragged.constant([[1, 0], [], [1]])
    )
    assert rows.to_list() == [[[3, 4], [1, 2]], [], [[3, 4]]]


def test_parts_of_a_table_hold_consecutive_ids_whatever_their_sizes():
    parts = [tl.constant([1, 2]), tl.constant([3, 4, 5])]
    assert_array_equal(tl.nn.embedding_lookup(parts, [4, 2, 1]), [5, 3, 2])


def test_errors_name_the_label_at_fault():
    with pytest.raises(tl.errors.InvalidArgumentError, match=r"labels\[1\] = 3.*\[0, 3\)"):
        loss([0, 3], tl.ones([2, 3]))
    with pytest.raises(ValueError, match=r"one-hot.*argmax"):
        loss(tl.one_hot([0, 1], 3), tl.ones([2, 3]))
