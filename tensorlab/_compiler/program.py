"""A program: the list of ops that a traced function, or a session's fetch, comes down to."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from tensorlab._core.context import HOST, Device
from tensorlab._core.op import NO_SETTINGS, Kind, Op, Settings, SymbolicSetting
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
        return (
            [*self.inputs, *_computed(self.settings.values())] if self.settings else [*self.inputs]
        )

    def plain_settings(self, value_of: Callable[[Value], Any]) -> Settings:
        def read(setting: SymbolicSetting) -> Any:
            return setting.read(value_of(setting.tensor))

        return {key: resolved(value, read) for key, value in self.settings.items()}

    def walk(self) -> Iterator["Step"]:
        """Itself, and every step of the programs that it runs."""
        yield self
        for setting in self.settings.values():
            for each in setting if type(setting) is tuple else (setting,):
                if type(each) is Program:
                    yield from each.walk()

    def has_effects(self) -> bool:
        return any(step.op.effects for step in self.walk())

    def is_pure(self) -> bool:
        """Whether running it again would give the same, and do nothing else."""
        return not any(step.op.effects or step.op.kind is Kind.RANDOM for step in self.walk())


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """It changes no variable: their old values are among its inputs, the new among its outputs."""

    inputs: Sequence[Value]
    steps: Sequence[Step]
    outputs: Sequence[Value]
    names: Sequence[str] = ()  # Of the inputs, in the user's words. Any text will do.
    name: str = "program"

    def walk(self) -> Iterator[Step]:
        """Every step, those of inner programs too."""
        return (inner for step in self.steps for inner in step.walk())

    def __repr__(self) -> str:
        return f"<program {self.name}>"

    def __str__(self) -> str:
        names = defaultdict(map("t{}".format, count()).__next__)
        for at, (value, wish) in enumerate(zip(self.inputs, self.names, strict=False)):
            names[id(value)] = f"{wish}_{at}" if wish in self.names[:at] else wish

        def name(value: Value) -> str:
            if value._data is None:
                return names[id(value)]
            return str(value._host()) if value._shape == () else f"constant{list(value._shape)}"

        def typed(values: Sequence[Value]) -> str:
            return ", ".join(f"{name(each)}: {each._dtype.name}{each.shape}" for each in values)

        lines = [f"def {self.name}({typed(self.inputs)}):"]
        for step in self.steps:
            arguments = [*map(name, step.inputs)] + [
                f"{key}={resolved(value, lambda setting: name(setting.tensor))!r}"
                for key, value in step.settings.items()
                if value is not ... and key != "value"
            ]
            results = f"{typed(step.outputs)} = " if step.outputs else ""
            lines.append(f"    {results}{step.op.name}({', '.join(arguments)})")
        return "\n".join([*lines, f"    return {', '.join(map(name, self.outputs))}"])


def _computed(settings: Iterable[Any]) -> Iterator[Value]:
    for setting in settings:
        if type(setting) is SymbolicSetting:
            yield setting.tensor
        elif type(setting) is tuple:
            yield from _computed(setting)
