"""What a graph knows of each op's shape, live against TensorFlow's graph mode."""

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tests.cases import all_cases
from tests.graph.standing_in import knowledge, stand_ins
from tests.oracle.comparing import lacks_kernel

SHARED = [case for case in all_cases() if case.in_graph and case.in_tensorflow]


def may_know_less(case, call, known):
    if case.op == "linalg.lstsq":  # Its batch axes broadcast here, and must be equal there.
        return call.kwargs.get("fast") is False
    # TensorFlow reads constant row splits while it builds, and tensorlab leaves them to the session.
    if "reduce_" in case.op:
        return hasattr(call.args[0], "row_splits") and "values" in known
    return case.op in ("RaggedTensor.__getitem__", "RaggedTensor.to_tensor")


def static_shapes(module, case, call, known):
    with module.Graph().as_default():
        tensors, _ = stand_ins(module.compat.v1, call, known)
        try:
            result = case.run(module, call, tensors)
        except Exception as error:
            return error
    results = result if isinstance(result, list | tuple) else [result]
    return [tl.TensorShape(None if x.shape.rank is None else x.shape.as_list()) for x in results]


@pytest.mark.parametrize("case", SHARED, ids=str)
@settings(max_examples=25)
@given(data=st.data())
def test_a_graph_knows_all_that_tensorflows_does(case, tally, data):
    call = data.draw(case.calls(["float32", "int32", "bool"]))
    known = data.draw(knowledge(call))
    ours, theirs = (static_shapes(module, case, call, known) for module in (tl, tf))
    if isinstance(theirs, Exception):
        tally["no kernel in TensorFlow" if lacks_kernel(theirs) else "not built by TensorFlow"] += 1
        return
    assert not isinstance(ours, Exception), f"{ours!r}; TensorFlow: {theirs}"
    # Knowing more is allowed: tests/graph checks each static shape against the real one.
    fits = all(
        a.is_compatible_with(b) and a.merge_with(b) == a for a, b in zip(ours, theirs, strict=True)
    )
    if not fits and may_know_less(case, call, known):
        assert all(a.is_compatible_with(b) for a, b in zip(ours, theirs, strict=True))
        tally["listed difference"] += 1
        return
    if not fits and case.op == "linalg.diag":
        # Tolerated only where TensorFlow's claim is false of its own result.
        assert not theirs[0].is_compatible_with(case.run(tf, call).shape.as_list())
        tally["listed difference"] += 1
        return
    assert fits, f"tensorlab: {ours}; TensorFlow: {theirs}"
    tally["same static shape" if ours == theirs else "fuller static shape"] += 1
