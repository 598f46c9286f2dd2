"""Running an answer on an exercise's cases, and working out what to say about it."""

import math
import re
from typing import Any, NamedTuple

from tensorlab._learn.exercises import answers, cpu_kernels, watching
from tensorlab._learn.exercises.authoring import Function, Problem, Spec
from tensorlab._learn.exercises.comparing import Difference, difference
from tensorlab._learn.exercises.off_limits import Uses
from tensorlab._learn.exercises.result import Evidence, Result
from tensorlab._learn.exercises.running import Case, Outcome, apart, attempt, fresh, named, run

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
_ERROR_LINES = 12
_ERROR_WIDTH = 1000


class Failure(NamedTuple):
    case: Case
    outcome: Outcome
    expected: Any
    difference: Difference | None  # None when the answer raised.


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


def _missing_gradient(spec: Spec, answer: Function, case: Case) -> str | None:
    """The tape's own account of the first gradient that came out as None."""
    if spec.kernel:
        return None
    accounts: list[str] = []
    run(spec, watching.explaining_gradients(answer, accounts), case)
    return accounts[0] if accounts else None


def _diagnosis(
    spec: Spec, answer: Function, cases: list[Case], outcomes: list[Outcome]
) -> str | None:
    """One small case can look like any mistake, so the answer must behave alike on them all."""
    for mistake in spec.mistakes:
        known = mistake.answer  # A kernel of ours runs well enough uncompiled.
        pairs = zip(cases, outcomes, strict=True)
        if not all(_alike(spec, outcome, run(spec, known, case)) for case, outcome in pairs):
            continue
        # One None is like another, whatever its cause.
        cause = _missing_gradient(spec, known, cases[0])
        if cause is None or cause == _missing_gradient(spec, answer, cases[0]):
            return mistake.diagnosis
    return None


def _broken_rule(spec: Spec, answer: Function, cases: list[Case]) -> str | None:
    """Runs the cases a second time: watching the first would slow every compilation in it."""
    forbidden, required = Uses(spec.forbidden), Uses(spec.required)
    for uses, names in ((forbidden, spec.forbidden), (required, spec.required)):
        for case in cases if names else ():
            run(spec, uses.watching(answers.rebuilt(answer)), case)
    if forbidden.used:
        return f"this uses {forbidden.used}, which is off limits here."
    if spec.required and not required.used:
        return f"the task is to use `tl.{spec.required[0]}`, and this does not."
    for demand in spec.demands:
        # Any other error is the trial's failure to follow this answer, and is not held against it.
        error = attempt(lambda demand=demand: demand(answer)).error
        if isinstance(error, Problem):
            return str(error)
    return None


def error_lines(error: BaseException) -> str:
    text = _COLOUR_CODES.sub("", str(error))
    lines = [line[:_ERROR_WIDTH] for line in text.splitlines() if line.strip()]
    if len(lines) > _ERROR_LINES:  # Numba's say what is wrong first, and on which line last.
        lines = [*lines[: _ERROR_LINES // 2], "...", *lines[-_ERROR_LINES // 2 :]]
    return "\n".join(lines)


def _error_text(error: BaseException) -> str:
    if isinstance(error, Problem):
        return str(error)
    text = f"Your function raised {type(error).__name__}: {error_lines(error)}"
    where = answers.failing_line(error)
    return f"{text}\nat {where}" if where else text


def _evidence(spec: Spec, answer: Function, failure: Failure) -> Evidence:
    inputs, printed = named(spec, failure.case), failure.outcome.printed
    found, error = failure.difference, failure.outcome.error
    gave_none = found is not None and found.got is None
    advice = " Is a `return` missing?" * gave_none
    if (gave_none or error) and (cause := _missing_gradient(spec, answer, failure.case)):
        advice = f"\nAsked why, `tape.explain` says:\n{cause}"
    if found:
        results = {"yours": found.got, "expected": found.expected}
        return Evidence(found.message + advice, inputs, results, found.wrong, printed)
    assert error is not None
    # What a hook's own test expects, such as True, would tell the learner nothing.
    hidden = isinstance(error, Problem) or failure.expected is True
    results = {} if hidden else {"expected": failure.expected}
    return Evidence(_error_text(error) + advice, inputs, results, None, printed)


def judge(spec: Spec, answer: Any) -> Result:
    """The verdict, worked out in this process. ``check`` is what keeps the notebook safe."""
    call = cpu_kernels.guarded(answer) if spec.kernel == "njit" else answer
    with apart():
        cases, failures = spec.make_cases(), []
        outcomes = [run(spec, call, case) for case in cases]
        for case, outcome in zip(cases, outcomes, strict=True):
            expected = spec.expected(*fresh(case, False))
            if outcome.error is not None:
                failures.append(Failure(case, outcome, expected, None))
            elif found := difference(outcome.value, expected, spec.tolerance, spec.tensors):
                failures.append(Failure(case, outcome, expected, found))
        if failures:
            return Result._failed(
                spec,
                f"{len(failures)} of {len(cases)} cases failed. In the simplest of them:",
                _diagnosis(spec, answer, cases, outcomes),
                _evidence(spec, answer, min(failures, key=_simplest)),
            )
        if broken := _broken_rule(spec, answer, cases):
            reason = f"The results are right, but {broken}\nThe task: {spec.task}"
            return Result._failed(spec, reason)
        return Result._passed(spec, len(cases))
