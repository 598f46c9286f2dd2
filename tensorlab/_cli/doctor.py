"""``tensorlab doctor``: what is installed, what is wrong, and how to mend it."""

import platform
import sys
from collections.abc import Iterator
from importlib import metadata
from typing import NamedTuple

import numba
import numpy as np

import tensorlab as tl
from tensorlab._cli import compiling, installation
from tensorlab._kernels.cpu.threads import THREADS


class Finding(NamedTuple):
    subject: str
    state: str
    remedy: str = ""  # Only when something is wrong.


def _versions() -> Iterator[Finding]:
    yield Finding("tensorlab", f"{tl.__version__} in {installation.PACKAGE}")
    yield Finding("Python", f"{platform.python_version()} at {sys.executable}")
    yield Finding("System", f"{platform.system()} {platform.machine()}")
    yield Finding("numpy", np.__version__)
    yield Finding("numba", numba.__version__)
    for name in installation.NOTEBOOKS_EXTRA.values():
        try:
            yield Finding(name, metadata.version(name))
        except metadata.PackageNotFoundError:
            remedy = f"The chapters need it; the module does not. Run {installation.INSTALL_EXTRA}"
            yield Finding(name, "not installed", remedy)


def _kernels() -> Iterator[Finding]:
    yield Finding("Threads", f"{THREADS} (NUMBA_NUM_THREADS sets this)")
    if numba.config.DISABLE_JIT:
        yield Finding("Kernels", "run as plain Python, very slowly", "Unset NUMBA_DISABLE_JIT.")
        return
    remedy = "Point NUMBA_CACHE_DIR at an empty folder. If that does not help, install numba again."
    try:
        total = int(tl.reduce_sum(tl.range(101)))
    except Exception as error:
        yield Finding("Kernels", f"fail with {type(error).__name__}: {error}", remedy)
    else:
        well = total == 5050
        yield Finding("Kernels", *(["compile and run"] if well else ["give wrong sums", remedy]))
    if folder := installation.cache_folder():
        yield Finding("Kernel cache", str(folder))
    else:
        yield Finding(
            "Kernel cache",
            "none, so every process compiles again",
            "Point NUMBA_CACHE_DIR at a folder that you can write to.",
        )


def _chapters() -> Iterator[Finding]:
    try:
        found = installation.chapters()
    except installation.CommandError:
        yield Finding("Chapters", "missing", "Install tensorlab again.")
        return
    waiting = len(compiling.cold(found))
    note = f"; `tensorlab lab` will compile {waiting}" if waiting else ""
    yield Finding("Chapters", f"{len(found)} notebooks in {found[0].parent}{note}")


def _gpu() -> Iterator[Finding]:
    try:
        count = len(tl.config.list_physical_devices("GPU"))
    except Exception as error:
        remedy = 'Install "tensorlab[cuda]", or set NUMBA_ENABLE_CUDASIM=1 for the simulator.'
        yield Finding("GPU", f"fails with {type(error).__name__}: {error}", remedy)
        return
    if numba.config.ENABLE_CUDASIM:
        yield Finding("GPU", "the simulator (NUMBA_ENABLE_CUDASIM is set): right, but slow")
    elif count:
        yield Finding("GPU", f"{count} found")
    else:
        yield Finding(
            "GPU",
            "none, and the course needs none. NUMBA_ENABLE_CUDASIM=1 gives the simulator; "
            'an NVIDIA card needs its driver and "tensorlab[cuda]".',
        )


def run() -> int:
    findings = [*_versions(), *_kernels(), *_chapters(), *_gpu()]
    width = max(len(finding.subject) for finding in findings)
    for subject, state, _ in findings:
        print(f"{subject:{width}}  {state}")
    remedies: dict[str, list[str]] = {}
    for finding in findings:
        if finding.remedy:
            remedies.setdefault(finding.remedy, []).append(finding.subject)
    print("\nTo mend:" if remedies else "\nAll is well.")
    for remedy, subjects in remedies.items():
        print(f"- {', '.join(subjects)}: {remedy}")
    return 1 if remedies else 0
