"""One result for each element, with broadcasting."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.networks import EXP_COST, PIECE
from tensorlab._kernels.cpu.threads import split, threaded
from tensorlab._kernels.registry import CPU, Variant
from tensorlab._kernels.shared.tiles import extent, place, unsigned
from tensorlab._kernels.storage import words
from tensorlab._kernels.tiling import plan_broadcast

Scalar = Callable[..., Any]


# Each gets a kernel of its own: one kernel with a loop for each takes three times as long to compile.
COMMON_STRIDES: list[Sizes] = [(1, 1, 1), (1, 1, 0), (1, 0, 1)]


def _each(function: Scalar) -> Scalar:
    @cached
    @njit(nogil=True)
    @named(f"{function.__name__}_each")
    def each(start: int, stop: int, x: Array, out: Array) -> None:
        """Apply ``function`` along the flat buffer; the shape plays no part."""
        for i in range(start, stop):
            out[unsigned(i)] = function(x[unsigned(i)])

    return each


def _pairs(function: Scalar) -> Scalar:
    @cached
    @njit(nogil=True, error_model="numpy", _nrt=False)
    @named(f"{function.__name__}_pairs")
    def pairs(start: int, stop: int, x: Array, y: Array, out: Array) -> None:
        """With equal shapes, partners sit at the same offset of the two flat buffers."""
        for i in range(unsigned(start), unsigned(stop)):
            out[i] = function(x[i], y[i])

    return pairs


def _broadcast(function: Scalar, strides: Sizes = (0, 0, 0)) -> Scalar:
    """With ``strides``, a kernel for only those strides along a row of the result, ``x`` and ``y``."""

    @cached
    @njit(nogil=True, error_model="numpy", _nrt=False)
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


def _sigmoid(x: Array, out: Array) -> None:
    np.exp(np.negative(x, out=out), out=out)
    if out.dtype.kind == "c":  # 1 / (inf + inf j) would be NaN.
        out[np.isinf(out)] = np.inf
    np.reciprocal(np.add(out, 1, out=out), out=out)


def _softplus(x: Array, out: Array) -> None:
    for first in range(0, x.size, PIECE):
        piece = x[first : first + PIECE]
        out[first : first + PIECE] = np.maximum(piece, 0) + np.log1p(np.exp(-abs(piece)))


# NumPy's loops for these are vectorised by hand, where Numba calls the C library for each element.
BY_NUMPY_LOOPS: dict[str, Any] = {
    **{name: getattr(np, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tanh")},
    "sigmoid": _sigmoid,
    "softplus": _softplus,
}


@CPU.tuned_maker("unary")
def _unary(op: Any, dtype: np.dtype) -> Variant:
    if function := BY_NUMPY_LOOPS.get(op.id):

        def by_numpy(start: int, stop: int, x: Array, out: Array) -> None:
            with np.errstate(all="ignore"):
                function(x[start:stop], out[start:stop])

        return Variant(threaded(by_numpy, EXP_COST), library="NumPy's own loop, on threads")
    each = _each(op.scalar_for(dtype))
    return Variant(threaded(each), [each])


@CPU.tuned_maker("binary")
def _binary(op: Any, dtype: np.dtype) -> Variant:
    function = op.scalar_for(dtype)
    pairs, broadcast = _pairs(function), _broadcast(function)
    common = {strides: _broadcast(function, strides) for strides in COMMON_STRIDES}

    def run(x: Array, y: Array, *others: Array, shapes: tuple[Sizes, ...]) -> None:
        out = others[-1]
        if x.size == y.size == out.size:
            split(pairs, out.size, out.size, x, y, out)
        else:
            plan, tiles, along, _ = plan_broadcast(*shapes)
            split(common.get(along, broadcast), tiles, out.size, plan, x, y, out)

    return Variant(run, [pairs, broadcast, *common.values()])


@cached
@njit(nogil=True)
def choose(start: int, stop: int, plan: Array, mask: Array, x: Array, y: Array, out: Array) -> None:
    """Take from ``x`` where the mask is true and from ``y`` elsewhere, broadcasting all three."""
    for tile in range(start, stop):
        height, width = extent(plan, tile)
        out_at, out_down, out_along = place(plan, tile, 0)
        mask_at, mask_down, mask_along = place(plan, tile, 1)
        x_at, x_down, x_along = place(plan, tile, 2)
        y_at, y_down, y_along = place(plan, tile, 3)
        for i in range(height):
            for j in range(width):
                # Reading both first leaves a choice between registers, and no branch to mispredict.
                yes = x[unsigned(x_at + i * x_down + j * x_along)]
                no = y[unsigned(y_at + i * y_down + j * y_along)]
                chosen = yes if mask[unsigned(mask_at + i * mask_down + j * mask_along)] else no
                out[unsigned(out_at + i * out_down + j * out_along)] = chosen


@CPU.tuned("where", loops=[choose])
def select(mask: Array, x: Array, y: Array, *others: Array, shapes: tuple[Sizes, ...]) -> None:
    (plan, tiles, _, _), out = plan_broadcast(*shapes), others[-1]
    split(choose, tiles, out.size, plan, mask, words(x), words(y), words(out))
