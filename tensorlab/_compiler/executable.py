"""Running a schedule: each call takes its buffers from a list, and puts its results there."""

from collections.abc import Callable, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from tensorlab._compiler.interpreter import Blame, Interpreter
from tensorlab._compiler.launching import Retry, launcher, taker
from tensorlab._compiler.lowering import lowered
from tensorlab._compiler.program import Program, Step
from tensorlab._compiler.repeating import repeat_of
from tensorlab._compiler.schedule import LINES_PER_LOOP, Group, scheduled
from tensorlab._compiler.simplify import Slot
from tensorlab._core import gpu
from tensorlab._core.errors import OpError
from tensorlab._core.op import results_of
from tensorlab._core.shape import is_known
from tensorlab._core.tensor import labelled, labels_of
from tensorlab._kernels.cpu.target import CpuTarget
from tensorlab._kernels.target import Layout
from tensorlab._primitives.plans import check_room, make_plan
from tensorlab._tensor.tensor import Tensor, run

Call = Callable[[list[Any], dict[int, Any]], None]


class Executable:
    """A cell of its list holds a value's buffer, or the whole tensor if only a call tells its shape."""

    def __init__(self, program: Program, blame: Blame) -> None:
        self.program, self.blame = program, blame
        work = lowered(program)
        self.homes, self.schedule = work.homes, scheduled(program, work)
        steps = (each for each in self.schedule if isinstance(each, Step))
        self.repeats = {
            id(step): found for step in steps if (found := repeat_of(step, program.name))
        }
        self.cells = {slot: at for at, slot in enumerate(program.inputs)}

    def calls(self) -> list[Group | Step]:
        """What runs, in order. A loop that was compiled whole stands as its kernel."""
        return [self.repeats[id(x)].group if id(x) in self.repeats else x for x in self.schedule]

    def lines(self) -> int:
        """How much there is to compile."""
        sources = {call.kernel.source for call in self.calls() if isinstance(call, Group)}
        return sum(each.count("\n") + LINES_PER_LOOP * each.count(" for ") for each in sources)

    @cached_property
    def run(self) -> Callable[[Sequence[Tensor], dict[int, Any]], list[Tensor]]:
        """``done`` gets the results of each step that must not run twice, by its origin's id."""
        calls = [
            self.step(each) if isinstance(each, Step) else self.group(each)
            for each in self.schedule
        ]
        results = [self.reader(slot) for slot in self.program.outputs]
        alive = {self.homes[slot] for slot in self.program.outputs}
        plan = []
        for item, call in zip(self.schedule[::-1], calls[::-1], strict=True):
            used = (
                item.kernel.arguments
                if isinstance(item, Group)
                else [*map(self.homes.__getitem__, item.reads()), *item.outputs]
            )
            plan.append((call, [self.cells[slot] for slot in set(used) - alive]))
            alive.update(used)
        plan.reverse()
        rest = [slot._data for slot in self.cells][len(self.program.inputs) :]

        def run(tensors: Sequence[Tensor], done: dict[int, Any]) -> list[Tensor]:
            cells = [tensor._data for tensor in tensors] + rest
            for call, finished in plan:
                call(cells, done)
                for at in finished:
                    cells[at] = None
            return [read(cells) for read in results]

        return run

    def cell(self, slot: Slot) -> int:
        return self.cells.setdefault(slot, len(self.cells))

    def reader(self, slot: Slot) -> Callable[[list[Any]], Tensor]:
        at = self.cell(self.homes[slot])
        if not is_known(slot._shape):
            return itemgetter(at)
        labels = labels_of(slot._shape, slot._dtype._numpy, slot._device)
        return lambda cells: labelled(Tensor, cells[at], labels)

    def group(self, group: Group) -> Call:
        slots = group.kernel.arguments
        new = [slot for slot in slots if slot not in self.cells and slot._data is None]
        makers = [(self.cell(slot), _allocator(slot)) for slot in new]
        launch, take = launcher(group), taker([self.cell(slot) for slot in slots])

        def call(cells: list[Any], done: dict[int, Any]) -> None:
            for at, make in makers:
                cells[at] = make()
            if launch(*take(cells)):
                raise Retry

        return call

    def step(self, step: Step) -> Call:
        readers = {slot: self.reader(slot) for slot in step.reads()}
        places = [self.cell(slot) for slot in step.outputs]
        is_fixed = all(is_known(slot._shape) for slot in (*step.inputs, *step.outputs))
        is_plain = not step.op.call and step.is_pure() and len(step.reads()) == len(step.inputs)
        if is_fixed and is_plain and len(places) == 1:
            compute, _, labels = make_plan(step.op, step.inputs, step.settings, step.device)
            take, (place,) = taker([self.cell(self.homes[slot]) for slot in step.inputs]), places
            if type(labels) is tuple:
                return lambda cells, done: cells.__setitem__(place, compute(*take(cells)))
        if id(step) in self.repeats:
            return self.repeat(step, list(map(readers.__getitem__, step.inputs)), places)
        is_pure = step.is_pure()

        def call(cells: list[Any], done: dict[int, Any]) -> None:
            try:
                settings = step.plain_settings(lambda slot: readers[slot](cells))
                inputs = [readers[slot](cells) for slot in step.inputs]
                results = results_of(run(step.op, inputs, settings, step.device))
            except OpError as error:
                self.blame(error, step.origin)
                raise
            if not is_pure:
                done[id(step.origin)] = results
            for at, slot, result in zip(places, step.outputs, results, strict=True):
                if not is_known(slot._shape):
                    cells[at] = result
                elif (
                    result._signature == labels_of(slot._shape, slot._dtype._numpy, slot._device)[3]
                ):
                    cells[at] = result._data
                else:  # Kernels check no bounds, so a rule's word is not taken on trust.
                    raise Retry

        return call

    def repeat(self, step: Step, readers: Sequence[Any], places: Sequence[int]) -> Call:
        turns = self.repeats[id(step)].prepared()
        test = Interpreter(step.settings["test"], lambda error, _: self.blame(error, step.origin))
        take = taker([self.cell(self.homes[slot]) for slot in step.inputs])
        # A counter that starts at a constant passes its first test every time, or never.
        pairs = zip(step.inputs, test.program.inputs, strict=True)
        is_settled = all(slot._data is not None for slot, x in pairs if id(x) in test.needed)
        starts: bool | None = None

        def call(cells: list[Any], done: dict[int, Any]) -> None:
            nonlocal starts
            passes = starts
            if passes is None:
                passes = bool(test([read(cells) for read in readers], {})[0])
                starts = passes if is_settled else None
            results = turns(take(cells)) if passes else take(cells)
            for at, buffer in zip(places, results, strict=False):
                cells[at] = buffer

        return call


def _allocator(slot: Slot) -> Callable[[], Any]:
    check_room(slot.name, Layout(slot._shape, slot._dtype._numpy), slot._device)
    if slot._device.kind == "GPU":
        return gpu.allocator(slot._device, slot.size, slot._dtype._numpy)
    return CpuTarget(None).allocator(slot.size, slot._dtype._numpy)
