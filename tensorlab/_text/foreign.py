"""Reading PyTorch's names for devices and dtypes, without importing it."""

from collections.abc import Callable
from typing import Any

from tensorlab._core import gpu
from tensorlab._core.context import HOST, Device, context
from tensorlab._core.device import parse_device
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._kernels import Array
from tensorlab._primitives.views import IDENTITY
from tensorlab._tensor.tensor import Tensor, run, wrap

_TORCH_ALIASES = {"long": "int64", "int": "int32", "short": "int16"}


def dtype_of(dtype: Any) -> DType:
    if str(dtype).startswith("torch."):
        name = str(dtype).removeprefix("torch.")
        dtype = _TORCH_ALIASES.get(name, name)
    return as_dtype(dtype)


def device_of(device: Any) -> Device:
    """``None`` is the device of the surrounding ``tl.device`` block. A number is the CPU."""
    if device is None:
        return context.device
    place = HOST if isinstance(device, int) else parse_device(str(device).replace("cuda", "gpu"))
    if place.kind == "GPU":
        gpu.require(place)
    return HOST if place == HOST else place


def tensor_maker(dtype: Any, device: Any) -> Callable[[Array], Tensor]:
    """Makes tensors that take over new arrays. They have values even while a graph is being built."""
    dtype, asked = dtype_of(dtype), None if device is None else device_of(device)

    def tensor(array: Array) -> Tensor:
        place = asked or context.device
        if place.kind == "CPU":
            return wrap(array, dtype, place)
        return run(IDENTITY, (wrap(array, dtype),), {}, place)

    return tensor
