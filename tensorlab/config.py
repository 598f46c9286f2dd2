"""What there is to run on, as in ``tf.config``."""

from tensorlab._core.device import list_physical_devices
from tensorlab._function.function import functions_run_eagerly, run_functions_eagerly

__all__ = [
    "functions_run_eagerly",
    "list_physical_devices",
    "run_functions_eagerly",
]
