"""Keeping compiled kernels on disk.

``cache=True`` has three gaps that a library cannot live with. It raises at import when no folder
is writable. It misses a change to a helper in another file. And two processes that compile
different dtypes at once can pick the same file name, after which one dtype loads the other's code.
"""

import hashlib
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.extending import is_jitted

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


@cache
def _shared_digest() -> bytes:
    sources = sorted(Path(__file__).with_name("shared").glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


class _LabelledFiles(IndexDataCacheFile):
    """Stores each kernel with what it was compiled for, and loads it for nothing else."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, self._source_stamp, data))

    def load(self, key: Any) -> Any:
        entry = super().load(key)
        return entry[2] if entry and entry[:2] == (key, self._source_stamp) else None


class _DiskCache:
    """Looks for its folder when the kernel is first needed, which keeps the import quick."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _store(self) -> Any:
        try:
            store = FunctionCache(self._function)
        except RuntimeError:  # No folder is writable, so each process compiles for itself.
            return NullCache()
        stamp = (store._impl.locator.get_source_stamp(), _shared_digest())
        store._cache_file = _LabelledFiles(store.cache_path, store._impl.filename_base, stamp)
        return store

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)


def cached(kernel: Kernel) -> Kernel:
    """Keep an ``@njit`` kernel's machine code on disk, for the next process."""
    if is_jitted(kernel):  # It is a plain function under NUMBA_DISABLE_JIT.
        dispatcher: Any = kernel
        dispatcher.targetoptions["no_cfunc_wrapper"] = True  # Unused, and a tenth of compiling.
        dispatcher._cache = _DiskCache(dispatcher.py_func)
    return kernel


def named(name: str, variant: str = "") -> Callable[[Kernel], Kernel]:
    """Name a function that a factory made. Cache files go by name and variant, and readers by name."""

    def rename(function: Kernel) -> Kernel:
        function.__name__, function.__qualname__ = name, name + variant
        return function

    return rename
