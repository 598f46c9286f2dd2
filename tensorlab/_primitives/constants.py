"""Making a tensor from values, filling one, and changing a dtype."""

from typing import Any

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import invalid, unimplemented
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_sizes
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.storage import HALF, SINGLE
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype

CONSTANT = Op(
    "constant",
    "Const",
    Kind.OTHER,
    lambda value: (value.shape, as_dtype(value.dtype)),
    lambda on, out, value: value.ravel,
    no_kernel="No loop of ours runs: NumPy has already copied the values into a new buffer.",
    on_host="The values come from the host.",
)


def _fill_rule(value: TensorBase, sizes: Shape) -> Spec:
    if is_known(value._shape) and value._shape not in ((), (1,)):
        raise invalid(
            f"fill takes one value, and got shape {value._shape}. "
            "To repeat several, use tl.broadcast_to or tl.tile."
        )
    return checked_sizes("fill", sizes), value._dtype


@CPU.plain("fill")
@cached
@njit(nogil=True)
def fill(value: Any, out: Array) -> None:
    """Write one value all along the flat buffer; the shape plays no part."""
    for i in range(out.size):
        out[i] = value


@moves_any_dtype
def _plan_fill(on: Target, out: Layout, value: Layout, sizes: Sizes) -> Run:
    launch = on.launcher(out)
    return lambda value: launch(on.scalar(value))


FILL = Op("fill", "Fill", Kind.MOVE, _fill_rule, _plan_fill, moves=(0,))


def _cast_rule(x: TensorBase, to: DType) -> Spec:
    if dtypes.string in (x._dtype, to):
        raise unimplemented(
            f"cast cannot turn {x._dtype.name} into {to.name}. "
            "Convert between text and numbers in Python, before making the tensor."
        )
    return x._shape, to


@CPU.plain("cast")
@cached
@njit(nogil=True)
def cast(x: Array, clamp: bool, lowest: Any, highest: Any, out: Array) -> None:
    """Storing a value converts it. From floats to integers, ``clamp`` keeps it within the range."""
    for i in range(out.size):
        value = x[i]
        if not clamp or lowest < value < highest:
            out[i] = value  # A float loses its fraction, and an integer that is too wide wraps.
        elif value != value:  # Only NaN is unequal to itself.
            out[i] = 0
        else:
            out[i] = highest if value > 0 else lowest


def _plan_cast(on: Target, out: Layout, x: Layout, to: DType) -> Run:
    """The kernel sees real numbers that Numba has. Other dtypes take a conversion at either end."""
    source, target, size = x.dtype, out.dtype, out.size
    if source.kind == target.kind == "c":  # Each number is a pair of floats.
        pairs, parts = (Layout((2 * size,), np.finfo(each).dtype) for each in (source, target))
        cast_parts = _plan_cast(on, parts, pairs, to)
        return lambda x: cast_parts(x.view(pairs.dtype)).view(target)
    clamp = source.kind in "fc" and target.kind in "iu"
    limits = np.iinfo(target if clamp else np.int64)
    ends = limits.dtype.type(limits.min), limits.dtype.type(limits.max)
    if source.kind == "c" or source == HALF:
        source = np.promote_types(np.finfo(source).dtype, SINGLE)
    if target == HALF and not on.is_tuned(target, size):
        target = np.dtype(np.float64)  # Through float32, a value would be rounded twice.
    launch = on.launcher(Layout(out.shape, target), clamp, *ends)
    if (source, target) == (x.dtype, out.dtype):
        return launch
    return lambda x: on.convert(launch(on.convert(x, source)), out.dtype)


CAST = Op("cast", "Cast", Kind.ELEMENTWISE, _cast_rule, _plan_cast)
