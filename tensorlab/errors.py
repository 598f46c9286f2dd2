"""The errors that ops raise, as in ``tf.errors``."""

from tensorlab._core.errors import (
    FailedPreconditionError,
    InvalidArgumentError,
    OpError,
    ResourceExhaustedError,
    UnimplementedError,
)

__all__ = [
    "FailedPreconditionError",
    "InvalidArgumentError",
    "OpError",
    "ResourceExhaustedError",
    "UnimplementedError",
]
