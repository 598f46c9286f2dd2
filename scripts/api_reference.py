"""Write docs/api.md from the docstrings. Run it as ``python -m scripts.api_reference``."""

import inspect
import re
from pathlib import Path

from scripts.public_names import constructs, public_modules, signature_of

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
INTRODUCTION = """# API reference

Every public name, by module. [Differences](differences.md) lists where one departs from its
original. The examples assume `import numpy as np` and `import tensorlab as tl`, and run as tests.
`python -m scripts.api_reference` writes this page from the docstrings.
"""


def _markdown(value):
    """A docstring, with its examples fenced and its code quoted as Markdown does."""
    blocks = inspect.cleandoc(value.__doc__ or "").split("\n\n")
    return "\n\n".join(
        f"```pycon\n{block}\n\n```" if block.startswith(">>>") else block.replace("``", "`")
        for block in blocks
    )


def _members(kind):
    owners = [owner for owner in kind.__mro__ if owner.__module__.startswith("tensorlab")]
    for name in sorted({name for owner in owners for name in vars(owner) if name[0] != "_"}):
        member = getattr(kind, name)
        is_method = inspect.isroutine(member)
        text = member.__doc__ if is_method or isinstance(member, property) else None
        prose = " ".join((text or "").split(">>>")[0].split()).replace("``", "`")
        yield f"- `{name}{signature_of(member) if is_method else ''}`{prose and ': '}{prose}"


def _entry(names, value):
    first, *aliases = names
    signature = signature_of(value) if constructs(value) or inspect.isfunction(value) else ""
    parts = [f"### {first}", f"`{first}{re.sub(r'^[(][*]args, [*][*]kw.*', '', signature)}`"]
    if aliases:
        parts[-1] += f", also {', '.join(f'`{alias}`' for alias in aliases)}"
    parts.append(_markdown(value))
    if inspect.isclass(value):
        parts.append("\n".join(_members(value)))
    return "\n\n".join(filter(None, parts))


def render():
    modules = sorted(public_modules(), key=lambda m: (m.__name__.count("."), m.__name__))
    modules = [module for module in modules if getattr(module, "__all__", None)]
    names, homes, constants = {}, {}, {module: [] for module in modules}
    for module in modules:
        prefix = module.__name__.replace("tensorlab", "tl")
        for name in module.__all__:
            value = getattr(module, name)
            if not callable(value):
                constants[module] += [] if inspect.ismodule(value) else [name]
            elif homes.setdefault(value, module) is module or "compat" not in prefix:
                names.setdefault(value, []).append(f"{prefix}.{name}")
            else:
                constants[module].append(name)
    sections = [INTRODUCTION.strip()]
    for module in modules:
        sections += [f"## {module.__name__}", _markdown(module)]
        if constants[module]:
            sections.append(f"Also here: {', '.join(f'`{n}`' for n in constants[module])}.")
        sections += [_entry(names[each], each) for each, home in homes.items() if home is module]
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
