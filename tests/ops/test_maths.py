"""What the table of cases does not draw: zeros, ties, signs, and the order of products."""

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab._learn.recording import recorded
from tensorlab.errors import InvalidArgumentError


def gradient(function, values):
    x = tl.Variable(values)
    with tl.GradientTape() as tape:
        y = function(x)
    return tape.gradient(y, x)


@pytest.mark.parametrize(
    ("function", "values", "expected"),
    [
        (tl.math.cumprod, [2.0, 0, 3, 4], [1, 32, 0, 0]),
        (tl.math.cumprod, [2.0, 0, 3, 0], [1, 8, 0, 0]),
        (tl.math.cumprod, [1j, 2], [3, -1j]),
        (tl.norm, [0.0, 0], [0, 0]),
        (lambda x: tl.clip_by_norm(x, 1.0), [0.0, 0], [1, 1]),
        (lambda x: tl.math.divide_no_nan(1.0, x), [0.0, 2], [0, -0.25]),
        (lambda x: tl.math.segment_max(x, [0, 0, 0]), [1.0, 2, 2], [0, 0.5, 0.5]),
        (tl.linalg.pinv, [[1.0, 0], [0, 1]], [[-1, -1], [-1, -1]]),
        (tl.linalg.cholesky, [[4.0, 100], [2, 5]], [[0.1875, 0.125], [0.125, 0.25]]),
    ],
)
def test_gradients_at_zeros_and_ties(function, values, expected):
    np.testing.assert_allclose(gradient(function, values), expected, 1e-6)


def test_rounding_has_no_gradient():
    assert all(gradient(each, [1.5]) is None for each in (tl.round, tl.floor, tl.math.ceil))


def test_check_numerics_names_the_place_and_watches_the_gradient():
    with pytest.raises(InvalidArgumentError, match=r"NaN values, first tensor\[1\].*: the loss"):
        tl.debugging.check_numerics([1.0, np.nan], "the loss")
    with pytest.raises(InvalidArgumentError, match=r"Inf.*in the gradient"):
        gradient(lambda x: tl.sqrt(tl.debugging.check_numerics(x, "root")), [0.0])


def test_einsum_multiplies_by_the_vector_first_and_copies_nothing():
    x, v = tl.ones([30, 30]), tl.ones([30])
    _, steps = recorded(lambda: tl.einsum("ji,jk,k->i", x, x, v))
    assert [step.op.id for step in steps if not step.op.no_kernel] == ["matmul"] * 2
    assert all(step.outputs[0].shape.num_elements() == 30 for step in steps)


def test_a_graph_checks_the_sizes_of_einsums_letters_when_it_runs():
    with tf.Graph().as_default(), tf.Session() as session:
        x, y = (tf.placeholder(tl.float32, [None, None]) for _ in range(2))
        with pytest.raises(InvalidArgumentError, match="sizes of its letters"):
            session.run(tl.einsum("ij,ij", x, y), {x: np.ones((2, 3)), y: np.ones((3, 2))})


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("shape", [(4, 6, 3), (4, 3, 6)])
def test_vectors_have_a_positive_largest_element_and_rebuild_the_matrix(shape, dtype):
    real, imag = np.random.default_rng(0).normal(size=(2, *shape))
    x = real if dtype == "float64" else real + 1j * imag
    s, u, v = (each.numpy() for each in tl.linalg.svd(x, full_matrices=True))
    np.testing.assert_allclose(u[..., :3] * s[:, None] @ v[..., :3].mT.conj(), x)
    values, vectors = (each.numpy() for each in tl.linalg.eigh(x @ x.mT.conj()))
    np.testing.assert_allclose(vectors * values[:, None] @ vectors.mT.conj(), x @ x.mT.conj())
    for each in v, vectors:
        largest = np.take_along_axis(each, abs(each).argmax(-2, keepdims=True), -2)
        np.testing.assert_allclose(largest, abs(largest))


def test_least_squares_with_repeated_columns_gives_the_shortest_solution():
    np.testing.assert_allclose(tl.linalg.lstsq(tl.ones([3, 2]), [[1.0], [3], [5]]), [[1.5], [1.5]])


def test_integer_dtypes_are_counted_alike_and_no_examples_give_an_empty_matrix():
    assert tl.math.bincount(np.array([2, 2], np.uint8)).numpy().tolist() == [0, 0, 2]
    assert tl.math.confusion_matrix([], []).shape == [0, 0]


def test_an_implicit_result_keeps_the_ellipsis_and_batches_of_equations_broadcast():
    assert tl.einsum("...j,...j", tl.ones([2, 3]), tl.ones([3])).numpy().tolist() == [3, 3]
    assert tl.linalg.lstsq(tl.eye(2), tl.ones([4, 2, 1]), fast=False).shape == [4, 2, 1]


def test_erf_reaches_its_limits():
    assert tl.math.erf(np.array([np.inf, -np.inf])).numpy().tolist() == [1, -1]


def test_a_matrix_with_no_cholesky_factor_spoils_only_its_own_triangle():
    found = tl.linalg.cholesky([[[4.0, 2], [2, 5]], [[1, 3], [3, 4]]])
    np.testing.assert_array_equal(found, [[[2, 0], [1, 2]], [[np.nan, 0], [np.nan, np.nan]]])
