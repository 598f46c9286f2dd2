"""Every differentiable op in the table, against finite differences."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tests.autodiff.weighing import float_leaves, inexact, noise, tape_gradients, weights_for
from tests.cases import all_cases

DIFFERENTIABLE = [case for case in all_cases() if case.gradient]
STEP = 1e-6


def assert_slopes(function, arrays, grads):
    """Each input in turn is nudged both ways in a random direction."""
    for i, grad in zip(inexact(arrays), grads, strict=True):
        assert (grad.shape, grad.dtype) == (arrays[i].shape, arrays[i].dtype)
        if not arrays[i].size:
            continue
        direction = noise(arrays[i].shape, arrays[i].dtype, seed=100 + i) - 1
        ahead, behind = (
            function([*arrays[:i], np.asarray(arrays[i] + step * direction), *arrays[i + 1 :]])
            for step in (STEP, -STEP)
        )
        rounding = 1e-6 + 1e-8 * abs(ahead)
        slope = np.sum(grad.numpy() * direction)
        np.testing.assert_allclose(slope, (ahead - behind) / (2 * STEP), 1e-4, rounding)


@pytest.mark.parametrize("case", DIFFERENTIABLE, ids=str)
@settings(max_examples=12)
@given(data=st.data())
def test_first_derivatives(case, data):
    call = data.draw(case.calls(["float64"], smooth=True))
    grads, weights = tape_gradients(tl, case, call)

    def weighted_sum(arrays):
        outputs = float_leaves(case.run(tl, call.with_arrays(arrays)))
        return sum(np.sum(out.numpy() * w) for out, w in zip(outputs, weights, strict=True))

    assert_slopes(weighted_sum, call.arrays, grads)


@pytest.mark.parametrize("case", DIFFERENTIABLE, ids=str)
@settings(max_examples=6)
@given(data=st.data())
def test_second_derivatives(case, data):
    call = data.draw(case.calls(["float64"], smooth=True))

    def weigh(tensors):
        pairs = zip(tensors, weights_for(tensors), strict=True)
        return sum((tl.reduce_sum(x * w) for x, w in pairs), tl.constant(0, tl.float64))

    def slope_and_its_gradients(arrays):
        tensors = [tl.constant(array) for array in arrays]
        sources = [tensors[i] for i in inexact(arrays)]
        with tl.GradientTape() as outer:
            outer.watch(sources)
            with tl.GradientTape() as inner:
                inner.watch(sources)
                # Squaring makes even a linear op's gradient depend on its input.
                loss = weigh([y * y for y in float_leaves(case.run(tl, call, tensors))])
            slope = weigh(inner.gradient(loss, sources, unconnected_gradients="zero"))
        return float(slope), outer.gradient(slope, sources, unconnected_gradients="zero")

    _, grads = slope_and_its_gradients(call.arrays)
    assert_slopes(lambda arrays: slope_and_its_gradients(arrays)[0], call.arrays, grads)
