"""A program: the list of ops that a traced function, or a session's fetch, comes down to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from tensorlab._core.context import HOST, Device
from tensorlab._core.op import NO_SETTINGS, Op, Settings, SymbolicSetting
from tensorlab._tensor.settings import resolved

# A tensor with no values yet, known by its identity. One that has values is a constant.
Value: TypeAlias = Any


class Step(NamedTuple):
    op: Op
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    settings: Settings = NO_SETTINGS
    device: Device = HOST
    origin: Any = None  # Whatever its maker wants to hear back if it fails, such as a graph's node.

    def reads(self) -> list[Value]:
        """Its inputs, and the values that its settings are computed from."""
        found = list(self.inputs)
        resolved(tuple(self.settings.values()), lambda setting: found.append(setting.tensor))
        return found

    def plain_settings(self, value_of: Callable[[Value], Any]) -> Settings:
        def read(setting: SymbolicSetting) -> Any:
            return setting.read(value_of(setting.tensor))

        return {key: resolved(value, read) for key, value in self.settings.items()}


@dataclass(frozen=True, eq=False)
class Program:
    """It changes no variable: their old values are among its inputs, the new among its outputs."""

    inputs: Sequence[Value]
    steps: Sequence[Step]
    outputs: Sequence[Value]
    names: Sequence[str] = ()  # Of the inputs, in the user's words. Any text will do.
    name: str = "program"

    def walk(self) -> Iterator[Step]:
        """Every step, those of inner programs too."""
        for step in self.steps:
            yield step
            for setting in step.settings.values():
                for each in setting if type(setting) is tuple else (setting,):
                    if type(each) is Program:
                        yield from each.walk()
