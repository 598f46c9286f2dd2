"""Copies of a kernel and its helpers, in which global names stand for the tracer's own things.

The code itself is not changed, and nor are the originals.
"""

import math
import sys
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tensorlab._learn.tracing.arrays import Watched
from tensorlab._learn.tracing.memory import Memory
from tensorlab._learn.tracing.numbers import COMPILED_KINDS, as_compiled, without_errors

_MATH = {
    getattr(math, name.replace("arc", "a").replace("power", "pow")): without_errors(
        getattr(np, name)
    )
    for name in (
        *("sqrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "power", "fabs", "fmod"),
        *("sin", "cos", "tan", "sinh", "cosh", "tanh", "hypot", "arctan2"),
        *("arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh"),
    )
}
_NOT_KERNEL_CODE = sys.stdlib_module_names | {"numpy", "numba"}


class _Module:
    """A module whose attributes are adapted as the kernel asks for them."""

    def __init__(self, module: ModuleType, adapter: "Adapter") -> None:
        self.__module, self.__adapter = module, adapter

    def __getattr__(self, name: str) -> Any:
        if (self.__module.__name__, name) == ("numba", "cuda"):
            return self.__adapter.grid.cuda
        vars(self)[name] = value = self.__adapter.adapted(name, getattr(self.__module, name))
        return value


class Adapter:
    def __init__(self, grid: Any) -> None:
        self.grid = grid
        self._functions: dict[FunctionType, FunctionType] = {}

    def adapted(self, name: str, value: Any, space: str = "constant") -> Any:
        """``value`` as a kernel should see it."""
        if isinstance(value, np.ndarray):
            memory = Memory(name, np.asarray(value), space)
            self.grid.arrays.append(memory)
            return Watched(memory, self.grid)
        if isinstance(value, tuple):
            items = [self.adapted(f"{name}[{k}]", each, space) for k, each in enumerate(value)]
            return getattr(value, "_make", tuple)(items)
        if isinstance(value, ModuleType):
            return self.grid.cuda if value.__name__ == "numba.cuda" else _Module(value, self)
        if isinstance(value, type(math.sqrt)):
            return _MATH.get(value, value)
        if own := self._imported_from_cuda(value):
            return own
        if type(value).__module__.startswith("numba.") and hasattr(value, "bitwidth"):
            return COMPILED_KINDS.get(
                getattr(np, str(value), np.void), value
            )  # Such as numba.uint8.
        if isinstance(value, type):
            return COMPILED_KINDS.get(value, value)
        if isinstance(jitted := getattr(value, "py_func", None), FunctionType):
            return self.function(jitted)
        if isinstance(value, FunctionType):
            package = str(value.__module__).partition(".")[0]
            return value if package in _NOT_KERNEL_CODE else self.function(value)
        return as_compiled(value)

    def _imported_from_cuda(self, value: Any) -> Any:
        """Ours, for what ``from numba.cuda import grid`` gave."""
        if not str(getattr(value, "__module__", "")).startswith("numba.cuda"):
            return None
        names = vars(sys.modules["numba.cuda"]).items()
        ours = {*dir(self.grid.cuda)}
        return next(
            (getattr(self.grid.cuda, n) for n, v in names if v is value and n in ours), None
        )

    def function(self, function: FunctionType) -> FunctionType:
        if function not in self._functions:
            code = function.__code__
            names = {name: getattr(self.grid, name) for name in ("cuda", "range", "print")}
            names |= function.__globals__
            cells = tuple(CellType() for _ in code.co_freevars)
            copy = self._functions[function] = FunctionType(code, names, None, None, cells)
            copy.__defaults__, copy.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
            closure = zip(code.co_freevars, cells, function.__closure__ or (), strict=True)
            for name, cell, own in closure:
                cell.cell_contents = self.adapted(name, own.cell_contents)
            codes = [code]
            for each in codes:  # It grows by the functions and comprehensions inside.
                codes += [inner for inner in each.co_consts if isinstance(inner, type(code))]
            self.grid.traced.update(map(id, codes))
            used = {name for each in codes for name in each.co_names} & function.__globals__.keys()
            names.update({name: self.adapted(name, names[name]) for name in sorted(used)})
        return self._functions[function]
