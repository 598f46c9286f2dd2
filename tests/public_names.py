"""List everything that a release promises to keep. Run it to record additions in public_names.txt."""

import importlib
import inspect
from pathlib import Path

import tensorlab as tl
from tensorlab import learn
from tensorlab._cli.main import _parser

RECORD = Path(__file__).with_suffix(".txt")


def public_modules():
    package = Path(tl.__file__).parent
    for path in sorted(package.rglob("*.py")):
        parts = [
            part for part in path.relative_to(package).with_suffix("").parts if part != "__init__"
        ]
        if not any(part.startswith("_") for part in parts):
            yield importlib.import_module(".".join(["tensorlab", *parts]))


class _Shown(str):
    __repr__ = str.__str__


def _bare(parameter):
    default = parameter.default
    if callable(default) and default is not parameter.empty:
        default = _Shown(default.__name__)
    elif type(default) is object:
        default = _Shown("...")
    return parameter.replace(annotation=parameter.empty, default=default)


def signature_of(function):
    shown = inspect.signature(function).parameters.values()
    return str(inspect.Signature([_bare(each) for each in shown if each.name != "self"]))


def _is_ours(kind):
    return kind.__module__.startswith("tensorlab")


def _describe(name, value, seen):
    if inspect.ismodule(value) or not callable(value):
        yield name
        if inspect.ismodule(value) and value not in seen:
            seen[value] = name
            for member in value.__all__:
                yield from _describe(f"{name}.{member}", getattr(value, member), seen)
    elif value in seen:
        yield f"{name} is {seen[value]}"
    else:
        seen[value] = name
        is_class = inspect.isclass(value)
        constructs = (
            is_class and inspect.isfunction(value.__init__) and value.__init__.__module__ != "enum"
        )
        yield name + (signature_of(value) if constructs or not is_class else "")
        owners = filter(_is_ours, value.__mro__) if is_class else []
        for member in sorted({each for owner in owners for each in vars(owner) if each[0] != "_"}):
            found = getattr(value, member)
            yield f"{name}.{member}" + (signature_of(found) if inspect.isroutine(found) else "")


def _flags(command, parser):
    for action in parser._actions:
        yield from (f"{command} {flag}" for flag in action.option_strings)
        for name, subparser in (action.choices or {}).items():
            yield from _flags(f"{command} {name}", subparser)


def promises():
    modules = sorted(
        public_modules(), key=lambda module: (module.__name__.count("."), module.__name__)
    )
    seen = dict.fromkeys(modules)
    for module in modules:
        for name in getattr(module, "__all__", []):
            yield from _describe(f"{module.__name__}.{name}", getattr(module, name), seen)
    yield from _flags("tensorlab", _parser())
    yield from sorted(f"exercise {exercise.id}" for exercise in learn.exercises())


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in promises()))
