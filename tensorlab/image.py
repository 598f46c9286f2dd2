"""As in ``tf.image``."""

from tensorlab._ops.convolution import extract_patches
from tensorlab._removed import missing_from as _missing_from

__getattr__ = _missing_from(__name__)

__all__ = [
    "extract_patches",
]
