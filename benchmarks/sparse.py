"""Rows 12 to 14: a sparse matrix, 100,000 square with 2 million entries."""

import numpy as np
from scipy.sparse import coo_array

import tensorlab as tl
from benchmarks.measure import Race
from benchmarks.peers import tf, torch
from benchmarks.workloads import equals, row


def _entries(variant):
    """Indices in order and without repeats, their values, and the shape."""
    side, count = variant.count(100_000), variant.count(2_000_000)
    generator = np.random.default_rng(0)
    rows, columns = generator.integers(side, size=(2, count))
    if variant.skewed:
        rows[: count // 3] = generator.integers(8, size=count // 3)
    indices = np.stack(np.divmod(np.unique(rows * side + columns), side), axis=1)
    return indices, variant.normal(len(indices)), (side, side)


def _coo(indices, values, shape):
    return coo_array((values, tuple(np.ascontiguousarray(indices.T, np.int32))), shape)


@row("13", "the same times 64 columns", 1.8, columns=64)
@row("12", "sparse, 2 million entries, times a column", 1, columns=1)
def product(variant, columns):
    indices, values, shape = entries = _entries(variant)
    dense = variant.normal(shape[1], columns | variant.odd)
    csr = _coo(*entries).tocsr()
    peers = {"SciPy": lambda: csr @ dense}
    if torch:
        parts = map(torch.tensor, (csr.indptr, csr.indices, csr.data))
        torch_csr, torch_dense = torch.sparse_csr_tensor(*parts, shape), torch.tensor(dense)
        vector = torch_dense[:, 0]  # PyTorch has a routine of its own for one column.
        peers["PyTorch"] = lambda: (
            (torch_csr @ vector)[:, None] if columns == 1 else torch_csr @ torch_dense
        )
    if tf:
        tf_sparse, tf_dense = tf.SparseTensor(*entries), tf.constant(dense)
        peers["TensorFlow"] = lambda: tf.sparse.sparse_dense_matmul(tf_sparse, tf_dense)

    parts, right = [tl.constant(indices), tl.constant(values), shape], tl.constant(dense)
    left = tl.SparseTensor(*parts)
    return Race(
        lambda: tl.sparse.sparse_dense_matmul(left, right),
        peers,
        equals(csr.astype(float) @ dense, 1e-4),
        traffic=csr.data.nbytes + csr.indices.nbytes + csr.indptr.nbytes + 2 * dense.nbytes,
        first_call=lambda: tl.sparse.sparse_dense_matmul(tl.SparseTensor(*parts), right),
    )


@row("14", "sparse.reorder of it, shuffled", 3)
def reorder(variant):
    indices, values, shape = _entries(variant)
    order = np.random.default_rng(1).permutation(len(values))
    shuffled = indices[order], values[order], shape
    coo = _coo(*shuffled)
    peers = {"SciPy": coo.tocsr}  # Which sorts each row's columns too.
    if torch:
        peers["PyTorch"] = torch.sparse_coo_tensor(shuffled[0].T.copy(), *shuffled[1:]).coalesce
    if tf:
        tf_sparse = tf.SparseTensor(*shuffled)
        peers["TensorFlow"] = lambda: tf.sparse.reorder(tf_sparse)

    def check(result):
        if hasattr(result, "indptr"):
            found = np.stack(result.tocoo().coords, axis=1), result.data
        elif callable(result.values):
            found = result.indices().T, result.values()
        else:
            found = result.indices, result.values
        assert np.array_equal(found[0], indices) and np.array_equal(found[1], values)

    parts = [tl.constant(shuffled[0]), tl.constant(shuffled[1]), shape]
    # A new SparseTensor each time, so that nothing is remembered from the call before.
    return Race(
        lambda: tl.sparse.reorder(tl.SparseTensor(*parts)),
        peers,
        check,
        2 * (indices.nbytes + values.nbytes),
    )
