"""Listing the primitives that a call applies."""

import doctest
import inspect
import io
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from importlib import import_module
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

from tensorlab._core.context import HOST, context
from tensorlab._core.op import Op, Settings, run
from tensorlab._core.shape import is_known
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.streams import Stream
from tensorlab._ops.seeds import fresh_streams


class Step(NamedTuple):
    """One op as it was applied. All that ``explain`` asks of an op's record, it asks here."""

    op: Op
    inputs: tuple[Tensor, ...]
    settings: Settings
    output: Any  # A tensor, or a tuple of them.

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return _several(self.output)

    @property
    def kind(self) -> str:
        """ "elementwise", "sparse", or anything else for the rest."""
        family = self.op.cpu.__module__.rpartition(".")[2]
        if family in ("sparse", "sparse_products", "sorting"):
            return "sparse"
        return "elementwise" if self.op.name == "cast" else family

    @property
    def moved(self) -> Sequence[int]:
        """The inputs whose elements reach the result unchanged."""
        return range(len(self.inputs)) if self.op.moves is ... else self.op.moves

    @property
    def gradient_inputs(self) -> Sequence[int]:
        """The inputs that have a gradient rule, whatever their dtype is here."""
        if callable(self.op.gradients):
            return range(len(self.inputs))
        return [at for at, rule in enumerate(self.op.gradients) if rule is not None]

    @property
    def has_fixed_shape(self) -> bool:
        """Whether the result's shape is known without reading any values."""
        return is_known(self.op.rule(*self.inputs, **self.settings)[0])

    def rerun(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """Run it again on the CPU. A random op gets a fixed stream, and the user's does not advance."""
        settings = {
            name: Stream((1, 1)) if isinstance(value, Stream) else value
            for name, value in self.settings.items()
        }
        return _several(run(self.op, inputs, settings, HOST))


def _several(output: Any) -> tuple[Tensor, ...]:
    return output if isinstance(output, tuple) else (output,)


class _Steps(list[Step]):
    within: CodeType | None = None

    def record(self, op: Any, inputs: tuple[Any, ...], settings: Settings, output: Any) -> None:
        frames = traceback.walk_stack(inspect.currentframe())
        if self.within is None or any(frame.f_code is self.within for frame, _ in frames):
            self.append(Step(op, inputs, settings, output))


def recorded(call: Callable[[], Any], within: CodeType | None = None) -> tuple[Any, list[Step]]:
    """The call's result, and its steps in order: all, or those taken within one function."""
    steps = _Steps()
    steps.within = within
    context.recorders += (steps,)
    try:
        return call(), steps
    finally:
        context.recorders = tuple(each for each in context.recorders if each is not steps)


def example_steps(function: Callable[..., Any]) -> list[Step]:
    """The steps that a function takes in the example of its docstring."""
    examples = doctest.DocTestParser().get_examples(inspect.getdoc(function) or "")
    program = "".join(example.source for example in examples if example.exc_msg is None)

    def example() -> list[Step]:
        context.graph = None
        names = {"tl": import_module("tensorlab"), "np": np}
        with fresh_streams():
            return recorded(lambda: exec(program, names), inspect.unwrap(function).__code__)[1]

    # A thread of its own is outside the caller's tapes and device.
    with redirect_stdout(io.StringIO()), ThreadPoolExecutor(1) as thread:
        return thread.submit(example).result()
