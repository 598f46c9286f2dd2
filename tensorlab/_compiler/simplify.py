"""The passes over a program: fit it to its inputs, share what repeats, drop what is unused."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from tensorlab._compiler.program import Program, Step, Value
from tensorlab._core.context import HOST, Device
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import OpError
from tensorlab._core.op import NO_SETTINGS, Kind, SymbolicSetting, results_of
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import TensorBase
from tensorlab._primitives.arithmetic import FLOORDIV, FLOORMOD, POW
from tensorlab._primitives.constants import CONSTANT
from tensorlab._primitives.elementwise import SELECT
from tensorlab._primitives.matmul import MATMUL
from tensorlab._primitives.rearranging import TRANSPOSE
from tensorlab._primitives.sequences import RANGE
from tensorlab._primitives.views import IDENTITY, RANK, SHAPE, SIZE, STOP_GRADIENT
from tensorlab._tensor.settings import resolved
from tensorlab._tensor.tensor import Tensor, run, wrap

LARGEST_FOLDED = 128  # Elements. A larger constant would cost more to read than to compute.
CHEAP_BRANCHES = 512  # Elements computed. Up to here, doing both beats leaving compiled code.


class Slot(TensorBase):
    """A value of a fitted program. Unlike a Tensor, it can be a dict's key."""

    __slots__ = ("name",)

    def __init__(self, shape: Shape, dtype: DType, device: Device, name: str = "") -> None:
        self._data, self._shape, self._dtype, self._device = None, shape, dtype, device
        self.name = name

    @property
    def size(self) -> Any:
        return math.prod(self._shape) if is_known(self._shape) else math.inf

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{self.name} {self._shape}>"

    def tensor(self) -> Tensor:
        return object.__new__(Tensor)._become(self)


def constant(values: Any) -> Slot:
    tensor = values if isinstance(values, TensorBase) else wrap(np.array(values))
    return Slot((), tensor._dtype, HOST, "constant")._become(tensor)


def simplified(program: Program, inputs: Sequence[TensorBase]) -> Program:
    """The program for inputs of just these shapes. Each step's origin is the step that it stands for."""
    names = program.names or ["x"] * len(inputs)
    slots = [
        Slot(x._shape, x._dtype, x._device, name) for x, name in zip(inputs, names, strict=True)
    ]
    fitter = Fitter()
    outputs = fitter.fit(program, slots)
    return without_unused(replace(program, inputs=slots, steps=fitter.steps, outputs=outputs))


def without_unused(program: Program) -> Program:
    needed, kept = set(map(id, program.outputs)), []
    for step in reversed(program.steps):
        if not needed.isdisjoint(map(id, step.outputs)) or step.has_effects():
            needed.update(map(id, step.reads()))
            kept.append(step)
    return replace(program, steps=kept[::-1])


class Fitter:
    """Applies each step's rule again, now that sizes are known, and works out what it can."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.makers: dict[Slot, Step] = {}
        self.folded: dict[Slot, Slot] = {}
        self.seen: dict[Any, Any] = {}

    def fit(self, program: Program, inputs: Sequence[Slot], origin: Any = None) -> list[Slot]:
        slots = dict(zip(map(id, program.inputs), inputs, strict=True))

        def slot_of(value: Value) -> Slot:
            slot = slots.get(id(value)) or self.constant(value)
            return self.folded.get(slot, slot)

        def fitted(setting: SymbolicSetting) -> Any:
            slot = slot_of(setting.tensor)
            is_constant = slot._data is not None
            return setting.read(slot.tensor()) if is_constant else setting._replace(tensor=slot)

        for step in program.steps:
            settings = {key: resolved(value, fitted) for key, value in step.settings.items()}
            operands = tuple(map(slot_of, step.inputs))
            results = self.add(Step(step.op, operands, (), settings, step.device, origin or step))
            slots.update(zip(map(id, step.outputs), results, strict=True))
        # A constant that was worked out here lies on the host, and a result must lie where it was made.
        made = [slots.get(id(value)) or self.constant(value) for value in program.outputs]
        return [self.folded.get(slot, slot) if slot._device == HOST else slot for slot in made]

    def constant(self, tensor: TensorBase) -> Slot:
        is_number = tensor._shape == () and tensor._dtype._kind != "O"
        key = (tensor._signature, tensor._host().tobytes() if is_number else id(tensor._data))
        return self.seen.setdefault(key, constant(tensor))

    def add(self, step: Step) -> Sequence[Slot]:
        op, inputs = step.op, step.inputs
        if op in (IDENTITY, STOP_GRADIENT) and inputs[0]._device == step.device:
            return inputs
        if op.id == "identity_n":
            return inputs[: step.settings["count"]]
        if op.id == "cond" and (results := self.without_branching(step)) is not None:
            return results
        if op is MATMUL:
            step = self.with_transposes_taken_in(step)
        key = (op, step.inputs, step.device, *step.settings.items())
        try:
            results = self.seen.get(key)
        except TypeError:  # A setting that is an array cannot be looked up.
            return self.new(step)
        if results is None or not step.is_pure():
            results = self.seen[key] = self.new(step)
        return results

    def new(self, step: Step) -> Sequence[Slot]:
        known = {name: resolved(value, lambda _: None) for name, value in step.settings.items()}
        specs = step.op.rule(*step.inputs, **known)
        specs = specs if type(specs) is list else [specs]
        outputs = tuple(Slot(shape, dtype, step.device, step.op.id) for shape, dtype in specs)
        for slot, tensor in zip(outputs, self.worked_out(step, outputs), strict=False):
            slot._shape = tensor._shape
            if slot.size <= LARGEST_FOLDED or step.op is CONSTANT:
                self.folded[slot] = self.constant(tensor)
        self.steps.append(step := step._replace(outputs=outputs))
        self.makers.update(dict.fromkeys(outputs, step))
        return outputs

    def worked_out(self, step: Step, outputs: Sequence[Slot]) -> Sequence[Tensor]:
        """Its results, if they need nothing that only a call can tell."""
        op, inputs = step.op, step.inputs
        if op in (SHAPE, SIZE, RANK) and is_known(shape := inputs[0]._shape):
            answer = {SHAPE: shape, SIZE: math.prod(shape), RANK: len(shape)}[op]
            return [wrap(np.array(answer, outputs[0]._dtype._numpy))]
        is_small = op in (CONSTANT, RANGE) or all(out.size <= LARGEST_FOLDED for out in outputs)
        is_given = all(slot._data is not None for slot in step.reads())
        if is_small and is_given and not op.call and step.is_pure():
            with suppress(OpError):  # It is raised when the step's turn comes, if it ever does.
                return results_of(run(op, [x.tensor() for x in inputs], step.settings, HOST))
        return ()

    def with_transposes_taken_in(self, step: Step) -> Step:
        """BLAS reads a matrix either way round."""
        inputs, settings = list(step.inputs), dict(step.settings)
        for side, flag in enumerate(("transpose_a", "transpose_b")):
            maker, rank = self.makers.get(inputs[side]), inputs[side].ndim
            if maker and maker.op is TRANSPOSE and rank:
                perm = maker.settings["perm"]
                if perm == (*range(rank - 2), rank - 1, rank - 2) or (perm is ... and rank == 2):
                    inputs[side], settings[flag] = maker.inputs[0], not settings[flag]
        return step._replace(inputs=tuple(inputs), settings=settings)

    def without_branching(self, step: Step) -> Sequence[Slot] | None:
        """Do both branches and choose between their results, if that is cheap and cannot fail."""
        condition, *inputs = step.inputs
        if condition._shape != () or not step.is_pure():
            return None
        first, seen = len(self.steps), dict(self.seen)
        with suppress(OpError):
            no, yes = (self.fit(each, inputs, step.origin) for each in step.settings["branches"])
            added = self.steps[first:]
            is_cheap = sum(out.size for each in added for out in each.outputs) <= CHEAP_BRANCHES
            alike = all(a._shape == b._shape for a, b in zip(no, yes, strict=True))
            if is_cheap and alike and not any(map(self.may_fail, added)):
                choose = Step(SELECT, (), (), NO_SETTINGS, step.device, step.origin)
                return [
                    a if a is b else self.add(choose._replace(inputs=(condition, a, b)))[0]
                    for a, b in zip(yes, no, strict=True)
                ]
        self.steps, self.seen = self.steps[:first], seen
        return None

    def may_fail(self, step: Step) -> bool:
        if all(slot in self.folded for slot in step.outputs):
            return False
        is_plain = step.op.kind in (Kind.ELEMENTWISE, Kind.REDUCTION) or step.op.moves == (0,)
        has_indices = step.op.kind is Kind.MOVE and len(step.inputs) > 1
        computes_settings = len(step.reads()) > len(step.inputs)
        return not is_plain or has_indices or computes_settings or bool(refusal(step))


def refusal(step: Step) -> str:
    """The test that an elementwise step's operands must not meet, unless they cannot."""
    if step.op not in (FLOORDIV, FLOORMOD, POW) or step.inputs[1]._dtype._kind not in "iu":
        return ""
    y = step.inputs[1]
    if y._data is not None and not np.any(y._host() < 0 if step.op is POW else y._host() == 0):
        return ""
    return "{1} < 0" if step.op is POW else "{1} == 0"
