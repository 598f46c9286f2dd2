"""Absurd sizes, indices, axes and types, thrown at every op.

Run with ``NUMBA_BOUNDSCHECK=1``, a kernel that steps outside an array raises IndexError, which
fails this test. So does any other error that is not raised on purpose.
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab._kernels.tiling import strides_of
from tests.cases import QUICK, Call, Case, all_cases, leaves
from tests.kernel_choice import kernels
from tests.ops.refusals import assert_clear, outcome


@pytest.mark.parametrize("case", all_cases(), ids=str)
@settings(max_examples=40)
@given(data=st.data())
def test_a_hostile_call_gives_a_sound_result_or_a_clear_error(case, data):
    call = data.draw(case.hostile_calls(QUICK))
    for choice in ("plain", "tuned"):
        with kernels(choice):
            _assert_sound(outcome(case, call), case, call)


def _assert_sound(result, case, call):
    if isinstance(result, Exception):
        assert_clear(result, case, call)
        # As in TensorFlow, that is the error for a ragged tensor's missing row.
        assert not isinstance(result, IndexError) or case.op == "RaggedTensor.__getitem__"
        return
    for tensor in filter(tl.is_tensor, leaves(result)):
        assert tensor._data.shape == (tensor.shape.num_elements(),)
        assert tensor._data.dtype == tensor.dtype.as_numpy_dtype
        assert tensor._data.flags.c_contiguous


def test_an_error_that_escapes_from_inside_is_noticed():
    case = Case("careless", None, None, function=lambda _: strides_of((2, None)))
    with pytest.raises(AssertionError, match=r"TypeError.* escaped from"):
        assert_clear(outcome(case, Call()), case, Call())


@pytest.mark.parametrize(
    "huge",
    [
        lambda: tl.ones([10**6, 10**6]),
        lambda: tl.zeros([2**62, 2**62]),
        lambda: tl.zeros([2**40], tl.string),
        lambda: tl.range(2**62),
        lambda: tl.linspace(0.0, 1.0, 2**50),
        lambda: tl.eye(2**40),
        lambda: tl.one_hot([1], 2**50),
        lambda: tl.tile([1], [2**50]),
        lambda: tl.pad([1], [[2**62, 2**62]]),
        lambda: tl.zeros([2**22, 1]) + tl.zeros([2**22]),
        lambda: tl.reduce_sum(tl.zeros([0, 2**50]), 0),
        lambda: tl.split(tl.zeros([0]), 2**50),
        lambda: tl.unstack(tl.zeros([2**50, 0])),
    ],
)
def test_a_size_that_no_memory_holds_is_refused(huge):
    with pytest.raises((tl.errors.ResourceExhaustedError, tl.errors.InvalidArgumentError)):
        huge()
