"""Joining tensors along an axis that they have, or along a new one."""

from itertools import accumulate
from typing import Any

from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_axis, common_dtype, common_shape
from tensorlab._core.shape import compatible, merged
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.folding import around
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype


def _concat_rule(*parts: TensorBase, axis: int) -> Spec:
    dtype = common_dtype("concat", *parts)
    ranked = [part._shape for part in parts if part._shape is not None]
    if not ranked:
        return None, dtype
    if () in ranked:
        raise invalid("concat joins along an axis, and a scalar has none. Use tl.stack.")
    at = checked_axis("concat", axis, ranked[0])
    common = (*ranked[0][:at], None, *ranked[0][at + 1 :])
    for shape in ranked:
        if not compatible(common, shape):
            raise invalid(
                f"concat cannot join shapes {ranked[0]} and {shape} along axis {axis}: every other "
                "axis must match.\nTo pad the smaller ones first, use tl.padded_concat."
            )
        common = merged(common, (*shape[:at], None, *shape[at + 1 :]))
    lengths = [shape[at] for shape in ranked]
    total = None if None in lengths or len(ranked) < len(parts) else sum(lengths)
    return (*common[:at], total, *common[at + 1 :]), dtype


def _stack_rule(*parts: TensorBase, axis: int) -> Spec:
    dtype = common_dtype("stack", *parts)
    shape = common_shape("stack", parts, "Pad them first, or use tl.ragged.constant.")
    if shape is None:
        return None, dtype
    at = checked_axis("stack", axis, shape, extra=1)
    return (*shape[:at], len(parts), *shape[at:]), dtype


@CPU.plain("concat", "stack")
@cached
@njit(nogil=True)
def concat(part: Array, start: int, out: Array) -> None:
    """Copy one part to the columns from ``start`` on. This is called once for each part.

    Both are seen as matrices: a row holds the joined axis and all the axes after it.
    """
    rows, columns = part.shape
    for i in range(rows):
        for j in range(columns):
            out[i, start + j] = part[i, j]


@moves_any_dtype
def _plan_join(on: Target, out: Layout, *parts: Layout, axis: int) -> Run:
    if not out.size:
        return on.launcher(out)
    rows = around(out.shape, axis)[0]
    starts = list(accumulate((part.size // rows for part in parts), initial=0))
    shapes = [(rows, part.size // rows) for part in parts]

    def calls(*buffers: Any) -> Any:
        matrix = buffers[-1].reshape(rows, starts[-1])
        places = zip(buffers[:-1], shapes, starts, strict=False)
        return ([(part.reshape(shape), start, matrix) for part, shape, start in places],)

    return on.launcher_of(on.kernel_for_parts(out.dtype, out.size), calls, out, out.size)


CONCAT = Op("concat", "concat", Kind.MOVE, _concat_rule, _plan_join, moves=...)
STACK = Op("stack", "stack", Kind.MOVE, _stack_rule, _plan_join, moves=...)
