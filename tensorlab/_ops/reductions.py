"""Reducing whole axes to one value."""

from functools import lru_cache
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.convert import convert, convert_flags
from tensorlab._core.errors import public
from tensorlab._core.op import Gradient, Op, Spec, apply
from tensorlab._core.rules import (
    BOOLEANS,
    NUMBERS,
    REALS,
    broadcast_shape,
    check_gradient_fits,
    check_kind,
    checked_axes,
)
from tensorlab._core.settings import integers
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import Tensor
from tensorlab._kernels import Launcher
from tensorlab._kernels.cpu import moving
from tensorlab._kernels.cpu import reductions as kernels
from tensorlab._ops import arithmetic, constants, logic, rearranging, shapes


@lru_cache(maxsize=1024)
def _reduced_shape(op: str, shape: Shape, axes: Any, keepdims: bool) -> Shape:
    if axes is ... and not keepdims:
        return ()
    if shape is None or (axes is not ... and not is_known(axes)):
        return (None,) * len(shape) if keepdims and shape is not None else None
    gone = range(len(shape)) if axes is ... else checked_axes(op, axes, shape)
    if keepdims:
        return tuple(1 if axis in gone else size for axis, size in enumerate(shape))
    return tuple(size for axis, size in enumerate(shape) if axis not in gone)


def _reduction(
    name: str, node: str, kinds: str, cpu: Launcher, spread: Gradient | None = None
) -> Op:
    """``spread(grad, out, x, axes)`` gets the gradient and output with their reduced axes kept."""

    def rule(x: Tensor, axes: Any, keepdims: bool) -> Spec:
        check_kind(name, x._dtype, kinds)
        return _reduced_shape(name, x._shape, axes, keepdims), x._dtype

    def gradient(grad: Tensor, out: Tensor, x: Tensor, axes: Any, keepdims: bool) -> Any:
        if not keepdims and axes is not ...:
            settings = {"sizes": shapes.size_setting(x), "axes": axes}
            grad, out = (apply(KEEP_AXES, (each,), None, settings) for each in (grad, out))
        return spread and spread(grad, out, x, None if axes is ... else axes)

    return Op(name, node, rule, cpu, (gradient if spread else None,))


def _reduce(op: Op, x: Any, axis: Any, keepdims: bool, name: str | None) -> Tensor:
    axes = ... if axis is None else integers(axis, f"{op.name}'s axis", or_scalar=True)
    return apply(op, (convert(x),), name, {"axes": axes, "keepdims": bool(keepdims)})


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
    zeros, flags = logic.kept_where(is_zero, x), constants.cast(is_zero, dtypes.int64)
    other_zeros = reduce_sum(flags, axes, keepdims=True) - flags
    # A lone other zero stays in as a factor, which keeps the second derivative right.
    lone_zero = logic.kept_where(
        logic.equal(other_zeros, 1), reduce_sum(zeros, axes, keepdims=True) - zeros
    )
    factor = logic.select(logic.equal(other_zeros, 0), constants.one(x._dtype), lone_zero)
    return grad * arithmetic.conjugate(reduce_prod(nonzero, axes, keepdims=True) / nonzero * factor)


def _spread_extreme(grad: Tensor, out: Tensor, x: Tensor, axes: Any) -> Tensor:
    """Elements that tie share the gradient equally."""
    winners = constants.cast(logic.equal(x, out), x._dtype)
    return winners / reduce_sum(winners, axes, keepdims=True) * grad


def _keep_axes_rule(x: Tensor, sizes: Shape, axes: Any) -> Spec:
    check_gradient_fits(x._shape, _reduced_shape("reshape", sizes, axes, False))
    return _reduced_shape("reshape", sizes, axes, True), x._dtype


def _sum_to_shape_rule(x: Tensor, sizes: Shape) -> Spec:
    check_gradient_fits(x._shape, broadcast_shape("A gradient", x._shape, sizes))
    return sizes, x._dtype


KEEP_AXES = Op(
    "reshape",
    "Reshape",
    _keep_axes_rule,
    moving.view,
    (lambda grad, out, x, **_: shapes.reshape_like(grad, x),),
    moves=(0,),
)
SUM = _reduction("reduce_sum", "Sum", NUMBERS, kernels.reduce_sum, _spread_sum)
MEAN = _reduction("reduce_mean", "Mean", NUMBERS, kernels.reduce_mean, _spread_mean)
PROD = _reduction("reduce_prod", "Prod", NUMBERS, kernels.reduce_prod, _spread_prod)
MAX = _reduction("reduce_max", "Max", REALS, kernels.reduce_max, _spread_extreme)
MIN = _reduction("reduce_min", "Min", REALS, kernels.reduce_min, _spread_extreme)
ANY = _reduction("reduce_any", "Any", BOOLEANS, kernels.reduce_any)
ALL = _reduction("reduce_all", "All", BOOLEANS, kernels.reduce_all)
SUM_TO_SHAPE = Op(
    "unbroadcast",
    "Sum",
    _sum_to_shape_rule,
    kernels.sum_to_shape,
    (lambda grad, out, x, sizes: _spread_sum(grad, out, x, None),),
)


def unbroadcast(grad: Tensor, x: Tensor) -> Tensor:
    """The gradient of ``x``, which was broadcast to ``grad``'s shape: each copy's share, summed."""
    if grad._shape == x._shape and is_known(x._shape):
        return grad
    return apply(SUM_TO_SHAPE, (grad,), None, {"sizes": shapes.size_setting(x)})


@public
def reduce_sum(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The sum over ``axis``: one axis, a list, or by default all. ``keepdims`` leaves them at size 1.

    Floats accumulate in float64, so a long sum does not drift.

    >>> print(tl.reduce_sum([[1, 2], [3, 4]], axis=1))
    tl.Tensor([3 7], shape=(2,), dtype=int32)
    """
    return _reduce(SUM, input_tensor, axis, keepdims, name)


@public
def reduce_mean(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The mean over ``axis``. For integers it is an integer, rounded towards zero.

    >>> print(tl.reduce_mean([[1.0, 2.0], [3.0, 4.0]], axis=1))
    tl.Tensor([1.5 3.5], shape=(2,), dtype=float32)
    """
    return _reduce(MEAN, input_tensor, axis, keepdims, name)


@public
def reduce_prod(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The product over ``axis``.

    >>> print(tl.reduce_prod([[1, 2], [3, 4]], axis=1))
    tl.Tensor([ 2 12], shape=(2,), dtype=int32)
    """
    return _reduce(PROD, input_tensor, axis, keepdims, name)


@public
def reduce_max(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The largest element over ``axis``; NaN if any is, and the dtype's lowest if there are none.

    >>> print(tl.reduce_max([[1, 2], [3, 4]], axis=1))
    tl.Tensor([2 4], shape=(2,), dtype=int32)
    """
    return _reduce(MAX, input_tensor, axis, keepdims, name)


@public
def reduce_min(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The smallest element over ``axis``; NaN if any is, and the dtype's highest if there are none.

    >>> print(tl.reduce_min([[1, 2], [3, 4]], axis=1))
    tl.Tensor([1 3], shape=(2,), dtype=int32)
    """
    return _reduce(MIN, input_tensor, axis, keepdims, name)


@public
def reduce_any(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """Whether any boolean over ``axis`` is true.

    >>> print(tl.reduce_any([[True, False], [True, True]], axis=1))
    tl.Tensor([ True  True], shape=(2,), dtype=bool)
    """
    return _reduce(ANY, convert_flags(input_tensor), axis, keepdims, name)


@public
def reduce_all(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """Whether every boolean over ``axis`` is true.

    >>> print(tl.reduce_all([[True, False], [True, True]], axis=1))
    tl.Tensor([False  True], shape=(2,), dtype=bool)
    """
    return _reduce(ALL, convert_flags(input_tensor), axis, keepdims, name)
