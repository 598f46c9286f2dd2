"""One call of an answer, kept apart from the state around it."""

import copy
import inspect
import io
import random
import reprlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NamedTuple

import numpy as np

import tensorlab as tl
from tensorlab._core.context import HOST, context, own_settings, restore_settings
from tensorlab._learn.exercises import answers, watchdog
from tensorlab._learn.exercises.authoring import Function, Spec
from tensorlab._ops.seeds import fresh_streams

Case = tuple[Any, ...]


class Outcome(NamedTuple):
    value: Any
    error: BaseException | None
    printed: str


@contextmanager
def apart() -> Iterator[None]:
    """Run eagerly and off any tape, and leave every random stream as it was found."""
    streams, settings = (random.getstate(), np.random.get_state()), own_settings()
    context.graph, context.recorders, context.device = None, (), HOST
    try:
        with fresh_streams(), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        restore_settings(settings)
        random.setstate(streams[0])
        np.random.set_state(streams[1])


def fresh(value: Any, tensors: bool) -> Any:
    """An argument that the answer is free to change."""
    if tensors and isinstance(value, np.ndarray | np.generic):
        return tl.constant(value)
    if type(value) in (list, tuple):
        return type(value)(fresh(item, tensors) for item in value)
    return copy.deepcopy(value)


def named(spec: Spec, case: Case) -> dict[str, Any]:
    names = list(inspect.signature(answers.python_function(spec.solution)).parameters)
    if spec.launch:
        names = list(inspect.signature(spec.launch).parameters)[1:]
    if len(names) != len(case):
        names = [f"argument {number + 1}" for number in range(len(case))]
    return dict(zip(names, case, strict=True))


def _in_brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    return " ".join(reprlib.repr(value).split())


def attempt(work: Function, inputs: str = "") -> Outcome:
    """Run something that calls an answer, against the clock."""
    printed = io.StringIO()
    with apart(), redirect_stdout(printed), redirect_stderr(printed), watchdog.limited(inputs):
        try:
            return Outcome(work(), None, printed.getvalue())
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return Outcome(None, error, printed.getvalue())


def run(spec: Spec, answer: Function, case: Case) -> Outcome:
    def work() -> Any:
        arguments = fresh(case, spec.tensors)
        return spec.launch(answer, *arguments) if spec.launch else answer(*arguments)

    inputs = (f"{name} = {_in_brief(value)}" for name, value in named(spec, case).items())
    return attempt(work, ", ".join(inputs))
