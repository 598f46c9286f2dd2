"""Reducing a sparse tensor's axes, by merging the entries that then share an index."""

from typing import Any

from tensorlab._core.op import Op, SymbolicSetting, composed_of
from tensorlab._core.rules import NUMBERS, REALS, check_kind, checked_axis
from tensorlab._kernels import Sizes
from tensorlab._ops import constants, gathering, logic
from tensorlab._ops.sparse import entries
from tensorlab._ops.sparse.sizes import as_tensor, planned
from tensorlab._ops.sparse.tensor import as_sparse, checked_indices, sizes_of
from tensorlab._primitives.sparse.entries import TO_DENSE
from tensorlab._primitives.sparse.sorting import MAX_RUNS, SORT_KEYS, SUM_RUNS
from tensorlab._tensor.settings import integers
from tensorlab._tensor.tensor import apply


def _survives(op: str, sizes: Sizes, axes: Any) -> list[bool]:
    gone = range(len(sizes)) if axes is ... else {checked_axis(op, axis, sizes) for axis in axes}
    return [axis not in gone for axis in range(len(sizes))]


def _surviving_axes(op: str, sizes: Sizes, axes: Any) -> Any:
    return [axis for axis, stays in enumerate(_survives(op, sizes, axes)) if stays]


def _reduced_sizes(op: str, sizes: Sizes, axes: Any, keepdims: bool) -> Any:
    pairs = zip(sizes, _survives(op, sizes, axes), strict=True)
    return [size if stays else 1 for size, stays in pairs if stays or keepdims]


def _reduce(
    op: str, merge: Op, sp_input: Any, axis: Any, keepdims: Any, as_entries: bool, name: str | None
) -> Any:
    """Forget the reduced coordinates. Entries that then share an index are merged."""
    sparse = as_sparse(op, sp_input)
    check_kind(op, sparse.dtype, NUMBERS if merge is SUM_RUNS else REALS)
    axes = ... if axis is None else integers(axis, f"{op}'s axis", or_scalar=True)
    given, rank = (op, sizes_of(sparse), axes), sparse.shape.rank
    if not keepdims:
        countable = sparse._shape is not None and type(axes) is not SymbolicSetting
        rank = len(_surviving_axes(op, sparse._shape, axes)) if countable else None
    sizes = planned(_reduced_sizes, *given, bool(keepdims), length=rank)
    indices = checked_indices(op, sparse)
    if keepdims:
        indices = logic.minimum(indices, as_tensor(sizes) - 1)
    else:
        columns = as_tensor(planned(_surviving_axes, *given, length=rank))
        indices = gathering.gather(indices, columns, axis=1)
    flattened = entries.in_order(op, entries.from_entries(indices, sparse._values, sizes))
    result, _ = entries.merged(flattened, merge, name if as_entries else None)
    if as_entries:
        return result
    inputs = result._indices, result._values, constants.zero(sparse.dtype)
    return apply(TO_DENSE, inputs, name, {"sizes": sizes_of(result)})


@composed_of(SORT_KEYS, SUM_RUNS, TO_DENSE)
def reduce_sum(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The sum over ``axis``, as ``tl.reduce_sum`` gives it. It is dense unless ``output_is_sparse``.

    >>> print(tl.sparse.reduce_sum(tl.sparse.from_dense([[1, 0, 2], [0, 0, 0]]), axis=1))
    tl.Tensor([3 0], shape=(2,), dtype=int32)
    """
    op = "sparse.reduce_sum"
    return _reduce(op, SUM_RUNS, sp_input, axis, keepdims, output_is_sparse, name)


@composed_of(SORT_KEYS, MAX_RUNS, TO_DENSE)
def reduce_max(
    sp_input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    output_is_sparse: bool = False,
    name: str | None = None,
) -> Any:
    """The largest stored value over ``axis``, or zero where there is none.

    The zeros that are left out do not compete, so this can differ from ``tl.reduce_max``.

    >>> print(tl.sparse.reduce_max(tl.sparse.from_dense([[-7, 0, -2], [0, 0, 0]]), axis=1))
    tl.Tensor([-2  0], shape=(2,), dtype=int32)
    """
    op = "sparse.reduce_max"
    return _reduce(op, MAX_RUNS, sp_input, axis, keepdims, output_is_sparse, name)
