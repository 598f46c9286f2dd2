"""Arithmetic that visits only the stored values."""

from collections.abc import Callable
from typing import Any

from tensorlab._core import dtypes, nest
from tensorlab._core.errors import invalid
from tensorlab._core.op import Op, composed_of
from tensorlab._core.rules import BOOLEANS, FLOATS, NUMBERS, REALS, check_kind, common_dtype
from tensorlab._core.shape import compatible, merged
from tensorlab._core.tensor import is_tensor
from tensorlab._kernels import Sizes
from tensorlab._ops import (
    arithmetic,
    constants,
    functions,
    gathering,
    joining,
    logic,
    scattering,
    shapes,
)
from tensorlab._ops.sparse import entries, moving
from tensorlab._ops.sparse.sizes import as_tensor, planned
from tensorlab._ops.sparse.tensor import (
    SparseTensor,
    as_sparse,
    checked_indices,
    is_sparse,
    sizes_of,
)
from tensorlab._primitives.arithmetic import MAXIMUM, MINIMUM
from tensorlab._primitives.checks import CHECK_SAME
from tensorlab._primitives.joining import CONCAT
from tensorlab._primitives.scattering import SCATTER_ADD
from tensorlab._primitives.sparse.sorting import (
    MAX_RUNS,
    RUN_STARTS,
    SORT_KEYS,
    SORTED_VALUES,
    SUM_RUNS,
)
from tensorlab._tensor.settings import integers
from tensorlab._tensor.tensor import Tensor, apply, convert


@composed_of(SORT_KEYS, SORTED_VALUES, SUM_RUNS)
def coalesce(sp: Any) -> SparseTensor:
    """The entries in order, with the values of each repeated index summed (for booleans, or-ed).

    >>> s = tl.sparse.coalesce(tl.SparseTensor([[2], [0], [2]], [4, 1, 5], [3]))
    >>> print(tl.sparse.to_dense(s))
    tl.Tensor([1 0 9], shape=(3,), dtype=int32)
    """
    op = "sparse.coalesce"
    sparse = as_sparse(op, sp)
    check_kind(op, sparse.dtype, BOOLEANS + NUMBERS)
    if sparse.dtype.is_bool:
        return constants.cast(coalesce(constants.cast(sparse, dtypes.int64)), dtypes.bool)
    return entries.merged(entries.in_order(op, sparse), SUM_RUNS)[0]


def _common_sizes(op: str, a: Sizes, b: Sizes) -> Sizes:
    if a != b:
        raise invalid(
            f"{op} got shapes {a} and {b}. It does not broadcast, so give both one shape."
        )
    return a


def _scalar_sizes(sizes: Sizes) -> Sizes:
    if sizes:
        raise invalid(f"sparse.add got a threshold of shape {sizes}. Give one number.")
    return sizes


def _plus_dense(sparse: SparseTensor, other: Any) -> Tensor:
    dense = convert(other, hint=sparse.dtype)
    check_kind("sparse.add", common_dtype("sparse.add", sparse._values, dense), NUMBERS)
    sizes = planned(
        _common_sizes,
        "sparse.add",
        sizes_of(sparse),
        shapes.size_setting(dense),
        length=sparse.shape.rank,
    )
    indices = checked_indices("sparse.add", sparse)
    if sparse._shape == ():
        return dense + scattering.spread(indices, sparse._values, ())
    inputs = shapes.reshape(dense, sizes), indices, sparse._values
    total = apply(SCATTER_ADD, inputs, None, {"skip_bad": False})
    # A graph may know the dense operand's shape and not the sparse one's.
    return total if dense._shape in (None, total._shape) else shapes.reshape_like(total, dense)


@composed_of(CONCAT, SORT_KEYS, SUM_RUNS, SCATTER_ADD)
def add(a: Any, b: Any, threshold: Any = 0) -> Any:
    """The sum of two tensors of one shape: sparse if both are, and dense if one is.

    Where two stored values meet and the size of their sum is below ``threshold``, the entry is
    dropped. By default even a sum of zero stays. A sparse result is in order, without repeats.

    >>> a, b = tl.sparse.from_dense([1, 0, 2]), tl.sparse.from_dense([0, 0, -2])
    >>> tl.sparse.add(a, b).values.numpy().tolist(), tl.sparse.add(a, b, 1).values.numpy().tolist()
    ([1, 0], [1])
    """
    op = "sparse.add"
    if not is_sparse(a) and not is_sparse(b):
        raise TypeError(f"{op} needs at least one SparseTensor. For two dense tensors, use tl.add.")
    if not is_sparse(a) or not is_sparse(b):
        sparse, dense = (a, b) if is_sparse(a) else (b, a)
        return _plus_dense(as_sparse(op, sparse), dense)
    a, b = as_sparse(op, a), as_sparse(op, b)
    limit = convert(threshold, a.dtype.real_dtype)
    check_kind(op, common_dtype(op, a._values, b._values), NUMBERS)
    sizes = planned(_common_sizes, op, sizes_of(a), sizes_of(b), length=a.shape.rank)
    indices = joining.concat([checked_indices(op, a), checked_indices(op, b)], 0)
    values = joining.concat([a._values, b._values], 0)
    both = entries.in_order(op, entries.from_entries(indices, values, sizes))
    total, starts = entries.merged(both, SUM_RUNS)
    if compatible(a._shape, b._shape):
        total._shape = merged(a._shape, b._shape)
    if (
        not is_tensor(threshold)
        and limit._shape == ()
        and limit._data is not None
        and limit._host() == 0
    ):
        return total
    limit = shapes.reshape(limit, planned(_scalar_sizes, shapes.size_setting(limit), length=0))
    terms = apply(SUM_RUNS, (constants.ones_like(values, dtypes.int64), starts))
    size = total._values if total.dtype.is_unsigned else arithmetic.abs(total._values)
    stays = ~((terms > 1) & (size < limit))
    return entries.with_entries(total, *moving.kept(total._indices, total._values, stays))


def _pairwise(
    op: str, choose: Callable[..., Tensor], sp_a: Any, sp_b: Any, name: Any
) -> SparseTensor:
    """``choose`` at each index that either stores. The other counts as zero there."""
    a, b = as_sparse(op, sp_a), as_sparse(op, sp_b)
    check_kind(op, common_dtype(op, a._values, b._values), REALS)
    sizes = planned(_common_sizes, op, sizes_of(a), sizes_of(b), length=a.shape.rank)
    both = joining.concat([checked_indices(op, a), checked_indices(op, b)], 0)
    indices, keys = entries.sorted_with_keys(both, integers(sizes, "The shape"))
    starts = apply(RUN_STARTS, (indices,))
    sides = (
        [a._values, constants.zeros_like(b._values)],
        [constants.zeros_like(a._values), b._values],
    )
    in_order = (apply(SORTED_VALUES, (joining.concat(side, 0), keys)) for side in sides)
    values = choose(*(apply(SUM_RUNS, (side, starts)) for side in in_order), name)
    result = entries.from_entries(gathering.gather(indices, starts), values, sizes)
    if compatible(a._shape, b._shape):
        result._shape = merged(a._shape, b._shape)
    return result


@composed_of(SORT_KEYS, SUM_RUNS, MAXIMUM)
def maximum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The larger of each pair of elements. It stores every index that either tensor does, in order.

    >>> a, b = tl.sparse.from_dense([-1, 0, 2]), tl.sparse.from_dense([0, 0, 5])
    >>> print(tl.sparse.maximum(a, b).values)
    tl.Tensor([0 5], shape=(2,), dtype=int32)
    """
    return _pairwise("sparse.maximum", logic.maximum, sp_a, sp_b, name)


@composed_of(SORT_KEYS, SUM_RUNS, MINIMUM)
def minimum(sp_a: Any, sp_b: Any, name: str | None = None) -> SparseTensor:
    """The smaller of each pair of elements. It stores every index that either tensor does, in order.

    >>> a, b = tl.sparse.from_dense([-1, 0, 2]), tl.sparse.from_dense([0, 0, 5])
    >>> print(tl.sparse.minimum(a, b).values)
    tl.Tensor([-1  2], shape=(2,), dtype=int32)
    """
    return _pairwise("sparse.minimum", logic.minimum, sp_a, sp_b, name)


def _leading_axes(sizes: Sizes) -> Any:
    if len(sizes) < 2:
        raise invalid(
            f"sparse.softmax works on rows, and got shape {sizes}. "
            "Add an axis with tl.sparse.expand_dims(s, 0)."
        )
    return range(len(sizes) - 1)


@composed_of(SORT_KEYS, MAX_RUNS, SUM_RUNS)
def softmax(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The softmax of each row's stored values, in order. What is not stored takes no part.

    >>> print(tl.sparse.to_dense(tl.sparse.softmax(tl.sparse.from_dense([[3.0, 0.0, 3.0]]))))
    tl.Tensor([[0.5 0.  0.5]], shape=(1, 3), dtype=float32)
    """
    op = "sparse.softmax"
    sparse = entries.in_order(op, as_sparse(op, sp_input))
    check_kind(op, sparse.dtype, FLOATS)
    rank = sparse.shape.rank
    leading = as_tensor(planned(_leading_axes, sizes_of(sparse), length=rank and rank - 1))
    starts = apply(RUN_STARTS, (gathering.gather(sparse._indices, leading, axis=1),))

    def over_its_row(merge: Op, values: Tensor) -> Tensor:
        return entries.to_each_entry(apply(merge, (values, starts)), values, starts)

    largest = over_its_row(MAX_RUNS, constants.stop_gradient(sparse._values))
    weights = functions.exp(sparse._values - largest)
    return sparse.with_values(arithmetic.divide(weights, over_its_row(SUM_RUNS, weights), name))


@composed_of()
def map_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> SparseTensor:
    """``op(*args, **kwargs)`` on the stored values of the sparse arguments; the rest stays zero.

    If several arguments are sparse, they must have the same shape and indices.

    >>> print(tl.sparse.to_dense(tl.sparse.map_values(tl.add, tl.sparse.from_dense([5, 0, 7]), 1)))
    tl.Tensor([6 0 8], shape=(3,), dtype=int32)
    """
    found: list[SparseTensor] = []

    def stored(value: Any) -> Any:
        if not isinstance(value, SparseTensor):
            return value
        found.append(value)
        return value._values

    args, kwargs = nest.mapped(stored, (args, kwargs))
    if not found:
        raise ValueError(
            "sparse.map_values got no SparseTensor. Write tl.sparse.map_values(function, s)."
        )
    result, indices = found[0], checked_indices(CHECK_SAME.name, found[0])
    for other in found[1:]:
        if other._known is not found[0]._known:
            sizes = apply(CHECK_SAME, (result._sizes, other._sizes), None, {"what": "shapes"})
            indices = apply(CHECK_SAME, (indices, other._indices), None, {"what": "indices"})
            result = result._with_components(indices, result._values, sizes)
    return result.with_values(op(*args, **kwargs))
