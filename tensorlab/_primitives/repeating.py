"""Repeating each row its own number of times."""

import math
from functools import lru_cache

from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.shape import compatible
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype


def _repeat_rule(x: TensorBase, ends: TensorBase) -> Spec:
    if not compatible(x._shape[:1], ends._shape):
        raise invalid(
            f"repeat got counts of shape {ends.shape} for shape {x.shape}. Give one a row."
        )
    return (None, *x._shape[1:]), x._dtype


@CPU.plain("repeat")
@cached
@njit(nogil=True)
def repeat(x: Array, ends: Array, out: Array) -> None:
    """``ends`` is the running total of the counts: the copies of row ``i`` stop at ``ends[i]``."""
    i = 0
    for row in range(len(out)):
        while ends[i] <= row:
            i += 1
        for j in range(out.shape[1]):
            out[row, j] = x[i, j]


@moves_any_dtype
def _plan_repeat(on: Target, out: Layout, x: Layout, ends: Layout) -> Run:
    """The last end gives the length, so no other can lead a kernel out of bounds."""
    width = math.prod(x.shape[1:])

    @lru_cache(maxsize=16)
    def launcher(rows: int) -> Run:
        whole = Layout((max(rows, 0), width), out.dtype)
        return on.launcher(whole, views=((ends.size, width), None, whole.shape))

    return lambda x, ends: launcher(on.to_host(ends).item(-1) if ends.size else 0)(x, ends)


REPEAT = Op("repeat", "Repeat", Kind.MOVE, _repeat_rule, _plan_repeat, moves=(0,))
