"""Saying why a gradient is None."""

from typing import Any

from tensorlab._autodiff.backward import Step
from tensorlab._autodiff.gradients import has_gradient
from tensorlab._autodiff.recording import Recording
from tensorlab._autodiff.variable import Variable
from tensorlab._core.op import results_of
from tensorlab._core.rules import INEXACT
from tensorlab._primitives.views import IDENTITY, STOP_GRADIENT

_LONGEST_PATH = 12


def _none(reason: str, *advice: str) -> str:
    return "\n".join([f"The gradient is None: {reason}.", *advice])


def diagnose(recording: Recording, target: Any, source: Any) -> str:
    if recording.released:
        return (
            "None of the gradients that this tape gave was None, so it let go of its record.\n"
            "To ask about other tensors, use tl.GradientTape(persistent=True)."
        )
    if source._dtype._kind not in INEXACT:
        return _none(
            f"the source has dtype {source._dtype.name}, and only floats have gradients",
            "Make it from floats: write 3.0 for 3, or pass dtype=tl.float32.",
        )
    if target is source:
        return "The gradient exists: the target is the source itself."
    if id(source) not in recording.tracked:
        return _unwatched(recording, source)
    flowing = _trails(recording.steps, source, only_gradients=True)
    if id(target) in flowing:
        return f"The gradient exists.\n{_show(_path(flowing, target))}"
    trails = _trails(recording.steps, source, only_gradients=False)
    if id(target) in trails:
        return _blocked(_path(trails, target))
    return _disconnected(recording, trails, target)


def _unwatched(recording: Recording, source: Any) -> str:
    watch = "Call tape.watch(source) inside the `with` block, before using it"
    if not isinstance(source, Variable):
        return _none(
            "the source is a plain tensor, and the tape was not watching it",
            f"{watch}, or make it a tl.Variable.",
            "If it was a variable once, `v = v - step` made it a tensor: write v.assign_sub(step).",
        )
    if not source.trainable:
        return _none("the source has trainable=False, so the tape did not watch it", f"{watch}.")
    if not recording.watches_variables:
        return _none("this tape has watch_accessed_variables=False", f"{watch}.")
    return _none(
        "no op read the variable while the tape was recording",
        "Compute the target from it inside the `with` block, with ops rather than .numpy().",
    )


def _passes(step: Step, index: int) -> bool:
    op, _, _, output, _ = step
    inexact = any(each._dtype._kind in INEXACT for each in results_of(output))
    return inexact and has_gradient(op, index)


Trails = dict[int, tuple[Step, int] | None]


def _trails(steps: list[Step], source: Any, only_gradients: bool) -> Trails:
    """For each tensor computed from the source, a step that made it, and by which input."""
    trails: Trails = {id(source): None}
    for step in steps:
        for index, tensor in enumerate(step[1]):
            if id(tensor) in trails and (not only_gradients or _passes(step, index)):
                trails.update(dict.fromkeys(map(id, results_of(step[3])), (step, index)))
                break
    return trails


def _path(trails: Trails, end: Any) -> list[tuple[Step, int]]:
    path = []
    while (link := trails[id(end)]) is not None:
        path.append(link)
        end = link[0][1][link[1]]
    return path[::-1]


def _show(path: list[tuple[Step, int]], end: str = "target") -> str:
    names = [step[0].name for step, _ in path if step[0] is not IDENTITY]
    if len(names) > _LONGEST_PATH:
        half = _LONGEST_PATH // 2
        names[half:-half] = [f"({len(names) - 2 * half:,} more)"]
    return "Path: " + " -> ".join(["source", *names, end])


def _blocked(path: list[tuple[Step, int]]) -> str:
    op, _, _, output, _ = next(step for step, index in path if not _passes(step, index))
    dtype = results_of(output)[0]._dtype
    reason = f"the path from the source to the target goes through {op.name}"
    if op is STOP_GRADIENT:
        advice = "That op exists to block gradients. Remove it if this one should flow."
    elif dtype._kind not in INEXACT:
        reason += f", which gives {dtype.name}"
        advice = "Such values jump rather than slope. Stay in floats, with a smooth stand-in."
    else:
        advice = "That op has no gradient for this input. Compute the value with other ops."
    return _none(reason, advice, _show(path))


def _disconnected(recording: Recording, trails: Trails, target: Any) -> str:
    for value, variable in recording.assigned:
        if id(value) in trails:
            return _none(
                f"a value computed from the source was assigned to variable {variable.name}, "
                "and the trail ends there",
                "A variable keeps values, not their history. Use the computed tensor itself.",
                _show(_path(trails, value), "assign"),
            )
    links = [link for link in trails.values() if link is not None]
    if not links:
        return _none(
            "the tape watches the source, but recorded no op that used it",
            "Call watch first, then compute the target inside the `with` block, with ops rather "
            "than .numpy().",
        )
    reason = "the tape saw the target computed, but not from the source"
    if id(target) not in recording.tracked:
        reason = "the tape did not see the target computed from anything that it watches"
    used = {id(tensor) for step, _ in links for tensor in step[1]}
    ends = dict.fromkeys(
        step[0].name for step, _ in links if used.isdisjoint(map(id, results_of(step[3])))
    )
    return _none(
        reason,
        "Look for a step outside the `with` block, or a detour through NumPy or a Python number.",
        f"The trails from the source end at: {', '.join(ends)}.",
    )
