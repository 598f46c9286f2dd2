"""Applying a program's ops one by one, so that tapes, graphs and other traces hear of each."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tensorlab._autodiff.updates import ASSIGNED
from tensorlab._compiler.program import Program, Step
from tensorlab._core.context import context
from tensorlab._core.op import NO_SETTINGS, Op, Settings, results_of
from tensorlab._tensor.tensor import Tensor, apply


def is_tracer(graph: Any) -> bool:
    return getattr(graph, "traces", False)


def within(graph: Any, function: Callable[..., Any], *args: Any) -> Any:
    """Call ``function`` with its ops going to ``graph``, or running if that is None, and no tapes."""
    state = context.__dict__
    saved = dict(state)
    try:
        state.update(graph=graph, recorders=())
        return function(*args)
    finally:
        state["recorders"], state["graph"] = saved["recorders"], saved.get("graph")
        if "graph" not in saved:  # Back to the one that all threads share.
            del state["graph"]


class Replay:
    def __init__(self, only_results: bool = False, missing: Any = None) -> None:
        self.only_results, self.missing = only_results, missing

    def __call__(self, program: Program, tensors: Sequence[Tensor]) -> list[Tensor]:
        values = dict(zip(map(id, program.inputs), tensors, strict=True))

        def value_of(value: Any) -> Any:
            if value._data is None and id(value) not in values:
                values[id(value)] = self.missing(value)
            return values.get(id(value), value)

        outer = context.device
        try:
            for step in needed(program) if self.only_results else program.steps:
                op, inputs = step.op, tuple(map(value_of, step.inputs))
                context.device = step.device
                if step.origin is not None and not self.missing:
                    op, inputs = ASSIGNED, (*inputs, value_of(step.origin))
                result = apply(op, inputs, None, step.plain_settings(value_of))
                values.update(zip(map(id, step.outputs), results_of(result), strict=True))
        finally:
            context.device = outer
        return list(map(value_of, program.outputs))


def needed(program: Program) -> list[Step]:
    """The steps that the outputs depend on."""
    wanted, steps = set(map(id, program.outputs)), []
    for step in reversed(program.steps):
        if not wanted.isdisjoint(map(id, step.outputs)):
            wanted.update(map(id, (*step.reads(), step.origin)))
            steps.append(step)
    return steps[::-1]
