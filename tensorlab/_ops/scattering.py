"""Putting values at the places that a tensor of indices names."""

from typing import Any

from tensorlab._core.convert import convert, convert_all
from tensorlab._core.errors import invalid, invalid_dtype, public
from tensorlab._core.op import Gradient, Op, Spec, apply
from tensorlab._core.operand import Operand
from tensorlab._core.rules import ANYTHING, NUMBERS, REALS, check_kind, checked_sizes, common_dtype
from tensorlab._core.settings import integer, integers
from tensorlab._core.shape import Shape, compatible
from tensorlab._core.tensor import Tensor
from tensorlab._kernels import Launcher
from tensorlab._kernels.cpu import scattering as kernels
from tensorlab._ops import constants, gathering, logic, shapes


def _check_updates(
    op: str, shape: Shape, indices: Tensor, updates: Tensor, batch_dims: int = 0
) -> None:
    gathering.check_indices(op, indices)
    picks = indices._shape
    if picks == ():
        raise invalid(f"{op} got a scalar for indices. Give a list of coordinates, as in [[0]].")
    if shape is None or picks is None or picks[-1] is None:
        return
    if batch_dims + picks[-1] > len(shape):
        raise invalid(
            f"{op} got {picks[-1]} coordinates in each index, for shape {shape}. "
            "Give at most one for each axis."
        )
    wanted = (*picks[:-1], *shape[batch_dims + picks[-1] :])
    if not compatible(wanted, updates._shape):
        raise invalid(
            f"{op} needs updates of shape {wanted} for indices of shape {picks} into shape {shape}, "
            f"and got {updates._shape}.\nGive one element or slice for each index; updates do not "
            "broadcast."
        )


def _check_index_list(op: str, shape: Shape, indices: Tensor, updates: Tensor) -> None:
    """What TensorFlow asks of a user's scatter, though gradients go beyond it."""
    if indices.ndim == 1:
        raise invalid(
            f"{op} got indices of shape {indices.shape}, and needs a list of coordinates for each "
            "update. For positions on the first axis, write [[0], [2]] or indices[:, None]."
        )
    counts = indices.shape.num_elements(), updates.shape.num_elements()
    empty_target = isinstance(shape, tuple) and 0 in shape
    if None not in counts and any(counts) and (0 in counts or empty_target):
        raise invalid(
            f"{op} got indices of shape {indices.shape} and updates of shape {updates.shape}, for "
            f"shape {shape}. If one of the three is empty, indices and updates must both be."
        )


def _scatter_nd_rule(
    indices: Tensor, updates: Tensor, sizes: Shape, batch_dims: int, skip_bad: bool
) -> Spec:
    _check_updates("scatter_nd", checked_sizes("scatter_nd", sizes), indices, updates, batch_dims)
    return sizes, updates._dtype


def _scatter_nd_gradient(
    grad: Tensor, out: Tensor, indices: Tensor, updates: Tensor, sizes: Any, **settings: Any
) -> Tensor:
    return gathering.picked(grad, indices, **settings)


SCATTER_ND = Op(
    "scatter_nd", "ScatterNd", _scatter_nd_rule, kernels.scatter_nd, (None, _scatter_nd_gradient)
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


@public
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


def _into_tensor(
    how: str, kinds: str, cpu: Launcher, of_tensor: Gradient, of_updates: Gradient, moves: Any = ()
) -> Op:
    name = f"tensor_scatter_nd_{how}"

    def rule(x: Tensor, indices: Tensor, updates: Tensor, skip_bad: bool) -> Spec:
        check_kind(name, common_dtype(name, x, updates), kinds)
        _check_updates(name, x._shape, indices, updates)
        return x._shape, x._dtype

    node = f"TensorScatter{how.capitalize()}"
    return Op(name, node, rule, cpu, (of_tensor, None, of_updates), moves)


def _unchanged(grad: Tensor, *_: Any, **__: Any) -> Tensor:
    return grad


def _at_indices(
    grad: Tensor, out: Tensor, x: Tensor, indices: Tensor, updates: Tensor, skip_bad: bool
) -> Tensor:
    return gathering.picked(grad, indices, 0, skip_bad)


def _elsewhere(
    grad: Tensor, out: Tensor, x: Tensor, indices: Tensor, updates: Tensor, skip_bad: bool
) -> Tensor:
    cleared = constants.zeros_like(updates)
    return apply(UPDATE, (grad, indices, cleared), None, {"skip_bad": skip_bad})


def _shared_by_winners(
    grad: Tensor, out: Tensor, x: Tensor, indices: Tensor, updates: Tensor, skip_bad: bool
) -> tuple[Tensor, Tensor]:
    """The gradients of the tensor and the updates of a maximum or minimum. Ties share equally."""
    kept = constants.cast(logic.equal(x, out), x._dtype)
    taken = logic.equal(updates, gathering.picked(out, indices, 0, skip_bad))
    taken = constants.cast(taken, x._dtype)
    share = grad / (kept + spread(indices, taken, shapes.sizes_of(x), 0, skip_bad))
    return share * kept, gathering.picked(share, indices, 0, skip_bad) * taken


_TO_WINNERS = (
    lambda *tensors, **settings: _shared_by_winners(*tensors, **settings)[0],
    lambda *tensors, **settings: _shared_by_winners(*tensors, **settings)[1],
)
UPDATE = _into_tensor("update", ANYTHING, kernels.scatter_update, _elsewhere, _at_indices, (0, 2))
ADD = _into_tensor("add", NUMBERS, kernels.scatter_add, _unchanged, _at_indices)
SUB = _into_tensor(
    "sub",
    NUMBERS,
    kernels.scatter_sub,
    _unchanged,
    lambda *tensors, **settings: -_at_indices(*tensors, **settings),
)
MAX = _into_tensor("max", REALS, kernels.scatter_max, *_TO_WINNERS)
MIN = _into_tensor("min", REALS, kernels.scatter_min, *_TO_WINNERS)


def _scatter(
    op: Op, tensor: Any, indices: Any, updates: Any, policy: str, name: str | None
) -> Tensor:
    (x, values), picks = convert_all([tensor, updates]), convert(indices)
    _check_index_list(op.name, x._shape, picks, values)
    return apply(op, (x, picks, values), name, {"skip_bad": gathering.skips_bad(op.name, policy)})


@public
def tensor_scatter_nd_update(
    tensor: Any, indices: Any, updates: Any, name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` with the updates written at their coordinates. Of repeats, the last wins.

    >>> print(tl.tensor_scatter_nd_update([1, 2, 3], [[0], [2]], [10, 30]))
    tl.Tensor([10  2 30], shape=(3,), dtype=int32)
    """
    return _scatter(UPDATE, tensor, indices, updates, "", name)


@public
def tensor_scatter_nd_add(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` with each update added at its coordinates.

    >>> print(tl.tensor_scatter_nd_add([5, 5, 5], [[0], [2], [0]], [1, 7, 2]))
    tl.Tensor([ 8  5 12], shape=(3,), dtype=int32)
    """
    return _scatter(ADD, tensor, indices, updates, bad_indices_policy, name)


@public
def tensor_scatter_nd_sub(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` with each update subtracted at its coordinates.

    >>> print(tl.tensor_scatter_nd_sub([5, 5, 5], [[0], [2], [0]], [1, 7, 2]))
    tl.Tensor([ 2  5 -2], shape=(3,), dtype=int32)
    """
    return _scatter(SUB, tensor, indices, updates, bad_indices_policy, name)


@public
def tensor_scatter_nd_max(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` in which each update replaces a smaller value at its coordinates.

    >>> print(tl.tensor_scatter_nd_max([5, 5, 5], [[0], [2], [0]], [1, 7, 2]))
    tl.Tensor([5 5 7], shape=(3,), dtype=int32)
    """
    return _scatter(MAX, tensor, indices, updates, bad_indices_policy, name)


@public
def tensor_scatter_nd_min(
    tensor: Any, indices: Any, updates: Any, bad_indices_policy: str = "", name: str | None = None
) -> Tensor:
    """A copy of ``tensor`` in which each update replaces a larger value at its coordinates.

    >>> print(tl.tensor_scatter_nd_min([5, 5, 5], [[0], [2], [0]], [1, 7, 2]))
    tl.Tensor([1 5 5], shape=(3,), dtype=int32)
    """
    return _scatter(MIN, tensor, indices, updates, bad_indices_policy, name)


def _segment_sum_rule(data: Tensor, ids: Tensor, count: int | None) -> Spec:
    op = "unsorted_segment_sum"
    check_kind(op, data._dtype, NUMBERS)
    gathering.check_indices(op, ids, "segment_ids")
    if count is not None and count < 0:
        raise invalid(f"{op} got num_segments={count}. Give one more than the largest id.")
    if data._shape is None or ids._shape is None:
        return None, data._dtype
    if not compatible(data._shape[: ids.ndim], ids._shape):
        raise invalid(
            f"{op} got data of shape {data._shape}, which does not start with the shape of "
            f"segment_ids, {ids._shape}. Give one id for each row."
        )
    return checked_sizes(op, (count, *data._shape[ids.ndim :])), data._dtype


def _segment_sum_gradient(
    grad: Tensor, out: Tensor, data: Tensor, ids: Tensor, count: Any
) -> Tensor:
    return gathering.picked(grad, shapes.expand_dims(ids, -1), skip_bad=True)


SEGMENT_SUM = Op(
    "unsorted_segment_sum",
    "UnsortedSegmentSum",
    _segment_sum_rule,
    kernels.segment_sum,
    (_segment_sum_gradient, None),
)


@public
def unsorted_segment_sum(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """Row ``s`` of the result sums the rows of ``data`` whose id is ``s``. Negative ids are left out.

    >>> print(tl.math.unsorted_segment_sum([1, 2, 3, 4], [2, 0, 2, -1], num_segments=3))
    tl.Tensor([2 0 4], shape=(3,), dtype=int32)
    """
    count = integer(num_segments, "unsorted_segment_sum's num_segments")
    return apply(SEGMENT_SUM, (convert(data), convert(segment_ids)), name, {"count": count})
