"""The gradients of reductions, running totals, softmax and the loss."""

from collections.abc import Callable
from typing import Any

from tensorlab._autodiff.gradients.common import kept_where
from tensorlab._core import dtypes
from tensorlab._ops import (
    constants,
    functions,
    logic,
    networks,
    rearranging,
    reductions,
    scans,
    sequences,
    shapes,
)
from tensorlab._ops.arithmetic import conjugate
from tensorlab._primitives.networks import (
    CROSS_ENTROPY,
    LOG_SOFTMAX,
    SOFTMAX,
    SOFTMAX_CROSS_ENTROPY,
)
from tensorlab._primitives.reductions import (
    KEEP_AXES,
    MAX,
    MEAN,
    MIN,
    PROD,
    SUM,
    SUM_SQUARES,
    SUM_TO_SHAPE,
)
from tensorlab._primitives.scans import CUMPROD, CUMSUM
from tensorlab._tensor.settings import computable
from tensorlab._tensor.tensor import Tensor, apply


def _with_kept_axes(spread: Callable[..., Tensor]) -> tuple[Any]:
    """``spread(grad, out, x, axes)`` gets the gradient and output with their reduced axes kept."""

    def gradient(grad: Tensor, out: Tensor, x: Tensor, axes: Any, keepdims: bool) -> Tensor:
        if not keepdims and axes is not ...:
            settings = {"sizes": shapes.size_setting(x), "axes": axes}
            grad, out = (apply(KEEP_AXES, (each,), None, settings) for each in (grad, out))
        return spread(grad, out, x, None if axes is ... else axes)

    return (gradient,)


def _spread_sum(grad: Tensor, out: Tensor, x: Tensor, axes: Any) -> Tensor:
    return rearranging.broadcast_to(grad, shapes.sizes_of(x))


def _spread_mean(grad: Tensor, out: Tensor, x: Tensor, axes: Any) -> Tensor:
    total, kept = (each.shape.num_elements() for each in (x, out))
    if total is None or kept is None:
        count = shapes.size(x, dtypes.int64) // logic.maximum(shapes.size(out, dtypes.int64), 1)
        return _spread_sum(grad / constants.cast(count, grad._dtype), out, x, axes)
    return _spread_sum(grad * (kept / max(total, 1)), out, x, axes)


def _spread_prod(grad: Tensor, out: Tensor, x: Tensor, axes: Any) -> Tensor:
    """Each element's slope is the product of the others; ``out / x`` would fail at a zero."""
    is_zero = logic.equal(x, 0)
    nonzero = logic.select(is_zero, constants.one(x._dtype), x)
    zeros, flags = kept_where(is_zero, x), constants.cast(is_zero, dtypes.int64)
    other_zeros = reductions.reduce_sum(flags, axes, keepdims=True) - flags
    # A lone other zero stays in as a factor, which keeps the second derivative right.
    lone_zero = kept_where(
        logic.equal(other_zeros, 1), reductions.reduce_sum(zeros, axes, keepdims=True) - zeros
    )
    factor = logic.select(logic.equal(other_zeros, 0), constants.one(x._dtype), lone_zero)
    return grad * conjugate(reductions.reduce_prod(nonzero, axes, keepdims=True) / nonzero * factor)


def _spread_extreme(grad: Tensor, out: Tensor, x: Tensor, axes: Any) -> Tensor:
    """Elements that tie share the gradient equally."""
    winners = constants.cast(logic.equal(x, out), x._dtype)
    return winners / reductions.reduce_sum(winners, axes, keepdims=True) * grad


def _cumsum_gradient(
    grad: Tensor, out: Tensor, x: Tensor, axis: Any, exclusive: bool, reverse: bool
) -> Tensor:
    return scans.cumsum(grad, axis, exclusive, not reverse)


def _cumprod_gradient(
    grad: Tensor, out: Tensor, x: Tensor, axis: Any, exclusive: bool, reverse: bool
) -> Tensor:
    """An element's slopes are the products over itself. For the first zero, they are made without it."""
    is_zero = logic.equal(x, 0)
    earlier = scans.cumsum(constants.cast(is_zero, dtypes.int64), axis, True, reverse)
    is_first = is_zero & logic.equal(earlier, 0)
    without = scans.cumprod(logic.select(is_first, 1, x), axis, exclusive, reverse)
    at_zero, usual = (
        scans.cumsum(grad * conjugate(each), axis, exclusive, not reverse)
        for each in (without, out)
    )
    return logic.select(is_first, at_zero, usual / conjugate(logic.select(is_zero, 1, x)))


def _total(x: Tensor, axis: Any) -> Tensor:
    return reductions.reduce_sum(x, computable(axis), keepdims=True)


def _loss_gradient(grad: Tensor, out: Tensor, logits: Tensor, labels: Tensor) -> Tensor:
    wanted = sequences.one_hot(labels, shapes.size_along(logits, -1), dtype=logits._dtype)
    return shapes.expand_dims(grad, -1) * (networks.softmax(logits) - wanted)


def _logits_gradient(
    grad: Tensor, out: Tensor, logits: Tensor, labels: Tensor, axis: Any
) -> Tensor:
    shares = networks.softmax(logits, computable(axis)) * _total(labels, axis)
    return shapes.expand_dims(grad, computable(axis)) * (shares - labels)


def _labels_gradient(
    grad: Tensor, out: Tensor, logits: Tensor, labels: Tensor, axis: Any
) -> Tensor:
    along = computable(axis)
    return shapes.expand_dims(-grad, along) * networks.log_softmax(logits, along)


RULES: dict[Any, Any] = {
    SUM: _with_kept_axes(_spread_sum),
    SUM_SQUARES: _with_kept_axes(lambda grad, out, x, axes: 2 * grad * x),
    MEAN: _with_kept_axes(_spread_mean),
    PROD: _with_kept_axes(_spread_prod),
    MAX: _with_kept_axes(_spread_extreme),
    MIN: _with_kept_axes(_spread_extreme),
    SUM_TO_SHAPE: (lambda grad, out, x, sizes: _spread_sum(grad, out, x, None),),
    CUMPROD: (_cumprod_gradient,),
    CUMSUM: (_cumsum_gradient,),
    SOFTMAX: (lambda grad, out, x, axis: (grad - _total(grad * out, axis)) * out,),
    LOG_SOFTMAX: (lambda grad, out, x, axis: grad - _total(grad, axis) * functions.exp(out),),
    CROSS_ENTROPY: (_loss_gradient, None),
    SOFTMAX_CROSS_ENTROPY: (_logits_gradient, _labels_gradient),
}
