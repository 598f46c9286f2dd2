"""Running a program's steps one by one, each as it would run eagerly."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from tensorlab._compiler.program import Program, Step, Value
from tensorlab._core.errors import OpError
from tensorlab._core.op import results_of
from tensorlab._tensor.tensor import Tensor, run

Blame: TypeAlias = Callable[[OpError, Step], None]


class Interpreter:
    def __init__(self, program: Program, blame: Blame) -> None:
        self.program, self.blame = program, blame
        self.plan: list[tuple[Step, bool, set[int]]] = []
        needed = set(map(id, program.outputs))
        for step in reversed(program.steps):
            if not needed.isdisjoint(map(id, step.outputs)) or step.has_effects():
                reads = step.reads()
                finished = {id(x) for x in (*reads, *step.outputs) if x._data is None} - needed
                needed |= finished
                self.plan.append((step, len(reads) > len(step.inputs), finished))
        self.plan.reverse()
        self.needed = needed  # The ids of the values that are read.
        self.elements = 0  # That the last run's steps wrote, which tells what fusing might save.

    def __call__(self, tensors: Sequence[Tensor], done: Mapping[int, Any]) -> list[Tensor]:
        """``done`` has the results of the steps that have run already, by their ids."""
        values: dict[int, Any] = dict(zip(map(id, self.program.inputs), tensors, strict=True))

        def value_of(value: Value) -> Any:
            return values.get(id(value), value)

        elements = 0
        for step, computes_settings, finished in self.plan:
            try:
                if (results := done.get(id(step))) is None:
                    settings = step.plain_settings(value_of) if computes_settings else step.settings
                    inputs: list[Any] = [values.get(id(value), value) for value in step.inputs]
                    results = results_of(run(step.op, inputs, settings, step.device))
            except OpError as error:
                self.blame(error, step)
                raise
            values.update(zip(map(id, step.outputs), results, strict=True))
            elements += results[0]._data.size if results and not step.op.no_kernel else 0
            for key in finished:
                del values[key]
        self.elements = elements
        return list(map(value_of, self.program.outputs))
