"""Two losses, as Keras 3 computes them: one number for each example."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.op import composed_of
from tensorlab._core.shape import compatible
from tensorlab._ops import shapes
from tensorlab._ops.constants import cast
from tensorlab._ops.functions import log, square
from tensorlab._ops.logic import clip_by_value
from tensorlab._ops.networks import log_softmax
from tensorlab._ops.reductions import reduce_mean, reduce_sum
from tensorlab._primitives.arithmetic import MULTIPLY, SUBTRACT
from tensorlab._primitives.reductions import MEAN, SUM
from tensorlab._tensor.tensor import Tensor, convert
from tensorlab._training.rules import as_float

_SMALLEST_PROBABILITY = 1e-7


@composed_of(SUBTRACT, MEAN)
def MSE(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of the squared differences along the last axis.

    >>> print(tl.losses.MSE([[0, 1], [0, 0]], [[1.0, 1.0], [2.0, 0.0]]))
    tl.Tensor([0.5 2. ], shape=(2,), dtype=float32)
    """
    predicted = convert(y_pred)
    true = as_float(y_true, predicted._dtype)
    predicted, true = _aligned(predicted, true)
    true, predicted = _aligned(true, predicted)
    squares = square(true - predicted)
    return reduce_mean(cast(squares, dtypes.float32) if squares.dtype.is_integer else squares, -1)


def _aligned(x: Tensor, other: Tensor) -> tuple[Tensor, Tensor]:
    """Drop or add a last axis of size 1, so that a column and a vector do not broadcast to a square."""
    if not (x._shape and x._shape[-1] == 1 and len(x._shape) - 1 == other.ndim):
        return x, other
    return (
        (x, shapes.expand_dims(other, -1)) if other.ndim == 1 else (shapes.squeeze(x, [-1]), other)
    )


@composed_of(MULTIPLY, SUM)
def categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: Any = 0.0, axis: int = -1
) -> Tensor:
    """Minus the log of the probability given to the right class, which ``y_true`` marks with a 1.

    ``y_pred`` holds probabilities, or with ``from_logits`` the scores that softmax would get.

    >>> print(f"{tl.losses.categorical_crossentropy([0, 1], [0.75, 0.25]):.3f}")
    1.386
    """
    predicted = convert(y_pred)
    true = as_float(y_true, predicted._dtype)
    if isinstance(axis, bool) or true.ndim == 0 or not compatible(true._shape, predicted._shape):
        raise ValueError(
            f"categorical_crossentropy got labels of shape {true.shape}, predictions of shape "
            f"{predicted.shape} and axis={axis!r}. Both need an axis of classes, given by its "
            "number: turn class numbers into rows with tl.one_hot."
        )
    if label_smoothing:
        classes = as_float(shapes.size_along(true, axis), true._dtype)
        true = true * (1 - label_smoothing) + label_smoothing / classes
    if from_logits:
        return -reduce_sum(true * log_softmax(predicted, axis), axis)
    predicted /= reduce_sum(predicted, axis, keepdims=True)
    clipped = clip_by_value(predicted, _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY)
    return -reduce_sum(true * log(clipped), axis)


mse = MSE
