"""A function's source with all that it names, as text that runs when it is pasted into a cell."""

import ast
import builtins
import inspect
import re
import sys
import textwrap
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

# A function under any other decorator, or none, may compile to something other than its Python.
_COMPILED_AS_WRITTEN = {"register_jitable", "inlined", "step", "elementwise"}
_BUILTINS = frozenset(vars(builtins))
_KEPT_OPTIONS = {"nogil": None, "error_model": None, "fastmath": None, "inline": "never"}


def python_of(kernel: Any) -> Any:
    return inspect.unwrap(getattr(kernel, "py_func", kernel))


def pasteable(function: Any, device: str | None, most_lines: int) -> str:
    """Imports, then helpers, then the function. Helpers that would not fit are imported instead.

    ``device`` is where it is compiled for, or None for plain Python.
    """
    for depth in (3, 2, 1, 0) if device else (0,):
        text = _Listing(device, depth).of(function)
        if text.count("\n") < most_lines:
            break
    return text


def _parsed(function: Any) -> tuple[list[str], Any]:
    text = textwrap.dedent(inspect.getsource(function))
    return text.splitlines(), ast.parse(text).body[0]


def _is_written_out(value: Any) -> bool:
    if hasattr(value, "py_func"):
        return True
    decorators = _parsed(value)[1].decorator_list if isinstance(value, FunctionType) else []
    return any(ast.unparse(each).partition("(")[0] in _COMPILED_AS_WRITTEN for each in decorators)


def _literal(value: Any) -> str | None:
    if isinstance(value, np.unsignedinteger):
        return (
            f"np.{value.dtype}({int(value):#X})".replace("0X", "0x") if value > 255 else repr(value)
        )
    if isinstance(value, type) and issubclass(value, np.generic):
        return f"np.{value.__name__}"
    if not isinstance(value, int | float | str | tuple | np.generic):
        return None
    return (
        repr(value) if isinstance(value, str) else re.sub(r"\b(inf|nan)\b", r"np.\1", repr(value))
    )


class _Listing:
    def __init__(self, device: str | None, depth: int) -> None:
        self._device, self._depth = device, depth
        self._modules: set[str] = set()
        self._imports: dict[str, set[str]] = {}
        self._constants: dict[str, str] = {}
        self._functions: dict[str, str] = {}

    def of(self, function: Any) -> str:
        name = python_of(function).__name__
        # Pasting a kernel must not take `abs` or `slice` away from the notebook.
        self._add(function, name + "_kernel" * bool(self._device and name in _BUILTINS), 0)
        imports = [
            f"from {m} import {', '.join(sorted(names))}"
            for m, names in sorted(self._imports.items())
        ]
        constants = [f"{name} = {value}" for name, value in self._constants.items()]
        groups = (
            sorted(self._modules) + imports,
            constants,
            *([each] for each in self._functions.values()),
        )
        return "\n\n".join("\n".join(group) for group in groups if group)

    def _import(self, module: str, name: str) -> None:
        self._imports.setdefault(module, set()).add(name)

    def _decorator(self, function: Any, is_helper: bool) -> list[str]:
        if self._device is None:
            return []
        if self._device == "cuda":
            self._import("numba", "cuda")
            return ["@cuda.jit(device=True)" if is_helper else "@cuda.jit"]
        self._import("numba", "njit")
        if not is_helper:
            given = getattr(function, "targetoptions", {})
            self._options = {
                k: given[k] for k, usual in _KEPT_OPTIONS.items() if given.get(k, usual) != usual
            }
        shown = {k: v for k, v in self._options.items() if not is_helper or k == "error_model"}
        options = ", ".join(f"{key}={value!r}" for key, value in shown.items()).replace("'", '"')
        return [f"@njit({options})" if options else "@njit"]

    def _add(self, function: Any, name: str, level: int) -> None:
        python, decorator = python_of(function), self._decorator(function, level > 0)
        lines, tree = _parsed(python)
        # A kernel's own docstring teaches. A helper's, or a public function's, is in the manual.
        skip = ast.get_docstring(tree) is not None and (level > 0 or self._device is None)
        body = "\n".join(lines[tree.body[0].end_lineno if skip else _first_line(lines, tree) :])
        for argument in ast.walk(tree.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        cells = dict(zip(python.__code__.co_freevars, python.__closure__ or (), strict=True))
        for used in _free_names(tree, python):
            value = cells[used].cell_contents if used in cells else python.__globals__[used]
            if used in cells and isinstance(value, FunctionType):  # Call it by its own name.
                own = "scalar_" * (value.__name__ in {name, *_BUILTINS}) + value.__name__
                body = re.sub(rf"\b{used}(?=\(|``|\.__name__)", own, body)
                self._bind(own, value, value.__module__, value.__name__, level)
            else:
                self._bind(used, value, python.__module__, used, level)
        self._functions[name] = "\n".join(
            [*decorator, f"def {name}({ast.unparse(tree.args)}):", body]
        )

    def _bind(self, name: str, value: Any, home: str, name_there: str, level: int) -> None:
        """Have ``name`` stand for ``value``, which the module ``home`` may hold."""
        importable = getattr(sys.modules[home], name_there, None) is value
        if name in self._functions:
            return
        if name == "cuda":
            self._import("numba", name)
        elif isinstance(value, ModuleType) and "." not in value.__name__:
            self._modules.add(f"import {value.__name__}" + f" as {name}" * (name != value.__name__))
        elif (literal := _literal(value)) and (level < self._depth or not importable):
            self._constants[name] = literal
            self._modules |= {"import numpy as np"} if "np." in literal else set()
        elif not importable or (level < self._depth and _is_written_out(value)):
            self._add(value, name, level + 1)
        else:
            self._import(home, name_there + f" as {name}" * (name != name_there))


def _first_line(lines: list[str], tree: Any) -> int:
    """Of the body, counting from 0, with any comments above its first statement."""
    first = tree.body[0].lineno - 1
    while lines[first - 1].lstrip().startswith("#"):
        first -= 1
    return first


def _free_names(tree: Any, function: Any) -> list[str]:
    nodes = [node for part in (tree.args, *tree.body) for node in ast.walk(part)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    local |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    local -= {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    outer = {*function.__globals__, *function.__code__.co_freevars}
    return list(dict.fromkeys(node.id for node in names if node.id in outer - local))
