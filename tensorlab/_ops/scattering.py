"""Putting values at the places that a tensor of indices names."""

from typing import Any

from tensorlab._core.errors import invalid, invalid_dtype
from tensorlab._core.op import Op, applies
from tensorlab._core.operand import Operand
from tensorlab._core.shape import Shape
from tensorlab._ops import gathering
from tensorlab._primitives.scattering import (
    SCATTER_ADD,
    SCATTER_MAX,
    SCATTER_MIN,
    SCATTER_ND,
    SCATTER_SUB,
    SCATTER_UPDATE,
    SEGMENT_SUM,
)
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.settings import integer, integers
from tensorlab._tensor.tensor import Tensor, apply, convert


def _check_index_list(op: str, shape: Shape, indices: Tensor, updates: Tensor) -> None:
    """What TensorFlow asks of a user's scatter, though gradients go beyond it."""
    if indices.ndim == 1:
        raise invalid(
            f"{op} got indices of shape {indices.shape}, and needs a list of coordinates for each "
            "update. For positions on the first axis, write [[0], [2]] or indices[:, None]."
        )
    empty_target = isinstance(shape, tuple) and 0 in shape
    if not empty_target and 0 not in (*(indices._shape or ()), *(updates._shape or ())):
        return
    counts = indices.shape.num_elements(), updates.shape.num_elements()
    if None not in counts and any(counts) and (0 in counts or empty_target):
        raise invalid(
            f"{op} got indices of shape {indices.shape} and updates of shape {updates.shape}, for "
            f"shape {shape}. If one of the three is empty, indices and updates must both be."
        )


def spread(
    indices: Tensor,
    updates: Tensor,
    shape: Any,
    batch_dims: int = 0,
    skip_bad: bool = False,
    name: str | None = None,
) -> Tensor:
    """``scatter_nd`` on tensors, for any indices that ``gather_nd`` takes."""
    sizes = integers(shape, "scatter_nd's shape")
    settings = {"sizes": sizes, "batch_dims": batch_dims, "skip_bad": skip_bad}
    return apply(SCATTER_ND, (indices, updates), name, settings)


@applies(SCATTER_ND)
def scatter_nd(
    indices: Any, updates: Any, shape: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """Zeros of shape ``shape``, with each update added at its coordinates. Repeats add up.

    With ``bad_indices_policy="IGNORE"``, updates out of range are dropped and are no error.

    >>> print(tl.scatter_nd([[1], [3], [1]], [10, 20, 5], shape=[4]))
    tl.Tensor([ 0 15  0 20], shape=(4,), dtype=int32)
    """
    picks, values, sizes = convert(indices), convert(updates), integers(shape, "scatter_nd's shape")
    if isinstance(indices, Operand) and isinstance(shape, Operand) and shape._dtype != picks._dtype:
        raise invalid_dtype(
            f"scatter_nd got {picks._dtype.name} indices and an {shape._dtype.name} shape, which "
            "must share a dtype. Use tl.cast, or tl.shape(x, out_type=indices.dtype)."
        )
    _check_index_list("scatter_nd", sizes, picks, values)
    skip_bad = gathering.skips_bad("scatter_nd", bad_indices_policy)
    return spread(picks, values, sizes, 0, skip_bad, name)


def _scatter(
    op: Op, tensor: Any, indices: Any, updates: Any, policy: str, name: str | None
) -> Tensor:
    (x, values), picks = convert_all([tensor, updates]), convert(indices)
    _check_index_list(op.name, x._shape, picks, values)
    return apply(op, (x, picks, values), name, {"skip_bad": gathering.skips_bad(op.name, policy)})


@applies(SCATTER_UPDATE)
def tensor_scatter_nd_update(
    tensor: Any, indices: Any, updates: Any, name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` with the updates written at their coordinates. Of repeats, the last wins.

    >>> print(tl.tensor_scatter_nd_update([1, 2, 3], [[0], [2]], [10, 30]))
    tl.Tensor([10  2 30], shape=(3,), dtype=int32)
    """
    return _scatter(SCATTER_UPDATE, tensor, indices, updates, "", name)


@applies(SCATTER_ADD)
def tensor_scatter_nd_add(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` with each update added at its coordinates.

    >>> print(tl.tensor_scatter_nd_add([5, 5, 5], [[0], [2], [0]], [1, 7, 2]))
    tl.Tensor([ 8  5 12], shape=(3,), dtype=int32)
    """
    return _scatter(SCATTER_ADD, tensor, indices, updates, bad_indices_policy, name)


@applies(SCATTER_SUB)
def tensor_scatter_nd_sub(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` with each update subtracted at its coordinates.

    >>> print(tl.tensor_scatter_nd_sub([5, 5, 5], [[0], [2], [0]], [1, 7, 2]))
    tl.Tensor([ 2  5 -2], shape=(3,), dtype=int32)
    """
    return _scatter(SCATTER_SUB, tensor, indices, updates, bad_indices_policy, name)


@applies(SCATTER_MAX)
def tensor_scatter_nd_max(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` in which each update replaces a smaller value at its coordinates.

    >>> print(tl.tensor_scatter_nd_max([5, 5, 5], [[0], [2], [0]], [1, 7, 2]))
    tl.Tensor([5 5 7], shape=(3,), dtype=int32)
    """
    return _scatter(SCATTER_MAX, tensor, indices, updates, bad_indices_policy, name)


@applies(SCATTER_MIN)
def tensor_scatter_nd_min(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` in which each update replaces a larger value at its coordinates.

    >>> print(tl.tensor_scatter_nd_min([5, 5, 5], [[0], [2], [0]], [1, 7, 2]))
    tl.Tensor([1 5 5], shape=(3,), dtype=int32)
    """
    return _scatter(SCATTER_MIN, tensor, indices, updates, bad_indices_policy, name)


@applies(SEGMENT_SUM)
def unsorted_segment_sum(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """Row ``s`` of the result sums the rows of ``data`` whose id is ``s``. Negative ids are left out.

    >>> print(tl.math.unsorted_segment_sum([1, 2, 3, 4], [2, 0, 2, -1], num_segments=3))
    tl.Tensor([2 0 4], shape=(3,), dtype=int32)
    """
    count = integer(num_segments, "unsorted_segment_sum's num_segments")
    return apply(SEGMENT_SUM, (convert(data), convert(segment_ids)), name, {"count": count})
