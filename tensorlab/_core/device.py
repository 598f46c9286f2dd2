"""Choosing where ops run."""

import re
from contextlib import AbstractContextManager
from typing import NamedTuple

from tensorlab._core import gpu
from tensorlab._core.context import HOST, Device, context
from tensorlab._kernels.interrupts import Override

_NAME = re.compile(
    r"/?(?:job:localhost/)?(?:replica:0/)?(?:task:0/)?(?:device:)?(cpu|gpu)(?::(\d+|\*))?",
    re.IGNORECASE,
)


def parse_device(device_name: str | None) -> Device:
    if device_name is None:
        return HOST
    if device_name == "":
        return context.device
    match = _NAME.fullmatch(device_name) if isinstance(device_name, str) else None
    if match is None:
        raise ValueError(f'{device_name!r} is not the name of a device. Write "CPU:0" or "GPU:0".')
    kind, number = match.groups("*")
    return Device(kind.upper(), 0 if number == "*" else int(number))


def placed_on(place: Device) -> AbstractContextManager[None]:
    return Override(context, "device", place)


def device(device_name: str | None) -> AbstractContextManager[None]:
    """Run the ops of a ``with`` block on "CPU:n" or "GPU:n". Outside any block they run on "CPU:0".

    An op copies its inputs over from another device. Every "CPU:n" is the host, under its own name.

    >>> with tl.device("CPU:1"):
    ...     x = tl.ones([2])
    >>> x.device
    '/job:localhost/replica:0/task:0/device:CPU:1'
    """
    place = parse_device(device_name)
    if place.kind == "GPU" and context.graph is None:
        gpu.require(place)
    return placed_on(place)


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The host and each GPU, or only those of ``device_type``.

    >>> tl.config.list_physical_devices("CPU")
    [PhysicalDevice(name='/physical_device:CPU:0', device_type='CPU')]
    """
    places = [HOST] if device_type in (None, "CPU") else []
    if device_type in (None, "GPU"):
        places += [Device("GPU", number) for number in range(gpu.count())]
    return [PhysicalDevice(f"/physical_device:{kind}:{number}", kind) for kind, number in places]
