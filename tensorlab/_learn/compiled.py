"""What the compiler made of a ``tl.function``, for ``source`` and ``draw``."""

from dataclasses import replace
from typing import Any

from tensorlab._compiler.executable import Executable
from tensorlab._compiler.program import Step
from tensorlab._compiler.simplify import Slot, simplified
from tensorlab._core.context import Device
from tensorlab._function.concrete import ConcreteFunction
from tensorlab._function.function import Function


def is_function(value: Any) -> bool:
    return isinstance(value, Function | ConcreteFunction)


def executable_of(function: Any, asker: str, device: Device | None = None) -> Executable:
    """For the shapes of its last call. With ``device``, as if all of it ran there."""
    runner = function._runner if isinstance(function, ConcreteFunction) else function._last_runner
    if runner is None:
        raise ValueError(
            f"{asker} needs a function that has been traced, since its kernels depend on the shapes "
            "of its arguments. Call it once first."
        )
    program, inputs = runner.program, runner.latest_inputs()
    if device:
        program = replace(program, steps=[step._replace(device=device) for step in program.steps])
        inputs = [Slot(x._shape, x._dtype, device) for x in inputs]
    return Executable(simplified(program, inputs), runner.blame)


def kernel_parts(function: Any, device: str) -> list[tuple[str, str]]:
    """For each call that it makes, some words, and the kernel if the compiler wrote one."""
    place = Device("GPU", 0) if device == "cuda" else None
    calls = executable_of(function, "source", place).calls()
    parts = []
    numbers: dict[str, int] = {}
    for number, call in enumerate(calls, 1):
        turn = f"Call {number} of {len(calls)}" if len(calls) > 1 else "One call"
        if isinstance(call, Step):
            parts.append((f"{turn}: {call.op.name}, as it runs eagerly.", ""))
        elif (first := numbers.setdefault(call.kernel.source, number)) < number:
            parts.append((f"{turn}: the kernel of call {first} again.", ""))
        else:
            shared = call.threaded and call.loops[0].device.kind == "CPU"
            words = f"{turn}: a kernel that the compiler wrote."
            words += f" Threads share range({call.kernel.turns}) as start and stop." * shared
            parts.append((words, call.kernel.source.rstrip()))
    return parts or [("There is nothing to compute, so no kernel runs.", "")]
