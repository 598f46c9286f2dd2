"""As in ``tf.image``."""

from tensorlab._ops.convolution import extract_patches

__all__ = [
    "extract_patches",
]
