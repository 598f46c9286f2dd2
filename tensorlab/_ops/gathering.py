"""Picking elements or slices by a tensor of indices."""

from functools import lru_cache
from typing import Any

from tensorlab._core.convert import convert
from tensorlab._core.errors import invalid, invalid_dtype, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import checked_axis, checked_sizes
from tensorlab._core.settings import fixed_integer, integer
from tensorlab._core.shape import Shape, TensorShape, compatible, merged
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import gathering as kernels
from tensorlab._kernels.cpu import scattering as scatter_kernels
from tensorlab._ops import scattering, shapes

_INDEX_DTYPES = ("int32", "int64", "int16")


def check_indices(op: str, indices: Tensor, argument: str = "indices") -> None:
    if indices._dtype._name not in _INDEX_DTYPES:
        remedy = (
            "To pick by a mask, use tl.boolean_mask."
            if indices._dtype.is_bool
            else f"Convert them with tl.cast({argument}, tl.int32)."
        )
        raise invalid_dtype(
            f"{op} takes int32 or int64 {argument}, and got {indices._dtype.name}. {remedy}"
        )


def skips_bad(op: str, bad_indices_policy: str | None) -> bool:
    """Whether an index out of range is passed over, rather than an error."""
    if bad_indices_policy not in (None, "", "DEFAULT", "ERROR", "IGNORE"):
        raise invalid(
            f"{op} got bad_indices_policy={bad_indices_policy!r}. "
            'Use "ERROR", which is the default, or "IGNORE".'
        )
    return bad_indices_policy == "IGNORE"


def _shared_batch(op: str, params: Shape, indices: Shape, batch_dims: int) -> Shape:
    if not compatible(params[:batch_dims], indices[:batch_dims]):
        raise invalid(
            f"{op} got params of shape {params} and indices of shape {indices}. With "
            f"batch_dims={batch_dims}, both must start with the same {batch_dims} size(s)."
        )
    return merged(params[:batch_dims], indices[:batch_dims])


@lru_cache(maxsize=1024)
def _gathered_shape(source: Shape, picks: Shape, axis: int | None, batch_dims: int) -> Shape:
    if source is not None and axis is not None:
        axis = checked_axis("gather", axis, source)
    if source is None or picks is None:
        return None
    batch = batch_dims + len(picks) * (batch_dims < 0)
    if not 0 <= batch <= min(len(picks), len(source) if axis is None else axis):
        raise invalid(
            f"gather got batch_dims={batch_dims} with axis {axis}, params of shape {source} and "
            f"indices of shape {picks}. Both must have the batch axes, and axis must follow them."
        )
    if axis is None:
        return (None,) * (len(source) + len(picks) - 1 - batch)
    leading = _shared_batch("gather", source, picks, batch) if batch else ()
    return (*leading, *source[batch:axis], *picks[batch:], *source[axis + 1 :])


def _gather_rule(params: Tensor, indices: Tensor, axis: int | None, batch_dims: int) -> Spec:
    check_indices("gather", indices)
    return _gathered_shape(params._shape, indices._shape, axis, batch_dims), params._dtype


def _ungather_rule(rows: Tensor, indices: Tensor, sizes: Shape, **settings: Any) -> Spec:
    wanted = _gathered_shape(checked_sizes("gather", sizes), indices._shape, **settings)
    if not compatible(wanted, rows._shape):
        raise invalid(f"gather gave shape {wanted}, and its gradient has shape {rows._shape}.")
    return sizes, rows._dtype


def _gather_gradient(
    grad: Tensor, out: Tensor, params: Tensor, indices: Tensor, **settings: Any
) -> Tensor:
    sizes = shapes.size_setting(params)
    return apply(UNGATHER, (grad, indices), None, {"sizes": sizes, **settings})


def _ungather_gradient(
    grad: Tensor, out: Tensor, rows: Tensor, indices: Tensor, sizes: Any, **settings: Any
) -> Tensor:
    return apply(GATHER, (grad, indices), None, settings)


GATHER = Op(
    "gather", "GatherV2", _gather_rule, kernels.gather, (_gather_gradient, None), moves=(0,)
)
UNGATHER = Op(
    "ungather",
    "UnsortedSegmentSum",
    _ungather_rule,
    scatter_kernels.ungather,
    (_ungather_gradient, None),
)


@public
def gather(
    params: Any,
    indices: Any,
    validate_indices: bool | None = None,
    axis: Any = None,
    batch_dims: int = 0,
    name: str | None = None,
) -> Tensor:
    """The slices of ``params`` at ``indices`` along ``axis``, which the indices' axes replace.

    The first ``batch_dims`` axes of both are a batch, in which each item has its own indices.
    ``axis`` defaults to the first after them. Indices are always checked, and cannot be negative.

    >>> print(tl.gather([10, 20, 30], [2, 0, 2]))
    tl.Tensor([30 10 30], shape=(3,), dtype=int32)
    >>> print(tl.gather([[1, 2], [3, 4]], [1, 0], batch_dims=1))
    tl.Tensor([2 3], shape=(2,), dtype=int32)
    """
    batch_dims = fixed_integer(batch_dims, "gather's batch_dims")
    axis = batch_dims if axis is None else integer(axis, "gather's axis")
    # No batch axis can come before axis 0, and TensorFlow then takes it that there are none.
    settings = {"axis": axis, "batch_dims": 0 if axis == 0 else batch_dims}
    return apply(GATHER, (convert(params), convert(indices)), name, settings)


def _gather_nd_rule(params: Tensor, indices: Tensor, batch_dims: int, skip_bad: bool) -> Spec:
    check_indices("gather_nd", indices)
    source, picks = params._shape, indices._shape
    if any(shape is not None and len(shape) <= batch_dims for shape in (source, picks)):
        raise invalid(
            f"gather_nd got params of shape {params.shape} and indices of shape {indices.shape}. "
            f"Both need at least {batch_dims + 1} axis; the last of indices holds coordinates."
        )
    if source is None or picks is None or picks[-1] is None:
        return None, params._dtype
    if batch_dims + picks[-1] > len(source):
        raise invalid(
            f"gather_nd got {picks[-1]} coordinates in each index, for shape {source[batch_dims:]}. "
            "Give at most one for each axis; to pick several rows, use tl.gather."
        )
    leading = _shared_batch("gather_nd", source, picks, batch_dims)
    return (*leading, *picks[batch_dims:-1], *source[batch_dims + picks[-1] :]), params._dtype


def _gather_nd_gradient(
    grad: Tensor, out: Tensor, params: Tensor, indices: Tensor, **settings: Any
) -> Tensor:
    return scattering.spread(indices, grad, shapes.sizes_of(params), **settings)


GATHER_ND = Op(
    "gather_nd",
    "GatherNd",
    _gather_nd_rule,
    kernels.gather_nd,
    (_gather_nd_gradient, None),
    moves=(0,),
)


def picked(
    params: Tensor,
    indices: Tensor,
    batch_dims: int = 0,
    skip_bad: bool = False,
    name: str | None = None,
) -> Tensor:
    """``gather_nd`` on tensors, empty ones included."""
    settings = {"batch_dims": batch_dims, "skip_bad": skip_bad}
    return apply(GATHER_ND, (params, indices), name, settings)


@public
def gather_nd(
    params: Any,
    indices: Any,
    batch_dims: int = 0,
    name: str | None = None,
    bad_indices_policy: str = "",
) -> Tensor:
    """The elements or slices of ``params`` whose coordinates lie along the last axis of ``indices``.

    With ``bad_indices_policy="IGNORE"``, coordinates out of range give zeros and no error.

    >>> print(tl.gather_nd([[1, 2], [3, 4]], [[0, 1], [1, 0]]))
    tl.Tensor([2 3], shape=(2,), dtype=int32)
    """
    x, picks = convert(params), convert(indices)
    batch_dims = fixed_integer(batch_dims, "gather_nd's batch_dims")
    ranks = [each.ndim for each in (x, picks) if each.ndim is not None]
    if batch_dims and not 0 < batch_dims < min(ranks, default=batch_dims + 1):
        raise ValueError(
            f"gather_nd got batch_dims={batch_dims} for params of shape {x.shape} and indices of "
            f"shape {picks.shape}. Use a count from 0 that is below both ranks."
        )
    if 0 in (x._shape or ()) and TensorShape(picks._shape)[:-1].num_elements():
        raise invalid(
            f"gather_nd cannot pick from params of shape {x.shape}, which is empty. "
            "Pass empty indices too."
        )
    return picked(x, picks, batch_dims, skips_bad("gather_nd", bad_indices_policy), name)
