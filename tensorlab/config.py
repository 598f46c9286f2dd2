"""What there is to run on, as in ``tf.config``."""

from tensorlab._core.device import list_physical_devices

__all__ = [
    "list_physical_devices",
]
