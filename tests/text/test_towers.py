"""Ten examples over four towers with a batch of four: shards of 4, 4, 2 and 0."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf

LENGTHS = [1, 3, 2, 1, 5, 1, 1, 2, 2, 1]
ROWS = [np.arange(i, i + length, dtype=np.float32) for i, length in enumerate(LENGTHS)]
CPUS = [f"CPU:{number}" for number in range(4)]
WEIGHT = 0.5


def padded(rows):
    width = max(map(len, rows), default=0)
    return np.array([np.pad(row, (0, width - len(row))) for row in rows], "f4").reshape(
        len(rows), width
    )


SHARDS = [padded(ROWS[start : start + 4]) for start in range(0, 16, 4)]
JOINS = {
    "padded_concat": tl.padded_concat,
    "padded_reshape": lambda parts: tl.concat(
        [tl.padded_reshape(part, [tl.shape(part)[0], 5]) for part in parts], 0
    ),
}
each_join = pytest.mark.parametrize("join", JOINS.values(), ids=JOINS)


def towers(shards, weight, devices, join):
    """The predictions, and the mean loss both from the towers' sums and from the joined output."""
    outputs, losses = [], []
    for shard, device in zip(shards, devices, strict=True):
        with tl.device(device):
            outputs.append(weight * shard)
            losses.append(tl.reduce_sum(tl.square(outputs[-1])))
        assert outputs[-1].device.endswith(device)
    with tl.device(devices[0]):
        joined = join(outputs)
        return joined, tl.add_n(losses) / len(ROWS), tl.reduce_sum(tl.square(joined)) / len(ROWS)


def assert_as_on_one(predictions, summed_loss, joined_loss, gradient):
    mean_square = np.mean([row @ row for row in ROWS])
    np.testing.assert_array_equal(predictions, WEIGHT * padded(ROWS))
    np.testing.assert_allclose([summed_loss, joined_loss], WEIGHT**2 * mean_square, rtol=1e-6)
    np.testing.assert_allclose(gradient, 2 * WEIGHT * mean_square, rtol=1e-6)


def check_on_a_tape(devices, join):
    weight = tl.Variable(WEIGHT)
    with tl.GradientTape() as tape:
        results = towers(SHARDS, weight, devices, join)
    assert results[0].device.endswith(devices[0])
    assert_as_on_one(*results, tape.gradient(results[2], weight))


def check_in_a_graph(devices, join):
    with tf.Graph().as_default(), tf.Session() as session:
        weight, shards = (
            tf.Variable(WEIGHT),
            [tf.placeholder(tf.float32, [None, None]) for _ in SHARDS],
        )
        results = towers(shards, weight, devices, join)
        gradients = tf.gradients(results[2], weight)
        session.run(tf.global_variables_initializer())
        assert_as_on_one(
            *session.run([*results, *gradients], dict(zip(shards, SHARDS, strict=True)))
        )


@each_join
@pytest.mark.parametrize("check", [check_on_a_tape, check_in_a_graph])
def test_towers_give_the_predictions_loss_and_gradient_of_one(check, join):
    check(CPUS, join)


def test_so_do_towers_on_the_simulated_gpu_beside_the_host():
    script = f"""
from {__name__} import JOINS, check_in_a_graph, check_on_a_tape
for join in JOINS.values():
    check_on_a_tape(["GPU:0", "CPU:1", "GPU:0", "GPU:0"], join)
    check_in_a_graph(["CPU:0", "GPU:0", "GPU:0", "CPU:3"], join)
    check_in_a_graph(["GPU:0", "GPU:0", "CPU:2", "GPU:0"], join)
"""
    environment = {**os.environ, "NUMBA_ENABLE_CUDASIM": "1"}
    run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()


def test_towers_of_unknown_shape_join_under_a_name_scope():
    with tf.Graph().as_default(), tf.Session() as session:
        parts = [tf.placeholder(tf.float32, [1, None, None]) for _ in range(2)]
        with tf.name_scope("joining"):
            joined = tf.concat([tl.padded_reshape(part, [1, 2, 3]) for part in parts], 0)
        assert joined.name.startswith("joining/") and joined.shape == [2, 2, 3]
        feed = {parts[0]: np.ones((1, 1, 3)), parts[1]: np.ones((1, 2, 1))}
        assert session.run(joined, feed).tolist() == [
            [[1, 1, 1], [0, 0, 0]],
            [[1, 0, 0], [1, 0, 0]],
        ]
        with pytest.raises(tl.errors.InvalidArgumentError, match="never crops"):
            session.run(joined, {**feed, parts[1]: np.ones((1, 3, 1))})


@pytest.mark.parametrize(("shape", "complaint"), [([2, 4], "never crops"), ([2, 5, 1], "ranks")])
def test_padding_changes_neither_the_values_nor_the_rank(shape, complaint):
    with pytest.raises(tl.errors.InvalidArgumentError, match=complaint):
        tl.padded_reshape(tl.ones([2, 5]), shape)
    with pytest.raises(tl.errors.InvalidArgumentError, match=complaint):
        tl.padded_concat([tl.ones([2, 5])], shape)
