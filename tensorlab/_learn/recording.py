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
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.streams import Stream
from tensorlab._ops.seeds import fresh_streams


class Step(NamedTuple):
    op: Op
    inputs: tuple[Tensor, ...]
    settings: Settings
    output: Tensor

    def rerun(self, inputs: Sequence[Tensor]) -> Tensor:
        """Run it again on the CPU. A random op gets a fixed stream, and the user's does not advance."""
        settings = {
            name: Stream((1, 1)) if isinstance(value, Stream) else value
            for name, value in self.settings.items()
        }
        return run(self.op, inputs, settings, HOST)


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
