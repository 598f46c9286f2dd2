"""Every case in the table against its reference. The oracle run repeats this in every dtype."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab._ops.seeds import fresh_streams
from tensorlab.errors import InvalidArgumentError
from tests.cases import QUICK, all_cases, assert_same, to_numpy
from tests.kernel_choice import kernels
from tests.ops.refusals import assert_clear, outcome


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


# The classes of error that a case's bad calls raise, where not InvalidArgumentError alone.
REFUSED_WITH = {
    "constant": {TypeError, ValueError},
    "convert_to_tensor": {TypeError},
    "boolean_mask": {ValueError},
    "Tensor.__getitem__": {InvalidArgumentError, TypeError},
    "Tensor.__getitem__ mask": {ValueError},
    "sequence_mask": {InvalidArgumentError, TypeError, ValueError},
    "matmul": {InvalidArgumentError, ValueError},
    "Tensor.__matmul__": {InvalidArgumentError, ValueError},
    "linalg.matvec": {InvalidArgumentError, ValueError},
    "nn.sparse_softmax_cross_entropy_with_logits": {InvalidArgumentError, ValueError},
    "random.uniform integers": {InvalidArgumentError, TypeError, ValueError},
    "unstack": {InvalidArgumentError, ValueError},
    "pad": {InvalidArgumentError, ValueError},
    "SparseTensor": {ValueError},
    "sparse.transpose": {InvalidArgumentError, ValueError},
    "sparse.retain": {ValueError},
}


@pytest.mark.parametrize("case", [case for case in all_cases() if case.bad], ids=str)
def test_a_bad_call_is_refused_on_purpose_and_with_its_class(case):
    classes = set()

    @settings(max_examples=25)
    @given(case.refused_calls(QUICK))
    def refuse(call):
        error = outcome(case, call)
        assert isinstance(error, Exception)
        assert_clear(error, case, call)
        classes.add(type(error))

    refuse()
    assert classes <= REFUSED_WITH.get(case.name, {InvalidArgumentError})
