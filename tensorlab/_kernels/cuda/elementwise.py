"""One result for each element, with broadcasting."""

from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda import numbers
from tensorlab._kernels.cuda.access import Walk, broadcast_walks, offset, read_four, store_four
from tensorlab._kernels.cuda.checks import forbid_between
from tensorlab._kernels.cuda.constants import Launcher, each_kernel, mapped, widens_half
from tensorlab._kernels.cuda.memory import CardArray, empty, words
from tensorlab._kernels.cuda.numbers import Scalar
from tensorlab._kernels.cuda.runtime import launch, launch_fours
from tensorlab._kernels.shared import scalars


def _pairs(function: Scalar) -> Any:
    @cuda.jit
    @named(f"{function.__name__}_pairs")
    def pairs(x: Array, x_walk: Walk, y: Array, y_walk: Walk, out: Array) -> None:
        """A stretched axis has a step of 0: its element is read again, and never copied."""
        for i in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
            a, b = read_four(x, x_walk, i), read_four(y, y_walk, i)
            first, second = function(a[0], b[0]), function(a[1], b[1])
            store_four(out, i, (first, second, function(a[2], b[2]), function(a[3], b[3])))

    return pairs


def _unary(name: str, function: Scalar) -> Launcher:
    each = each_kernel(function)

    @widens_half
    @named(name)
    def launcher(shape: Sizes, dtype: np.dtype, x: CardArray) -> CardArray:
        return mapped(each, x, dtype)

    return launcher


def _binary(name: str, function: Scalar) -> Launcher:
    pairs = _pairs(function)

    @widens_half
    @named(name)
    def launcher(shape: Sizes, dtype: np.dtype, x: CardArray, y: CardArray) -> CardArray:
        out = empty(shape, dtype)
        if out.size:
            x_walk, y_walk = broadcast_walks(shape, x.shape, y.shape)
            launch_fours(pairs, out.size, x.ravel(), x_walk, y.ravel(), y_walk, out.ravel())
        return out

    return launcher


negative = _unary("negative", scalars.negative)
absolute = _unary("absolute", scalars.absolute)
square = _unary("square", scalars.square)
logical_not = _unary("logical_not", scalars.logical_not)
conjugate = _unary("conjugate", numbers.conjugate)
sqrt = _unary("sqrt", numbers.sqrt)
exp = _unary("exp", numbers.exp)
log = _unary("log", numbers.log)
sin = _unary("sin", numbers.sin)
cos = _unary("cos", numbers.cos)
tanh = _unary("tanh", numbers.tanh)
sigmoid = _unary("sigmoid", numbers.sigmoid)

add = _binary("add", scalars.add)
subtract = _binary("subtract", scalars.subtract)
multiply = _binary("multiply", scalars.multiply)
divide = _binary("divide", numbers.divide)
maximum = _binary("maximum", scalars.maximum)
minimum = _binary("minimum", scalars.minimum)
equal = _binary("equal", scalars.equal)
not_equal = _binary("not_equal", scalars.not_equal)
less = _binary("less", scalars.less)
less_equal = _binary("less_equal", scalars.less_equal)
greater = _binary("greater", scalars.greater)
greater_equal = _binary("greater_equal", scalars.greater_equal)
bitwise_and = _binary("bitwise_and", scalars.bitwise_and)
bitwise_or = _binary("bitwise_or", scalars.bitwise_or)
bitwise_xor = _binary("bitwise_xor", scalars.bitwise_xor)

_floordiv = _binary("floordiv", scalars.floordiv)
_floormod = _binary("floormod", scalars.floormod)
_float_floordiv = _binary("float_floordiv", numbers.float_floordiv)
_float_floormod = _binary("float_floormod", numbers.float_floormod)
_power = _binary("power", numbers.power)
_integer_power = _binary("integer_power", scalars.integer_power)


def add_n(shape: Sizes, dtype: np.dtype, first: CardArray, *others: CardArray) -> CardArray:
    for other in others:
        first = add(shape, dtype, first, other)
    return first


def floordiv(shape: Sizes, dtype: np.dtype, x: CardArray, y: CardArray) -> CardArray:
    if dtype.kind == "f":
        return _float_floordiv(shape, dtype, x, y)
    if 0 not in shape:
        forbid_between(y, 0, 0)
    return _floordiv(shape, dtype, x, y)


def floormod(shape: Sizes, dtype: np.dtype, x: CardArray, y: CardArray) -> CardArray:
    if dtype.kind == "f":
        return _float_floormod(shape, dtype, x, y)
    if 0 not in shape:
        forbid_between(y, 0, 0)
    return _floormod(shape, dtype, x, y)


def power(shape: Sizes, dtype: np.dtype, x: CardArray, y: CardArray) -> CardArray:
    if dtype.kind not in "iu":
        return _power(shape, dtype, x, y)
    if dtype.kind == "i" and 0 not in shape:
        forbid_between(y, np.iinfo(dtype).min, -1)
    return _integer_power(shape, dtype, x, y)


@cuda.jit
def choose(mask: Array, x: Array, y: Array, routes: tuple[Walk, ...], out: Array) -> None:
    """Take from ``x`` where the mask is true and from ``y`` elsewhere, broadcasting all three."""
    mask_walk, x_walk, y_walk = routes
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = x[offset(x_walk, i)] if mask[offset(mask_walk, i)] else y[offset(y_walk, i)]


def select(shape: Sizes, dtype: np.dtype, mask: CardArray, x: CardArray, y: CardArray) -> CardArray:
    out = empty(shape, dtype)
    if out.size:
        routes = broadcast_walks(shape, mask.shape, x.shape, y.shape)
        launch(choose, out.size, mask.ravel(), words(x), words(y), routes, words(out))
    return out
