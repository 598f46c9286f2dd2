"""Every case in the table against its reference. The oracle run repeats this in every dtype."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab._ops.seeds import fresh_streams
from tests.cases import QUICK, all_cases, assert_same, to_numpy
from tests.kernel_choice import kernels


@pytest.mark.parametrize("case", [case for case in all_cases() if case.reference], ids=str)
@settings(max_examples=25)
@given(data=st.data())
def test_an_op_gives_what_its_reference_does(case, data):
    call = data.draw(case.calls(QUICK))
    assert_same(case.run(tl, call), case.expected(call), case.tolerance)


@pytest.mark.parametrize("case", all_cases(), ids=str)
@settings(max_examples=25)
@given(data=st.data())
def test_a_tuned_variant_gives_what_the_plain_kernel_does(case, data):
    call, results = data.draw(case.calls(QUICK)), []
    for choice in ("plain", "tuned"):
        with kernels(choice), fresh_streams():
            tl.random.set_seed(3)
            results.append(to_numpy(case.run(tl, call)))
    assert_same(results[1], results[0], case.tolerance)


@pytest.mark.parametrize("case", [case for case in all_cases() if case.bad], ids=str)
@settings(max_examples=8)
@given(data=st.data())
def test_a_bad_call_is_refused(case, data):
    call = data.draw(case.refused_calls(QUICK))
    with pytest.raises((tl.errors.OpError, TypeError, ValueError)):
        case.run(tl, call)
