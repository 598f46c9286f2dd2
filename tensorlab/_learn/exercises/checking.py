"""Running an answer on an exercise's cases, and working out what to say about it."""

import copy
import inspect
import io
import math
import random
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, NamedTuple

import numpy as np

from tensorlab._core.context import HOST, context
from tensorlab._core.convert import convert
from tensorlab._learn.exercises import answers
from tensorlab._learn.exercises.authoring import Function, Problem, Spec
from tensorlab._learn.exercises.comparing import Difference, describe, difference
from tensorlab._learn.exercises.off_limits import OffLimits
from tensorlab._learn.exercises.result import Evidence, Result
from tensorlab._ops.seeds import fresh_streams

Case = tuple[Any, ...]
_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
_ERROR_LINES = 12


class Outcome(NamedTuple):
    value: Any
    error: BaseException | None
    printed: str


class Failure(NamedTuple):
    case: Case
    outcome: Outcome
    expected: Any
    difference: Difference | None  # None when the answer raised.


@contextmanager
def _apart() -> Iterator[None]:
    """Run eagerly and off any tape, and leave every random stream as it was found."""
    streams, settings = (random.getstate(), np.random.get_state()), dict(vars(context))
    context.graph, context.recorders, context.device = None, (), HOST
    try:
        with fresh_streams(), warnings.catch_warnings(action="ignore"):
            yield
    finally:
        vars(context).clear()
        vars(context).update(settings)
        random.setstate(streams[0])
        np.random.set_state(streams[1])


def _fresh(value: Any, tensors: bool) -> Any:
    """An argument that the answer is free to change."""
    if tensors and isinstance(value, np.ndarray | np.generic):
        return convert(value)
    if type(value) in (list, tuple):
        return type(value)(_fresh(item, tensors) for item in value)
    return copy.deepcopy(value)


def _guarded(kernel: Function) -> Function:
    """Compiled code checks no bounds, and a stray write could take the whole notebook down."""

    def call(*arguments: Any) -> Any:
        try:
            with redirect_stdout(io.StringIO()):
                answers.python_function(kernel)(*_fresh(arguments, False))
        except IndexError:
            raise
        except Exception:
            pass  # Only the compiled kernel can say whether anything else is a fault.
        return kernel(*arguments)

    return call


def run(spec: Spec, answer: Function, case: Case) -> Outcome:
    printed = io.StringIO()
    with _apart(), redirect_stdout(printed):
        arguments = _fresh(case, spec.tensors)
        call = _guarded(answer) if spec.kernel == "njit" else answer
        try:
            value = spec.launch(call, *arguments) if spec.launch else call(*arguments)
        except (Exception, SystemExit) as error:
            return Outcome(None, error, printed.getvalue())
    return Outcome(value, None, printed.getvalue())


def _size(value: Any) -> int:
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return math.prod(1 if size is None else size for size in getattr(value, "shape", ()))


def _simplest(failure: Failure) -> tuple[bool, int]:
    """An empty case, or one of single elements, shows little: it is picked when no other fails."""
    sizes = [_size(value) for value in (*failure.case, failure.expected)]
    return 0 in sizes or max(sizes) == 1, sum(sizes)


def _alike(spec: Spec, yours: Outcome, known: Outcome) -> bool:
    if yours.error is None and known.error is None:
        return difference(yours.value, known.value, spec.tolerance, False) is None
    first, second = (
        (type(error), error.kind if isinstance(error, Problem) else str(error))
        for error in (yours.error, known.error)
    )
    return first == second


def _diagnosis(spec: Spec, cases: list[Case], outcomes: list[Outcome]) -> str | None:
    """One small case can look like any mistake, so the answer must behave alike on them all."""
    for mistake in spec.mistakes:
        known = answers.as_kernel(mistake.answer, spec.kernel)
        pairs = zip(cases, outcomes, strict=True)
        if all(_alike(spec, outcome, run(spec, known, case)) for case, outcome in pairs):
            return mistake.diagnosis
    return None


def _forbidden_use(spec: Spec, answer: Function, cases: list[Case]) -> str | None:
    """Runs the cases a second time: watching the first would slow every compilation in it."""
    limits = OffLimits(spec.forbidden)
    if answers.kernel_kind(answer):
        limits.read_kernel(answer)
    if spec.forbidden and not spec.kernel:
        for case in cases:
            run(spec, limits.watching(answer), case)
    return limits.used


def _error_text(answer: Function, error: BaseException) -> str:
    if isinstance(error, Problem):
        return str(error)
    lines = [line for line in _COLOUR_CODES.sub("", str(error)).splitlines() if line.strip()]
    if len(lines) > _ERROR_LINES:  # Numba's say what is wrong first, and on which line last.
        lines = [*lines[: _ERROR_LINES // 2], "...", *lines[-_ERROR_LINES // 2 :]]
    where = answers.failing_line(answer, error)
    text = f"Your function raised {type(error).__name__}: " + "\n".join(lines)
    return f"{text}\nat {where}" if where else text


def _why_none(answer: Function) -> str:
    if answers.returns_a_gradient(answer):
        return " When a gradient is None, `print(tape.explain(target, source))` says why."
    return " Is a `return` missing?"


def _evidence(spec: Spec, answer: Function, failure: Failure) -> Evidence:
    names = list(inspect.signature(answers.python_function(spec.solution)).parameters)
    if spec.launch:
        names = list(inspect.signature(spec.launch).parameters)[1:]
    if len(names) != len(failure.case):
        names = [f"argument {number + 1}" for number in range(len(failure.case))]
    inputs, printed = dict(zip(names, failure.case, strict=True)), failure.outcome.printed
    if found := failure.difference:
        results = {"yours": found.got, "expected": found.expected}
        advice = _why_none(answer) if found.got is None else ""
        return Evidence(found.message + advice, inputs, results, found.wrong, printed)
    assert failure.outcome.error is not None
    message = _error_text(answer, failure.outcome.error)
    # What a hook's own test expects, such as True, would tell the learner nothing.
    results = {} if isinstance(failure.outcome.error, Problem) else {"expected": failure.expected}
    return Evidence(message, inputs, results, None, printed)


def _unusable(spec: Spec, answer: Any) -> str | None:
    """What is wrong with the function itself, before any case is tried."""
    if not callable(answer):
        return (
            f"check takes your function itself, and got {describe(answer)}. "
            "Pass its name with no brackets after it."
        )
    if spec.kernel and answers.kernel_kind(answer) != spec.kernel:
        return f"This one asks for a kernel. Put `@{spec.kernel}` on the line above your `def`."
    wanted = inspect.signature(answers.python_function(spec.solution)).parameters
    with suppress(ValueError):  # Some functions written in C have no signature.
        try:
            inspect.signature(answers.python_function(answer)).bind(*wanted)
        except TypeError:
            return f"Your function has to take these arguments: `({', '.join(wanted)})`."
    return None


def check(spec: Spec, answer: Any) -> Result:
    if answers.is_blank(answer):
        return Result._not_started(spec)
    if reason := _unusable(spec, answer):
        return Result._failed(spec, reason)
    with _apart():
        cases = spec.make_cases()
        wanted = [spec.expected(*_fresh(case, False)) for case in cases]
    outcomes = [run(spec, answer, case) for case in cases]
    failures = []
    with _apart():
        for case, outcome, expected in zip(cases, outcomes, wanted, strict=True):
            if outcome.error is not None:
                failures.append(Failure(case, outcome, expected, None))
            elif found := difference(outcome.value, expected, spec.tolerance, spec.tensors):
                failures.append(Failure(case, outcome, expected, found))
        if not failures:
            if used := _forbidden_use(spec, answer, cases):
                reason = f"The results are right, but this uses {used}, which is off limits here."
                return Result._failed(spec, f"{reason}\nThe task: {spec.task}")
            return Result._passed(spec, len(cases))
        if answers.ends_in_dots(answer):
            return Result._not_started(spec)
        return Result._failed(
            spec,
            f"{len(failures)} of {len(cases)} cases failed. In the simplest of them:",
            _diagnosis(spec, cases, outcomes),
            _evidence(spec, answer, min(failures, key=_simplest)),
        )
