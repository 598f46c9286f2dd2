"""The sparse kernels at sizes where buckets, threads and long rows come into play."""

import numpy as np
import pytest
import scipy.sparse

import tensorlab as tl
from tensorlab._kernels.cpu import threads


@pytest.fixture(params=[1, 5])
def thread_count(request, monkeypatch):
    monkeypatch.setattr(threads, "THREADS", request.param)
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 64)


def random_indices(shape, count, skewed=False):
    indices = np.random.default_rng(count).integers(shape, size=(count, len(shape)))
    indices[: count // 2 * skewed, 0] = shape[0] // 2
    return indices


@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize(
    ("shape", "count"),
    [
        ((1000, 1000), 70_000),
        ((3, 1), 40_000),
        ((2**16, 2**32), 2**15),  # Every bit of a key is used.
        ((2**17, 2**32), 2**15),  # One too many.
        ((2**27, 2**32), 2**15),  # The buckets stand in for all the bits that overflow.
        ((2**28, 2**32), 2**15),  # One too many for that.
        ((2**63 - 1,), 300),
        ((10**12, 7, 10**12), 20_000),
        ((5, 60, 1, 33), 20_000),
    ],
)
def test_reorder_is_a_stable_sort(shape, count, skewed, thread_count):
    indices = random_indices(shape, count, skewed)
    result = tl.sparse.reorder(tl.SparseTensor(indices, np.arange(count), shape))
    order = np.lexsort(indices.T[::-1])
    np.testing.assert_array_equal(result.values, order)
    np.testing.assert_array_equal(result.indices, indices[order])


@pytest.mark.parametrize("at", [0, 511, 512, 2999])
def test_the_first_bad_entry_is_named_wherever_it_is(at, thread_count):
    indices = np.stack([np.arange(3000)] * 3, 1)
    indices[[at, -1], 1] = 3000
    with pytest.raises(tl.errors.InvalidArgumentError, match=rf"entry {at},.*bounds"):
        tl.sparse.reorder(tl.SparseTensor(indices, np.ones(3000), [3000] * 3))
    at = max(at, 1)
    indices[at] = indices[at - 1]
    with pytest.raises(tl.errors.InvalidArgumentError, match=rf"entry {at},.*repeated"):
        tl.sparse.to_dense(tl.SparseTensor(indices, np.ones(3000), [3001] * 3))


@pytest.mark.parametrize("width", [1, 3, 70])
@pytest.mark.parametrize("adjoint", [False, True])
def test_products_and_their_gradients_agree_with_scipy(width, adjoint, thread_count):
    shape, rng = (900, 300), np.random.default_rng(0)
    indices = random_indices(shape, 3000, skewed=True)
    # Small whole numbers, so that every order of adding gives the same sum.
    values, x, weights = (
        rng.integers(-4, 5, size).astype(np.float32)
        for size in (3000, (shape[not adjoint], width), (shape[adjoint], width))
    )
    inputs = [tl.constant(values), tl.constant(x)]
    with tl.GradientTape() as tape:
        tape.watch(inputs)
        result = tl.sparse.sparse_dense_matmul(
            tl.SparseTensor(indices, inputs[0], shape), inputs[1], adjoint
        )
    for_values, for_x = tape.gradient(result, inputs, tl.constant(weights))
    rows, columns = indices.T[::-1] if adjoint else indices.T
    matrix = scipy.sparse.coo_array((values, (rows, columns)), (len(weights), len(x)))
    np.testing.assert_array_equal(result, matrix @ x)
    np.testing.assert_array_equal(for_x, matrix.T @ weights)
    np.testing.assert_array_equal(for_values, (weights[rows] * x[columns]).sum(1))


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("adjoint", [False, True])
def test_a_row_of_a_million_entries_does_not_drift(width, adjoint):
    count = 10**6
    row = tl.sparse.from_dense(tl.fill([count, 1] if adjoint else [1, count], 0.1))
    result = tl.sparse.sparse_dense_matmul(row, tl.ones([count, width]), adjoint)
    np.testing.assert_allclose(result, count / 10, rtol=2e-6)


def test_coalesce_agrees_with_scipy(thread_count):
    indices = random_indices((40, 50), 9000)
    matrix = scipy.sparse.coo_array((np.arange(9000, dtype=np.int32), tuple(indices.T)), (40, 50))
    np.testing.assert_array_equal(
        tl.sparse.to_dense(tl.sparse.from_scipy(matrix)), matrix.toarray()
    )
