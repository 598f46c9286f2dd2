"""As in ``tf.debugging``."""

from tensorlab._ops.debugging import check_numerics

__all__ = [
    "check_numerics",
]
