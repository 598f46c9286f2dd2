"""Listing the primitives that a call applies."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tensorlab._autodiff.gradients import has_gradient
from tensorlab._core.context import HOST, context
from tensorlab._core.op import Op, Settings, results_of
from tensorlab._core.shape import is_known
from tensorlab._kernels.interrupts import Override
from tensorlab._kernels.streams import Stream
from tensorlab._tensor.tensor import Tensor, run


class Step(NamedTuple):
    """One op as it was applied. All that ``explain`` asks of an op's record, it asks here."""

    op: Op
    inputs: tuple[Tensor, ...]
    settings: Settings
    output: Any  # A tensor, or a tuple of them.

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return results_of(self.output)

    @property
    def moved(self) -> Sequence[int]:
        """The inputs whose elements reach the result unchanged."""
        return range(len(self.inputs)) if self.op.moves is ... else self.op.moves

    @property
    def gradient_inputs(self) -> Sequence[int]:
        """The inputs that have a gradient rule, whatever their dtype is here."""
        return [at for at in range(len(self.inputs)) if has_gradient(self.op, at)]

    @property
    def has_fixed_shape(self) -> bool:
        """Whether the result's shape is known without reading any values."""
        specs = self.op.rule(*self.inputs, **self.settings)
        return type(specs) is list or is_known(specs[0])

    def rerun(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """Run it again, on the CPU."""
        return results_of(run(self.op, inputs, self.repeatable_settings(), HOST))

    def repeatable_settings(self) -> Settings:
        """A random op gets a fixed stream, so that the user's does not advance."""
        return {
            name: Stream((1, 1)) if isinstance(value, Stream) else value
            for name, value in self.settings.items()
        }


class _Steps(list[Step]):
    def record(self, op: Any, inputs: tuple[Any, ...], settings: Settings, output: Any) -> None:
        self.append(Step(op, inputs, settings, output))


def recorded(call: Callable[[], Any]) -> tuple[Any, list[Step]]:
    """The call's result, and its steps in order."""
    steps = _Steps()
    with Override(context, "recorders", (*context.recorders, steps)):
        return call(), steps
