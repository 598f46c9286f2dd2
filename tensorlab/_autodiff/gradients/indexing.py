"""The gradients of gathers and scatters, each of which is the other."""

from collections.abc import Callable
from typing import Any

from tensorlab._autodiff.gradients.common import passed_on
from tensorlab._ops import constants, gathering, logic, scattering, shapes
from tensorlab._ops.repeating import row_of_each
from tensorlab._primitives.gathering import GATHER, GATHER_ND
from tensorlab._primitives.masking import MASK_ROWS
from tensorlab._primitives.repeating import REPEAT
from tensorlab._primitives.scattering import (
    SCATTER_ADD,
    SCATTER_MAX,
    SCATTER_MIN,
    SCATTER_ND,
    SCATTER_SUB,
    SCATTER_UPDATE,
    SEGMENT_SUM,
    UNGATHER,
)
from tensorlab._primitives.segments import SEGMENT_MAX, SEGMENT_MIN
from tensorlab._tensor.tensor import Tensor, apply, true_places


def _gather_gradient(
    grad: Tensor, out: Tensor, params: Tensor, indices: Tensor, **settings: Any
) -> Tensor:
    sizes = shapes.size_setting(params)
    return apply(UNGATHER, (grad, indices), None, {"sizes": sizes, **settings})


def _rows_gradient(sources: Callable[[Tensor], Tensor]) -> Callable[..., Tensor]:
    """For an op that is a gather of the rows that ``sources`` finds in its second input."""
    return lambda grad, out, x, y: _gather_gradient(grad, out, x, sources(y), axis=0, batch_dims=0)


def _ungather_gradient(
    grad: Tensor, out: Tensor, rows: Tensor, indices: Tensor, sizes: Any, **settings: Any
) -> Tensor:
    return apply(GATHER, (grad, indices), None, settings)


def _gather_nd_gradient(
    grad: Tensor, out: Tensor, params: Tensor, indices: Tensor, **settings: Any
) -> Tensor:
    return scattering.spread(indices, grad, shapes.sizes_of(params), **settings)


def _scatter_nd_gradient(
    grad: Tensor, out: Tensor, indices: Tensor, updates: Tensor, sizes: Any, **settings: Any
) -> Tensor:
    return gathering.picked(grad, indices, **settings)


def _at_indices(
    grad: Tensor, out: Tensor, x: Tensor, indices: Tensor, updates: Tensor, skip_bad: bool
) -> Tensor:
    return gathering.picked(grad, indices, 0, skip_bad)


def _elsewhere(
    grad: Tensor, out: Tensor, x: Tensor, indices: Tensor, updates: Tensor, skip_bad: bool
) -> Tensor:
    cleared = constants.zeros_like(updates)
    return apply(SCATTER_UPDATE, (grad, indices, cleared), None, {"skip_bad": skip_bad})


def _shared_by_winners(
    grad: Tensor, out: Tensor, x: Tensor, indices: Tensor, updates: Tensor, skip_bad: bool
) -> tuple[Tensor, None, Tensor]:
    """The gradients of the tensor and the updates of a maximum or minimum. Ties share equally."""
    kept = constants.cast(logic.equal(x, out), x._dtype)
    taken = logic.equal(updates, gathering.picked(out, indices, 0, skip_bad))
    taken = constants.cast(taken, x._dtype)
    share = grad / (kept + scattering.spread(indices, taken, shapes.sizes_of(x), 0, skip_bad))
    return share * kept, None, gathering.picked(share, indices, 0, skip_bad) * taken


def _segment_sum_gradient(
    grad: Tensor, out: Tensor, data: Tensor, ids: Tensor, count: Any
) -> Tensor:
    return gathering.picked(grad, shapes.expand_dims(ids, -1), skip_bad=True)


def _segment_extreme_gradient(
    grad: Tensor, out: Tensor, data: Tensor, ids: Tensor, count: Any, start: Any
) -> Tensor:
    """Elements that tie share the gradient equally."""
    best = _segment_sum_gradient(out, out, data, ids, count)
    winners = constants.cast(logic.equal(data, best), data._dtype)
    share = grad / logic.maximum(scattering.unsorted_segment_sum(winners, ids, count), 1)
    return _segment_sum_gradient(share, out, data, ids, count) * winners


# A rule for each input, so that the table shows the indices to have none.
_WINNERS = (
    lambda *tensors, **settings: _shared_by_winners(*tensors, **settings)[0],
    None,
    lambda *tensors, **settings: _shared_by_winners(*tensors, **settings)[2],
)

RULES: dict[Any, Any] = {
    GATHER: (_gather_gradient, None),
    MASK_ROWS: (_rows_gradient(true_places), None),
    REPEAT: (_rows_gradient(row_of_each), None),
    UNGATHER: (_ungather_gradient, None),
    GATHER_ND: (_gather_nd_gradient, None),
    SCATTER_ND: (None, _scatter_nd_gradient),
    SEGMENT_SUM: (_segment_sum_gradient, None),
    SEGMENT_MAX: (_segment_extreme_gradient, None),
    SEGMENT_MIN: (_segment_extreme_gradient, None),
    SCATTER_UPDATE: (_elsewhere, None, _at_indices),
    SCATTER_ADD: (passed_on, None, _at_indices),
    SCATTER_SUB: (passed_on, None, lambda *tensors, **settings: -_at_indices(*tensors, **settings)),
    SCATTER_MAX: _WINNERS,
    SCATTER_MIN: _WINNERS,
}
