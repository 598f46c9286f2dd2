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
from tensorlab._kernels.shared import elementary, special
from tensorlab._kernels.shared.tiles import extent, place, unsigned
from tensorlab._kernels.storage import words
from tensorlab._kernels.tiling import plan_broadcast

Scalar = Callable[..., Any]


# Each gets a kernel of its own: one kernel with a loop for each takes three times as long to compile.
COMMON_STRIDES: list[Sizes] = [(1, 1, 1), (1, 1, 0), (1, 0, 1)]


def each_of(function: Scalar, is_series: bool = False) -> Scalar:
    @partial(cached, compiler=LongLoopCompiler if is_series else TunedCompiler)
    @njit(nogil=True, error_model="numpy")
    @named(f"{function.__name__}_each")
    def each(start: int, stop: int, x: Array, out: Array) -> None:
        """Apply ``function`` along the flat buffer; the shape plays no part."""
        for i in range(start, stop):
            out[unsigned(i)] = function(x[unsigned(i)])

    return each


def _pairs(function: Scalar) -> Scalar:
    @cached
    @njit(nogil=True, error_model="numpy")
    @named(f"{function.__name__}_pairs")
    def pairs(start: int, stop: int, x: Array, y: Array, out: Array) -> None:
        """With equal shapes, partners sit at the same offset of the two flat buffers."""
        for i in range(unsigned(start), unsigned(stop)):
            out[i] = function(x[i], y[i])

    return pairs


def _with_one(function: Scalar, is_left: bool) -> Scalar:
    @cached
    @njit(nogil=True, error_model="numpy")
    @named(f"{function.__name__}_with_one", "_left" * is_left)
    def with_one(start: int, stop: int, x: Array, y: Array, out: Array) -> None:
        """One side is a single number, which stays in a register."""
        one = x[0] if is_left else y[0]
        for i in range(unsigned(start), unsigned(stop)):
            out[i] = function(one, y[i]) if is_left else function(x[i], one)

    return with_one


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


# In place of the C library's, by op and dtype.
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
}
# For what is left. NumPy's loops are vectorised by hand, where Numba calls C for each element.
NUMPY_LOOPS = ("exp", "log", "tanh", "sin", "cos")
NUMPY_REAL_LOOPS = ("tan", "log1p", "expm1", "sinh", "cosh", "asin", "acos", "atan")
# NumPy's take a short cut for small angles, so ours win only when fused with other ops.
FASTER_IN_NUMPY = ("sin", "cos")


def by_numpy(function: np.ufunc) -> Prepared:
    """NumPy's loop on our threads. An input is as large as ``out``, or else is one element."""

    @np.errstate(all="ignore")
    def part(start: int, stop: int, *arrays: Array) -> None:
        function(*(each[start:stop] if each.size > 1 else each for each in arrays))

    return threaded(part, EXP_COST)


@CPU.tuned_maker("unary")
def _unary(op: Any, dtype: np.dtype) -> Variant:
    function = None if op.id in FASTER_IN_NUMPY else VECTORISED.get((op.id, dtype.name))
    if function is None and op.id in NUMPY_LOOPS + NUMPY_REAL_LOOPS * (dtype.kind == "f"):
        return Variant(by_numpy(getattr(np, op.id)), library="NumPy's own loop, on threads")
    if function is not None:
        each = each_of(function, is_series=True)
        return Variant(threaded(each, EXP_COST), [each])
    each, streamed = each_of(op.scalar_for(dtype)), streamed_each(op.scalar_for(dtype))

    def prepare(x: Array, out: Array) -> Any:
        return threaded(streamed if is_streamed(out, out.size) else each).prepare(x, out)

    return Variant(Prepared(prepare), [each, streamed])


@cache
def walker(function: Scalar, cost: int = 1) -> Variant:
    pairs, broadcast = _pairs(function), _broadcast(function)
    with_y, with_x = _with_one(function, is_left=False), _with_one(function, is_left=True)
    common = {strides: _broadcast(function, strides) for strides in COMMON_STRIDES}
    streamed = {each: streamed_broadcast(function, each) for each in COMMON_STRIDES if cost == 1}

    def prepare(x: Array, y: Array, *others: Array, shapes: tuple[Sizes, ...]) -> Any:
        out = others[-1]
        flat = {(out.size, 1): with_y, (1, out.size): with_x, (out.size, out.size): pairs}
        may_stream = bool(streamed) and is_streamed(out, out.size)
        if not may_stream and (kernel := flat.get((x.size, y.size))):
            run = divided(kernel, out.size, cost * out.size, x, y, out)
        else:
            plan, tiles, along, _ = plan_broadcast(*shapes)
            streams = may_stream and is_streamed(out, plan[0, 0])
            kernel = (streamed if streams else common).get(along, broadcast)
            run = partial(divided(kernel, tiles, cost * out.size, plan, x, y, out), plan)
        return Flat(run, 2)

    loops = [pairs, with_y, with_x, broadcast, *common.values(), *streamed.values()]
    return Variant(Prepared(prepare), loops)


@CPU.tuned_maker("binary")
def _binary(op: Any, dtype: np.dtype) -> Variant:
    function = VECTORISED.get((op.id, dtype.name))
    return walker(function, EXP_COST) if function else walker(op.scalar_for(dtype))


def _choose(strides: Sizes = ()) -> Scalar:
    """With ``strides``, a kernel for only those strides along a row of the four arrays."""
    is_fixed, constants = bool(strides), strides or (0, 0, 0, 0)

    @cached
    @njit(nogil=True)
    @named("choose", "".join(map(str, strides)))
    def choose(
        start: int, stop: int, plan: Array, mask: Array, x: Array, y: Array, out: Array
    ) -> None:
        """Take from ``x`` where the mask is true and from ``y`` elsewhere, broadcasting all three."""
        for tile in range(start, stop):
            height, width = extent(plan, tile)
            out_at, out_down, out_along = place(plan, tile, 0)
            mask_at, mask_down, mask_along = place(plan, tile, 1)
            x_at, x_down, x_along = place(plan, tile, 2)
            y_at, y_down, y_along = place(plan, tile, 3)
            if is_fixed:
                out_along, mask_along, x_along, y_along = constants
            for i in range(height):
                for j in range(width):
                    # Reading both first leaves a choice between registers, and no branch.
                    yes = x[unsigned(x_at + i * x_down + j * x_along)]
                    no = y[unsigned(y_at + i * y_down + j * y_along)]
                    chosen = yes if mask[unsigned(mask_at + i * mask_down + j * mask_along)] else no
                    out[unsigned(out_at + i * out_down + j * out_along)] = chosen

    return choose


CHOOSERS = {each: _choose(each) for each in [(), *((1, 1, x, y) for x in (0, 1) for y in (0, 1))]}


@CPU.tuned("where", loops=list(CHOOSERS.values()))
@Prepared
def select(mask: Array, x: Array, y: Array, *others: Array, shapes: tuple[Sizes, ...]) -> Any:
    (plan, tiles, along, _), out = plan_broadcast(*shapes), others[-1]
    kernel = CHOOSERS.get(along, CHOOSERS[()])
    run = divided(kernel, tiles, out.size, plan, mask, words(x), words(y), words(out))
    return Flat(partial(run, plan), 3)
