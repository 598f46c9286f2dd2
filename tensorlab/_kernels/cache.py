"""Keeping compiled kernels on disk. Whatever goes wrong with that costs one compilation.

``cache=True`` has gaps that a library cannot live with. It raises when no folder is writable, the
disk is full or a file is cut short, and runs machine code that is damaged in the middle. It misses
a change to a helper in another file. And two processes that compile different dtypes at once can
pick the same file name, after which one dtype loads the other's code.

Closing them takes private parts of Numba. Where those are missing, each process compiles for itself.
"""

import hashlib
import inspect
import pickle
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import is_jitted

from tensorlab._kernels.interrupts import compile_uninterrupted
from tensorlab._kernels.options import TunedCompiler, supported

Kernel = TypeVar("Kernel", bound=Callable[..., Any])

CHECKSUM_BYTES = 32
# What has kept this process from loading or saving kernels, for `tensorlab doctor` to report.
faults: set[str] = set()


def _checksum(*parts: bytes) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


@cache
def _source_stamp(path: Path, modified: int) -> bytes:
    """Stands for all that a file's kernels are compiled from."""
    folder = Path(__file__).parent
    sources = [path, folder / "options.py", *sorted(folder.glob("shared/*.py"))]
    return _checksum(numba.__version__.encode(), *(each.read_bytes() for each in sources))


class _Files:
    """One kernel's index (.nbi), and a file of machine code (.nbc) for each signature in it.

    Each ends in a checksum that also covers the source, so damaged and stale files read as missing.
    """

    def __init__(self, stem: Path, stamp: bytes) -> None:
        self._stem, self._stamp = stem, stamp

    def load(self, key: Any) -> Any:
        number = self._read("nbi").get(key)
        # The code is stored under its key, in case another process gave the number to another.
        return self._read(f"{number}.nbc").get(key) if number else None

    def save(self, key: Any, code: Any) -> None:
        index = self._read("nbi")
        self._write(f"{index.setdefault(key, len(index) + 1)}.nbc", {key: code})
        self._write("nbi", index)

    def flush(self) -> None:
        self._write("nbi", {})

    def _read(self, suffix: str) -> dict[Any, Any]:
        with suppress(Exception):
            contents = Path(f"{self._stem}.{suffix}").read_bytes()
            if contents.endswith(_checksum(self._stamp, contents[:-CHECKSUM_BYTES])):
                return pickle.loads(contents)
        return {}

    def _write(self, suffix: str, entries: dict[Any, Any]) -> None:
        contents = import_module("numba.core.serialize").dumps(entries)  # It pickles closures too.
        draft = self._stem.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(contents + _checksum(self._stamp, contents))
            draft.replace(f"{self._stem}.{suffix}")
        finally:
            draft.unlink(missing_ok=True)


class _DiskCache:
    """Numba's cache of one function, with our files under it and its errors kept from the user."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # Read now: by the first call, the file may no longer be what was imported.
        path = Path(inspect.getfile(function))
        self._function, self._stamp = function, _source_stamp(path, path.stat().st_mtime_ns)

    @cached_property
    def _store(self) -> Any:
        """Made when first needed, which keeps the import quick. It raises if no folder is writable."""
        store = import_module("numba.core.caching").FunctionCache(self._function)
        del store._cache_file  # Raises if Numba has renamed it, and so would pass our files by.
        store._cache_file = _Files(Path(store.cache_path, store._impl.filename_base), self._stamp)
        return store

    @property
    def cache_path(self) -> str | None:
        with suppress(Exception):
            return self._store.cache_path
        return None

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """``load_overload``, ``save_overload`` or ``flush``. Numba takes None for a miss."""

        def attempt(*args: Any, **kwargs: Any) -> Any:
            try:
                return getattr(self._store, name)(*args, **kwargs)
            except Exception as error:
                faults.add(getattr(error, "strerror", None) or f"{type(error).__name__}: {error}")
                return None

        return attempt


def cached(kernel: Kernel, compiler: type = TunedCompiler) -> Kernel:
    """Keep an ``@njit`` kernel's machine code on disk, and Ctrl-C out of its compilation.

    A kernel that makes arrays must ask for Numba's memory manager, with ``_nrt=True``.
    """
    if is_jitted(kernel):  # It is a plain function under NUMBA_DISABLE_JIT.
        dispatcher: Any = kernel
        compile_uninterrupted(dispatcher)
        options = supported(**{"_nrt": False, "no_cfunc_wrapper": True} | dispatcher.targetoptions)
        dispatcher.targetoptions.clear()  # In place, since the compiler holds the same dict.
        dispatcher.targetoptions.update(options)
        with suppress(AttributeError):
            dispatcher._compiler.pipeline_class = compiler
        with suppress(OSError):  # The source is in no file.
            dispatcher._cache = _DiskCache(dispatcher.py_func)
    return kernel


def named(name: str, variant: str = "") -> Callable[[Kernel], Kernel]:
    """Name a function that a factory made. Cache files go by name and variant, and readers by name."""

    def rename(function: Kernel) -> Kernel:
        function.__name__, function.__qualname__ = name, name + variant
        return function

    return rename
