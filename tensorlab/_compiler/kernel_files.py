"""From source to a kernel. Numba caches only what stands in a file, so each gets one, by its hash.

The text that runs is the one in memory: a file is never trusted, and only has to be there.
"""

import ast
import hashlib
import inspect
import os
import re
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import llvm_version_info
from numba.misc.appdirs import AppDirs

from tensorlab._compiler import helpers
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.interrupts import Override
from tensorlab._kernels.options import LongLoopCompiler, TunedCompiler

MOST_KERNELS = 1000  # On disk. Those that were used longest ago make room.
LONG_LOOP = 128  # Turns.


class FusedCompiler(TunedCompiler):
    """For a kernel whose results share no memory with any other argument, and so need no test of that."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        with suppress(AttributeError):
            self.state.flags = self.state.flags.copy()
            self.state.flags.noalias = True

    def compile_extra(self, function: Any) -> Any:
        """A short loop of constant length is unrolled first, and then only LLVM's SLP pass vectorises it.

        Numba leaves that off since old versions of LLVM got it wrong. It holds its compiler's lock here.
        """
        with Override(numba.config, "SLP_VECTORIZE", llvm_version_info >= (20,)):
            return super().compile_extra(function)


class FusedLongLoopCompiler(FusedCompiler, LongLoopCompiler):
    pass


def _has_only_long_loops(source: str) -> bool:
    """Of the innermost loops, which are those that vectorise. The threads' own range counts as long."""
    loops = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.For)]
    inner = [loop for loop in loops if sum(isinstance(n, ast.For) for n in ast.walk(loop)) == 1]
    counts = re.findall(r"range\((\d+)\)", " ".join(ast.unparse(loop.iter) for loop in inner))
    return all(int(count) >= LONG_LOOP for count in counts)


def folder() -> Path:
    return Path(numba.config.CACHE_DIR or AppDirs("tensorlab", False).user_cache_dir, "fused")


@cache
def _contents(path: str) -> bytes:
    with suppress(OSError):
        return Path(path).read_bytes()
    return b""


@lru_cache(maxsize=MOST_KERNELS)
def compiled(name: str, source: str) -> Any:
    namespace: dict[str, Any] = {"__name__": helpers.__name__}
    header, _, function = source.partition("\n@")
    exec(header, namespace)
    # A change to a function that it calls must give another file.
    called = sorted({inspect.getfile(f) for f in namespace.values() if inspect.isfunction(f)})
    digest = hashlib.sha256(
        b"".join([source.encode(), *map(_contents, [__file__, *called])])
    ).hexdigest()[:24]
    path = folder() / f"k{digest}.py"
    is_new = _save(path, source)
    exec(compile("\n" * header.count("\n") + "\n@" + function, path, "exec"), namespace)
    kernel = namespace[name]
    if "njit" in namespace:
        # Numba tells machine code apart by name, and two kernels from its cache must not clash.
        named(name, f"_{digest}")(getattr(kernel, "py_func", kernel))
        cached(kernel, FusedLongLoopCompiler if _has_only_long_loops(source) else FusedCompiler)
    if is_new:
        _make_room()
    return kernel


def _save(path: Path, source: str) -> bool:
    """Whether it had to be written. Without a file, the kernel is compiled in every process."""
    with suppress(OSError):
        if path.is_file() and path.read_bytes() == source.encode():
            path.touch()
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}.tmp")
        draft.write_bytes(source.encode())
        draft.replace(path)
    return True


def _make_room() -> None:
    with suppress(OSError):
        if len(sources := list(folder().glob("k*.py"))) > MOST_KERNELS:
            sources.sort(key=lambda path: path.stat().st_mtime_ns)
            oldest = {path.stem for path in sources[: len(sources) - MOST_KERNELS * 9 // 10]}
            # Numba keeps machine code beside the source, or else in a folder named after ours.
            for pattern in ("fused/k*", "fused/__pycache__/k*", "fused_*/k*"):
                for path in folder().parent.glob(pattern):
                    if path.name.partition(".")[0] in oldest:
                        path.unlink(missing_ok=True)
