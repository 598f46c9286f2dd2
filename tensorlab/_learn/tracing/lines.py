"""Where in its source a kernel is, and what is written there."""

import ast
import linecache
from functools import lru_cache
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple


class Line(NamedTuple):
    number: int
    function: str  # Empty for the kernel itself.
    text: str  # Empty if Python has not kept the source.

    def __str__(self) -> str:
        return f"line {self.number}" + f" of {self.function}" * bool(self.function)


class Site(NamedTuple):
    """One subscript or call. ``span`` is its first and last line, and its first and last column."""

    line: Line
    file: str
    span: tuple[Any, ...]

    def _nodes(self) -> list[Any]:
        """From the whole file's syntax tree down to this expression; none if it cannot be found."""
        return _paths("".join(linecache.getlines(self.file))).get(self.span, [])

    @property
    def assigned_name(self) -> str | None:
        """The ``tile`` of ``tile = cuda.shared.array(...)``."""
        match self._nodes():
            case [*_, ast.Assign([ast.Name(name), *_]) | ast.AnnAssign(ast.Name(name)), _]:
                return name
        return None

    def counts_from_the_end(self, axis: int) -> bool | None:
        """Whether a subscript's or an atomic's index is meant to be negative; None if it does not show."""
        match self._nodes():
            case [*outer, ast.Subscript(_, index) | ast.Call(_, [_, index, *_])]:
                indices = index.elts if isinstance(index, ast.Tuple) else [index]
                scopes = [node for node in outer if isinstance(node, ast.FunctionDef | ast.Lambda)]
                if axis < len(indices) and scopes:
                    return _is_negative(indices[axis], scopes[-1])
        return None


def site_of(frame: FrameType, in_kernel: bool) -> Site:
    code = frame.f_code
    span = next(islice(code.co_positions(), frame.f_lasti // 2, None))
    text = linecache.getline(code.co_filename, frame.f_lineno).strip()
    return Site(
        Line(frame.f_lineno, "" if in_kernel else code.co_name, text), code.co_filename, span
    )


@lru_cache(maxsize=16)
def _paths(source: str) -> dict[tuple[Any, ...], list[Any]]:
    try:
        paths: list[list[Any]] = [[ast.parse(source)]]
    except SyntaxError:  # The file was edited after it was imported.
        return {}
    for path in paths:
        paths += [[*path, child] for child in ast.iter_child_nodes(path[-1])]
    return {
        (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset): path
        for path in paths
        if isinstance(node := path[-1], ast.Subscript | ast.Call)
    }


def _is_negative(index: ast.expr, scope: ast.AST | None) -> bool | None:
    """True for ``-1``, ``-i``, ``~i`` or ``-1 - i``, and False for ``i - 1``."""
    match index:
        case ast.UnaryOp(ast.USub() | ast.Invert()):
            return True
        case ast.BinOp(left, ast.Sub()) if _is_negative(left, scope):
            return True
        case ast.BinOp(ast.Name() | ast.Attribute() | ast.Call(), ast.Sub(), ast.Constant()):
            return False
        case ast.BinOp(first, ast.Mult(), second) | ast.IfExp(_, first, second):
            choices = [first, second]
        case ast.Name(name) if scope:
            choices, scope = _values_of(name, scope), None
        case _:
            return None
    verdicts = {_is_negative(choice, scope) for choice in choices} - {None}
    return all(verdicts) if verdicts else None


def _values_of(name: str, scope: ast.AST) -> list[ast.expr]:
    """What a function assigns to a name, or lists for it in a ``for``."""
    values = []
    for node in ast.walk(scope):
        match node:
            case ast.Assign([ast.Name(target)], value) if target == name:
                values.append(value)
            case ast.For(ast.Name(target), ast.Tuple(listed)) if target == name:
                values += listed
    return values
