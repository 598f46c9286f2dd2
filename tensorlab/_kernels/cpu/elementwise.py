"""One result for each element, with broadcasting."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.streaming import is_streamed, streamed_broadcast, streamed_each
from tensorlab._kernels.cpu.threads import EXP_COST, divided, threaded
from tensorlab._kernels.options import LongLoopCompiler, TunedCompiler
from tensorlab._kernels.registry import CPU, Flat, Prepared, Variant
from tensorlab._kernels.shared import activations, elementary, scalars, special
from tensorlab._kernels.shared.tiles import extent, place, unsigned
from tensorlab._kernels.tiling import broadcast_strides, fold, plan_broadcast

Scalar = Callable[..., Any]


# Each gets a kernel of its own: one kernel with a loop for each takes three times as long to compile.
COMMON_STRIDES: list[Sizes] = [(1, 1, 1), (1, 1, 0), (1, 0, 1)]
# Their results are narrower than their operands, so one vector of results takes several of those.
COMPARISONS = [scalars.equal, scalars.not_equal, scalars.less, scalars.less_equal]
COMPARISONS += [scalars.greater, scalars.greater_equal]
SHORT_ROW, COPIES = 32, 128


def each_of(function: Scalar, is_series: bool = False) -> Scalar:
    @partial(cached, compiler=LongLoopCompiler if is_series else TunedCompiler)
    @njit(nogil=True, error_model="numpy")
    @named(f"{function.__name__}_each")
    def each(start: int, stop: int, x: Array, out: Array) -> None:
        """Apply ``function`` along the flat buffer; the shape plays no part."""
        for i in range(start, stop):
            out[unsigned(i)] = function(x[unsigned(i)])

    return each


def _each_angle(function: Scalar, exact: Scalar) -> Scalar:
    @partial(cached, compiler=LongLoopCompiler)
    @njit(nogil=True, error_model="numpy")
    @named(f"{function.__name__}_each_angle")
    def each(start: int, stop: int, x: Array, out: Array) -> None:
        """Take every angle to be modest, which is quicker, and then go back for any that was not."""
        any_vast = False
        for i in range(unsigned(start), unsigned(stop)):
            out[i] = function(x[i], special.FEW_TURNS_PER_RADIAN)
            any_vast |= abs(x[i]) >= special.MODEST
        for i in range(unsigned(start), unsigned(stop if any_vast else start)):
            if abs(x[i]) >= special.MODEST:
                out[i] = exact(x[i])

    return each


def _pairs(function: Scalar, compiler: type) -> Scalar:
    @partial(cached, compiler=compiler)
    @njit(nogil=True, error_model="numpy")
    @named(f"{function.__name__}_pairs")
    def pairs(start: int, stop: int, x: Array, y: Array, out: Array) -> None:
        """With equal shapes, partners sit at the same offset of the two flat buffers."""
        for i in range(unsigned(start), unsigned(stop)):
            out[i] = function(x[i], y[i])

    return pairs


def _with_one(function: Scalar, is_left: bool, compiler: type) -> Scalar:
    @partial(cached, compiler=compiler)
    @njit(nogil=True, error_model="numpy")
    @named(f"{function.__name__}_with_one", "_left" * is_left)
    def with_one(start: int, stop: int, x: Array, y: Array, out: Array) -> None:
        """One side is a single number, which stays in a register."""
        one = x[0] if is_left else y[0]
        for i in range(unsigned(start), unsigned(stop)):
            out[i] = function(one, y[i]) if is_left else function(x[i], one)

    return with_one


def _with_short_row(function: Scalar, is_left: bool) -> Scalar:
    @cached
    @njit(nogil=True, error_model="numpy", _nrt=True)
    @named(f"{function.__name__}_with_short_row", "_left" * is_left)
    def with_short_row(start: int, stop: int, x: Array, y: Array, out: Array) -> None:
        """One side is a row too short to fill a vector, so many copies of it are laid end to end."""
        row, whole = (x, y) if is_left else (y, x)
        copies = np.empty(COPIES * row.size, row.dtype)
        for copy in range(COPIES):
            for j in range(row.size):
                copies[unsigned(copy * row.size + j)] = row[j]
        for first in range(start * row.size, stop * row.size, copies.size):
            for j in range(min(copies.size, stop * row.size - first)):
                own, other = copies[j], whole[unsigned(first + j)]
                out[unsigned(first + j)] = function(own, other) if is_left else function(other, own)

    return with_short_row


def _broadcast(function: Scalar, strides: Sizes = (0, 0, 0)) -> Scalar:
    """With ``strides``, a kernel for only those strides along a row of the result, ``x`` and ``y``."""

    @cached
    @njit(nogil=True, error_model="numpy")
    @named(f"{function.__name__}_broadcast", "_{}{}{}".format(*strides))
    def broadcast(start: int, stop: int, plan: Array, x: Array, y: Array, out: Array) -> None:
        """A stretched axis has a stride of 0: its element is read again, and never copied."""
        for tile in range(start, stop):
            height, width = extent(plan, tile)
            out_at, out_down, out_along = place(plan, tile, 0)
            x_at, x_down, x_along = place(plan, tile, 1)
            y_at, y_down, y_along = place(plan, tile, 2)
            if strides[0]:  # The same numbers, but as constants, with which the loop vectorises.
                out_along, x_along, y_along = strides
            for i in range(height):
                for j in range(width):
                    left = x[unsigned(x_at + i * x_down + j * x_along)]
                    right = y[unsigned(y_at + i * y_down + j * y_along)]
                    out[unsigned(out_at + i * out_down + j * out_along)] = function(left, right)

    return broadcast


# In place of the C library's, by op and dtype. They lie in `shared`, which the kernel cache watches.
VECTORISED: dict[tuple[str, str], Scalar] = {
    ("exp", "float32"): elementary.exp,
    ("log", "float32"): elementary.log,
    ("tanh", "float32"): elementary.tanh,
    ("sigmoid", "float32"): elementary.sigmoid,
    ("softplus", "float32"): elementary.softplus,
    ("exp", "float64"): elementary.wide_exp,
    ("sigmoid", "float64"): elementary.wide_sigmoid,
    ("softplus", "float64"): elementary.wide_softplus,
    **{
        (name, "float32"): getattr(special, name)
        for name in (
            *("log1p", "expm1", "sinh", "cosh", "erf"),
            *("sin", "cos", "tan", "asin", "acos", "atan", "atan2"),
        )
    },
    **{
        (name, "float32"): getattr(activations, name)
        for name in ("elu", "erf_gelu", "tanh_gelu", "logistic_loss", "weighted_loss")
    },
    **{
        (name, "float64"): getattr(activations, f"wide_{name}")
        for name in ("tanh_gelu", "logistic_loss", "weighted_loss")
    },
    **{("class_weight", dtype): activations.class_weight for dtype in ("float32", "float64")},
}
# For what is left. NumPy's loops are vectorised by hand, where Numba calls C for each element.
NUMPY_LOOPS = ("exp", "log", "tanh", "sin", "cos")
NUMPY_REAL_LOOPS = ("tan", "log1p", "expm1", "sinh", "cosh", "asin", "acos", "atan")


def by_numpy(function: np.ufunc) -> Prepared:
    """NumPy's loop on our threads. An input is as large as ``out``, or else is one element."""

    @np.errstate(all="ignore")
    def part(start: int, stop: int, *arrays: Array) -> None:
        function(*(each[start:stop] if each.size > 1 else each for each in arrays))

    return threaded(part, EXP_COST)


@CPU.tuned_maker("unary")
def _unary(op: Any, dtype: np.dtype) -> Variant:
    function = VECTORISED.get((op.id, dtype.name))
    if function is None and op.id in NUMPY_LOOPS + NUMPY_REAL_LOOPS * (dtype.kind == "f"):
        return Variant(by_numpy(getattr(np, op.id)), library="NumPy's own loop, on threads")
    if function is not None:
        is_angle = op.id in ("sin", "cos", "tan")
        each = _each_angle(function, op.scalar) if is_angle else each_of(function, is_series=True)
        return Variant(threaded(each, EXP_COST), [each])
    each, streamed = each_of(op.scalar_for(dtype)), streamed_each(op.scalar_for(dtype))

    def prepare(x: Array, out: Array) -> Any:
        return threaded(streamed if is_streamed(out, out.size) else each).prepare(x, out)

    return Variant(Prepared(prepare), [each, streamed])


def _short_row(shape: Sizes, *operands: Sizes) -> int:
    """The length of one operand, if it is a short row that meets each of the other's many rows."""
    match fold(shape, *(broadcast_strides(each, len(shape)) for each in operands)):
        case [(rows, down), (length, (1, 1))] if 0 in down:
            return length if length < SHORT_ROW and rows >= 2 * COPIES else 0
    return 0


@cache
def walker(function: Scalar, cost: int = 1) -> Variant:
    compiler = LongLoopCompiler if cost >= EXP_COST or function in COMPARISONS else TunedCompiler
    pairs, broadcast = _pairs(function, compiler), _broadcast(function)
    with_y, with_x = (_with_one(function, is_left, compiler) for is_left in (False, True))
    common = {strides: _broadcast(function, strides) for strides in COMMON_STRIDES}
    by_rows = [_with_short_row(function, is_left) for is_left in (False, True)]
    streamed = {each: streamed_broadcast(function, each) for each in COMMON_STRIDES if cost == 1}

    def prepare(x: Array, y: Array, *others: Array, shapes: tuple[Sizes, ...]) -> Any:
        out = others[-1]
        work = max(cost, out.itemsize // 4) * out.size
        flat = {(out.size, 1): with_y, (1, out.size): with_x, (out.size, out.size): pairs}
        may_stream = bool(streamed) and is_streamed(out, out.size)
        if not may_stream and (kernel := flat.get((x.size, y.size))):
            run = divided(kernel, out.size, work, x, y, out)
        elif row := _short_row(*shapes):
            run = divided(by_rows[x.size == row], out.size // row, work, x, y, out)
        else:
            plan, tiles, along, _ = plan_broadcast(*shapes)
            streams = may_stream and is_streamed(out, plan[0, 0])
            kernel = (streamed if streams else common).get(along, broadcast)
            run = partial(divided(kernel, tiles, work, plan, x, y, out), plan)
        return Flat(run, 2)

    loops = [pairs, with_y, with_x, *by_rows, broadcast, *common.values(), *streamed.values()]
    return Variant(Prepared(prepare), loops)


@CPU.tuned_maker("binary")
def _binary(op: Any, dtype: np.dtype) -> Variant:
    function = VECTORISED.get((op.id, dtype.name))
    return walker(function, EXP_COST) if function else walker(op.scalar_for(dtype))
