"""The primitive ops on a list of entries: check it, sort it, merge its repeats, lay it out densely."""

from collections.abc import Callable
from functools import cache
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.errors import invalid
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import checked_sizes, common_dtype
from tensorlab._core.settings import Late, integers
from tensorlab._core.shape import Shape, compatible, is_known
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import sorting
from tensorlab._kernels.cpu import sparse as kernels
from tensorlab._ops import constants, gathering, reductions, scans, scattering, sequences, shapes
from tensorlab._ops.sparse.tensor import SparseTensor, assemble, parts_misfit

INSIDE = "inside"  # In a sparse tensor's `_known`: its indices have been found inside its shape.


def sizes_of(sparse: SparseTensor) -> Any:
    """The dense shape, as a setting."""
    return sparse._shape if is_known(sparse._shape) else integers(sparse._sizes, "dense_shape")


def entry_count(indices: Tensor) -> int | None:
    return indices._shape[0] if indices._shape else None


def check_parts(op: str, indices: Tensor, values: Shape, sizes: Shape) -> None:
    """A graph may be fed parts that do not fit, so rules look again."""
    if misfit := parts_misfit(indices._shape, values, None if sizes is None else (len(sizes),)):
        raise invalid(f"{op} {misfit}")
    if any(size is not None and size < 0 for size in sizes or ()):
        raise invalid(f"{op} got dense_shape {list(sizes)}. A size cannot be negative.")


@cache
def _check(op: str) -> Op:
    def rule(indices: Tensor, values: Tensor, sizes: Shape, ordered: bool) -> Spec:
        check_parts(op, indices, values._shape, sizes)
        return indices._shape or (None, None), dtypes.int64

    return Op(op, "CheckIndices", rule, kernels.check_entries)


def is_eager(sparse: SparseTensor) -> bool:
    return not (
        context.graph is not None
        or sparse._indices._data is None
        or sparse._values._data is None
        or sparse._sizes._data is None
    )


def checked_indices(op: str, sparse: SparseTensor, ordered: bool = False) -> Tensor:
    """The indices, once they are known to lie inside the shape. Errors name ``op``."""
    eager = is_eager(sparse)
    if eager and not ordered and INSIDE in sparse._known:
        return sparse._indices
    settings = {"sizes": sizes_of(sparse), "ordered": ordered}
    indices = apply(_check(op), (sparse._indices, sparse._values), None, settings)
    if eager:
        sparse._known[INSIDE] = True
    return indices


def _planned_rule(plan: Any, arguments: Any, length: int | None) -> Spec:
    return (length,), dtypes.int64


PLAN = Op("sparse", "SparseShape", _planned_rule, kernels.planned)


def planned(plan: Callable[..., Any], *arguments: Any, length: int | None = None) -> Any:
    """The integers that ``plan`` makes of some settings: now, or as a tensor if any comes late."""
    if any(type(argument) is Late for argument in arguments):
        return apply(PLAN, (), None, {"plan": plan, "arguments": arguments, "length": length})
    return tuple(plan(*arguments))


def as_tensor(numbers: Any) -> Tensor:
    return constants.convert_to_tensor(numbers, dtypes.int64)


def with_entries(sparse: SparseTensor, indices: Tensor, values: Tensor) -> SparseTensor:
    """Other entries in the same shape, which they are known to lie inside."""
    return assemble(indices, values, sparse._sizes, sparse._shape, {INSIDE: True})


def from_entries(indices: Tensor, values: Tensor, sizes: Any) -> SparseTensor:
    """Entries in a shape from ``planned``, which they are known to lie inside."""
    result = SparseTensor(indices, values, sizes)
    result._known[INSIDE] = True
    return result


def _sort_keys_rule(indices: Tensor, sizes: Shape) -> Spec:
    check_parts("reorder", indices, None, sizes)
    return (None,), dtypes.int64


def _sorted_rule(entries: Tensor, keys: Tensor, **_: Any) -> Spec:
    if keys._shape != (0,) and not compatible(keys._shape, (entry_count(entries),)):
        raise invalid(f"reorder has {keys._shape[0]} entries, and was fed shape {entries._shape}.")
    return entries._shape, entries._dtype


def _unsorted(grad: Tensor, out: Tensor, values: Tensor, keys: Tensor) -> Tensor:
    positions = sequences.range(shapes.size(values, dtypes.int64))
    origins = shapes.expand_dims(apply(SORTED_VALUES, (positions, keys)), 1)
    return scattering.spread(origins, grad, shapes.sizes_of(values))


# _kernels/sort_keys.py says what a key holds.
SORT_KEYS = Op("reorder", "SortKeys", _sort_keys_rule, sorting.sort_keys)
SORTED_INDICES = Op("reorder", "SparseReorder", _sorted_rule, sorting.sorted_indices)
SORTED_VALUES = Op(
    "reorder", "SparseReorder", _sorted_rule, sorting.sorted_values, (_unsorted, None), moves=(0,)
)


def sorted_with_keys(indices: Tensor, sizes: Any) -> tuple[Tensor, Tensor]:
    """Checked indices in order, and the keys by which ``SORTED_VALUES`` makes values follow."""
    keys = apply(SORT_KEYS, (indices,), None, {"sizes": sizes})
    return apply(SORTED_INDICES, (indices, keys), None, {"sizes": sizes}), keys


def in_order(op: str, sparse: SparseTensor, name: str | None = None) -> SparseTensor:
    indices, keys = sorted_with_keys(checked_indices(op, sparse), sizes_of(sparse))
    return with_entries(sparse, indices, apply(SORTED_VALUES, (sparse._values, keys), name))


def _runs_rule(values: Tensor, starts: Tensor) -> Spec:
    return (entry_count(starts),), values._dtype


def _to_each_entry(per_run: Tensor, values: Tensor, starts: Tensor) -> Tensor:
    ones = constants.ones_like(starts)
    marks = scattering.spread(shapes.expand_dims(starts, 1), ones, shapes.sizes_of(values))
    return gathering.gather(per_run, scans.cumsum(marks) - 1)


def _to_the_largest(grad: Tensor, out: Tensor, values: Tensor, starts: Tensor) -> Tensor:
    """Entries that tie share the gradient equally."""
    beaten = constants.cast(values < _to_each_entry(out, values, starts), values._dtype)
    shares = grad / apply(SUM_RUNS, (1 - beaten, starts))
    return (1 - beaten) * _to_each_entry(shares, values, starts)


def _run_starts_rule(indices: Tensor) -> Spec:
    return (None,), dtypes.int64


RUN_STARTS = Op("coalesce", "RunStarts", _run_starts_rule, kernels.run_starts)
SUM_RUNS = Op(
    "coalesce",
    "SegmentSum",
    _runs_rule,
    kernels.sum_runs,
    (lambda grad, out, values, starts: _to_each_entry(grad, values, starts), None),
)
MAX_RUNS = Op("coalesce", "SegmentMax", _runs_rule, kernels.max_runs, (_to_the_largest, None))


def merged(
    ordered: SparseTensor, merge: Op, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """Each run of equal indices as one entry, and where each run began."""
    starts = apply(RUN_STARTS, (ordered._indices,))
    values = apply(merge, (ordered._values, starts), name)
    return with_entries(ordered, gathering.gather(ordered._indices, starts), values), starts


def _to_dense_rule(indices: Tensor, values: Tensor, default: Tensor, sizes: Shape) -> Spec:
    op = "sparse.to_dense"
    check_parts(op, indices, values._shape, sizes)
    if default._shape:
        raise invalid(f"{op} got a default_value of shape {default._shape}. Give one scalar.")
    return checked_sizes(op, sizes), common_dtype(op, values, default)


def _at_entries(grad: Tensor, out: Tensor, indices: Tensor, *_: Tensor, sizes: Any) -> Tensor:
    # The extra axis lets a scalar be picked from too.
    return shapes.reshape(gathering.picked(shapes.expand_dims(grad, -1), indices), [-1])


def _elsewhere(grad: Tensor, out: Tensor, indices: Tensor, *_: Tensor, sizes: Any) -> Tensor:
    stored = _at_entries(grad, out, indices, sizes=sizes)
    return reductions.reduce_sum(grad) - reductions.reduce_sum(stored)


TO_DENSE = Op(
    "sparse.to_dense",
    "SparseToDense",
    _to_dense_rule,
    kernels.to_dense,
    (None, _at_entries, _elsewhere),
    moves=(1, 2),
)
