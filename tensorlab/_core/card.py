"""The way to a GPU. Nothing of CUDA is imported until one is asked for."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from tensorlab._core.context import Device
from tensorlab._core.errors import invalid
from tensorlab._kernels.cuda import BadValues, ForTheHost
from tensorlab._kernels.cuda.host import ON_HOST, PARTLY_ON_HOST


@cache
def _kernels(name: str) -> Any:
    return import_module(f"tensorlab._kernels.cuda.{name}")


@cache
def count() -> int:
    return _kernels("runtime").count()


def is_simulated() -> bool:
    return _kernels("runtime").SIMULATED


def require(place: Device) -> None:
    if place.number < count():
        return
    if count():
        names = ", ".join(f"GPU:{number}" for number in range(count()))
        raise invalid(f"There is no GPU:{place.number}. This process has {names}.")
    remedy = (
        "check that `nvidia-smi` lists it and that a CUDA toolkit is installed"
        if find_spec("numba_cuda")
        else 'install the cuda extra, with pip install "tensorlab[cuda]"'
    )
    raise invalid(
        f"There is no GPU:{place.number}, as no CUDA card was found. To run the same kernels in "
        "Numba's simulator, start Python with the environment variable NUMBA_ENABLE_CUDASIM=1. "
        f"To use an NVIDIA card, {remedy}."
    )


@cache
def launcher_of(op: Any) -> Callable[..., Any] | None:
    """The op's CUDA launcher, or None if it is one of those that are done on the host."""
    name, family = op.cpu.__name__, op.cpu.__module__.rpartition(".")[2]
    return None if name in ON_HOST else getattr(_kernels(family), name)


def launch(op: Any, place: Device, shape: Any, dtype: Any, inputs: Any, settings: Any) -> Any:
    """Run an op on a card, and give the array there. Inputs on other devices are copied over."""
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
