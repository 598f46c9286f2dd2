"""A sparse matrix times a dense one, in compressed rows.

Both index arrays are unsigned, so Numba checks for no negatives.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.constants import fill
from tensorlab._kernels.cpu.scattering import add_widely
from tensorlab._kernels.cpu.threads import deal, divided, split, thread_count
from tensorlab._kernels.folding import wide_zero
from tensorlab._kernels.options import tuned_helper
from tensorlab._kernels.registry import CPU, Flat, Prepared
from tensorlab._kernels.shared.instructions import line_of, prefetch
from tensorlab._kernels.shared.runs import inlined, prefetch_row
from tensorlab._kernels.shared.tiles import unsigned

Rows = tuple[Array, Array, Array]  # Pointers, columns and values.

LOOKAHEAD = 12  # Entries: about as many as are handled while a dense row arrives from memory.
NEAR, FAR = 256, 288  # Entries: a stretch longer than most rows, a dozen rows or so on.
LONG_ROW = 256  # Entries. Beyond this, a float32 total could drift visibly.
SHORTEST_SHARED_ROW = 16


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


@tuned_helper(forceinline=True)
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
@njit(nogil=True, _nrt=True)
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


def _product(
    pointers: Array, columns: Array, values: Array, x: Array, out: Array, transposed: bool
) -> Array:
    (rows, width), pointers, zero = out.shape, pointers.view(unsigned), wide_zero(out.dtype)

    def add_transposed(columns: Array, totals: Array) -> None:
        # Every thread reads all the entries, which pays only when the rows are long.
        work = values.size * width * (width >= SHORTEST_SHARED_ROW)
        split(transpose_times_matrix, len(totals), work, (pointers, columns, values), x, totals)

    matrix, steps = (pointers, columns, values), rows + values.size
    if not values.size:
        return fill(out.dtype.type(0), out)
    if transposed:
        out = fill(out.dtype.type(0), out)
        add_widely(add_transposed, columns, values.size * width, out, cleared=True)
    elif width == 1:  # The general kernel would start a loop for every entry.
        deal(times_column, steps, 2 * steps, matrix, x.reshape(-1), zero, out.reshape(-1))
    else:
        deal(times_matrix, steps, steps * width, matrix, x, zero, out)
    return out


@CPU.tuned("sparse_dense_matmul", loops=[times_column, times_matrix, transpose_times_matrix])
@Prepared
def product(*arguments: Array, transposed: bool) -> Any:
    values, out = arguments[2], arguments[-1]
    steps, width, zero = len(out) + values.size, out.shape[1], wide_zero(out.dtype)
    if transposed or not values.size or thread_count(steps * max(width, 2)) > 1:
        return partial(_product, transposed=transposed)
    kernel, shape = (times_column, (-1,)) if width == 1 else (times_matrix, (-1, width))

    def arrange(pointers: Array, columns: Array, values: Array, x: Array, out: Array) -> Any:
        return (
            (pointers.view(unsigned), columns, values),
            x.reshape(shape),
            zero,
            out.reshape(shape),
        )

    return Flat(divided(kernel, steps, 0, *arrange(*arguments)), 4, arrange)


@CPU.tuned("sampled_product", loops=[dot_rows])
def sampled_product(
    pointers: Array, columns: Array, left: Array, right: Array, zero: Any, out: Array
) -> None:
    steps, matrix = len(left) + columns.size, (pointers.view(unsigned), columns, out)
    deal(dot_rows, steps, steps * left.shape[1], matrix, left, right, zero)
