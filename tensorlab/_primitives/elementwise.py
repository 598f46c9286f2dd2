"""One result for each element, with broadcasting. An op of this kind is its scalar function."""

from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any, TypeAlias

import numpy as np
from numba import njit

from tensorlab._core.dtypes import DType
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import (
    BOOLEANS,
    NUMBERS,
    broadcast_shape,
    check_kind,
    common_dtype,
    common_shape,
)
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._kernels.tiling import broadcast_strides
from tensorlab._primitives.adapters import moves_any_dtype, widens_half

Check: TypeAlias = Callable[[Target, Any, Layout], None]


@cache
def _unary_kernel(scalar: Any) -> Any:
    @cached
    @njit(nogil=True, error_model="numpy")
    @named(scalar.__name__, "_unary")
    def kernel(x: Array, out: Array) -> None:
        """Apply ``scalar`` along the flat buffer; the shape plays no part."""
        for i in range(out.size):
            out[i] = scalar(x[i])

    return kernel


@cache
def _binary_kernel(scalar: Any) -> Any:
    @cached
    @njit(nogil=True, error_model="numpy")
    @named(scalar.__name__, "_binary")
    def kernel(
        x: Array, y: Array, shape: Array, x_strides: Array, y_strides: Array, out: Array
    ) -> None:
        """Fill ``out`` in order. A broadcast axis has a stride of 0: its element is read again."""
        for offset in range(out.size):
            rest, i, j = offset, 0, 0
            for axis in range(len(shape) - 1, -1, -1):
                position = rest % shape[axis]
                i += position * x_strides[axis]
                j += position * y_strides[axis]
                rest //= shape[axis]
            out[offset] = scalar(x[i], y[j])

    return kernel


@cache
def _ternary_kernel(scalar: Any) -> Any:
    @cached
    @njit(nogil=True, error_model="numpy")
    @named(scalar.__name__, "_ternary")
    def kernel(
        x: Array,
        y: Array,
        z: Array,
        shape: Array,
        x_strides: Array,
        y_strides: Array,
        z_strides: Array,
        out: Array,
    ) -> None:
        """Fill ``out`` in order. A broadcast axis has a stride of 0: its element is read again."""
        for offset in range(out.size):
            rest, i, j, k = offset, 0, 0, 0
            for axis in range(len(shape) - 1, -1, -1):
                position = rest % shape[axis]
                i += position * x_strides[axis]
                j += position * y_strides[axis]
                k += position * z_strides[axis]
                rest //= shape[axis]
            out[offset] = scalar(x[i], y[j], z[k])

    return kernel


CPU.plain_maker("unary")(lambda op, dtype: _unary_kernel(op.scalar_for(dtype)))
CPU.plain_maker("binary")(lambda op, dtype: _binary_kernel(op.scalar_for(dtype)))
CPU.plain_maker("ternary")(lambda op, dtype: _ternary_kernel(op.scalar_for(dtype)))


@widens_half
def _plan_unary(on: Target, out: Layout, x: Layout) -> Run:
    return on.launcher(out)


def _plan_broadcast(on: Target, out: Layout, *inputs: Layout) -> Run:
    shapes = out.shape, *(each.shape for each in inputs)
    if on.replacement is None and out.ndim and all(each.size in (1, out.size) for each in inputs):
        shapes = tuple((each.size,) for each in (out, *inputs))  # One axis takes fewer divisions.
    strides = [on.integers(broadcast_strides(shape, len(shapes[0]))) for shape in shapes[1:]]
    return on.launcher(out, on.integers(shapes[0]), *strides, shapes=shapes)


@widens_half
def _plan_binary(on: Target, out: Layout, x: Layout, y: Layout, check: Check | None = None) -> Run:
    if x.dtype.hasobject:  # Numba has no strings, so NumPy applies the function to each pair.
        return lambda a, b: np.array(
            on.op.scalar(a.reshape(x.shape), b.reshape(y.shape)), out.dtype
        ).ravel()
    launch = _plan_broadcast(on, out, x, y)
    if check is None or x.dtype.kind not in "iu" or not out.size:
        return launch

    def run(a: Any, b: Any) -> Any:
        check(on, b, y)
        return launch(a, b)

    return run


def unary(
    id: str, node: str, kinds: str, scalar: Any, result: DType | None = None, **fields: Any
) -> Op:
    """``kinds`` are those of the dtypes that it takes, and ``result`` the one it gives, if another."""

    def rule(x: TensorBase) -> Spec:
        check_kind(id, x._dtype, kinds)
        return x._shape, result or x._dtype

    fields = {"rule": rule, "plan": _plan_unary, **fields}
    return Op(id, node, Kind.ELEMENTWISE, family="unary", scalar=scalar, **fields)


def binary(
    id: str,
    node: str,
    kinds: str,
    scalar: Any,
    result: DType | None = None,
    check: Check | None = None,
    **fields: Any,
) -> Op:
    """``check`` looks at an integer ``y`` before the kernel runs."""
    name = fields.get("name", id)

    def rule(x: TensorBase, y: TensorBase) -> Spec:
        check_kind(name, common_dtype(name, x, y), kinds)
        return broadcast_shape(name, x._shape, y._shape), result or x._dtype

    fields = {"rule": rule, "plan": partial(_plan_binary, check=check), **fields}
    return Op(id, node, Kind.ELEMENTWISE, family="binary", scalar=scalar, **fields)


def ternary(
    id: str, node: str, kinds: str, scalar: Any, result: DType | None = None, **fields: Any
) -> Op:
    """It saves a pass over memory, where two ops would do."""

    def rule(x: TensorBase, y: TensorBase, z: TensorBase) -> Spec:
        check_kind(id, common_dtype(id, x, y, z), kinds)
        shape = broadcast_shape(id, broadcast_shape(id, x._shape, y._shape), z._shape)
        return shape, result or x._dtype

    plan = widens_half(_plan_broadcast)
    return Op(id, node, Kind.ELEMENTWISE, rule, plan, family="ternary", scalar=scalar, **fields)


def _select_rule(mask: TensorBase, x: TensorBase, y: TensorBase) -> Spec:
    check_kind("where", mask._dtype, BOOLEANS, "the condition")
    dtype = common_dtype("where", x, y)
    return broadcast_shape(
        "where", broadcast_shape("where", mask._shape, x._shape), y._shape
    ), dtype


@CPU.plain("where")
@cached
@njit(nogil=True)
def where(
    mask: Array,
    x: Array,
    y: Array,
    shape: Array,
    mask_strides: Array,
    x_strides: Array,
    y_strides: Array,
    out: Array,
) -> None:
    """Take from ``x`` where the mask is true and from ``y`` elsewhere, broadcasting all three."""
    for offset in range(out.size):
        rest, m, i, j = offset, 0, 0, 0
        for axis in range(len(shape) - 1, -1, -1):
            position = rest % shape[axis]
            m += position * mask_strides[axis]
            i += position * x_strides[axis]
            j += position * y_strides[axis]
            rest //= shape[axis]
        out[offset] = x[i] if mask[m] else y[j]


SELECT = Op(
    "where",
    "SelectV2",
    Kind.ELEMENTWISE,
    _select_rule,
    moves_any_dtype(_plan_broadcast),
    moves=(1, 2),
)


def _add_n_rule(*terms: TensorBase) -> Spec:
    check_kind("add_n", common_dtype("add_n", *terms), NUMBERS)
    return common_shape("add_n", terms, "It does not broadcast; + does."), terms[0]._dtype


def _plan_add_n(on: Target, out: Layout, *terms: Layout) -> Run:
    add = _plan_binary(on, out, out, out)
    return lambda *terms: reduce(add, terms)


ADD_N = Op(
    "add_n", "AddN", Kind.ELEMENTWISE, _add_n_rule, _plan_add_n, family="binary", scalar=scalars.add
)
