"""What tensorlab does in the ragged rows of docs/differences.md, and those of sparse ops on rows."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab.errors import InvalidArgumentError
from tests.test_differences import PAGE

UNSORTED = "Sparse([[1, 0], [0, 0]], [1, 2], [2, 2])"
ROWS = {
    "`sparse.softmax`, `edit_distance` or `embedding_lookup_sparse` of entries out of order": {
        "tf.sparse.softmax(Sparse([[1, 0], [0, 1], [0, 0]], [1.0, 2, 2], [2, 2])).indices[0]": [
            0,
            0,
        ],
        f"tf.edit_distance({UNSORTED}, tf.sparse.reorder({UNSORTED}))": [0, 0],
        f"tf.nn.embedding_lookup_sparse(table, {UNSORTED}, None)": [[4, 5], [2, 3]],
    },
    "The gradients of `sparse.maximum` and `minimum`": {
        "gradient(lambda z: tf.sparse.minimum(s.with_values(z), s * 2).values, s.values)": [
            1,
            1,
            1,
        ],
    },
    "`gather` past the end of a ragged row": {"tf.gather(x, [0], axis=1)": InvalidArgumentError},
    "`reduce_any` or `reduce_all` of ragged numbers": {"tf.reduce_any(x, 1)": InvalidArgumentError},
    "An op that takes no ragged tensor": {"tf.argmax(x, 1)": TypeError},
    "Bitwise operators, `hash` and late axes of the shape, for a ragged tensor": {
        "(x & 1).values": [1, 0, 1, 0, 1],
        "{x: 7}[x]": 7,
        "tf.shape(v)[2:][0]": 2,
    },
}
EXAMPLES = {line: result for examples in ROWS.values() for line, result in examples.items()}


def evaluated(line, tf):
    """The value, or the error. ``y`` has two ragged axes, ``v`` a dense last one, ``u`` a uniform one."""
    rows = tf.ragged.constant
    names = {"tf": tf, "np": np, "rows": rows, "Ragged": tf.RaggedTensor, "Sparse": tf.SparseTensor}
    names["x"] = rows([[1, 2], [], [3, 4, 5]])
    names["f"] = tf.cast(names["x"], tf.float32)
    names["y"] = rows([[[1, 2, 3], [4]], [[5], [], [6]], [], [[8, 9], [10]]])
    names["v"] = rows([[[1, 2], [3, 4]], [[5, 6]]], ragged_rank=1)
    names["u"] = tf.RaggedTensor.from_uniform_row_length(rows([[1], [2, 3], [], [4]]), 2)
    names["s"] = tf.SparseTensor([[0, 1], [0, 3], [2, 0]], [1.0, 2.0, 3.0], [4, 4])
    names["ids"] = tf.SparseTensor([[0, 0], [0, 1], [2, 0]], np.array([1, 3, 0]), [4, 2])
    names["table"] = tf.reshape(tf.range(8.0), [4, 2])

    def gradient(function, at):
        with tf.GradientTape() as tape:
            tape.watch(at)
            result = function(at)
        return tape.gradient(result, at)

    try:
        return eval(line, names | {"gradient": gradient})
    except Exception as error:
        return error


@pytest.mark.parametrize("row", ROWS)
def test_the_page_has_the_row(row):
    assert f"| {row} |" in PAGE


@pytest.mark.parametrize(("line", "expected"), EXAMPLES.items())
def test_tensorlab_does_what_the_page_says(line, expected):
    found = evaluated(line, tl)
    if isinstance(expected, type):
        assert type(found) is expected
    else:
        assert np.asarray(found).tolist() == expected


def test_sparse_memory_follows_the_entries():
    s = tl.SparseTensor([[0, 5], [2, 10**15]], [1.0, 3.0], [3, 10**16])
    assert tl.sparse.softmax(s).values.numpy().tolist() == [1, 1]
    assert tl.sparse.maximum(s, s * 2).values.numpy().tolist() == [2, 6]
    assert [len(piece.values) for piece in tl.sparse.split(s, 20, 1)][:4] == [1, 0, 1, 0]
    assert tl.sparse.reset_shape(tl.sparse.expand_dims(s)).shape == [3, 10**15 + 1, 1]
    assert tl.sparse.fill_empty_rows(s, 0.0)[1].numpy().tolist() == [False, True, False]
    assert tl.edit_distance(s, s * 2).numpy().tolist() == [1, 0, 1]
