"""Ragged tensors and the sparse ops on rows, live against TensorFlow: printing, shapes and errors."""

from pathlib import Path

import pytest
import tensorflow as tf

import tensorlab as tl
from tests.cases import assert_same
from tests.ops.test_ragged_differences import EXAMPLES, evaluated

LINES = Path(__file__).with_name("ragged_calls.txt").read_text().splitlines()


def assert_agree(ours, theirs):
    if isinstance(ours, Exception) or isinstance(theirs, Exception):
        assert type(theirs).__name__ in [kind.__name__ for kind in type(ours).__mro__], repr(ours)
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_agree(*pair)
    elif isinstance(theirs, tf.Tensor | tf.SparseTensor | tf.RaggedTensor):
        assert_same(ours, theirs)
        assert ours.shape.as_list() == theirs.shape.as_list()
        if isinstance(theirs, tf.RaggedTensor) and not theirs.dtype.is_floating:
            assert repr(ours) == repr(theirs).replace("tf.", "tl.")
    else:
        assert repr(ours) == repr(theirs).replace("tf.", "tl.")


@pytest.mark.parametrize("line", [line for line in LINES if line and line[0] != "#"])
def test_a_call_gives_the_same(line, tally):
    ours = evaluated(line, tl)
    assert not isinstance(ours, NameError | AttributeError)
    assert_agree(ours, evaluated(line, tf))
    tally["same error" if isinstance(ours, Exception) else "same result"] += 1


@pytest.mark.parametrize("line", EXAMPLES)
def test_a_listed_difference_is_still_one(line):
    with pytest.raises(AssertionError):
        assert_agree(evaluated(line, tl), evaluated(line, tf))
