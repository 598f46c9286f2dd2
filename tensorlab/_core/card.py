"""The way to a GPU. Nothing of CUDA is imported until one is asked for."""

import threading
import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from tensorlab._core.context import Device
from tensorlab._core.errors import invalid
from tensorlab._kernels.cuda import BadValues, ForTheHost
from tensorlab._kernels.cuda.host import ON_HOST, PARTLY_ON_HOST
from tensorlab._kernels.interrupts import uninterrupted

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


@cache
def launcher_of(op: Any) -> Callable[..., Any] | None:
    """The op's CUDA launcher, or None if it is one of those that are done on the host."""
    name, family = op.cpu.__name__, op.cpu.__module__.rpartition(".")[2]
    return None if name in ON_HOST else getattr(_kernels(family), name)


def launch(op: Any, place: Device, shape: Any, dtype: Any, inputs: Any, settings: Any) -> Any:
    """Run an op on a GPU, and give the array there. Inputs on other devices are copied over."""
    require(place)
    from_host, launcher = _kernels("memory").from_host, launcher_of(op)

    def on_host() -> Any:
        return op.cpu(shape, dtype._numpy, *(tensor._host() for tensor in inputs), **settings)

    with _kernels("runtime").using(place.number):
        if launcher is None or "O" in (dtype._kind, *(each._dtype._kind for each in inputs)):
            return from_host(on_host()).settled()
        arrays = [
            each._data if each._device == place else from_host(each._host()) for each in inputs
        ]
        try:
            return launcher(shape, dtype._numpy, *arrays, **settings).settled()
        except ForTheHost:
            assert op.cpu.__name__ in PARTLY_ON_HOST
            return from_host(on_host()).settled()
        except BadValues:
            pass
    on_host()  # It raises, naming the values at fault.
    raise AssertionError(f"The GPU refused values for {op.name} that the CPU accepts.")
