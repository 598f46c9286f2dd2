"""The way to a GPU. No CUDA kernels exist yet, so no card is offered."""

from typing import Any

from tensorlab._core.context import Device
from tensorlab._core.errors import unimplemented
from tensorlab._kernels import Array


def count() -> int:
    return 0


def require(place: Device) -> Any:
    raise unimplemented(f"There is no GPU:{place.number}. Use CPU:0.")


def download(tensor: Any) -> Array:
    return require(tensor._device)


def launch(op: Any, place: Device, shape: Any, dtype: Any, inputs: Any, settings: Any) -> Any:
    return require(place)
