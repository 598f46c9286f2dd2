"""Ops that read each row of a sparse tensor as a list, of ids or of tokens."""

import math
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.dtypes import int64
from tensorlab._core.errors import invalid
from tensorlab._core.op import applies, composed_of
from tensorlab._core.operand import Operand
from tensorlab._core.rules import INEXACT, check_kind, checked_sizes, common_dtype
from tensorlab._core.shape import compatible
from tensorlab._core.shortcuts import with_shortcuts
from tensorlab._core.tensor import is_ragged
from tensorlab._kernels import Sizes
from tensorlab._ops import (
    constants,
    functions,
    gathering,
    joining,
    logic,
    masking,
    networks,
    order,
    padding,
    reductions,
    scans,
    scattering,
    sequences,
    shapes,
)
from tensorlab._ops.segments import count_for
from tensorlab._ops.sparse import converting, entries
from tensorlab._ops.sparse.sizes import as_tensor, planned
from tensorlab._ops.sparse.tensor import SparseTensor, as_sparse, checked_indices, sizes_of
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.masking import NONZERO
from tensorlab._primitives.scattering import SEGMENT_SUM
from tensorlab._primitives.sparse.distance import EDIT_DISTANCE
from tensorlab._primitives.sparse.entries import SPARSE_RESHAPE, TO_DENSE
from tensorlab._primitives.sparse.products import COLUMNS, PRODUCT, ROW_POINTERS
from tensorlab._tensor.settings import integer, integers
from tensorlab._tensor.tensor import Tensor, apply, convert

SMALLEST_PRODUCT = 1 << 16  # Elements looked up.


def _counts(rows: Tensor, nrows: Any) -> Tensor:
    return scattering.unsorted_segment_sum(constants.ones_like(rows), rows, nrows)


def _first_axis(sizes: Sizes, default: Sizes) -> Any:
    if default or not sizes:
        raise invalid(
            f"sparse.fill_empty_rows got shape {sizes} and a default_value of shape {default}. "
            "Give a tensor with rows, and one scalar."
        )
    return [1] + [0] * (len(sizes) - 1)


@composed_of(SEGMENT_SUM, NONZERO, GATHER)
def fill_empty_rows(
    sp_input: Any, default_value: Any, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """With ``default_value`` stored at the start of each empty row; and which rows those were.

    >>> s, empty = tl.sparse.fill_empty_rows(tl.SparseTensor([[1, 2]], [7], [2, 3]), -1)
    >>> tl.sparse.to_dense(s).numpy().tolist(), empty.numpy().tolist()
    ([[-1, 0, 0], [0, 0, 7]], [True, False])
    """
    op = "sparse.fill_empty_rows"
    sparse = as_sparse(op, sp_input)
    default = convert(default_value, sparse.dtype)
    given = sizes_of(sparse), shapes.size_setting(default)
    down = as_tensor(planned(_first_axis, *given, length=sparse.shape.rank))
    indices = checked_indices(op, sparse)
    empty = logic.equal(_counts(indices[:, 0], sparse._sizes[0]), 0)
    added = masking.where(empty) * down
    indices = joining.concat([indices, added], 0)
    values = joining.concat([sparse._values, constants.fill(shapes.shape(added)[:1], default)], 0)
    by_row = order.sorting_order(indices[:, 0])
    parts = gathering.gather(indices, by_row), gathering.gather(values, by_row, name=name)
    return sparse._with_components(*parts, sparse._sizes), empty


def _indicator_sizes(sizes: Sizes, vocab_size: int) -> Any:
    if not sizes or vocab_size < 0:
        raise invalid(
            f"sparse.to_indicator got shape {sizes} and vocab_size={vocab_size}. "
            "Give rows of ids, and the number of ids that there can be."
        )
    return [*sizes[:-1], vocab_size]


@composed_of(TO_DENSE)
def to_indicator(sp_input: Any, vocab_size: Any, name: str | None = None) -> Tensor:
    """For each row of ids, ``vocab_size`` truth values that say which ids it holds.

    >>> print(tl.sparse.to_indicator(tl.SparseTensor([[0, 0], [0, 1]], [3, 1], [1, 2]), 4))
    tl.Tensor([[False  True False  True]], shape=(1, 4), dtype=bool)
    """
    op = "sparse.to_indicator"
    sparse = as_sparse(op, sp_input)
    given = sizes_of(sparse), integer(vocab_size, f"{op}'s vocab_size")
    sizes = planned(_indicator_sizes, *given, length=sparse.shape.rank)
    ids = constants.cast(sparse._values, int64)
    indices = joining.concat([checked_indices(op, sparse)[:, :-1], ids[:, None]], 1)
    marks = SparseTensor(indices, constants.ones_like(ids, dtypes.bool), sizes)
    dense = converting.to_dense(marks, validate_indices=False, name=name)
    if dense.ndim and dense._shape[-1] is None and type(given[1]) is int:  # Tell a graph.
        return shapes.ensure_shape(dense, [*dense._shape[:-1], given[1]], name)
    return dense


def _per_row(amounts: Tensor, like: Tensor) -> Tensor:
    """One number for each of the rows of ``like``, shaped to broadcast over it."""
    if like.ndim is not None:
        return shapes.reshape(amounts, [-1] + [1] * (like.ndim - 1))
    ones = constants.ones(shapes.rank(like)[None] - 1, int64)
    return shapes.reshape(amounts, joining.concat([shapes.shape(like, int64)[:1], ones], 0))


def _rows_and_values(op: str, x: Any) -> tuple[Tensor, Tensor]:
    if is_ragged(x) and x.ragged_rank == x.flat_values.ndim == 1:
        return x.value_rowids(), x.flat_values
    sparse = x.to_sparse() if is_ragged(x) else as_sparse(op, x)
    rows, values = checked_indices(op, sparse)[:, 0], sparse._values
    return rows, shapes.reshape(values, [-1]) if values.ndim is None else values


def _suits_a_product(params: Any, ids: Tensor) -> bool:
    """A sparse product never holds all the rows at once. But optimisers must see a lookup as one."""
    if context.recorders or context.graph is not None or not isinstance(params, Operand):
        return False
    table = params._read()
    if table._data is None or ids._data is None or table.ndim != 2 or ids.ndim != 1:
        return False
    is_large = ids._shape[0] * table._shape[1] >= max(SMALLEST_PRODUCT, table._shape[0])
    return is_large and table._dtype.is_floating


def _divisors(weights: Tensor, rows: Tensor, nrows: Any, combiner: Any) -> Tensor:
    shares = weights * weights if combiner == "sqrtn" else weights
    totals = scattering.unsorted_segment_sum(shares, rows, nrows)
    check_kind("embedding_lookup_sparse", totals._dtype, INEXACT, "a mean")
    totals = logic.select(logic.equal(totals, 0), math.inf, totals)  # Such a row gives zeros.
    return functions.sqrt(totals) if combiner == "sqrtn" else totals


def _weights(given: Tensor | None, rows: Tensor, dtype: dtypes.DType) -> Tensor:
    return constants.ones_like(rows, dtype) if given is None else constants.cast(given, dtype)


@with_shortcuts
def _is_sorted(rows: Tensor) -> Tensor:
    return reductions.reduce_all(rows[:-1] <= rows[1:])


@with_shortcuts
def _as_product(
    table: Tensor, ids: Tensor, given: Any, rows: Tensor, nrows: int, combiner: Any
) -> Tensor:
    """The weights are a sparse matrix. Its rows are in order, and its columns need not be."""
    columns = gathering.gather(sequences.range(len(table), dtype=int64), ids)  # It checks them.
    weights = _weights(given, rows, table._dtype)
    if combiner != "sum":
        weights /= gathering.gather(_divisors(weights, rows, nrows, combiner), rows)
    places = joining.stack([constants.cast(rows, int64), columns], 1)
    settings: dict[str, Any] = {"sizes": (nrows, len(table))}
    matrix = (apply(op, (places,), None, settings) for op in (ROW_POINTERS, COLUMNS))
    return apply(PRODUCT, (*matrix, weights, table), None, settings | {"transposed": False})


@with_shortcuts
def _combined(
    params: Any,
    ids: Tensor,
    given: Any,
    rows: Tensor,
    nrows: Any,
    combiner: Any,
    max_norm: Any,
    name: Any,
) -> Tensor:
    vectors = networks.embedding_lookup(params, ids, max_norm)
    weights = _weights(given, rows, vectors._dtype)
    divisors = None if combiner == "sum" else _divisors(weights, rows, nrows, combiner)
    vectors = vectors if given is None else vectors * _per_row(weights, vectors)
    total = scattering.unsorted_segment_sum(vectors, rows, nrows, name)
    return total if divisors is None else total / _per_row(divisors, total)


@composed_of(GATHER, SEGMENT_SUM)
def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    combiner: str | None = None,
    max_norm: Any = None,
    name: str | None = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """For each row of sparse or ragged ids, the weighted sum of their embeddings.

    ``combiner`` divides that by the sum of the weights ("mean", the default), by the root of the sum
    of their squares ("sqrtn"), or by nothing ("sum"). Weights of ``None`` are all 1. The result ends
    with the last row that has an id.

    >>> table, ids = tl.constant([[1.0, 0.0], [3.0, 8.0]]), tl.ragged.constant([[0, 1], [1]])
    >>> tl.nn.embedding_lookup_sparse(table, ids, None).numpy().tolist()
    [[2.0, 4.0], [3.0, 8.0]]
    """
    op = "embedding_lookup_sparse"
    if combiner not in (None, "mean", "sqrtn", "sum"):
        raise ValueError(f'{op} got combiner={combiner!r}. Use "mean", "sqrtn" or "sum".')
    rows, ids = _rows_and_values(op, sp_ids)
    weights = None if sp_weights is None else _rows_and_values(op, sp_weights)[1]
    if weights is not None and not compatible(weights._shape, ids._shape):
        raise ValueError(
            f"{op} got weights of shape {weights.shape} for ids of shape {ids.shape}. "
            "Give one weight for each id, as in sp_ids.with_values(weights)."
        )
    nrows: Any = count_for(rows)
    nrows = nrows if nrows._data is None else nrows._host().item()
    if (
        max_norm is None
        and _suits_a_product(params, ids)
        and (is_ragged(sp_ids) or _is_sorted(rows))
    ):
        return _as_product(convert(params), ids, weights, rows, nrows, combiner)
    return _combined(params, ids, weights, rows, nrows, combiner, max_norm, name)


def _batch_sizes(a: Sizes, b: Sizes) -> Any:
    if len(a) != len(b) or len(a) < 2:
        raise invalid(
            f"edit_distance got shapes {a} and {b}. Give two batches of sequences, of one rank "
            "that is at least 2, with each sequence along the last axis."
        )
    return list(map(max, a[:-1], b[:-1]))


def _count(sizes: Sizes) -> Any:
    return [math.prod(checked_sizes("edit_distance", sizes))]


def _sequences(sparse: SparseTensor, batch: Any) -> Tensor:
    """Where each sequence of the flattened batch starts among the entries, which are in order."""
    sizes = integers(batch, "The shape")
    count = as_tensor(planned(_count, sizes, length=1))
    settings = {"sizes": sizes, "new_sizes": integers(count, "The shape")}
    rows = apply(SPARSE_RESHAPE, (sparse._indices[:, :-1],), None, settings)[:, 0]
    return padding.pad(scans.cumsum(_counts(rows, count[0])), [[1, 0]])


@applies(EDIT_DISTANCE)
def edit_distance(
    hypothesis: Any, truth: Any, normalize: bool = True, name: str | None = "edit_distance"
) -> Tensor:
    """How many insertions, deletions and replacements turn each sequence into its truth.

    Both are sparse, with a sequence along the last axis. ``normalize`` divides by the truth's
    length, which gives infinity where only the truth is empty.

    >>> guess, truth = (tl.ragged.constant([list(word)]).to_sparse() for word in ("kitten", "sitting"))
    >>> print(tl.edit_distance(guess, truth, normalize=False))
    tl.Tensor([3.], shape=(1,), dtype=float32)
    """
    op = "edit_distance"
    pair = [entries.in_order(op, as_sparse(op, each)) for each in (hypothesis, truth)]
    common_dtype(op, *(each._values for each in pair))
    rank = pair[0].shape.rank or pair[1].shape.rank
    batch = planned(_batch_sizes, *map(sizes_of, pair), length=rank and rank - 1)
    first, second = (_sequences(each, batch) for each in pair)
    # Only equality matters, so tokens of any dtype become numbers.
    _, tokens = order.unique(joining.concat([each._values for each in pair], 0), int64)
    edits = apply(EDIT_DISTANCE, (tokens, first, second + first[-1]), name)
    distances = constants.cast(edits, dtypes.float32)
    if normalize:
        lengths = constants.cast(second[1:] - second[:-1], dtypes.float32)
        distances = logic.select(edits > 0, distances / lengths, distances)
    return shapes.reshape(distances, batch)
