"""Every case in the table against its reference. The oracle run repeats this in every dtype."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tests.cases import QUICK, all_cases, assert_same


@pytest.mark.parametrize("case", [case for case in all_cases() if case.reference], ids=str)
@settings(max_examples=25)
@given(data=st.data())
def test_an_op_gives_what_its_reference_does(case, data):
    call = data.draw(case.calls(QUICK))
    assert_same(case.run(tl, call), case.expected(call), case.tolerance)


@pytest.mark.parametrize("case", [case for case in all_cases() if case.bad], ids=str)
@settings(max_examples=8)
@given(data=st.data())
def test_a_bad_call_is_refused(case, data):
    call = data.draw(case.refused_calls(QUICK))
    with pytest.raises((tl.errors.OpError, TypeError, ValueError)):
        case.run(tl, call)
