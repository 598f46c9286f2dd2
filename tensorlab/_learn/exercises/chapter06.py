"""Sparse tensors.

Cases are declared as dense matrices or as lists of entries, which is how a failure shows them.
"""

from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises import demands
from tensorlab._learn.exercises.authoring import Make, Problem, exercise
from tensorlab._learn.exercises.comparing import describe
from tensorlab._learn.exercises.under_ops import kernel_of

_SHAPES = [(2, 3), (3, 2), (4, 4), (1, 1), (5, 7)]
_NO_DENSE = ("sparse.to_dense", "sparse.from_dense", "scipy")
_SIDE = 1000


def _stays_sparse(*others: Any) -> tuple[Any, ...]:
    """The demand on an answer that takes a sparse matrix, and then ``others``."""

    def arguments() -> tuple[Any, ...]:
        s = tl.SparseTensor([[0, 7], [5, 1], [5, 900]], [4.0, 1.0, 8.0], [_SIDE, _SIDE])
        return s, *(tl.constant(each) if np.ndim(each) else each for each in others)

    return (demands.stays_sparse(arguments, _SIDE**2),)


def _matrices(make: Make) -> list[Any]:
    """About half zeros. One has an empty first and last row, and one is all zeros."""
    found = [
        make.floats(*shape) * make.ints(*shape, low=0, high=2, dtype=np.float32) + 0
        for shape in _SHAPES
    ]
    return [*found, np.array([[0, 0], [3, -4], [0, 0]], np.float32), np.zeros((2, 2), np.float32)]


def _sparse(result: Any) -> Any:
    if not isinstance(result, tl.SparseTensor):
        raise Problem(f"Return a SparseTensor. You returned {describe(result)}.", "kind")
    return result


def _dense(result: Any) -> Any:
    try:
        return tl.sparse.to_dense(_sparse(result))
    except tl.errors.InvalidArgumentError as error:
        kind = "order" if "out of order" in error.message else "entries"
        raise Problem(f"Your result cannot be made dense: {error.message}", kind) from None


def _on_sparse(answer: Any, matrix: Any) -> Any:
    return _dense(answer(tl.sparse.from_dense(matrix)))


@exercise(
    "one-in-each-row",
    task="Return a sparse int32 matrix of this `width` in which row `i` has a 1 in column "
    "`columns[i]`. Make no dense matrix.",
    cases=lambda make: [([2, 0], 3), ([1, 1, 0], 2), ([0], 1), ([3, 0, 4, 1], 6)],
    expected=lambda columns, width: np.eye(width, dtype=np.int32)[columns],
    launch=lambda answer, columns, width: _dense(answer(columns, width)),
    forbidden=_NO_DENSE,
    demands=(demands.stays_sparse(lambda: (list(range(50)), 20_000), 50 * 20_000),),
    hints=(
        "`tl.SparseTensor(indices, values, dense_shape)` takes plain lists. There is one entry for each row.",
        "The indices are `[[row, column] for row, column in enumerate(columns)]`.",
    ),
)
def one_in_each_row(columns: list[int], width: int) -> Any:
    """The shape has to be given: the indices cannot tell of empty columns on the right. This is a
    one-hot matrix, and multiplying by it picks rows.
    """
    indices = [[row, column] for row, column in enumerate(columns)]
    return tl.SparseTensor(indices, [1] * len(columns), [len(columns), width])


@one_in_each_row.mistake("The width comes from the largest column in use. Use `width` itself.")
def _too_narrow(columns: list[int], width: int) -> Any:
    return tl.SparseTensor(
        list(enumerate(columns)), [1] * len(columns), [len(columns), max(columns) + 1]
    )


def _tallied(pairs: Any, size: int) -> Any:
    counts = np.zeros((size, size), np.int32)
    np.add.at(counts, tuple(pairs.T), 1)
    return counts


@exercise(
    "count-pairs",
    task="Return a `size` by `size` sparse int32 matrix, ready for `to_dense`, that counts each "
    "pair. Make no dense matrix.",
    cases=lambda make: [
        (np.array([[1, 0], [0, 1], [1, 0]], np.int64), 2),
        *(
            (make.ints(n, 2, low=0, high=size, dtype=np.int64), size)
            for n, size in [(9, 3), (1, 4), (0, 2)]
        ),
    ],
    expected=_tallied,
    launch=lambda answer, pairs, size: _dense(answer(pairs, size)),
    forbidden=_NO_DENSE,
    demands=(demands.stays_sparse(lambda: (tl.constant([[5, 1]], tl.int64), _SIDE), _SIDE**2),),
    hints=(
        "The pairs are the indices already. Give each a value of 1.",
        "The pairs repeat and come in any order. One op fixes both.",
    ),
)
def count_pairs(pairs: Any, size: int) -> Any:
    """List a 1 for every sighting, and let `coalesce` sort them and add up the repeats."""
    ones = tl.ones([len(pairs)], tl.int32)
    return tl.sparse.coalesce(tl.SparseTensor(pairs, ones, [size, size]))


@count_pairs.mistake(
    "`reorder` sorts the entries and keeps their repeats. `coalesce` adds them up."
)
def _only_sorted(pairs: Any, size: int) -> Any:
    return tl.sparse.reorder(tl.SparseTensor(pairs, tl.ones([len(pairs)], tl.int32), [size, size]))


@count_pairs.mistake("The entries are as they came. Put them through `tl.sparse.coalesce`.")
def _as_they_came(pairs: Any, size: int) -> Any:
    return tl.SparseTensor(pairs, tl.ones([len(pairs)], tl.int32), [size, size])


def _pruned(answer: Any, matrix: Any, limit: float) -> Any:
    result = _sparse(answer(tl.sparse.from_dense(matrix), limit))
    if not result.values.numpy().all():
        raise Problem(
            f"Your result still stores zeros: its values are {result.values.numpy()}.", "zeros"
        )
    return _dense(result)


@exercise(
    "prune",
    task="Return `s` without the entries whose size, ignoring the sign, is below `limit`. "
    "Make no dense matrix.",
    cases=lambda make: list(
        zip(_matrices(make), [3.0, 1.5, 6.0, 0.5, 4.25, 3.0, 2.0], strict=True)
    ),
    expected=lambda matrix, limit: matrix * (abs(matrix) >= limit),
    launch=_pruned,
    demands=_stays_sparse(3.0),
    forbidden=_NO_DENSE,
    hints=(
        "`s.values` is an ordinary tensor. Compare it with `limit`, for one truth value an entry.",
        "`tl.sparse.retain(s, mask)` keeps the entries where the mask is true. Remember `tl.abs`.",
    ),
)
def prune(s: Any, limit: float) -> Any:
    """`retain` drops the index along with the value, so the tensor really does get smaller."""
    return tl.sparse.retain(s, tl.abs(s.values) >= limit)


@prune.mistake("A stored zero takes as much room as any value. Drop the entries with `retain`.")
def _zeroed(s: Any, limit: float) -> Any:
    return s.with_values(s.values * tl.cast(tl.abs(s.values) >= limit, tl.float32))


@prune.mistake("Large negative values are lost too. Compare `tl.abs(s.values)`.")
def _signed(s: Any, limit: float) -> Any:
    return tl.sparse.retain(s, s.values >= limit)


@prune.mistake("A value exactly at the limit should stay.")
def _strictly(s: Any, limit: float) -> Any:
    return tl.sparse.retain(s, tl.abs(s.values) > limit)


@exercise(
    "sparse-transpose-by-hand",
    task="Return the transpose of the sparse matrix `s`, with its entries in order, without "
    "`tl.sparse.transpose` or a dense matrix.",
    cases=_matrices,
    expected=lambda matrix: matrix.T,
    launch=_on_sparse,
    demands=_stays_sparse(),
    forbidden=("sparse.transpose", *_NO_DENSE),
    hints=(
        "No value changes. Each `[row, column]` becomes `[column, row]`, and so does the shape.",
        "`s.indices[:, ::-1]` swaps them. Are the entries still row by row after that?",
    ),
)
def sparse_transpose(s: Any) -> Any:
    """Swapping the coordinates costs next to nothing. The real work is the sort, since entries
    that ran row by row now run column by column.
    """
    swapped = tl.SparseTensor(s.indices[:, ::-1], s.values, s.dense_shape[::-1])
    return tl.sparse.reorder(swapped)


@sparse_transpose.mistake("The right entries, now listed column by column. Finish with `reorder`.")
def _not_sorted(s: Any) -> Any:
    return tl.SparseTensor(s.indices[:, ::-1], s.values, s.dense_shape[::-1])


@sparse_transpose.mistake("The shape has to be swapped as well as the indices.")
def _same_shape(s: Any) -> Any:
    return tl.sparse.reorder(tl.SparseTensor(s.indices[:, ::-1], s.values, s.dense_shape))


def _shares(matrix: Any) -> Any:
    totals = matrix.sum(1, keepdims=True)
    return matrix / np.where(totals == 0, 1, totals)


@exercise(
    "sparse-row-shares",
    task="Divide each stored value, all positive, by the sum of its row. Empty rows stay empty. "
    "Make no dense matrix.",
    cases=lambda make: [abs(matrix) for matrix in _matrices(make)],
    expected=_shares,
    demands=_stays_sparse(),
    launch=_on_sparse,
    forbidden=_NO_DENSE,
    hints=(
        "`tl.sparse.reduce_sum(s, axis=1, keepdims=True)` is a dense column of totals.",
        "A sparse tensor can be divided by a dense column: each value meets its own row's total.",
    ),
)
def row_shares(s: Any) -> Any:
    """`keepdims` leaves the totals as a column, which broadcasts along each row. An empty row's
    total is 0, but no stored value is ever divided by it.
    """
    return s / tl.sparse.reduce_sum(s, axis=1, keepdims=True)


@row_shares.mistake("Without `keepdims=True` the totals form a row, and line up with the columns.")
def _as_a_row(s: Any) -> Any:
    return s / tl.sparse.reduce_sum(s, axis=1)


@row_shares.mistake("Those are shares of each column. A row's sum runs over axis 1.")
def _of_columns(s: Any) -> Any:
    return s / tl.sparse.reduce_sum(s, axis=0, keepdims=True)


@exercise(
    "row-pointers",
    task="Given each entry's row, in order, return the `height + 1` row pointers of CSR, as int32, "
    "without SciPy.",
    cases=lambda make: [
        (np.array(rows, np.int32), height)
        for rows, height in [
            ([0, 0, 1], 2),
            ([0, 2, 2], 3),
            ([1], 4),
            ([0, 0, 0, 1, 3, 3], 5),
            ([], 2),
        ]
    ],
    expected=lambda rows, height: np.searchsorted(rows, np.arange(height + 1)).astype(np.int32),
    forbidden=("scipy",),
    hints=(
        "Pointer `r` is the number of entries in the rows before `r`.",
        "`rows < tl.range(height + 1)[:, None]` compares every entry with every `r`. Cast it, and sum.",
    ),
)
def row_pointers(rows: Any, height: int) -> Any:
    """Count the entries in each row, then total the rows before. One spare row at the end gives the
    last pointer. Comparing every entry with every row is right too, but is as large as a dense matrix.
    """
    counts = tl.math.unsorted_segment_sum(tl.ones_like(rows), rows, height + 1)
    return tl.cumsum(counts, exclusive=True)


@row_pointers.mistake("Those are where the rows end. Put a 0 in front, for where the first begins.")
def _ends(rows: Any, height: int) -> Any:
    return tl.cumsum(tl.math.unsorted_segment_sum(tl.ones_like(rows), rows, height))


@row_pointers.mistake("One is missing at the end: the count of entries, where the last row stops.")
def _starts(rows: Any, height: int) -> Any:
    return tl.cumsum(tl.math.unsorted_segment_sum(tl.ones_like(rows), rows, height), exclusive=True)


@exercise(
    "sparse-times-vector",
    task="Return the product of the sparse matrix `s` and the vector `x`, with no loop, no matmul "
    "and no dense matrix.",
    cases=lambda make: [(matrix, make.floats(matrix.shape[1])) for matrix in _matrices(make)],
    expected=lambda matrix, x: matrix @ x,
    launch=lambda answer, matrix, x: answer(tl.sparse.from_dense(matrix), x),
    forbidden=("sparse.sparse_dense_matmul", "matmul", "linalg.matvec", *_NO_DENSE),
    demands=(
        demands.no_loop(lambda n: (tl.sparse.from_dense(tl.eye(n)), tl.ones([n]))),
        *_stays_sparse(np.ones(_SIDE, np.float32)),
    ),
    hints=(
        "Each entry multiplies the element of `x` that its column names. `tl.gather` fetches them all.",
        "`tl.math.unsorted_segment_sum(products, rows, height)` adds each product to its row.",
    ),
)
def sparse_times_vector(s: Any, x: Any) -> Any:
    """Gather by column, multiply, add up by row: the kernel's loop as three ops. Nothing depends on
    the order of the entries, and repeats add up, just as in the real product.
    """
    rows, columns = s.indices[:, 0], s.indices[:, 1]
    products = s.values * tl.gather(x, columns)
    return tl.math.unsorted_segment_sum(products, rows, s.shape[0])


@sparse_times_vector.mistake("Those are the products, one for each entry. Now add them up by row.")
def _not_summed(s: Any, x: Any) -> Any:
    return s.values * tl.gather(x, s.indices[:, 1])


def _any_rank(make: Make) -> list[Any]:
    others = [[0, 2, 0, -1], [[[0, 1, 0], [2, 0, 0]], [[0, 0, 0], [0, 3, 4]]]]
    return [*_matrices(make), *(np.array(each, np.float32) for each in others)]


def _under_to_dense(answer: Any, s: Any, default_value: float) -> Any:
    sparse = tl.sparse.from_dense(s)
    with kernel_of(tl.sparse.to_dense, answer):
        return tl.sparse.to_dense(sparse, default_value)


@exercise(
    "to-dense-kernel",
    task="Write the loops of `tl.sparse.to_dense`, for any number of axes. `out` is flat, with "
    "these `strides`. Each entry's cell gets its value, and every other cell gets `default`.",
    cases=lambda make: [(s, -1.0 if n % 2 else 0.0) for n, s in enumerate(_any_rank(make))],
    expected=lambda s, default_value: np.where(s != 0, s, np.float32(default_value)),
    hints=(
        "First write `default` in every cell. Then go through the entries.",
        "Entry `i` is at the offset that is the sum of `indices[i, axis] * strides[axis]`.",
    ),
    launch=_under_to_dense,
    demands=(
        demands.own_loop(
            lambda n: (np.arange(n)[:, None], np.ones(n), 0.0, np.array([1]), np.zeros(n))
        ),
    ),
    edition=2,
)
def to_dense_kernel(indices: Any, values: Any, default: Any, strides: Any, out: Any) -> None:
    """The first loop visits every cell, and the second only the entries. So nearly all the time
    goes on the cells that hold nothing, which is the reason to stay sparse while you can.
    """
    for offset in range(out.size):
        out[offset] = default
    for i in range(len(values)):
        offset = 0
        for axis in range(len(strides)):
            offset += indices[i, axis] * strides[axis]
        out[offset] = values[i]


@to_dense_kernel.mistake("`out` does not start as zeros. Write `default` in every cell first.")
def _only_the_entries(indices: Any, values: Any, default: Any, strides: Any, out: Any) -> None:
    out[indices @ strides] = values


@to_dense_kernel.mistake("The empty cells get `default`, which is not always 0.")
def _always_zeros(indices: Any, values: Any, default: Any, strides: Any, out: Any) -> None:
    out[...] = 0
    out[indices @ strides] = values


def _under_from_dense(answer: Any, dense: Any) -> Any:
    with kernel_of("nonzero", answer):
        try:
            return tl.sparse.from_dense(dense).indices
        except tl.errors.InvalidArgumentError:  # An index is outside the shape. Show them all.
            return tl.where(dense != 0)


@exercise(
    "from-dense-kernel",
    task="Write the loops with which `tl.sparse.from_dense` finds its indices. `mask` is flat, and "
    "stands for a tensor of this `shape`. Put the index of each True cell in the next row of `out`.",
    cases=_any_rank,
    expected=lambda dense: np.argwhere(dense).astype(np.int64),
    hints=(
        "Go through the offsets of `mask`, and keep count of the True cells that you have found.",
        "Turn an offset into an index as chapter 4's transpose did: from the last axis to the "
        "first, with `%` and `//`.",
    ),
    launch=_under_from_dense,
    demands=(demands.own_loop(lambda n: (np.ones(n, bool), np.array([n]), np.zeros((n, 1), int))),),
    edition=2,
)
def from_dense_kernel(mask: Any, shape: Any, out: Any) -> None:
    """The library has counted the True cells, to make `out` just long enough. The loop meets them
    in row-major order, which is why the result of `from_dense` never needs `reorder`.
    """
    found = 0
    for offset in range(mask.size):
        if mask[offset]:
            rest = offset
            for axis in reversed(range(len(shape))):
                out[found, axis] = rest % shape[axis]
                rest //= shape[axis]
            found += 1


@from_dense_kernel.mistake("The last axis changes fastest, so take the axes from last to first.")
def _first_axis_first(mask: Any, shape: Any, out: Any) -> None:
    out.T[...] = np.unravel_index(np.flatnonzero(mask), shape, order="F")


@from_dense_kernel.mistake("Every index goes in the same row of `out`. Move on after each one.")
def _same_row(mask: Any, shape: Any, out: Any) -> None:
    out[:1] = np.argwhere(mask.reshape(shape))[-1:]


def _under_coalesce(answer: Any, positions: list[int], values: list[float]) -> Any:
    repeats = tl.SparseTensor([[each] for each in positions], values, [max(positions) + 1])
    with kernel_of("sum_runs", answer):
        return tl.sparse.coalesce(repeats).values


@exercise(
    "sum-runs-kernel",
    task="Write the loops with which `tl.sparse.coalesce` adds up repeats. Run `r` of `values` "
    "begins at `starts[r]`, and ends where the next begins. Put `initial` plus its sum in `out[r]`.",
    cases=lambda make: [
        ([0, 0, 1], [4.0, 5.0, 1.0]),
        ([2, 2], [3.0, -1.0]),
        ([0, 1, 1, 1], [1.0, 2.0, 4.0, 8.0]),
        *((make.ints(n, low=0, high=5).tolist(), make.floats(n).tolist()) for n in (7, 12)),
    ],
    expected=lambda positions, values: np.float32(
        np.bincount(positions, values)[np.unique(positions)]
    ),
    hints=(
        "`starts` is like the row pointers, but it has no extra pointer to mark the end.",
        "The last run ends at `len(values)`. Every other ends at `starts[run + 1]`.",
    ),
    launch=_under_coalesce,
    demands=(demands.own_loop(lambda n: (np.ones(n), np.arange(n), 0.0, np.zeros(n))),),
    edition=2,
)
def sum_runs_kernel(values: Any, starts: Any, initial: Any, out: Any) -> None:
    """Sorting has put equal indices side by side, so nothing has to be searched for. The same
    kernel adds up the rows for `sparse.reduce_sum` and `sparse.softmax`.
    """
    for run in range(len(starts)):
        end = starts[run + 1] if run + 1 < len(starts) else len(values)
        total = initial
        for i in range(starts[run], end):
            total += values[i]
        out[run] = total


@sum_runs_kernel.mistake("The last run has no next start. It ends at `len(values)`.")
def _past_the_starts(values: Any, starts: Any, initial: Any, out: Any) -> None:
    for run in range(len(starts)):
        out[run] = initial + values[starts[run] : starts[run + 1]].sum()


@sum_runs_kernel.mistake("The total carries on from run to run. Start it afresh for each.")
def _running_total(values: Any, starts: Any, initial: Any, out: Any) -> None:
    out[...] = np.add.reduceat(values, starts).cumsum()
