"""What the gradient rules of several families use."""

from typing import Any

from tensorlab._core.shape import is_known
from tensorlab._ops import constants, logic, shapes
from tensorlab._primitives.reductions import SUM_TO_SHAPE
from tensorlab._tensor.tensor import Tensor, apply


def passed_on(grad: Tensor, *_: Any, **__: Any) -> Tensor:
    return grad


def restore_shape(grad: Tensor, out: Tensor, x: Tensor, *_: Any, **__: Any) -> Tensor:
    """The gradient of any op that changes only the shape."""
    return shapes.reshape_like(grad, x)


def unbroadcast(grad: Tensor, x: Tensor) -> Tensor:
    """The gradient of ``x``, which was broadcast to ``grad``'s shape: each copy's share, summed."""
    if grad._shape == x._shape and is_known(x._shape):
        return grad
    return apply(SUM_TO_SHAPE, (grad,), None, {"sizes": shapes.size_setting(x)})


def kept_where(mask: Tensor, x: Tensor) -> Tensor:
    return logic.select(mask, x, constants.zero(x._dtype))
