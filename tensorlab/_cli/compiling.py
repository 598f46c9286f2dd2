"""Compiling the chapters' kernels ahead, by running each chapter out of sight.

No list of kernels could keep up with the chapters. A stamp beside the compiled kernels records
which chapters have been run, so that a warm start runs none.
"""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import numba
from numba.core.registry import cpu_target

from tensorlab._cli import installation

_KERNEL_FILES = ("_kernels/**/*.py", "_primitives/**/*.py", "_ops/functions.py")


def _stamp(chapter: Path) -> tuple[Path, bytes] | None:
    """Where a chapter's stamp goes, and a digest of all that would make its kernels stale."""
    folder = installation.cache_folder()
    if folder is None:
        return None
    sources = sorted(
        path for pattern in _KERNEL_FILES for path in installation.PACKAGE.glob(pattern)
    )
    state = (
        sys.version,
        numba.__version__,
        cpu_target.target_context.codegen().magic_tuple(),
        [(path.name, path.stat().st_mtime_ns) for path in sources],
    )
    digest = hashlib.sha256(repr(state).encode() + chapter.read_bytes()).digest()
    return folder / f"{chapter.stem}.{sys.implementation.cache_tag}.compiled", digest


def cold(chapters: list[Path]) -> list[Path]:
    """The chapters worth running. With nowhere to keep kernels, none is."""
    return [
        chapter
        for chapter in chapters
        if (stamp := _stamp(chapter))
        and not (stamp[0].is_file() and stamp[0].read_bytes() == stamp[1])
    ]


class Compiler:
    """Works through the cold chapters, each in a process of its own, until it is stopped."""

    def __init__(self, chapters: list[Path]) -> None:
        self.waiting = cold(chapters)
        self._total = len(self.waiting)
        self._lock = threading.Lock()
        self._stopped = False
        self._process: subprocess.Popen[bytes] | None = None

    def compile_next(self, behind: bool = False) -> None:
        chapter = self.waiting.pop(0)
        stamp, number = _stamp(chapter), self._total - len(self.waiting)
        print(f"Compiling kernels [{number}/{self._total}] {chapter.stem}", flush=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            with self._lock:
                if self._stopped:
                    return
                self._process = process = subprocess.Popen(
                    [sys.executable, "-m", __name__, str(chapter), scratch],
                    # A notebook can print any character, whatever the system's encoding.
                    env=os.environ | {"MPLBACKEND": "Agg", "PYTHONIOENCODING": "utf-8"},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
            if behind and hasattr(os, "setpriority"):  # The learner is at work by now.
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, process.pid, 10)
            status = process.wait()
        if status == 0 and stamp:
            with suppress(OSError):  # On a full disk it is only run again next time.
                stamp[0].write_bytes(stamp[1])
        elif not self._stopped:
            print(f"{chapter.stem} did not run through. Try `tensorlab doctor`.", flush=True)

    def compile_all(self, behind: bool = False) -> None:
        while self.waiting and not self._stopped:
            self.compile_next(behind)
        if self._total and not self._stopped:
            print("Finished compiling.", flush=True)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._process:
                self._process.kill()


def _rehearse(chapter: Path) -> bool:
    """Run a chapter's cells and its solutions. Whether only the cells meant to fail did."""
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    from tensorlab._learn.exercises import answers, catalogue, judging, progress

    progress.keep_in_memory()
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    well = True
    for cell in json.loads(chapter.read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            ran = shell.run_cell("".join(cell["source"])).success
            well &= ran or "raises-exception" in cell["metadata"].get("tags", [])
    for id in list(catalogue.CHECKED):
        spec = catalogue.exercise(id)._spec
        if not spec.kernel:  # A learner's own kernel cannot be compiled ahead.
            judging.judge(spec, answers.python_function(spec.solution))
    return well


if __name__ == "__main__":
    original = Path(sys.argv[1]).resolve()
    os.chdir(sys.argv[2])
    sys.exit(0 if _rehearse(original) else 1)
