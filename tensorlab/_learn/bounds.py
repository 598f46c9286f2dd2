"""Calling a learner's kernel so that a stray index is an error with their line, and not a crash."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit
from numba.extending import is_jitted

from tensorlab._kernels.interrupts import Override
from tensorlab._learn.pasting import python_of

_LIBRARIES = ("numba", "numpy", "tensorlab")


class BoundsChecked:
    """A kernel, and the ``@njit`` functions that it names, compiled again with bounds checks."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._kernel, self._copies = kernel, dict[Any, Any]()

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self._call(self._checked, arguments)
        except IndexError as error:
            fault = error
        if self._copies:  # Compiled code does not say where, but the same call in Python does.
            try:
                with np.errstate(all="ignore"):
                    self._call(python_of, arguments)
            except IndexError as error:
                fault = error
        frames = [
            each for each in traceback.extract_tb(fault.__traceback__) if each.filename != __file__
        ]
        where = (
            f" in {frames[-1].name}, line {frames[-1].lineno}:\n    {frames[-1].line}\n"
            if frames
            else ". "
        )
        raise IndexError(f"Your kernel went out of bounds{where}Its {fault}.") from None

    def _checked(self, function: Any) -> Any:
        if function not in self._copies:
            given = getattr(function, "targetoptions", {})
            options = {
                key: given[key] for key in ("error_model", "fastmath", "nogil") if key in given
            }
            self._copies[function] = njit(boundscheck=True, **options)(python_of(function))
        return self._copies[function]

    def _call(self, form: Callable[[Any], Any], arguments: tuple[Any, ...]) -> Any:
        """Call the kernel, while each compiled function's name stands for its ``form``."""
        with ExitStack() as swaps:
            for owner, name, function in list(_compiled_names(self._kernel, False, set())):
                swaps.enter_context(Override(owner, name, form(function)))
            return (form(self._kernel) if is_jitted(self._kernel) else self._kernel)(*arguments)


class _Globals:
    """A function's globals, as attributes."""

    def __init__(self, function: Any) -> None:
        self.__dict__ = function.__globals__


def _is_library(thing: Any) -> bool:
    home = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", "")
    return (home or "").partition(".")[0] in _LIBRARIES


def _compiled_names(
    function: Any, compiled: bool, seen: set[Any]
) -> Iterator[tuple[Any, str, Any]]:
    """Where the compiled functions that this one can reach are bound, and what they are."""
    compiled, function = compiled or is_jitted(function), getattr(function, "py_func", function)
    if not isinstance(function, FunctionType) or function in seen:
        return
    seen.add(function)
    codes = [function.__code__]
    for code in codes:
        codes += (each for each in code.co_consts if isinstance(each, type(code)))
    names, scope = {name for code in codes for name in code.co_names}, _Globals(function)
    modules = [each for each in map(vars(scope).get, names) if isinstance(each, ModuleType)]
    owners = [scope, *(module for module in modules if not _is_library(module))]
    places = [(owner, name) for owner in owners for name in names & vars(owner).keys()]
    for owner, name in places + [(cell, "cell_contents") for cell in function.__closure__ or ()]:
        value = getattr(owner, name)
        if (is_jitted(value) or isinstance(value, FunctionType)) and not _is_library(value):
            if compiled or is_jitted(value):
                yield owner, name, value
            yield from _compiled_names(value, compiled, seen)
