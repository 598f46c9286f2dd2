"""Noticing that an answer calls the very thing that it was asked to build.

An exercise names what is off limits:

- ``"transpose"``, ``"linalg.inv"``: that op under any alias, its operator, and NumPy's equivalents;
- ``"np.kron"``: NumPy's function, method or attribute of that name;
- ``"builtins.sorted"``: one of Python's own; ``"scipy"``: anything in SciPy.

Only the learner's own calls count. What an allowed op uses inside is its own business.
"""

import builtins
import dis
import inspect
import sys
from collections.abc import Iterator
from operator import attrgetter
from types import CodeType, FrameType
from typing import Any

import numpy as np

import tensorlab
from tensorlab._learn.exercises.answers import python_function
from tensorlab._learn.exercises.authoring import Function

# Beside the function that NumPy has under the same name.
_NUMPY_EQUIVALENTS = {
    "transpose": "T mT swapaxes moveaxis rollaxis permute_dims matrix_transpose einsum",
    "matmul": "dot vdot inner tensordot einsum vecdot matvec multi_dot",
    "matvec": "matmul dot inner tensordot einsum",
    "reshape": "ravel flatten",
    "concat": "concatenate hstack vstack dstack column_stack append block",
    "stack": "vstack dstack column_stack",
    "split": "array_split hsplit vsplit",
    "reverse": "flip fliplr flipud",
    "range": "arange",
    "fill": "full full_like",
    "eye": "identity",
    "cast": "astype",
    "gather": "take take_along_axis",
    "boolean_mask": "compress extract",
    "clip_by_value": "clip",
    "rank": "ndim",
    "reduce_sum": "sum nansum",
    "reduce_mean": "mean average",
    "reduce_prod": "prod",
    "reduce_max": "max amax",
    "reduce_min": "min amin",
    "reduce_any": "any",
    "reduce_all": "all",
    "cumsum": "cumulative_sum accumulate",
    "shuffle": "permutation permuted",
}
# The names that _core/operand.py gives to the operators.
_OPERATORS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "floordiv": "floordiv",
    "floormod": "mod",
    "pow": "pow",
    "matmul": "matmul",
    "negative": "neg",
    "abs": "abs",
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "logical_and": "and",
    "logical_or": "or",
    "logical_not": "invert",
}
_OPERATOR_MODULES = {"tensorlab._core.operand", "tensorlab._core.shortcut"}
_LIBRARIES = {"tensorlab", "numpy", "scipy", "numba", "IPython", "ipykernel", "matplotlib"}
_NO_PROFILE_EVENT = {"T", "mT", "size"}  # Reading an attribute is not a call.


def _module(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES and not module.startswith(__package__ or "")


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


class OffLimits:
    """Watches answers. ``used`` names the first forbidden thing that one reached for."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.used: str | None = None
        self._ops: dict[CodeType, str] = {}
        self._operators: dict[str, str] = {}
        self._numpy: set[str] = set()
        self._builtins: set[str] = set()
        self._scipy = "scipy" in names
        self._read: set[CodeType] = set()
        for name in names:
            home, _, last = name.rpartition(".")
            if home == "np":
                self._numpy.add(last)
            elif home == "builtins":
                self._builtins.add(last)
            elif name != "scipy":
                self._forbid_op(name, last)

    def _forbid_op(self, name: str, last: str) -> None:
        function = inspect.unwrap(attrgetter(name)(tensorlab))
        self._ops[(function.__init__ if inspect.isclass(function) else function).__code__] = name
        self._numpy.update([last, *_NUMPY_EQUIVALENTS.get(last, "").split()])
        if last in _OPERATORS:
            self._operators |= dict.fromkeys([_OPERATORS[last], "r" + _OPERATORS[last]], name)

    def watching(self, answer: Function) -> Function:
        """``answer``, with each call that it makes looked at."""

        def watched(*arguments: Any, **keywords: Any) -> Any:
            previous = sys.getprofile()
            sys.setprofile(self._on_event)
            try:
                return answer(*arguments, **keywords)
            finally:
                sys.setprofile(previous)

        return watched

    def read_kernel(self, kernel: Any) -> None:
        """Compiled code makes no calls that can be watched, so look at what its source names."""
        function = python_function(kernel)
        if not inspect.isfunction(function) or function.__code__ in self._read:
            return
        cells = inspect.getclosurevars(function).nonlocals
        for code in _nested(function.__code__):
            self._read_code(code, {**function.__globals__, **cells}, compiled=True)

    def _note(self, what: str) -> None:
        self.used = self.used or what

    def _on_event(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call" and self._is_learners(frame):
            self._look_at(called)
        elif event == "call":
            module = _module(frame)
            if frame.f_code in self._ops and self._called_directly(frame):
                self._note(f"tl.{self._ops[frame.f_code]}")
            elif frame.f_back is None or _is_library(_module(frame.f_back)):
                return
            elif _is_library(module):
                self._entering(module, frame)
            elif self._is_learners(frame):
                self._read_code(frame.f_code, {**frame.f_globals, **frame.f_locals}, compiled=False)

    def _is_learners(self, frame: FrameType) -> bool:
        module = _module(frame)
        return not _is_library(module) and module.partition(".")[0] not in sys.stdlib_module_names

    def _called_directly(self, frame: FrameType) -> bool:
        """Whether only the ``@public`` wrapper or an old spelling stands between op and learner."""
        caller = frame.f_back
        while caller and _module(caller).startswith(
            ("tensorlab._core.errors", "tensorlab._graph", "tensorlab.compat")
        ):
            caller = caller.f_back
        return caller is not None and not _is_library(_module(caller))

    def _entering(self, module: str, frame: FrameType) -> None:
        name = frame.f_code.co_name.removeprefix("_").removesuffix("_dispatcher")
        if module.startswith("numpy") and name in self._numpy:
            self._note(f"NumPy's {name}")
        elif module.startswith("scipy") and self._scipy:
            self._note("SciPy")
        elif module in _OPERATOR_MODULES and frame.f_locals.get("name") in self._operators:
            self._note(f"the operator for tl.{self._operators[frame.f_locals['name']]}")

    def _look_at(self, thing: Any) -> None:
        """A function written in C, or one that compiled code names."""
        if not callable(thing):
            return
        name, owner = getattr(thing, "__name__", ""), getattr(thing, "__self__", None)
        homes = (getattr(thing, "__module__", None) or "", type(owner).__module__)
        if name in self._numpy and (
            isinstance(thing, np.ufunc) or any(home.startswith("numpy") for home in homes)
        ):
            self._note(f"NumPy's {name}")
        elif name in self._builtins and thing is getattr(builtins, name):
            self._note(f"Python's {name}")

    def _read_code(self, code: CodeType, names: dict[str, Any], compiled: bool) -> None:
        """Find what the profiler is not told of: ufuncs, ``.T``, ``@`` and calls inside kernels."""
        if code in self._read:
            return
        self._read.add(code)
        thing = None
        for step in dis.get_instructions(code):
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                if inspect.ismodule(thing):
                    thing = vars(thing).get(step.argval)
                else:
                    thing = None
                    if step.argval in self._numpy and (
                        compiled or step.argval in _NO_PROFILE_EVENT
                    ):
                        self._note(f"NumPy's {step.argval}")
            elif step.opname.startswith(("LOAD_GLOBAL", "LOAD_DEREF", "LOAD_NAME", "LOAD_FAST")):
                thing = names.get(step.argval, vars(builtins).get(step.argval))
            else:
                thing = None
                if step.opname == "BINARY_OP" and "@" in step.argrepr and "matmul" in self._numpy:
                    self._note("the operator @")
            if compiled or isinstance(thing, np.ufunc):
                self._look_at(thing)
            if hasattr(thing, "py_func"):
                self.read_kernel(thing)
