"""Turning steps into formulas. A move becomes a window, and softmax the simpler ops that it is.

What cannot be turned, or would gain nothing, stays a step and runs as it does eagerly.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from tensorlab._compiler import formulas
from tensorlab._compiler.formulas import COPY, Expression, Formula
from tensorlab._compiler.program import Program, Step
from tensorlab._compiler.simplify import Slot, constant, refusal
from tensorlab._compiler.windows import Window
from tensorlab._core import dtypes
from tensorlab._core.dtypes import BY_NUMPY, DType
from tensorlab._core.op import OPS, Kind, Op, SymbolicSetting
from tensorlab._kernels import Sizes
from tensorlab._kernels.folding import highest, lowest, wide
from tensorlab._kernels.tiling import strides_of
from tensorlab._primitives.arithmetic import ADD, DIVIDE, SUBTRACT
from tensorlab._primitives.reductions import (
    ALL,
    ANY,
    MAX,
    MEAN,
    MIN,
    PROD,
    SUM,
    SUM_TO_SHAPE,
    stretched_axes,
)
from tensorlab._primitives.slicing import SLICE, spans_of, spelled_out
from tensorlab._primitives.views import IDENTITY, IS_A_VIEW
from tensorlab._tensor.settings import resolved

SMALL = 1 << 14  # Elements. Up to here, leaving compiled code costs more than a plain loop loses.
SMALL_PRODUCT = 1 << 16  # Multiplications. Larger products go to BLAS.
MOST_PIECES = 16  # Each piece of a join is a loop to compile.
SHORT_AXIS = 8

UFUNCS = {SUM: np.add, MEAN: np.add, PROD: np.multiply, MAX: np.maximum, MIN: np.minimum}
UFUNCS |= {ANY: np.logical_or, ALL: np.logical_and}
# What a kernel calls an op's result.
RESULTS = {"add": "added", "subtract": "difference", "multiply": "product", "divide": "quotient"}
RESULTS |= {"pow": "power", "sqrt": "root", "exp": "growth", "where": "chosen", "abs": "size"}
WHERE = formulas.helper("where", "where({0}, {1}, {2})")


class Lowered(NamedTuple):
    work: list[Formula | Step]
    homes: dict[Slot, Slot]  # Whose buffer each output, and each input of a step, is.


def lowered(program: Program, everything: bool = False) -> Lowered:
    """With ``everything``, even an op that has no neighbour to fuse with is turned."""
    able = [step for step in program.steps if _can_lower(step)]
    touching = defaultdict(set)
    for step in able:
        for slot in (*step.inputs, *step.outputs):
            if slot._data is None:
                touching[slot].add(id(step))
    has_company = everything or sum(not step.op.no_kernel for step in able) > 1
    lowering = _Lowering()
    for step in program.steps:
        slots = (*step.inputs, *step.outputs)
        is_able = bool(step.outputs) and id(step) in touching[step.outputs[0]]
        gains = all(x.size <= SMALL for x in slots) or any(len(touching[x]) > 1 for x in slots)
        if is_able and has_company and (gains or step.op.no_kernel):
            lowering.turn(step)
        else:
            lowering.keep(step)
    for slot in program.outputs:
        lowering.settle(slot)
        if lowering.homes[slot] in lowering.written:
            lowering.homes[slot].name = "out"
    return Lowered(lowering.work, lowering.homes)


def _can_lower(step: Step) -> bool:
    op, slots = step.op, (*step.inputs, *step.outputs)
    computed = step.reads()[len(step.inputs) :]
    if _turner(op) is None or op.effects or op.call or len(computed) > len(_positions(step)):
        return False
    if not all(0 < x.size < 1 << 62 and x._dtype._name not in ("float16", "string") for x in slots):
        return False
    on_gpu, first, out = step.device.kind == "GPU", step.inputs[0], step.outputs[0]
    match op.id:
        case "cast":
            return first._dtype._kind != "c"
        case "concat" | "stack":
            return len(step.inputs) <= MOST_PIECES
        case "unslice":
            return all(span.step == 1 for span in spans_of(step.settings["key"], out._shape))
        case "gather":
            return step.settings["batch_dims"] == 0
        case "matmul":
            inner = first._shape[-2 if step.settings["transpose_a"] else -1]
            return not on_gpu and out.size * inner <= SMALL_PRODUCT
    if on_gpu and (op.kind is Kind.REDUCTION or op.id.endswith("softmax")):
        # A thread takes a row. Across rows, the op's own kernel lets the threads work together.
        leading = next((axis for axis, size in enumerate(first._shape) if size > 1), None)
        return leading not in _axes_of(step)
    return not (on_gpu and op.id == "cross_entropy" and out.size == 1)


def _positions(step: Step) -> dict[int, Slot]:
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


def _turner(op: Op) -> Callable[..., Any] | None:
    if op.no_kernel == IS_A_VIEW:
        return _Lowering.reshape
    if op.kind is Kind.REDUCTION:
        return _Lowering.reduction if op in UFUNCS or op is SUM_TO_SHAPE else None
    if op.family in ("unary", "binary") and op.id != "add_n":
        return _Lowering.elementwise
    return getattr(_Lowering, f"turn_{op.id}", None)


def _axes_of(step: Step) -> Sizes:
    shape = step.inputs[0]._shape
    if step.op is SUM_TO_SHAPE:
        return stretched_axes(shape, step.outputs[0]._shape)
    axes = step.settings["axes"] if "axes" in step.settings else [step.settings["axis"]]
    return tuple(range(len(shape)) if axes is ... else sorted({axis % len(shape) for axis in axes}))


class _Lowering:
    step: Step  # The one that is being turned.
    out: Slot  # Its first result.

    def __init__(self) -> None:
        self.work: list[Formula | Step] = []
        self.homes: dict[Slot, Slot] = {}
        self.windows: dict[Slot, Window] = {}
        self.makers: dict[Slot, Step] = {}
        self.written: set[Slot] = set()

    def keep(self, step: Step) -> None:
        for slot in step.reads():
            self.settle(slot)
        self.work.append(step)
        for slot in step.outputs:
            self.windows.pop(slot, None)

    def turn(self, step: Step) -> None:
        operands = [self.window(slot, step) for slot in step.inputs]
        self.step, self.out = step, step.outputs[0]
        results = _turner(step.op)(self, *operands, **step.settings)  # type: ignore[misc]
        results = results if type(results) is list else [results]
        for slot, result in zip(step.outputs, results, strict=True):
            self.windows[slot], self.makers[slot] = self.reshaped(result, slot._shape), step

    def window(self, slot: Slot, reader: Step) -> Window:
        if slot._device != reader.device and (slot._data is None or slot.size > 1):
            copy = Slot(slot._shape, slot._dtype, reader.device, slot.name)
            self.keep(Step(IDENTITY, (slot,), (copy,), {}, reader.device, reader.origin))
            return Window.of(copy)
        return self.windows.get(slot) or Window.of(slot)

    def settle(self, slot: Slot) -> None:
        """See that a value has a buffer, in which its elements lie in order."""
        found = self.windows.get(slot)
        if found and not (found.is_whole() and found.base._device == slot._device):
            if found.base in self.written or slot.size <= SMALL:
                self.step = self.makers[slot]
                self.windows[slot] = self.copied(found)
            else:  # Nothing is computed on the way, and the op's own kernel is tuned to move it.
                self.keep(self.makers[slot])
        self.homes[slot] = self.windows[slot].base if slot in self.windows else slot

    # What every op is made of.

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
            return self.map(
                formulas.with_keys(own, f"{sign}from_key({{0}})"), dtype, keys, name="peak"
            )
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

    # The ops. Each takes a window for every input, and its settings.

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
            SUM if self.step.op is SUM_TO_SHAPE else self.step.op, x, _axes_of(self.step)
        )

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
        # The innermost loop should read along memory: a row of b, or else a row of each.
        is_dot = b.strides[-1] != 1 or (b.shape[-1] < SHORT_AXIS and a.strides[-1] == 1)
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
        for axis, slot in _positions(step).items():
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


def _broadcast(*shapes: Sizes) -> Sizes:
    rank = max(map(len, shapes))
    return tuple(map(max, zip(*((1,) * (rank - len(each)) + each for each in shapes), strict=True)))
