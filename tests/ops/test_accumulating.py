"""Many small floats that meet in one cell are added in float64, whatever the table's size."""

import numpy as np
import pytest

import tensorlab as tl
from tests.kernel_choice import either_kernel, kernels

COUNT = 100_000  # In float32, this many tenths add up to 9998.56.


def gradient(pick, table, tenths):
    with tl.GradientTape() as tape:
        tape.watch(table)
        picked = pick(table)
    return tl.convert_to_tensor(tape.gradient(picked, table, tl.constant(tenths)))


def transposed_product(table, rows, tenths):
    entries = np.column_stack([np.arange(COUNT), rows])
    a = tl.SparseTensor(entries, np.ones(COUNT, np.float32), [COUNT, len(table)])
    return tl.sparse.sparse_dense_matmul(a, tenths, adjoint_a=True)


SUMS = {
    "scatter_nd": lambda t, rows, x: tl.scatter_nd(rows[:, None], x, t.shape),
    "add": lambda t, rows, x: tl.tensor_scatter_nd_add(t, rows[:, None], x),
    "sub": lambda t, rows, x: -tl.tensor_scatter_nd_sub(t, rows[:, None], x),
    "segment_sum": lambda t, rows, x: tl.math.unsorted_segment_sum(x, rows, len(t)),
    "gather's gradient": lambda t, rows, x: gradient(lambda t: tl.gather(t, rows), t, x),
    "gather_nd's": lambda t, rows, x: gradient(lambda t: tl.gather_nd(t, rows[:, None]), t, x),
    "transposed sparse product": transposed_product,
}


@either_kernel
@pytest.mark.parametrize("shape", [(2, 1), (2, 9), (1_000_000, 1), (300_000, 9)], ids=str)
@pytest.mark.parametrize("name", SUMS)
def test_tenths_add_up(name, shape, choice):
    rows, tenths = np.ones(COUNT, np.int64), np.full((COUNT, shape[1]), 0.1, np.float32)
    with kernels(choice):
        total = SUMS[name](tl.zeros(shape), rows, tenths).numpy()
    assert total.dtype == np.float32 and np.count_nonzero(total) == shape[1]
    assert total[1].tolist() == [10_000] * shape[1]
