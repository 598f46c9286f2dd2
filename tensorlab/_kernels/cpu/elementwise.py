"""One result for each element, with broadcasting."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Launcher, Refusal, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.memory import empty
from tensorlab._kernels.cpu.storage import (
    HALF,
    STRING,
    moves_strings,
    through_single,
    widens_half,
    words,
)
from tensorlab._kernels.cpu.threads import WORK_PER_THREAD, split
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.shared.tiles import extent, place, unsigned
from tensorlab._kernels.tiling import FEWEST_FOR_SPECIAL, plan_broadcast

Scalar = Callable[..., Any]

# Each gets a kernel of its own: one kernel with a loop for each takes three times as long to compile.
COMMON_STEPS: list[Sizes] = [(1, 1, 1), (1, 1, 0), (1, 0, 1)]
NOT_COMPILED = {HALF, STRING}
# For each launcher that does nothing else when shapes are equal, the kernel that it then calls.
PAIRS: dict[Launcher, Scalar] = {}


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
    # It allocates nothing, and without Numba's memory manager (_nrt) a call starts sooner.
    @njit(nogil=True, error_model="numpy", _nrt=False)
    @named(f"{function.__name__}_pairs")
    def pairs(x: Array, y: Array, out: Array) -> None:
        """With equal shapes, partners sit at the same offset of the two flat buffers."""
        for i in range(out.size):
            out[i] = function(x[i], y[i])

    return pairs


def _broadcast(function: Scalar, steps: Sizes = (0, 0, 0)) -> Scalar:
    """With ``steps``, a kernel for only those steps along a row of the result, ``x`` and ``y``."""

    @cached
    @njit(nogil=True, error_model="numpy", _nrt=False)
    @named(f"{function.__name__}_broadcast", "_{}{}{}".format(*steps))
    def broadcast(start: int, stop: int, plan: Array, x: Array, y: Array, out: Array) -> None:
        """A stretched axis has a step of 0: its element is read again, and never copied."""
        for tile in range(start, stop):
            height, width = extent(plan, tile)
            out_at, out_down, out_along = place(plan, tile, 0)
            x_at, x_down, x_along = place(plan, tile, 1)
            y_at, y_down, y_along = place(plan, tile, 2)
            if steps[0]:  # The same numbers, but as constants, with which the loop vectorises.
                out_along, x_along, y_along = steps
            for i in range(height):
                for j in range(width):
                    left = x[unsigned(x_at + i * x_down + j * x_along)]
                    right = y[unsigned(y_at + i * y_down + j * y_along)]
                    out[unsigned(out_at + i * out_down + j * out_along)] = function(left, right)

    return broadcast


def _unary(name: str, function: Scalar) -> Launcher:
    each = _each(function)

    @widens_half
    @named(name)
    def launch(shape: Sizes, dtype: np.dtype, x: Array) -> Array:
        out = empty(shape, dtype)
        split(each, out.size, out.size, x.ravel(), out.ravel())
        return out

    return launch


def _binary(name: str, function: Scalar, on_strings: np.ufunc | None = None) -> Launcher:
    pairs, broadcast = _pairs(function), _broadcast(function)
    common = {steps: _broadcast(function, steps) for steps in COMMON_STEPS}

    def share(start: int, stop: int, x: Array, y: Array, out: Array) -> None:
        pairs(x[start:stop], y[start:stop], out[start:stop])

    @named(name)
    def launch(shape: Sizes, dtype: np.dtype, x: Array, y: Array) -> Array:
        if x.dtype in NOT_COMPILED:
            if on_strings and x.dtype.hasobject:
                return on_strings(x, y, out=empty(shape, dtype))
            return through_single(launch, shape, dtype, x, y)
        out = empty(shape, dtype)
        if x.size < WORK_PER_THREAD and x.shape == y.shape:
            pairs(x.ravel(), y.ravel(), out.ravel())
        elif x.shape == y.shape:
            split(share, out.size, out.size, x.ravel(), y.ravel(), out.ravel())
        elif out.size:
            plan, tiles, along, _ = plan_broadcast(shape, x.shape, y.shape)
            kernel = common.get(along, broadcast) if out.size >= FEWEST_FOR_SPECIAL else broadcast
            split(kernel, tiles, out.size, plan, x.ravel(), y.ravel(), out.ravel())
        return out

    PAIRS[launch] = pairs
    return launch


def _by_numpy(name: str, function: Callable[..., Any]) -> Launcher:
    def each(start: int, stop: int, x: Array, out: Array) -> None:
        with np.errstate(all="ignore"):
            function(x[start:stop], out=out[start:stop])

    @widens_half
    @named(name)
    def launch(shape: Sizes, dtype: np.dtype, x: Array) -> Array:
        """NumPy's own loop runs here, on threads: it is vectorised by hand, and Numba's is not."""
        out = empty(shape, dtype)
        split(each, out.size, 4 * out.size, x.ravel(), out.ravel())
        return out

    return launch


def _sigmoid(x: Array, out: Array) -> None:
    np.exp(np.negative(x, out=out), out=out)
    if out.dtype.kind == "c":  # 1 / (inf + inf j) would be NaN.
        out[np.isinf(out)] = np.inf
    np.reciprocal(np.add(out, 1, out=out), out=out)


negative = _unary("negative", scalars.negative)
absolute = _unary("absolute", scalars.absolute)
square = _unary("square", scalars.square)
logical_not = _unary("logical_not", scalars.logical_not)

conjugate = _by_numpy("conjugate", np.conjugate)
sqrt = _by_numpy("sqrt", np.sqrt)
exp = _by_numpy("exp", np.exp)
log = _by_numpy("log", np.log)
sin = _by_numpy("sin", np.sin)
cos = _by_numpy("cos", np.cos)
tanh = _by_numpy("tanh", np.tanh)
sigmoid = _by_numpy("sigmoid", _sigmoid)

add = _binary("add", scalars.add, np.add)
subtract = _binary("subtract", scalars.subtract)
multiply = _binary("multiply", scalars.multiply)
maximum = _binary("maximum", scalars.maximum)
minimum = _binary("minimum", scalars.minimum)
equal = _binary("equal", scalars.equal, np.equal)
not_equal = _binary("not_equal", scalars.not_equal, np.not_equal)
less = _binary("less", scalars.less)
less_equal = _binary("less_equal", scalars.less_equal)
greater = _binary("greater", scalars.greater)
greater_equal = _binary("greater_equal", scalars.greater_equal)
bitwise_and = _binary("bitwise_and", scalars.bitwise_and)
bitwise_or = _binary("bitwise_or", scalars.bitwise_or)
bitwise_xor = _binary("bitwise_xor", scalars.bitwise_xor)

_divide = _binary("divide", scalars.divide)
_floordiv = _binary("floordiv", scalars.floordiv)
_floormod = _binary("floormod", scalars.floormod)
_power = _binary("power", scalars.power)
_integer_power = _binary("integer_power", scalars.integer_power)


def add_n(shape: Sizes, dtype: np.dtype, first: Array, *others: Array) -> Array:
    for other in others:
        first = add(shape, dtype, first, other)
    return first


def divide(shape: Sizes, dtype: np.dtype, x: Array, y: Array) -> Array:
    if dtype.kind == "c":  # Numba raises on a complex zero, where the answer is inf or NaN.
        with np.errstate(all="ignore"):
            return np.divide(x, y, out=empty(shape, dtype))
    return _divide(shape, dtype, x, y)


def _check_divisor(shape: Sizes, y: Array) -> None:
    if y.dtype.kind in "iu" and 0 not in shape and not y.all():
        at = f" at y{np.argwhere(y == 0)[0].tolist()}" if y.ndim else ""
        raise Refusal(
            f"met an integer division by zero{at}. Integers have no inf or NaN to give: "
            "replace the zeros, or cast both sides to a float dtype."
        )


def floordiv(shape: Sizes, dtype: np.dtype, x: Array, y: Array) -> Array:
    if dtype.kind == "f":
        # TensorFlow floors the rounded quotient: 1.0 // 0.1 is 10 there, and 9 in Python.
        quotient = _divide(shape, dtype, x, y)
        return np.floor(quotient, out=quotient)
    _check_divisor(shape, y)
    return _floordiv(shape, dtype, x, y)


def floormod(shape: Sizes, dtype: np.dtype, x: Array, y: Array) -> Array:
    _check_divisor(shape, y)
    return _floormod(shape, dtype, x, y)


def power(shape: Sizes, dtype: np.dtype, x: Array, y: Array) -> Array:
    if dtype == np.complex64:  # Numba's own narrowing makes NaN of a part beside an infinite one.
        with np.errstate(over="ignore"):
            wide = np.dtype(np.complex128)
            return _power(shape, wide, x.astype(wide), y.astype(wide)).astype(dtype)
    if dtype.kind not in "iu":
        return _power(shape, dtype, x, y)
    if 0 not in shape and y.min() < 0:
        raise Refusal(
            f"cannot raise integers to the negative power {y.min()}: the result is a fraction. "
            "Cast both sides to a float dtype."
        )
    return _integer_power(shape, dtype, x, y)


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


@moves_strings
def select(shape: Sizes, dtype: np.dtype, mask: Array, x: Array, y: Array) -> Array:
    out = empty(shape, dtype)
    if out.size:
        plan, tiles, _, _ = plan_broadcast(shape, mask.shape, x.shape, y.shape)
        split(choose, tiles, out.size, plan, mask.ravel(), words(x), words(y), words(out))
    return out
