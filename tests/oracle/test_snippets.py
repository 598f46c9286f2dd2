"""The expressions in snippets/, evaluated with each library."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tensorlab as tl
from tests.cases import assert_same
from tests.oracle.comparing import error_class, lacks_kernel
from tests.oracle.tolerated import DIFFERENCES
from tests.snippets import evaluated
from tests.test_differences import EXAMPLES, PAGE

FILES = sorted(Path(__file__).with_name("snippets").glob("*.txt"))
LINES = [line for file in FILES for line in file.read_text().splitlines()]
SNIPPETS = [line for line in LINES if line and not line.startswith("#")]


def assert_agree(ours, theirs):
    if isinstance(ours, Exception) or isinstance(theirs, Exception):
        assert error_class(ours) == error_class(theirs), f"{ours!r} against {theirs!r}"
    elif isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_agree(*pair)
    elif isinstance(theirs, tf.Tensor | tf.SparseTensor | tf.RaggedTensor | np.ndarray):
        assert tl.is_tensor(ours) == tf.is_tensor(theirs), f"{ours!r} against {theirs!r}"
        assert_same(ours, theirs, tolerance=0.02)
    else:
        assert not tl.is_tensor(ours), f"{ours!r} against {theirs!r}"
        assert ours == (theirs.replace("tf.", "tl.") if isinstance(theirs, str) else theirs), (
            f"{ours!r} against {theirs!r}"
        )


@pytest.mark.parametrize("snippet", SNIPPETS)
def test_a_snippet_gives_the_same(snippet, tally):
    ours, theirs = evaluated(snippet, tl), evaluated(snippet, tf)
    if lacks_kernel(theirs) and error_class(ours) != error_class(theirs):
        tally["no kernel in TensorFlow"] += 1
        return
    assert_agree(ours, theirs)
    tally["same error" if isinstance(ours, Exception) else "same result"] += 1


@pytest.mark.parametrize("snippet", EXAMPLES)
def test_a_listed_difference_is_still_one(snippet):
    ours, theirs = evaluated(snippet, tl), evaluated(snippet, tf)
    with pytest.raises(AssertionError):
        assert_agree(ours, theirs)


@pytest.mark.parametrize("row", sorted(set(DIFFERENCES.values())))
def test_a_tolerated_difference_is_listed(row):
    assert f"| {row} |" in PAGE
