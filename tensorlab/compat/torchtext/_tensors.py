"""PyTorch's tensors from the text engine's arrays. torch is imported when it is first needed."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from tensorlab._kernels import Array
from tensorlab._text import foreign


def torch() -> Any:
    try:
        return import_module("torch")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "tensorlab.compat.torchtext gives PyTorch's tensors: pip install torch. "
            "tensorlab.text has the same classes, and gives tensorlab's.",
            name=error.name,
        ) from error


def dtype_of(dtype: Any) -> Any:
    return getattr(torch(), foreign.dtype_of(dtype).name)


def device_of(device: Any) -> Any:
    """As in torchtext, a number is the CPU."""
    return torch().device("cpu" if device is None or isinstance(device, int) else device)


def from_array(array: Array) -> Any:
    return torch().from_numpy(array)


def tensor_maker(dtype: Any, device: Any) -> Callable[[Array], Any]:
    """The arrays have their dtype already."""
    from_numpy, place = torch().from_numpy, device_of(device)
    return lambda array: from_numpy(array).to(place)
