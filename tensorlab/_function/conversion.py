"""Calling a function with its control flow converted by diastatic-malt, which is AutoGraph alone."""

import functools
import traceback
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from tensorlab._function import statements
from tensorlab._function.foresight import users_function

_failures: WeakKeyDictionary[Any, str] = WeakKeyDictionary()  # Why not, by a function's code.
_lines: dict[tuple[str, int], tuple[str, int, str]] = {}  # The user's line for each generated one.


@functools.cache
def _converter() -> Callable[[Any], Any]:
    from malt.core import converter
    from malt.impl import api

    transpiler = api.PyToPy()
    operators = transpiler.get_extra_locals()["ag__"]  # This transpiler's own, so ours to change.
    for name in ("if_stmt", "if_exp", "while_stmt", "for_stmt", "and_", "or_", "not_"):
        setattr(operators, name, getattr(statements, name))

    def call(function: Any, args: Any, kwargs: Any, scope: Any = None) -> Any:
        if any(function is each for each in (super, eval, locals, globals)):  # They read the frame.
            return api.converted_call(function, args, kwargs, scope)
        function = function if kwargs else statements.builtin_for(function, args)
        return converted_call(function, *args, **kwargs or {})

    class Scope(operators.FunctionScope):  # type: ignore[name-defined]
        def ret(self, value: Any, did_return: Any) -> Any:
            statements.check_returned(did_return)
            return super().ret(value, did_return)

    operators.converted_call, operators.FunctionScope = call, Scope
    options = converter.ConversionOptions(recursive=True, optional_features=None)

    def convert(function: Any) -> Any:
        converted, _, lines = transpiler.transform(function, converter.ProgramContext(options))
        for new, old in lines.items():
            _lines[tuple(new)] = old.loc.filename, old.loc.lineno, old.source_code_line.strip()
        return converted

    return convert


def converted_call(callee: Any, /, *args: Any, **kwargs: Any) -> Any:
    """``callee(*args, **kwargs)``, converted if it is the user's, as are the functions it calls."""
    if type(callee) is functools.partial:
        return converted_call(callee.func, *callee.args, *args, **callee.keywords | kwargs)
    function, bound = users_function(callee)
    if function is None or hasattr(function, "autograph_info__") or function.__code__ in _failures:
        return callee(*args, **kwargs)
    try:
        converted = _converter()(function)
    except Exception as error:  # It may have nothing that needs converting, so try it as it is.
        no_source = type(error).__name__ == "InaccessibleSourceCodeError"
        _failures[function.__code__] = "its source cannot be found" if no_source else str(error)
        converted = function
    try:
        return converted(*bound, *args, **kwargs)
    except Exception as error:
        if not hasattr(error, "__notes__") and (line := _users_line(error)):
            error.add_note(line)
        raise


def _users_line(error: Exception) -> str:
    """A traceback shows generated code. This is the line that the user wrote."""
    found = ""
    for frame in traceback.extract_tb(error.__traceback__):
        if place := _lines.get((frame.filename, frame.lineno or 0)):
            found = 'In file "{}", line {}: {}'.format(*place)
    return found


def why_not(error: Exception) -> str:
    """Why Python still asked for a tensor's values after the conversion."""
    reason = str(error).partition(". Use ")[0] + "."
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if failure := _failures.get(frame.f_code):
            reason += f" {frame.f_code.co_name} was not converted: {failure.strip().rstrip('.')}."
    return f"{reason} Use tl.cond or tl.while_loop there. {_users_line(error)}".strip()
