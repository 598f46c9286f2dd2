"""Each op that can be fused, as formulas. A move is a window, and softmax the simpler ops that it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from tensorlab._compiler import formulas
from tensorlab._compiler.building import SHORT_AXIS, UFUNCS, Builder
from tensorlab._compiler.formulas import COPY, Expression
from tensorlab._compiler.program import Step
from tensorlab._compiler.simplify import Slot, constant, refusal
from tensorlab._compiler.windows import Window
from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType
from tensorlab._core.op import OPS, Op, SymbolicSetting
from tensorlab._kernels import Sizes
from tensorlab._primitives.arithmetic import ADD, DIVIDE, MULTIPLY, SUBTRACT
from tensorlab._primitives.reductions import (
    MAX,
    SUM,
    SUM_TO_SHAPE,
    stretched_axes,
)
from tensorlab._primitives.slicing import SLICE, spans_of, spelled_out
from tensorlab._primitives.views import IS_A_VIEW
from tensorlab._tensor.settings import resolved

LONG_AXIS = 64
WHERE = formulas.helper("where", "where({0}, {1}, {2})")


def positions(step: Step) -> dict[int, Slot]:
    """The tensors that a slice is indexed by, as in ``x[i]``, by axis."""
    if step.op is not SLICE or type(key := step.settings["key"]) is not tuple:
        return {}
    entries = (each for each in spelled_out(key, step.inputs[0].ndim or 0) if each[0] != "new")
    return {
        axis: at.tensor
        for axis, (kind, at, *_) in enumerate(entries)
        if kind == "index" and type(at) is SymbolicSetting
        if at.tensor._shape == () and at.tensor._dtype._kind == "i"
    }


def turner(op: Op) -> Callable[..., Any] | None:
    if op.no_kernel == IS_A_VIEW:
        return Turner.reshape
    if op in UFUNCS or op is SUM_TO_SHAPE:
        return Turner.reduction
    if op.family in ("unary", "binary", "ternary") and op.id != "add_n":
        return Turner.elementwise
    return getattr(Turner, f"turn_{op.id}", None)


def axes_of(step: Step) -> Sizes:
    shape = step.inputs[0]._shape
    if step.op is SUM_TO_SHAPE:
        return stretched_axes(shape, step.outputs[0]._shape)
    axes = step.settings["axes"] if "axes" in step.settings else [step.settings["axis"]]
    return tuple(range(len(shape)) if axes is ... else sorted({axis % len(shape) for axis in axes}))


class Turner(Builder, ABC):
    """An op's method takes a window for each input, and its settings. It gives the result's window."""

    @abstractmethod
    def window(self, slot: Slot, reader: Step) -> Window:
        """How a step reads a value."""

    def elementwise(self, *operands: Window) -> Window:
        return self.apply(
            self.step.op, *operands, dtype=self.out._dtype, refuses=refusal(self.step)
        )

    def turn_add_n(self, *terms: Window) -> Window:
        return reduce(lambda total, term: self.apply(ADD, total, term), terms)

    def turn_where(self, mask: Window, x: Window, y: Window) -> Window:
        return self.map(WHERE, self.out._dtype, mask, x, y)

    def turn_cast(self, x: Window, to: DType) -> Window:
        return self.map(formulas.cast(x.base._dtype._numpy, to._numpy), to, x)

    def reduction(self, x: Window, **_: Any) -> Window:
        return self.reduce(
            SUM if self.step.op is SUM_TO_SHAPE else self.step.op, x, axes_of(self.step)
        )

    def turn_sum_squares(self, x: Window, **_: Any) -> Window:
        return self.reduce(SUM, self.apply(MULTIPLY, x, x), axes_of(self.step))

    def shifted_powers(self, x: Window, axis: int) -> tuple[Window, Window, Window]:
        """``x`` less its peak, ``exp`` of that, and the sum of those."""
        axes = (axis % len(x.shape),)
        shifted = self.apply(SUBTRACT, x, self.reduce(MAX, x, axes))
        powers = self.apply(OPS["exp"], shifted)
        return shifted, powers, self.reduce(SUM, powers, axes)

    def turn_softmax(self, x: Window, axis: int) -> Window:
        return self.apply(DIVIDE, *self.shifted_powers(x, axis)[1:])

    def turn_log_softmax(self, x: Window, axis: int) -> Window:
        shifted, _, total = self.shifted_powers(x, axis)
        return self.apply(SUBTRACT, shifted, self.apply(OPS["log"], total))

    def turn_cross_entropy(self, logits: Window, labels: Window) -> Window:
        classes, labels = logits.shape[-1], labels.with_axis(len(labels.shape))
        shifted, _, total = self.shifted_powers(logits, -1)
        wanted = formulas.helper(
            "where", f"where({{0}} == {{1}}, {{2}}, {self.out._dtype.name}(0))"
        )
        numbers = self.checked(labels, classes), self.counting(classes, 0)
        own = self.map(wanted, self.out._dtype, *numbers, shifted, name="labelled")
        own = self.reduce(SUM, own, (len(logits.shape) - 1,))
        return self.apply(SUBTRACT, self.apply(OPS["log"], total), own)

    def turn_softmax_cross_entropy(self, logits: Window, labels: Window, axis: int) -> Window:
        shifted, _, total = self.shifted_powers(logits, axis)
        surprises = self.apply(SUBTRACT, self.apply(OPS["log"], total), shifted)
        return self.reduce(SUM, self.apply(MULTIPLY, labels, surprises), axes_of(self.step))

    def turn_one_hot(
        self, indices: Window, on: Window, off: Window, depth: int, axis: int
    ) -> Window:
        at = axis % len(self.out._shape)
        hot = formulas.helper("where", "where(int64({0}) == {1}, {2}, {3})")
        places = self.counting(depth, len(indices.shape) - at)
        return self.map(hot, self.out._dtype, indices.with_axis(at), places, on, off)

    def counting(self, size: int, axes_after: int) -> Window:
        numbers = constant(np.arange(size).reshape(size, *(1,) * axes_after))
        return self.window(numbers, self.step)

    def turn_gather(self, params: Window, indices: Window, axis: int, batch_dims: int) -> Window:
        at = axis % len(params.shape)
        table = params._replace(shape=(*params.shape[:at], *params.shape[at + 1 :]))
        table = table._replace(strides=(*params.strides[:at], *params.strides[at + 1 :]))
        for _ in indices.shape:
            table = table.with_axis(at)
        for _ in params.shape[at + 1 :]:
            indices = indices.with_axis(len(indices.shape))
        safe = self.checked(indices, params.shape[at])
        return self.map(COPY, self.out._dtype, table, safe, picks=params.strides[at])

    def turn_matmul(self, a: Window, b: Window, transpose_a: bool, transpose_b: bool) -> Window:
        def turned(x: Window, flag: bool) -> Window:
            rank = len(x.shape)
            return x.permuted((*range(rank - 2), rank - 1, rank - 2)) if flag else x

        a, b, rank = turned(a, transpose_a), turned(b, transpose_b), len(self.out._shape)
        # The innermost loop should read along memory: a row of b, or else a long row of each.
        (rows, inner), columns = a.shape[-2:], b.shape[-1]
        if b.strides[-1] != 1 and columns >= SHORT_AXIS <= rows and inner < LONG_AXIS:
            b = self.copied(b)
        is_dot = b.strides[-1] != 1 or (columns < SHORT_AXIS and a.strides[-1] == 1)
        if is_dot:
            a, b = a.with_axis(len(a.shape) - 1), turned(b, True).with_axis(len(b.shape) - 2)
        else:
            a, b = a.with_axis(len(a.shape)), b.with_axis(len(b.shape) - 2)
        dtype = self.out._dtype._numpy
        update = formulas.helper("add_product", f"{dtype}(add_product({{0}}, {{1}}, {{2}}))")
        axes = (rank if is_dot else rank - 1,)
        return self.accumulate(dtype.type(0), update, axes, a, b, combines=np.add)

    def reshape(self, x: Window, *_: Window, **__: Any) -> Window:
        return x

    def turn_broadcast_to(self, x: Window, sizes: Sizes) -> Window:
        return x.stretched(self.out._shape)

    def turn_fill(self, value: Window, sizes: Sizes) -> Window:
        return self.reshaped(value, ()).stretched(self.out._shape)

    def turn_transpose(self, x: Window, perm: Any) -> Window:
        return x.permuted(tuple(range(len(x.shape)))[::-1] if perm is ... else perm)

    def turn_slice(self, x: Window, key: Any) -> Window:
        step, places = self.step, []
        for axis, slot in positions(step).items():
            index, size = self.window(slot, step), x.shape[axis]
            from_start = Expression(f"int64({{0}}) + {size} * ({{0}} < 0)")
            index = self.checked(self.map(from_start, dtypes.int64, index, name="index"), size)
            jump = Expression(f"{x.strides[axis]} * {{0}}")
            places.append(self.map(jump, dtypes.int64, index, name="jump"))
        spans = spans_of(resolved(key, lambda _: 0), x.shape)
        part = x.cut(spans)
        return (
            self.map(COPY, x.base._dtype, part, self.turn_add_n(*places), picks=1)
            if places
            else part
        )

    def turn_reverse(self, x: Window, axes: Sizes) -> Window:
        flipped = {axis % len(x.shape) for axis in axes}
        return x.cut([range(n)[:: -1 if at in flipped else 1] for at, n in enumerate(x.shape)])

    def turn_tile(self, x: Window, multiples: Sizes) -> Window:
        shape = tuple(size for pair in zip(multiples, x.shape, strict=True) for size in pair)
        return Window(x.base, shape, tuple(each for own in x.strides for each in (0, own)), x.start)

    def turn_split(self, x: Window, axis: int, **_: Any) -> list[Window]:
        at, start, parts = axis % len(x.shape), x.start, []
        for out in self.step.outputs:
            length = out.size * x.shape[at] // x.size
            parts.append(x._replace(shape=(*x.shape[:at], length, *x.shape[at + 1 :]), start=start))
            start += length * x.strides[at]
        return parts

    turn_unstack = turn_split

    def turn_concat(self, *parts: Window, axis: int) -> Window:
        at, corner, placed = axis % len(self.out._shape), [0] * len(self.out._shape), []
        for part in parts:
            placed.append((part, tuple(corner)))
            corner[at] += part.shape[at]
        return self.pieces(placed)

    def turn_roll(self, x: Window, shift: int, axis: int) -> Window:
        spans, at = list(map(range, x.shape)), axis % len(x.shape)
        cut = -shift % x.shape[at]
        ends = filter(None, (spans[at][cut:], spans[at][:cut]))
        parts = (x.cut([*spans[:at], each, *spans[at + 1 :]]) for each in ends)
        return self.turn_concat(*parts, axis=at)

    def turn_stack(self, *parts: Window, axis: int) -> Window:
        at = axis % len(self.out._shape)
        return self.turn_concat(*(part.with_axis(at) for part in parts), axis=at)

    def turn_pad(self, x: Window, fill: Window, paddings: Sequence[Sizes]) -> Window:
        """The middle, and a box of ``fill`` before and after it on each axis."""
        shape, corner = self.out._shape, [before for before, _ in paddings]
        parts = [(x, corner)]
        for at, (before, after) in enumerate(paddings):
            for begin, length in ((0, before), (shape[at] - after, after)):
                if length:
                    box = fill.stretched((*x.shape[:at], length, *shape[at + 1 :]))
                    parts.append((box, [*corner[:at], begin] + [0] * (len(shape) - at - 1)))
        return self.pieces(parts)

    def turn_unslice(self, part: Window, key: Any, sizes: Sizes) -> Window:
        spans = spans_of(key, self.out._shape)
        margins = [
            (span.start, n - span.stop) for span, n in zip(spans, self.out._shape, strict=True)
        ]
        zero = Window.of(constant(self.out._dtype._numpy.type(0)))
        return self.turn_pad(self.reshaped(part, tuple(map(len, spans))), zero, margins)
