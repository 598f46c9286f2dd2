"""The way to a GPU. Nothing of CUDA is imported until one is asked for."""

import threading
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from tensorlab._core.context import Device
from tensorlab._core.errors import invalid
from tensorlab._kernels import Array
from tensorlab._kernels.interrupts import uninterrupted
from tensorlab._kernels.target import Run

HOW_TO_INSTALL = (
    'Run `python -m pip install "numba-cuda[cu13]>=0.30" "numpy<2.5"`, with cu12 for a driver '
    "older than CUDA 13, and start Python again."
)

# Numba's imports, and its start of the driver, go wrong if two threads are in them at once.
_first_use = threading.RLock()


@cache
@uninterrupted
def _kernels(name: str) -> Any:
    with _first_use:
        return import_module(f"tensorlab._kernels.cuda.{name}")


@cache
@uninterrupted
def _survey() -> tuple[int, str | None]:
    """How many GPUs there are, and what must be installed before they can run kernels."""
    with _first_use:
        runtime = _kernels("runtime")
        found = runtime.count()
        return found, runtime.missing() if found else None


def problem() -> str | None:
    """Why the machine's GPUs cannot be used, and the remedy. None, if they can or there are none."""
    _, missing = _survey()
    return missing and f"This machine has a GPU, but to use it needs {missing}. {HOW_TO_INSTALL}"


def count() -> int:
    """How many GPUs can run kernels."""
    found, missing = _survey()
    if missing:
        warnings.warn(str(problem()), RuntimeWarning, stacklevel=3)
    return 0 if missing else found


def is_simulated() -> bool:
    return _kernels("runtime").SIMULATED


def require(place: Device) -> None:
    found, missing = _survey()
    if missing:
        raise invalid(f"GPU:{place.number} cannot be used yet. {problem()}")
    if place.number < found:
        return
    if found:
        names = ", ".join(f"GPU:{number}" for number in range(found))
        raise invalid(f"There is no GPU:{place.number}. This process has {names}.")
    raise invalid(
        f"There is no GPU:{place.number}, as no NVIDIA GPU was found. To run the same kernels in "
        "Numba's simulator, start Python with the environment variable NUMBA_ENABLE_CUDASIM=1. "
        "If the machine has one, check that `nvidia-smi` lists it and that CUDA_VISIBLE_DEVICES "
        "does not hide it. It also needs the package numba-cuda."
    )


def dlpack_capsule(array: Any, **options: Any) -> Any:
    return _kernels("dlpack").capsule(array, **options)


def registry() -> Any:
    """The CUDA kernels. Reading them needs no GPU."""
    return _kernels("target").GpuTarget.registry


def on_host(buffer: Any) -> Array:
    return buffer if isinstance(buffer, np.ndarray) else buffer.to_host()


def plan(
    place: Device, sources: Sequence[Device], op: Any, /, *layouts: Any, **settings: Any
) -> Run:
    """The op's run on a GPU. Inputs whose ``sources`` are other devices are copied over."""
    require(place)
    run, from_host = (
        op.plan(_kernels("target").GpuTarget(op), *layouts, **settings),
        _kernels("memory").from_host,
    )

    def with_inputs_here(*buffers: Any) -> Any:
        pairs = zip(buffers, sources, strict=True)
        return run(
            *(each if source == place else from_host(on_host(each)) for each, source in pairs)
        )

    return _within(place, with_inputs_here, lambda result: result)


def uploading(place: Device, run: Run) -> Run:
    """A run of the host's, whose results then belong to a GPU."""
    require(place)
    return _within(place, run, _kernels("memory").from_host)


def scalar(op: Any, dtype: np.dtype) -> Any:
    """What an elementwise op does to single numbers there."""
    return _kernels("elementwise")._scalar(op, dtype)


def allocator(place: Device, size: int, dtype: np.dtype) -> Run:
    require(place)
    return _within(place, lambda: _kernels("memory").empty((size,), dtype), lambda result: result)


def fused(place: Device, kernel: Any, jobs: int, refuses: bool) -> Run:
    """Launches a written kernel, and says whether it sounded the alarm that it is given last."""
    require(place)
    runtime, zeros = _kernels("runtime"), _kernels("constants").zeros

    def run(*buffers: Any) -> bool:
        with runtime.using(place.number):
            alarms = [zeros((1,), np.int32)] if refuses else []
            runtime.launch(kernel, jobs, *buffers, *alarms)
            return any(alarm.to_host()[0] for alarm in alarms)

    return run


def _within(place: Device, run: Run, keep: Callable[[Any], Any]) -> Run:
    using = _kernels("runtime").using

    def run_there(*buffers: Any) -> Any:
        with using(place.number):
            result = run(*buffers)
            if type(result) is list:
                return [keep(each).settled() for each in result]
            return keep(result).settled()

    return run_there
