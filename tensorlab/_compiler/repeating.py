"""A ``while_loop`` of small tensors as one kernel, so that its turns do not go back to Python."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tensorlab._compiler.formulas import COPY, Formula
from tensorlab._compiler.grouping import grouped
from tensorlab._compiler.launching import Retry, launcher
from tensorlab._compiler.lowering import lowered
from tensorlab._compiler.program import Program, Step
from tensorlab._compiler.schedule import LONGEST_PIECE, Group, is_small_loop, lines_of
from tensorlab._compiler.simplify import Fitter, Slot, without_unused
from tensorlab._compiler.windows import Window
from tensorlab._compiler.writing import written
from tensorlab._core import dtypes
from tensorlab._core.errors import USER_ERRORS
from tensorlab._kernels import Array


class Repeat:
    """A turn runs the body and then the test, and writes its results over its inputs."""

    def __init__(self, group: Group, inputs: Sequence[Slot], going: Slot, carried: int) -> None:
        self.group, self.carried = group, carried
        self.places = [
            [*inputs, going].index(x) if x._data is None else x for x in group.kernel.arguments
        ]

    def prepared(self) -> Callable[[list[Array]], list[Array]]:
        launch = launcher(self.group)

        def run(buffers: list[Array]) -> list[Array]:
            """Call it only if the test holds at the start."""
            own = [each.copy() for each in buffers[: self.carried]]
            given = [*own, *buffers[self.carried :], going := np.ones(1, bool)]
            arguments: Any = [given[at] if type(at) is int else at._data for at in self.places]  # type: ignore[union-attr]
            while going[0]:
                if launch(*arguments):
                    raise Retry
            return own

        return run


def repeat_of(step: Step, name: str) -> Repeat | None:
    """None, unless all of the loop fuses, and its values keep their shapes from turn to turn."""
    on_host = all(x._device == step.device and x._device.kind == "CPU" for x in step.inputs)
    is_plain = all(
        0 < x.size < np.inf and x._dtype._name not in ("float16", "string") for x in step.inputs
    )
    if step.op.id != "while_loop" or not on_host or not is_plain:
        return None
    count, fitter = len(step.outputs), Fitter()
    inputs = [
        Slot(x._shape, x._dtype, x._device, x.name if x._data is None else "state")
        for x in step.inputs
    ]
    # What is captured never changes, so a constant among it stays one.
    inputs[count:] = [
        x if x._data is not None else own for x, own in zip(step.inputs, inputs, strict=True)
    ][count:]
    going = Slot((), dtypes.bool, step.device, "going")
    with suppress(*USER_ERRORS):
        new = fitter.fit(step.settings["body"], inputs, step.origin)
        new += fitter.fit(step.settings["test"], [*new, *inputs[count:]], step.origin)
        targets = [*inputs[:count], going]
        work, homes = lowered(without_unused(Program(inputs, fitter.steps, new)), everything=True)
        alike = all(
            (a._shape, a._dtype) == (b._shape, b._dtype) for a, b in zip(new, targets, strict=True)
        )
        if not alike or lines_of(work) > LONGEST_PIECE or any(type(each) is Step for each in work):
            return None
        # No input is overwritten until all have been read: a turn may swap two.
        spare = [Slot(x._shape, x._dtype, x._device, "new") for x in targets]
        work += [_copy(step, homes[x], to) for x, to in zip(new, spare, strict=True)]
        back = [_copy(step, x, to) for x, to in zip(spare, targets, strict=True)]
        loops = grouped(work, spare, homes) + grouped(back, targets, homes)
        kernel = written(f"{name}_loop", loops, {*inputs, going}, threaded=False, going=going)
        fits = all(x in (*inputs, going) or x._data is not None for x in kernel.arguments)
        if fits and all(map(is_small_loop, loops)):
            return Repeat(Group(kernel, loops, False), inputs, going, count)
    return None


def _copy(step: Step, source: Slot, target: Slot) -> Formula:
    to = Window.of(target)
    return Formula(step, to, COPY, [to._replace(base=source)])
