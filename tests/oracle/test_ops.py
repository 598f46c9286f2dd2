"""Every case in the table, live against TensorFlow, in every dtype."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tests.cases import all_cases, assert_same
from tests.oracle.comparing import compare

SHARED = [case for case in all_cases() if case.in_tensorflow]


@pytest.mark.parametrize("case", all_cases(), ids=str)
def test_valid_calls_give_the_same_result(case, tally):
    for dtype in case.dtypes:

        @settings(max_examples=max(15, 120 // len(case.dtypes)))
        @given(call=case.calls([dtype]))
        def check(call):
            if case.in_tensorflow:
                compare(case, call, tally)
            # The reference also covers the dtypes for which TensorFlow has no kernel.
            if case.reference:
                assert_same(case.run(tl, call), case.expected(call), case.tolerance)

        check()


@pytest.mark.parametrize("case", SHARED, ids=str)
@settings(max_examples=100)
@given(data=st.data())
def test_slips_give_the_same_class_of_error(case, tally, data):
    compare(case, data.draw(case.bad_calls(["float32", "int32", "bool"])), tally)
