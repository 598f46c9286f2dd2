"""``tensorlab doctor``: what is installed, what is wrong, and how to fix it."""

import platform
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np

import tensorlab as tl
from tensorlab._cli import compiling, installation
from tensorlab._core import gpu
from tensorlab._kernels import cache
from tensorlab._kernels.cpu.threads import THREADS
from tensorlab._learn import course_folder

# Below this a disk is as good as full: the course's kernels and notebooks would not fit.
_LEAST_FREE_BYTES = 100 * 2**20


class Finding(NamedTuple):
    subject: str
    state: str
    remedy: str = ""  # Only when something is wrong.


def _failure(subject: str, error: Exception, remedy: str) -> Finding:
    return Finding(subject, f"fails with {type(error).__name__}: {error}", remedy)


def _package(module: str, requirement: str) -> Finding:
    name = re.split("[<>=]", requirement)[0]
    install = f"Run {installation.pip_install(requirement)}"
    if find_spec(module) is None:
        return Finding(
            name, "not installed; the chapters need it, and the module does not", install
        )
    try:
        import_module(module)
        version = metadata.version(name)
    except Exception as error:
        return _failure(name, error, f"{install} --force-reinstall")
    if find_spec("packaging"):  # It comes with the notebooks extra.
        from packaging.requirements import Requirement

        if not Requirement(requirement).specifier.contains(version, prereleases=True):
            return Finding(name, f"{version}, but tensorlab needs {requirement}", install)
    return Finding(name, version)


def _versions() -> Iterator[Finding]:
    yield Finding("tensorlab", f"{tl.__version__} in {installation.PACKAGE}")
    yield Finding("Python", f"{platform.python_version()} at {sys.executable}")
    yield Finding("System", f"{platform.system()} {platform.machine()}")
    yield Finding("numpy", np.__version__)
    yield _package("numba", installation.NUMBA)
    for module, requirement in installation.NOTEBOOKS_EXTRA.items():
        yield _package(module, requirement)


def _jupyter_kernel() -> Iterator[Finding]:
    """A ``python3`` kernel left by another installation would run the chapters without tensorlab."""
    if find_spec("jupyter_client") is None:
        return
    from jupyter_client.kernelspec import KernelSpecManager

    python = installation.quoted(sys.executable)
    try:
        kernel = KernelSpecManager().get_kernel_spec("python3")
        program = Path(kernel.argv[0])
    except Exception as error:
        yield _failure("Jupyter kernel", error, f"Run {python} -m ipykernel install --user")
        return
    # Jupyter takes a bare "python" to mean the one that it runs in.
    if program.is_absolute() and program.parent.resolve() != Path(sys.executable).parent.resolve():
        remedy = f"Delete the folder {kernel.resource_dir}, or rename it to keep that kernel."
        yield Finding("Jupyter kernel", f"runs another Python, {program}", remedy)


def _folder(subject: str, folder: Path, remedy: str) -> Finding:
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(2**16))  # A quota shows only when something is written.
        if shutil.disk_usage(folder).free < _LEAST_FREE_BYTES:
            return Finding(subject, f"{folder}, on a disk that is nearly full", "Free some space.")
    except OSError as error:
        return Finding(subject, f"{folder}, which cannot be written: {error.strerror}", remedy)
    return Finding(subject, str(folder))


def _kernels() -> Iterator[Finding]:
    yield Finding("Threads", f"{THREADS} (NUMBA_NUM_THREADS sets this)")
    if numba.config.DISABLE_JIT:
        yield Finding("Kernels", "run as plain Python, very slowly", "Unset NUMBA_DISABLE_JIT.")
        return
    remedy = "Point NUMBA_CACHE_DIR at an empty folder. If that does not help, install numba again."
    try:
        total = int(tl.reduce_sum(tl.range(101)))
    except Exception as error:
        yield _failure("Test kernel", error, remedy)
    else:
        well = total == 5050
        yield Finding("Test kernel", *(["compiles and runs"] if well else ["is wrong", remedy]))
    remedy = "Point NUMBA_CACHE_DIR at a folder that you can write to."
    folder = installation.cache_folder()
    if cache.faults:
        yield Finding("Kernel cache", f"fails: {'; '.join(sorted(cache.faults))}", remedy)
    elif folder:
        yield _folder("Kernel cache", folder, remedy)
    else:
        yield Finding("Kernel cache", "none, so every process compiles again", remedy)


def _chapters() -> Iterator[Finding]:
    try:
        found = installation.chapters()
    except installation.CommandError:
        yield Finding("Chapters", "missing", f"In your clone, run {installation.pip_install('.')}")
        return
    waiting = len(compiling.cold(found))
    note = f"; `tensorlab lab` will compile {waiting}" if waiting else ""
    yield Finding("Chapters", f"{len(found)} notebooks in {found[0].parent}{note}")
    if course := course_folder.find():
        yield _folder("Course folder", course, "Copy it to somewhere that you can write to.")


def _gpu() -> Iterator[Finding]:
    try:
        if problem := gpu.problem():
            yield Finding("GPU", "found, but cannot be used", problem)
            return
        count = len(tl.config.list_physical_devices("GPU"))
        if count:  # A GPU can be listed though nothing compiles for it.
            with tl.device("GPU:0"):
                doubled = (tl.constant([1, 2]) + tl.constant([1, 2])).numpy().tolist()
            if doubled != [2, 4]:
                raise ArithmeticError(f"[1, 2] + [1, 2] gave {doubled}")
    except Exception as error:
        yield _failure("GPU", error, gpu.HOW_TO_INSTALL)
        return
    if numba.config.ENABLE_CUDASIM:
        yield Finding("GPU", "the simulator (NUMBA_ENABLE_CUDASIM is set): right, but slow")
    elif count:
        yield Finding("GPU", f"{count} found; a test kernel compiles and runs")
    else:
        yield Finding(
            "GPU",
            "none, and the course needs none. NUMBA_ENABLE_CUDASIM=1 gives the simulator. "
            "An NVIDIA GPU needs its driver: see docs/gpu.md.",
        )


def run() -> int:
    findings = [*_versions(), *_jupyter_kernel(), *_kernels(), *_chapters(), *_gpu()]
    width = max(len(finding.subject) for finding in findings)
    for subject, state, _ in findings:
        print(f"{subject:{width}}  {state}")
    remedies: dict[str, list[str]] = {}
    for finding in findings:
        if finding.remedy:
            remedies.setdefault(finding.remedy, []).append(finding.subject)
    print("\nTo fix:" if remedies else "\nAll is well.")
    for remedy, subjects in remedies.items():
        print(f"- {', '.join(subjects)}: {remedy}")
    return 1 if remedies else 0
