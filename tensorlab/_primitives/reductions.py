"""Reducing whole axes to one value.

A kernel sees ``x`` as ``(outer, count, inner)``, and reduces the middle axis. Axes that are not
neighbours take one pass each.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache, partial, reduce
from itertools import groupby
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import (
    BOOLEANS,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    broadcast_shape,
    check_gradient_fits,
    check_kind,
    checked_axes,
)
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.folding import around, highest, lowest, wide, wide_zero
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import widens_half
from tensorlab._primitives.views import view


@lru_cache(maxsize=1024)
def reduction_passes(shape: Sizes, axes: Any) -> tuple[tuple[int, int, int], ...]:
    """One pass for each run of neighbouring reduced axes. ``axes`` is ``...`` for all of them."""
    reduced = range(len(shape)) if axes is ... else {axis % len(shape) for axis in axes}
    kept = [(axis in reduced, size) for axis, size in enumerate(shape) if size != 1]
    runs = [
        (flag, math.prod(size for _, size in run)) for flag, run in groupby(kept, lambda a: a[0])
    ]
    sizes, passes = [size for _, size in runs], []
    # The longest run goes first, which leaves the least for the later passes.
    for run in sorted((i for i, (flag, _) in enumerate(runs) if flag), key=lambda i: -sizes[i]):
        passes.append(around(tuple(sizes), run))
        sizes[run] = 1
    return tuple(passes) or ((1, 1, math.prod(shape)),)


def stretched_axes(shape: Sizes, original: Sizes) -> Sizes:
    """The axes of ``shape`` that broadcasting added to ``original``, or stretched in it."""
    aligned = (1,) * (len(shape) - len(original)) + original
    return tuple(axis for axis, size in enumerate(aligned) if size != shape[axis])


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


@CPU.plain("reduce_sum")
@cached
@njit(nogil=True)
def reduce_sum(x: Array, zero: Any, out: Array) -> None:
    """Add along the middle axis. For float32, ``zero`` is a float64, so the total does not drift."""
    outer, count, inner = x.shape
    for i in range(outer):
        for j in range(inner):
            total = zero
            for k in range(count):
                total += x[i, k, j]
            out[i, j] = total


@cache
def _reduce_kernel(name: str, combine: Any) -> Any:
    @cached
    @njit(nogil=True)
    @named(name)
    def kernel(x: Array, initial: Any, out: Array) -> None:
        """Combine the elements along the middle axis, starting from ``initial``."""
        outer, count, inner = x.shape
        for i in range(outer):
            for j in range(inner):
                total = initial
                for k in range(count):
                    total = combine(total, x[i, k, j])
                out[i, j] = total

    return kernel


@cache
def _mean_kernel(divide: Any) -> Any:
    @cached
    @njit(nogil=True, error_model="numpy")
    @named("reduce_mean", divide.__name__)
    def kernel(x: Array, zero: Any, divisor: Any, out: Array) -> None:
        """Add along the middle axis, and divide."""
        outer, count, inner = x.shape
        for i in range(outer):
            for j in range(inner):
                total = zero
                for k in range(count):
                    total += x[i, k, j]
                out[i, j] = divide(total, divisor)

    return kernel


CPU.plain_maker("reduction")(lambda op, dtype: _reduce_kernel(op.id, op.scalar))
CPU.plain_maker("reduce_mean")(lambda op, dtype: _mean_kernel(op.scalar_for(dtype)))


def _plan_passes(on: Target, out: Layout, x: Layout, axes: Any, initial: Any, *divisor: Any) -> Run:
    """Totals between passes have the dtype of ``initial``. The first may square, the last divide."""
    *earlier, last = reduction_passes(x.shape, axes) if x.size else [(1, 0, out.size)]

    passes: list[Run] = []

    def one_pass(sizes: Sizes, dtype: np.dtype, *constants: Any) -> Run:
        kept = Layout(sizes[::2], dtype)
        target = type(on)(SUM) if passes and on.op is SUM_SQUARES else on
        return target.launcher(
            kept, initial, *constants, views=(sizes, kept.shape), work=math.prod(sizes)
        )

    by_one = [type(each)(1) for each in divisor]
    for sizes in earlier:
        passes.append(one_pass(sizes, initial.dtype, *by_one))
    passes.append(one_pass(last, out.dtype, *divisor))
    return passes[0] if len(passes) == 1 else partial(reduce, lambda x, run: run(x), passes)


def _rule(name: str, kinds: str) -> Callable[..., Spec]:
    def rule(x: TensorBase, axes: Any, keepdims: bool) -> Spec:
        check_kind(name, x._dtype, kinds)
        return _reduced_shape(name, x._shape, axes, keepdims), x._dtype

    return rule


def _reduction(id: str, node: str, kinds: str, combine: Any, initial: Callable[..., Any]) -> Op:
    @widens_half
    def plan(on: Target, out: Layout, x: Layout, axes: Any, keepdims: bool) -> Run:
        return _plan_passes(on, out, x, axes, initial(x.dtype))

    return Op(id, node, Kind.REDUCTION, _rule(id, kinds), plan, family="reduction", scalar=combine)


SUM = _reduction("reduce_sum", "Sum", NUMBERS, scalars.add, wide_zero)
SUM_SQUARES = _reduction("sum_squares", "SumSquares", FLOATS, scalars.add_square, wide_zero)
PROD = _reduction(
    "reduce_prod", "Prod", NUMBERS, scalars.multiply, lambda dtype: wide(dtype).type(1)
)
MAX = _reduction("reduce_max", "Max", REALS, scalars.maximum, lowest)
MIN = _reduction("reduce_min", "Min", REALS, scalars.minimum, highest)
ANY = _reduction("reduce_any", "Any", BOOLEANS, scalars.bitwise_or, lambda _: np.False_)
ALL = _reduction("reduce_all", "All", BOOLEANS, scalars.bitwise_and, lambda _: np.True_)


@widens_half
def _plan_mean(on: Target, out: Layout, x: Layout, axes: Any, keepdims: bool) -> Run:
    count, zero = x.size // max(out.size, 1), wide_zero(x.dtype)
    # As in TensorFlow, the mean of nothing is NaN for floats, and 0 for the rest.
    divisor = type(zero.real)(count if x.dtype.kind == "f" else max(count, 1))
    return _plan_passes(on, out, x, axes, zero, divisor)


MEAN = Op(
    "reduce_mean",
    "Mean",
    Kind.REDUCTION,
    _rule("reduce_mean", NUMBERS),
    _plan_mean,
    scalar=scalars.mean,
    special={INTEGERS: scalars.integer_mean},
)


def _keep_axes_rule(x: TensorBase, sizes: Shape, axes: Any) -> Spec:
    check_gradient_fits(x._shape, _reduced_shape("reshape", sizes, axes, False))
    return _reduced_shape("reshape", sizes, axes, True), x._dtype


def _sum_to_shape_rule(x: TensorBase, sizes: Shape) -> Spec:
    check_gradient_fits(x._shape, broadcast_shape("A gradient", x._shape, sizes))
    return sizes, x._dtype


def _plan_sum_to_shape(on: Target, out: Layout, x: Layout, sizes: Sizes) -> Run:
    return SUM.plan(on, out, x, axes=stretched_axes(x.shape, out.shape), keepdims=False)


# Gradients use these two: to put reduced axes back, and to undo broadcasting.
KEEP_AXES = view("keep_axes", "Reshape", _keep_axes_rule, "reshape")
SUM_TO_SHAPE = replace(SUM, name="unbroadcast", rule=_sum_to_shape_rule, plan=_plan_sum_to_shape)
