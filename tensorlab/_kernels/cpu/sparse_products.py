"""A sparse matrix times a dense one.

The sparse one is in compressed rows (CSR): row ``r`` owns entries ``pointers[r]:pointers[r + 1]``
of ``columns`` and ``values``. Both index arrays are unsigned, so Numba checks for no negatives.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array, Sizes, sparse_faults
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.memory import empty, zeros
from tensorlab._kernels.cpu.storage import widens_half
from tensorlab._kernels.cpu.threads import deal, split
from tensorlab._kernels.folding import wide
from tensorlab._kernels.shared.instructions import line_of, prefetch
from tensorlab._kernels.shared.runs import inlined, prefetch_row
from tensorlab._kernels.shared.tiles import unsigned

Rows = tuple[Array, Array, Array]  # Pointers, columns and values.

LOOKAHEAD = 12  # Entries: about as many as are handled while a dense row arrives from memory.
NEAR, FAR = 256, 288  # Entries: a stretch longer than most rows, a dozen rows or so on.
LONG_ROW = 256  # Entries. Beyond this, a float32 total could drift visibly.
SHORTEST_SHARED_ROW = 16


@cached
@njit(nogil=True)
def point_at_rows(indices: Array, pointers: Array) -> None:
    """Note where each row ends. An empty row ends where the one before it does."""
    for i in range(len(indices)):
        pointers[min(unsigned(indices[i, 0] + 1), unsigned(pointers.size - 1))] = i + 1
    for row in range(1, pointers.size):
        pointers[row] = max(pointers[row], pointers[row - 1])


def row_pointers(shape: Sizes, dtype: np.dtype, indices: Array, sizes: Sizes) -> Array:
    pointers = zeros(shape, dtype)
    point_at_rows(indices, pointers)
    return pointers


def narrow_columns(shape: Sizes, dtype: np.dtype, indices: Array, sizes: Sizes) -> Array:
    """Four bytes an entry, where an index takes sixteen: the product is bound by memory."""
    out = empty(shape, dtype)
    np.copyto(out, indices[:, 1], casting="unsafe")
    if out.size and out.max() >= sizes[1]:  # Only a graph's feed can get past the first check.
        raise sparse_faults.outside(indices, int(out.argmax()), sizes)
    return out


@register_jitable
def row_at(pointers: Array, step: int) -> int:
    """The row that a walk reaches after ``step`` rows and entries. Threads get equal walks."""
    low, high = 0, pointers.size - 1
    while low < high:
        middle = (low + high) // 2
        if middle + np.int64(pointers[middle]) < step:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def read_on(array: Array, position: Any) -> None:
    for ahead in range(NEAR, FAR, line_of(array)):
        prefetch(array, position + unsigned(ahead))


@cached
# "reassoc" lets the compiler keep several running totals at once.
@njit(nogil=True, fastmath={"reassoc"})
def times_column(start: int, stop: int, matrix: Rows, x: Array, zero: Any, out: Array) -> None:
    """Each stored value meets the element of ``x`` that its column names; zeros cost nothing."""
    pointers, columns, values = matrix
    for row in range(row_at(pointers, start), row_at(pointers, stop)):
        first, last = pointers[unsigned(row)], pointers[unsigned(row + 1)]
        # The scattered reads of x crowd out the processor's own reading ahead.
        read_on(values, first)
        read_on(columns, first)
        total = zero  # Of a wider dtype, so that a long row does not drift.
        for i in range(first, last):
            total += values[i] * x[columns[i]]
        out[unsigned(row)] = total


@register_jitable(forceinline=True)
def add_up(first: int, last: int, matrix: Rows, x: Array, out: Array, row: int) -> None:
    """Set ``out[row]`` to a weighted sum of rows of ``x``, adding four of them in each pass."""
    _, columns, values = matrix
    width, final = x.shape[1], columns.size - 1
    for j in range(width):
        out[row, j] = 0
    for i in range(first, last - 3, 4):
        for ahead in range(4):
            prefetch_row(x, columns[unsigned(min(i + LOOKAHEAD + ahead, final))])
        a, b, c, d = four(columns, i)
        p, q, r, s = four(values, i)
        for j in range(width):
            out[row, j] += (p * x[a, j] + q * x[b, j]) + (r * x[c, j] + s * x[d, j])
    for i in range(last - (last - first) % 4, last):
        prefetch_row(x, columns[unsigned(min(i + LOOKAHEAD, final))])
        a, p = columns[unsigned(i)], values[unsigned(i)]
        for j in range(width):
            out[row, j] += p * x[a, j]


@register_jitable(forceinline=True)
def four(array: Array, i: int) -> tuple[Any, Any, Any, Any]:
    return (
        array[unsigned(i)],
        array[unsigned(i + 1)],
        array[unsigned(i + 2)],
        array[unsigned(i + 3)],
    )


@cached
@njit(nogil=True)
def times_matrix(start: int, stop: int, matrix: Rows, x: Array, zero: Any, out: Array) -> None:
    """Each row of the result is a weighted sum of the rows of ``x`` that its entries name."""
    pointers, totals = matrix[0], np.full(x.shape[1], zero)
    for row in range(unsigned(row_at(pointers, start)), unsigned(row_at(pointers, stop))):
        first, last = np.int64(pointers[row]), np.int64(pointers[row + unsigned(1)])
        long = last - first > LONG_ROW  # Then it goes in pieces, summed in a wider dtype.
        for piece in range(first, max(last, first + 1), LONG_ROW):
            add_up(piece, min(piece + LONG_ROW, last), matrix, x, out, row)
            for j in range(totals.size if long else 0):
                totals[j] += out[row, j]
        for j in range(totals.size if long else 0):
            out[row, j], totals[j] = totals[j], zero


@cached
@njit(nogil=True)
def transpose_times_matrix(start: int, stop: int, matrix: Rows, x: Array, out: Array) -> None:
    """Add each row of ``x`` to the rows that its entries name, if they are in ``start:stop``."""
    pointers, columns, values = matrix
    for row in range(len(x)):
        for i in range(pointers[row], pointers[row + 1]):
            column, value = columns[i], values[i]
            if start <= column < stop:
                for j in range(x.shape[1]):
                    out[column, j] += value * x[row, j]


@widens_half
def product(
    shape: Sizes,
    dtype: np.dtype,
    pointers: Array,
    columns: Array,
    values: Array,
    dense: Array,
    sizes: Sizes,
    transposed: bool,
) -> Array:
    width, matrix = shape[1], (pointers, columns, values)
    if not width or not values.size:
        return zeros(shape, dtype)
    if transposed:
        # Totals are wide if there are enough entries to pay for a second copy of the result.
        totals = zeros(shape, wide(dtype) if 4 * values.size >= shape[0] else dtype)
        # Every thread reads all the entries, which pays only when the rows are long.
        work = values.size * width * (width >= SHORTEST_SHARED_ROW)
        split(transpose_times_matrix, shape[0], work, matrix, dense, totals)
        with np.errstate(over="ignore"):
            return totals.astype(dtype, copy=False)
    out, steps, zero = empty(shape, dtype), shape[0] + values.size, wide(dtype).type(0)
    if width == 1:  # The general kernel would start a loop for every entry.
        deal(times_column, steps, 2 * steps, matrix, dense.reshape(-1), zero, out.reshape(-1))
    else:
        deal(times_matrix, steps, steps * width, matrix, dense, zero, out)
    return out


@cached
@njit(nogil=True, fastmath={"reassoc"})
def dot_rows(start: int, stop: int, matrix: Rows, left: Array, right: Array, zero: Any) -> None:
    """Work out ``left @ right.T`` only where the sparse matrix has an entry, into its values."""
    pointers, columns, values = matrix
    for row in range(row_at(pointers, start), row_at(pointers, stop)):
        for i in range(pointers[row], pointers[row + 1]):
            column, total = columns[i], zero
            for j in range(left.shape[1]):
                total += left[unsigned(row), j] * right[column, j]
            values[i] = total


@widens_half
def sampled_product(
    shape: Sizes,
    dtype: np.dtype,
    pointers: Array,
    columns: Array,
    left: Array,
    right: Array,
    sizes: Sizes,
) -> Array:
    out, steps, zero = empty(shape, dtype), len(left) + columns.size, wide(dtype).type(0)
    deal(dot_rows, steps, steps * left.shape[1], (pointers, columns, out), left, right, zero)
    return out
