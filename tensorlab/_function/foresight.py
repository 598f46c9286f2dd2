"""Guessing, from its source, whether a function's ``if`` or loop will meet a tensor.

Only such a function is converted, which is slow. A wrong guess changes no result: a plain trace
that meets one starts again. But then the Python before that point has run twice.
"""

import ast
import functools
import inspect
import sysconfig
import textwrap
import tokenize
from collections.abc import Callable
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from tensorlab._core import nest
from tensorlab._core.tensor import is_tensor
from tensorlab._function.specs import Spec

_TENSOR, _PLAIN = object(), object()  # Stand for values that only running the code would give.
_LIBRARIES = {"tensorlab", "numpy", "scipy", "numba", "malt", "matplotlib", "pandas", "IPython"}
_ALWAYS_PLAIN = (len, isinstance, hasattr, callable, type, str, zip, enumerate, reversed, list)
_NEED_VALUES = (range, int, float, bool, min, max)
_MOST_FUNCTIONS = 64


def users_function(callee: Any) -> tuple[Any, tuple[Any, ...]]:
    """The user's own Python function behind a callable, or None; and the arguments bound to it."""
    if isinstance(callee, MethodType):
        return users_function(callee.__func__)[0], (callee.__self__,)
    if not isinstance(callee, FunctionType):
        method = inspect.getattr_static(type(callee), "__call__", None)
        return (users_function(method)[0] if isinstance(method, FunctionType) else None), (callee,)
    path, package = (
        callee.__code__.co_filename,
        callee.__globals__.get("__name__", "").split(".")[0],
    )
    standard = (
        path.startswith(("<frozen", sysconfig.get_path("stdlib"))) and "-packages" not in path
    )
    return (None if standard or package in _LIBRARIES else callee), ()


def steered_by_tensors(function: Callable[..., Any], arguments: dict[str, Any]) -> bool:
    def seen(value: Any) -> Any:
        return _TENSOR if isinstance(value, Spec | np.ndarray | np.generic) else value

    return _steered(function, [], {k: nest.mapped(seen, v) for k, v in arguments.items()}, set())


@functools.lru_cache(maxsize=256)
def _nodes(code: Any) -> list[Any]:
    """The parts of a function in the order that they are written; none if there is no source."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(code)))
    except (OSError, SyntaxError, tokenize.TokenError):
        return []
    body = getattr(tree.body[0], "body", []) if code.co_name != "<lambda>" else []
    nodes = [node for each in body for node in ast.walk(each) if hasattr(node, "lineno")]
    return sorted(nodes, key=lambda node: (node.lineno, node.col_offset))


def _steered(callee: Any, args: list[Any], kwargs: dict[Any, Any], visited: set[Any]) -> bool:
    function, bound = users_function(callee)
    if function is None or function in visited or len(visited) > _MOST_FUNCTIONS:
        return False
    visited.add(function)
    code, names = function.__code__, {**function.__builtins__, **function.__globals__}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            names[name] = cell.cell_contents
        except ValueError:  # It has not been given a value yet.
            names[name] = _PLAIN
    names |= dict.fromkeys(code.co_varnames + code.co_cellvars, _PLAIN)
    names |= dict(zip(code.co_varnames[: code.co_argcount], (*bound, *args), strict=False)) | kwargs

    def value(node: Any) -> Any:
        match node:
            case ast.Name(id=name):
                return names.get(name, _PLAIN)
            case ast.Attribute(attr="shape" | "ndim" | "dtype" | "name" | "trainable"):
                return _PLAIN
            case ast.Compare(ops=[ast.Is() | ast.IsNot() | ast.In() | ast.NotIn()]):
                return _PLAIN
            case ast.Attribute(value=owner, attr=name):
                owner = value(owner)
                if _is_tensor(owner):
                    return _TENSOR
                found = inspect.getattr_static(owner, name, _PLAIN)
                is_method = isinstance(found, FunctionType) and not isinstance(owner, ModuleType)
                return MethodType(found, owner) if is_method and owner is not None else found
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return list(map(value, items))
            case ast.ListComp() | ast.DictComp() | ast.GeneratorExp() | ast.Lambda() | ast.Dict():
                return _PLAIN
            case ast.Call(func=ast.Attribute(attr="gradient" | "unstack" | "split")):
                return [_TENSOR]
            case ast.Call(func=ast.Attribute(attr="items" | "keys" | "values" | "get")):
                return _PLAIN
        parts = list(map(value, ast.iter_child_nodes(node)))
        if isinstance(node, ast.Call) and any(parts[0] is each for each in _ALWAYS_PLAIN):
            return _PLAIN
        if isinstance(node, ast.Call) and _makes_tensors(parts[0]):
            return _TENSOR
        return _TENSOR if _holds_tensors(parts) else _PLAIN

    def assign(target: Any, found: Any) -> None:
        if isinstance(target, ast.Name):
            names[target.id] = found
        for each in getattr(target, "elts", ()):
            assign(each, _TENSOR if _holds_tensors(found) else _PLAIN)

    for node in _nodes(code):
        asked = []
        match node:
            case ast.Assign(targets=[target, *_], value=new) | ast.AnnAssign(target, _, new) if new:
                assign(target, value(new))
            case ast.AugAssign(target=target):
                assign(target, value(node))
            case ast.For(target=target, iter=items):
                asked, found = [items], value(items)
                assign(target, found[0] if isinstance(found, list | tuple) and found else _PLAIN)
            case ast.If(test) | ast.While(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
                asked = [test]
            case ast.BoolOp(values=values):
                asked = values[:-1]
            case ast.Call(func=callee, args=given, keywords=keywords):
                callee = value(callee)
                asked = given if any(callee is each for each in _NEED_VALUES) else []
                named = {each.arg: value(each.value) for each in keywords}
                if _steered(callee, list(map(value, given)), named, visited):
                    return True
        if any(_is_tensor(value(each)) for each in asked):
            return True
    return False


def _is_tensor(value: Any) -> bool:
    return value is _TENSOR or is_tensor(value)


def _holds_tensors(value: Any, depth: int = 3) -> bool:
    """Only the first items are looked at, since a list may be a whole data set."""
    items = value.values() if isinstance(value, dict) else value
    if depth and isinstance(value, list | tuple | dict):
        return any(_holds_tensors(each, depth - 1) for each in islice(items, 16))
    return _is_tensor(value)


def _makes_tensors(callee: Any) -> bool:
    ours = isinstance(callee, FunctionType) and str(callee.__module__).startswith("tensorlab.")
    return ours and callee.__name__ not in ("executing_eagerly", "is_tensor")
