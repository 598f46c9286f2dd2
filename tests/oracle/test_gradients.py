"""Every gradient in the table, and the choices made at kinks, live against TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings

import tensorlab as tl
from tests.autodiff.weighing import tape_gradients
from tests.cases import all_cases, assert_same
from tests.oracle.comparing import lacks_kernel, outcome

# Finite differences check all of the following, in tests/autodiff.
# TensorFlow gives None for these, although the result does depend on the input.
ONLY_HERE = {"random.shuffle", "sparse.concat"}
# For some valid calls of these, TensorFlow runs the op but its gradient raises an error.
FAILS_AT_TIMES = {
    "gather_nd",
    "scatter_nd",
    "sparse.reduce_sum",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_sub",
    "math.unsorted_segment_sum",
    "split",
    "SparseTensor.__mul__",
    "SparseTensor.__truediv__",
}
SHARED = [c for c in all_cases() if c.gradient and c.in_tensorflow and c.op not in ONLY_HERE]


@pytest.mark.parametrize("case", SHARED, ids=str)
def test_gradients_are_tensorflows(case, tally):
    for dtype in sorted({"float64", "complex128"}.intersection(case.dtypes)):

        @settings(max_examples=10)
        @given(call=case.calls([dtype], smooth=True))
        def check(call):
            ours = tape_gradients(tl, case, call)[0]
            theirs = outcome(lambda: tape_gradients(tf, case, call)[0])
            if isinstance(theirs, LookupError) or lacks_kernel(theirs):
                tally["no gradient in TensorFlow"] += 1
            elif case.op in FAILS_AT_TIMES and isinstance(theirs, tf.errors.InvalidArgumentError):
                tally["gradient fails in TensorFlow"] += 1
            else:
                assert not isinstance(theirs, Exception), repr(theirs)
                assert_same(ours, theirs, 100)
                tally["same gradient"] += 1

        check()


KINKS = {
    "abs": lambda m, x: m.abs(x),
    "relu": lambda m, x: m.nn.relu(x),
    "maximum": lambda m, x: m.maximum(x, x[::-1]) * m.range(6.0),
    "minimum": lambda m, x: m.minimum(x, x[::-1]) * m.range(6.0),
    "clip_by_value": lambda m, x: m.clip_by_value(x, 0.0, 2.0),
    "reduce_max": lambda m, x: m.reduce_max(x),
    "reduce_prod with two zeros": lambda m, x: m.reduce_prod(x),
    "reduce_prod with one zero": lambda m, x: m.reduce_prod(x[1:]),
    "sqrt": lambda m, x: m.sqrt(x),
    "pow's base": lambda m, x: x**2,
    "pow's exponent": lambda m, x: m.pow(m.stop_gradient(x), x + 2),
    "floormod": lambda m, x: x % 2.0,
    "where's unchosen side": lambda m, x: m.where(x > 0, m.math.log(x), 0.0),
    "scatter_max": lambda m, x: m.tensor_scatter_nd_max(x[:3], [[2], [2], [0]], x[3:]),
    "cast": lambda m, x: m.cast(m.cast(x, m.int32), m.float32),
    "floordiv": lambda m, x: x // 2,
    "zeros_like": lambda m, x: m.zeros_like(x),
}


@pytest.mark.parametrize("name", KINKS)
def test_the_gradient_at_a_kink_is_tensorflows(name, tally):
    def gradient(module):
        x = module.Variable([0.0, 0.0, 2.0, 2.0, -1.0, 2.0])
        with module.GradientTape() as tape:
            y = KINKS[name](module, x)
        grad = tape.gradient(y, x)
        return np.zeros(0) if grad is None else grad.numpy()

    np.testing.assert_allclose(gradient(tl), gradient(tf), 1e-6)
    tally["same gradient"] += 1
