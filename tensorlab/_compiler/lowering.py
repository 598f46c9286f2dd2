"""Choosing the steps to turn into formulas. The others run as they do eagerly."""

from collections import defaultdict
from typing import NamedTuple

from tensorlab._compiler.formulas import Formula
from tensorlab._compiler.program import Program, Step
from tensorlab._compiler.simplify import Slot
from tensorlab._compiler.turning import Turner, axes_of, positions, turner
from tensorlab._compiler.windows import Window
from tensorlab._core.op import Kind
from tensorlab._primitives.slicing import spans_of
from tensorlab._primitives.views import IDENTITY

SMALL = 1 << 14  # Elements. Up to here, leaving compiled code costs more than a plain loop loses.
SMALL_PRODUCT = 1 << 16  # Multiplications. Larger products go to BLAS.
MOST_PIECES = 16  # Each piece of a join is a loop to compile.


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


def fits_a_kernel(slot: Slot) -> bool:
    """Its size is known and not 0, and Numba has its dtype."""
    return 0 < slot.size < 1 << 62 and slot._dtype._name not in ("float16", "string")


def _can_lower(step: Step) -> bool:
    op, slots = step.op, (*step.inputs, *step.outputs)
    computed = step.reads()[len(step.inputs) :]
    if turner(op) is None or op.effects or op.call or len(computed) > len(positions(step)):
        return False
    if not all(map(fits_a_kernel, slots)):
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
    if on_gpu and (op.kind is Kind.REDUCTION or "softmax" in op.id):
        # A thread takes a row. Across rows, the op's own kernel lets the threads work together.
        leading = next((axis for axis, size in enumerate(first._shape) if size > 1), None)
        return leading not in axes_of(step)
    return not (on_gpu and op.id == "cross_entropy" and out.size == 1)


class _Lowering(Turner):
    def __init__(self) -> None:
        super().__init__()
        self.homes: dict[Slot, Slot] = {}
        self.windows: dict[Slot, Window] = {}
        self.makers: dict[Slot, Step] = {}

    def keep(self, step: Step) -> None:
        for slot in step.reads():
            self.settle(slot)
        self.work.append(step)
        for slot in step.outputs:
            if slot not in self.homes:
                self.windows.pop(slot, None)

    def turn(self, step: Step) -> None:
        operands = [self.window(slot, step) for slot in step.inputs]
        self.step = step
        results = turner(step.op)(self, *operands, **step.settings)  # type: ignore[misc]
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
