"""One result for each element, with broadcasting."""

from functools import cache
from typing import Any

import numpy as np
from numba import cuda

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import named
from tensorlab._kernels.cuda import numbers
from tensorlab._kernels.cuda.access import Walk, broadcast_walks, offset, read_four, store_four
from tensorlab._kernels.cuda.constants import each_kernel
from tensorlab._kernels.cuda.memory import DeviceArray
from tensorlab._kernels.cuda.numbers import Scalar
from tensorlab._kernels.cuda.runtime import launch, launch_fours
from tensorlab._kernels.registry import CUDA, Variant
from tensorlab._kernels.storage import words

# The ops whose scalar functions, for floats and complex numbers, use what a GPU's compiler lacks.
GPU_SCALARS = {
    **{
        name: getattr(numbers, name)
        for name in (
            *("sqrt", "rsqrt", "exp", "expm1", "log", "log1p", "sigmoid", "softplus"),
            *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh"),
            *("divide", "divide_no_nan", "reciprocal", "floor", "ceil"),
        )
    },
    "round": numbers.rint,
    "floordiv": numbers.float_floordiv,
    "floormod": numbers.float_floormod,
    "pow": numbers.power,
}


def _scalar(op: Any, dtype: np.dtype) -> Scalar:
    return (dtype.kind in "fc" and GPU_SCALARS.get(op.id)) or op.scalar_for(dtype)


@cache
def _unary_kernel(scalar: Scalar) -> Any:
    @cuda.jit
    @named(scalar.__name__, "_unary")
    def kernel(x: Array, out: Array) -> None:
        """Each thread applies ``scalar`` to its own cells of the flat buffer."""
        for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            out[i] = scalar(x[i])

    return kernel


@cache
def _binary_kernel(scalar: Scalar) -> Any:
    @cuda.jit
    @named(scalar.__name__, "_binary")
    def kernel(
        x: Array, y: Array, shape: Sizes, x_strides: Sizes, y_strides: Sizes, out: Array
    ) -> None:
        """A thread to a cell. A broadcast axis has a stride of 0: its element is read again."""
        for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            rest, i, j = cell, 0, 0
            for axis in range(len(shape) - 1, -1, -1):
                position = rest % shape[axis]
                i += position * x_strides[axis]
                j += position * y_strides[axis]
                rest //= shape[axis]
            out[cell] = out.dtype.type(scalar(x[i], y[j]))

    return kernel


@cache
def _ternary_kernel(scalar: Scalar) -> Any:
    @cuda.jit
    @named(scalar.__name__, "_ternary")
    def kernel(
        x: Array,
        y: Array,
        z: Array,
        shape: Sizes,
        x_strides: Sizes,
        y_strides: Sizes,
        z_strides: Sizes,
        out: Array,
    ) -> None:
        """A thread to a cell. A broadcast axis has a stride of 0: its element is read again."""
        for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
            rest, i, j, k = cell, 0, 0, 0
            for axis in range(len(shape) - 1, -1, -1):
                position = rest % shape[axis]
                i += position * x_strides[axis]
                j += position * y_strides[axis]
                k += position * z_strides[axis]
                rest //= shape[axis]
            out[cell] = out.dtype.type(scalar(x[i], y[j], z[k]))

    return kernel


CUDA.plain_maker("unary")(lambda op, dtype: _unary_kernel(_scalar(op, dtype)))
CUDA.plain_maker("binary")(lambda op, dtype: _binary_kernel(_scalar(op, dtype)))
CUDA.plain_maker("ternary")(lambda op, dtype: _ternary_kernel(_scalar(op, dtype)))


@CUDA.plain("where")
@cuda.jit
def where(
    mask: Array,
    x: Array,
    y: Array,
    shape: Sizes,
    mask_strides: Sizes,
    x_strides: Sizes,
    y_strides: Sizes,
    out: Array,
) -> None:
    """Take from ``x`` where the mask is true and from ``y`` elsewhere, broadcasting all three."""
    for cell in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        rest, m, i, j = cell, 0, 0, 0
        for axis in range(len(shape) - 1, -1, -1):
            position = rest % shape[axis]
            m += position * mask_strides[axis]
            i += position * x_strides[axis]
            j += position * y_strides[axis]
            rest //= shape[axis]
        out[cell] = x[i] if mask[m] else y[j]


@cache
def _pairs(function: Scalar) -> Any:
    @cuda.jit
    @named(f"{function.__name__}_pairs")
    def pairs(x: Array, x_walk: Walk, y: Array, y_walk: Walk, out: Array) -> None:
        """A stretched axis has a stride of 0: its element is read again, and never copied."""
        for i in range(4 * cuda.grid(1), out.size, 4 * cuda.gridsize(1)):
            a, b = read_four(x, x_walk, i), read_four(y, y_walk, i)
            first, second = function(a[0], b[0]), function(a[1], b[1])
            store_four(out, i, (first, second, function(a[2], b[2]), function(a[3], b[3])))

    return pairs


def pairwise_with(
    function: Scalar, x: DeviceArray, y: DeviceArray, out: DeviceArray
) -> DeviceArray:
    """``out = function(x, y)``, broadcasting."""
    x_walk, y_walk = broadcast_walks(out.shape, x.shape, y.shape)
    launch_fours(_pairs(function), out.size, x.ravel(), x_walk, y.ravel(), y_walk, out.ravel())
    return out


@CUDA.tuned_maker("unary")
def _unary(op: Any, dtype: np.dtype) -> Variant:
    each = each_kernel(_scalar(op, dtype))
    return Variant(lambda x, out: launch_fours(each, out.size, x, out), [each])


@CUDA.tuned_maker("binary")
def _binary(op: Any, dtype: np.dtype) -> Variant:
    function = _scalar(op, dtype)

    def run(x: DeviceArray, y: DeviceArray, *others: Any, shapes: tuple[Sizes, ...]) -> DeviceArray:
        return pairwise_with(
            function, x.reshape(shapes[1]), y.reshape(shapes[2]), others[-1].reshape(shapes[0])
        )

    return Variant(run, [_pairs(function)])


@cuda.jit
def choose(mask: Array, x: Array, y: Array, routes: tuple[Walk, ...], out: Array) -> None:
    """Take from ``x`` where the mask is true and from ``y`` elsewhere, broadcasting all three."""
    mask_walk, x_walk, y_walk = routes
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = x[offset(x_walk, i)] if mask[offset(mask_walk, i)] else y[offset(y_walk, i)]


@CUDA.tuned("where", loops=[choose])
def select(
    mask: DeviceArray, x: DeviceArray, y: DeviceArray, *others: Any, shapes: tuple[Sizes, ...]
) -> None:
    out = others[-1]
    launch(choose, out.size, mask, words(x), words(y), broadcast_walks(*shapes), words(out))
