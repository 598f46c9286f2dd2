"""Picking elements or slices by a tensor of indices."""

from typing import Any

from tensorlab._core.errors import invalid
from tensorlab._core.op import applies
from tensorlab._core.shape import TensorShape
from tensorlab._primitives.gathering import GATHER, GATHER_ND
from tensorlab._tensor.settings import fixed_integer, integer
from tensorlab._tensor.tensor import Tensor, apply, convert


def skips_bad(op: str, bad_indices_policy: str | None) -> bool:
    """Whether an index out of range is passed over, rather than an error."""
    if bad_indices_policy not in (None, "", "DEFAULT", "ERROR", "IGNORE"):
        raise invalid(
            f"{op} got bad_indices_policy={bad_indices_policy!r}. "
            'Use "ERROR", which is the default, or "IGNORE".'
        )
    return bad_indices_policy == "IGNORE"


@applies(GATHER)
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


@applies(GATHER_ND)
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
