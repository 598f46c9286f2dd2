"""Gradients and sessions on the GPU, against the CPU. test_simulated_gpu.py runs this file."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tests.autodiff.weighing import tape_gradients
from tests.cases import all_cases, assert_same
from tests.kernel_choice import either_kernel, kernels


@either_kernel
@pytest.mark.parametrize("case", [case for case in all_cases() if case.gradient], ids=str)
@settings(max_examples=2)
@given(data=st.data())
def test_a_gradient_is_the_cpus(case, choice, data):
    call = data.draw(case.calls(["float64"], smooth=True))
    with tl.device("GPU:0"), kernels(choice):
        on_gpu = tape_gradients(tl, case, call)[0]
    assert_same(on_gpu, tape_gradients(tl, case, call)[0], 100)


def test_a_variable_trains_where_it_lives():
    with tl.device("GPU:0"):
        w = tl.Variable([1.0, 2.0])
        with tl.GradientTape() as tape:
            loss = tl.reduce_sum(w * w)
    grad = tape.gradient(loss, w)
    w.assign_sub(grad * 0.25)[0].assign(7.0)
    assert (grad.device[-5:], w.device[-5:], w.numpy().tolist()) == ("GPU:0", "GPU:0", [7, 1])


def test_a_graph_trains_on_the_device_of_its_nodes():
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None, 2])
        with tf.device("/gpu:0"):
            w = tf.Variable([[1.0], [2.0]])
            loss = tf.reduce_sum(x @ w)
        assert tf.gradients(loss, w)[0].device == "/device:GPU:0"
        step = tf.train.GradientDescentOptimizer(0.5).minimize(loss)
        session.run(tf.global_variables_initializer())
        session.run(step, {x: [[1, 2], [3, 4]]})
        assert session.run(w).tolist() == [[-1], [-1]]
