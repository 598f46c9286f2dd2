"""Walking along one axis, the middle one of ``(outer, count, inner)``, where the order matters."""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit

from tensorlab._core.dtypes import DType
from tensorlab._core.errors import invalid, invalid_dtype
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import NUMBERS, REALS, check_kind, checked_axis
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.folding import around, highest, lowest, wide
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.storage import WORDS
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import widens_half


@cache
def _scan_kernel(name: str, combine: Any) -> Any:
    @cached
    @njit(nogil=True)
    @named(name)
    def kernel(x: Array, initial: Any, exclusive: bool, reverse: bool, out: Array) -> None:
        """Combine along the middle axis, writing down the total at every step."""
        outer, count, inner = x.shape
        for i in range(outer):
            for j in range(inner):
                total = initial
                for step in range(count):
                    k = count - 1 - step if reverse else step
                    before, total = total, combine(total, x[i, k, j])
                    out[i, k, j] = before if exclusive else total

    return kernel


CPU.plain_maker("scan")(lambda op, dtype: _scan_kernel(op.id, op.scalar))


def _scan(name: str, combine: Any, initial: int) -> Op:
    def rule(x: TensorBase, axis: int | None, exclusive: bool, reverse: bool) -> Spec:
        check_kind(name, x._dtype, NUMBERS)
        if x._shape is not None and axis is not None:
            checked_axis(name, axis, x._shape)
        return x._shape, x._dtype

    @widens_half
    def plan(on: Target, out: Layout, x: Layout, axis: int, exclusive: bool, reverse: bool) -> Run:
        sizes, first = around(x.shape, axis), wide(x.dtype).type(initial)
        return on.launcher(out, first, exclusive, reverse, views=(sizes, sizes))

    return Op(name, name.title(), Kind.OTHER, rule, plan, family="scan", scalar=combine)


CUMSUM = _scan("cumsum", scalars.add, 0)
CUMPROD = _scan("cumprod", scalars.multiply, 1)


@cache
def _search_kernel(name: str, beats: Any) -> Any:
    @cached
    @njit(nogil=True)
    @named(name)
    def kernel(x: Array, worst: Any, out: Array) -> None:
        """Find the first extreme along the middle axis. NaN beats nothing, so it is passed over."""
        outer, count, inner = x.shape
        for i in range(outer):
            for j in range(inner):
                leader, found = worst, 0
                for k in range(count):
                    if beats(x[i, k, j], leader):
                        leader, found = x[i, k, j], k
                out[i, j] = found

    return kernel


CPU.plain_maker("search")(lambda op, dtype: _search_kernel(op.id, op.scalar))


def _arg_extreme(name: str, node: str, beats: Any, worst: Callable[..., Any]) -> Op:
    def rule(x: TensorBase, axis: int | None, output_type: DType) -> Spec:
        check_kind(name, x._dtype, REALS + "b")
        if not output_type.is_integer:
            raise invalid_dtype(
                f"{name} got output_type={output_type.name}. Use tl.int32 or tl.int64."
            )
        if x._shape is None or axis is None:
            return (None if x._shape is None else (None,) * (len(x._shape) - 1)), output_type
        at = checked_axis(name, axis, x._shape)
        if x._shape[at] == 0:
            raise invalid(
                f"{name} has no element to point to: axis {axis} of shape {x._shape} is empty."
            )
        if (x._shape[at] or 0) - 1 > output_type.max:
            raise invalid(
                f"{name} cannot count to {x._shape[at]} in {output_type.name}. Use tl.int64."
            )
        return x._shape[:at] + x._shape[at + 1 :], output_type

    @widens_half
    def plan(on: Target, out: Layout, x: Layout, axis: int, output_type: DType) -> Run:
        sizes, dtype = around(x.shape, axis), WORDS[1] if x.dtype == bool else x.dtype
        launch = on.launcher(out, worst(dtype), views=(sizes, sizes[::2]), work=x.size)
        return launch if dtype == x.dtype else lambda flags: launch(flags.view(dtype))

    return Op(name, node, Kind.REDUCTION, rule, plan, family="search", scalar=beats)


ARGMAX = _arg_extreme("argmax", "ArgMax", scalars.greater, lowest)
ARGMIN = _arg_extreme("argmin", "ArgMin", scalars.less, highest)
