"""What a tape writes down as ops run."""

from typing import Any

from tensorlab._autodiff.backward import Step
from tensorlab._core.context import context
from tensorlab._core.op import NO_SETTINGS, Op, Settings, results_of
from tensorlab._primitives.views import IDENTITY
from tensorlab._tensor.tensor import Tensor


class Recording:
    """Every op that took a watched tensor, or something computed from one, in order."""

    released = False

    def __init__(self, watches_variables: bool) -> None:
        self.watches_variables = watches_variables
        self.steps: list[Step] = []
        self.watched: list[Any] = []  # Kept alive, so that their ids stay theirs.
        self.variables: dict[int, Any] = {}
        self.tracked: set[int] = set()
        self.assigned: list[tuple[Tensor, Any]] = []  # Only to explain a missing gradient.

    def watch(self, tensor: Tensor) -> None:
        self.watched.append(tensor)
        self.tracked.add(id(tensor))

    def watch_variable(self, variable: Any) -> None:
        self.variables[id(variable)] = variable
        self.tracked.add(id(variable))

    def record(self, op: Op, inputs: tuple[Any, ...], settings: Settings, output: Any) -> None:
        tracked = self.tracked
        for tensor in inputs:
            if id(tensor) in tracked:
                tracked.update(map(id, results_of(output)))
                self.steps.append((op, inputs, settings, output, context.device))
                return

    def record_read(self, variable: Any, value: Tensor) -> None:
        if variable._trainable and self.watches_variables:
            self.watch_variable(variable)
        # A graph's variable reads as the same tensor each time, and must be counted once.
        if id(value) not in self.tracked:
            self.record(IDENTITY, (variable,), NO_SETTINGS, value)

    def record_assignment(self, variable: Any, value: Tensor) -> None:
        if id(value) in self.tracked:
            self.assigned.append((value, variable))

    def release(self) -> None:
        """Let go of the tensors. Only the list of variables stays."""
        self.steps, self.watched, self.assigned, self.tracked = [], [], [], set()
        self.released = True
