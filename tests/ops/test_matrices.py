"""Products and elimination: batches that fill many lanes, awkward matrices, and errors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tensorlab as tl
from tensorlab._kernels.cpu import threads
from tensorlab._kernels.cpu.elimination import LANES, MOST_RIGHT_HAND_SIDES
from tensorlab._kernels.shared.elimination import LARGEST_ELIMINATED

Invalid = tl.errors.InvalidArgumentError


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_the_worked_examples():
    x = tl.constant([[1.0, 2.0], [3.0, 4.0]])
    assert_array_equal(x * x, [[1, 4], [9, 16]])
    assert_array_equal(x @ x, [[7, 10], [15, 22]])
    assert_array_equal([[1, 1]] @ x, [[4, 6]])
    a = [[4.0, 7.0], [2.0, 6.0]]
    assert_array_equal(tl.linalg.inv(a), np.float32([[0.6, -0.7], [-0.2, 0.4]]))
    assert float(tl.linalg.det(a)) == 10
    assert_array_equal(tl.linalg.diag([1, 2]), [[1, 0], [0, 2]])


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("size", [2, 12])
def test_products_are_the_same_on_any_number_of_threads(rng, monkeypatch, dtype, size):
    a = rng.integers(-9, 9, (7, 1, size, size + 1)).astype(dtype)
    b = rng.integers(-9, 9, (11, size + 1, size)).astype(dtype)
    monkeypatch.setattr(threads, "THREADS", 5)
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 16)
    assert_array_equal(tl.matmul(a, b), a @ b)


@pytest.mark.parametrize("count", [LANES - 1, LANES, 3 * LANES + 1])
@pytest.mark.parametrize("size", [1, 4, LARGEST_ELIMINATED, LARGEST_ELIMINATED + 1])
def test_batches_agree_with_lapack(rng, count, size):
    a, b = rng.normal(size=(count, size, size)), rng.normal(size=(count, size, 3))
    assert_allclose(tl.linalg.inv(a), np.linalg.inv(a), rtol=1e-7, atol=1e-9)
    assert_allclose(tl.linalg.solve(a, b), np.linalg.solve(a, b), rtol=1e-7, atol=1e-9)
    assert_allclose(tl.linalg.det(a), np.linalg.det(a), rtol=1e-9)


def test_many_right_hand_sides(rng):
    a, b = rng.normal(size=(2, 3, 3)), rng.normal(size=(2, 3, MOST_RIGHT_HAND_SIDES + 1))
    assert_allclose(a @ tl.linalg.solve(a, b), b, atol=1e-12)


def test_a_matrix_has_one_inverse_whatever_its_neighbours_and_threads(rng, monkeypatch):
    a = rng.normal(size=(500, 4, 4))
    together = tl.linalg.inv(a)
    assert_array_equal(together[123], tl.linalg.inv(a[123]))
    monkeypatch.setattr(threads, "THREADS", 3)
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 64)
    assert_array_equal(tl.linalg.inv(a), together)


def test_pivoting_survives_a_tiny_corner():
    assert_allclose(tl.linalg.solve(np.array([[1e-20, 1], [1, 1]]), [[1], [2]]), [[1], [1]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "rows",
    [[[0]], [[1, 2], [2, 4]], [[1, 2, 3], [4, 5, 6], [7, 8, 9]], np.arange(16).reshape(4, 4)],
)
def test_singular_matrices_are_refused_and_have_determinant_zero(rows, dtype):
    a = np.array(rows, dtype)
    with pytest.raises(Invalid, match="inv got a singular matrix, which is not invertible"):
        tl.linalg.inv(a)
    with pytest.raises(Invalid, match="solve got a singular"):
        tl.linalg.solve(a, a)
    assert str(tl.linalg.det(a).numpy()) == "0.0"


@pytest.mark.parametrize("size", [3, LARGEST_ELIMINATED + 1])
def test_the_first_singular_matrix_of_a_batch_is_named(size):
    a = np.tile(np.eye(size, dtype=np.float32), (3, LANES, 1, 1))
    a[1, 7, 2] = a[2, 0, 0] = 0
    with pytest.raises(Invalid, match=r"singular matrix at \[1, 7\]"):
        tl.linalg.inv(a)


def test_bad_scaling_and_bad_conditioning_are_not_singularity():
    scaled = np.float32([[1e30, 0, 0], [0, 1e30, 0], [0, 0, 1e-30]])
    assert_allclose(tl.linalg.diag_part(tl.linalg.inv(scaled)), [1e-30, 1e-30, 1e30], rtol=1e-6)
    assert_allclose(tl.linalg.det(scaled), 1e30, rtol=1e-6)
    hilbert = 1 / (1 + np.add.outer(np.arange(8), np.arange(8)))
    assert_allclose(hilbert @ tl.linalg.inv(hilbert), np.eye(8), atol=1e-5)


@pytest.mark.parametrize("at", [(0, 0), (1, 1)])
def test_nan_spoils_its_own_matrix_and_no_other(at):
    a = np.float32([[[2, 1], [1, 1]]] * 2)
    a[(0, *at)] = np.nan
    spoiled, clean = tl.linalg.inv(a)
    assert np.isnan(spoiled).all()
    assert_array_equal(clean, [[1, -1], [-1, 2]])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda x: x @ x,
            Invalid,
            r"\(2, 3\) and \(2, 3\).*rows of 3.*columns of 2.*transpose_b=True",
        ),
        (lambda x: x @ x[0], ValueError, r"matvec.*v\[:, None\]"),
        (
            lambda x: tl.ones([2, 2, 2]) @ tl.ones([3, 2, 2]),
            Invalid,
            r"batch axes \(2,\) and \(3,\)",
        ),
        (lambda x: tl.matmul(x, x, True, adjoint_a=True), ValueError, "transpose_a and adjoint_a"),
        (tl.linalg.inv, Invalid, r"square.*\(2, 3\).*least-squares"),
        (lambda x: tl.linalg.det([[1]]), Invalid, "int32.*tl.cast"),
        (lambda x: tl.linalg.solve(tl.eye(3), x[0]), Invalid, r"rhs\[..., None\]"),
        (lambda x: tl.linalg.diag_part(x, k=3), Invalid, "diagonals from -1 to 2"),
        (lambda x: tl.linalg.diag(x[0], num_rows=2), Invalid, "at least 3 rows"),
        (lambda x: tl.linalg.diag(x[0], k=10**6), tl.errors.ResourceExhaustedError, "bytes"),
    ],
)
def test_errors_name_the_fault_and_the_way_out(call, error, message):
    with pytest.raises(error, match="(?s)" + message):
        call(tl.ones([2, 3]))
