"""Kernels and gradients of the learner's own. Each CPU kernel runs under the op that it is for."""

import inspect
from typing import TYPE_CHECKING, Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises import demands
from tensorlab._learn.exercises.authoring import Make, Problem, exercise
from tensorlab._learn.exercises.cuda_compiling import compiles
from tensorlab._learn.exercises.cuda_kernels import traced, writes_coalesced
from tensorlab._learn.exercises.under_ops import kernel_of

if TYPE_CHECKING:  # Importing it would settle whether it is simulated. The tracer brings its own.
    from numba import cuda

_BLOCKS, _THREADS = 2, 4
_LEFTOVER = 777  # A GPU's memory does not start as zeros.


def _under_one_hot(answer: Any, ids: Any, depth: int, on: float, off: float, axis: int) -> Any:
    with kernel_of(tl.one_hot, answer):
        return tl.one_hot(ids, depth, on, off, axis).numpy()


def _one_hot(ids: Any, depth: int, on: float, off: float, axis: int) -> Any:
    hot = np.moveaxis(ids[..., None] == np.arange(depth), -1, axis)
    return np.where(hot, np.float32(on), np.float32(off))


@exercise(
    "one-hot-kernel",
    task="Write the loops of `tl.one_hot`. `out[i, k, j]` is `on_value` if `indices[i, j]` is `k`, "
    "and otherwise `off_value`. An index may be negative or too large, and then switches nothing on.",
    cases=lambda make: [
        (np.array([2, 0]), 3, 1.0, 0.0, -1),
        (np.array([0]), 1, 1.0, 0.0, -1),
        (np.array([1, -1]), 3, 1.0, 0.0, -1),
        (np.array([], int), 2, 1.0, 0.0, -1),
        (np.array([1, 2, 0]), 2, 5.0, -1.0, 0),
        (make.ints(2, 3, low=-1, high=4, dtype=int), 4, 0.5, 0.25, 1),
    ],
    expected=_one_hot,
    hints=(
        "`outer, depth, inner = out.shape` gives three loops, which visit every cell of `out`.",
        "Compare `indices[i, j]` with `k`, and never use it as an index. Then no value can stray.",
    ),
    kernel="njit",
    launch=_under_one_hot,
    demands=(demands.own_loop(lambda n: (np.zeros((n, n), int), 1.0, 0.0, np.zeros((n, n, n)))),),
)
def one_hot_kernel(indices: Any, on_value: Any, off_value: Any, out: Any) -> None:
    """Each cell asks one question, and is written once. An index outside the depth equals no `k`,
    so it needs no test of its own. Used as an index, -1 would quietly switch on the last cell.
    """
    outer, depth, inner = out.shape
    for i in range(outer):
        for k in range(depth):
            for j in range(inner):
                out[i, k, j] = on_value if indices[i, j] == k else off_value


@one_hot_kernel.mistake("An index of -1 counts from the end, but it should switch nothing on.")
def _from_the_end(indices: Any, on_value: Any, off_value: Any, out: Any) -> None:
    out[:] = off_value
    for i, j in np.ndindex(indices.shape):
        if indices[i, j] < out.shape[1]:
            out[i, indices[i, j], j] = on_value


def _under_pad(answer: Any, x: Any, paddings: list[list[int]], value: float) -> Any:
    with kernel_of(tl.pad, answer):
        return tl.pad(x, paddings, constant_values=value).numpy()


@exercise(
    "pad-kernel",
    task="Write the loops of `tl.pad`, for any number of axes. `x` and `out` are flat, and stand "
    "for tensors of `x_shape` and `shape`. `x` begins `before[axis]` places along each axis of "
    "`out`, and the other cells get `value`.",
    cases=lambda make: [
        (make.distinct(2), [[1, 2]], -1),
        (make.distinct(1, 1), [[0, 0], [0, 1]], 0),
        (make.distinct(0), [[0, 2]], -1),
        (make.distinct(2, 3), [[1, 0], [2, 1]], 0),
        (make.distinct(2, 3, 2), [[0, 1], [1, 1], [2, 0]], -7),
    ],
    expected=lambda x, paddings, value: np.pad(x, paddings, constant_values=value),
    hints=(
        "Fill all of `out` with `value`. Then loop over the offsets of `x`, and find each a place.",
        "From the last axis to the first, `% x_shape[axis]` gives a position. Add `before[axis]`, "
        "and multiply by the stride in `out`, which starts at 1 and grows by `shape[axis]` times.",
    ),
    kernel="njit",
    launch=_under_pad,
    demands=(
        demands.own_loop(
            lambda n: (np.ones(n), 0.0, *np.array([[n], [1], [n + 1]]), np.zeros(n + 1))
        ),
    ),
)
def pad_kernel(x: Any, value: Any, x_shape: Any, before: Any, shape: Any, out: Any) -> None:
    """This is the transpose's loop, turned round: it goes through `x`, and works out where each
    element lands. The library's kernel goes through `out`, and asks of each cell whether it lies
    inside `x`. That writes each cell just once, as a GPU's threads need.
    """
    for offset in range(out.size):
        out[offset] = value
    for offset in range(x.size):
        rest, target, stride = offset, 0, 1
        for axis in range(len(shape) - 1, -1, -1):
            target += (rest % x_shape[axis] + before[axis]) * stride
            rest //= x_shape[axis]
            stride *= shape[axis]
        out[target] = x[offset]


@pad_kernel.mistake("That is right for a vector. In a matrix, each row has padding of its own.")
def _as_one_run(x: Any, value: Any, x_shape: Any, before: Any, shape: Any, out: Any) -> None:
    out[:] = value
    for offset in range(x.size):
        out[before[0] + offset] = x[offset]


def _products(make: Make, dtype: Any = np.float32) -> list[tuple[Any, Any]]:
    """A matrix that is about half zeros, and a dense one. One has empty rows, and one no entry."""
    sizes = [(2, 3, 2), (1, 1, 1), (3, 4, 1), (5, 4, 3)]
    pairs = [
        (make.distinct(m, k) * (make.distinct(m, k) % 2), make.ints(k, n)) for m, k, n in sizes
    ]
    pairs += [([[0, 0], [3, -4], [0, 0]], make.distinct(2, 4)), ([[0, 0]], make.distinct(2, 2))]
    return [(np.array(s, dtype), np.array(x, dtype)) for s, x in pairs]


def _compressed(s: Any) -> tuple[Any, Any, Any]:
    return np.cumsum([0, *(s != 0).sum(1)]), s.nonzero()[1], s[s != 0]


def _under_product(answer: Any, s: Any, x: Any) -> Any:
    sparse = tl.sparse.from_dense(s)
    with kernel_of(tl.sparse.sparse_dense_matmul, answer):
        return tl.sparse.sparse_dense_matmul(sparse, x).numpy()


_LOOPS_OVER_ENTRIES = demands.own_loop(
    lambda n: (*_compressed(np.eye(n)), np.ones((n, n)), np.zeros((n, n)))
)


@exercise(
    "sparse-product-kernel",
    task="Write the loops of `tl.sparse.sparse_dense_matmul`. `pointers`, `columns` and `values` "
    "are a matrix in CSR form. Put its product with the matrix `x` in `out`.",
    cases=_products,
    expected=np.matmul,
    hints=(
        "Row `row` owns the entries in `range(pointers[row], pointers[row + 1])`.",
        "`out[row, j]` is the sum of `values[i] * x[columns[i], j]` over those entries `i`.",
    ),
    kernel="njit",
    launch=_under_product,
    demands=(_LOOPS_OVER_ENTRIES,),
)
def sparse_product(pointers: Any, columns: Any, values: Any, x: Any, out: Any) -> None:
    """Each cell of `out` is one row of the sparse matrix times one column of `x`. An empty row
    has no entries to add, and still has to write its zeros.
    """
    rows, width = out.shape
    for row in range(rows):
        for j in range(width):
            total = 0.0
            for i in range(pointers[row], pointers[row + 1]):
                total += values[i] * x[columns[i], j]
            out[row, j] = total


def _never_cleared(pointers: Any, columns: Any, values: Any, x: Any, out: Any) -> None:
    for row in range(len(out)):
        for i in range(pointers[row], pointers[row + 1]):
            for j in range(out.shape[1]):
                out[row, j] += values[i] * x[columns[i], j]


_NOT_ZEROS = "`out` does not start as zeros. Clear a cell before you add to it."
sparse_product.mistake(_NOT_ZEROS)(_never_cleared)


def _along_rows_of_x(answer: Any) -> None:
    def multiply(kernel: Any, x: Any) -> None:
        kernel(*_compressed(np.ones((2, len(x)), int)), x, np.zeros((2, x.shape[1])))

    if not demands.reads_in_order(answer, multiply):
        raise Problem(
            "this goes down a column of `x`, and so jumps a whole row at every read. Put the loop "
            "over `j` inside the loop over the entries."
        )


@exercise(
    "tuned-sparse-product",
    task="Write the sparse product again, so that its inner loop runs along a row of `x`.",
    cases=_products,
    expected=np.matmul,
    hints=(
        "An entry needs one whole row of `x`, the one that its column names. Use it all at once.",
        "Clear the row of `out`. Then, for each entry, add its value times that row of `x` to it.",
    ),
    kernel="njit",
    launch=_under_product,
    demands=(_LOOPS_OVER_ENTRIES, _along_rows_of_x),
)
def tuned_product(pointers: Any, columns: Any, values: Any, x: Any, out: Any) -> None:
    """The multiplications are the same, in another order. Both `x` and `out` are now walked along
    a row, so every cache line is used to the full, and the compiler can vectorise the inner loop.
    """
    rows, width = out.shape
    for row in range(rows):
        target = out[row]
        target[:] = 0
        for i in range(pointers[row], pointers[row + 1]):
            value, source = values[i], x[columns[i]]
            for j in range(width):
                target[j] += value * source[j]


tuned_product.mistake(_NOT_ZEROS)(_never_cleared)


def _one_hot_arguments(ids: Any, depth: int) -> tuple[Any, Any]:
    return ids, np.full((len(ids), depth), _LEFTOVER, np.int32)


def _one_hot_launched(answer: Any, ids: Any, depth: int) -> Any:
    return traced(answer, _BLOCKS, _THREADS, *_one_hot_arguments(ids, depth))


@exercise(
    "one-hot-on-gpu",
    task="Make `out[i, k]` 1 if `ids[i]` is `k`, and otherwise 0. The grid is 2 blocks of 4 "
    "threads, which take the cells of `out` in turn, in row-major order.",
    cases=lambda make: [
        (np.array(ids, np.int32), depth)
        for ids, depth in [([2, 0], 3), ([0], 1), ([], 2), ([1, -1, 4, 3, 0], 4), ([6, 2], 7)]
    ],
    expected=lambda ids, depth: (ids[:, None] == np.arange(depth)).astype(np.int32),
    hints=(
        "Loop over `range(cuda.grid(1), out.size, cuda.gridsize(1))`, as the reverse kernel did.",
        "With `depth = out.shape[1]`, an offset is in row `offset // depth` and column "
        "`offset % depth`.",
    ),
    kernel="cuda.jit",
    launch=_one_hot_launched,
    demands=(
        compiles(1, 2),
        writes_coalesced(_BLOCKS, _THREADS, lambda: _one_hot_arguments(np.array([2, 0, 4]), 5)),
    ),
)
def one_hot_on_gpu(ids: Any, out: Any) -> None:
    """Each cell has one thread, which decides it alone. Clearing `out` first and then marking the
    ones is fine on a CPU, but here one thread's 0 could land on top of another's 1.
    """
    depth = out.shape[1]
    for offset in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        i, k = offset // depth, offset % depth
        out[i, k] = 1 if ids[i] == k else 0


@one_hot_on_gpu.mistake("There are more cells than threads. Use a grid-stride loop.")
def _one_cell_each(ids: Any, out: Any) -> None:
    if cuda.grid(1) < out.size:
        i, k = divmod(cuda.grid(1), out.shape[1])
        out[i, k] = ids[i] == k


def _product_arguments(s: Any, x: Any) -> tuple[Any, ...]:
    return *_compressed(s), x, np.full((len(s), x.shape[1]), _LEFTOVER, np.int32)


def _product_launched(answer: Any, s: Any, x: Any) -> Any:
    return traced(answer, _BLOCKS, _THREADS, *_product_arguments(s, x))


@exercise(
    "sparse-product-on-gpu",
    task="Port the sparse product to the GPU. The grid is 2 blocks of 4 threads, which take the "
    "cells of `out` in turn, in row-major order.",
    cases=lambda make: _products(make, np.int32),
    expected=np.matmul,
    hints=(
        "Start from exercise 3, and not from exercise 4. Its two outer loops become the threads.",
        "One grid-stride loop gives each `offset`. Find its row and column with `//` and `%`.",
    ),
    kernel="cuda.jit",
    launch=_product_launched,
    demands=(
        compiles(1, 1, 1, 2, 2),
        writes_coalesced(
            _BLOCKS,
            _THREADS,
            lambda: _product_arguments(np.eye(3, dtype=int), np.ones((3, 5), int)),
        ),
    ),
)
def product_on_gpu(pointers: Any, columns: Any, values: Any, x: Any, out: Any) -> None:
    """One thread goes down a column of `x`, which was the slow way on a CPU. But its neighbours
    take the next columns at the same moment, so together they read along a row: the reads are
    coalesced. Each cell of `out` has one writer, so no atomic is needed.
    """
    width = out.shape[1]
    for offset in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, j = offset // width, offset % width
        total = 0
        for i in range(pointers[row], pointers[row + 1]):
            total += values[i] * x[columns[i], j]
        out[row, j] = total


@product_on_gpu.mistake(_NOT_ZEROS)
def _added_to_leftovers(pointers: Any, columns: Any, values: Any, x: Any, out: Any) -> None:
    for offset in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        row, j = divmod(offset, out.shape[1])
        for i in range(pointers[row], pointers[row + 1]):
            out[row, j] += values[i] * x[columns[i], j]


def _with_gradient(answer: Any, x: Any, upstream: Any) -> dict[str, Any]:
    function = inspect.unwrap(answer)  # It may have been decorated already.
    match function(x):
        case (_, gradient) if callable(gradient):
            op = tl.custom_gradient(function)
        case _:
            raise Problem("Return two things: the result, and the gradient function, not called.")
    with tl.GradientTape() as tape:
        tape.watch(x)
        result = op(x)
    fits = tl.is_tensor(result) and result.shape == upstream.shape  # If not, that is reported.
    return {"result": result, "gradient": tape.gradient(result, x, upstream) if fits else None}


@exercise(
    "straight-through",
    task="Return `x` rounded by `tl.round`, and a gradient function that acts as if nothing had "
    "been rounded.",
    cases=lambda make: [
        (make.floats(*shape) + np.float32(0.125), make.distinct(*shape, dtype=np.float32) + 1)
        for shape in [(3,), (1,), (0,), (2, 3)]
    ],
    expected=lambda x, upstream: {"result": np.rint(x), "gradient": upstream},
    hints=(
        "If nothing were rounded, the result would be `x`, whose slope is 1 everywhere.",
        "A gradient function returns `upstream` times the slope. End with `return result, gradient`.",
    ),
    launch=_with_gradient,
)
def straight_through(x: Any) -> Any:
    """Rounding is flat between its jumps, so its true gradient tells descent nothing. This useful
    lie is the *straight-through estimator*. It trains models whose weights must be whole numbers.
    """

    def gradient(upstream: Any) -> Any:
        return upstream

    return tl.round(x), gradient


@straight_through.mistake("That is the slope alone. Multiply it by `upstream`.")
def _slope_alone(x: Any) -> Any:
    return tl.round(x), lambda upstream: tl.ones_like(x)


def _lengths_and_gradient(x: Any, upstream: Any) -> dict[str, Any]:
    lengths = np.linalg.norm(x, axis=1)
    gradient = np.zeros_like(x)
    for row in np.flatnonzero(lengths):
        gradient[row] = upstream[row] * x[row] / lengths[row]
    return {"result": lengths, "gradient": gradient}


@exercise(
    "safe-lengths",
    task="Return the length of each row of the matrix `x`, and a gradient function. A row's slope "
    "is the row divided by its length, but a row of zeros must get zeros, and not NaN.",
    cases=lambda make: [
        (np.array(x, np.float32), make.distinct(len(np.array(x)), dtype=np.float32) + 1)
        for x in [
            [[3, 4], [0, 0]],
            [[-2]],
            [[0.3, 0, -0.4], [1, 2, 2]],
            [[3e-7, 4e-7], [0, 0], [1, 0]],
            make.floats(4, 4),
        ]
    ],
    expected=_lengths_and_gradient,
    hints=(
        "`upstream` and the lengths have one number for each row. Stand them up with `[:, None]`.",
        "`tl.math.divide_no_nan(a, b)` gives 0 wherever `b` is 0.",
    ),
    launch=_with_gradient,
)
def safe_lengths(x: Any) -> Any:
    """Left to itself, the tape goes back through `sqrt`, whose slope at 0 is infinite, and infinity
    times 0 is NaN. One empty sentence would then spoil every weight. The gradient function can
    use `lengths` again, so it is less work too.
    """
    lengths = tl.sqrt(tl.reduce_sum(x * x, axis=1))

    def gradient(upstream: Any) -> Any:
        return x * tl.math.divide_no_nan(upstream, lengths)[:, None]

    return lengths, gradient


@safe_lengths.mistake("A row of zeros has length 0, and 0 / 0 is NaN.")
def _divided_by_zero(x: Any) -> Any:
    lengths = tl.sqrt(tl.reduce_sum(x * x, axis=1))
    return lengths, lambda upstream: x * (upstream / lengths)[:, None]


@safe_lengths.mistake("That is the slope alone. Multiply each row by its element of `upstream`.")
def _no_upstream(x: Any) -> Any:
    lengths = tl.sqrt(tl.reduce_sum(x * x, axis=1))
    return lengths, lambda upstream: tl.math.divide_no_nan(x, lengths[:, None])
