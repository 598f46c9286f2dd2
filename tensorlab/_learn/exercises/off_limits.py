"""Noticing that an answer calls the very thing that it was asked to build, or one that it must use.

An exercise names them so:

- ``"transpose"``, ``"linalg.inv"``: that op under any alias, its operator, and NumPy's equivalents;
- ``"np.kron"``: NumPy's function, method or attribute of that name;
- ``"builtins.sorted"``: one of Python's own;
- ``"scipy"``, ``"numpy"``, ``"tensorlab"``, ``"tensorlab.compat"``: anything in that package.

Only the learner's own calls count. What an allowed op uses inside is its own business.
"""

import ast
import builtins
import inspect
import sys
from operator import attrgetter
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

import tensorlab
from tensorlab._learn.exercises import answers, watching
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
# As in the names of their methods, such as `__mul__`.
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
PACKAGES = {
    "scipy": "SciPy",
    "numpy": "NumPy",
    "tensorlab": "tensorlab",
    "tensorlab.compat": "`compat.v1`",
}
_NO_PROFILE_EVENT = {"T", "mT", "size"}  # Reading an attribute is not a call.
# The wrappers round an op, and the old spellings, which only pass a call on.
_GO_BETWEENS = ("tensorlab._core.errors", "tensorlab._core.shortcuts", "tensorlab.compat")
_CONVERTING = vars(tensorlab.Tensor.__sub__)["__wrapped__"].__code__  # It converts an operand.


def _module(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or ""


def _called_by_the_answer(frame: FrameType) -> bool:
    """The answer may be the op itself, or reach it through Python's own library."""
    caller = frame.f_back
    while caller and (
        _module(caller).startswith(_GO_BETWEENS)
        or caller.f_code is _CONVERTING
        or _module(caller).partition(".")[0] in sys.stdlib_module_names - {"__main__"}
    ):
        caller = caller.f_back
    return watching.is_learners(caller) or (
        caller is not None and _module(caller) == watching.__name__
    )


def _is_our_method(frame: FrameType) -> bool:
    return _module(frame).startswith("tensorlab.") and _called_by_the_answer(frame)


def _is_old_spelling(thing: Any) -> bool:
    """Whether ``compat.v1`` has this function, and today's names do not."""
    name = getattr(thing, "__name__", "") if inspect.isfunction(thing) else ""
    old = getattr(sys.modules.get("tensorlab.compat.v1"), "__dict__", {})
    return old.get(name, ...) is thing and vars(tensorlab).get(name, thing) is not thing


class Uses:
    """Watches answers. ``used`` describes the first of ``names`` that one reached for."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.used: str | None = None
        self._ops: dict[CodeType, str] = {}
        self._operators: dict[str, str] = {}
        self._numpy: set[str] = set()
        self._builtins: set[str] = set()
        self._packages = [name for name in names if name in PACKAGES]
        self._read: set[CodeType] = set()
        for name in names:
            home, _, last = name.rpartition(".")
            if home == "np":
                self._numpy.add(last)
            elif home == "builtins":
                self._builtins.add(last)
            elif name not in PACKAGES:
                self._add_op(name, last)

    def _add_op(self, name: str, last: str) -> None:
        function = inspect.unwrap(attrgetter(name)(tensorlab))
        self._ops[(function.__init__ if inspect.isclass(function) else function).__code__] = name
        self._numpy.update([last, *_NUMPY_EQUIVALENTS.get(last, "").split()])
        if last in _OPERATORS:
            self._operators |= {f"__{side}{_OPERATORS[last]}__": name for side in ("", "r")}

    def watching(self, answer: Function) -> Function:
        """``answer``, with each call that it makes looked at. Compiled code makes none."""
        return watching.profiled(answer, self._on_event)

    def _note(self, what: str) -> None:
        self.used = self.used or what

    def _on_event(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call" and watching.is_learners(frame):
            self._look_at(called)
        elif event == "call":
            if frame.f_code in self._ops and _called_by_the_answer(frame):
                self._note(f"tl.{self._ops[frame.f_code]}")
            elif (op := self._operators.get(frame.f_code.co_name)) and _is_our_method(frame):
                self._note(f"the operator for tl.{op}")
            elif watching.is_learners(frame):
                self._read_code(frame)
            elif watching.is_learners(frame.f_back):
                self._entering(frame)

    def _in_package(self, module: str) -> None:
        for package in self._packages:
            if f"{module}.".startswith(f"{package}."):
                self._note(PACKAGES[package])

    def _entering(self, frame: FrameType) -> None:
        module, name = _module(frame), frame.f_code.co_name.removesuffix("_dispatcher").strip("_")
        self._in_package(module)
        if module.startswith("numpy") and name in self._numpy:
            self._note(f"NumPy's {name}")

    def _look_at(self, thing: Any) -> None:
        """A function written in C."""
        name, owner = getattr(thing, "__name__", ""), getattr(thing, "__self__", None)
        homes = (getattr(thing, "__module__", None) or "", type(owner).__module__)
        if isinstance(thing, np.ufunc) or any(home.startswith("numpy") for home in homes):
            self._in_package("numpy")
            if name in self._numpy:
                self._note(f"NumPy's {name}")
        elif name in self._builtins and thing is getattr(builtins, name):
            self._note(f"Python's {name}")

    def _read_code(self, frame: FrameType) -> None:
        """Find what the profiler is not told of: ufuncs, ``.T``, ``@``, and which module is named."""
        code = frame.f_code
        if code in self._read:
            return
        self._read.add(code)
        names = set(code.co_names)
        things = [frame.f_globals[name] for name in names & frame.f_globals.keys()]
        things += [*frame.f_locals.values(), *(sys.modules.get(name) for name in names)]
        for module in [each for each in things if isinstance(each, ModuleType)]:
            things += [vars(module).get(name) for name in names]
        for thing in things:
            if isinstance(thing, ModuleType):
                self._in_package(thing.__name__)
            elif isinstance(thing, np.ufunc):
                self._look_at(thing)
            elif _is_old_spelling(thing):
                self._in_package("tensorlab.compat")
        for name in (names - frame.f_globals.keys()) & self._numpy & _NO_PROFILE_EVENT:
            self._note(f"NumPy's {name}")
        body = answers.body_of(code) if "matmul" in self._numpy else []
        if any(isinstance(node, ast.MatMult) for each in body for node in ast.walk(each)):
            self._note("the operator @")
