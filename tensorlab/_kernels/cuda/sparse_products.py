"""A sparse matrix times a dense one.

The sparse one is in compressed rows (CSR): row ``r`` owns entries ``pointers[r]:pointers[r + 1]``
of ``columns`` and ``values``.
"""

from typing import Any

import numpy as np
from numba import cuda
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.cuda.access import divided
from tensorlab._kernels.cuda.constants import as_dtype, zeros
from tensorlab._kernels.cuda.memory import DeviceArray, empty
from tensorlab._kernels.cuda.runtime import THREADS, launch, launch_blocks
from tensorlab._kernels.folding import wide, wide_zero
from tensorlab._kernels.registry import CUDA

TEAM = min(8, THREADS // 2)  # Threads to a row: their eight values are one 32-byte read.
TEAMS = THREADS // TEAM


@CUDA.plain("sparse_dense_matmul")
@cuda.jit
def sparse_dense_matmul(
    pointers: Array, columns: Array, values: Array, x: Array, out: Array
) -> None:
    """A thread to a cell. Row ``r`` owns the entries from ``pointers[r]`` up to ``pointers[r + 1]``."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, j = divmod(cell, out.shape[1])
        total = out.dtype.type(0)
        for i in range(pointers[row], pointers[row + 1]):
            total += values[i] * x[columns[i], j]
        out[row, j] = total


@CUDA.plain("sampled_product")
@cuda.jit
def sampled_product(
    pointers: Array, columns: Array, left: Array, right: Array, zero: Any, out: Array
) -> None:
    """The stored values' gradient: ``left @ right.T``, only where the matrix has an entry."""
    for row in range(cuda.grid(1), left.shape[0], cuda.gridsize(1)):
        for i in range(pointers[row], pointers[row + 1]):
            total = zero
            for j in range(left.shape[1]):
                total += left[row, j] * right[columns[i], j]
            out[i] = out.dtype.type(total)


@register_jitable
def entries_of(pointers: Array, row: int) -> tuple[Any, Any]:
    return np.int64(pointers[row]), np.int64(pointers[row + 1])


@cuda.jit
def times_column(pointers: Array, columns: Array, values: Array, x: Array, out: Array) -> None:
    """A team of threads shares a row's entries, and adds up its totals in shared memory."""
    totals = cuda.shared.array((TEAMS, TEAM), out.dtype)
    team, me = divided(cuda.threadIdx.x, TEAM)
    for first_row in range(cuda.blockIdx.x * TEAMS, out.size, cuda.gridDim.x * TEAMS):
        row, total = first_row + team, out.dtype.type(0)
        if row < out.size:
            first, end = entries_of(pointers, row)
            for i in range(first + me, end, TEAM):
                total += values[i] * x[columns[i]]
        totals[team, me] = total
        cuda.syncthreads()
        if me == 0 and row < out.size:
            for other in range(1, TEAM):
                total += totals[team, other]
            out[row] = total
        cuda.syncthreads()


@cuda.jit
def times_matrix(
    pointers: Array, columns: Array, values: Array, x: Array, zero: Any, out: Array
) -> None:
    """A thread to a cell of the result, so that neighbours read along one row of ``x``."""
    for job in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, j = divided(job, out.shape[1])
        (first, end), total = entries_of(pointers, row), zero
        for i in range(first, end):
            total += values[i] * x[columns[i], j]
        out[row, j] = out.dtype.type(total)


@cuda.jit
def transpose_times_matrix(
    pointers: Array, columns: Array, values: Array, x: Array, out: Array
) -> None:
    """Add each row of ``x`` to the rows that its entries name. Several may name one: so, atomics."""
    for job in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        row, j = divided(job, x.shape[1])
        first, end = entries_of(pointers, row)
        for i in range(first, end):
            cell, term = np.int64(columns[i]) * x.shape[1] + j, values[i] * x[row, j]
            if out.shape[1] == 2:  # No atomic adds a complex number, so its parts go apart.
                cuda.atomic.add(out, (cell, 1), out.dtype.type(term.imag))
            cuda.atomic.add(out, (cell, 0), out.dtype.type(term.real))


@CUDA.tuned("sparse_dense_matmul", loops=[times_column, times_matrix, transpose_times_matrix])
def product(*arrays: DeviceArray, transposed: bool) -> DeviceArray:
    *matrix, dense, out = arrays
    shape, dtype = out.shape, out.dtype
    if transposed:
        out = zeros(shape, wide(dtype))
        parts = out.view(np.float64 if dtype.kind == "c" else out.dtype)
        parts = parts.reshape(out.size, parts.size // out.size)
        launch(transpose_times_matrix, dense.size, *matrix, dense, parts)
    elif shape[1] == 1:
        out = empty(shape, wide(dtype))
        launch_blocks(times_column, -(-out.size // TEAMS), *matrix, dense.ravel(), out.ravel())
    else:
        launch(times_matrix, out.size, *matrix, dense, wide_zero(dtype), out)
    return as_dtype(out, dtype)


@cuda.jit
def dot_entries(
    pointers: Array, columns: Array, left: Array, right: Array, zero: Any, out: Array
) -> None:
    """A thread to an entry, so that a long row holds nobody up. It finds its row by bisection."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, beyond, total = 0, left.shape[0], zero
        while row + 1 < beyond:
            middle = (row + beyond) >> 1
            row, beyond = (middle, beyond) if pointers[middle] <= i else (row, middle)
        for j in range(left.shape[1]):
            total += left[row, j] * right[columns[i], j]
        out[i] = out.dtype.type(total)


@CUDA.tuned("sampled_product", loops=[dot_entries])
def sample_by_entry(*arguments: Any) -> None:
    launch(dot_entries, arguments[-1].size, *arguments)
