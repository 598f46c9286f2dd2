"""Ways to see how an answer works, and not only what it gives."""

import inspect
import sys
from collections.abc import Callable
from types import FrameType, SimpleNamespace
from typing import Any

import tensorlab as tl
from tensorlab._core.context import context
from tensorlab._learn.exercises import answers
from tensorlab._learn.exercises.authoring import Function


def is_learners(frame: FrameType | None) -> bool:
    if frame is None:
        return False
    module = frame.f_globals.get("__name__")
    # Code of no module is its caller's: that from `exec`, and the frames that Numba makes up.
    if module is None or module.startswith("namedtuple_"):
        caller = frame.f_back
        return caller is not None and (caller.f_globals is globals() or is_learners(caller))
    return not answers.is_library(module)


def profiled(answer: Function, on_event: Callable[[FrameType, str, Any], None]) -> Function:
    """``answer``, with ``on_event`` told of every call and return within it."""

    def watched(*arguments: Any) -> Any:
        previous, plans = sys.getprofile(), context.plans
        context.plans = {}  # A remembered shortcut would skip the very calls that are watched for.
        sys.setprofile(on_event)
        try:
            return answer(*arguments)
        finally:
            sys.setprofile(previous)
            context.plans = plans

    return watched


def explaining_gradients(answer: Function, accounts: list[str]) -> Function:
    """``answer``, adding to ``accounts`` what the tape says of each gradient that is None."""
    gradient = inspect.unwrap(tl.GradientTape.gradient).__code__

    def on_event(frame: FrameType, event: str, result: Any) -> None:
        if event != "return" or frame.f_code is not gradient:
            return
        tape, target, sources = (frame.f_locals[name] for name in ("self", "target", "sources"))
        pairs = zip(sources, result, strict=True) if type(result) is list else [(sources, result)]
        for source, found in pairs:
            if found is None and tl.is_tensor(target) and tl.is_tensor(source):
                account = tape.explain(target, source)
                accounts.extend([account] * account.startswith("The gradient is None"))

    return profiled(answer, on_event)


def steps_taken(answer: Function, *arguments: Any) -> int:
    """How many of the learner's lines run, and how many calls those make, with nothing compiled."""
    count = 0

    def on_event(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal count
        count += event == "line" or (event == "call" and is_learners(frame.f_back))
        return on_event if is_learners(frame) else None

    plain, previous = answers.rebuilt(answer), sys.gettrace()
    plain(*arguments)  # Whatever has to be compiled or imported is so now, unwatched.
    sys.settrace(on_event)
    try:
        plain(*arguments)
    finally:
        sys.settrace(previous)
    return count


def shapes_made(answer: Function, *arguments: Any) -> list[tuple[int, ...]]:
    """The shape of every result of every op that the answer runs."""
    shapes: list[tuple[int, ...]] = []

    def record(op: Any, inputs: Any, settings: Any, output: Any) -> None:
        results = output if isinstance(output, tuple | list) else [output]
        shapes.extend(tuple(each.shape) for each in results)

    recorder: Any = SimpleNamespace(record=record)
    context.recorders += (recorder,)
    try:
        answer(*arguments)
    finally:
        context.recorders = tuple(each for each in context.recorders if each is not recorder)
    return shapes
