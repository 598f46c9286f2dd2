"""What a script's first lines call to look for a GPU or quieten the log, under ``tensorlab run``."""

import logging
from typing import Any

from tensorlab._core.device import PhysicalDevice, list_physical_devices

__all__ = [
    "gpu_device_name",
    "is_built_with_cuda",
    "is_gpu_available",
    "list_local_devices",
    "list_logical_devices",
    "list_physical_devices",
    "set_memory_growth",
]


def list_logical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The devices, under the names that ``tf.device`` takes."""
    found = list_physical_devices(device_type)
    return [each._replace(name=each.name.replace("physical_", "")) for each in found]


def list_local_devices(session_config: Any = None) -> list[PhysicalDevice]:
    return list_logical_devices()


def gpu_device_name() -> str:
    return next((each.name for each in list_logical_devices("GPU")), "")


def is_gpu_available(cuda_only: bool = False) -> bool:
    return bool(gpu_device_name())


is_built_with_cuda = is_gpu_available


def set_memory_growth(device: Any, enable: bool) -> None:
    """Only a hint here, where GPU memory is always taken as it is needed."""


def get_logger() -> logging.Logger:
    return logging.getLogger("tensorflow")
