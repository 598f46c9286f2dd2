"""The examples that most introductions to TensorFlow open with, and their well-known answers."""

import numpy as np
import pytest

import tensorlab as tl
from tests.cases import assert_same

TABLE = [[1, 2, 3], [4, 5, 6]]
CUBE = np.repeat(np.arange(1, 7, dtype=np.int32), 3).reshape(3, 2, 3)


@pytest.mark.parametrize(
    ("example", "answer"),
    [
        (lambda: tl.ones_like(TABLE, dtype=tl.float64), np.ones((2, 3))),
        (lambda: tl.constant(-1.0, shape=[2, 3]), np.full((2, 3), -1, np.float32)),
        (lambda: tl.linspace(10.0, 12.0, 3, name="spaced"), np.float32([10, 11, 12])),
        (lambda: tl.range(3, 18, 3), np.int32([3, 6, 9, 12, 15])),
        (lambda: tl.size(CUBE), np.int32(18)),
        (lambda: tl.reshape(tl.eye(2), (1, 4)), np.float32([[1, 0, 0, 1]])),
        (lambda: tl.constant(TABLE)[:, 1], np.int32([2, 5])),
        (lambda: tl.slice(CUBE, [1, 0, 0], [2, 1, 3]), np.int32([[[3, 3, 3]], [[5, 5, 5]]])),
        (lambda: tl.stack([[1, 4], [2, 5], [3, 6]], axis=1), np.int32(TABLE)),
        (lambda: tl.split(tl.ones([5, 30]), 3, axis=1), [np.ones((5, 10), np.float32)] * 3),
        (lambda: tl.reverse(TABLE, [1]), np.int32([[3, 2, 1], [6, 5, 4]])),
        (lambda: tl.transpose(TABLE, perm=[1, 0]), np.int32([[1, 4], [2, 5], [3, 6]])),
    ],
)
def test_a_first_example(example, answer):
    assert_same(example(), answer, tolerance=0)
