"""Copying an answer to the checker's process, with all that it uses and the lines that it came from."""

import functools
import io
import linecache
import pickle
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
from numba import cloudpickle

from tensorlab._learn.exercises import answers

_NOTEBOOK_PACKAGES = {"IPython", "ipykernel", "ipywidgets"}
_CACHED = type(functools.cache(len))


class Packed(NamedTuple):
    data: bytes
    sources: dict[str, list[str]]
    complete: bool  # False if something, such as an open file, had to be left behind.
    dangerous: bool  # Whether it holds compiled code, or the notebook's `exit`.

    def unpack(self) -> Any:
        for name, lines in self.sources.items():
            linecache.cache[name] = (sum(map(len, lines)), None, lines, name)
        return pickle.loads(self.data)


class _LeftBehind:
    """Stands in for what cannot be copied, and lets the answer run on as far as it can."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __exit__(self, *error: Any) -> None:
        return None

    __enter__ = __call__


def _compiled(function: Any, signatures: Any, options: dict[str, Any]) -> Any:
    return numba.jit(signatures, **options)(function)


class _Packer(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.sources: dict[str, list[str]] = {}
        self.modules: set[ModuleType] = set()
        self.complete, self.dangerous = True, False

    def _notice(self, *modules: str) -> None:
        self.dangerous |= any(
            name.startswith(("numba", "ctypes")) and "cloudpickle" not in name for name in modules
        )

    def _send_whole(self, name: str | None) -> None:
        """The learner's module goes as it is in memory, since its file may have changed since."""
        module = sys.modules.get(name or "")
        if module and name != "__main__" and not answers.is_library(name):
            cloudpickle.register_pickle_by_value(module)
            self.modules.add(module)

    def reducer_override(self, thing: Any) -> Any:
        kind, package = answers.kernel_kind(thing), type(thing).__module__.partition(".")[0]
        if isinstance(thing, CodeType):
            self.sources[thing.co_filename] = linecache.getlines(thing.co_filename)
            self._notice(*answers.names_in(thing))  # It may import inside itself.
        elif isinstance(thing, ModuleType):
            self._notice(thing.__name__)
            self._send_whole(thing.__name__)
        elif isinstance(thing, FunctionType | type):
            self._notice(thing.__module__ or "")
            self._send_whole(thing.__module__)
        elif name := answers.name_in_cuda(thing):
            return getattr, (sys.modules["numba.cuda"], name)
        elif kind == "njit":  # A new one, or Numba would find the last check's by its id.
            self.dangerous = True
            declared = None if getattr(thing, "_can_compile", True) else thing.nopython_signatures
            options = thing.targetoptions | {"locals": thing.locals}
            return _compiled, (thing.py_func, declared, options)
        elif kind == "cuda.jit":
            return answers.CudaKernel, (thing.py_func, answers.is_device_function(thing))
        elif isinstance(thing, _CACHED) and not answers.is_library(thing.__module__):
            return functools.cache, (thing.__wrapped__,)
        elif type(thing).__name__.endswith("ExitAutocall"):
            self.dangerous = True
            return functools.partial, (sys.exit,)
        elif package in _NOTEBOOK_PACKAGES or not self._can_copy(thing):
            self.complete = False
            return _LeftBehind, ()
        return super().reducer_override(thing)

    def _can_copy(self, thing: Any) -> bool:
        try:
            reduce = self.dispatch_table.get(type(thing))
            reduce(thing) if reduce else thing.__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        except Exception:
            return False
        return True


def pack(thing: Any) -> Packed:
    file = io.BytesIO()
    packer = _Packer(file)
    try:
        packer.dump(thing)
    finally:
        for module in packer.modules:
            cloudpickle.unregister_pickle_by_value(module)
    return Packed(file.getvalue(), packer.sources, packer.complete, packer.dangerous)
