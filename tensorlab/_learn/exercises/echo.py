"""A notebook shows only a cell's last value, which would hide a hint asked for above a check."""

import ast
import inspect
import linecache
import sys
from types import FrameType
from typing import TypeVar

Value = TypeVar("Value")


def _discards_result(frame: FrameType) -> bool:
    """Whether the call that ``frame`` is making is a whole statement, and not its cell's last."""
    call = inspect.getframeinfo(frame, context=0).positions
    try:
        cell = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    except SyntaxError:
        return False
    return call is not None and any(
        isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Call)
        and (node.value.end_lineno, node.value.end_col_offset)
        == (call.end_lineno, call.end_col_offset)
        and node is not cell.body[-1]
        for node in ast.walk(cell)
    )


def shown_if_discarded(value: Value) -> Value:
    """Return ``value`` from a method, and display it if the cell that called would drop it unseen."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    caller = sys._getframe(2)
    if shell and caller.f_globals is shell.user_global_ns and _discards_result(caller):
        from IPython.display import display

        display(value)
    return value
