"""Reading a function that is offered as an answer: is it blank, is it a kernel, where did it fail."""

import ast
import dis
import inspect
import linecache
import textwrap
import traceback
from types import CodeType
from typing import Any

from numba import config, njit
from numba.core.registry import CPUDispatcher

from tensorlab._learn.exercises.authoring import Function

_IDLE = {"RESUME", "NOP", "RETURN_VALUE", "MAKE_CELL", "COPY_FREE_VARS"}
_CONSTANTS = {"LOAD_CONST", "RETURN_CONST"}


def python_function(answer: Any) -> Any:
    """The function as it was written, from under ``@njit`` or ``@cuda.jit``."""
    return getattr(answer, "py_func", answer)


def kernel_kind(answer: Any) -> str | None:
    if isinstance(answer, CPUDispatcher):
        return "njit"
    # By module, since importing numba.cuda would settle whether it is simulated.
    if "cuda" in type(answer).__module__:
        return "cuda.jit"
    return "njit" if config.DISABLE_JIT else None


def as_kernel(function: Function, kind: str | None) -> Function:
    """An author's answer as a learner would offer it. Authors may leave the decorator off."""
    if kind is None or kernel_kind(function) == kind:
        return function
    if kind == "njit":
        return njit(function)
    from numba import cuda

    return cuda.jit(function)


def definition(answer: Any) -> tuple[list[str], ast.FunctionDef] | None:
    """The lines of an answer's ``def`` and their syntax tree, if its source can be had."""
    try:
        source = textwrap.dedent(inspect.getsource(python_function(answer)))
        tree = ast.parse(source).body[0]
    except (OSError, TypeError, SyntaxError):
        return None
    return (source.splitlines(), tree) if isinstance(tree, ast.FunctionDef) else None


def is_blank(answer: Any) -> bool:
    """Whether the body is only ``...``, ``pass`` or a docstring."""
    code = getattr(python_function(answer), "__code__", None)
    return code is not None and all(
        step.opname in _IDLE or (step.opname in _CONSTANTS and step.argval is None)
        for step in dis.get_instructions(code)
    )


def ends_in_dots(answer: Any) -> bool:
    """Whether the ``...`` that follows an exercise's starter lines is still the last statement."""
    found = definition(answer)
    last: Any = found and found[1]
    while getattr(last, "body", None):
        last = (getattr(last, "orelse", None) or last.body)[-1]
    return isinstance(last, ast.Expr) and getattr(last.value, "value", None) is ...


def returns_a_gradient(answer: Any) -> bool:
    """Whether the answer both asks a tape for a gradient and returns something."""
    found = definition(answer)
    nodes = list(ast.walk(found[1])) if found else []
    return any(isinstance(node, ast.Return) and node.value for node in nodes) and any(
        isinstance(node, ast.Attribute) and node.attr == "gradient" for node in nodes
    )


def failing_line(answer: Any, error: BaseException) -> str | None:
    """The last of the learner's own lines that ``error`` passed through."""
    function = python_function(answer)
    found: tuple[CodeType, int] | None = None
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is getattr(function, "__globals__", None):
            found = frame.f_code, number
    if found is None:
        return None
    code, number = found
    text = linecache.getline(code.co_filename, number).strip()
    return f"line {number}, in {code.co_name}" + (f": {text}" if text else "")
