"""Every op in the table gives in a graph what it gives eagerly, however little the graph knows."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tests.autodiff.weighing import float_leaves, inexact, tape_gradients
from tests.cases import QUICK, all_cases, assert_same, leaves
from tests.graph.standing_in import knowledge, stand_ins

IN_GRAPH = [case for case in all_cases() if case.in_graph and case.reference]
# As in TensorFlow, these cannot be built without knowing a rank or a count.
NEED_STATIC_SIZES = {"boolean_mask", "Tensor.__getitem__ mask"}


def built(case, call, known, tensors):
    try:
        return case.run(tl, call, tensors)
    except ValueError:
        is_vague = any(shape is None or None in shape for shape in known if shape != "values")
        if case.name in NEED_STATIC_SIZES and is_vague:
            return None
        raise


@pytest.mark.parametrize("case", IN_GRAPH, ids=str)
@settings(max_examples=20)
@given(data=st.data())
def test_values_and_static_shapes(case, data):
    call = data.draw(case.calls(QUICK))
    known = data.draw(knowledge(call))
    with tf.Graph().as_default(), tf.Session() as session:
        tensors, feed = stand_ins(tf, call, known)
        if (result := built(case, call, known, tensors)) is None:
            return
        values = session.run(result, feed) if leaves(result) else result
    expected = case.run(tl, call)
    assert_same(values, expected, case.tolerance)
    for symbolic, eager in zip(leaves(result), leaves(expected), strict=True):
        assert symbolic.shape.is_compatible_with(eager.shape)


@pytest.mark.parametrize("case", [case for case in IN_GRAPH if case.gradient], ids=str)
@settings(max_examples=12)
@given(data=st.data())
def test_gradients(case, data):
    call = data.draw(case.calls(["float64"], smooth=True))
    known = data.draw(knowledge(call))
    expected, weights = tape_gradients(tl, case, call)
    with tf.Graph().as_default(), tf.Session() as session:
        tensors, feed = stand_ins(tf, call, known)
        result = built(case, call, known, tensors)
        if result is None or not (outputs := float_leaves(result)):
            return
        sources = [tensors[i] for i in inexact(call.arrays)]
        grads = tf.gradients(outputs, sources, weights, unconnected_gradients="zero")
        assert_same(session.run(grads, feed), expected, 100)
