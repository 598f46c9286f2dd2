"""``check``: what can be said of an answer unrun, and where it is then run."""

import inspect
from contextlib import suppress
from typing import Any

from tensorlab._learn.exercises import answers, isolation, judging
from tensorlab._learn.exercises.authoring import Spec
from tensorlab._learn.exercises.comparing import describe
from tensorlab._learn.exercises.packing import pack
from tensorlab._learn.exercises.result import Result


def _unusable(spec: Spec, answer: Any) -> str | None:
    """What is wrong with the function itself, before any case is tried."""
    if not callable(answers.python_function(answer)):
        return (
            f"check takes your function itself, and got {describe(answer)}. "
            "Pass its name with no brackets after it."
        )
    kind = answers.kernel_kind(answer)
    if spec.kernel and kind != spec.kernel:
        return f"This one asks for a kernel. Put `@{spec.kernel}` on the line above your `def`."
    if kind == "cuda.jit" and not spec.kernel:
        return "This one asks for a plain function. Take `@cuda.jit` off it."
    if kind == "cuda.jit" and answers.is_device_function(answer):
        return "A device function cannot be launched. Take `device=True` off it."
    wanted = inspect.signature(answers.python_function(spec.solution)).parameters
    with suppress(ValueError):  # Some functions written in C have no signature.
        try:
            inspect.signature(answers.python_function(answer)).bind(*wanted)
        except TypeError:
            return f"Your function has to take these arguments: `({', '.join(wanted)})`."
    return None


def _not_copied(spec: Spec, reason: str) -> Result:
    return Result._failed(
        spec,
        f"The checker runs a copy of your function in another Python, and that failed: {reason}\n"
        "Use only its arguments, imported modules and helper functions.",
    )


def check(spec: Spec, answer: Any) -> Result:
    if answers.is_blank(answer):
        return Result._not_started(spec)
    if reason := _unusable(spec, answer):
        return Result._failed(spec, reason)
    try:
        packed = pack(answer)
    except Exception as error:
        return _not_copied(spec, f"{type(error).__name__}: {error}")
    try:
        reply = isolation.judged(pack(spec), packed)
    except isolation.Stopped as stopped:
        return Result._failed(spec, str(stopped))
    if reply.interrupted:
        raise KeyboardInterrupt
    if reply.result is None:
        return _not_copied(spec, reply.error)
    # A copy will not do for an answer that fills a list of the notebook's, or needs an open file.
    # Plain Python that has just come to its end there will do so here too.
    if (reply.changed or not packed.complete) and not packed.dangerous:
        return judging.judge(spec, answer)
    return reply.result
