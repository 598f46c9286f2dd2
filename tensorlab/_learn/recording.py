"""Listing the primitives that a call applies."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tensorlab._core.context import context
from tensorlab._core.op import Op, Settings
from tensorlab._core.tensor import Tensor


class Step(NamedTuple):
    op: Op
    inputs: tuple[Tensor, ...]
    settings: Settings
    output: Tensor


class _Steps(list[Step]):
    def record(self, op: Any, inputs: tuple[Any, ...], settings: Settings, output: Any) -> None:
        self.append(Step(op, inputs, settings, output))


def recorded(call: Callable[[], Any]) -> tuple[Any, list[Step]]:
    """The call's result, and its steps in order."""
    steps = _Steps()
    context.recorders += (steps,)
    try:
        return call(), steps
    finally:
        context.recorders = tuple(each for each in context.recorders if each is not steps)
