"""Reading a function that is offered as an answer: is it blank, is it a kernel, where did it fail."""

import ast
import inspect
import linecache
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from numba import config, njit
from numba.core.registry import CPUDispatcher

from tensorlab._learn.exercises.authoring import Function


@dataclass(eq=False)
class CudaKernel:
    """A ``@cuda.jit`` function, as the checker holds it: with no need of ``numba.cuda``."""

    py_func: Function
    device: bool = False


def python_function(answer: Any) -> Any:
    """The function as it was written, from under ``@njit`` or ``@cuda.jit``."""
    return getattr(answer, "py_func", answer)


def kernel_kind(answer: Any) -> str | None:
    if isinstance(answer, CPUDispatcher):
        return "njit"
    # By module, since importing numba.cuda would settle whether it is simulated.
    from_numba = "cuda" in type(answer).__module__ and hasattr(type(answer), "__getitem__")
    if isinstance(answer, CudaKernel) or (from_numba and hasattr(answer, "py_func")):
        return "cuda.jit"
    return "njit" if config.DISABLE_JIT and inspect.isfunction(answer) else None


def is_device_function(kernel: Any) -> bool:
    """Whether it is a ``@cuda.jit(device=True)``. The simulator keeps that in a place of its own."""
    options = getattr(kernel, "targetoptions", {})
    return bool(options.get("device", getattr(kernel, "_device", getattr(kernel, "device", False))))


def name_in_cuda(value: Any) -> str | None:
    """The name under which ``from numba.cuda import ...`` gives this, if it does."""
    if not str(getattr(value, "__module__", "")).startswith("numba.cuda"):
        return None
    members = vars(sys.modules["numba.cuda"]).items()
    return next((name for name, member in members if member is value), None)


def as_kernel(function: Function, kind: str | None) -> Any:
    """An author's answer as a learner would offer it. Authors leave the decorator off."""
    if kind is None or kernel_kind(function) == kind:
        return function
    return njit(function) if kind == "njit" else CudaKernel(function)


@cache
def is_library(module: str | None) -> bool:
    """Whether a module is installed, and so not the learner's. The solutions count as theirs."""
    name = module or "__main__"
    if name.startswith("tensorlab."):
        return not name.startswith(f"{__package__}.chapter")
    top = name.partition(".")[0]
    path = getattr(sys.modules.get(top), "__dict__", {}).get("__file__") or ""
    installed = top == "tensorlab" or "site-packages" in path or "dist-packages" in path
    return name != "__main__" and (installed or top in sys.stdlib_module_names)


def nested(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def names_in(code: CodeType) -> set[str]:
    """The globals and attributes that some code names."""
    return {name for each in nested(code) for name in each.co_names}


def rebuilt(
    answer: Any,
    swap: Callable[[Any], Any] = lambda value: value,
    finish: Callable[[Any, FunctionType], Any] = lambda original, copy: copy,
    **defaults: Any,
) -> Any:
    """A copy of an answer and of its helpers, which by default are all plain Python.

    Each other value that they name goes through ``swap``. ``finish`` makes each helper out of its
    plain copy, and ``defaults`` are for names that a function's globals lack.
    """
    copies: dict[int, Any] = {}

    def copied(value: Any) -> Any:
        if id(value) in copies:
            return copies[id(value)]
        if isinstance(value, ModuleType) and not is_library(value.__name__):
            copies[id(value)] = module = ModuleType(value.__name__)
            vars(module).update({name: copied(each) for name, each in vars(value).items()})
            return module
        function = value.py_func if kernel_kind(value) and not config.DISABLE_JIT else value
        if not isinstance(function, FunctionType) or is_library(function.__module__):
            return swap(value)
        code, names = function.__code__, defaults | function.__globals__
        cells = tuple(CellType() for _ in code.co_freevars)
        copy = FunctionType(code, names, function.__name__, function.__defaults__, cells)
        copy.__kwdefaults__ = function.__kwdefaults__
        copies[id(value)] = finish(value, copy)
        names.update({name: copied(names[name]) for name in names_in(code) & names.keys()})
        for cell, own in zip(cells, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # The cell is empty.
                cell.cell_contents = copied(own.cell_contents)
        return copies[id(value)]

    return copied(answer)


def body_of(code: CodeType) -> list[Any]:
    """The syntax trees in a ``def`` or ``lambda``; none if its source cannot be had."""
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except (SyntaxError, ValueError):
        return []
    found = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.Lambda)
        and getattr(node, "name", "<lambda>") == code.co_name
        and [*getattr(node, "decorator_list", []), node][0].lineno == code.co_firstlineno
    ]
    if len(found) != 1:
        return []
    return found[0].body if isinstance(found[0], ast.FunctionDef) else [found[0].body]


def definition(answer: Any) -> tuple[list[str], ast.FunctionDef] | None:
    """The lines of an answer's ``def`` and their syntax tree, if its source can be had."""
    try:
        source = textwrap.dedent(inspect.getsource(python_function(answer)))
        tree = ast.parse(source).body[0]
    except (OSError, TypeError, SyntaxError):
        return None
    return (source.splitlines(), tree) if isinstance(tree, ast.FunctionDef) else None


def _is_idle(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Constant) and node.value is ...)


def _compiles_like_a_blank(function: FunctionType) -> bool:
    """With no source, as after ``exec``: whether this Python makes the same of some blank."""
    for docstring, gap, body in product(("", repr(function.__doc__)), ("; ", "\n "), ("", "pass")):
        lines = gap.join(filter(None, [docstring, body])) or "..."
        for source in (f"def blank(): {lines}", f"def blank():\n {lines}"):
            with suppress(SyntaxError):
                _, blank = nested(compile(source, "", "exec"))
                code = function.__code__
                if (code.co_code, code.co_consts) == (blank.co_code, blank.co_consts):
                    return True
    return False


def is_blank(answer: Any) -> bool:
    """Whether the body is only ``...``, ``pass`` or a docstring."""
    function = python_function(answer)
    if not inspect.isfunction(function):
        return False
    body = body_of(function.__code__)
    return all(map(_is_idle, body)) if body else _compiles_like_a_blank(function)


def line_of(filename: str, number: int, function: str) -> str:
    text = linecache.getline(filename, number).strip()
    return f"line {number}, in {function}" + (f": {text}" if text else "")


def failing_line(error: BaseException) -> str | None:
    """The last of the learner's own lines that ``error`` passed through."""
    places = [
        (frame.f_code.co_filename, number, frame.f_code.co_name)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if not is_library(frame.f_globals.get("__name__"))
    ]
    return line_of(*places[-1]) if places else None
