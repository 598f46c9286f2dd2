"""The few things that every fused op is made of: a map, a running total, and pieces."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tensorlab._compiler import formulas
from tensorlab._compiler.formulas import COPY, Expression, Formula
from tensorlab._compiler.program import Step
from tensorlab._compiler.simplify import Slot, constant
from tensorlab._compiler.windows import Window
from tensorlab._core import dtypes
from tensorlab._core.dtypes import BY_NUMPY, DType
from tensorlab._core.op import OPS, Op
from tensorlab._kernels import Sizes
from tensorlab._kernels.folding import highest, lowest, wide
from tensorlab._kernels.tiling import strides_of
from tensorlab._primitives.reductions import (
    ALL,
    ANY,
    MAX,
    MEAN,
    MIN,
    PROD,
    SUM,
)

SHORT_AXIS = 8

UFUNCS = {SUM: np.add, MEAN: np.add, PROD: np.multiply, MAX: np.maximum, MIN: np.minimum}
UFUNCS |= {ANY: np.logical_or, ALL: np.logical_and}
# What a kernel calls an op's result.
RESULTS = {"add": "added", "subtract": "difference", "multiply": "product", "divide": "quotient"}
RESULTS |= {"pow": "power", "sqrt": "root", "exp": "growth", "where": "chosen", "abs": "size"}
RESULTS |= {
    "reduce_mean": "mean",
    "reduce_sum": "summed",
    "reduce_max": "peak",
    "reduce_min": "least",
}


class Builder:
    """Writes formulas for one step at a time."""

    step: Step

    def __init__(self) -> None:
        self.work: list[Formula | Step] = []
        self.written: set[Slot] = set()

    @property
    def out(self) -> Slot:
        return self.step.outputs[0]

    def new(self, shape: Sizes, dtype: DType, name: str = "") -> Window:
        name = name or self.step.op.id
        slot = Slot(shape, dtype, self.step.device, RESULTS.get(name, name))
        self.written.add(slot)
        return Window.of(slot)

    def write(
        self, target: Window, expression: Expression, *operands: Window, **more: Any
    ) -> Window:
        stretched = [each.stretched(target.shape) for each in operands]
        self.work.append(Formula(self.step, target, expression, stretched, **more))
        return target

    def map(
        self, expression: Expression, dtype: DType, *operands: Window, name: str = "", **more: Any
    ) -> Window:
        shape = _broadcast(*(each.shape for each in operands))
        return self.write(self.new(shape, dtype, name), expression, *operands, **more)

    def apply(self, op: Op, *operands: Window, dtype: DType | None = None, **more: Any) -> Window:
        bases, on_gpu = [each.base for each in operands], self.step.device.kind == "GPU"
        dtype = dtype or bases[0]._dtype
        expression = formulas.elementwise(op, bases, dtype._numpy, on_gpu)
        return self.map(expression, dtype, *operands, name=op.id, **more)

    def copied(self, x: Window) -> Window:
        return self.map(COPY, x.base._dtype, x)

    def reshaped(self, x: Window, shape: Sizes) -> Window:
        return x.through(shape, strides_of(shape)) or self.reshaped(self.copied(x), shape)

    def accumulate(
        self, initial: Any, update: Expression, axes: Sizes, *operands: Window, **more: Any
    ) -> Window:
        """Totals that start at ``initial``, and keep the axes that they run along as size 1."""
        shape = _broadcast(*(each.shape for each in operands))
        kept = tuple(1 if axis in axes else size for axis, size in enumerate(shape))
        totals = self.new(
            kept, BY_NUMPY[initial.dtype], "total" if more["combines"] is np.add else "best"
        )
        self.write(totals, COPY, Window.of(constant(initial)), is_sole=False)
        windows = [each.stretched(shape) for each in (totals, totals, *operands)]
        if math.prod(shape) <= SHORT_AXIS * totals.size:  # So few are best added up on the spot.
            order = sorted(range(len(shape)), key=lambda axis: axis in axes)
            windows = [each.permuted(tuple(order)) for each in windows]
        self.write(windows[0], update, *windows[1:], is_sole=False, **more)
        return totals

    def reduce(self, op: Op, x: Window, axes: Sizes) -> Window:
        dtype, on_gpu = x.base._dtype, self.step.device.kind == "GPU"
        kind, ufunc, own = dtype._kind, UFUNCS[op], dtype._numpy
        if op in (ANY, ALL):
            update = Expression(formulas.OPERATORS[op.scalar])
            return self.accumulate(np.bool_(op is ALL), update, axes, x, combines=ufunc)
        if op in (MAX, MIN) and (kind != "f" or on_gpu):
            update = formulas.elementwise(OPS[ufunc.__name__], [x.base] * 2, own, on_gpu)
            worst = (lowest if op is MAX else highest)(own)
            return self.accumulate(worst, update, axes, x, combines=ufunc)
        if op in (MAX, MIN):
            sign, worst = "-" * (op is MIN), lowest(np.dtype(f"i{own.itemsize}"))
            update = formulas.with_keys(own, f"max({{0}}, to_key({sign}{{1}}))")
            keys = self.accumulate(worst, update, axes, x, combines=np.maximum)
            return self.map(formulas.with_keys(own, f"{sign}from_key({{0}})"), dtype, keys)
        update = Expression("{0} * {1}" if op is PROD else "{0} + {1}")
        if op is not PROD and kind == "f" and not on_gpu:
            update = formulas.helper("add_in_any_order", "add_in_any_order({0}, {1})")
        totals = self.accumulate(wide(own).type(op is PROD), update, axes, x, combines=ufunc)
        if op is not MEAN:
            return self.map(Expression(f"{own}({{0}})"), dtype, totals)
        count = Window.of(constant(wide(own).type(x.size // totals.size).real))
        if kind in "fc":
            return self.map(Expression(f"{own}({{0}} / {{1}})"), dtype, totals, count)
        return self.apply(MEAN, totals, count, dtype=dtype)

    def pieces(self, parts: Sequence[tuple[Window, Sequence[int]]]) -> Window:
        """The result of the step, from parts that each begin at some position in it."""
        whole = self.new(self.out._shape, self.out._dtype)
        for part, corner in parts:
            start = sum(at * stride for at, stride in zip(corner, whole.strides, strict=True))
            self.write(whole._replace(shape=part.shape, start=start), COPY, part, is_sole=False)
        return whole

    def checked(self, indices: Window, limit: int) -> Window:
        """Indices that are safe to use. If any was not, the call ends in the op's own error."""
        inside = f"uint64(int64({{0}})) < uint64({limit})"
        safe = formulas.helper("where", f"where({inside}, int64({{0}}), 0)")
        return self.map(safe, dtypes.int64, indices, name="index", refuses=f"not {inside}")


def _broadcast(*shapes: Sizes) -> Sizes:
    rank = max(map(len, shapes))
    return tuple(map(max, zip(*((1,) * (rank - len(each)) + each for each in shapes), strict=True)))
