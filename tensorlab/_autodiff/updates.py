"""The ways to work out a variable's next value. Eager variables, traces and sessions share them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tensorlab._core import dtypes
from tensorlab._core.context import Device
from tensorlab._core.errors import invalid
from tensorlab._core.op import NO_SETTINGS, Kind, Op, Settings
from tensorlab._core.shape import Shape, TensorShape, compatible, is_known
from tensorlab._ops import constants
from tensorlab._primitives.arithmetic import ADD, SUBTRACT
from tensorlab._primitives.elementwise import SELECT
from tensorlab._primitives.rearranging import BROADCAST_TO
from tensorlab._primitives.slicing import SLICE, UNSLICE
from tensorlab._primitives.views import IDENTITY, unchanged, view
from tensorlab._tensor.tensor import Tensor, run


class Update(NamedTuple):
    name: str
    node: str  # As TensorFlow names its node in a graph.
    # compute(old, value, device, settings). It calls `run`, so that no tape or graph hears of it.
    compute: Callable[[Any, Tensor, Device, Settings], Tensor]

    def check(self, variable: str, own: Shape, given: Shape) -> None:
        if self is REPLACE_PART or compatible(own, given):
            return
        message = (
            f"{self.name} got shape {TensorShape(given)} for variable {variable}, of shape "
            f"{TensorShape(own)}. It does not broadcast: give a value of the variable's shape."
        )
        raise ValueError(message) if self is REPLACE else invalid(message)

    def traced(self, variable: Any, old: Tensor, value: Tensor, settings: Settings) -> Tensor:
        """``compute`` in a trace. Shapes that are still unknown are checked when it runs."""
        if self is not REPLACE_PART and is_known(old._shape) and is_known(value._shape):
            return value if self is REPLACE else self.compute(old, value, old._device, settings)
        about = {"update": self, "name": variable.name, "shape": variable._shape}
        return run(_UPDATE, (old, value), about | settings, old._device)


def _replace(old: Tensor | None, value: Tensor, device: Device, settings: Settings) -> Tensor:
    return run(IDENTITY, (value,), NO_SETTINGS, device)


def _combining(name: str, node: str, op: Op) -> Update:
    def compute(old: Tensor, value: Tensor, device: Device, settings: Settings) -> Tensor:
        if old._shape != value._shape:
            update.check("with an open shape, now", old._shape, value._shape)
        return run(op, (old, value), NO_SETTINGS, device)

    update = Update(name, node, compute)
    return update


def _replace_part(old: Tensor, value: Tensor, device: Device, settings: Settings) -> Tensor:
    part_shape, _ = SLICE.rule(old, **settings)

    def spread(x: Tensor) -> Tensor:
        part = run(BROADCAST_TO, (x,), {"sizes": part_shape}, device)
        return run(UNSLICE, (part,), {**settings, "sizes": old._shape}, device)

    pairs = zip(value._shape[::-1], part_shape[::-1], strict=False)
    if len(value._shape) > len(part_shape) or any(have not in (1, want) for have, want in pairs):
        raise invalid(
            f"assign got shape {value._shape} for a part of shape {part_shape}. "
            "Give a value of that shape, or one that broadcasts to it."
        )
    inside = spread(constants.one(dtypes.bool))
    return run(SELECT, (inside, spread(value), old), NO_SETTINGS, device)


REPLACE = Update("assign", "Assign", _replace)
INCREASE = _combining("assign_add", "AssignAdd", ADD)
DECREASE = _combining("assign_sub", "AssignSub", SUBTRACT)
REPLACE_PART = Update("assign", "StridedSliceAssign", _replace_part)


def _checked_update(
    old: Tensor, value: Tensor, update: Update, name: str, shape: Shape, **settings: Any
) -> Tensor:
    try:
        update.check(name, shape, value._shape)
    except ValueError as error:
        raise invalid(str(error)) from None
    return update.compute(old, value, old._device, settings)


_UPDATE = Op(
    "update",
    "Assign",
    Kind.OTHER,
    lambda old, value, shape, **_: (shape, old._dtype),
    IDENTITY.plan,
    name="assign",
    no_kernel="It checks shapes, and then runs other ops.",
    call=_checked_update,
)
# ASSIGNED(new, old) is new. Its gradient goes to old, and so back to the variable, as a read's must.
ASSIGNED = view("assigned", "Assign", lambda new, old: unchanged(new))
