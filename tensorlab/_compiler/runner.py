"""Running a program: compiled for the shapes that it meets, or op by op."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from operator import attrgetter
from typing import Any

from tensorlab._compiler.executable import Executable, Retry
from tensorlab._compiler.interpreter import Blame, Interpreter
from tensorlab._compiler.program import Program
from tensorlab._compiler.simplify import Slot, simplified
from tensorlab._core.context import context
from tensorlab._core.errors import USER_ERRORS, OpError
from tensorlab._kernels import Refusal
from tensorlab._tensor.tensor import Tensor

MOST_SHAPES = 64  # Sets of input shapes that one program keeps code for.
# Only so many sets, and so many lines of kernels, are compiled without waiting for that to pay.
EAGER_SHAPES, EAGER_LINES = 3, 700
# In microseconds. They are estimates, not timings, so a script gives the same bits in every run.
COMPILING, COMPILING_A_STEP, RUNNING_A_STEP, WRITING_AN_ELEMENT = 200_000, 10_000, 4, 0.0004

_signature = attrgetter("_signature")


class Runner:
    """Calls a program on tensors. No tape hears of it.

    If ``lazy``, it compiles only once its runs have lost as much time as compiling would take.
    ``blame(error, step)`` may add to an error before it is raised.
    """

    def __init__(self, program: Program, lazy: bool = False, blame: Blame | None = None) -> None:
        self.program, self.lazy, self.blame = program, lazy, blame or (lambda error, step: None)
        self.compiled: dict[tuple[str, ...], Callable[..., list[Tensor]]] = {}
        self.lost: dict[tuple[str, ...], float] = {}
        self.inputs: dict[tuple[str, ...], list[Slot]] = {}
        self.latest: tuple[Any, ...] = ()  # The signatures of the last call's inputs.

    @cached_property
    def interpret(self) -> Interpreter:
        return Interpreter(self.program, self.blame)

    def __call__(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        key = self.latest = tuple(map(_signature, tensors))
        done: dict[int, Any] = {}
        if not context.kernels:  # A learner's kernel can only stand in for a whole op.
            try:
                return (self.compiled.get(key) or self.choose(key, tensors))(tensors, done)
            except (Retry, Refusal, MemoryError):
                pass
        return self.interpret(tensors, done)

    def latest_inputs(self) -> Sequence[Any]:
        """Stand-ins for the last call's inputs, or else those that it was traced with."""
        return self.inputs.get(self.latest, self.program.inputs)

    def choose(
        self, key: tuple[str, ...], tensors: Sequence[Tensor]
    ) -> Callable[..., list[Tensor]]:
        steps = len(self.program.steps)
        if len(self.lost) >= MOST_SHAPES and key not in self.lost:
            self.lost, self.compiled, self.inputs, self.lazy = {}, {}, {}, True
        if key not in self.inputs:
            self.inputs[key] = [Slot(x._shape, x._dtype, x._device) for x in tensors]
        if key in self.lost:
            self.lost[key] += steps * RUNNING_A_STEP + self.interpret.elements * WRITING_AN_ELEMENT
        lost = self.lost.setdefault(key, 0)
        has_paid = lost >= COMPILING + steps * COMPILING_A_STEP
        if not has_paid and (self.lazy or len(self.compiled) >= EAGER_SHAPES):
            return self.interpret
        run: Callable[..., list[Tensor]] = self.interpret
        # If the inputs do not fit the program, or a result the memory, the op itself will say so.
        with suppress(OpError):
            if fitted := self.fitted(tensors):
                executable = Executable(fitted, self.blame)
                if not has_paid and executable.lines() > EAGER_LINES:
                    self.lazy = True
                    return run
                run = executable.run
        self.compiled[key] = run
        return run

    def fitted(self, tensors: Sequence[Tensor]) -> Program | None:
        with suppress(*USER_ERRORS):
            return simplified(self.program, tensors)
        return None
