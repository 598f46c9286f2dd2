"""Running a program."""

from collections.abc import Callable, Sequence
from typing import Any

from tensorlab._compiler.program import Program, Step
from tensorlab._core.errors import OpError
from tensorlab._core.op import results_of
from tensorlab._tensor.tensor import Tensor, run


class Runner:
    """Calls a program on tensors. No tape hears of it.

    If ``lazy``, it compiles only once its runs have taken as long as compiling would.
    ``blame(error, step)`` may add to an error before it is raised.
    """

    def __init__(
        self,
        program: Program,
        lazy: bool = False,
        blame: Callable[[OpError, Step], None] | None = None,
    ) -> None:
        self.program, self.lazy, self.blame = program, lazy, blame

    def __call__(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        values = dict(zip(map(id, self.program.inputs), tensors, strict=True))

        def value_of(value: Any) -> Tensor:
            return values.get(id(value), value)

        for step in self.program.steps:
            try:
                inputs = list(map(value_of, step.inputs))
                result = run(step.op, inputs, step.plain_settings(value_of), step.device)
            except OpError as error:
                if self.blame:
                    self.blame(error, step)
                raise
            values.update(zip(map(id, step.outputs), results_of(result), strict=True))
        return list(map(value_of, self.program.outputs))
