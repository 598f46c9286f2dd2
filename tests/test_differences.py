"""What tensorlab does in the dense rows of docs/differences.md. The oracle shows that TensorFlow differs."""

from pathlib import Path

import numpy as np
import pytest

import tensorlab as tl
from tensorlab.errors import InvalidArgumentError
from tests.snippets import evaluated

PAGE = (Path(__file__).parents[1] / "docs" / "differences.md").read_text(encoding="utf-8")
ROWS = {
    "Long float32 sums and means": {
        "tf.reduce_sum(tf.fill([3_000_000, 2], 0.1), 0)": [300_000, 300_000],
    },
    "A dtype or rank that TensorFlow has no kernel for": {"tf.range(2, dtype=tf.uint8)": [0, 1]},
    "Casting a float that is out of range": {
        "tf.cast([1e10, -1e10, np.nan], tf.int32)": [2**31 - 1, -(2**31), 0],
    },
    "`t[[0, 2]]`": {"m[[0, 2]]": TypeError},
    "An integer tensor with a float NumPy array": {
        "i + np.full(3, 0.5)": InvalidArgumentError,
        "i * np.full(3, 0.5)": TypeError,
        "tf.convert_to_tensor([c(1), 2], tf.float32)": InvalidArgumentError,
    },
    "`x * mask`, where either is boolean": {"f * (f > 1)": InvalidArgumentError},
    "A size, count or axis that is a float, or has an extra axis": {
        "tf.eye(c(2.5))": InvalidArgumentError,
        "tf.range([3])": InvalidArgumentError,
        "tf.linspace(0.0, 1.0, [3])": InvalidArgumentError,
        "tf.concat([i, i], [0])": InvalidArgumentError,
        "tf.argmax(m, [0])": InvalidArgumentError,
        "tf.fill([2.0], 1)": TypeError,
        "tf.reshape(m, [3.0, 2])": TypeError,
        "tf.pad(f, [[1.0, 1.0]])": TypeError,
        "tf.size(m, tf.float32)": InvalidArgumentError,
    },
    "Sizes and indices of unusual or mixed integer dtypes": {
        "m[c(1, tf.int64), c(1)]": 5,
        "m[c(1, tf.uint8)]": [4, 5, 6],
        "i[: 10**30]": [1, 2, 3],
        "tf.one_hot([1], c(2, tf.int64))": [[0, 1]],
        "tf.eye(c(1), c(1, tf.int64))": [[1]],
    },
    "A bad call with nothing to compute": {
        "tf.unstack(m, num=0)": InvalidArgumentError,
        "tf.add_n([c('a')])": InvalidArgumentError,
        "bool(c([]))": ValueError,
    },
    "A sensible call that TensorFlow trips over": {
        "tf.split(i, [-1])[0]": [1, 2, 3],
        "tf.pad(1, [])": 1,
        "tf.add_n([1, f[0]])": 1.5,
        "c([1, 2j])": [1, 2j],
        "c(np.array([1, 2], object))": [1, 2],
        "c(0j) ** 0": 1,
        "tf.stack([], 1)": [],
    },
    "A bad call that fails inside TensorFlow's own code": {
        "tf.range(True)": InvalidArgumentError,
        "[5, 6][c(1.0)]": TypeError,
        "tf.eye(2, batch_shape=3)": InvalidArgumentError,
        "c(np.array([1]), tf.string)": TypeError,
    },
    "`reduce_any` or `reduce_all` of numbers": {"tf.reduce_any(m, [0, 1])": InvalidArgumentError},
    "A Python float before a NumPy float64 in one list": {
        "c([2.0, np.float64(0.1)])": [2, 0.1],
    },
    "A number as a dtype; a `bytearray` as a value": {
        "tf.zeros(2, 3)": TypeError,
        "c(bytearray(b'ab'))": ValueError,
    },
    "The `repr` of a float scalar": {
        "repr(c(0.1))": "<tl.Tensor: shape=(), dtype=float32, numpy=0.1>",
    },
    "`size` of a sparse tensor past 2**31": {
        "tf.size(tf.sparse.eye(50_000))": InvalidArgumentError,
    },
}
EXAMPLES = {snippet: result for examples in ROWS.values() for snippet, result in examples.items()}


@pytest.mark.parametrize("row", ROWS)
def test_the_page_has_the_row(row):
    assert f"| {row} |" in PAGE


@pytest.mark.parametrize("snippet", EXAMPLES)
def test_tensorlab_does_what_the_page_says(snippet):
    found, expected = evaluated(snippet, tl), EXAMPLES[snippet]
    if isinstance(expected, type):
        assert type(found) is expected
    else:
        assert np.asarray(found).tolist() == expected
