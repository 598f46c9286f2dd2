"""The gradients of sorting and of checking a shape."""

from typing import Any

from tensorlab._autodiff.gradients.common import passed_on
from tensorlab._ops import gathering, order
from tensorlab._ops.shifting import swap_axes
from tensorlab._primitives.order import SORT
from tensorlab._primitives.shape_checks import ENSURE_SHAPE
from tensorlab._tensor.tensor import Tensor


def _sort_gradient(grad: Tensor, out: Tensor, x: Tensor, axis: int, descending: bool) -> Tensor:
    """Sorting the positions that the elements came from tells where each one went."""
    if axis != -1:
        grad, x = swap_axes(grad, axis, -1), swap_axes(x, axis, -1)
    places = order.sorting_order(order.sorting_order(x, descending=descending))
    back = gathering.gather(grad, places, axis=-1, batch_dims=-1)
    return back if axis == -1 else swap_axes(back, axis, -1)


RULES: dict[Any, Any] = {SORT: (_sort_gradient,), ENSURE_SHAPE: (passed_on,)}
