"""Calling a learner's kernel so that a stray index is an error with their line, and not a crash."""

import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import njit
from numba.extending import is_jitted

from tensorlab._kernels.interrupts import Override
from tensorlab._learn.pasting import python_of

_LIBRARIES = ("numba", "numpy", "tensorlab")
_SWAPPING = threading.RLock()  # A module's names are the same for every thread.
Place = tuple[Any, str, Any]  # An owner, the name of its attribute, and the function there.


class BoundsChecked:
    """A kernel, and the ``@njit`` functions that it names, compiled again with bounds checks."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._kernel = kernel

    def __call__(self, *arguments: Any) -> Any:
        with _SWAPPING:
            places = list(_compiled_names(self._kernel, False, set()))
            form = partial(checked, helpers=frozenset(place[-1] for place in places))
            try:
                return self._call(places, form, arguments)
            except IndexError as error:
                fault = error
            # Compiled code does not say where, but the same call in Python does.
            if places or is_jitted(self._kernel):
                try:
                    with np.errstate(all="ignore"):
                        self._call(places, python_of, arguments)
                except IndexError as error:
                    fault = error
                except Exception:
                    pass  # Python may refuse what compiled code allows. The first error stands.
        frames = [
            each for each in traceback.extract_tb(fault.__traceback__) if each.filename != __file__
        ]
        where = (
            f" in {frames[-1].name}, line {frames[-1].lineno}:\n    {frames[-1].line}\n"
            if frames
            else ": "
        )
        message = f"Your kernel went out of bounds{where}{fault}."
        raise IndexError(message).with_traceback(fault.__traceback__) from None

    def _call(self, places: list[Place], form: Callable[[Any], Any], arguments: Any) -> Any:
        """Call the kernel, while each compiled function's name stands for its ``form``."""
        with ExitStack() as swaps:
            for owner, name, function in places:
                swaps.enter_context(Override(owner, name, form(function)))
            return (form(self._kernel) if is_jitted(self._kernel) else self._kernel)(*arguments)


@lru_cache(maxsize=256)
def checked(function: Any, helpers: frozenset[Any]) -> Any:
    """Compiling freezes the ``helpers``, so editing one of them must give a new copy."""
    given = getattr(function, "targetoptions", {})
    options = {key: given[key] for key in ("error_model", "fastmath", "nogil") if key in given}
    return njit(boundscheck=True, **options)(python_of(function))


class _Globals:
    """A function's globals, as attributes."""

    def __init__(self, function: Any) -> None:
        self.__dict__ = function.__globals__


def _is_library(thing: Any) -> bool:
    home = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", "")
    return (home or "").partition(".")[0] in _LIBRARIES


def _compiled_names(function: Any, compiled: bool, seen: set[Any]) -> Iterator[Place]:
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
