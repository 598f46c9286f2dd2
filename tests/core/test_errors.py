"""An error names the op, the values at fault and the way out, and ends at the user's line."""

import operator
import pickle
import sys
import traceback

import pytest

import tensorlab as tl
from tensorlab.errors import InvalidArgumentError, ResourceExhaustedError

INVALID = InvalidArgumentError
MISTAKES = [
    (lambda x: x + tl.ones([2]), INVALID, ["add", "(2, 3)", "(2,)", "3 meets 2", "y[:, None]"]),
    (lambda x: tl.constant([1]) + x, INVALID, ["add", "int32", "float32", "tl.cast"]),
    (lambda x: tl.multiply([1], 0.5), TypeError, ["multiply", "0.5", "int32", "tl.cast"]),
    (lambda x: tl.constant([4, 5]) // [1, 0], INVALID, ["floordiv", "zero", "[1]", "cast"]),
    (lambda x: tl.constant(4) % 0, INVALID, ["floormod", "zero", "cast"]),
    (lambda x: tl.pow(2, -1), INVALID, ["pow", "-1", "Cast"]),
    (lambda x: tl.sqrt(4), INVALID, ["sqrt", "int32", "tl.cast"]),
    (lambda x: operator.setitem(x, 0, 1), TypeError, ["tensor_scatter_nd_update", "Variable"]),
    (lambda x: bool(x), ValueError, ["(2, 3)", "tl.reduce_any"]),
    (lambda x: len(x[0, 0]), TypeError, ["scalar", "tl.size"]),
    (lambda x: float(x), TypeError, ["(2, 3)", "Index or reduce"]),
    (lambda x: x[[0, 2]], TypeError, ["[0, 2]", "tl.gather"]),
    (lambda x: x[0, 3], INVALID, ["3", "axis 1", "(2, 3)", "-3 to 2"]),
    (lambda x: tl.reshape(x, [4]), INVALID, ["reshape", "6 values", "[4]", "-1"]),
    (lambda x: tl.reduce_sum(x, 2), INVALID, ["reduce_sum", "axis 2", "(2, 3)", "-2 to 1"]),
    (lambda x: tl.concat([x, x[:, 1:]], 0), INVALID, ["concat", "(2, 2)", "padded_concat"]),
    (lambda x: tl.concat(0, [x, x]), TypeError, ["concat(values, axis=0)", "compat.v1"]),
    (lambda x: tl.split(x, 2, 1), INVALID, ["split", "(2, 3)", "divides 3"]),
    (lambda x: tl.padded_reshape(x, [2, 2]), INVALID, ["padded_reshape", "3 to 2", "slice"]),
    (lambda x: tl.ones([10**6, 10**6]), ResourceExhaustedError, ["ones", "4,000,000,000,000"]),
    (lambda x: tl.size(tl.sparse.eye(50_000)), INVALID, ["size", "2,500,000,000", "tl.int64"]),
]


@pytest.mark.parametrize(("mistake", "kind", "words"), MISTAKES)
def test_an_error_teaches(mistake, kind, words):
    with pytest.raises(kind) as caught:
        mistake(tl.ones([2, 3]))
    message = str(caught.value)
    assert [word for word in words if word not in message] == []
    assert len(message.splitlines()) <= 3
    if not sys.flags.dev_mode:  # That mode keeps every frame, for maintainers.
        files = [frame.filename for frame in traceback.extract_tb(caught.tb)]
        assert files[-1] == __file__


def test_an_error_can_cross_to_another_process():
    with pytest.raises(InvalidArgumentError) as caught:
        tl.zeros([-1])
    again = pickle.loads(pickle.dumps(caught.value))
    assert (type(again), again.message, again.error_code) == (INVALID, caught.value.message, 3)
