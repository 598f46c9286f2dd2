"""A ``while_loop`` of small tensors as one kernel, so that its turns do not go back to Python."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tensorlab._compiler.formulas import COPY, Formula
from tensorlab._compiler.grouping import grouped
from tensorlab._compiler.launching import Retry, launcher, taker
from tensorlab._compiler.lowering import fits_a_kernel, lowered
from tensorlab._compiler.program import Program, Step
from tensorlab._compiler.schedule import LONGEST_PIECE, Group, is_small_loop, lines_of
from tensorlab._compiler.simplify import Fitter, Slot, without_unused
from tensorlab._compiler.windows import Window
from tensorlab._compiler.writing import written
from tensorlab._core import dtypes
from tensorlab._core.errors import USER_ERRORS
from tensorlab._kernels import Array


class Repeat(NamedTuple):
    """A turn runs the body and then the test, and writes its results over its inputs."""

    group: Group
    inputs: list[Slot]  # The carried values, the captured ones, and whether to go on.
    carried: int

    def prepared(self) -> Callable[[Sequence[Array]], list[Array]]:
        """A function from the loop's buffers to its results. The test must hold at the start."""
        launch, slots = launcher(self.group), self.group.kernel.arguments
        constants = [slot for slot in slots if slot not in self.inputs]
        take = taker([[*self.inputs, *constants].index(slot) for slot in slots])
        rest, true = [slot._data for slot in constants], np.ones(1, bool)

        def run(buffers: Sequence[Array]) -> list[Array]:
            own, going = [each.copy() for each in buffers[: self.carried]], true.copy()
            arguments = take([*own, *buffers[self.carried :], going, *rest])
            while going[0]:
                if launch(*arguments):
                    raise Retry
            return own

        return run


def repeat_of(step: Step, name: str) -> Repeat | None:
    """None, unless all of the loop fuses, and its values keep their shapes from turn to turn."""
    if step.op.id != "while_loop" or step.device.kind != "CPU":
        return None
    if not all(x._device == step.device and fits_a_kernel(x) for x in step.inputs):
        return None
    count, fitter = len(step.outputs), Fitter()
    carried = [Slot(x._shape, x._dtype, x._device, "state") for x in step.inputs[:count]]
    captured, going = step.inputs[count:], Slot((), dtypes.bool, step.device, "going")
    inputs, targets = [*carried, *captured], [*carried, going]
    try:
        new = fitter.fit(step.settings["body"], inputs, step.origin)
        new += fitter.fit(step.settings["test"], [*new, *captured], step.origin)
    except USER_ERRORS:
        return None
    work, homes = lowered(without_unused(Program(inputs, fitter.steps, new)), everything=True)
    alike = [(x._shape, x._dtype) for x in new] == [(x._shape, x._dtype) for x in targets]
    if not alike or lines_of(work) > LONGEST_PIECE or Step in map(type, work):
        return None
    # No input is overwritten until all have been read: a turn may swap two.
    spare = [Slot(x._shape, x._dtype, x._device, "next_state") for x in targets]
    work += [_copy(step, homes[x], to) for x, to in zip(new, spare, strict=True)]
    back = [_copy(step, x, to) for x, to in zip(spare, targets, strict=True)]
    loops, given = grouped(work, spare, homes) + grouped(back, targets, homes), [*inputs, going]
    kernel = written(f"{name}_loop", loops, given, threaded=False, going=going)
    needs_no_more = all(x in given or x._data is not None for x in kernel.arguments)
    if needs_no_more and all(map(is_small_loop, loops)):
        return Repeat(Group(kernel, loops, False), given, count)
    return None


def _copy(step: Step, source: Slot, target: Slot) -> Formula:
    to = Window.of(target)
    return Formula(step, to, COPY, [to._replace(base=source)])
